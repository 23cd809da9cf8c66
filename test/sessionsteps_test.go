package test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"pawl/test/harness"
)

func TestSessionUnderstanding(t *testing.T) {
	t.Parallel()
	parking := aRun(object{"input": "Is there parking?", "rating": "down", "comment": "Useless"})
	t.Run("knowledge alone", func(t *testing.T) {
		t.Parallel()
		p := unrated(t, questions(4))
		push(p.Caller, bare+guidance(topics))
		p.Do("POST /v1/runs", []object{parking, aRun(object{"rating": "up"})}).OK()
		s := reach(p, 0)
		topic := s.rest().Has(object{
			"status": "stopped", "reason": "knowledge_only", "next_step_blocked.reason": "nothing_to_learn",
			"understanding.conversations": object{"knowledge": 1, "not_a_problem": 1}, "understanding.topics.0.title": "parking",
		}).Text("understanding.topics.0.id")
		s.post("continue/estimate", nil).Refused(409, "nothing_to_learn")
		s.Do("PUT "+s.path+"/topics/"+topic+"/later", nil).OK().Has(object{"understanding.topics.0.later": true})
		s.Do("PUT "+s.path+"/topics/none/later", nil).Refused(404, "topic_not_found")
	})
	t.Run("the writer reads only pinned problems of the playbook", func(t *testing.T) {
		t.Parallel()
		p := improvable(t)
		p.Do("POST /v1/runs", parking).OK()
		s := reach(p, 0)
		p.Do("POST /v1/runs", corrected("repairs", "zips", nil)).OK()
		p.Do("POST /v1/datasets/faq/cases", samples(topics[4:], "train")).OK()
		s.step(nil).Has(object{"rounds.0.changes": 4, "rounds.0.held_out": 8})
		if brief := lastBrief(p); strings.Contains(brief, "parking") || strings.Contains(brief, "repairs") {
			t.Errorf("the writer read %s", brief)
		}
	})
	t.Run("the classifier fails", func(t *testing.T) {
		t.Parallel()
		p := improvable(t)
		refuse(p, harness.Classifier)
		s := reach(p, 0)
		s.rest().Has(object{"status": "waiting", "understanding.conversations.unclassified": 4}).Says("understanding.trouble", "4 conversations could not be sorted")
		p.Get(s.path + "/evidence").Has(object{"items.#": 12, "items.0.class": "unclassified", "items.11.class": "playbook"})
	})
	for name, evidence := range map[string]func(*harness.Pawl){"with": complain, "without": func(*harness.Pawl) {}} {
		t.Run("too few questions, "+name+" ratings", func(t *testing.T) {
			t.Parallel()
			p := unrated(t, questions(1))
			evidence(p)
			blocked := object{"next_step_blocked.reason": "missing_holdout", "next_step_blocked.missing": 5}
			p.Do("POST "+improvements+"/estimate", object{"dataset": "faq"}).OK().Has(blocked).Has(object{"held_out": 2})
			s := reach(p, 0)
			s.rest().Has(blocked)
			p.Get("/v1/improvements").Has(object{"items.0.next_step_blocked.missing": 5})
			s.post("continue", nil).Says("code", "missing_holdout")
			if asked := len(p.Model.Prompts(harness.Answerer)); asked > 0 {
				t.Errorf("%d answers were paid for", asked)
			}
		})
	}
}

func TestSessionWritersNeverSeeTheirOwnHeldOutQuestions(t *testing.T) {
	t.Parallel()
	// Each question teaches a change of its own, which carries its marker on into any later mention.
	var cases strings.Builder
	for letter := 'a'; letter < 'q'; letter++ {
		fmt.Fprintf(&cases, `{"input": "And marker%cx?", "expected": "fact%[1]cx"}`+"\n", letter)
	}
	p := unrated(t, cases.String())
	s, draws := reach(p, 0), map[string]bool{}
	for attempt := 1; attempt <= 3; attempt++ {
		s.step(nil)
		brief, held := lastBrief(p), ""
		for _, item := range p.Get(fmt.Sprint(s.path, "/questions?round=", attempt)).At("items").([]any) {
			marker, part := strings.Trim(item.(object)["input"].(string)[4:], "?"), item.(object)["part"]
			if shown := strings.Contains(brief, marker) || strings.Contains(brief, "fact"+marker[6:]); shown != (part == "training") {
				t.Errorf("in attempt %d, %s is %s, and shown is %t", attempt, marker, part, shown)
			} else if !shown {
				held += marker
			}
		}
		draws[held] = true
		result := s.step(nil).Has(object{"status": "stopped", "reason": "no_difference"})
		if hinted := strings.Contains(result.Body, "unlikely to help"); hinted != (attempt == 2) {
			t.Errorf("after attempt %d, the hints are %v", attempt, result.At("hints"))
		}
	}
	if len(draws) == 1 {
		t.Error("every attempt held out the same questions")
	}
	s.rest().Has(object{"try_again_blocked.reason": "attempt_limit"})
	p.Get("/v1/inbox").Has(object{"items.0.try_again_blocked.reason": "attempt_limit"}).Says("items.0.text", "cannot try again")
	s.finish(false).Refused(409, "nothing_selected")
	s.post("rounds/2/select", nil).Refused(409, "confirmation_required").Says("detail", "no gain")
	s.post("rounds/2/select", object{"confirmed": true}).OK().Has(object{"status": "ready", "selected_round": 2})
}

func TestSessionSaysWhenAnotherAttemptWouldReadNothingNew(t *testing.T) {
	t.Parallel()
	p := unrated(t, questions(4))
	push(p.Caller, bare+guidance(topics[:4]))
	p.Do("POST /v1/runs", corrected("repairs", "zips", nil)).OK()
	s := reach(p, 2)
	s.post("continue/estimate", nil).OK().Says("hints.0", "nothing that an earlier attempt did not")
}

func TestSessionPublishesWhatWasChosenInTheWordingThatWasTested(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 1)
	s.Do("PUT "+s.path+"/selection", object{"hunk_ids": []int{}}).Refused(422, "invalid_field")
	s.Do("PUT "+s.path+"/changes/9", object{"edited_text": "Hello"}).Refused(404, "change_not_found")
	s.Do("PUT "+s.path+"/selection", object{"hunk_ids": []int{1, 2, 3}}).OK().Has(object{"rounds.0.chosen": 3})
	for _, id := range []string{"1", "2"} {
		s.Do("PUT "+s.path+"/changes/"+id, object{"edited_text": guidance(topics[:4]) + "Mine " + id}).OK()
	}
	s.Do("PUT "+s.path+"/changes/2", object{"edited_text": nil}).OK()
	s.step(nil).Has(object{"status": "ready", "outcome": object{"verdict": "better", "fixed": 8, "broken": 0}})
	s.post("finish", object{"publish": true}).Refused(409, "confirmation_required")

	first := s.batch()[0]
	p.Do("POST "+first+"/accept", object{"edited_text": "Untested"}).OK()
	s.finish(true).Refused(409, "not_as_tested")
	s.post("discard", nil).Refused(409, "batch_applied")
	p.Do("POST "+first+"/undo", nil).OK()
	p.Get(support + "/live").Has(object{"version": 1})

	s.post("finish", object{"confirmed": true, "publish": true, "add_suite": true}).OK().Has(object{"status": "published", "version": 2})
	if live := p.Get(support + "/live").Text("instructions"); !strings.Contains(live, "Mine 1") || strings.Contains(live, "Mine 2") || strings.Count(live, "- About") != 6 {
		t.Errorf("what went live is %q", live)
	}
	p.Get(support + "/suites").Has(object{"items.0.name": "faq"})
}

func TestSessionAsksAnInconclusiveCheckOnceMore(t *testing.T) {
	t.Parallel()
	for verdict, failures := range map[string]int{"better": 1, "inconclusive": 100} {
		t.Run(verdict, func(t *testing.T) {
			t.Parallel()
			p := improvable(t)
			p.Do("PUT /v1/datasets/faq/settings", object{"grade": "judge"}).OK()
			s := reach(p, 1)
			// The judge makes no sense until the check has ended that many times.
			p.Model.Script(func(prompt harness.Prompt, usual string) string {
				if prompt.Part == harness.Judge && int(events(p.Caller, "session.asked_again").Number("items.#")) < failures {
					return "{}"
				}
				return usual
			})
			s.step(nil).Has(object{"outcome.verdict": verdict, "rounds.0.asked_again": true, "rounds.#": 1})
			events(p.Caller, "session.asked_again").Has(object{"items.#": 1})
		})
	}
}

func TestSessionSaysFirstThatNoisyGradingProvesNothing(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 1)
	// With the changes, two questions are answered well, and only the first time.
	var asked atomic.Int32
	p.Model.Script(func(_ harness.Prompt, usual string) string {
		if asked.Add(1) > 2 {
			return "No idea."
		}
		return usual
	})
	result := s.step(nil).Has(object{"status": "stopped", "noise.noisy": true, "noise.cases.#": 2}).Says("hints.1", "yes/no criteria")
	if !strings.HasPrefix(result.Text("summary"), "This test cannot tell better from worse.") {
		t.Errorf("the summary is %q", result.Text("summary"))
	}
}

func TestSessionFollowsAReviewOfItsCurrentAttemptOnly(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 4)
	before := s.post("rounds/1/select", nil).OK()
	for round := range 2 {
		path := support + "/comparisons/" + before.Text(fmt.Sprintf("rounds.%d.comparison.id", round))
		for _, c := range p.Get(path + "/cases").At("items").([]any) {
			for _, answer := range c.(object)["candidate"].([]any) {
				if p.Do(fmt.Sprint("PUT ", path, "/answers/", answer.(object)["answer"], "/grade"), object{"passed": false}).OK(); round == 0 {
					break
				}
			}
		}
	}
	s.rest().Has(object{"rounds.0.fixed": 8, "rounds.1.verdict": "no_difference", "status": "ready", "selected_round": 1, "cost_usd": before.At("cost_usd")})
}

func TestSessionOutlivesAnErasureWithoutThePersonsWords(t *testing.T) {
	t.Parallel()
	for steps, then := range []func(*testing.T, *harness.Pawl, sitting){
		func(t *testing.T, p *harness.Pawl, s sitting) {
			p.Get(s.path + "/evidence").Has(object{"items.#": 8})
			if s.step(nil).Has(object{"status": "waiting"}); strings.Contains(lastBrief(p), "Tell me of") {
				t.Error("the writer read erased runs")
			}
		},
		func(_ *testing.T, p *harness.Pawl, s sitting) {
			p.Get(s.path + "/changes").Has(object{"erased": true, "items.#": 0})
			s.rest().Has(object{"next_step_blocked.reason": "erased"})
			s.post("continue", nil).Refused(409, "erased")
		},
		func(_ *testing.T, _ *harness.Pawl, s sitting) {
			s.finish(true).Refused(409, "erased")
			s.step(nil).Has(object{"status": "waiting", "rounds.#": 2})
		},
	} {
		t.Run(fmt.Sprint("after step ", steps), func(t *testing.T) {
			t.Parallel()
			p := improvable(t)
			s := reach(p, steps)
			p.Do("DELETE /v1/people/ada", nil).OK()
			then(t, p, s)
			s.post("discard", nil).OK().Has(object{"status": "rejected"})
		})
	}
}
