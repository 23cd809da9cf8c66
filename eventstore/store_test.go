package eventstore

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	store, err := Open(t.Context(), Options{Dir: dir, Log: zap.NewNop()})
	must(t, err)
	t.Cleanup(store.Close)
	return store
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// entries returns a chain of entries in one subject.
func entries(id string, bodies ...string) (chain []Entry) {
	var link Link
	for _, body := range bodies {
		link = link.Next([]byte(body))
		chain = append(chain, Entry{Subject: subject(id), Type: "test.happened", Link: link, Data: []byte(body)})
	}
	return chain
}

func subject(id string) string { return "pawl.default.event.test." + id }

func write(t *testing.T, log *Log, entries ...Entry) uint64 {
	t.Helper()
	position, err := log.Append(t.Context(), entries, nil)
	must(t, err)
	return position
}

var errCaughtUp = errors.New("caught up")

// readTo follows a log up to a position, and returns what was delivered even if it fails.
func readTo(ctx context.Context, log *Log, from Mark, last uint64) (read []Entry, err error) {
	err = log.Follow(ctx, from, func(entries []Entry) error {
		if read = append(read, entries...); read[len(read)-1].Position >= last {
			return errCaughtUp
		}
		return nil
	})
	if errors.Is(err, errCaughtUp) {
		return read, nil
	}
	return read, err
}

func readAll(t *testing.T, log *Log) []Entry {
	t.Helper()
	head, err := log.Head(t.Context())
	must(t, err)
	read, err := readTo(t.Context(), log, Mark{}, head)
	must(t, err)
	return read
}

func bodies(entries []Entry) string {
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = string(entry.Data)
	}
	return strings.Join(texts, " ")
}

func TestEntriesOutlastTheProcess(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	write(t, store.Decisions, entries("a", "one", "two")...)
	store.Close()
	if got := bodies(readAll(t, open(t, dir).Decisions)); got != "one two" {
		t.Errorf("read %q", got)
	}
}

func TestAnUnknownFormatIsRefused(t *testing.T) {
	for _, name := range []string{"PAWL_DECISIONS", "PAWL_RUNS", "PAWL_KEYS"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			store := open(t, dir)
			stream, err := store.Decisions.js.Stream(t.Context(), name)
			must(t, err)
			config := stream.CachedInfo().Config
			config.Metadata[formatKey] = "2"
			_, err = store.Decisions.js.UpdateStream(t.Context(), config)
			must(t, err)
			store.Close()

			_, err = Open(t.Context(), Options{Dir: dir, Log: zap.NewNop()})
			if err == nil || !strings.Contains(err.Error(), name+` is in format "2"`) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAStoreThatRefusesToWriteSaysSoUntilItWritesAgain(t *testing.T) {
	store := open(t, t.TempDir())
	limit := func(bytes int64) {
		config := store.Decisions.stream.CachedInfo().Config
		config.MaxBytes, config.Discard = bytes, jetstream.DiscardNew
		_, err := store.Decisions.js.UpdateStream(t.Context(), config)
		must(t, err)
	}
	limit(1)
	if _, err := store.Decisions.Append(t.Context(), entries("a", "one"), nil); err == nil || store.Writable() == nil {
		t.Errorf("when full: Append gave %v, and Writable %v", err, store.Writable())
	}
	limit(-1)
	write(t, store.Decisions, entries("a", "one")...)
	must(t, store.Writable())
}

func TestOnlyAWorkerThatIsNotThereIsGone(t *testing.T) {
	store := open(t, t.TempDir())
	must(t, store.Announce("here"))
	if store.Gone("here") || !store.Gone("elsewhere") {
		t.Errorf("gone: here %v, elsewhere %v", store.Gone("here"), store.Gone("elsewhere"))
	}
}
