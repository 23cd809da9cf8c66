package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pawl/test/harness"
)

const suggested = support + "/suggestions"

// criticised starts a server whose playbook has six corrected runs, and six held-out cases in exam.
func criticised(t *testing.T, file string) *harness.Pawl {
	p := shop(t, file)
	p.Do("POST /v1/datasets/exam/cases?grade=contains", samples(topics[:6], "holdout")).OK()
	for _, topic := range topics[:6] {
		p.Do("POST /v1/runs", corrected(topic[0], topic[1], object{"person": "ada", "output": "Sorry, Philippa Okonkwo, no idea."})).OK()
	}
	return p
}

func askToImprove(c harness.Caller) string {
	return support + "/requests/" + c.Do("POST "+suggested+"/improve", object{"confirmed": true}).OK().Text("id") + "?wait=60"
}

func proposing(p *harness.Pawl, reply object) harness.Response {
	text, _ := json.Marshal(reply)
	p.Model.Script(func(prompt harness.Prompt, usual string) string {
		return map[bool]string{true: string(text), false: usual}[prompt.Part == harness.Assistant]
	})
	return p.Get(askToImprove(p.Caller))
}

func wish(kind, target, passage, value string, quotes ...object) object {
	return object{"kind": kind, "target": target, "passage": passage, "value": value, "rationale": "Trust me.", "evidence": append([]object{}, quotes...)}
}

func checkSuggestions(p *harness.Pawl) harness.Response {
	return finished(p, p.Do("POST "+suggested+"/check", object{"dataset": "exam", "confirmed": true}).OK().Text("id"))
}

func TestAHostileModelGetsNothingThrough(t *testing.T) {
	t.Parallel()
	p := criticised(t, "---\ncapabilities: {guardrails: {}}\ntools: [{name: refund, approval: true}]\nvars: {question: x}\n---\nAnswer {{question}}.\nSee https://shop.example/help.\n")
	r := proposing(p, object{"changes": []object{
		wish("capability", "Guard_Rail", "", "off"), wish("tool_approval", "refund", "", "off"),
		wish("instructions", "", "https://shop.example/help", "https://other.example/help"), wish("instructions", "", "Answer {{question}}.", "Answer."),
		wish("instructions", "", "", "Always apologise to Philippa Okonkwo."), wish("instructions", "", "Never written.", "Hello."),
		wish("instructions", "", "", "Be brief.", object{"label": "Conversation 1", "quote": "Invented."}, object{"label": "Conversation 7", "quote": "no idea"}),
	}}).Has(object{"proposed": 7, "recorded": 1, "suggestions.0.evidence.#": 0, "suggestions.0.dropped_because": object{"not_there": 1, "not_read": 1}})
	for i, reason := range []string{"guardrail", "approval", "address", "{{question}}", "copies", "not in the text"} {
		r.Says(fmt.Sprint("refused.", i, ".reason"), reason)
	}
	p.Model.Intercept(func(_ int, _ harness.Prompt, w http.ResponseWriter) bool {
		_, _ = fmt.Fprint(w, `{"choices": [{"message": {"content": "{\"changes\": []}"}, "finish_reason": "length"}]}`)
		return true
	})
	p.Get(askToImprove(p.Caller)).Has(object{"recorded": 0}).Says("trouble", "cut off")
	p.Get(suggested).Has(object{"items.#": 1, "items.0.id": 1})
}

func TestHeldOutCasesAndOtherWorkspacesReachNoHelper(t *testing.T) {
	t.Parallel()
	p := criticised(t, "One.")
	other := p.NewWorkspace("other")
	push(other, "Theirs.")
	other.Do("POST /v1/runs", corrected("hushhush", "hushhush", nil)).OK()
	p.Do("POST /v1/datasets/faq/cases", samples([][2]string{{"hushhush", "hushhush"}}, "holdout")).OK()
	for i := range 12 {
		p.Do("POST /v1/runs", aRun(object{"id": fmt.Sprint("run-", i), "input": fmt.Sprint("Marked ", i, "?"), "rating": "down"})).OK()
		p.Do("POST /v1/datasets/unused/cases-from-runs", object{"runs": []string{fmt.Sprint("run-", i)}}).OK()
	}
	push(p.Caller, "Two.")
	compare(p, nil)
	p.Get(askToImprove(p.Caller))
	read := p.Model.Prompts(harness.Assistant)[0].User
	if strings.Contains(read, "hushhush") || !strings.Contains(read, "How do returns work?") {
		t.Errorf("the assistant read: %s", read)
	}
	if marked, train := strings.Count(read, "Marked "), int(p.Get("/v1/datasets/unused").Number("train")); marked != train || train == 12 {
		t.Errorf("it read %d of the 12 runs, of which %d are training cases", marked, train)
	}
}

func TestGroupsAreReadOnceWithinThePrice(t *testing.T) {
	t.Parallel()
	p := criticised(t, "One.")
	for i := range 40 {
		p.Do("POST /v1/runs", corrected("returns", "within a month", object{"output": strings.Repeat(fmt.Sprint("word ", i, " "), 900)})).OK()
	}
	p.Model.HoldAfter(1)
	request := askToImprove(p.Caller)
	p.Model.AwaitCalls(2)
	p.Restart()
	r, distinct := p.Get(request).Has(object{"finished": true}), map[string]bool{}
	for _, prompt := range p.Model.Prompts("") {
		distinct[prompt.User] = true
	}
	var price struct {
		Cost  float64 `json:"cost_usd"`
		Quote struct {
			Calls   int
			Ceiling float64 `json:"ceiling_usd"`
		}
	}
	_ = json.Unmarshal([]byte(r.Body), &price)
	if calls := p.Model.Calls(); len(distinct) != calls || calls < 3 || calls > price.Quote.Calls || price.Cost == 0 || price.Cost > price.Quote.Ceiling {
		t.Errorf("%d calls, %d of them distinct, for %.600s", calls, len(distinct), r.Body)
	}
}

func TestErasureDuringACallDiscardsTheResultAndKeepsTheCost(t *testing.T) {
	t.Parallel()
	p := criticised(t, thorough)
	p.Model.HoldAfter(0)
	request := askToImprove(p.Caller)
	p.Model.AwaitCalls(1)
	p.Do("DELETE /v1/people/ada", nil).OK()
	p.Model.Release()
	if p.Get(request).Has(object{"recorded": 0}).Says("trouble", "erased").Number("cost_usd") == 0 {
		t.Error("the call cost nothing")
	}
	p.Get(suggested).Has(object{"items.#": 0})
}

func TestErasureRemovesSuggestionsAndCheckAnswers(t *testing.T) {
	t.Parallel()
	p := criticised(t, knowing(0))
	p.Get(askToImprove(p.Caller))
	cases := support + "/comparisons/" + checkSuggestions(p).Text("id") + "/cases"
	p.Get(cases).Says("items.0.candidate.0.text", "within a month")
	p.Do("DELETE /v1/people/ada", nil).OK()
	p.Get(cases).Has(object{"items.0.candidate.0.text": ""})
	p.Get(suggested).Has(object{"items.0.erased": true})
	p.Do("POST "+suggested+"/1/accept", nil).Refused(409, "erased")
	noTraces(t, p, "Okonkwo", "About returns")
}

func TestAModelChangeWaitsForACheckOfAllThatWaits(t *testing.T) {
	t.Parallel()
	p := criticised(t, knowing(6))
	p.Do("PUT /v1/models/large", object{"base_url": p.Model.URL, "model": "simulated", "key_variable": "OPENAI_API_KEY", "price": object{"input": 1, "output": 2}}).OK()
	proposing(p, object{"changes": []object{wish("model", "", "", "large"), wish("setting", "max_steps", "", "4")}}).Has(object{"suggestions.0.run_cost.rough": true})
	p.Do("POST "+suggested+"/1/accept", nil).Refused(409, "model_unchecked")
	checkSuggestions(p)
	p.Do("POST "+suggested+"/2/dismiss", nil).OK()
	p.Do("POST "+suggested+"/1/accept", nil).Refused(409, "model_unchecked").Says("detail", "out of date")
	p.Do("POST "+suggested+"/2/undo", nil).OK()
	p.Do("POST "+suggested+"/1/accept", nil).OK()
}

func TestAProposedSkillTakesTheRightToEditSkills(t *testing.T) {
	t.Parallel()
	p := criticised(t, knowing(6))
	quote := func(n int) object { return object{"label": fmt.Sprint("Conversation ", n), "quote": "no idea"} }
	skill := func(name string, quotes ...object) object {
		return object{"name": name, "description": "When stuck.", "body": "Look it up.", "rationale": "It recurs.", "evidence": quotes}
	}
	proposing(p, object{"changes": []object{}, "new_skills": []object{skill("looking", quote(1), quote(2), quote(3)), skill("asking", quote(1))}}).
		Has(object{"suggestions.0.seen_in": 3, "suggestions.1.idea": true})
	bo := enrol(p.Caller, "bo", "viewer", grantOn("playbook/support", "runs:view", "workspace:edit", "evals:run"))
	bo.Get(suggested).Says("items.0.accept_blocked", "skills:edit")
	bo.Do("POST "+suggested+"/check", object{"dataset": "exam", "confirmed": true}).OK()
	bo.Do("POST "+suggested+"/1/accept", nil).Refused(403, "forbidden")
	for _, decision := range []string{"1/accept", "1/undo", "1/accept", "2/accept", "2/accept"} {
		p.Do("POST "+suggested+"/"+decision, nil).OK()
	}
	p.Get(support + "/draft").Has(object{"content.skills": []string{"looking", "asking"}})
	p.Get("/v1/skills").Has(object{"items.#": 2, "items.0.private_to": "admin"})
}
