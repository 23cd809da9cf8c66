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
	Referred       = "referred"
)

// Waiting says, by case number, why a case waits for a person.
func (s *State) Waiting() map[int]string { return s.toReview(s.Answers(), s.Overrules) }

// toReview finds the judge's errors that nobody has graded, and the confirmed breaks and referred cases that nobody has looked at.
func (s *State) toReview(answers []Answer, overrules map[int]Overrule) map[int]string {
	if s.Plan.Quiet && s.Referred == nil {
		return nil
	}
	waiting, seen := map[int]string{}, map[int]bool{}
	for _, answer := range answers {
		number, _ := s.Slot(answer.Slot)
		if _, overruled := overrules[answer.Slot]; overruled {
			seen[number] = true
		} else if answer.Unjudged && !s.Plan.Quiet {
			waiting[number] = JudgeError
		}
	}
	for _, number := range s.Referred {
		if !seen[number] {
			waiting[number] = Referred
		}
	}
	for _, change := range comparison.Changes(s.pairs(answers, overrules)) {
		if change.Broken && change.Confirmed && !seen[change.Case] && !s.Plan.Quiet {
			waiting[change.Case] = ConfirmedBreak
		}
	}
	return waiting
}

var errRunning = domain.Conflict.Errorf("comparison_running", "the comparison is still running: review its answers once it has finished")

// Refer sends a case to the review queue, where it waits until a person grades one of its answers.
type Refer int

// Decide implements domain.Command.
func (c Refer) Decide(s *State, env domain.Env) ([]event, error) {
	switch {
	case !s.Finished:
		return nil, errRunning
	case !slices.Contains(s.Rounds, int(c)):
		return nil, domain.NotFound.Errorf("case_not_found", "the comparison has no case %d", c)
	case s.Waiting()[int(c)] != "":
		return nil, nil
	}
	e, after := CaseReferred{Case: int(c)}, *s
	e.Apply(&after, env)
	if e.ToReview = len(after.Waiting()); e.ToReview == s.ToReview {
		return nil, domain.Conflict.Errorf("already_reviewed", "a person has already graded this case")
	}
	return []event{e}, nil
}

// CaseReferred records that a person wants a case looked at.
type CaseReferred struct {
	Case     int `json:"case"`
	ToReview int `json:"to_review" doc:"The cases that now wait"`
}

// Apply implements domain.Event.
func (e CaseReferred) Apply(s *State, _ domain.Env) {
	s.Referred, s.ToReview = append(slices.Clip(s.Referred), e.Case), e.ToReview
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
		return nil, errRunning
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
