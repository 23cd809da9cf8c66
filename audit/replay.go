package audit

import (
	"encoding/json"
	"errors"
	"fmt"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/evaluation"
	"pawl/domain/playbook"
	"pawl/eventstore"
	"pawl/projections"
)

// replay folds the streams that promotions and rollbacks rest on.
type replay struct {
	machines  map[string]*domain.Definition
	states    map[string]any  // by subject
	abandoned map[string]bool // damaged, or of no further use
}

func newReplay() *replay {
	r := &replay{machines: map[string]*domain.Definition{}, states: map[string]any{}, abandoned: map[string]bool{}}
	for _, machine := range projections.Machines {
		r.machines[machine.Name] = machine
	}
	return r
}

func (r *replay) abandon(e eventstore.Entry) {
	r.abandoned[e.Subject] = true
	delete(r.states, e.Subject)
}

func (r *replay) decode(e eventstore.Entry) (envelope eventstore.Envelope, event any, err error) {
	if err := json.Unmarshal(e.Data, &envelope); err != nil {
		return envelope, nil, err
	}
	switch machine := r.machines[envelope.Stream().Machine]; {
	case machine == nil:
		return envelope, nil, fmt.Errorf("this version of Pawl does not know the event type %.100s", envelope.Type)
	case eventstore.Subject(envelope.Stream()) != e.Subject || envelope.Type != e.Type: // the hash covers neither
		return envelope, nil, errors.New("it is filed under another stream or type than its own")
	default:
		event, err = machine.Decode(envelope.Type, envelope.Data)
		return envelope, event, err
	}
}

// decide decodes an event, and works it out again if it is a promotion or a rollback.
func (v *verifier) decide(e eventstore.Entry) (event any) {
	r := v.replay
	envelope, event, err := r.decode(e)
	if err != nil {
		v.find("unreadable", e, "%v", err)
		r.abandon(e)
		return nil
	}
	machine := r.machines[envelope.Stream().Machine]
	if r.abandoned[e.Subject] || machine != playbook.Machine.Definition && machine != evaluation.Machine.Definition {
		return event
	}
	// Apply trusts its events, and a forged one may name a version or a slot that is not there.
	defer func() {
		if recover() != nil {
			v.find("unfounded", e, "it cannot follow from the events before it")
			r.abandon(e)
		}
	}()
	if r.states[e.Subject] == nil {
		r.states[e.Subject] = machine.Empty()
	}
	if book, ok := r.states[e.Subject].(*playbook.State); ok {
		if err := v.recheck(book, event, envelope); err != nil {
			v.find("unfounded", e, "%v", err)
		}
	}
	machine.Apply(r.states[e.Subject], event, envelope.Env())
	if test, ok := r.states[e.Subject].(*evaluation.State); ok && (test.Plan.Ordinary() || !test.Plan.Compares()) {
		r.abandon(e) // only a shadow test promotes
	}
	return event
}

func (v *verifier) recheck(book *playbook.State, event any, envelope eventstore.Envelope) error {
	switch event := event.(type) {
	case playbook.CandidatePromoted:
		v.Promotions++
		candidate, err := book.Version(event.Version)
		if err != nil {
			return err
		}
		subject := eventstore.Subject(domain.Stream{Workspace: envelope.Stream().Workspace, Machine: evaluation.Machine.Name, ID: candidate.Evaluation})
		var recount *comparison.Result
		if test, ok := v.replay.states[subject].(*evaluation.State); ok && test.Finished && test.Plan.Versions[1] == event.Version {
			recount = test.Recount()
		}
		delete(v.replay.states, subject)
		return event.Recheck(recount)
	case playbook.VersionRolledBack:
		v.Rollbacks++
		return event.Recheck(book, envelope.Env())
	}
	return nil
}
