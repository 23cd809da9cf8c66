package resource

import "pawl/domain"

// Proposal is the one change that waits for a skill or a context file. Its text is in the request that wrote it.
type Proposal struct {
	Revision int    `json:"revision" doc:"Rises with each proposal. Name it to apply or discard"`
	Request  string `json:"request"`
	Base     int    `json:"base" doc:"The version that it would replace"`
}

// Ask notes a request to the assistant. There is one at a time.
type Ask Asked

// Decide implements domain.Command.
func (c Ask) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Running != "" {
		return nil, domain.Conflict.Errorf("assistant_busy", "the assistant is still working on request %s", s.Running)
	}
	return []event{Asked(c)}, nil
}

// Asked records that the assistant is at work.
type Asked struct {
	Request string `json:"request"`
}

// Apply implements domain.Event.
func (e Asked) Apply(s *State, _ domain.Env) { s.Running = e.Request }

// Propose ends the request under way. Given the version that its text replaces, that text is the one that now waits.
type Propose struct {
	Base int // 0 if it wrote none
}

// Decide implements domain.Command.
func (c Propose) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Base == 0 {
		return []event{Proposed{}}, nil
	}
	return []event{Proposed{&Proposal{Revision: s.revisions + 1, Request: s.Running, Base: c.Base}}}, nil
}

// Proposed records the end of a request.
type Proposed struct {
	Proposal *Proposal `json:"proposal,omitempty" doc:"Absent if nothing came of it; what waited still does"`
}

// Apply implements domain.Event.
func (e Proposed) Apply(s *State, _ domain.Env) {
	if s.Running = ""; e.Proposal != nil {
		s.Proposal, s.revisions = e.Proposal, e.Proposal.Revision
	}
}

// Waiting returns the proposal, or a refusal.
func (s *State) Waiting() (Proposal, error) {
	if s.Proposal == nil {
		return Proposal{}, domain.NotFound.Errorf("proposal_not_found", "no change is waiting")
	}
	return *s.Proposal, nil
}

// Settle applies or discards the proposal. Saving the text is a command of its own, which follows.
type Settle Settled

// Decide implements domain.Command.
func (c Settle) Decide(s *State, _ domain.Env) ([]event, error) {
	switch proposal, err := s.Waiting(); {
	case err != nil:
		return nil, err
	case proposal.Revision != c.Revision:
		return nil, domain.Conflict.Errorf("stale_proposal", "the proposal is at revision %d, not %d: read it again", proposal.Revision, c.Revision).OnField("revision")
	case c.Applied && proposal.Base != s.Latest().Version:
		return nil, domain.Conflict.Errorf("edited_since", "the text has been edited since the proposal was written: discard it, or ask again")
	}
	return []event{Settled(c)}, nil
}

// Settled records a person's decision on a proposal.
type Settled struct {
	Revision  int      `json:"revision"`
	Applied   bool     `json:"applied"`
	Playbooks []string `json:"playbooks,omitempty" doc:"Those that serve the new text"`
}

// Apply implements domain.Event.
func (Settled) Apply(s *State, _ domain.Env) { s.Proposal = nil }
