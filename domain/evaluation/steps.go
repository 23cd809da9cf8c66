package evaluation

import (
	"maps"
	"slices"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

// After this many failed calls in a row, the provider is taken to be down.
const maxFailures = 6

// Start begins an evaluation, with any of the incumbent's earlier answers that it may reuse.
type Start struct {
	Plan   Plan
	Quote  model.Quote
	Reused []Answer
}

// Decide implements domain.Command.
func (c Start) Decide(s *State, _ domain.Env) ([]event, error) {
	switch started := (Started{Plan: c.Plan, Quote: c.Quote}); {
	case s.Exists():
		return nil, domain.Conflict.Errorf("evaluation_exists", "this evaluation has already started")
	case len(c.Reused) > 0:
		return []event{started, AnswersReused{Answers: c.Reused}}, nil
	default:
		return []event{started}, nil
	}
}

// Started records the plan, and the price that was agreed.
type Started struct {
	Plan
	Quote model.Quote `json:"quote"`
}

// Apply implements domain.Event.
func (e Started) Apply(s *State, env domain.Env) {
	*s = State{Plan: e.Plan, Quote: e.Quote, Started: env.Now, By: env.Actor, Claims: map[int]model.Claim{}, Searches: map[int]Searches{}, waiting: map[int]scoring.Grade{}}
	if s.ask(e.Rounds); e.stopsEarly() {
		s.tally = comparison.NewTally(s.design())
	}
}

// ask adds rounds, and queues their slots.
func (s *State) ask(cases []int) {
	from := s.Slots()
	s.Rounds, s.queue = append(s.Rounds, cases...), slices.Clip(s.queue)
	for slot := from; slot < s.Slots(); slot++ {
		s.queue = append(s.queue, slot)
	}
}

// Claim takes the next slots, one for each claim.
type Claim []model.Claim

// Decide implements domain.Command.
func (c Claim) Decide(s *State, _ domain.Env) ([]event, error) {
	switch claimable := s.Claimable(); {
	case len(c) == 0:
		return nil, nil
	case len(c) > len(claimable):
		return nil, domain.Conflict.Errorf("not_due", "these answers are not waiting to be claimed")
	default:
		return []event{AnswersClaimed{Slots: claimable[:len(c)], Claims: c}}, nil
	}
}

// AnswersClaimed records calls that are about to be made.
type AnswersClaimed struct {
	Slots  []int         `json:"slots" doc:"The first that were waiting"`
	Claims []model.Claim `json:"claims" doc:"One for each slot"`
}

// Apply implements domain.Event.
func (e AnswersClaimed) Apply(s *State, _ domain.Env) {
	for i, slot := range e.Slots {
		s.Claims[slot] = e.Claims[i]
	}
	s.queue = s.queue[len(e.Slots):]
}

// Answer is all that is kept of an answer.
type Answer struct {
	Slot      int            `json:"slot"`
	Grade     scoring.Grade  `json:"grade"`
	Faults    []Fault        `json:"faults,omitempty"`
	Bill      model.Bill     `json:"bill"`
	Cost      *domain.Money  `json:"answer_cost_usd,omitempty" doc:"Without the judge; absent if an agent does not report it"`
	LatencyMS float64        `json:"latency_ms,omitempty"`
	Text      *domain.Sealed `json:"text,omitempty" doc:"The answer and the reasons for its grade. Never kept of a check or a shadow test"`
	Reused    bool           `json:"reused,omitempty"`
	Overlay   bool           `json:"overlay_returned,omitempty" doc:"A search for it returned the passage that is being tried"`

	Trouble    string `json:"trouble,omitempty" doc:"Why it is undecided"`
	Failed     bool   `json:"call_failed,omitempty"`
	Fatal      bool   `json:"fatal,omitempty" doc:"No later call can work either"`
	Unjudged   bool   `json:"judge_failed,omitempty" doc:"It was given, and could not be graded"`
	Sourceless bool   `json:"sourceless,omitempty" doc:"It showed that the agent reports no sources"`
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

func (a Answer) crashed() bool {
	return slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.Check == scoring.AgentCheck })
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
		delete(s.Searches, answer.Slot)
		s.Bill, s.failures, s.probed = s.Bill.Plus(answer.Bill), answer.streak(s.failures), true
		if answer.Trouble != "" {
			s.Trouble = answer.Trouble
		}
		s.answered, s.Sourceless = s.answered || answer.LatencyMS > 0 && !answer.crashed(), s.Sourceless || answer.Sourceless
		s.keep(answer)
	}
}

// keep logs an answer, and lets the early stop read the rounds that it completes.
// They are read in their planned order, since quick answers are not a fair sample.
func (s *State) keep(answer Answer) {
	if s.log = (&history{answer: answer, before: s.log}); !s.Plan.stopsEarly() || answer.Slot < 2*s.tally.Len() {
		return
	}
	for s.waiting[answer.Slot] = answer.Grade; !s.hopeless(); {
		slot := 2 * s.tally.Len()
		incumbent, first := s.waiting[slot]
		candidate, second := s.waiting[slot+1]
		if !first || !second {
			return
		}
		delete(s.waiting, slot)
		delete(s.waiting, slot+1)
		s.tally = s.tally.Add(s.pair(slot/2, incumbent, candidate))
	}
}

// PlanRepeats asks the cases that differ once more, when all that was asked so far has come back.
type PlanRepeats struct{}

// Decide implements domain.Command.
func (PlanRepeats) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Plan.Question != Verdict || s.Finished || s.Stopped != "" || !s.Complete() {
		return nil, nil
	}
	if cases := comparison.NextRepeats(s.pairs(s.Answers(), s.Overrules)); len(cases) > 0 {
		return []event{RepeatsPlanned{Cases: cases}}, nil
	}
	return nil, nil
}

// RepeatsPlanned records one more round for each of some cases.
type RepeatsPlanned struct {
	Cases []int `json:"cases"`
}

// Apply implements domain.Event.
func (e RepeatsPlanned) Apply(s *State, _ domain.Env) { s.ask(e.Cases) }
