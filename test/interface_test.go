package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/handlers"
	"pawl/test/harness"
)

// Outside scripts rely on these routes and names, so none comes from a Go type.
func TestTheRoutesAndFieldsThatScriptsRelyOn(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin, "name: support", "checks: [never_say]", "public: true"))
	p.Get("/v1/playbooks").Has(object{"items.0.name": "support", "items.0.version": 1, "next": nil})
	p.Get(support).Has(object{"name": "support", "version": 1, "why_changed": nil, "versions": []any{}})
	p.Get(support + "/live?environment=production").Has(object{"name": "support", "version": 1, "instructions": thin})

	p.Do("POST "+support+"/candidates", object{"instructions": thorough, "rationale": "Adds the facts.", "confirmed": true}).OK()
	p.Settle()
	book := p.Get(support).Has(object{
		"version": 2, "why_changed": "Adds the facts.", "versions.#": 1, "versions.0.version": 2, "versions.0.state": "live",
		"versions.0.confirmed": false, "versions.0.rationale": "Adds the facts.", "versions.0.misses": []any{},
		"versions.0.comparison.verdict": "better", "versions.0.comparison.failed": []any{}, "versions.0.comparison.calls": 36,
	}).Says("versions.0.outcome", "Promoted")
	for field := range strings.FieldsSeq("score pass_rate value misses") {
		book.Holds("versions.0.incumbent."+field, "versions.0.candidate."+field)
	}
	for field := range strings.FieldsSeq("gain wins losses ties p_value fixed broken undecided cost_usd") {
		book.Holds("versions.0.comparison." + field)
	}
	if strings.Contains(book.Body, "You answer") {
		t.Errorf("a playbook holds its instructions: %s", book.Body)
	}
	p.Do("POST "+support+"/check", nil).OK()
	p.Settle()

	key := p.Do("POST /v1/keys", object{"name": "bot", "role": "runtime"}).OK().Text("key")
	run := object{
		"playbook": "support", "input": "Hi", "output": "Hello", "id": "r1", "version": 2, "vars": object{"shop": "Acme"}, "status": "succeeded",
		"at": "2027-03-01T08:00:00Z", "person": "ada", "conversation": "c1", "engine": "web", "rating": "down", "comment": "Curt",
	}
	p.As(key).Do("POST /v1/runs", run).OK().Has(object{"id": "r1"})
	p.Get("/v1/runs/r1").Has(run)
	p.As(key).Do("PUT /v1/runs/r1/rating", object{"rating": "up", "comment": "Fine"}).OK()
	p.Get(support+"/win-rate").Has(object{"wins": 1, "total": 1, "rate": 1}).Holds("lower", "upper")
	p.As("").Get("/v1/public/playbooks/win-rates").
		Has(object{"items.0.name": "support", "items.0.wins": 1, "items.0.total": 1, "items.0.rate": 1, "next": nil}).Holds("items.0.lower", "items.0.upper")

	p.Do("POST "+support+"/rollback", object{"reason": "Too curt"}).OK().Has(object{"version": 1, "why_changed": nil, "versions.0.state": "rolled_back"})
	p.Get("/v1/events?after=1&playbook=support&session=&type=playbook.version_rolled_back").Has(object{"items.#": 1, "next": nil})
	p.Do("DELETE /v1/people/ada", nil).OK()
	p.Get("/openapi.json").Holds("paths./v1/runs.post", "paths./v1/playbooks/{name}/live.get")
}

// readAll answers every GET in the catalogue that only this workspace can change.
func (f furnished) readAll() map[string]string {
	answers := map[string]string{}
	for _, spec := range routed() {
		if route := f.route(spec); spec.Reads && !strings.HasPrefix(spec.Name, "estimate_") {
			answers[route] = f.Do(route, nil).OK().Body
		}
	}
	for _, route := range []string{"GET /v1/audit/verification", "GET /v1/audit/export", "GET /v1/backup"} {
		delete(answers, route) // an installation admin's cover every workspace
	}
	answers["GET /v1/events"] = events(f.Caller, "playbook,dataset,evaluation,access").Body
	return answers
}

func sameAnswers(t *testing.T, before, after map[string]string) {
	t.Helper()
	for route, answer := range before {
		if after[route] != answer {
			t.Errorf("%s gave\n%.2000s\nand now gives\n%.2000s", route, answer, after[route])
		}
	}
}

func TestRebuiltReadModelsGiveTheSameAnswers(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	f.Do("PUT /v1/runs/early/rating", object{"rating": "down", "comment": "Slow"}).OK()
	f.Do("POST /v1/runs", []object{aRun(object{"id": "early", "engine": "web"}), aRun(object{"person": "bob", "rating": "up"})}).OK()
	f.Do("DELETE /v1/people/bob", nil).OK()
	check(f.Pawl)
	before, calls := f.readAll(), f.Model.Calls()

	f.Unchanged(func() {
		f.Stop()
		if err := os.RemoveAll(filepath.Join(f.Config.Data, "read-models")); err != nil {
			t.Fatal(err)
		}
		f.Restart()
		sameAnswers(t, before, f.readAll())
	})
	if f.Model.Calls() != calls {
		t.Error("the replay called the model")
	}
}

func TestHealthAndMetrics(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thorough))
	check(p)
	p.As("").Get("/healthz")
	p.As("").Get("/readyz")
	p.As("").Do("GET /metrics", nil).Refused(401, "key_required")
	p.NewKey("viewer", "support").Do("GET /metrics", nil).Refused(403, "out_of_scope")

	metrics := p.NewKey("viewer").Get("/metrics").Body
	for _, line := range []string{
		`pawl_projection_lag{projection="decisions"} 0`, `pawl_projection_lag{projection="runs"} 0`,
		`pawl_model_calls_total{purpose="check"} 9`, `pawl_model_spend_usd_total{purpose="rewrite"} 0`,
		`pawl_requests_total{operation="push_file",status="2xx"} 1`, `pawl_requests_total{operation="metrics",status="401"} 1`,
	} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if strings.Contains(metrics, `pawl_model_spend_usd_total{purpose="check"} 0`+"\n") {
		t.Error("the metrics show no spend on the check")
	}
}

func TestTheTypedClientReadsWhatTheServerWrites(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	ref := handlers.PlaybookRef{Name: "café 100% #1?"}
	harness.Call(p.Caller, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref, Rationale: "a&b=c", Body: []byte(thin)})
	book := harness.Call(p.Caller, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref})
	if book.Name != ref.Name || book.Original.Rationale != "a&b=c" {
		t.Errorf("got %q with the rationale %q", book.Name, book.Original.Rationale)
	}
}
