package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pawl/test/harness"
)

func TestPastRunsAreImportedOnceWithTheirOwnDates(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	early := p.Now().Add(time.Hour).Format(time.DateTime)
	p.Jump(2 * day)
	push(p.Caller, "Two")
	late := p.Now().Add(time.Hour).Format(time.DateTime)
	p.Jump(day)
	file := fmt.Sprintf("Date;Question;Answer;Thumbs\n%s;Why?;Because.;👍\n%[1]s;Why?;Because.;👍\n%s;How?;So.;dislike\n%[2]s;When?;Soon.;\n", early, late)
	p.Do("POST "+support+"/runs", file).OK().Has(object{"rows": 4, "added": 4, "rated": 3})
	wins(p, 2, 3)
	p.Get(support + "/runs").Has(object{"items.0.input": "When?", "items.0.version": 2, "items.3.version": 1})

	p.Unchanged(func() {
		p.Do("POST "+support+"/runs", file).OK().Has(object{"added": 0, "repeated": 4})
		p.Do("POST "+support+"/runs", file+late+";Who?;Me.;up\n"+late+";Where?;Here.;perhaps\n").Says("detail", "line 7")
		p.Do("POST "+support+"/runs", "question,answer\nWho?,Me.\n").Refused(422, "version_required")
		p.Do("POST "+support+"/runs?version=1", "id,question,answer\n1,Who?,Me.\n1,What?,That.\n").Refused(409, "id_in_use")
	})
	p.Do("POST "+support+"/runs?version=1", "question,answer,rating\nWho?,Me.,1\n").OK()
	p.Get(support + "/runs").Has(object{"items.#": 5, "items.0.version": 1, "items.0.rating": "up"})
}

func TestImportingAgainBringsNoErasedPersonBack(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	const file = "user,question,answer,rating\nada,Ada's question,Yes.,up\nbob,Bob's question,No.,down\n"
	p.Do("POST "+support+"/runs?version=1", file).OK()
	p.Do("DELETE /v1/people/ada", nil).OK().Has(object{"erased": true})
	p.Do("POST "+support+"/runs?version=1", file).OK().Has(object{"added": 0})
	p.Get(support + "/runs").Has(object{"items.#": 2, "items.1.erased": true})
}

// rated reports a run of Ada's that won, one of Bob's that lost, and one that nobody rated.
func rated(p *harness.Pawl) {
	p.Do("POST /v1/runs", []object{
		aRun(object{"id": "won", "person": "ada", "input": "How do returns work, hush-ada?", "output": topics[0][1], "rating": "up"}),
		aRun(object{"id": "lost", "person": "bob", "input": "How do refunds work?", "output": "They do not.", "rating": "down"}),
		aRun(object{"id": "unrated"}),
	}).OK()
}

func TestCasesFromRatedRunsAndTheirAnswersAreErasedWithTheirPerson(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	rated(p)
	p.Do("POST /v1/datasets/seen/cases-from-runs", object{"runs": []string{"unrated"}}).Refused(422, "invalid_field")
	p.Do("POST /v1/datasets/seen/cases-from-runs", object{"runs": []string{"won"}}).OK().Has(object{"added": 1})
	p.Do("POST /v1/datasets/seen/cases-from-runs", object{"playbook": "support"}).OK().Has(object{"added": 1, "repeated": 1})
	p.Get("/v1/datasets/seen/cases").Has(object{"items.0.expected": topics[0][1], "items.1.counter_example": "They do not."})

	p.Model.Script(func(prompt harness.Prompt, usual string) string {
		if prompt.Part == harness.Answerer && strings.Contains(prompt.System, "Echo") {
			return prompt.User
		}
		return usual
	})
	push(p.Caller, "Echo.\n")
	answers := support + "/comparisons/" + compare(p, object{"dataset": "seen"}).Text("id") + "/cases"
	p.Get(answers).Says("items.0.candidate.0.text", "hush-ada")
	p.Do("PUT "+gradeOf(p.Get(support+"/review"), "candidate"), object{"passed": false, "note": "It only repeats hush-ada"}).OK()
	viewer := p.NewKey("viewer")
	for _, path := range []string{"/v1/datasets/seen/cases", "/v1/datasets/seen/export", "/v1/events?limit=1000"} {
		if body := viewer.Do("GET "+path, nil).Body; strings.Contains(body, "hush-ada") {
			t.Errorf("a viewer reads her words at %s", path)
		}
	}

	p.Do("DELETE /v1/people/ada", nil).OK()
	for _, path := range []string{"/v1/datasets/seen/cases", "/v1/datasets/seen/export", answers, support + "/review"} {
		if body := p.Get(path).Body; strings.Contains(body, "hush-ada") {
			t.Errorf("her words are still at %s: %s", path, body)
		}
	}
	p.Get(answers).Has(object{"items.0.erased": true, "items.1.input": "How do refunds work?"})
	compare(p, object{"dataset": "seen"}).Has(object{"pairs": 1})
	noTraces(t, p, "hush-ada")
}

func TestWrittenCasesArePricedMarkedAndErasedWithThoseWhoseRunsWereRead(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	rated(p)
	write := func(topic string, noRuns bool) harness.Response {
		request := object{"dataset": "written", "topics": []string{topic}, "no_runs": noRuns}
		p.Unchanged(func() { p.Do("POST "+support+"/written-cases", request).Refused(409, "confirmation_required") })
		request["confirmed"] = true
		return p.Get(support + "/written-cases/" + p.Do("POST "+support+"/written-cases", request).OK().Text("id") + "?wait=60")
	}
	write("parking", false).Has(object{"added": 1, "runs": 2})
	write("lockers", true).Has(object{"added": 1, "runs": 0})
	if prompts := p.Model.Prompts(harness.Author); !strings.Contains(prompts[0].User, "hush-ada") || strings.Contains(prompts[1].User, "hush-ada") {
		t.Errorf("only the first call should read the runs: %v", prompts)
	}
	p.Get("/v1/datasets/written/cases").Has(object{"items.#": 2, "items.0.tags": []string{"model-written"}})

	p.Do("DELETE /v1/people/bob", nil).OK()
	p.Get("/v1/datasets/written/cases").Has(object{"items.#": 1}).Says("items.0.input", "lockers")
	noTraces(t, p, "hush-ada", "parking")
}
