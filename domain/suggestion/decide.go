package suggestion

import (
	"slices"

	"pawl/domain"
)

// Waits refuses a suggestion that is not waiting for a decision.
func (i Item) Waits() error {
	if i.Status != Waiting {
		return domain.Conflict.Errorf("suggestion_decided", "suggestion %d was already %s", i.Number, i.Status)
	}
	return nil
}

func (s *State) waits(number int) error {
	item, err := s.Find(number)
	if err != nil {
		return err
	}
	return item.Waits()
}

// Accept records that a suggestion is written into the draft.
type Accept WasAccepted

// Decide implements domain.Command.
func (c Accept) Decide(s *State, _ domain.Env) ([]event, error) {
	return []event{WasAccepted(c)}, s.waits(c.Number)
}

// WasAccepted records that a person accepted a suggestion.
type WasAccepted struct {
	Number  int           `json:"suggestion"`
	Edited  bool          `json:"edited,omitempty" doc:"In their own wording"`
	Applied domain.Sealed `json:"applied" doc:"The change as it was made, and how to undo it"`
	Skill   string        `json:"skill,omitempty" doc:"The skill that it made, or took again"`
}

// Apply implements domain.Event.
func (e WasAccepted) Apply(s *State, env domain.Env) {
	item := &s.Items[e.Number-1]
	item.Status, item.Decided, item.Applied, item.Skill = Accepted, env, &e.Applied, e.Skill
	s.InDraft = append(s.InDraft, e.Number)
}

// Dismiss turns a suggestion down. The same change is not offered again.
type Dismiss WasDismissed

// Decide implements domain.Command.
func (c Dismiss) Decide(s *State, _ domain.Env) ([]event, error) {
	if item, _ := s.Find(c.Number); item.Status == Dismissed {
		return nil, nil
	}
	return []event{WasDismissed(c)}, s.waits(c.Number)
}

// WasDismissed records that a person dismissed a suggestion.
type WasDismissed struct {
	Number int `json:"suggestion"`
}

// Apply implements domain.Event.
func (e WasDismissed) Apply(s *State, env domain.Env) {
	s.Items[e.Number-1].Status, s.Items[e.Number-1].Decided = Dismissed, env
}

// Undo has a decided suggestion wait again.
type Undo Undone

// Decide implements domain.Command.
func (c Undo) Decide(s *State, _ domain.Env) ([]event, error) {
	switch item, err := s.Find(c.Number); {
	case err != nil || item.Status == Waiting:
		return nil, err
	case item.Status == Replaced:
		return nil, item.Waits()
	case item.Final:
		return nil, domain.Conflict.Errorf("decision_final", "the playbook has been published since, which made this decision final")
	}
	return []event{Undone(c)}, nil
}

// Undone records that a decision was taken back.
type Undone struct {
	Number int `json:"suggestion"`
}

// Apply implements domain.Event.
func (e Undone) Apply(s *State, _ domain.Env) {
	item := &s.Items[e.Number-1]
	item.Status, item.Decided, item.Applied = Waiting, domain.Env{}, nil
	s.InDraft = slices.DeleteFunc(s.InDraft, func(number int) bool { return number == e.Number })
}

// Close makes the decisions final, and clears the findings. What is undecided goes on waiting.
type Close Closed

func (i Item) open() bool { return i.Listed() && i.Status != Waiting }

// Decide implements domain.Command.
func (c Close) Decide(s *State, _ domain.Env) ([]event, error) {
	if len(s.Shown) == 0 && !slices.ContainsFunc(s.Items, Item.open) {
		return nil, nil
	}
	return []event{Closed(c)}, nil
}

// Closed records that publishing closed the batch.
type Closed struct {
	Version int `json:"version"`
}

// Apply implements domain.Event.
func (Closed) Apply(s *State, _ domain.Env) {
	for _, item := range s.Where(Item.open) {
		s.Items[item.Number-1].Final = true
	}
	s.Shown, s.InDraft = nil, nil
}
