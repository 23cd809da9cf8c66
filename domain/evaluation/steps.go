package evaluation

import (
	"maps"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

// After this many failed calls in a row, the provider is taken to be down.
const maxFailures = 6

// Start begins an evaluation.
type Start Started

// Decide implements domain.Command.
func (c Start) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Exists() {
		return nil, domain.Conflict.Errorf("evaluation_exists", "this evaluation has already started")
	}
	return []event{Started(c)}, nil
}

// Started records the plan, and the price that was agreed.
type Started struct {
	Plan
	Quote model.Quote `json:"quote"`
}

// Apply implements domain.Event.
func (e Started) Apply(s *State, env domain.Env) {
	*s = State{Plan: e.Plan, Started: env.Now, Claims: map[int]model.Claim{}, waiting: map[int]Answer{}}
	if e.Compares() {
		s.tally = comparison.NewTally(e.design())
	}
}

// Claim takes the next slots, one for each claim.
type Claim []model.Claim

// Decide implements domain.Command.
func (c Claim) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case len(c) == 0:
		return nil, nil
	case len(c) > s.Claimable():
		return nil, domain.Conflict.Errorf("not_due", "these answers are not waiting to be claimed")
	}
	return []event{AnswersClaimed{From: s.Next, Claims: c}}, nil
}

// AnswersClaimed records calls that are about to be made.
type AnswersClaimed struct {
	From   int           `json:"from" doc:"The slot of the first claim; the others follow it"`
	Claims []model.Claim `json:"claims"`
}

// Apply implements domain.Event.
func (e AnswersClaimed) Apply(s *State, _ domain.Env) {
	for i, claim := range e.Claims {
		s.Claims[e.From+i] = claim
	}
	s.Next = e.From + len(e.Claims)
}

// Answer is all that is kept of an answer.
type Answer struct {
	Slot    int           `json:"slot"`
	Grade   scoring.Grade `json:"grade"`
	Faults  []Fault       `json:"faults,omitempty"`
	Bill    model.Bill    `json:"bill"`
	Trouble string        `json:"trouble,omitempty" doc:"Why it is undecided"`
	Failed  bool          `json:"call_failed,omitempty"`
	Fatal   bool          `json:"fatal,omitempty" doc:"No later call can work either"`
}

// Fault is a scorer or hard check that an answer failed.
type Fault struct {
	Check  string `json:"check"`
	Reason string `json:"reason,omitempty"`
}

// Record closes claims with their outcomes. A slot that is already closed is
// left alone, so a recording can safely be tried again.
type Record []Answer

// Decide implements domain.Command.
func (c Record) Decide(s *State, _ domain.Env) ([]event, error) {
	var graded AnswersGraded
	var stop string
	failures, open := s.failures, maps.Clone(s.Claims)
	for _, answer := range c {
		if _, ok := open[answer.Slot]; !ok {
			continue
		}
		delete(open, answer.Slot)
		graded.Answers = append(graded.Answers, answer)
		if failures = answer.streak(failures); answer.Fatal || failures >= maxFailures {
			stop = answer.Trouble
		}
	}
	switch {
	case len(graded.Answers) == 0:
		return nil, nil
	case stop != "" && s.Stopped == "":
		return []event{graded, Stopped{Reason: stop}}, nil
	}
	return []event{graded}, nil
}

func (a Answer) streak(failures int) int {
	if a.Failed {
		return failures + 1
	}
	return 0
}

// AnswersGraded records the outcomes of calls.
type AnswersGraded struct {
	Answers []Answer `json:"answers"`
}

// Apply implements domain.Event.
func (e AnswersGraded) Apply(s *State, _ domain.Env) {
	for _, answer := range e.Answers {
		delete(s.Claims, answer.Slot)
		s.waiting[answer.Slot] = answer
		s.Bill, s.failures = s.Bill.Plus(answer.Bill), answer.streak(s.failures)
		if answer.Trouble != "" {
			s.Trouble = answer.Trouble
		}
	}
	for !s.hopeless() && s.takeRound() {
		s.rounds++
	}
}

// takeRound takes the first open round if it is complete. Rounds are taken in
// the planned order, since quick answers are not a fair sample.
func (s *State) takeRound() bool {
	sides := len(s.Plan.Versions)
	round := make([]Answer, sides)
	for side := range round {
		var graded bool
		if round[side], graded = s.waiting[s.rounds*sides+side]; !graded {
			return false
		}
	}
	for _, answer := range round {
		delete(s.waiting, answer.Slot)
		s.taken = &history{answer: answer, before: s.taken}
	}
	if s.Plan.Compares() {
		s.tally = s.tally.Add(s.Plan.pair(s.rounds, round[0], round[1]))
	}
	return true
}

// Stop gives up the slots that are not claimed yet, if it has a reason. Calls under way are still recorded.
type Stop Stopped

// Decide implements domain.Command.
func (c Stop) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Reason == "" || s.Finished || s.Stopped != "" {
		return nil, nil
	}
	return []event{Stopped(c)}, nil
}

// Stopped records why no more calls will be made.
type Stopped struct {
	Reason string `json:"reason"`
}

// Apply implements domain.Event.
func (e Stopped) Apply(s *State, _ domain.Env) { s.Stopped = e.Reason }

// Finish ends a complete evaluation.
type Finish struct{}

// Decide implements domain.Command.
func (Finish) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Finished || !s.Complete() {
		return nil, nil
	}
	return []event{Finished{s.Bill}}, nil
}

// Finished records the end of an evaluation, and its whole cost.
type Finished struct {
	model.Bill
}

// Apply implements domain.Event.
func (Finished) Apply(s *State, _ domain.Env) { s.Finished = true }
