// Package request is the state machine of one idempotency key: it remembers
// the first result, in the same append as the events that produced it.
package request

import "pawl/domain"

// Machine is one idempotency key of one caller.
var Machine = domain.NewMachine("request", map[string]domain.Event[State]{"answered": Answered{}})

// State holds the first answer, once there is one.
type State struct {
	First *Answered
}

// Clone returns an independent copy.
func (s State) Clone() State { return s }

// Answer records the first result.
type Answer Answered

// Decide implements domain.Command.
func (c Answer) Decide(*State, domain.Env) ([]domain.Event[State], error) {
	return []domain.Event[State]{Answered(c)}, nil
}

// Answered records the result of a request that carried an idempotency key.
type Answered struct {
	Operation string   `json:"operation"`
	Input     string   `json:"input" doc:"A keyed hash of the request"`
	Result    []byte   `json:"result" doc:"Encrypted under the caller's own secret, since it may hold a new key"`
	Sources   []string `json:"sources,omitempty" doc:"The keys of the text that the request read. The result is encrypted under each in turn, so it is erased with any"`
}

// Apply implements domain.Event.
func (e Answered) Apply(s *State, _ domain.Env) { s.First = &e }
