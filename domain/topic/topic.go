// Package topic is the state machine of what people have decided about one
// playbook's gaps in knowledge. The questions themselves are in the run log,
// and a topic that nobody has decided on is open.
//
//	open <-> covered <-> dismissed <-> open
package topic

import (
	"maps"

	"pawl/domain"
)

// Machine is a playbook's topics.
var Machine = domain.NewMachine("topic", map[string]event{
	"decided":         Decided{},
	"draft_asked":     DraftAsked{},
	"draft_written":   DraftWritten{},
	"draft_failed":    DraftFailed{},
	"draft_edited":    DraftEdited{},
	"draft_submitted": DraftSubmitted{},
	"draft_added":     DraftAdded{},
})

type event = domain.Event[State]

// Status is how a topic stands.
type Status string

// The statuses. A topic takes in new questions in all of them.
const (
	Open      Status = "open"
	Covered   Status = "covered"
	Dismissed Status = "dismissed"
)

// Cover names the document that answers a topic.
type Cover struct {
	Base     string `json:"base"`
	Document string `json:"document"`
}

// Decision is what was last decided about a topic.
type Decision struct {
	Status  Status `json:"status" enum:"open,covered,dismissed"`
	Cover   Cover  `json:"covered_by,omitzero"`
	Created int    `json:"created_in,omitempty" doc:"The revision that added that document. A later one of its name is another"`
}

// State is the decision on each topic that is not open, and the draft of each that has one.
type State struct {
	Decisions map[string]Decision
	Drafts    map[string]Draft
}

// Clone returns an independent copy.
func (s State) Clone() State {
	clone := State{Decisions: map[string]Decision{}, Drafts: map[string]Draft{}}
	maps.Copy(clone.Drafts, s.Drafts)
	maps.Copy(clone.Decisions, s.Decisions)
	return clone
}

// Standing is how a topic stands, given the revision that added a document, or 0 if it is gone.
func (s *State) Standing(id string, created func(Cover) int) Decision {
	d, decided := s.Decisions[id]
	if !decided || d.Status == Covered && created(d.Cover) != d.Created {
		return Decision{Status: Open}
	}
	return d
}

// Settle covers, dismisses or reopens a topic.
type Settle Decided

// Decide implements domain.Command.
func (c Settle) Decide(s *State, _ domain.Env) ([]event, error) {
	if was, decided := s.Decisions[c.Topic]; was == c.Decision || !decided && c.Status == Open {
		return nil, nil
	}
	return []event{Decided(c)}, nil
}

// Decided records a decision.
type Decided struct {
	Topic string `json:"topic"`
	Decision
}

// Apply implements domain.Event.
func (e Decided) Apply(s *State, _ domain.Env) {
	if s.Decisions[e.Topic] = e.Decision; e.Status == Open {
		delete(s.Decisions, e.Topic)
	}
}
