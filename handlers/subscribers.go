package handlers

import (
	"cmp"

	"pawl/domain/access"
	"pawl/eventstore"
	"pawl/projections"
)

// Subscriber returns what the holder of a secret may be sent over NATS: their
// workspace's events, less those of the state machines that take an admin.
func (s *Service) Subscriber(secret string) (eventstore.Subscriber, error) {
	call, err := s.Authenticate(secret)
	if err = cmp.Or(err, s.Decisions.Halted(), call.Caller.Require(access.Consume)); err != nil {
		return eventstore.Subscriber{}, err
	}
	if len(call.Caller.Key.Playbooks) > 0 { // a subject does not say which playbook an event concerns
		return eventstore.Subscriber{}, access.ErrOutOfScope
	}
	subscriber := eventstore.Subscriber{Key: call.Caller.Key.ID, Workspace: call.Caller.Workspace}
	for _, machine := range projections.Machines {
		if guardedEvents[machine.Name] != access.Manage {
			subscriber.Machines = append(subscriber.Machines, machine.Name)
		}
	}
	return subscriber, nil
}
