package test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pawl/test/harness"
)

// checking is a session at its result, and a draft on parking that has been filled in.
type checking struct {
	sitting
	p             *harness.Pawl
	topic, action string
}

// readyToCheck selects a change on refunds alone. Whichever half is held out has at least seven questions on parking.
func readyToCheck(p *harness.Pawl) checking {
	var cases strings.Builder
	for gate := range 15 {
		fmt.Fprintf(&cases, `{"input": "Any parking at gate %d?", "expected": "behind the shop"}`+"\n", gate)
	}
	p.Do("POST /v1/datasets/gates/cases?grade=contains", cases.String()).OK()
	shelve(p, object{"name": "hours.md", "text": "We open at nine."})
	p.Do("POST /v1/runs", []object{corrected("refunds", "to the same card", nil), aRun(object{"input": "Is there parking?", "rating": "down", "person": "cy"})}).OK()
	id := p.Do("POST "+improvements, object{"dataset": "gates", "budget_usd": 3}).OK().Text("id")
	s := sitting{p.Caller, id, improvements + "/" + id}
	topic := s.rest().Text("understanding.topics.0.id")
	s.step(nil)
	s.Do("PUT "+s.path+"/selection", object{"hunk_ids": []int{1}}).OK()
	s.step(nil)
	s.post("rounds/1/select", object{"confirmed": true}).OK()
	c := checking{s, p, support + "/topics/" + topic, "topics/" + topic + "/draft-check"}
	draft(p.Caller, c.topic)
	c.reword(filledIn)
	return c
}

func (c checking) reword(text string) {
	c.Do("PUT "+c.topic+"/draft", object{"revision": c.Get(c.topic + "/draft").At("revision"), "text": text}).OK()
}

// quote is a check's estimate, confirmed.
func (c checking) quote(body object) object {
	e := c.post(c.action+"/estimate", body).OK()
	return object{"quote_id": e.At("quote_id"), "questions": e.At("questions"), "mode": e.At("mode"), "estimate_usd": e.At("estimate_usd"), "confirmed": true}
}

// start returns the id of the check's comparison.
func (c checking) start(mode string) string {
	started := c.post(c.action, c.quote(object{"mode": mode})).OK()
	return started.Text(fmt.Sprint("draft_checks.", started.Number("draft_checks.#")-1, ".comparison.id"))
}

func (c checking) cases(id string) harness.Response {
	return c.Get(support + "/comparisons/" + id + "/cases")
}

// leftNothing fails unless a check's copy of the draft can no longer be opened, and the base is as it was.
func (c checking) leftNothing(t *testing.T, id string) {
	t.Helper()
	c.p.Settle()
	if keys, err := c.p.Server.Service.Store.Keys.Refs(t.Context(), "default", "job/"+id, "job/"+id+"/draft"); err != nil || len(keys) != 1 {
		t.Errorf("the check has the keys %v, and should have only that of its answers: %v", keys, err)
	}
	c.Get(help).Has(object{"documents": 1})
	c.Get("/v1/context-files").Has(object{"items.#": 0})
	search(c.Caller, "parking", object{"test": true}).Has(object{"found": false})
}

func searching(t *testing.T) *harness.Pawl {
	t.Helper()
	return shop(t, "---\nknowledge: [help]\n---\nYou answer questions.\n")
}

func TestADraftIsCheckedAsContextOnTheSelectedChanges(t *testing.T) {
	t.Parallel()
	c := readyToCheck(searching(t))
	before, asked := c.rest(), len(c.p.Model.Prompts(harness.Answerer))
	id := c.start("injection")
	after := c.rest().Has(object{
		"status": "ready", "outcome": before.At("outcome"), "understanding.topics.0.draft.status": "waiting",
		"draft_checks.0.comparison.verdict": "better", "draft_checks.0.unsupported": true, "draft_checks.0.void": false,
	}).Says("draft_checks.0.comparison.warnings.0", "assumes that search will find it")
	if after.Number("cost_usd") <= before.Number("cost_usd") {
		t.Errorf("the session did not pay for the check: %s", after.Body)
	}
	if prompts := c.p.Model.Prompts(harness.Answerer)[asked:]; slices.ContainsFunc(prompts, func(p harness.Prompt) bool { return !strings.Contains(p.System, "About refunds") }) {
		t.Error("a side answered without the selected change")
	}
	c.leftNothing(t, id)
	c.Get("/v1/inbox").Has(object{"items.0.kind": "session_checked", "items.1.kind": "session_stopped"}).Says("items.0.title", "knowledge check")

	c.reword(filledIn + "Free.")
	c.rest().Has(object{"draft_checks.0.void": true, "draft_checks.0.comparison.verdict": "inconclusive"})
	c.Do("POST "+c.topic+"/draft/add", object{"revision": 3}).OK()
	c.finish(true).OK().Has(object{"understanding.topics.0.status": "covered", "understanding.topics.0.draft.added_as": "about-parking.md"})
}

func TestADraftCheckIsRefusedBeforeAnythingIsSpent(t *testing.T) {
	t.Parallel()
	c := readyToCheck(searching(t))
	quote, eligible := c.quote(nil), c.Get(c.path+"/"+c.action+"/questions")
	held := quote["questions"].([]any)
	training := 1.0
	for slices.Contains(held, any(training)) {
		training++
	}
	with := func(field string, value any) object {
		changed := c.quote(nil)
		changed[field] = value
		return changed
	}
	c.p.Unchanged(func() {
		c.post(c.action+"/estimate", object{"questions": held[:4]}).Refused(409, "missing_holdout")
		c.post(c.action+"/estimate", object{"questions": append(slices.Clip(held), training)}).Says("detail", "not held out")
		c.post(c.action, nil).Refused(409, "confirmation_required")
		c.post(c.action, with("questions", held[1:])).Refused(409, "quote_changed")
		c.post(c.action, with("mode", "retrieval")).Refused(409, "quote_changed")
		c.post(c.action, with("estimate_usd", 2)).Refused(409, "price_moved")
		c.post(c.action, with("budget_usd", c.rest().At("cost_usd"))).Refused(402, "over_session_budget")
	})

	// Someone asks a held-out question, and the next draft is written from it without citing it.
	search(c.Caller, strings.ToUpper(eligible.Text("items.0.input")), nil).Has(object{"topic": strings.Split(c.action, "/")[1]})
	draft(c.Caller, c.topic)
	c.Get(c.path + "/" + c.action + "/questions").Has(object{"items.#": len(held) - 1})
	c.post(c.action, quote).Says("detail", "written from")
	quote = c.quote(nil)
	c.reword(filledIn)
	c.post(c.action, quote).Refused(409, "quote_changed")
}

func TestADraftWithIncompleteProvenanceIsNotMeasured(t *testing.T) {
	t.Parallel()
	p := searching(t)
	shelve(p, object{"name": "hours.md", "text": "We open at nine."})
	p.Do("POST /v1/runs", aRun(object{"input": strings.Repeat("Any parking? ", 200), "rating": "down"})).OK()
	s := begin(p.Caller)
	topic := s.rest().Text("understanding.topics.0.id")
	draft(p.Caller, support+"/topics/"+topic).Has(object{"status": "waiting"})
	s.post("topics/"+topic+"/draft-check/estimate", nil).Refused(409, "wrong_step")
	s.Do("GET "+s.path+"/topics/"+topic+"/draft-check/questions", nil).Refused(409, "provenance_incomplete")
}

func TestADraftThatSearchDoesNotReturnIsInconclusive(t *testing.T) {
	t.Parallel()
	c := readyToCheck(searching(t))
	questions := c.quote(nil)["questions"]
	c.reword("# Vehicles\n\nLeave yours round the back.")
	c.p.Model.Intercept(func(_ int, prompt harness.Prompt, w http.ResponseWriter) bool {
		guesses := prompt.User == "Nothing was found."
		if guesses {
			_, _ = w.Write([]byte(`{"choices": [{"message": {"content": "behind the shop"}, "finish_reason": "stop"}]}`))
		}
		return guesses
	})
	id := c.post(c.action, c.quote(object{"mode": "retrieval", "questions": questions})).OK().Text("draft_checks.0.comparison.id")
	c.rest().Has(object{"draft_checks.0.comparison.verdict": "inconclusive"}).Says("draft_checks.0.comparison.summary", "search did not return the draft")
	c.cases(id).Has(object{"items.0.candidate.0.passed": true, "items.0.candidate.0.text": "behind the shop"})
}

func TestARetrievalCheckSpendsNothingWithoutItsEmbeddingModel(t *testing.T) {
	t.Parallel()
	p := searching(t)
	registerEmbedder(p, "first")
	p.Do("PUT "+help, object{"embedding_model": "embedder"}).OK()
	c := readyToCheck(p)
	injected, retrieved := c.post(c.action+"/estimate", nil).OK(), c.post(c.action+"/estimate", object{"mode": "retrieval"}).OK()
	c.reword(filledIn + strings.Repeat("More words. ", 500))
	if longer := c.post(c.action+"/estimate", object{"mode": "retrieval"}).OK(); longer.Number("ceiling_usd") <= retrieved.Number("ceiling_usd") || injected.At("quote_id") == retrieved.At("quote_id") {
		t.Errorf("embedding the draft is not in the price: %s, and then %s", retrieved.Body, longer.Body)
	}
	registerEmbedder(p, "second")
	c.post(c.action+"/estimate", object{"mode": "retrieval"}).Refused(409, "embedding_model_changed")

	registerEmbedder(p, "first")
	answers := len(p.Model.Prompts(harness.Answerer))
	p.Model.Intercept(func(_ int, prompt harness.Prompt, w http.ResponseWriter) bool {
		if prompt.Part == harness.Embedder {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return prompt.Part == harness.Embedder
	})
	id := c.start("retrieval")
	c.rest().Has(object{"draft_checks.0.comparison.verdict": "inconclusive", "draft_checks.0.comparison.cost_usd": 0}).Says("draft_checks.0.comparison.trouble", "cannot be reached")
	if len(p.Model.Prompts(harness.Answerer)) != answers {
		t.Error("an answer was paid for")
	}
	p.Model.Fail(0)
	c.leftNothing(t, id)
}

func TestNothingRemainsOfACheckThatIsCutShort(t *testing.T) {
	t.Parallel()
	for how, cut := range map[string]func(checking){
		"cancelled": func(c checking) { c.post("cancel", nil).OK() },
		"reworded":  func(c checking) { c.reword(filledIn + "Free.") },
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c := readyToCheck(searching(t))
			calls := c.p.Model.Calls()
			c.p.Model.HoldAfter(2)
			id := c.start("retrieval")
			c.p.Model.AwaitCalls(calls + 3)
			search(c.Caller, "parking", object{"test": true}).Has(object{"found": false})
			cut(c)
			awaitEvent(c.p, "evaluation.draft_dropped") // though its calls are still under way
			c.p.Model.Release()
			c.p.Restart()
			c.leftNothing(t, id)
			if result := finished(c.p, id).Has(object{"verdict": "inconclusive"}); result.Number("cost_usd") == 0 {
				t.Errorf("its cost is gone: %s", result.Body)
			}
		})
	}
}
