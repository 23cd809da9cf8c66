package eventstore

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"pawl/test/esdbtest"
)

func mirrorTo(t *testing.T, server *esdbtest.Server) *Mirror {
	t.Helper()
	mirror, err := NewMirror(server.URL)
	must(t, err)
	mirror.rest = time.Millisecond
	return mirror
}

// mirroring runs two mirrors, as two processes would, until they are stopped.
func mirroring(t *testing.T, server *esdbtest.Server, log *Log) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for range 2 {
		mirror := mirrorTo(t, server)
		running.Go(func() { mirror.Run(ctx, log, zap.NewNop()) })
	}
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestTheMirrorGetsEachEventOnceAndInOrder(t *testing.T) {
	server, dir := esdbtest.Start(t), t.TempDir()
	store, streams := open(t, dir), 0
	add := func(bodies ...string) {
		streams++
		write(t, store.Decisions, entries(fmt.Sprint(streams), bodies...)...)
	}
	caughtUp := func(when string) {
		t.Helper()
		want := readAll(t, store.Decisions)
		server.Await(func() bool {
			if len(server.Events) == 0 {
				return false
			}
			last := server.Events[len(server.Events)-1]
			return strings.Contains(string(last.CustomMetadata), want[len(want)-1].Hash) && last.Metadata["type"] != partType
		})
		var got []Entry
		must(t, mirrorTo(t, server).Read(t.Context(), func(e Entry) error { got = append(got, e); return nil }))
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: the mirror has %d events, and the log %d: %.200s", when, len(got), len(want), bodies(got))
		}
	}
	add("one", "two")
	stop := mirroring(t, server, store.Decisions)
	add("three")
	caughtUp("at first")

	stop()
	add("four")
	store.Close()
	store = open(t, dir)
	mirroring(t, server, store.Decisions)
	caughtUp("after a restart")

	server.With(func() { server.Down = true })
	add("five", "six")
	server.Await(func() bool { return server.Discoveries > 40 }) // a client closes for good after ten
	server.With(func() { server.Down = false })
	caughtUp("after an outage")

	server.With(func() { server.LoseAcks = true })
	add("seven", strings.Repeat("eight", 500_000), "nine")
	caughtUp("with every acknowledgement lost, even within a long event")
}

func TestTheMirrorOfAnotherHistoryIsLeftAlone(t *testing.T) {
	server, first, second := esdbtest.Start(t), open(t, t.TempDir()), open(t, t.TempDir())
	write(t, first.Decisions, entries("a", "one")...)
	write(t, second.Decisions, entries("a", "uno", "dos")...)
	stop := mirroring(t, server, first.Decisions)
	server.Await(func() bool { return len(server.Events) == 1 })
	stop()
	mirrorTo(t, server).Run(t.Context(), second.Decisions, zap.NewNop())
	server.With(func() {
		if len(server.Events) != 1 {
			t.Errorf("it now has %d events", len(server.Events))
		}
	})
}
