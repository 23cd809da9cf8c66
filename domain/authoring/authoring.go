// Package authoring is the state machine of one request for a helper to write test cases.
//
//	requested -> [claimed ->] finished
package authoring

import (
	"time"

	"pawl/domain"
	"pawl/domain/model"
)

// Machine is one request.
var Machine = domain.NewMachine("authoring", map[string]event{
	"requested": Requested{},
	"claimed":   Claimed{},
	"finished":  Finished{},
})

type event = domain.Event[State]

// Task is the work that an unfinished request owes.
const Task = "author"

// State is how far a request has come.
type State struct {
	Request Requested
	At      time.Time
	Claim   *model.Claim
	Result  *Finished
}

// Clone returns an independent copy.
func (s State) Clone() State { return s }

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	if s.Result != nil {
		return nil
	}
	return []domain.Work{{Task: Task, At: s.At}}
}

// Request asks for cases.
type Request Requested

// Decide implements domain.Command.
func (c Request) Decide(*State, domain.Env) ([]event, error) { return []event{Requested(c)}, nil }

// Requested records what the helper will be shown, and the price that was agreed.
type Requested struct {
	Playbook string        `json:"playbook"`
	Dataset  string        `json:"dataset"`
	Model    string        `json:"model"`
	Brief    domain.Sealed `json:"brief" doc:"Sealed under the job's own key"`
	Runs     int           `json:"runs" doc:"How many rated runs the brief holds"`
	People   []string      `json:"people,omitempty" doc:"Pseudonyms. Erasing any of them destroys the job's key"`
	Quote    model.Quote   `json:"quote"`
}

// Apply implements domain.Event.
func (e Requested) Apply(s *State, env domain.Env) { s.Request, s.At = e, env.Now }

// Claim takes the sole right to call the helper.
type Claim Claimed

// Decide implements domain.Command.
func (c Claim) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Claim != nil || s.Result != nil {
		return nil, domain.Conflict.Errorf("not_due", "no cases are waiting to be written")
	}
	return []event{Claimed(c)}, nil
}

// Claimed records that the helper is being called.
type Claimed struct {
	model.Claim
}

// Apply implements domain.Event.
func (e Claimed) Apply(s *State, _ domain.Env) { s.Claim = &e.Claim }

// Finish ends a request.
type Finish Finished

// Decide implements domain.Command.
func (c Finish) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Result != nil {
		return nil, nil
	}
	return []event{Finished(c)}, nil
}

// Finished records what came of a request.
type Finished struct {
	Added   int    `json:"added"`
	Trouble string `json:"trouble,omitempty" doc:"Why there are no cases"`
	model.Bill
}

// Apply implements domain.Event.
func (e Finished) Apply(s *State, _ domain.Env) { s.Result = &e }
