package budget

import (
	"testing"
	"time"

	"pawl/domain"
)

func TestLedger(t *testing.T) {
	var s State
	for _, step := range []struct {
		name    string
		when    domain.Command[State]
		refused bool
		then    State
	}{
		{"a call is reserved", Reserve{Amount: 6, Limit: 10}, false, State{Reserved: 6}},
		{"a parallel one cannot overshoot", Reserve{Amount: 5, Limit: 10}, true, State{Reserved: 6}},
		{"settling frees the rest", Settle{Released: 6, Purpose: Improvement, Cost: 2}, false, State{Spent: 2, Improvements: 2}},
		{"an exact fit", Reserve{Amount: 8, Limit: 10}, false, State{Reserved: 8, Spent: 2, Improvements: 2}},
		{"no limit refuses a real cost", Settle{Released: 8, Purpose: Evaluation, Cost: 9, Estimated: true}, false, State{Spent: 11, Improvements: 2, Evaluations: 9, Estimated: true}},
		{"nothing more fits", Reserve{Amount: 1, Limit: 10}, true, State{Spent: 11, Improvements: 2, Evaluations: 9, Estimated: true}},
		{"but a free call", Reserve{Limit: 10}, false, State{Spent: 11, Improvements: 2, Evaluations: 9, Estimated: true}},
	} {
		events, err := step.when.Decide(&s, domain.Env{})
		for _, e := range events {
			e.Apply(&s, domain.Env{})
		}
		if domain.IsKind(err, domain.OverBudget) != step.refused || s != step.then {
			t.Fatalf("%s: got %#v, %v", step.name, s, err)
		}
	}
}

func TestMonthIsInUTC(t *testing.T) {
	if got := Month(time.Date(2027, 2, 1, 0, 30, 0, 0, time.FixedZone("", 3600))); got != "2027-01" {
		t.Errorf("got %s", got)
	}
}
