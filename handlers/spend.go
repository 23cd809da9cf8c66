package handlers

import (
	"cmp"
	"math"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/budget"
	"pawl/domain/installation"
	"pawl/domain/workspace"
	"pawl/projections"
)

// Allowance is one month of one budget.
type Allowance struct {
	Budget *domain.Money `json:"monthly_budget_usd" nullable:"true" doc:"Null for no limit"`
	budget.State
}

func (p purse) allowance() Allowance { return Allowance{Budget: &p.limit, State: *p.ledger.state()} }

// Spend is what Pawl's own calls have cost in a month and, apart from that, what real runs have.
type Spend struct {
	Month string `json:"month"`
	Allowance
	Runs RunSpend `json:"runs" doc:"They count against no budget, and are not part of spent_usd"`
}

// RunSpend is what runs were reported to cost.
type RunSpend struct {
	Count       int           `json:"count"`
	WithoutCost int           `json:"without_cost" doc:"Those that reported none"`
	Cost        *domain.Money `json:"cost_usd" nullable:"true" doc:"Of the rest, and of embedding real searches; null if there were runs and none reported a cost"`
}

// spend adds to an allowance the month's runs of a playbook, or of all that the book leaves open.
func (tx *Tx) spend(month string, allowance Allowance, book projections.Book) (Spend, error) {
	if err := tx.service.waitForRuns(tx.ctx, 0); err != nil {
		return Spend{}, err
	}
	sum, err := tx.service.Runs.Cost(tx.ctx, book, month)
	runs := RunSpend{Count: sum.Runs, WithoutCost: sum.WithoutCost}
	if sum.Runs == 0 || sum.WithoutCost < sum.Runs {
		runs.Cost = &sum.Cost
	}
	return Spend{Month: month, Allowance: allowance, Runs: runs}, err
}

// InMonth picks a month.
type InMonth struct {
	Month string `query:"month" doc:"Such as 2027-01; this month, in UTC, by default"`
}

func (in InMonth) month(now time.Time) (string, error) {
	month := cmp.Or(in.Month, budget.Month(now))
	if _, err := time.Parse("2006-01", month); err != nil {
		return "", domain.BadField("month", "must be a month such as 2027-01")
	}
	return month, nil
}

// PlaybookInMonth addresses one month of a playbook.
type PlaybookInMonth struct {
	PlaybookRef
	InMonth
}

// GetSpend reads what a playbook has cost.
var GetSpend = define(Spec{
	Name: "get_playbook_spend", Route: "GET /v1/playbooks/{name}/spend", Needs: access.Read,
	Summary: "Read what a playbook's improvements, evaluations and real runs have cost in a month",
}, func(tx *Tx, in *PlaybookInMonth) (Spend, error) {
	month, badMonth := in.month(tx.env.Now)
	if _, err := tx.existing(in.Name); err != nil || badMonth != nil {
		return Spend{}, cmp.Or(err, badMonth)
	}
	return tx.spend(month, tx.purses(in.Name, month)[0].allowance(), tx.book(in.Name))
})

// WorkspaceSpend is the sum over a workspace's budgets. It has no limit of its own.
type WorkspaceSpend struct {
	Spend
	SkillsAndContext Allowance `json:"skills_and_context" doc:"The part that went on the Architect, and on improving skills and context files"`
}

// GetWorkspaceSpend reads what a workspace has cost.
var GetWorkspaceSpend = define(Spec{
	Name: "get_workspace_spend", Route: "GET /v1/workspace/spend", Needs: access.Read,
	Summary: "Read what the whole workspace's improvements, evaluations and real runs have cost in a month",
}, func(tx *Tx, in *InMonth) (result WorkspaceSpend, err error) {
	month, badMonth := in.month(tx.env.Now)
	books, err := tx.playbooks("", nil, math.MaxInt32)
	if err = cmp.Or(badMonth, err); err != nil {
		return result, err
	}
	result.SkillsAndContext = tx.purses("", month)[0].allowance()
	sum := result.SkillsAndContext.State
	for _, book := range books {
		sum = sum.Plus(*tx.ledger(book.Name, month).state())
	}
	result.Spend, err = tx.spend(month, Allowance{State: sum}, tx.book(""))
	return result, err
})

// SetWorkspaceBudget sets the budget for skills and context files.
var SetWorkspaceBudget = define(Spec{
	Name: "set_workspace_budget", Route: "PUT /v1/workspace/budget", Needs: access.Edit,
	Summary: "Limit what Pawl may spend in a month on the Architect, and on improving the workspace's skills and context files",
}, func(tx *Tx, in *With[workspace.SetBudget]) (Allowance, error) {
	err := tx.workspace().do(in.Body)
	return tx.purses("", budget.Month(tx.env.Now))[0].allowance(), err
})

func (tx *Tx) organisationAllowance(month string) Allowance {
	return Allowance{Budget: tx.installation().state().Budget, State: *tx.organisationLedger(month).state()}
}

// GetBudget reads the organisation's budget.
var GetBudget = define(Spec{
	Name: "get_budget", Route: "GET /v1/budget", Needs: access.Install,
	Summary: "Read the organisation's budget, and what all workspaces have cost in a month",
}, func(tx *Tx, in *InMonth) (Spend, error) {
	month, err := in.month(tx.env.Now)
	if err != nil {
		return Spend{}, err
	}
	return tx.spend(month, tx.organisationAllowance(month), projections.Book{})
})

// SetBudget sets the organisation's budget.
var SetBudget = define(Spec{
	Name: "set_budget", Route: "PUT /v1/budget", Needs: access.Install,
	Summary: "Limit what all workspaces together may spend in a month",
}, func(tx *Tx, in *With[installation.SetBudget]) (Allowance, error) {
	err := tx.installation().do(in.Body)
	return tx.organisationAllowance(budget.Month(tx.env.Now)), err
})
