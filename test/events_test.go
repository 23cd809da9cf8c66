package test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pawl/test/harness"
)

// subscription is an open stream of Server-Sent Events.
type subscription struct {
	io.Closer
	t     *testing.T
	lines *bufio.Reader
}

func subscribe(t *testing.T, c harness.Caller, query string) subscription {
	t.Helper()
	response := c.With("Accept", "text/event-stream").Open("GET /v1/events"+query, nil)
	t.Cleanup(func() { _ = response.Body.Close() })
	if kind := response.Header.Get("Content-Type"); kind != "text/event-stream" {
		t.Fatalf("subscribing gave %s as %s", response.Status, kind)
	}
	return subscription{response.Body, t, bufio.NewReader(response.Body)}
}

// take returns the positions of the next n events, or of fewer if the stream ends.
func (s subscription) take(n int) (positions []string) {
	s.t.Helper()
	for id := ""; len(positions) < n; {
		line, err := s.lines.ReadString('\n')
		if err == io.EOF {
			break
		} else if err != nil {
			s.t.Fatal(err)
		}
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "id":
			id = value
		case "data":
			var event struct{ Position json.Number }
			if err := json.Unmarshal([]byte(value), &event); err != nil || event.Position.String() != id {
				s.t.Fatalf("the event with the id %s is %.200s", id, value)
			}
			positions = append(positions, id)
		}
	}
	return positions
}

// paged returns all the events that a query picks, a few at a time.
func paged(c harness.Caller, query string) (all []object) {
	for after := "0"; after != ""; {
		page := c.Get("/v1/events?limit=25&after=" + after + query)
		for _, event := range page.At("items").([]any) {
			all = append(all, event.(object))
		}
		after = page.Text("next")
	}
	return all
}

func positionsOf(events []object) (positions []string) {
	for _, event := range events {
		positions = append(positions, fmt.Sprint(event["position"]))
	}
	return positions
}

func TestEventsAreFilteredAlikeByPageAndByStream(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	const query = "playbook=support&type=playbook.version_went_live,playbook.version_retired"
	stream := subscribe(t, p.NewKey("viewer", "support"), "?"+query)
	p.Do("PUT /v1/playbooks/billing/file", "Other").OK()
	push(p.NewWorkspace("rival"), "Theirs")
	push(p.Caller, "Two")

	p.Get("/v1/events?"+query).Has(object{
		"items.#": 3, "items.0.data.version": 1, "items.1.type": "playbook.version_retired", "items.2.data.version": 2,
		"items.2.specversion": "1.0", "items.2.source": "/pawl/default/playbook", "items.2.subject": "support",
		"items.2.actor": "admin", "items.2.credential": p.Get("/v1/keys").At("items.0.id"),
	}).Holds("items.2.id", "items.2.time", "items.2.request", "items.2.streamversion")
	if got, want := stream.take(3), positionsOf(paged(p.Caller, "&"+query)); !slices.Equal(got, want) {
		t.Errorf("the stream gave %v, and the pages %v", got, want)
	}
	events(p.NewKey("editor"), "access").Has(object{"items": []any{}})
}

func TestAStreamResumesWithNoGapOrRepeat(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	// A push makes five events. The first retires nothing, and the admin's key makes up for that.
	const pushes, total = 30, 5 * 30
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range pushes {
			p.Do("PUT "+support+"/file", fmt.Sprint("Text ", i))
		}
	}()
	got := []string{"0"}
	for len(got) <= total {
		stream := subscribe(t, p.With("Last-Event-ID", got[len(got)-1]), "?after=0")
		got = append(got, stream.take(min(7, total+1-len(got)))...)
		_ = stream.Close()
	}
	<-done

	want := positionsOf(paged(p.Caller, ""))
	if !slices.Equal(got[1:], want) || want[total-1] != fmt.Sprint(p.Position()) {
		t.Errorf("the streams gave %v, and the pages %v", got[1:], want)
	}
	if all := subscribe(t, p.Caller, "").take(total); !slices.Equal(all, want) {
		t.Errorf("one stream from the start gave %v", all)
	}
}

func TestRevokingAKeyEndsItsStream(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	key := p.Do("POST /v1/keys", object{"name": "reader", "role": "viewer"}).OK()
	stream := subscribe(t, p.As(key.Text("key")), fmt.Sprint("?after=", p.Position()))
	p.Do("DELETE /v1/keys/"+key.Text("id"), nil).OK()
	push(p.Caller, "Two")
	if got := stream.take(1); len(got) > 0 {
		t.Errorf("the revoked key was sent %v", got)
	}
}

func TestAStalledReaderHoldsUpNobody(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	subscribe(t, p.Caller, "")
	lively := subscribe(t, p.Caller, "?type=playbook.version_went_live")
	// Each < takes six bytes as JSON, so this is more than the sockets between them hold.
	for i := range 4 {
		p.Do(fmt.Sprintf("PUT /v1/playbooks/p%d/file", i), strings.Repeat("<", 400<<10)).OK()
		if len(lively.take(1)) != 1 {
			t.Fatal("the other stream ended")
		}
	}
}

// The stored form of each type is held to the same schemas in test/format.
func TestEveryEventMatchesItsSchema(t *testing.T) {
	t.Parallel()
	p := furnish(t)
	rate(p.Caller, 0, 40, nil)
	awaitEvent(p.Pawl, "playbook.version_rolled_back")
	rate(p.Caller, 0, 40, nil)
	awaitEvent(p.Pawl, "playbook.version_flagged")
	submit(p.Caller, thin).Refused(422, "candidate_unchanged")
	submit(p.Caller, thin+"Smile.\n").OK()
	p.Settle()
	check(p.Pawl)
	p.Model.HoldAfter(0)
	submit(p.Caller, thin+"Frown.\n").OK()
	p.Do("POST "+support+"/cancel", nil).OK()
	p.Model.Release()
	p.NewWorkspace("rival")
	for route, body := range map[string]any{
		"PUT /v1/playbooks/other/file":                "Text",
		"PUT /v1/playbooks/unpublished/draft":         object{"revision": 0, "content": object{"instructions": "Text", "temperature": 0.2}},
		"PUT /v1/budget":                              object{"monthly_budget_usd": 100},
		"PUT /v1/models/spare":                        object{"base_url": p.Env["OPENAI_BASE_URL"], "model": "m", "price": object{"input": 1, "output": 2}},
		"POST /v1/datasets/faq/cases?replace=true":    samples(topics[1:], "train"),
		"DELETE " + support + "/environments/staging": nil,
		"DELETE /v1/keys/" + p.keyID:                  nil,
		"DELETE /v1/people/ada":                       nil,
	} {
		p.With("Idempotency-Key", route).Do(route, body).OK()
	}
	p.Do("PUT "+support+"/settings", object{}).OK()
	p.Jump(31 * day)
	p.Settle()

	conforms, all := harness.EventChecker(t, "../schemas/events"), paged(p.Caller, "")
	for _, event := range all {
		conforms(event)
	}
	if last := fmt.Sprint(all[len(all)-1]["position"]); last != fmt.Sprint(p.Position()) {
		t.Errorf("the events end at %s of %d", last, p.Position())
	}
}
