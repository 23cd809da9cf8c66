package eventstore

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"pawl/domain"
)

func TestAStaleSubjectRefusesTheWholeAppend(t *testing.T) {
	large := strings.Repeat("x", 2*maxMessage)
	for name, stale := range map[string][]Entry{
		"alone":          entries("taken", "late"),
		"first of many":  slices.Concat(entries("taken", "late", "later"), entries("free", "fine")),
		"last of many":   slices.Concat(entries("free", "fine", "finer"), entries("taken", "late")),
		"split in parts": entries("taken", large),
	} {
		t.Run(name, func(t *testing.T) {
			log := open(t, t.TempDir()).Decisions
			taken := write(t, log, entries("taken", "first")...)
			if _, err := log.Append(t.Context(), stale, map[string]uint64{subject("taken"): 0, subject("free"): 0}); !errors.Is(err, ErrConflict) {
				t.Fatalf("got %v, want a conflict", err)
			}
			if head, _ := log.Head(t.Context()); head != taken {
				t.Errorf("the log moved from %d to %d", taken, head)
			}
			_, err := log.Append(t.Context(), stale, map[string]uint64{subject("taken"): taken, subject("free"): 0})
			must(t, err)
		})
	}
}

func TestOneOfManyRacingWritersWins(t *testing.T) {
	log := open(t, t.TempDir()).Decisions
	var writers errgroup.Group
	var winners atomic.Int64
	for i := range 20 {
		writers.Go(func() error {
			batch := slices.Concat(entries(strconv.Itoa(i), "own"), entries("shared", "claim"))
			_, err := log.Append(t.Context(), batch[i%2:], map[string]uint64{subject("shared"): 0})
			if err == nil {
				winners.Add(1)
			} else if !errors.Is(err, ErrConflict) {
				return err
			}
			return nil
		})
	}
	must(t, writers.Wait())
	if got := bodies(readAll(t, log)); winners.Load() != 1 || got != "claim" && got != "own claim" {
		t.Errorf("%d won, and the log holds %q", winners.Load(), got)
	}
}

func TestACrowdOfAppendsIsStoredAndNoneIsInterleaved(t *testing.T) {
	const writers, each = 120, 17
	log := open(t, t.TempDir()).Decisions
	var crowd errgroup.Group
	for i := range writers {
		crowd.Go(func() error {
			_, err := log.Append(t.Context(), entries(strconv.Itoa(i), slices.Repeat([]string{"x"}, each)...), nil)
			return err
		})
	}
	must(t, crowd.Wait())
	read := readAll(t, log)
	if len(read) != writers*each {
		t.Fatalf("read %d entries, want %d", len(read), writers*each)
	}
	for i, entry := range read {
		if entry.Subject != read[i-i%each].Subject || entry.Number != uint64(i%each+1) {
			t.Fatalf("position %d holds number %d of %s", entry.Position, entry.Number, entry.Subject)
		}
	}
}

func TestEntriesOfAnySizeComeBackWhole(t *testing.T) {
	log := open(t, t.TempDir()).Decisions
	var texts []string
	for _, size := range []int{0, maxMessage, maxMessage + 1, 1, 3 << 20} {
		texts = append(texts, strings.Repeat("abcdefg", size/7+1)[:size])
	}
	written := entries("a", texts...)
	last := write(t, log, written...)
	read := readAll(t, log)
	same := func(a, b Entry) bool {
		return a.Subject == b.Subject && a.Type == b.Type && a.Link == b.Link && slices.Equal(a.Data, b.Data)
	}
	if !slices.EqualFunc(written, read, same) || read[len(read)-1].Position != last {
		t.Error("what was read is not what was written")
	}
}

func TestAnAppendBeyondOneBatchIsRefused(t *testing.T) {
	log := open(t, t.TempDir()).Decisions
	_, err := log.Append(t.Context(), entries("a", make([]string, maxBatch+1)...), nil)
	if head, _ := log.Head(t.Context()); !domain.IsKind(err, domain.TooLarge) || head != 0 {
		t.Errorf("got %v, and the log ends at %d", err, head)
	}
}

// Since a token can be decoded again, no two ids share a subject.
func FuzzToken(f *testing.F) {
	for _, id := range []string{"support", "a.b", "*", ">", "a b\r\n", "%2E", "支持/2027-01", "\xff\x00", "@[`{", "x-part"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		got := token(id)
		if strings.ContainsFunc(got, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(".*>", r) }) {
			t.Errorf("%q is not one literal token", got)
		}
		if back, err := url.PathUnescape(got); err != nil || back != id {
			t.Errorf("%q became %q, which decodes to %q (%v)", id, got, back, err)
		}
	})
}
