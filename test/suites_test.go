package test

import (
	"net/http"
	"strings"
	"testing"

	"pawl/test/harness"
)

const regression = support + "/suites/regression"

// saveSuite saves the suite regression, on faq.
func saveSuite(c harness.Caller, definition object) harness.Response {
	definition["dataset"] = "faq"
	return c.Do("PUT "+regression, definition)
}

// history is the suite's runs, once all that it owes has finished.
func history(p *harness.Pawl) harness.Response {
	p.Settle()
	return p.Get(regression + "/runs")
}

func runSuite(p *harness.Pawl) harness.Response {
	p.Do("POST "+regression+"/runs", object{"confirmed": true}).OK()
	p.Settle()
	return p.Get(support + "/suites")
}

func TestASuiteRunByHandIsHeldToItsThreshold(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	push(p.Caller, knowing(8))
	saveSuite(p.Caller, object{}).OK()
	p.Unchanged(func() { p.Do("POST "+regression+"/runs", nil).Refused(409, "confirmation_required") })

	for _, test := range []struct {
		threshold      object
		status, reason string
	}{
		{object{}, "failed", "breaks 1 case"},
		{object{"breaks_allowed": 1}, "passed", "regressions"},
		{object{"breaks_allowed": 1, "min_pass_rate": 0.9}, "failed", "8 of 9"},
		{object{"breaks_allowed": 1, "max_cost_usd": 0.000001}, "failed", "over the cap"},
	} {
		saveSuite(p.Caller, test.threshold).OK()
		runSuite(p).Has(object{"items.0.last_run.status": test.status}).Says("items.0.last_run.reason", test.reason)
	}
	p.Model.Fail(http.StatusPaymentRequired)
	saveSuite(p.Caller, object{}).OK()
	runSuite(p).Has(object{"items.0.last_run.status": "inconclusive"}).Says("items.0.last_run.reason", "quota")
	history(p).Has(object{"items.#": 5, "items.0.trigger": "manual", "items.0.incumbent": 1, "items.0.candidate": 2})
}

func TestAScheduledSuiteRunsOnceAfterDowntime(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(8))
	push(p.Caller, knowing(9))
	saveSuite(p.Caller, object{"schedule": "0 6 * * *"}).OK().Has(object{"next_at": "2027-03-02T06:00:00Z"})
	history(p).Has(object{"items.#": 0})

	p.Stop()
	p.Jump(5 * day)
	p.Restart()
	history(p).Has(object{"items.#": 1, "items.0.trigger": "schedule", "items.0.incumbent": 1, "items.0.candidate": 2, "items.0.status": "passed"})
	p.Get(support + "/suites").Has(object{"items.0.next_at": "2027-03-07T06:00:00Z"})

	p.Do("DELETE "+regression, nil).OK()
	p.Jump(2 * day)
	p.Settle()
	p.Get(support + "/comparisons").Has(object{"items.#": 1})
}

func TestASuiteRunsOnPublishAndHoldsNothingBack(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	saveSuite(p.Caller, object{"on_publish": true}).OK()
	push(p.Caller, knowing(8)).Has(object{"live": 2})
	push(p.Caller, knowing(8))
	history(p).Has(object{"items.#": 1, "items.0.trigger": "publish", "items.0.incumbent": 1, "items.0.candidate": 2, "items.0.status": "failed"})
	p.Get(support).Has(object{"version": 2})

	push(p.Caller, "---\nmonthly_budget_usd: 0.000001\n---\n"+knowing(7))
	history(p).Has(object{"items.#": 2, "items.1.status": "inconclusive"}).Says("items.1.reason", "monthly_budget_usd")
}

func TestASuiteRunsWhenABoundTextChanges(t *testing.T) {
	t.Parallel()
	p := shop(t, "---\nskills: [tone]\ncontext_files: [facts]\n---\nYou answer questions.\n")
	skill := func(name, description string) {
		p.Do("PUT /v1/skills/"+name, "---\ndescription: "+description+"\n---\nBe kind.\n").OK()
	}
	skill("tone", "How to sound")
	skill("unbound", "One")
	p.Do("PUT /v1/context-files/facts", guidance(topics)).OK()
	saveSuite(p.Caller, object{"on_change": true}).OK()
	skill("tone", "How to sound")
	skill("unbound", "Two")
	history(p).Has(object{"items.#": 0})

	skill("tone", "How to speak")
	history(p).Has(object{"items.#": 1, "items.0.trigger": "change", "items.0.changed_from": 1, "items.0.status": "passed"}).Says("items.0.changed", "tone")
	earlier := 0
	for _, prompt := range p.Model.Prompts(harness.Answerer) {
		if strings.Contains(prompt.System, "How to sound") {
			earlier++
		}
	}
	if wantCalls(t, p, 18); earlier != 9 {
		t.Errorf("%d calls had the skill's earlier text, want the incumbent's 9", earlier)
	}

	p.Do("PUT /v1/context-files/facts", guidance(topics[1:])).OK()
	history(p).Has(object{"items.#": 2, "items.1.status": "failed"}).Says("items.1.reason", "breaks 1 case")
}
