package evaluation

import (
	"math/big"
	"testing"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

type command = domain.Command[State]

// shadow starts a shadow test of twelve pairs, and records its first call.
func shadow(t *testing.T, first Answer) *State {
	t.Helper()
	s := new(State)
	do(t, s, Start{Plan: Plan{Versions: []int{1, 2}, Rounds: []int{7, 2, 9, 4, 11, 6, 1, 8, 3, 10, 5, 12}, Rule: comparison.Rule{MinGain: 0.05, Significance: 0.05, Spread: 0.05}}})
	do(t, s, make(Claim, 1))
	if _, err := make(Claim, 1).Decide(s, domain.Env{}); !domain.IsKind(err, domain.Conflict) {
		t.Fatalf("the first call does not go alone: %v", err)
	}
	do(t, s, Record{first})
	return s
}

func do(t *testing.T, s *State, c command) {
	t.Helper()
	events, err := c.Decide(s, domain.Env{})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		e.Apply(s, domain.Env{})
	}
}

func worth(slot, value int) Answer {
	return Answer{Slot: slot, Grade: scoring.Grade{Value: big.NewRat(int64(value), 1)}, Bill: model.Bill{Calls: 1}}
}

func failed(slot int) Answer { return Answer{Slot: slot, Failed: true, Trouble: "the model is down"} }

func TestHowItEnds(t *testing.T) {
	for name, test := range map[string]struct {
		answer  func(slot int) Answer
		calls   int
		verdict comparison.Verdict
	}{
		"a winner takes every pair":     {func(slot int) Answer { return worth(slot, slot%2) }, 24, comparison.Better},
		"a loser stops early":           {func(slot int) Answer { return worth(slot, 1-slot%2) }, 6, comparison.NotProved},
		"an outage stops it, undecided": {failed, maxFailures, comparison.Inconclusive},
		"a bad key costs one call":      {func(slot int) Answer { return Answer{Slot: slot, Fatal: true, Trouble: "bad key"} }, 1, comparison.Inconclusive},
	} {
		s := shadow(t, test.answer(0))
		for !s.Complete() {
			slot := s.Claimable()[0]
			do(t, s, make(Claim, 1))
			do(t, s, Record{test.answer(slot)})
		}
		do(t, s, Finish{})
		if got := s.find(nil).Result.Verdict; got != test.verdict || s.Graded() != test.calls || s.Due() != nil {
			t.Errorf("%s: got %s after %d calls, and it owes %v", name, got, s.Graded(), s.Due())
		}
	}
}

func TestRoundsAreTakenInPlannedOrder(t *testing.T) {
	s := shadow(t, worth(0, 0))
	if len(s.Claimable()) != 3 {
		t.Fatalf("%d more calls may start, want the rest of two pairs", len(s.Claimable()))
	}
	do(t, s, make(Claim, 3))
	do(t, s, Record{worth(3, 1), worth(2, 0)})
	if s.tally.Len() != 0 || len(s.Claimable()) != 0 {
		t.Errorf("a quick pair overtook a slow one: %d taken, %d claimable", s.tally.Len(), len(s.Claimable()))
	}
	before := s.Clone()
	do(t, s, Record{worth(1, 1)})
	if s.tally.Len() != 2 || len(s.Claimable()) != 4 || before.Graded() != 3 || before.Answers()[1].Grade.Decided() {
		t.Errorf("%d taken, %d claimable; the clone has %d graded", s.tally.Len(), len(s.Claimable()), before.Graded())
	}
}

func TestAnOutcomeIsRecordedOnce(t *testing.T) {
	s := shadow(t, worth(0, 0))
	do(t, s, make(Claim, 1))
	do(t, s, Record{worth(0, 1), worth(1, 1), worth(1, 0), worth(2, 1)})
	if s.Bill.Calls != 2 || s.find(nil).Result.Wins != 1 {
		t.Errorf("got %+v and %+v", s.Bill, s.find(nil).Result)
	}
}

func TestAStoppedOneWaitsForItsCalls(t *testing.T) {
	s := shadow(t, worth(0, 0))
	for _, c := range []command{make(Claim, 1), Stop{Reason: "cancelled"}, Finish{}} {
		do(t, s, c)
	}
	if s.Finished || len(s.Claimable()) != 0 {
		t.Fatalf("got %+v", s)
	}
	do(t, s, Record{worth(1, 1)})
	if do(t, s, Finish{}); !s.Finished || s.Bill.Calls != 2 || s.find(nil).Result.Verdict != comparison.Inconclusive {
		t.Errorf("got %+v", s)
	}
}
