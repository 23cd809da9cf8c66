package test

import (
	"fmt"
	"math"
	"testing"

	"pawl/test/harness"
)

func TestATestStatesItsPriceAndWaitsForConfirmation(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	var price harness.Response
	p.Unchanged(func() {
		price = p.Do("POST "+support+"/candidates", object{"instructions": thorough}).Refused(409, "confirmation_required").
			Has(object{"details.dataset": "faq", "details.quote.calls": 36})
	})
	promote(p)
	cost := p.Get(support).Number("versions.0.comparison.cost_usd")
	if cost <= 0 || cost > price.Number("details.quote.ceiling_usd") {
		t.Errorf("it cost $%g, after the quote %s", cost, price.Body)
	}
	for _, ledger := range []string{support + "/spend", "/v1/budget"} {
		p.Get(ledger).Has(object{"spent_usd": cost, "reserved_usd": 0})
	}
	p.Jump(31 * day)
	p.Get(support + "/spend?month=2027-03").Has(object{"spent_usd": cost, "monthly_budget_usd": 5})
}

func TestWorkThatCannotBePaidForWritesNothing(t *testing.T) {
	t.Parallel()
	setting := func(name, value string) func(*harness.Pawl) { return func(p *harness.Pawl) { p.Env[name] = value } }
	for code, c := range map[string]struct {
		file   string
		option func(*harness.Pawl)
		status int
		advice string
	}{
		"model_unpriced":   {piloted(thin), setting("PAWL_MODEL_PRICE", ""), 409, "PAWL_MODEL_PRICE"},
		"model_not_set":    {piloted(thin), setting("PAWL_MODEL", ""), 409, "PAWL_MODEL"},
		"variable_missing": {"---\nautopilot: true\nsamples: faq\n---\n" + thin, setting("", ""), 422, "{{shop}}"},
		"over_budget":      {piloted(thin, "monthly_budget_usd: 0.0001"), setting("", ""), 402, "monthly_budget_usd"},
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			p := shop(t, c.file, c.option)
			p.Unchanged(func() {
				p.Do("POST "+support+"/check", nil).Refused(c.status, code).Says("detail", c.advice)
				submit(p.Caller, thorough).Refused(c.status, code).Says("detail", c.advice)
			})
			p.Jump(7 * day)
			p.Settle()
			p.Get(support).Has(object{"last_check.finding": "inconclusive"}).Says("last_check.summary", c.advice)
			if p.Model.Calls() != 0 {
				t.Error("the model was called")
			}
		})
	}
}

func TestALocalModelNeedsNoBudget(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin, "monthly_budget_usd: 0"), func(p *harness.Pawl) { p.Env["PAWL_MODEL_PRICE"] = "0,0" })
	promote(p)
	p.Get(support + "/spend").Has(object{"spent_usd": 0})
}

func TestParallelCallsCannotOvershootABudget(t *testing.T) {
	t.Parallel()
	// Only output is priced, and every answer is as long as it may be: $0.01 a call, and $0.09 a check.
	const limit, books = 0.125, 4
	p := shop(t, thin, func(p *harness.Pawl) { p.Env["PAWL_MODEL_PRICE"] = "0,1000" })
	p.Model.Script(func(harness.Prompt, string) string { return fmt.Sprintf("%-36s", "Ten tokens.") })
	p.Do("PUT /v1/budget", object{"monthly_budget_usd": limit}).OK()
	p.Model.HoldAfter(0)
	for i := range books {
		path := fmt.Sprint("/v1/playbooks/p", i)
		p.Do("PUT "+path+"/file", piloted(thin, "max_tokens: 10")).OK()
		p.Do("POST "+path+"/check?wait=0", nil).OK()
	}
	p.Model.AwaitCalls(books)
	p.Get("/v1/budget").Has(object{"reserved_usd": 0.01 * books, "spent_usd": 0})
	p.Model.Release()
	p.Settle()

	spent := p.Get("/v1/budget").Has(object{"reserved_usd": 0}).Number("spent_usd")
	if calls := p.Model.Calls(); calls != 12 || math.Abs(spent-0.12) > 1e-9 {
		t.Errorf("%d calls cost $%g, want the 12 that fit in $%g", calls, spent, limit)
	}
	events(p.Caller, "evaluation.stopped").Says("items.0.data.reason", "the budget ran out")
}
