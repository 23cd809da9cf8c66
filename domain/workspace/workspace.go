// Package workspace is the state machine of a workspace's own settings.
package workspace

import "pawl/domain"

// ID is the id of a workspace's only instance of the machine.
const ID = "settings"

// DefaultBudget is what Pawl may spend in a calendar month on improving a workspace's skills and context files.
const DefaultBudget = 5 * domain.Dollar

// Machine is a workspace's settings.
var Machine = domain.NewMachine("workspace", map[string]event{"budget_set": BudgetSet{}})

type event = domain.Event[State]

// State is the settings.
type State struct {
	budget *domain.Money // nil until someone chooses
}

// Clone returns an independent copy.
func (s State) Clone() State { return s }

// Budget is the most that Pawl may spend on skills and context files in a month.
func (s *State) Budget() domain.Money {
	if s.budget == nil {
		return DefaultBudget
	}
	return *s.budget
}

// SetBudget changes the budget.
type SetBudget struct {
	Monthly *domain.Money `json:"monthly_budget_usd"`
}

// Decide implements domain.Command.
func (c SetBudget) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case c.Monthly == nil:
		return nil, domain.BadField("monthly_budget_usd", "is required")
	case *c.Monthly == s.Budget():
		return nil, nil
	}
	return []event{BudgetSet{Monthly: *c.Monthly}}, nil
}

// BudgetSet records the monthly budget for skills and context files.
type BudgetSet struct {
	Monthly domain.Money `json:"monthly_budget_usd"`
}

// Apply implements domain.Event.
func (e BudgetSet) Apply(s *State, _ domain.Env) { s.budget = &e.Monthly }
