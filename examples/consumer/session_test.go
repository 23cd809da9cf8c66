package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pawl/eventstore"
	"pawl/test/harness"
)

func TestItReceivesEveryStepOfASession(t *testing.T) {
	t.Parallel()
	p, ctx := start(t)
	key := p.NewKey("subscriber").Key
	var cases strings.Builder
	for i := range 16 {
		fmt.Fprintf(&cases, `{"input": "Are refunds made on day %d?", "expected": "always"}`+"\n", i)
	}
	p.Do("POST /v1/datasets/faq/cases?grade=contains", cases.String()).OK()
	push(p.Caller, "Help people.")
	const sessions = "/v1/playbooks/support/improvements"
	id := p.Do("POST "+sessions, harness.Object{"dataset": "faq", "budget_usd": 3}).OK().Text("id")
	path := sessions + "/" + id

	var got, want []string
	var handled uint64
	for _, action := range []string{"continue", "continue", "finish"} {
		p.Get(path + "?wait=60")
		body := harness.Object{"confirmed": true}
		if action == "continue" {
			body["estimate_usd"] = p.Do("POST "+path+"/continue/estimate", nil).OK().At("estimate_usd")
		}
		p.Do("POST "+path+"/"+action, body).OK()
		// It hangs up as each step starts, with that event handled and not acknowledged.
		steps := p.Get("/v1/events?limit=1000&session=" + id)
		upto := uint64(steps.Number(fmt.Sprint("items.", steps.Number("items.#")-1, ".position")))
		err := consume(ctx, url(p), key, handled, func(position uint64, event []byte) error {
			var envelope eventstore.Envelope
			if err := json.Unmarshal(event, &envelope); err != nil {
				return err
			}
			if handled = position; envelope.Session == id {
				got = append(got, envelope.ID)
			}
			if position >= upto {
				return errHungUp
			}
			return nil
		})
		if !errors.Is(err, errHungUp) {
			t.Fatal(err)
		}
	}
	p.Get(path).Has(harness.Object{"status": "accepted"})
	for _, event := range p.Get("/v1/events?limit=1000&session=" + id).At("items").([]any) {
		want = append(want, event.(harness.Object)["id"].(string))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
