package test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"pawl/test/harness"
)

// knowing answers the first n topics, and no others.
func knowing(n int) string { return "You answer questions.\n" + guidance(topics[:n]) }

// compare runs a comparison on faq to its end.
func compare(p *harness.Pawl, request object) harness.Response {
	body := object{"dataset": "faq", "confirmed": true}
	maps.Copy(body, request)
	return finished(p, p.Do("POST "+support+"/comparisons", body).OK().Text("id"))
}

func finished(p *harness.Pawl, id string) harness.Response {
	return p.Get(support + "/comparisons/" + id + "?wait=60").Has(object{"finished": true})
}

func wantCalls(t *testing.T, p *harness.Pawl, n int) {
	t.Helper()
	if calls := p.Model.Calls(); calls != n {
		t.Errorf("the model has had %d calls, want %d", calls, n)
	}
}

func TestAComparisonIsPricedFirstAndMovesNothing(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	push(p.Caller, knowing(0))
	p.Unchanged(func() {
		p.Do("POST "+support+"/comparisons", object{"dataset": "faq"}).Refused(409, "confirmation_required").
			Has(object{"details.cases": 9, "details.quote.calls": 18, "details.at_most.calls": 54, "details.versions": []int{1, 2}})
	})
	result := compare(p, nil).Has(object{"verdict": "worse", "broken": 9, "calls": 54})
	wantCalls(t, p, 54)
	p.Get(support).Has(object{"version": 2})
	p.Get(support + "/comparisons").Has(object{"items.#": 1, "items.0.verdict": "worse"})
	if spend := p.Get(support + "/spend"); spend.Number("spent_usd") != result.Number("cost_usd") || spend.Number("spent_usd") == 0 {
		t.Errorf("it cost %v, and the playbook has spent %s", result.At("cost_usd"), spend.Body)
	}
}

func TestTheIncumbentsAnswersAreReusedForADay(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(8))
	push(p.Caller, knowing(8)+"Smile.\n")
	compare(p, nil).Has(object{"calls": 18})

	// The one fix is asked twice more on both sides, since repeats reuse nothing.
	push(p.Caller, knowing(9))
	again := compare(p, object{"incumbent": 1}).Has(object{"reused": 9, "calls": 9 + 4, "fixed": 1})
	p.Get(support + "/comparisons/" + again.Text("id") + "/cases").Has(object{"items.0.incumbent.0.reused": true, "items.0.incumbent.0.text": topics[0][1]})
	wantCalls(t, p, 18+13)

	same := func(request object) harness.Response {
		request["incumbent"], request["candidate"] = 1, 2
		return compare(p, request)
	}
	same(object{"tries": 2}).Has(object{"reused": 9, "calls": 27})
	same(object{"fresh": true}).Has(object{"calls": 18})
	same(object{"grade": "equals"}).Has(object{"calls": 18})
	p.Jump(day + time.Minute)
	same(object{}).Has(object{"calls": 18})
	p.Do("POST /v1/datasets/faq/cases", samples([][2]string{{"parking", "behind the shop"}}, "train")).OK()
	same(object{}).Has(object{"reused": 9, "calls": 11})
	p.Do("PUT /v1/models/default", object{"base_url": p.Model.URL, "model": "newer", "key_variable": "OPENAI_API_KEY", "price": object{"input": 0.15, "output": 0.6}}).OK()
	same(object{}).Has(object{"calls": 20})
}

func TestSteadinessWarnsOnlyWhenEnoughCasesGoBothWays(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	p.Model.Script(harness.Fickle("How do returns work?"))
	compare(p, object{"question": "steadiness"}).Has(object{"steadiness": object{"asked": 9, "varied": 1, "unsteady": false}, "calls": 18})
	p.Model.Script(harness.Fickle("How do returns work?", "How do refunds work?"))
	compare(p, object{"question": "steadiness"}).Has(object{"steadiness.unsteady": true, "calls": 18}).Says("warnings.0", "unsteady")
	p.Get(support + "/review").Has(object{"items.#": 0})
}

func TestACancelledComparisonResumesAcrossARestart(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9), func(p *harness.Pawl) { p.Env["PAWL_MODEL_CONCURRENCY"] = "1" })
	p.Model.HoldAfter(3)
	id := p.Do("POST "+support+"/comparisons", object{"dataset": "faq", "confirmed": true}).OK().Text("id")
	p.Model.AwaitCalls(4)
	p.Do("PUT "+support+"/comparisons/"+id+"/answers/0/grade", object{"passed": true}).Refused(409, "comparison_running")
	p.Do("POST "+support+"/comparisons/"+id+"/cancel", nil).OK()
	p.Model.Release()
	finished(p, id).Has(object{"verdict": "inconclusive", "calls": 4}).Says("trouble", "cancelled")

	p.Restart()
	p.Do("POST "+support+"/comparisons/"+id+"/resume", nil).OK()
	finished(p, id).Has(object{"verdict": "no_difference", "ties": 9})
	wantCalls(t, p, 18)
}

func TestAPersonOverrulesAGradeAndWithdrawsIt(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	push(p.Caller, knowing(8))
	id := compare(p, nil).Has(object{"verdict": "regressions", "to_review": 1}).Text("id")
	calls := p.Model.Calls()
	queue := p.Get(support + "/review").Has(object{"items.#": 1, "items.0.comparison": id, "items.0.review": "confirmed_break", "items.0.input": "How do repairs work?"})
	grade := gradeOf(queue, "candidate")

	p.Do("PUT "+grade, object{"passed": true, "note": "hush-note"}).OK().Has(object{"verdict": "no_difference", "overruled": 1})
	p.Get(support + "/review").Has(object{"items.#": 0})
	p.Get(support + "/comparisons/" + id + "/cases").Has(object{"items.8.outcome": "passed", "items.8.candidate.0.overruled.note": "hush-note"})

	p.Do("DELETE "+grade, nil).OK().Has(object{"verdict": "regressions"})
	p.Get(support + "/review").Has(object{"items.#": 1})
	p.Do("PUT "+grade, object{"passed": false}).OK().Has(object{"verdict": "regressions"})
	p.Get(support + "/review").Has(object{"items.#": 0})

	p.Do("PUT "+grade, object{}).Refused(422, "invalid_field")
	p.Do("PUT "+support+"/comparisons/"+id+"/answers/999/grade", object{"passed": true}).Refused(404, "answer_not_found")
	wantCalls(t, p, calls)
	noTraces(t, p, "hush-note", "to work out", "How do repairs")
}

// gradeOf is the path of the grade of one side's first answer, in the first case of the review queue.
func gradeOf(queue harness.Response, side string) string {
	return fmt.Sprintf("%s/comparisons/%s/answers/%v/grade", support, queue.Text("items.0.comparison"), queue.At("items.0."+side+".0.answer"))
}

func TestAJudgesErrorWaitsForAPersonAndAnOutageDoesNot(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	push(p.Caller, knowing(8))
	p.Model.Script(func(prompt harness.Prompt, usual string) string {
		if prompt.Part == harness.Judge && strings.Contains(prompt.User, "to work out") {
			return "{}"
		}
		return usual
	})
	compare(p, object{"grade": "judge"}).Has(object{"verdict": "inconclusive", "undecided": 1})
	queue := p.Get(support + "/review").Has(object{"items.#": 1, "items.0.review": "judge_error"})
	p.Do("PUT "+gradeOf(queue, "candidate"), object{"passed": true}).OK().Has(object{"verdict": "no_difference", "undecided": 0})

	p.Model.Fail(http.StatusPaymentRequired)
	compare(p, nil).Has(object{"verdict": "inconclusive", "losses": 0})
	p.Get(support + "/review").Has(object{"items.#": 0})
}

func TestTheReviewQueueIsPagedAcrossComparisons(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	push(p.Caller, knowing(6))
	compare(p, nil)
	compare(p, nil)
	var seen []string
	for page := p.Get(support + "/review?limit=2"); ; page = p.Get(support + "/review?limit=2&after=" + page.Text("next")) {
		for _, item := range page.At("items").([]any) {
			seen = append(seen, fmt.Sprint(item.(object)["number"]))
		}
		if page.Text("next") == "" {
			break
		}
	}
	if got := strings.Join(seen, " "); got != "7 8 9 7 8 9" {
		t.Errorf("the pages hold the cases %s", got)
	}
}
