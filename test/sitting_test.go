package test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"pawl/test/harness"
)

const improvements = support + "/improvements"

// questions asks about each of four topics in four ways. Whichever half is held out, guidance on all four fixes it.
func questions(ways int) string {
	var lines strings.Builder
	for _, topic := range topics[:4] {
		for _, way := range []string{"How do %s work?", "What about %s?", "Any rule on %s?", "I ask about %s."}[:ways] {
			fmt.Fprintf(&lines, `{"input": %q, "expected": %q}`+"\n", fmt.Sprintf(way, topic[0]), topic[1])
		}
	}
	return lines.String()
}

const bare = "You answer questions for a shop.\n"

// unrated starts a server with the playbook support, which knows nothing, and the dataset faq.
func unrated(t *testing.T, cases string, options ...func(*harness.Pawl)) *harness.Pawl {
	t.Helper()
	p := harness.Start(t, options...)
	p.Do("POST /v1/datasets/faq/cases?grade=contains", cases).OK()
	push(p.Caller, bare)
	return p
}

// improvable is unrated with sixteen questions, and ada's correction on each of their topics.
func improvable(t *testing.T, options ...func(*harness.Pawl)) *harness.Pawl {
	t.Helper()
	p := unrated(t, questions(4), options...)
	complain(p)
	return p
}

func complain(p *harness.Pawl) {
	var runs []object
	for _, topic := range topics[:4] {
		runs = append(runs, corrected(topic[0], topic[1], object{"person": "ada"}))
	}
	p.Do("POST /v1/runs", runs).OK()
}

// sitting is a session, as one caller works on it.
type sitting struct {
	harness.Caller
	id, path string
}

func begin(c harness.Caller) sitting {
	id := c.Do("POST "+improvements, object{"dataset": "faq", "budget_usd": 3}).OK().Text("id")
	return sitting{c, id, improvements + "/" + id}
}

// reach starts a session and takes some more steps: 1 stops at the changes, and 2 at the result.
func reach(p *harness.Pawl, steps int) sitting {
	s := begin(p.Caller)
	for s.rest(); steps > 0; steps-- {
		s.step(nil)
	}
	return s
}

func (s sitting) by(c harness.Caller) sitting { return sitting{c, s.id, s.path} }

// rest reads the session once its work has ended.
func (s sitting) rest() harness.Response { return s.Get(s.path + "?wait=60") }

func (s sitting) post(action string, body any) harness.Response {
	return s.Do("POST "+s.path+"/"+action, body)
}

// agreed is the estimate of an action, confirmed, with some fields added or replaced.
func (s sitting) agreed(action string, fields object) object {
	e := s.post(action+"/estimate", nil).OK()
	body := object{"step": e.At("step"), "attempt": e.At("attempt"), "estimate_usd": e.At("estimate_usd"), "confirmed": true}
	maps.Copy(body, fields)
	return body
}

// step pays for the next step, and waits for it.
func (s sitting) step(fields object) harness.Response {
	s.post("continue", s.agreed("continue", fields)).OK()
	return s.rest()
}

func (s sitting) finish(publish bool) harness.Response {
	return s.post("finish", object{"confirmed": true, "publish": publish})
}

// batch is the paths of the suggestions in the playbook's batch.
func (s sitting) batch() (paths []string) {
	for _, item := range s.Get(support + "/suggestions").At("items").([]any) {
		paths = append(paths, fmt.Sprint(support, "/suggestions/", item.(object)["id"]))
	}
	return paths
}

// refuse has the model refuse every call for one part, in a way that is not worth trying again.
func refuse(p *harness.Pawl, part harness.Part) {
	p.Model.Intercept(func(_ int, prompt harness.Prompt, w http.ResponseWriter) bool {
		if prompt.Part == part {
			http.Error(w, `{"error": {"message": "out of credit"}}`, http.StatusPaymentRequired)
		}
		return prompt.Part == part
	})
}

func lastBrief(p *harness.Pawl) string {
	briefs := p.Model.Prompts(harness.Assistant)
	return briefs[len(briefs)-1].User
}
