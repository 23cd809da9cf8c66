package test

import (
	"io"
	"strings"
	"sync"
	"testing"
)

func TestBadInputIsAProblemAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	p.Do("PUT /v1/budget", object{"monthly_budget_usd": 10}).OK()
	deep := `{"playbook": "support", "output": "", "input": ` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "}"
	p.Unchanged(func() {
		for _, c := range []struct {
			route  string
			body   any
			status int
			code   string
			where  object
		}{
			{"GET /v1/playbooks/nope", nil, 404, "playbook_not_found", nil},
			{"POST /v1/playbooks/nope/rollback", nil, 404, "playbook_not_found", nil},
			{"POST /v1/playbooks/nope/check", nil, 404, "playbook_not_found", nil},
			{"POST /v1/runs", aRun(object{"playbook": "nope"}), 404, "playbook_not_found", object{"field": "playbook"}},
			{"GET /v1/nothing", nil, 404, "route_not_found", nil},
			{"DELETE " + support, nil, 405, "method_not_allowed", nil},
			{"POST " + support + "/rollback", nil, 409, "nothing_to_restore", nil},

			{"PUT " + support + "/file", "---\npublic: true\nchecks: [\n---\nText", 422, "invalid_front_matter", nil},
			{"PUT " + support + "/file", "---\npublic: true\n---\n", 422, "invalid_field", object{"field": "instructions"}},
			{"PUT " + support + "/file", strings.Repeat("a", 600<<10), 413, "too_large", nil},
			{"PUT /v1/playbooks/a@b/file", "Text", 422, "invalid_field", object{"field": "name"}},
			{"PUT " + support + "/settings", object{"thresholds": object{"tries": 1}}, 422, "invalid_field", object{"field": "thresholds.tries"}},

			{"POST /v1/runs", "{\n\"playbook\": \"support\",\n\"input\": oops}", 400, "invalid_json", object{"line": 3}},
			{"POST /v1/runs", `{"playbook": "a", "playbook": "b"}`, 400, "invalid_json", object{"line": 1}},
			{"POST /v1/runs", deep, 413, "too_deep", nil},
			{"POST /v1/runs", aRun(object{"ratting": "up"}), 422, "unknown_field", object{"field": "ratting"}},
			{"POST /v1/runs", []object{aRun(object{"version": "two"})}, 422, "invalid_field", object{"field": "0.version"}},
			{"POST /v1/runs", aRun(object{"at": "yesterday"}), 422, "invalid_field", object{"field": "at"}},
			{"POST /v1/runs", aRun(object{"at": p.Now().Add(9 * day)}), 422, "invalid_field", object{"field": "at"}},
			{"POST /v1/runs", aRun(object{"cost_usd": -1}), 422, "invalid_amount", object{"field": "cost_usd"}},
			{"PUT /v1/runs/r1/rating", object{}, 422, "invalid_field", object{"field": "rating"}},
			{"POST /v1/keys", object{"name": "x", "role": "root"}, 422, "invalid_field", object{"field": "role"}},
			{"POST /v1/keys", "[]", 400, "invalid_json", nil},

			// A body that went missing must not pass for a wish to clear everything.
			{"PUT " + support + "/settings", nil, 400, "invalid_json", nil},
			{"PUT " + support + "/settings", "null", 400, "invalid_json", nil},
			{"PUT /v1/budget", nil, 400, "invalid_json", nil},
			{"POST /v1/runs", nil, 400, "invalid_json", nil},

			{"GET " + support + "?asof=1", nil, 422, "unknown_field", object{"field": "asof"}},
			{"GET " + support + "?as_of=noon", nil, 422, "invalid_field", object{"field": "as_of"}},
			{"GET /v1/playbooks?limit=-1", nil, 422, "invalid_field", object{"field": "limit"}},
			{"GET /v1/events?after=x", nil, 422, "invalid_field", object{"field": "after"}},
			{"GET /v1/events?type=playbook.exploded", nil, 422, "invalid_field", object{"field": "type"}},
		} {
			p.Do(c.route, c.body).Refused(c.status, c.code).Has(c.where)
		}
	})
}

func TestAnOversizedBodyIsRefusedUnread(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	huge := strings.Repeat(" ", 5<<20)
	p.Unchanged(func() {
		for _, route := range []string{"PUT " + support + "/file", "PUT " + support + "/draft", "POST /v1/keys"} {
			body := strings.NewReader(huge)
			if p.With("Expect", "100-continue").Do(route, body).Refused(413, "too_large"); body.Len() < len(huge) {
				t.Errorf("%s asked for the body", route)
			}
		}
		undeclared := io.MultiReader(strings.NewReader(huge[:1<<20+1]))
		p.Do("POST /v1/keys", undeclared).Refused(413, "too_large")
		p.Do("POST /v1/runs", []object{aRun(object{"input": huge})}).Refused(413, "too_large").Has(object{"field": "0"})
	})

	// Both are near their limits, and several times what one NATS message holds.
	id := p.Do("POST /v1/runs", aRun(object{"input": huge[:3<<20]})).OK().Text("id")
	if len(p.Get("/v1/runs/"+id).Text("input")) != 3<<20 {
		t.Error("a large run did not come back whole")
	}
	if file := strings.Repeat("<", 512<<10); push(p.Caller, file).Status != 200 || p.Get(support+"/file").Body != file {
		t.Error("the largest instructions did not come back whole")
	}
}

func TestARepeatedIdempotencyKeyReturnsTheFirstResult(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	push(p.Caller, "Two")
	push(p.Caller, "Three")
	once := p.With("Idempotency-Key", "undo")
	answers := make([]string, 8)
	var requests sync.WaitGroup
	for i := range answers {
		requests.Go(func() { answers[i] = once.Do("POST "+support+"/rollback", object{"reason": "Oops"}).Body })
	}
	requests.Wait()
	p.Get(support).Has(object{"version": 2})

	key := p.With("Idempotency-Key", "key").Do("POST /v1/keys", object{"name": "ci", "role": "editor"}).OK().Text("key")
	p.Restart()
	p.Unchanged(func() {
		again := once.Do("POST "+support+"/rollback", object{"reason": "Oops"}).OK().Body
		for _, answer := range answers {
			if answer != again {
				t.Errorf("one answer was %s, and another %s", answer, again)
			}
		}
		p.With("Idempotency-Key", "key").Do("POST /v1/keys", object{"name": "ci", "role": "editor"}).Has(object{"key": key})
		once.Do("POST "+support+"/rollback", object{"reason": "Other"}).Refused(422, "idempotency_key_reused")
	})
	once.As(key).Do("POST "+support+"/rollback", object{"reason": "Oops"}).OK().Has(object{"version": 1})

	report := p.With("Idempotency-Key", "run")
	id := report.Do("POST /v1/runs", aRun(object{"rating": "up"})).OK().Text("id")
	report.Do("POST /v1/runs", aRun(object{"rating": "up"})).Has(object{"id": id})
	wins(p, 1, 1)
}

func TestADryRunDecidesAndStoresNothing(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	once := p.With("Idempotency-Key", "push")
	p.Unchanged(func() {
		once.Do("PUT "+support+"/file?dry_run=true", "Two").OK().Has(object{"version": 2, "changed": true})
		p.Do("POST "+support+"/rollback?dry_run=true", nil).Refused(409, "nothing_to_restore")
		p.Do("POST "+support+"/check?dry_run=true", nil).OK().Has(object{"quote.calls": 9})
		p.Do("POST "+support+"/candidates?dry_run=true", object{"instructions": thorough, "confirmed": true}).OK().Has(object{"quote.calls": 36})
		p.Do("POST /v1/datasets/more/cases?dry_run=true", samples(topics, "train")).OK().Has(object{"added": 9})
		p.Do("POST /v1/runs?dry_run=true", aRun(object{"person": "ada"})).OK()
	})
	p.Do("DELETE /v1/people/ada", nil).OK().Has(object{"erased": false})
	if p.Model.Calls() != 0 {
		t.Error("a dry run called the model")
	}
	push(once, "Two")
	p.Get(support).Has(object{"version": 2})
}
