package evaluation

import (
	"slices"
	"time"

	"pawl/domain"
)

// MaxReuseAge is how old an incumbent's answer may be and still be reused.
const MaxReuseAge = 24 * time.Hour

// Reusable returns the incumbent's answers from earlier comparisons on the same
// baseline, placed in a new plan's first pass. Repeats are always asked afresh,
// and a check's answers, which may have triggered the rewrite, are never kept.
func Reusable(plan Plan, earlier []*State, now time.Time) []Answer {
	byCase := map[int][]Answer{}
	for _, e := range earlier {
		if plan.Baseline == "" || e.Plan.Baseline != plan.Baseline || now.Sub(e.Started) > MaxReuseAge {
			continue
		}
		for _, answer := range e.Answers()[:e.Plan.Slots()] {
			if number, side := e.Slot(answer.Slot); side == 0 && answer.Grade.Decided() && !answer.Reused {
				byCase[number] = append(byCase[number], answer)
			}
		}
	}
	var reused []Answer
	for round, number := range plan.Rounds {
		if answers := byCase[number]; len(answers) > 0 {
			was := answers[0]
			reused = append(reused, Answer{Slot: len(plan.Versions) * round, Grade: was.Grade, Faults: was.Faults, Cost: was.Cost, LatencyMS: was.LatencyMS, Text: was.Text, Reused: true})
			byCase[number] = answers[1:]
		}
	}
	return reused
}

// AnswersReused records answers that are taken from earlier comparisons, and not paid for again.
type AnswersReused struct {
	Answers []Answer `json:"answers"`
}

// Apply implements domain.Event.
func (e AnswersReused) Apply(s *State, _ domain.Env) {
	reused := map[int]bool{}
	for _, answer := range e.Answers {
		reused[answer.Slot] = true
		s.keep(answer)
	}
	s.queue, s.Reused = slices.DeleteFunc(slices.Clone(s.queue), func(slot int) bool { return reused[slot] }), len(reused)
}
