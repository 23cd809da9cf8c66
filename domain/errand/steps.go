package errand

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/model"
)

// Claim takes the sole right to make the next calls, one for each claim.
type Claim []model.Claim

// Decide implements domain.Command.
func (c Claim) Decide(s *State, _ domain.Env) ([]event, error) {
	switch claimable := s.Claimable(); {
	case len(c) == 0:
		return nil, nil
	case len(c) > len(claimable):
		return nil, domain.Conflict.Errorf("not_due", "these calls are not waiting to be claimed")
	default:
		return []event{Claimed{Calls: claimable[:len(c)], Claims: c}}, nil
	}
}

// Claimed records calls that are about to be made.
type Claimed struct {
	Calls  []int         `json:"calls" doc:"The groups from 0, and then the call that writes"`
	Claims []model.Claim `json:"claims" doc:"One for each call"`
}

// Apply implements domain.Event.
func (e Claimed) Apply(s *State, _ domain.Env) {
	for i, call := range e.Calls {
		s.Claims[call] = e.Claims[i]
	}
}

// Outcome is how one call went.
type Outcome struct {
	Call    int            `json:"call"`
	Reply   *domain.Sealed `json:"reply,omitempty" doc:"Absent if there was trouble"`
	Bill    model.Bill     `json:"bill"`
	Trouble string         `json:"trouble,omitempty"`
	Fatal   bool           `json:"fatal,omitempty" doc:"No later call can work either"`
}

// Record closes claims with their outcomes. One that is already closed is left alone, so a recording can be tried again.
type Record []Outcome

// Decide implements domain.Command.
func (c Record) Decide(s *State, env domain.Env) ([]event, error) {
	var answered Answered
	var stop Stop
	for _, outcome := range c {
		if _, open := s.Claims[outcome.Call]; open && !slices.ContainsFunc(answered.Outcomes, func(o Outcome) bool { return o.Call == outcome.Call }) {
			if answered.Outcomes = append(answered.Outcomes, outcome); outcome.Fatal {
				stop.Reason = cmp.Or(stop.Reason, outcome.Trouble)
			}
		}
	}
	if len(answered.Outcomes) == 0 {
		return nil, nil
	}
	stopped, err := stop.Decide(s, env)
	return append([]event{answered}, stopped...), err
}

// Answered records the outcomes of calls.
type Answered struct {
	Outcomes []Outcome `json:"outcomes"`
}

// Apply implements domain.Event.
func (e Answered) Apply(s *State, _ domain.Env) {
	for _, outcome := range e.Outcomes {
		delete(s.Claims, outcome.Call)
		s.Outcomes[outcome.Call], s.Bill = outcome, s.Bill.Plus(outcome.Bill)
	}
}

// Stop gives the request up, if it has a reason. Calls under way are still recorded, and charged.
type Stop Stopped

// Decide implements domain.Command.
func (c Stop) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Reason == "" || s.Result != nil || s.Stopped != "" {
		return nil, nil
	}
	return []event{Stopped(c)}, nil
}

// Stopped records why nothing will come of the request.
type Stopped struct {
	Reason string `json:"reason"`
}

// Apply implements domain.Event.
func (e Stopped) Apply(s *State, _ domain.Env) { s.Stopped = e.Reason }

// Finish ends a complete request. Its Bill is ignored.
type Finish Finished

// Decide implements domain.Command.
func (c Finish) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Bill = s.Bill; s.Result != nil || !s.Complete() {
		return nil, nil
	}
	return []event{Finished(c)}, nil
}

// Finished records what came of a request, and its whole cost.
type Finished struct {
	Report   *domain.Sealed `json:"report,omitempty"`
	Read     int            `json:"answers_read"`
	Proposed int            `json:"proposed"`
	Recorded int            `json:"recorded"`
	Refused  []string       `json:"refused,omitempty" doc:"The code of each refusal"`
	Trouble  string         `json:"trouble,omitempty" doc:"Why nothing came of it"`
	model.Bill
}

// Apply implements domain.Event.
func (e Finished) Apply(s *State, _ domain.Env) { s.Result = &e }
