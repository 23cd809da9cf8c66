package architect

import (
	"cmp"

	"pawl/domain"
)

// Say adds the owner's message, and declines a proposal that waits. The first one starts the conversation.
type Say Said

// Decide implements domain.Command.
func (c Say) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case s.Owner != "" && s.Owner != c.Owner:
		return nil, ErrNotFound
	case s.Busy():
		return nil, domain.Conflict.Errorf("architect_busy", "the Architect is still answering")
	case len(s.Lines) >= MaxLines:
		return nil, domain.Conflict.Errorf("conversation_full", "this conversation has reached %d lines: start a new one", MaxLines)
	case s.Status == Waiting:
		return []event{Decided{Number: len(s.Lines)}, Said(c)}, nil
	}
	return []event{Said(c)}, nil
}

// Said records a person's message.
type Said struct {
	Owner   string        `json:"owner" doc:"member/NAME, or key/ID for a key that is no member's"`
	Model   string        `json:"model"`
	Text    domain.Sealed `json:"text"`
	Sources []string      `json:"sources,omitempty" doc:"Destroying any of these keys destroys the conversation's"`
}

// Apply implements domain.Event.
func (e Said) Apply(s *State, env domain.Env) {
	if s.Owner == "" {
		s.Owner, s.Started = e.Owner, env.Now
	}
	s.Model, s.Lines, s.Sources = e.Model, append(s.Lines, Line{Text: e.Text}), append(s.Sources, e.Sources...)
	s.hear(env)
}

func (s *State) hear(env domain.Env) {
	s.Status, s.Credential, s.Calls, s.Trouble = Idle, env.Actor.Credential, 0, ""
}

// Consult has the model take a turn, unless the person's last act has paid for enough of them.
type Consult Consulted

// Decide implements domain.Command.
func (c Consult) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case s.Status != Idle:
		return nil, domain.Conflict.Errorf("not_due", "the conversation is %s", s.Status)
	case s.Calls >= MaxCalls:
		return nil, domain.Conflict.Errorf("too_many_calls", "the Architect has made the %d calls that one message pays for: send another to let it go on", MaxCalls)
	}
	return []event{Consulted(c)}, nil
}

// Consulted records the request in which the model is called.
type Consulted struct {
	Errand string `json:"errand"`
}

// Apply implements domain.Event.
func (e Consulted) Apply(s *State, _ domain.Env) {
	s.Status, s.Errands, s.Calls = Thinking, append(s.Errands, e.Errand), s.Calls+1
}

// Reply says that a request to the model has ended.
type Reply struct{ Errand, Trouble string }

// Decide implements domain.Command.
func (c Reply) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case s.Status != Thinking || s.Errand() != c.Errand:
		return nil, nil
	case c.Trouble != "":
		return []event{Halted{Trouble: c.Trouble}}, nil
	}
	return []event{Replied{Errand: c.Errand}}, nil
}

// Replied records that the model's reply is in.
type Replied struct {
	Errand string `json:"errand"`
}

// Apply implements domain.Event.
func (Replied) Apply(s *State, env domain.Env) { s.Status, s.Since = Reading, env.Now }

// Reads reports whether the reply of a request is the one that waits to be read.
func (s *State) Reads(errand string) bool { return s.Status == Reading && s.Errand() == errand }

// Note adds the reply that has been read.
type Note Noted

// Decide implements domain.Command.
func (c Note) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Status != Reading {
		return nil, domain.Conflict.Errorf("not_due", "no reply waits to be read")
	}
	c.Sources = s.Unknown(c.Sources)
	return []event{Noted(c)}, nil
}

// Noted records what the Architect said, what its tools read, and any call that it proposes.
type Noted struct {
	Text     domain.Sealed `json:"text"`
	Proposes string        `json:"proposes,omitempty" doc:"The tool whose call waits for approval"`
	Sources  []string      `json:"sources,omitempty"`
}

// Apply implements domain.Event.
func (e Noted) Apply(s *State, _ domain.Env) {
	line := Line{Text: e.Text}
	if s.Status = Idle; e.Proposes != "" {
		s.Status, line.Standing = Waiting, Pending
	}
	s.Lines, s.Sources = append(s.Lines, line), append(s.Sources, e.Sources...)
}

// Decide approves or declines the proposal that waits.
type Decide struct {
	Owner string
	Decided
}

// Decide implements domain.Command.
func (c Decide) Decide(s *State, _ domain.Env) ([]event, error) {
	if err := cmp.Or(s.OpenTo(c.Owner), s.Proposal(c.Number)); err != nil {
		return nil, err
	}
	c.Sources = s.Unknown(c.Sources)
	return []event{c.Decided}, nil
}

// Decided records a person's decision. An approved call's own events are stored with it, under the same request.
type Decided struct {
	Number   int            `json:"number" doc:"Of the line, from 1"`
	Approved bool           `json:"approved"`
	Result   *domain.Sealed `json:"result,omitempty"`
	Sources  []string       `json:"sources,omitempty"`
}

// Apply implements domain.Event.
func (e Decided) Apply(s *State, env domain.Env) {
	line := &s.Lines[e.Number-1]
	if line.Standing = Declined; e.Approved {
		line.Standing, line.Result = Approved, e.Result
	}
	s.Sources = append(s.Sources, e.Sources...)
	s.hear(env)
}

// Halt hands the conversation back to the person, if it is given a reason.
type Halt Halted

// Decide implements domain.Command.
func (c Halt) Decide(*State, domain.Env) ([]event, error) {
	if c.Trouble == "" {
		return nil, nil
	}
	return []event{Halted(c)}, nil
}

// Halted records why the Architect could not go on.
type Halted struct {
	Trouble string `json:"trouble"`
}

// Apply implements domain.Event.
func (e Halted) Apply(s *State, _ domain.Env) { s.Status, s.Trouble = Idle, e.Trouble }
