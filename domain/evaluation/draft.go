package evaluation

import (
	"slices"

	"pawl/domain"
	"pawl/domain/comparison"
)

// DraftMode is how a knowledge draft reaches the candidate.
type DraftMode string

// The modes.
const (
	Injection DraftMode = "injection" // as context, for every answer
	Retrieval DraftMode = "retrieval" // only if a search returns it
)

// DropTask is the work that a draft check owes once it will make no more calls: to destroy its copy of the draft.
const DropTask = "drop_draft"

// Draft is the knowledge draft that a comparison tries.
type Draft struct {
	Mode     DraftMode     `json:"mode" enum:"injection,retrieval"`
	Revision int           `json:"revision"`
	Text     domain.Sealed `json:"text" doc:"Under a key of its own, which is destroyed when the check ends"`
}

func (s *State) owesDrop() bool {
	return s.Plan.Draft != nil && !s.Dropped && (s.Finished || s.Stopped != "")
}

// creditSearch takes the verdict away from a retrieval check whose gains the draft cannot have caused.
func (s *State) creditSearch(r *comparison.Result, answers []Answer, overrules map[int]Overrule) {
	if s.Plan.Draft == nil || s.Plan.Draft.Mode != Retrieval || r.Verdict == comparison.Invalid {
		return
	}
	fixes := map[int]bool{}
	for _, c := range comparison.Changes(s.pairs(answers, overrules)) {
		fixes[c.Case] = !c.Broken && (c.Confirmed || r.Verdict == comparison.Better) // which rests on the first pass alone
	}
	never := !slices.ContainsFunc(answers, func(a Answer) bool { return a.Overlay })
	for _, answer := range answers {
		number, side := s.Slot(answer.Slot)
		if grade := s.standing(answer, overrules); side == 1 && !answer.Overlay && (never && grade.Decided() || fixes[number] && grade.Passed) {
			r.Unretrieved++
		}
	}
	if r.Unretrieved > 0 {
		r.Verdict = comparison.Inconclusive
	}
}

// Void stops a draft check, and takes away its verdict.
type Void struct{}

// Decide implements domain.Command.
func (Void) Decide(s *State, env domain.Env) ([]event, error) {
	if s.Void {
		return nil, nil
	}
	stopped, err := Stop{Reason: "its draft has changed"}.Decide(s, env)
	return append(stopped, Voided{}), err
}

// Voided records that the draft which was tried is no longer the topic's.
type Voided struct{}

// Apply implements domain.Event.
func (Voided) Apply(s *State, _ domain.Env) { s.Void = true }

// DropDraft notes that the check's copy of the draft is gone.
type DropDraft struct{}

// Decide implements domain.Command.
func (DropDraft) Decide(s *State, _ domain.Env) ([]event, error) {
	if !s.owesDrop() {
		return nil, nil
	}
	return []event{DraftDropped{}}, nil
}

// DraftDropped records that.
type DraftDropped struct{}

// Apply implements domain.Event.
func (DraftDropped) Apply(s *State, _ domain.Env) { s.Dropped = true }
