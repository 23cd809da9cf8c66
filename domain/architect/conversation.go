// Package architect is the state machine of one person's conversation with the Architect.
//
//	idle -said-> idle -consulted-> thinking -replied-> reading -noted-> idle | waiting
//	waiting -decided-> idle        waiting -said-> idle        any -halted-> idle
//
// Nothing leads from a model's reply to a change but through waiting, which only the owner ends.
package architect

import (
	"slices"
	"time"

	"pawl/domain"
)

// Machine is one conversation.
var Machine = domain.NewMachine("architect", map[string]event{
	"said":      Said{},
	"consulted": Consulted{},
	"replied":   Replied{},
	"noted":     Noted{},
	"decided":   Decided{},
	"halted":    Halted{},
})

type event = domain.Event[State]

// Task is the work that a reply owes: to be read, and to have its tools run.
const Task = "architect"

const (
	// MaxCalls is how many calls to the model one message, or one approval, pays for.
	MaxCalls = 6
	// MaxLines is the length at which a conversation takes no more messages.
	MaxLines = 200
)

// Status is who a conversation waits for.
type Status string

// The statuses.
const (
	Idle     Status = "idle"     // for the person's next message
	Thinking Status = "thinking" // for the model
	Reading  Status = "reading"  // for the tools that its reply called
	Waiting  Status = "waiting"  // for the person to decide its last line
)

// Standing is what became of a proposal.
type Standing string

// The standings.
const (
	Pending  Standing = "pending"
	Approved Standing = "approved"
	Declined Standing = "declined"
)

// Line is one thing that the person or the Architect said.
type Line struct {
	Text     domain.Sealed
	Standing Standing       // empty if it proposes nothing
	Result   *domain.Sealed // of the call, once approved
}

// State is a conversation so far. All of its text is sealed under one key.
type State struct {
	Owner      string
	Started    time.Time
	Credential string // the key with which the owner last acted, and whose rights the tools have
	Model      string
	Status     Status
	Since      time.Time
	Lines      []Line
	Sources    []string // the keys of the text that it has read
	Errands    []string // one for each call to the model
	Calls      int      // since the owner last acted
	Trouble    string
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Lines, s.Sources, s.Errands = slices.Clone(s.Lines), slices.Clip(s.Sources), slices.Clip(s.Errands)
	return s
}

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	if s.Status != Reading {
		return nil
	}
	return []domain.Work{{Task: Task, At: s.Since}}
}

// Busy reports whether the Architect has more to say before the person can act.
func (s *State) Busy() bool { return s.Status == Thinking || s.Status == Reading }

// Errand is the latest call to the model.
func (s *State) Errand() string { return s.Errands[len(s.Errands)-1] }

// Unknown returns those of some keys that are not yet among the sources.
func (s *State) Unknown(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(s.Sources, key) })
}

// ErrNotFound is also the answer to someone else's conversation.
var ErrNotFound = domain.NotFound.Errorf("conversation_not_found", "you have no conversation with that id")

// OpenTo refuses everyone but the owner.
func (s *State) OpenTo(owner string) error {
	if s.Owner == "" || s.Owner != owner {
		return ErrNotFound
	}
	return nil
}

// Proposal refuses a number that is not that of the line which waits for a decision.
func (s *State) Proposal(number int) error {
	switch {
	case number < 1 || number > len(s.Lines) || s.Lines[number-1].Standing == "":
		return domain.NotFound.Errorf("proposal_not_found", "the conversation has no proposal %d", number)
	case s.Lines[number-1].Standing != Pending:
		return domain.Conflict.Errorf("already_decided", "that proposal has been %s", s.Lines[number-1].Standing)
	}
	return nil
}
