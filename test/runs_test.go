package test

import (
	"math"
	"strings"
	"testing"
	"time"

	"pawl/test/harness"
)

func wins(p *harness.Pawl, wins, total int) {
	p.Get(support + "/win-rate").Has(object{"wins": wins, "total": total})
}

func TestARunBelongsToTheVersionThatWasLiveAtItsTime(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	between := p.Now().Add(time.Hour)
	p.Jump(day)
	push(p.Caller, "Two")
	for _, c := range []struct {
		fields  object
		version int
	}{{nil, 2}, {object{"at": between}, 1}, {object{"at": between.Add(-9 * day)}, 1}, {object{"version": 1}, 1}} {
		id := p.Do("POST /v1/runs", aRun(c.fields)).OK().Text("id")
		p.Get("/v1/runs/" + id).Has(object{"id": id, "version": c.version, "status": "succeeded"}).Holds("at")
	}
}

func TestARunComesBackAsItWasSent(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	run := aRun(object{
		"id": "order/7 é", "input": []object{{"role": "user", "content": []object{{"type": "text", "text": "Hi"}}}}, "vars": object{"n": 3},
		"skills": []string{"sizes"}, "context_files": []string{"terms"}, "status": "blocked",
		"tokens": object{"input": 5, "output": 2}, "cost_usd": 0.000012, "latency_ms": 81.5,
	})
	p.Do("POST /v1/runs", run).OK()
	p.Get("/v1/runs/order%2F7%20%C3%A9").Has(run)
}

func TestTheSameIDIsStoredOnce(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	first := aRun(object{"id": "r1", "rating": "up"})
	p.Do("POST /v1/runs", []object{first, first}).OK().Has(object{"items.#": 2, "items.1.id": "r1"})
	p.Do("POST /v1/runs", aRun(object{"id": "r1", "output": "Another", "rating": "down"})).OK()
	p.Get(support + "/runs").Has(object{"items.#": 1, "items.0.output": "On its way."})
	wins(p, 1, 1)
}

func TestABatchIsStoredWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	p.Unchanged(func() {
		p.Do("POST /v1/runs", []object{aRun(nil), aRun(object{"rating": "meh"})}).Refused(422, "invalid_field").Has(object{"field": "1.rating"})
		p.Do("POST /v1/runs", []object{aRun(nil), aRun(object{"playbook": "nope"})}).Refused(404, "playbook_not_found").Has(object{"field": "1.playbook"})
		p.Do("POST /v1/runs", []object{aRun(nil), aRun(object{"version": 9})}).Refused(404, "version_not_found").Has(object{"field": "1.version"})
		p.Do("POST /v1/runs", []object{}).OK().Has(object{"items": []any{}})
	})
	rate(p.Caller, 3, 2, nil)
	page := p.Get(support + "/runs?limit=3").Has(object{"items.#": 3})
	p.Get(support + "/runs?limit=3&after=" + page.Text("next")).Has(object{"items.#": 2, "next": nil})
}

func TestRatingsChangeAndOutcomesOutrankThem(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	p.Do("PUT /v1/runs/r1/rating", object{"rating": "up", "comment": "Early"}).OK().Has(object{"waiting": true})
	p.Do("GET /v1/runs/r1", nil).Refused(404, "run_not_found")
	wins(p, 0, 0)
	p.Do("POST /v1/runs", aRun(object{"id": "r1"})).OK()
	p.Get("/v1/runs/r1").Has(object{"rating": "up", "comment": "Early"})
	wins(p, 1, 1)

	for _, step := range []struct {
		route       string
		body        any
		wins, total int
	}{
		{"PUT /v1/runs/r1/rating", object{"rating": "down"}, 0, 1},
		{"PUT /v1/runs/r1/outcome", object{"outcome": "win"}, 1, 1},
		{"PUT /v1/runs/r1/rating", object{"rating": "down", "comment": "Still"}, 1, 1},
		{"DELETE /v1/runs/r1/outcome", nil, 0, 1},
		{"DELETE /v1/runs/r1/rating", nil, 0, 0},
	} {
		p.Do(step.route, step.body).OK()
		wins(p, step.wins, step.total)
	}
	if run := p.Get("/v1/runs/r1"); run.At("rating") != nil || run.At("comment") != nil {
		t.Errorf("a removed rating remains: %s", run.Body)
	}
}

func TestAScopedKeyCannotRateAnotherPlaybooksRunInAdvance(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	p.NewKey("runtime", "billing").Do("PUT /v1/runs/r1/rating", object{"rating": "down"}).OK()
	p.Do("POST /v1/runs", aRun(object{"id": "r1"})).OK()
	wins(p, 0, 0)
}

func TestTheWinRate(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	none := object{"wins": 0, "total": 0, "rate": nil, "lower": nil, "upper": nil, "by_engine": []any{}, "by_version": []any{}}
	p.Do("POST /v1/runs", aRun(nil)).OK()
	for _, source := range []string{"test_panel", "delegate", "judge", "helper"} {
		rate(p.Caller, 1, 1, object{"source": source})
	}
	rate(p.Caller, 5, 0, object{"at": p.Now().Add(-30*day - time.Minute)})
	p.Get(support + "/win-rate").Has(none)

	rate(p.Caller, 1, 3, object{"engine": "web", "at": p.Now().Add(-30*day + 10*time.Minute)})
	push(p.Caller, "Two")
	rate(p.Caller, 4, 2, object{"engine": "mail"})
	got := p.Get(support + "/win-rate").Has(object{
		"wins": 5, "total": 10, "rate": 0.5,
		"by_engine.0.engine": "mail", "by_engine.0.wins": 4, "by_engine.1.engine": "web", "by_engine.1.rate": 0.25,
		"by_version.0.version": 1, "by_version.0.total": 4, "by_version.1.version": 2, "by_version.1.total": 6,
	})
	if math.Abs(got.Number("lower")-0.2366) > 1e-4 || math.Abs(got.Number("upper")-0.7634) > 1e-4 {
		t.Errorf("the Wilson interval of 5 in 10 is 0.2366 to 0.7634, not %s", got.Body)
	}
	p.Jump(time.Hour)
	wins(p, 4, 6)
	p.Jump(30 * day)
	p.Get(support + "/win-rate").Has(none)
}

func TestThePublicListingNamesOnlyPublicPlaybooks(t *testing.T) {
	t.Parallel()
	p := shop(t, "Private")
	other := p.NewWorkspace("acme")
	push(other, "---\npublic: true\n---\nOpen")
	p.Do("PUT /v1/playbooks/unrated/file", "---\npublic: true\n---\nOpen").OK()
	rate(p.Caller, 0, 5, nil)
	rate(other, 2, 0, object{"person": "ada", "engine": "web"})

	const listing = "/v1/public/playbooks/win-rates"
	got := p.As("").Get(listing).Has(object{"items.#": 2, "items.0.name": "support", "items.0.total": 2, "items.1.rate": nil})
	for _, private := range []string{"acme", "default", "ada", "web"} {
		if strings.Contains(got.Body, private) {
			t.Errorf("the listing names %q: %s", private, got.Body)
		}
	}
	next := p.As("").Get(listing + "?limit=1").Text("next")
	p.As("").Get(listing + "?limit=1&after=" + next).Has(object{"items.0.name": "unrated", "next": nil})
	push(other, "Open")
	p.As("").Get(listing).Has(object{"items.#": 1})
}
