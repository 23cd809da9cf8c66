package test

import (
	"math"
	"testing"

	"pawl/domain"
	"pawl/handlers"
	"pawl/test/harness"
)

func TestImprovementsAndEvaluationsAreReportedApart(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	spend := func() handlers.Spend {
		return harness.Call(p.Caller, handlers.GetSpend, handlers.PlaybookInMonth{Name: "support"})
	}
	promote(p)
	tested := spend()
	if tested.Improvements == 0 || tested.Evaluations != 0 {
		t.Fatalf("after a shadow test the spend is %+v", tested.State)
	}

	p.Do("POST "+support+"/comparisons", object{"confirmed": true}).OK()
	p.Settle()
	both := spend().State
	if both.Improvements != tested.Improvements || both.Evaluations == 0 || both.Spent != both.Improvements+both.Evaluations {
		t.Errorf("after a comparison the spend is %+v", both)
	}
	workspace, organisation := harness.Call(p.Caller, handlers.GetWorkspaceSpend, handlers.InMonth{}), harness.Call(p.Caller, handlers.GetBudget, handlers.InMonth{})
	if workspace.State != both || organisation.State != both {
		t.Errorf("the only playbook has spent %+v, its workspace %+v and the organisation %+v", both, workspace.State, organisation.State)
	}
}

func TestRealRunsAreSummedAndCountAgainstNoBudget(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	other := p.NewWorkspace("other")
	push(other, "Theirs")
	p.Do("PUT /v1/playbooks/billing/file", "Other").OK()

	p.Do("POST /v1/runs", aRun(nil)).OK()
	p.Get(support + "/spend").Has(object{"runs": object{"count": 1, "without_cost": 1, "cost_usd": nil}})
	p.Do("PUT /v1/runs/dear/rating", object{"rating": "up"}).OK()
	for range 2 { // the repeat is dropped
		p.Do("POST /v1/runs", aRun(object{"id": "dear", "cost_usd": 70.1})).OK()
	}
	p.Do("POST /v1/runs", []object{
		aRun(object{"cost_usd": 0.2}), aRun(object{"cost_usd": 5, "at": "2027-02-28T23:59:59Z"}), aRun(object{"cost_usd": 1, "playbook": "billing"}),
	}).OK()
	other.Do("POST /v1/runs", aRun(object{"cost_usd": 100})).OK()

	p.Get(support + "/spend").Has(object{"spent_usd": 0, "runs": object{"count": 3, "without_cost": 1, "cost_usd": 70.3}})
	p.Get(support + "/spend?month=2027-02").Has(object{"runs.cost_usd": 5})
	p.Get("/v1/workspace/spend").Has(object{"runs.count": 4, "runs.cost_usd": 71.3})
	p.Get("/v1/budget").Has(object{"runs.count": 5, "runs.cost_usd": 171.3})
	submit(p.Caller, thorough).OK()
}

func TestAbsurdRunCostsSaturate(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	for range 2 {
		p.Do("POST /v1/runs", aRun(object{"cost_usd": 9_000_000})).OK()
	}
	if cost := harness.Call(p.Caller, handlers.GetBudget, handlers.InMonth{}).Runs.Cost; *cost != domain.Money(math.MaxInt64) {
		t.Errorf("the sum is %s", cost)
	}
}

func TestAnEditorSetsTheBudgetForSkillsAndContextFiles(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	editor, other := p.NewKey("editor"), p.NewWorkspace("other")
	editor.Do("PUT /v1/workspace/budget", object{}).Refused(422, "invalid_field")
	editor.Do("PUT /v1/workspace/budget", object{"monthly_budget_usd": 0}).OK()
	editor.Get("/v1/workspace/spend").Has(object{"skills_and_context.monthly_budget_usd": 0})
	other.Get("/v1/workspace/spend").Has(object{"skills_and_context.monthly_budget_usd": 5})
}
