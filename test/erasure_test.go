package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/audit"
	"pawl/handlers"
	"pawl/test/harness"
)

// Everything that Zoe says or is called holds the marker.
const (
	marker = "zanzibar"
	zoe    = "zanzibarzoe@example.com"
)

// entangled is a furnished server on which Zoe's words have gone into every kind of derived text.
type entangled struct {
	furnished
	writes []write // each under an idempotency key, so that its first result is kept
}

type write struct {
	route string
	body  any
}

func (e *entangled) write(route string, body any) harness.Response {
	e.writes = append(e.writes, write{route, body})
	return e.repeat(len(e.writes) - 1).OK()
}

func (e *entangled) repeat(i int) harness.Response {
	return e.With("Idempotency-Key", fmt.Sprint("write-", i)).Do(e.writes[i].route, e.writes[i].body)
}

func entangle(t *testing.T) *entangled {
	f := &entangled{furnished: furnish(t)}
	f.Do("POST "+improvements+"/"+f.session+"/cancel", nil).OK()
	says := func(fields object) object {
		run := corrected("zanzibarlockers", "by the zanzibarstairs", object{"person": zoe, "conversation": "zanzibarchat", "output": "No idea, zanzibarfriend.", "vars": object{"shop": "zanzibarshop"}})
		maps.Copy(run, fields)
		return run
	}
	f.Do("POST /v1/runs", []object{says(object{"id": "hers"}), says(object{"id": "case", "input": "May I bring my zanzibarcat?"}),
		says(object{"playbook": "bound", "skills": []string{"spare"}})}).OK()

	f.topic = search(f.Caller, "Is there a zanzibarsauna?", object{"person": zoe}).OK().Text("topic")
	topic := support + "/topics/" + f.topic
	draft(f.Caller, topic)
	f.write("PUT "+topic+"/draft", object{"revision": 1, "document": "spa.md"})
	f.write("POST "+topic+"/dismiss", nil)
	f.write("POST "+topic+"/reopen", nil)

	f.write("POST /v1/datasets/faq/cases-from-runs", object{"runs": []string{"case"}})
	f.comparison = f.write("POST "+support+"/suites/regression/runs", object{"confirmed": true}).Text("id")
	f.writing = f.write("POST "+support+"/written-cases", object{"dataset": "written", "topics": []string{"lockers"}, "confirmed": true}).Text("id")
	for kind, path := range map[string]string{"playbooks": support + "/suggestions", "skills": "/v1/skills/spare", "context-files": "/v1/context-files/spare"} {
		f.requests[kind] = f.write("POST "+path+"/improve", object{"confirmed": true}).Text("id")
	}
	f.Settle()
	f.write("POST "+support+"/comparisons/"+f.comparison+"/cases/10/review", nil)
	f.write("POST "+sitting{Caller: f.Caller}.batch()[0]+"/dismiss", nil)

	// The Architect reads her run, and proposes a playbook that quotes it.
	puppet(f.Pawl, func(last string) []object {
		switch {
		case strings.Contains(last, "Read the run."):
			return []object{toolCall("get", object{"type": "run", "id": "hers"})}
		case strings.Contains(last, marker):
			return []object{toolCall("push_file", object{"name": "quoting", "file": "Remember the zanzibarlockers.", "why": "She asked."})}
		}
		return nil
	})
	k := converse(f.Caller, "Read the run.")
	k.rest()
	f.conversation = k.id
	_, _, proposal := k.last()
	f.write(fmt.Sprint("PUT ", k.path, "/proposals/", proposal), object{"approved": false})
	k.rest()

	f.Do("POST /v1/datasets/exam/cases?grade=contains", questions(4)).OK()
	f.session = f.write("POST "+improvements, object{"dataset": "exam", "budget_usd": 3}).Text("id")
	s := sitting{f.Caller, f.session, improvements + "/" + f.session}
	s.rest()
	f.write("POST "+s.path+"/continue", s.agreed("continue", nil))
	s.rest()
	f.write("PUT "+s.path+"/selection", object{"hunk_ids": []int{1}})
	f.write("PUT "+s.path+"/changes/1", object{"edited_text": "\n- About zanzibarlockers: upstairs\n"})
	f.write("POST "+s.path+"/continue", s.agreed("continue", nil))
	f.Settle()
	return f
}

// sweep reads every route, tool and page, and returns the answers by where they came from.
func (e *entangled) sweep(t *testing.T) map[string]string {
	answers := map[string]string{"the metrics": e.Get("/metrics").Body, "the events": fmt.Sprint(paged(e.Caller, ""))}
	for i, w := range e.writes {
		answers["a repeat of "+w.route] += e.repeat(i).Body
	}
	for _, spec := range routed() {
		if spec.Reads {
			route := strings.Replace(e.route(spec), "runs/run-1", "runs/hers", 1)
			answer := e.Do(route, bodyFor(spec))
			if answers[spec.Name] = answer.Body; answer.Status >= 500 {
				t.Errorf("%s: %d %s", route, answer.Status, answer.Body)
			}
		}
	}
	for _, tool := range handlers.Tools[:2] {
		for _, kind := range tool.Schema()["properties"].(object)["type"].(object)["enum"].([]string) {
			// The types take different arguments, and one of these sets fits each.
			for _, arguments := range []object{
				{}, {"id": "hers"}, {"name": "support"}, {"name": "faq"}, {"name": "help"}, {"name": "support", "version": 1},
				{"name": "support", "id": e.session}, {"name": "support", "id": e.comparison}, {"name": "support", "id": "2"},
			} {
				arguments["type"] = kind
				if result := useTool(t, e.Caller, tool.Name, arguments); result.At("code") == nil {
					answers["tool "+tool.Name+" "+kind] += result.Body
				}
			}
		}
	}
	for path, page := range signIn(t, e.Pawl, e.Caller).crawl("/", "/playbooks/support/requests/"+e.requests["playbooks"]) {
		answers["page "+path] = page
	}
	return answers
}

func holding(answers map[string]string, text string) (places []string) {
	for place, answer := range answers {
		if strings.Contains(strings.ToLower(answer), strings.ToLower(text)) {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return places
}

// secrets is the bytes of every encryption key in a backup.
func secrets(t *testing.T, backup string) (keys []string) {
	for line := range strings.Lines(backup) {
		var stored audit.Line
		if err := json.Unmarshal([]byte(line), &stored); err != nil {
			t.Fatal(err)
		}
		if stored.Kind == audit.Key {
			keys = append(keys, string(stored.Secret))
		}
	}
	return keys
}

func TestAnErasedPersonIsNowhere(t *testing.T) {
	t.Parallel()
	e := entangle(t)
	before := e.sweep(t)
	shown := holding(before, marker)
	for _, place := range []string{
		"get_run", "list_cases", "list_compared_cases", "get_request", "get_skill_proposal", "get_context_file_proposal", "list_topics", "get_knowledge_draft",
		"list_session_evidence", "list_session_changes", "get_conversation", "a repeat of POST " + support + "/suggestions/2/dismiss", "tool get run", "tool list session_change", "page /playbooks/support/runs",
	} {
		if !slices.Contains(shown, place) {
			t.Errorf("%s never showed her words, so their absence proves nothing: %.300s", place, before[place])
		}
	}

	e.Do("DELETE /v1/people/"+zoe, nil).OK().Has(object{"erased": true})
	e.Settle()
	var after map[string]string
	for _, stage := range []string{"after the erasure", "after a rebuild"} {
		after = e.sweep(t)
		if places := holding(after, marker); len(places) > 0 {
			t.Errorf("%s, her words are in %q", stage, places)
		}
		for _, unchanged := range []string{handlers.GetSpend.Name, "get_workspace_spend", "get_budget", "get_win_rate"} {
			if before[unchanged] == "" || after[unchanged] != before[unchanged] {
				t.Errorf("%s, %s went from %s to %s", stage, unchanged, before[unchanged], after[unchanged])
			}
		}
		e.Get("/v1/runs/run-1").Has(object{"person": "ada", "comment": "Thanks"})
		e.Get("/v1/audit/verification").Has(object{"intact": true})

		noTraces(t, e.Pawl, marker)
		kept, destroyed := secrets(t, after["back_up"]), 0
		for _, key := range secrets(t, before["back_up"]) {
			places := e.Traces(key)
			if len(places) == 0 {
				destroyed++
			}
			if slices.Contains(kept, key) != (len(places) > 0) {
				t.Errorf("%s, the files and a backup disagree on whether a key is there; the files: %v", stage, places)
			}
		}
		if destroyed < 2 {
			t.Errorf("%s, only %d keys are gone", stage, destroyed)
		}
		if err := os.RemoveAll(filepath.Join(e.Config.Data, "read-models")); err != nil {
			t.Fatal(err)
		}
		e.Restart()
	}
}
