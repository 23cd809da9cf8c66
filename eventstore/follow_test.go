package eventstore

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const forever = math.MaxUint64

func wantDamage(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want damage: %s", err, text)
	}
}

// threeAppends returns a log of "one", "two" and "three" that is quick to look into a silence.
func threeAppends(t *testing.T, store *Store) *Log {
	t.Helper()
	for _, entry := range entries("a", "one", "two", "three") {
		write(t, store.Decisions, entry)
	}
	store.Decisions.stallAfter = 50 * time.Millisecond
	return store.Decisions
}

func TestFollowGoesOnFromAMark(t *testing.T) {
	log := threeAppends(t, open(t, t.TempDir()))
	first := readAll(t, log)[0]
	read, err := readTo(t.Context(), log, Mark{first.Position, first.Hash}, 3)
	if err != nil || bodies(read) != "two three" {
		t.Errorf("read %q, %v", bodies(read), err)
	}
}

func TestFollowRefusesAMarkThatTheLogDoesNotHold(t *testing.T) {
	log := threeAppends(t, open(t, t.TempDir()))
	for _, mark := range []Mark{{2, "another hash"}, {4, "past the end"}} {
		_, err := readTo(t.Context(), log, mark, forever)
		wantDamage(t, err, "another store")
	}
}

func TestAnAppendThatEndsASilenceIsNoFailure(t *testing.T) {
	log := open(t, t.TempDir()).Decisions
	log.stallAfter = 5 * time.Millisecond
	const appends = 100
	failed := make(chan error)
	go func() {
		_, err := readTo(t.Context(), log, Mark{}, 2*appends)
		failed <- err
	}()
	pace := time.NewTicker(log.stallAfter + time.Millisecond)
	for range appends {
		<-pace.C
		write(t, log, entries("a", "one", "two")...)
	}
	must(t, <-failed)
}

func TestFollowStopsAtAMissingEntry(t *testing.T) {
	for position := uint64(1); position <= 3; position++ {
		t.Run(fmt.Sprint(position), func(t *testing.T) {
			log := threeAppends(t, open(t, t.TempDir()))
			must(t, log.stream.DeleteMsg(t.Context(), position))
			read, err := readTo(t.Context(), log, Mark{}, forever)
			wantDamage(t, err, fmt.Sprintf("position %d is missing", position))
			if uint64(len(read)) >= position {
				t.Errorf("delivered %q", bodies(read))
			}
		})
	}
}

func TestFollowNoticesThatWhatItDeliveredIsGone(t *testing.T) {
	log := threeAppends(t, open(t, t.TempDir()))
	err := log.Follow(t.Context(), Mark{}, func(entries []Entry) error {
		if entries[len(entries)-1].Position < 3 {
			return nil
		}
		return log.stream.DeleteMsg(t.Context(), 3)
	})
	wantDamage(t, err, "position 3")
}

func TestFollowStopsAtAFlippedBitOnDisk(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	threeAppends(t, store)
	store.Close()
	block := filepath.Join(dir, "jetstream", "$G", "streams", "PAWL_DECISIONS", "msgs", "1.blk")
	data, err := os.ReadFile(block)
	must(t, err)
	data[bytes.Index(data, []byte("two"))] ^= 1
	must(t, os.WriteFile(block, data, 0o600))

	_, err = readTo(t.Context(), open(t, dir).Decisions, Mark{}, forever)
	wantDamage(t, err, "position 2")
}

func TestFollowNeverDeliversPartOfAnAppend(t *testing.T) {
	for _, followed := range []bool{false, true} {
		t.Run(fmt.Sprintf("followed by another: %v", followed), func(t *testing.T) {
			log := threeAppends(t, open(t, t.TempDir()))
			torn := log.split(entries("b", "torn")[0])[0]
			torn.Header.Set(moreHeader, "1")
			_, err := log.js.PublishMsg(t.Context(), torn)
			must(t, err)
			want := "position 5 is missing"
			if followed {
				want = "the append at position 4 is cut short"
				write(t, log, entries("c", "next", "append")...)
			}
			read, err := readTo(t.Context(), log, Mark{}, 4)
			if wantDamage(t, err, want); len(read) > 3 {
				t.Errorf("delivered %q", bodies(read))
			}
		})
	}
}

func TestFollowStopsAtAStrangersMessage(t *testing.T) {
	log := threeAppends(t, open(t, t.TempDir()))
	_, err := log.js.Publish(t.Context(), subject("a"), []byte("hello"))
	must(t, err)
	_, err = readTo(t.Context(), log, Mark{}, forever)
	wantDamage(t, err, "position 4 was not written by Pawl")
}
