package projections

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"pawl/domain"
	"pawl/domain/installation"
	"pawl/eventstore"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T) *eventstore.Store {
	t.Helper()
	store, err := eventstore.Open(t.Context(), eventstore.Options{Dir: t.TempDir(), Log: zap.NewNop()})
	must(t, err)
	t.Cleanup(store.Close)
	return store
}

// start runs a runner until the test ends or the result is called, and then closes it.
func start(t *testing.T, r *Runner) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx, zap.NewNop()) })
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		must(t, r.Close())
	})
	t.Cleanup(stop)
	return stop
}

func follow(t *testing.T, dir string, log *eventstore.Log) (d *Decisions, stop func()) {
	t.Helper()
	d, err := OpenDecisions(t.Context(), dir, log)
	must(t, err)
	return d, start(t, d.Runner)
}

var (
	settings = domain.Stream{Workspace: installation.Workspace, Machine: installation.Machine.Name, ID: installation.ID}
	epoch    = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
)

// history writes the installation's stream, one event an hour.
type history struct {
	log *eventstore.Log
	end eventstore.Link
}

func (h *history) next(t *testing.T, kind, data string) eventstore.Entry {
	t.Helper()
	envelope := eventstore.Envelop(settings, domain.Env{Now: epoch.Add(time.Duration(h.end.Number) * time.Hour)})
	envelope.Type, envelope.Data = kind, []byte(data)
	entry, err := envelope.Entry(h.end)
	must(t, err)
	return entry
}

func (h *history) creation(t *testing.T, workspace string) eventstore.Entry {
	t.Helper()
	return h.next(t, "installation.workspace_created", fmt.Sprintf(`{"name":%q}`, workspace))
}

func (h *history) write(t *testing.T, entry eventstore.Entry) {
	t.Helper()
	_, err := h.log.Append(t.Context(), []eventstore.Entry{entry}, nil)
	must(t, err)
	if entry.Subject == eventstore.Subject(settings) {
		h.end = entry.Link
	}
}

func (h *history) create(t *testing.T, workspaces ...string) {
	t.Helper()
	for _, workspace := range workspaces {
		h.write(t, h.creation(t, workspace))
	}
}

func workspaces(s *Snapshot) string {
	return strings.Join(s.State.(*installation.State).Workspaces, " ")
}

func wantWorkspaces(t *testing.T, d *Decisions, want string) {
	t.Helper()
	snapshot, err := d.Snapshot(t.Context(), settings)
	if must(t, err); workspaces(snapshot) != want {
		t.Errorf("the workspaces are %q, want %q", workspaces(snapshot), want)
	}
}

func wantHalted(t *testing.T, r *Runner, reason string) {
	t.Helper()
	for _, err := range []error{r.Sync(t.Context()), r.Halted()} {
		if !domain.IsKind(err, domain.Unavailable) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want a halt because of %q", err, reason)
		}
	}
}

func TestARunnerGoesOnFromWhereItStopped(t *testing.T) {
	h, dir := history{log: openStore(t).Decisions}, t.TempDir()
	h.create(t, "a", "b")
	d, stop := follow(t, dir, h.log)
	must(t, d.Sync(t.Context()))
	stop()

	d, _ = follow(t, dir, h.log)
	changed := d.Changed()
	if d.Position() != 2 {
		t.Errorf("it starts from %d", d.Position())
	}
	h.create(t, "c")
	<-changed
	wantWorkspaces(t, d, "a b c")
}

func TestABadEntryHaltsTheRunnerAndNothingIsSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		spoil  func(*history) eventstore.Entry
		reason string
	}{
		"changed": {func(h *history) eventstore.Entry {
			entry := h.creation(t, "b")
			entry.Data = h.creation(t, "x").Data
			return entry
		}, "hash chain"},
		"after a lost one": {func(h *history) eventstore.Entry {
			h.end = h.creation(t, "lost").Link
			return h.creation(t, "b")
		}, "hash chain"},
		"moved": {func(*history) eventstore.Entry {
			entry := new(history).creation(t, "b")
			entry.Subject += "-elsewhere"
			return entry
		}, "another stream's subject"},
		"not JSON": {func(h *history) eventstore.Entry {
			return eventstore.Entry{Subject: eventstore.Subject(settings), Link: h.end.Next([]byte("{")), Data: []byte("{")}
		}, "JSON"},
		"of an unknown type": {func(h *history) eventstore.Entry {
			return h.next(t, "installation.moved_to_mars", "{}")
		}, "does not know the event type installation.moved_to_mars"},
		"of the wrong shape": {func(h *history) eventstore.Entry {
			return h.next(t, "installation.workspace_created", `{"name":7}`)
		}, "decoding installation.workspace_created"},
	} {
		t.Run(name, func(t *testing.T) {
			h, dir := &history{log: openStore(t).Decisions}, t.TempDir()
			d, stop := follow(t, dir, h.log)
			h.create(t, "a")
			must(t, d.Sync(t.Context()))
			h.write(t, c.spoil(h))
			h.create(t, "c")
			wantHalted(t, d.Runner, c.reason)
			stop()

			d, _ = follow(t, dir, h.log)
			wantHalted(t, d.Runner, "at position 2")
			wantWorkspaces(t, d, "a")
		})
	}
}

func TestReadModelsOfAnotherStoreAreRefused(t *testing.T) {
	own, dir := history{log: openStore(t).Decisions}, t.TempDir()
	own.create(t, "a", "b")
	d, stop := follow(t, dir, own.log)
	must(t, d.Sync(t.Context()))
	stop()

	other := history{log: openStore(t).Decisions}
	for _, workspace := range []string{"w", "x", "y", "z"} { // empty, shorter, as long, longer
		d, stop := follow(t, dir, other.log)
		wantHalted(t, d.Runner, "another store")
		stop()
		other.create(t, workspace)
	}
}

func TestAChangedSchemaRebuilds(t *testing.T) {
	h, dir := history{log: openStore(t).Decisions}, t.TempDir()
	h.create(t, "a", "b")
	ignore := func(context.Context, *batch, []eventstore.Entry) (func(), error) { return func() {}, nil }
	old, err := openRunner(t.Context(), "old", filepath.Join(dir, "decisions.db"), "CREATE TABLE events (old)", h.log, ignore)
	must(t, err)
	stop := start(t, old)
	must(t, old.Sync(t.Context()))
	stop()

	d, _ := follow(t, dir, h.log)
	must(t, d.Sync(t.Context()))
	wantWorkspaces(t, d, "a b")
}

func TestAnUnreadableFileSaysThatItCanBeDeleted(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "decisions.db"), []byte(strings.Repeat("junk", 1024)), 0o600))
	if _, err := OpenDecisions(t.Context(), dir, openStore(t).Decisions); err == nil || !strings.Contains(err.Error(), "can be deleted") {
		t.Errorf("got %v", err)
	}
}

func TestAPassingFailureIsRolledBackAndTriedAgain(t *testing.T) {
	h, failure := history{log: openStore(t).Decisions}, errors.New("the disk is full")
	h.create(t, "a")
	project := func(_ context.Context, b *batch, entries []eventstore.Entry) (_ func(), err error) {
		b.exec("INSERT INTO seen VALUES (?)", entries[0].Position)
		err, failure = failure, nil
		return func() {}, err
	}
	r, err := openRunner(t.Context(), "test", filepath.Join(t.TempDir(), "a #1?.db"), "CREATE TABLE seen (position)", h.log, project)
	must(t, err)
	failed := r.Changed()
	start(t, r)
	<-failed
	must(t, r.Halted())
	must(t, r.Sync(t.Context()))
	if seen, err := collect(t.Context(), r.db, only[int], "SELECT position FROM seen"); len(seen) != 1 {
		t.Errorf("projected %v, %v", seen, err)
	}
}
