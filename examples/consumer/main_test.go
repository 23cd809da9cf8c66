package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/eventstore"
	"pawl/test/harness"
)

func start(t *testing.T) (*harness.Pawl, context.Context) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // it only bounds a test that has failed
	t.Cleanup(cancel)
	return harness.Start(t, func(p *harness.Pawl) { p.Config.NATSListen = "0" }), ctx
}

func url(p *harness.Pawl) string { return p.Server.Service.Store.Outlet.URL() }

func push(c harness.Caller, text string) { c.Do("PUT /v1/playbooks/support/file", text).OK() }

var errHungUp = errors.New("hung up")

func TestItResumesWithNoGapOrRepeat(t *testing.T) {
	t.Parallel()
	p, ctx := start(t)
	key, rival := p.NewKey("subscriber").Key, p.NewWorkspace("rival")
	for i := range 3 {
		push(p.Caller, fmt.Sprint("Version ", i))
		push(rival, fmt.Sprint("Secret ", i))
	}
	push(p.Caller, strings.Repeat("<>", 200_000)) // escaped, it takes several messages
	var want, got []string
	for after := "0"; after != ""; {
		page := p.Get("/v1/events?type=playbook&after=" + after)
		for i := range int(page.Number("items.#")) {
			want = append(want, fmt.Sprint(page.At(fmt.Sprintf("items.%d.position", i)), page.Text(fmt.Sprintf("items.%d.id", i))))
		}
		after = page.Text("next")
	}

	// Each connection takes three events and ends with the last unacknowledged, so only that one may come again.
	for round := 0; len(got) < len(want); round++ {
		taken, first := 0, true
		err := consume(ctx, url(p), key, 0, func(position uint64, event []byte) error {
			var envelope eventstore.Envelope
			if err := json.Unmarshal(event, &envelope); err != nil {
				return err
			}
			seen := fmt.Sprint(position, envelope.ID)
			if again := first && round > 0; again != slices.Contains(got, seen) {
				return fmt.Errorf("in round %d came %s, after %v", round, seen, got)
			} else if !again {
				got = append(got, seen)
			}
			if first, taken = false, taken+1; taken == 3 || len(got) == len(want) {
				return errHungUp
			}
			return nil
		})
		if !errors.Is(err, errHungUp) {
			t.Fatal(err)
		}
		if round == 2 {
			p.Restart()
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	// With the last position saved, not even that one does.
	handled := p.Position()
	push(p.Caller, "One more")
	err := consume(ctx, url(p), key, handled, func(position uint64, _ []byte) error { return fmt.Errorf("%d", position) })
	if err.Error() != fmt.Sprint(handled+1) {
		t.Errorf("after %d came %v", handled, err)
	}
}

func TestOnlyAWorkingSubscriberKeyGetsIn(t *testing.T) {
	t.Parallel()
	p, ctx := start(t)
	if !strings.HasPrefix(url(p), "nats://127.0.0.1:") {
		t.Errorf("it listens on %s", url(p))
	}
	issued := p.Do("POST /v1/keys", harness.Object{"name": "billing", "role": "subscriber"}).OK()
	p.As(issued.Text("key")).Do("GET /v1/playbooks", nil).Refused(403, "forbidden")
	push(p.Caller, "Hello")
	revoked := false
	err := consume(ctx, url(p), issued.Text("key"), 0, func(uint64, []byte) error {
		if !revoked {
			revoked = p.Do("DELETE /v1/keys/"+issued.Text("id"), nil).Status == 204
		}
		return nil
	})
	if !revoked || ctx.Err() != nil {
		t.Errorf("revoking did not end the connection: %v", err)
	}
	for _, key := range []string{"", "pawl_unknown", issued.Text("key"), p.NewKey("viewer").Key, p.NewKey("subscriber", "support").Key} {
		if err := consume(ctx, url(p), key, 0, func(uint64, []byte) error { return errHungUp }); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("the key %q got %v", key, err)
		}
	}
}

func TestASubscriberCannotWriteEventsOrReadKeys(t *testing.T) {
	t.Parallel()
	p, ctx := start(t)
	push(p.Caller, "Hello")
	refusals := make(chan error, 16)
	conn, err := nats.Connect(url(p), nats.Token(p.NewKey("subscriber").Key), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	refused := func(what string, err error) {
		t.Helper()
		select {
		case refusal := <-refusals:
			if err != nil || !errors.Is(refusal, nats.ErrPermissionViolation) {
				t.Errorf("%s: %v, %v", what, err, refusal)
			}
		case <-ctx.Done():
			t.Fatalf("%s was allowed", what)
		}
	}
	const stream = "pawl.default.event.playbook.support"
	p.Unchanged(func() {
		for _, subject := range []string{stream, "$JS.API.STREAM.MSG.GET.PAWL_KEYS", "$JS.API.CONSUMER.CREATE.PAWL_DECISIONS.mine"} {
			refused("publishing to "+subject, conn.Publish(subject, []byte("{}")))
		}
		_, err := conn.SubscribeSync("pawl-keys.>")
		refused("subscribing to keys", err)

		// An answer sent to a stream's subject stays in the key's own account.
		if err := conn.PublishRequest("$JS.API.CONSUMER.INFO.PAWL_DECISIONS.events", stream, nil); err != nil {
			t.Fatal(err)
		}
		js, _ := jetstream.New(conn)
		if _, err := js.Consumer(ctx, "PAWL_DECISIONS", "events"); err != nil {
			t.Fatal(err)
		}
	})
}
