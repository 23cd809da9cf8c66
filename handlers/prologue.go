package handlers

import (
	"time"

	"pawl/domain"
	"pawl/projections"
)

// prologue is the events that a stream is taken to start with while it has none.
// They are read as if they were stored, and are stored with the stream's first write.
type prologue[S any] struct {
	events   []domain.Event[S]
	snapshot *projections.Snapshot
}

func newPrologue[S any](machine domain.Machine[S], events []domain.Event[S], at time.Time) *prologue[S] {
	state := machine.Empty()
	for _, event := range events {
		machine.Apply(state, event, domain.Env{Now: at, Actor: domain.Pawl})
	}
	return &prologue[S]{events, &projections.Snapshot{State: state}}
}

// opening returns the stream's prologue at a moment, or nil.
func (i instance[S]) opening(moment projections.Moment) *prologue[S] {
	if i.prologue == nil {
		return nil
	}
	return i.prologue(i, moment)
}

// begin gathers the prologue, if the state was read from one and the Tx is about to add to it.
func (i instance[S]) begin() error {
	p := i.pending()
	if !p.implied {
		return nil
	}
	p.state, p.implied = i.machine.Empty(), false
	opening := i.opening(projections.Moment{})
	if opening == nil { // it was there a moment ago, so its load has failed
		return i.tx.err
	}
	for _, event := range opening.events {
		if err := i.gather(event, domain.Env{Now: i.tx.env.Now, Actor: domain.Pawl}); err != nil {
			return err
		}
	}
	return nil
}
