package playbook

import "pawl/domain"

// Cancel gives up the check or shadow test under way.
type Cancel struct{}

// Decide implements domain.Command.
func (Cancel) Decide(s *State, env domain.Env) ([]event, error) {
	events := s.cancel(env.Actor.Name+" asked for that", 0)
	if len(events) == 0 && s.Rewrite != nil {
		return nil, domain.Conflict.Errorf("rewrite_in_progress", "the writer has already been called: cancel again once its candidate is in the shadow test")
	}
	return events, nil
}

// cancel returns the events that drop a check under way, a rewrite not yet paid
// for, and the candidate under test unless it is the one to keep.
func (s *State) cancel(why string, keep int) []event {
	var events []event
	if s.Testing != 0 && s.Testing != keep {
		events = append(events, VersionRetired{Version: s.Testing, Outcome: "Its shadow test was cancelled, because " + why + "."})
	}
	if s.Checking != nil {
		events = append(events, CheckFinished{Finding{Evaluation: s.Checking.Evaluation, Version: s.Checking.Version, Health: Cancelled, Summary: "The check was cancelled, because " + why + "."}})
	}
	if s.Rewrite != nil && s.Rewrite.Claim == nil {
		events = append(events, RewriteEnded{Trouble: why})
	}
	return events
}
