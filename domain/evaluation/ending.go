package evaluation

import (
	"slices"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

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

// Findings is what a comparison found. A check has none: its playbook judges it.
type Findings struct {
	Result      *comparison.Result     `json:"comparison,omitempty"`
	Steadiness  *comparison.Steadiness `json:"steadiness,omitempty"`
	Baseline    *comparison.Side       `json:"baseline,omitempty"`
	BrokenAside int                    `json:"broken_aside,omitempty" doc:"Confirmed breaks among the cases that decide nothing"`
	ToReview    int                    `json:"to_review,omitempty" doc:"Cases that wait for a person"`
}

// pairs returns the first pass and the repeats, with people's grades in place of the scorers'.
func (s *State) pairs(answers []Answer, overrules map[int]Overrule) (first, repeats []comparison.Pair) {
	if !s.Plan.Compares() {
		return nil, nil
	}
	pairs := make([]comparison.Pair, len(s.Rounds))
	for round := range pairs {
		pairs[round] = s.pair(round, s.standing(answers[2*round], overrules), s.standing(answers[2*round+1], overrules))
	}
	if s.hopeless() {
		return pairs[:s.tally.Len()], nil
	}
	return pairs[:len(s.Plan.Rounds)], pairs[len(s.Plan.Rounds):]
}

func (s *State) find(overrules map[int]Overrule) (f Findings) {
	answers := s.Answers()
	if s.Plan.Question == Baseline {
		grades := make([]scoring.Grade, len(answers))
		for i, answer := range answers {
			grades[i] = s.standing(answer, overrules)
		}
		f.Baseline = new(comparison.Summarise(grades))
	}
	if !s.Plan.Compares() {
		return f
	}
	first, repeats := s.pairs(answers, overrules)
	if s.Plan.stopsEarly() {
		f.Result = new(comparison.Decide(s.design(), first))
	} else {
		aside, design := func(p comparison.Pair) bool { return s.Plan.aside(p.Case) }, s.design()
		for _, c := range comparison.Changes(first, repeats) {
			if c.Broken && c.Confirmed && s.Plan.aside(c.Case) {
				f.BrokenAside++
			}
		}
		design.Pairs = s.Plan.Deciding()
		f.Result = new(comparison.Assess(design, slices.DeleteFunc(first, aside), slices.DeleteFunc(repeats, aside), s.Stopped != ""))
		s.creditSearch(f.Result, answers, overrules)
	}
	if s.Plan.Question == Steadiness {
		f.Steadiness = new(comparison.Steady(first))
	}
	measure(&f.Result.Incumbent, answers[:s.Plan.Slots()], 0)
	measure(&f.Result.Candidate, answers[:s.Plan.Slots()], 1)
	if s.Plan.Ordinary() {
		f.ToReview = len(s.toReview(answers, overrules))
	}
	return f
}

// Pairs returns every pair, repeats included.
func (s *State) Pairs() []comparison.Pair {
	first, repeats := s.pairs(s.Answers(), s.Overrules)
	return slices.Concat(first, repeats)
}

// Whole is the result that a finished comparison would have if no case were set aside.
func (s *State) Whole() comparison.Result {
	all := *s
	all.Plan.Aside = nil
	return *all.find(s.Overrules).Result
}

// Crashed reports whether an agent failed to give any of the candidate's answers.
func (s *State) Crashed() bool {
	return slices.ContainsFunc(s.Answers(), func(a Answer) bool { return a.Slot%2 == 1 && a.crashed() })
}

// Recount works the result out again from the grades.
func (s *State) Recount() *comparison.Result { return s.find(s.Overrules).Result }

// Unaided is the result without people's grades, or nil if there are none.
func (s *State) Unaided() *comparison.Result {
	if len(s.Overrules) == 0 {
		return nil
	}
	return s.find(nil).Result
}

// measure gives one side the mean cost and latency of its answers.
func measure(side *comparison.Side, answers []Answer, index int) {
	var cost domain.Money
	var latency float64
	var priced, timed int
	for slot := index; slot < len(answers); slot += 2 {
		if answer := answers[slot]; answer.LatencyMS > 0 {
			if latency, timed = latency+answer.LatencyMS, timed+1; answer.Cost != nil {
				cost, priced = cost.Plus(*answer.Cost), priced+1
			}
		}
	}
	if side.LatencyMS = latency / float64(max(timed, 1)); priced > 0 {
		side.Cost = new(cost / domain.Money(priced))
	}
}

// Finish ends a complete evaluation.
type Finish struct{}

// Decide implements domain.Command.
func (Finish) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Finished || !s.Complete() {
		return nil, nil
	}
	return []event{Finished{Findings: s.find(s.Overrules), Bill: s.Bill}}, nil
}

// Finished records the end of an evaluation, and its whole cost.
type Finished struct {
	Findings
	model.Bill
}

// Apply implements domain.Event.
func (e Finished) Apply(s *State, _ domain.Env) { s.Finished, s.Findings = true, e.Findings }

// Resume goes on with a comparison that was stopped, and asks again the
// undecided answers that cost nothing. Only a person may add those that did.
type Resume struct {
	Retry bool `json:"retry,omitempty" doc:"Also ask again the undecided answers that were, or may have been, billed"`
}

// Decide implements domain.Command.
func (c Resume) Decide(s *State, _ domain.Env) ([]event, error) {
	if !s.Finished || s.hopeless() {
		return nil, nil
	}
	var resumed Resumed
	for _, answer := range s.Answers() {
		_, overruled := s.Overrules[answer.Slot]
		_, queued := slices.BinarySearch(s.queue, answer.Slot) // by an earlier resume, which was stopped
		if answer.Trouble != "" && !overruled && !queued && (c.Retry || answer.Bill.Calls == 0) {
			resumed.Slots = append(resumed.Slots, answer.Slot)
		}
	}
	if len(resumed.Slots) == 0 && s.Stopped == "" {
		return nil, nil
	}
	return []event{resumed}, nil
}

// Resumed records that a comparison goes on.
type Resumed struct {
	Slots []int `json:"slots,omitempty" doc:"The undecided answers that are asked again"`
}

// Apply implements domain.Event.
func (e Resumed) Apply(s *State, env domain.Env) {
	s.By, s.queue = env.Actor, slices.Concat(s.queue, e.Slots)
	slices.Sort(s.queue)
	s.Finished, s.Findings, s.Stopped, s.probed, s.failures = false, Findings{}, "", false, 0
}
