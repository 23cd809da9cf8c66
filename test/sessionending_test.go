package test

import (
	"fmt"
	"testing"

	"pawl/test/harness"
)

func editDraft(c harness.Caller, instructions string) {
	c.Do("PUT "+support+"/draft", object{"revision": c.Get(support + "/draft").At("revision"), "content": object{"instructions": instructions}}).OK()
}

func TestSessionGoesStale(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	for _, test := range []struct {
		reason string
		change func()
	}{
		{"playbook_changed", func() { push(p.Caller, bare+"Smile.\n") }},
		{"playbook_changed", func() { editDraft(p.Caller, bare+"Frown.\n") }},
		{"cases_changed", func() { p.Do("DELETE /v1/datasets/faq/cases/1", nil).OK() }},
		{"cases_changed", func() { p.Do("PUT /v1/datasets/faq/cases/2", object{"input": "Returns?"}).OK() }},
		{"scoring_changed", func() { p.Do("PUT /v1/datasets/faq/settings", object{"grade": "equals"}).OK() }},
		{"expired", func() {
			pass(p, 6*day)
			p.Get("/v1/improvements").Has(object{"items.#": 1})
			pass(p, day)
		}},
	} {
		s := reach(p, 0)
		test.change()
		s.rest().Has(object{"status": "stale", "reason": test.reason})
		s.post("continue", nil).Refused(409, "session_finished")
	}
	p.Get(improvements + "?limit=2").Has(object{"items.0.reason": "expired", "items.1.reason": "scoring_changed"})

	// A suite is rechecked at the next move.
	p.Do("PUT "+regression, object{"dataset": "faq"}).OK()
	id := p.Do("POST "+improvements, object{"suite": "regression", "budget_usd": 3}).OK().Text("id")
	s := sitting{p.Caller, id, improvements + "/" + id}
	s.rest()
	p.Do("DELETE "+regression, nil).OK()
	s.post("continue", nil).Refused(409, "session_stale")
	s.rest().Has(object{"reason": "suite_changed"})
}

func TestSessionAtWorkOrReadyGoesStaleAtItsNextMove(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 2)
	editDraft(p.Caller, bare+"Frown.\n")
	s.rest().Has(object{"status": "ready"}).Says("finish_blocked", "stale")
	s.finish(true).Refused(409, "session_stale")
	p.Get(support + "/live").Has(object{"version": 1})

	p.Model.HoldAfter(0)
	s = begin(p.Caller)
	push(p.Caller, bare+"Smile.\n")
	p.Model.Release()
	s.rest().Has(object{"status": "stale", "reason": "playbook_changed"})
}

func TestSessionEndsAsItsBatchIsDecided(t *testing.T) {
	t.Parallel()
	each := func(s sitting, verb string) {
		for _, path := range s.batch() {
			s.rest().Has(object{"status": "ready"})
			s.Do("POST "+path+"/"+verb, nil).OK()
		}
	}
	publish := func(s sitting) {
		s.Do("POST "+support+"/publish", object{"revision": s.Get(support + "/draft").At("revision")}).OK()
	}
	published := object{"status": "published", "version": 2}
	for name, test := range map[string]struct {
		decide func(sitting)
		want   object
	}{
		"all dismissed":             {func(s sitting) { each(s, "dismiss") }, object{"status": "rejected"}},
		"all accepted":              {func(s sitting) { each(s, "accept") }, object{"status": "accepted"}},
		"one accepted, published":   {func(s sitting) { s.Do("POST "+s.batch()[0]+"/accept", nil).OK(); publish(s) }, published},
		"kept, published unchanged": {func(s sitting) { s.finish(false).OK(); publish(s) }, published},
		"kept, edited, published":   {func(s sitting) { s.finish(false).OK(); editDraft(s.Caller, "Other"); publish(s) }, object{"status": "accepted"}},
		"discarded": {func(s sitting) {
			first := s.batch()[0]
			s.post("discard", nil).OK()
			s.Get(first).Has(object{"status": "dismissed"})
		}, object{"status": "rejected"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := reach(improvable(t), 2)
			test.decide(s)
			s.rest().Has(test.want)
		})
	}
}

func TestSessionCanBeReadAsItStoodAtEveryEvent(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s, stood := begin(p.Caller), map[uint64]string{}
	for _, move := range []func(){
		func() {},
		func() { s.step(nil) },
		func() { s.Do("PUT "+s.path+"/budget", object{"budget_usd": 4}).OK() },
		func() { s.step(nil) },
		func() { s.post("rounds/1/attribution", s.agreed("rounds/1/attribution", nil)).OK() },
		func() { s.finish(true).OK() },
	} {
		move()
		p.Settle()
		stood[p.Position()] = s.rest().Body
	}
	for position, want := range stood {
		if got := p.Get(fmt.Sprint(s.path, "?as_of=", position)).Body; got != want {
			t.Errorf("at %d it reads\n%s\nand it was\n%s", position, got, want)
		}
	}

	after := map[any]string{
		"session.started": "queued", "session.step_taken": "queued", "session.step_began": "running", "session.understood": "waiting",
		"session.changes_written": "waiting", "session.measured": "ready", "session.ended": "published",
	}
	conforms, status := harness.EventChecker(t, "../schemas/events"), ""
	for _, event := range paged(p.Caller, "&session="+s.id) {
		if conforms(event); after[event["type"]] != "" {
			status = after[event["type"]]
		}
		p.Get(fmt.Sprint(s.path, "?as_of=", event["position"])).Has(object{"status": status})
	}
	p.Do("GET "+s.path+"?as_of=1", nil).Refused(404, "session_not_found")
}

func TestACaseCanBeEditedOrRemoved(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	const faq = "/v1/datasets/faq"
	p.Do("POST "+faq+"/cases", samples(topics[:2], "holdout")).OK()
	edited := object{"input": "Returns?", "expected": []string{"never"}}
	p.Do("PUT "+faq+"/cases/1", edited).OK().Has(object{"version": 2, "added": 1, "removed": 1, "holdout": 2})
	p.Unchanged(func() {
		p.Do("PUT "+faq+"/cases/3", edited).OK()
		p.Do("PUT "+faq+"/cases/1", edited).Refused(404, "case_not_found")
		p.Do("PUT "+faq+"/cases/2", object{"input": " "}).Refused(422, "invalid_field")
		p.Do("DELETE "+faq+"/cases/0", nil).Refused(404, "case_not_found")
		p.Do("PUT "+faq+"/settings", object{"holdout_share": 2}).Refused(422, "invalid_field")
		p.Do("PUT /v1/datasets/none/settings", object{}).Refused(404, "dataset_not_found")
	})
	p.Do("DELETE "+faq+"/cases/2", nil).OK()
	p.Get(faq + "/cases").Has(object{"items.#": 1, "items.0.input": "Returns?"})
	p.Get(faq + "/cases?version=1").Has(object{"items.#": 2})
	p.Do("PUT "+faq+"/settings", object{"helper_instructions": "Be brief."}).OK().Has(object{"version": 3, "helper_instructions": "Be brief."})
}
