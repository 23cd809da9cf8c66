package projections

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/architect"
	"pawl/domain/budget"
	"pawl/domain/dataset"
	"pawl/domain/errand"
	"pawl/domain/evaluation"
	"pawl/domain/installation"
	"pawl/domain/knowledge"
	"pawl/domain/notice"
	"pawl/domain/playbook"
	"pawl/domain/request"
	"pawl/domain/resource"
	"pawl/domain/session"
	"pawl/domain/suggestion"
	"pawl/domain/suite"
	"pawl/domain/topic"
	"pawl/domain/trail"
	"pawl/domain/workspace"
	"pawl/eventstore"
)

// Machines is every state machine that writes to the decision log.
var Machines = []*domain.Definition{
	access.Machine.Definition,
	architect.Machine.Definition,
	errand.Machine.Definition,
	budget.Machine.Definition,
	dataset.Machine.Definition,
	evaluation.Machine.Definition,
	installation.Machine.Definition,
	knowledge.Machine.Definition,
	knowledge.ShelfMachine.Definition,
	notice.Machine.Definition,
	notice.InboxMachine.Definition,
	notice.WebhooksMachine.Definition,
	playbook.Machine.Definition,
	request.Machine.Definition,
	resource.Machine.Definition,
	session.Machine.Definition,
	suggestion.Machine.Definition,
	suite.Machine.Definition,
	topic.Machine.Definition,
	trail.Machine.Definition,
	workspace.Machine.Definition,
}

// Decisions is the read models of the decision log.
type Decisions struct {
	*Runner
	machines    map[string]*domain.Definition
	states      stateCache
	credentials credentials
	catalogues  catalogues
}

// OpenDecisions opens the read models in a folder. They follow the log once Run is called.
func OpenDecisions(ctx context.Context, dir string, log *eventstore.Log) (*Decisions, error) {
	d := &Decisions{machines: map[string]*domain.Definition{}}
	for _, machine := range Machines {
		d.machines[machine.Name] = machine
	}
	var err error
	d.Runner, err = openRunner(ctx, "decisions", filepath.Join(dir, "decisions.db"), eventsSchema+dueSchema+noticesSchema+directorySchema+comparisonsSchema+conversationsSchema+lineageSchema+sessionsSchema+shelvesSchema, log, d.project)
	if err != nil {
		return nil, err
	}
	if err := d.loadCredentials(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// project keeps each event, folds it into its stream's state, and derives the other read models from that state.
func (d *Decisions) project(ctx context.Context, b *batch, entries []eventstore.Entry) (func(), error) {
	touched, isNew := map[domain.Stream]*Snapshot{}, map[domain.Stream]bool{}
	var shelved []domain.Stream
	for _, entry := range entries {
		envelope, err := unwrap(entry)
		if err != nil {
			return nil, err
		}
		stream := envelope.Stream()
		machine := d.machines[stream.Machine]
		if machine == nil {
			return nil, damaged(entry.Position, fmt.Errorf("this version of Pawl does not know the event type %s", envelope.Type))
		}
		if eventstore.Subject(stream) != entry.Subject { // the hash does not cover the subject
			return nil, damaged(entry.Position, errors.New("it is filed under another stream's subject"))
		}
		if touched[stream] == nil {
			before, err := d.Snapshot(ctx, stream)
			if err != nil {
				return nil, err
			}
			touched[stream], isNew[stream] = before.fork(machine), before.Position == 0
		}
		if err := touched[stream].apply(machine, entry, envelope); err != nil {
			return nil, err
		}
		projectNotice(b, stream, entry.Position, touched[stream].State)
		if projectEvent(b, entry, envelope); projectShelf(b, stream, touched[stream].State) {
			delete(touched, stream) // no decision reads it, so it takes no room among the states
			shelved = append(shelved, stream)
		}
	}
	for stream, snapshot := range touched {
		projectDue(b, stream, snapshot.State)
		projectDirectory(b, stream, snapshot.State)
		projectComparison(b, stream, snapshot.State)
		projectConversation(b, stream, snapshot.State)
		projectSession(b, stream, snapshot.State)
		projectLineage(b, stream, snapshot.State, isNew[stream])
	}
	return func() {
		d.states.put(touched, shelved...)
		for stream, snapshot := range touched {
			d.credentials.project(stream, snapshot.State)
		}
	}, nil
}

func unwrap(entry eventstore.Entry) (envelope eventstore.Envelope, err error) {
	if err := json.Unmarshal(entry.Data, &envelope); err != nil {
		return envelope, damaged(entry.Position, err)
	}
	return envelope, nil
}
