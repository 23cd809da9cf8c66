// Package budget is the state machine of one month's spending, for one playbook
// or for the whole organisation. Cost is reserved before a call and settled
// after it, so parallel calls cannot overshoot.
package budget

import (
	"time"

	"pawl/domain"
	"pawl/domain/model"
)

// Machine is a ledger.
var Machine = domain.NewMachine("budget", map[string]event{
	"reserved": Reserved{},
	"settled":  Settled{},
})

type event = domain.Event[State]

// Month names the calendar month, in UTC, that pays for a call made at this time.
func Month(at time.Time) string { return at.UTC().Format("2006-01") }

// Purpose is what money was spent on.
type Purpose string

// The purposes.
const (
	Improvement Purpose = "improvement" // checks, rewrites and shadow tests
	Evaluation  Purpose = "evaluation"  // comparisons, suites and writing cases
)

// State is a month's totals.
type State struct {
	Reserved     domain.Money `json:"reserved_usd"`
	Spent        domain.Money `json:"spent_usd"`
	Improvements domain.Money `json:"improvements_usd" doc:"Part of spent_usd"`
	Evaluations  domain.Money `json:"evaluations_usd" doc:"The rest of it"`
	Estimated    bool         `json:"estimated,omitempty" doc:"Some of the spend is an estimate"`
}

// Clone returns an independent copy.
func (s State) Clone() State { return s }

// Plus sums two ledgers.
func (s State) Plus(other State) State {
	return State{
		Reserved: s.Reserved.Plus(other.Reserved), Spent: s.Spent.Plus(other.Spent), Estimated: s.Estimated || other.Estimated,
		Improvements: s.Improvements.Plus(other.Improvements), Evaluations: s.Evaluations.Plus(other.Evaluations),
	}
}

// Free is how much more can be reserved under a limit.
func (s State) Free(limit domain.Money) domain.Money {
	return max(0, limit-s.Spent.Plus(s.Reserved))
}

// Reserve sets money aside, if it fits under the limit.
type Reserve struct {
	Amount, Limit domain.Money
}

// Decide implements domain.Command.
func (c Reserve) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case c.Amount == 0:
		return nil, nil
	case c.Amount > s.Free(c.Limit):
		return nil, domain.OverBudget.Errorf("over_budget", "this may cost %s, and %s of the month's %s is left", c.Amount, s.Free(c.Limit), c.Limit)
	}
	return []event{Reserved{Amount: c.Amount}}, nil
}

// Reserved records money set aside for calls that are about to be made.
type Reserved struct {
	Amount domain.Money `json:"amount_usd"`
}

// Apply implements domain.Event.
func (e Reserved) Apply(s *State, _ domain.Env) { s.Reserved += e.Amount }

// Settle replaces a reservation with the real cost. No limit can refuse it.
type Settle Settled

// Decide implements domain.Command.
func (c Settle) Decide(*State, domain.Env) ([]event, error) {
	if c.Released == 0 && c.Cost == 0 {
		return nil, nil
	}
	return []event{Settled(c)}, nil
}

// Settled records what calls cost.
type Settled struct {
	Released domain.Money `json:"released_usd"`
	Purpose  Purpose      `json:"purpose"`
	model.Bill
}

// Apply implements domain.Event.
func (e Settled) Apply(s *State, _ domain.Env) {
	s.Reserved -= e.Released
	s.Spent = s.Spent.Plus(e.Cost)
	if e.Purpose == Evaluation {
		s.Evaluations = s.Evaluations.Plus(e.Cost)
	} else {
		s.Improvements = s.Improvements.Plus(e.Cost)
	}
	s.Estimated = s.Estimated || e.Estimated
}
