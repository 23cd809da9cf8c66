package evaluation

import (
	"maps"
	"math/big"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/scoring"
)

// Overrule is a person's grade, which stands in place of the scorers'.
type Overrule struct {
	Passed bool           `json:"passed"`
	Note   *domain.Sealed `json:"note,omitempty"`
	By     domain.Actor   `json:"by"`
	At     time.Time      `json:"at"`
}

// standing is the grade that counts. A person who agrees with a grade leaves its score as it is.
func (s *State) standing(answer Answer, overrules map[int]Overrule) scoring.Grade {
	overrule, overruled := overrules[answer.Slot]
	if answer.crashed() { // it may have come before the agent showed which checks it can take
		answer.Grade.Checks = s.design().Checks
	}
	switch grade := answer.Grade; {
	case !overruled || grade.Decided() && grade.Passed == overrule.Passed:
		return grade
	case overrule.Passed:
		return scoring.Grade{Value: big.NewRat(1, 1), Passed: true, Checks: s.design().Checks}
	default:
		return scoring.Grade{Value: new(big.Rat), Checks: s.design().Checks, Missed: grade.Missed}
	}
}

// Standing is the grade of an answer that counts.
func (s *State) Standing(answer Answer) scoring.Grade { return s.standing(answer, s.Overrules) }

// Changes lists the cases that differ between the sides.
func (s *State) Changes() []comparison.Change {
	return comparison.Changes(s.pairs(s.Answers(), s.Overrules))
}

// Why a case waits for a person.
const (
	ConfirmedBreak = "confirmed_break"
	JudgeError     = "judge_error"
)

// Waiting says, by case number, why a case waits for a person.
func (s *State) Waiting() map[int]string { return s.toReview(s.Answers(), s.Overrules) }

// toReview finds the judge's errors that nobody has graded, and the confirmed breaks that nobody has looked at.
func (s *State) toReview(answers []Answer, overrules map[int]Overrule) map[int]string {
	if s.Plan.Quiet {
		return nil
	}
	waiting, seen := map[int]string{}, map[int]bool{}
	for _, answer := range answers {
		number, _ := s.Slot(answer.Slot)
		if _, overruled := overrules[answer.Slot]; overruled {
			seen[number] = true
		} else if answer.Unjudged {
			waiting[number] = JudgeError
		}
	}
	for _, change := range comparison.Changes(s.pairs(answers, overrules)) {
		if change.Broken && change.Confirmed && !seen[change.Case] {
			waiting[change.Case] = ConfirmedBreak
		}
	}
	return waiting
}

// OverruleGrade gives an answer a person's grade or, with none, withdraws it. It calls no model.
type OverruleGrade struct {
	Slot   int
	Passed *bool
	Note   *domain.Sealed
}

// Decide implements domain.Command.
func (c OverruleGrade) Decide(s *State, env domain.Env) ([]event, error) {
	_, overruled := s.Overrules[c.Slot]
	switch {
	case !s.Finished:
		return nil, domain.Conflict.Errorf("comparison_running", "the comparison is still running: grade its answers once it has finished")
	case c.Slot < 0 || c.Slot >= s.Slots() || s.Answers()[c.Slot].Text == nil:
		return nil, domain.NotFound.Errorf("answer_not_found", "the comparison has no answer %d that could be graded", c.Slot)
	case c.Passed == nil && !overruled:
		return nil, nil
	}
	e := GradeOverruled{Slot: c.Slot}
	if c.Passed != nil {
		e.Overrule = &Overrule{Passed: *c.Passed, Note: c.Note, By: env.Actor, At: env.Now}
	}
	e.Findings = s.find(e.applyTo(s.Overrules))
	return []event{e}, nil
}

// GradeOverruled records a person's grade, and the comparison as it then stands.
type GradeOverruled struct {
	Slot     int       `json:"slot"`
	Overrule *Overrule `json:"overrule,omitempty" doc:"Absent when it is withdrawn"`
	Findings
}

func (e GradeOverruled) applyTo(before map[int]Overrule) map[int]Overrule {
	overrules := map[int]Overrule{}
	maps.Copy(overrules, before)
	if delete(overrules, e.Slot); e.Overrule != nil {
		overrules[e.Slot] = *e.Overrule
	}
	return overrules
}

// Apply implements domain.Event.
func (e GradeOverruled) Apply(s *State, _ domain.Env) {
	s.Overrules, s.Findings = e.applyTo(s.Overrules), e.Findings
}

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
