package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/test/harness"
)

// noTraces stops the server, and looks for texts in all that it left behind.
func noTraces(t *testing.T, p *harness.Pawl, texts ...string) {
	t.Helper()
	if p.Stop(); len(p.Traces("You answer questions")) == 0 {
		t.Fatal("not even the instructions can be found, so the search proves nothing")
	}
	for _, text := range texts {
		if places := p.Traces(text); len(places) > 0 {
			t.Errorf("%q is in the clear in %v", text, places)
		}
	}
}

func TestNobodysWordsOrNameAreStoredInTheClear(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	bot := p.With("Idempotency-Key", "hush-request").NewKey("runtime")
	bot.With("Idempotency-Key", "hush-early").Do("PUT /v1/runs/hush-id/rating", object{"rating": "up", "comment": "hush-comment"}).OK()
	words := object{"input": "hush-input", "output": "hush-output", "vars": object{"hush-name": "hush-value"}, "conversation": "hush-chat", "comment": "hush-inline"}
	p.Do("POST /v1/runs", aRun(words)).OK()
	words["id"], words["person"] = "hush-id", "hush-person"
	p.Do("POST /v1/runs", aRun(words)).OK()
	p.Do("PUT /v1/runs/hush-id/rating", object{"rating": "down", "comment": "hush-later"}).OK()
	p.Get("/v1/runs/hush-id").Has(object{"input": "hush-input", "comment": "hush-later"})
	p.Do("POST /v1/runs", `{"input": "hush-broken`).Refused(400, "invalid_json")
	p.Do("DELETE /v1/people/hush-nobody", nil).OK()
	noTraces(t, p, "hush-", bot.Key)
}

func TestNoAnswerToASampleIsKept(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	p.Model.Script(func(prompt harness.Prompt, usual string) string {
		if prompt.Part == harness.Answerer {
			return usual + " hushhush, see https://hushhush.example/terms or write to hushhush@example.com"
		}
		return usual
	})
	check(p)
	p.Get(support).Has(object{"versions.0.state": "rejected"})
	if !strings.Contains(p.Model.Prompts(harness.Writer)[0].User, "hushhush") {
		t.Error("the check's answers did not reach the writer")
	}
	noTraces(t, p, "hushhush", "to work out", harness.ModelKey)
}

func TestErasingAPerson(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	p.Do("PUT /v1/runs/early/rating", object{"rating": "down", "comment": "Ada's comment"}).OK()
	p.Do("POST /v1/runs", []object{
		aRun(object{"id": "early", "person": "ada@example.com", "input": "Ada's question"}),
		aRun(object{"id": "rated", "person": "ada@example.com", "output": "Ada's answer", "rating": "up", "comment": "Ada's thanks"}),
		aRun(object{"id": "other", "person": "bob", "rating": "up"}),
	}).OK()
	p.Do("DELETE /v1/people/ada@example.com?dry_run=true", nil).OK()
	p.Get("/v1/runs/early").Has(object{"input": "Ada's question"})

	p.Do("DELETE /v1/people/ada@example.com", nil).OK().Has(object{"erased": true})
	gone := func() {
		t.Helper()
		p.Get("/v1/runs/early").Has(object{"erased": true, "input": nil, "rating": "down"})
		p.Get("/v1/runs/other").Has(object{"person": "bob"})
		wins(p, 2, 3)
		if all := p.Get(support+"/runs").Body + p.Get("/v1/events").Body; strings.Contains(all, "Ada's") || strings.Contains(all, "ada@") {
			t.Errorf("her text can still be read: %s", all)
		}
	}
	gone()

	// A late comment on an erased run could never be read, so it must not be kept.
	p.Do("PUT /v1/runs/rated/rating", object{"rating": "up", "comment": "Ada's afterthought"}).OK()
	p.Do("DELETE /v1/people/ada@example.com", nil).OK().Has(object{"erased": false})

	p.Stop()
	if err := os.RemoveAll(filepath.Join(p.Config.Data, "read-models")); err != nil {
		t.Fatal(err)
	}
	p.Restart()
	gone()
	p.Do("POST /v1/runs", aRun(object{"id": "back", "person": "ada@example.com"})).OK()
	p.Get("/v1/runs/back").Has(object{"output": "On its way."})
	p.Get("/v1/runs/rated").Has(object{"erased": true})
}
