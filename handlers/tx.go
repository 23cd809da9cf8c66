package handlers

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/google/uuid"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/domain/session"
	"pawl/eventstore"
	"pawl/projections"
)

// Ingest slows down once the read models are this many packs behind.
const maxPacksBehind = 64

// Tx is one attempt at an operation. It gathers events, which are stored together or not at all.
type Tx struct {
	Call
	ctx     context.Context //nolint:containedctx // a Tx lives for one call
	service *Service
	env     domain.Env
	request string // the request's id
	about   string // the playbook that it addresses
	session string // the session that its events are part of
	// moment, in a read, is when the state machines are read as of. Rights are always the present ones.
	moment projections.Moment
	// finishing says that a session is deciding its own batch, and so is not to be tended.
	finishing bool

	streams  map[domain.Stream]*pending
	entries  []eventstore.Entry
	gathered []gathered // the events of those entries that commands gave, for announce
	records  []byte
	ids      int
	// err is the first failure to load. Operations read on as if the stream were empty, and the pipeline reports it.
	err error
}

// pending is a stream as it will stand if the Tx commits.
type pending struct {
	state   any
	loaded  uint64 // the position that it was read at
	end     eventstore.Link
	implied bool // the state comes from a prologue that is not stored yet
}

func (tx *Tx) fresh() *Tx {
	next := *tx
	next.env = domain.Env{Now: tx.service.Now().UTC(), Actor: tx.Caller.Actor()}
	return &next
}

// scratch is a Tx for the same caller that reads afresh, and whose events are never stored.
func (tx *Tx) scratch() *Tx {
	next := tx.fresh()
	next.streams, next.entries, next.gathered, next.records, next.DryRun = nil, nil, nil, nil, true
	return next
}

// requestID is the same for every request with one idempotency key, and otherwise new.
func (tx *Tx) requestID() (string, error) {
	if tx.IdempotencyKey == "" {
		return uuid.Must(uuid.NewV7()).String(), nil
	}
	digest := eventstore.DerivedKey("request", tx.secret).Digest("key", tx.IdempotencyKey)
	return uuid.NewSHA1(uuid.Nil, []byte(digest)).String(), run.CheckLabel("Idempotency-Key", tx.IdempotencyKey)
}

// newID returns an id. A request that is repeated under its idempotency key gets the same ones again.
func (tx *Tx) newID() string {
	if tx.IdempotencyKey == "" {
		return uuid.Must(uuid.NewV7()).String()
	}
	tx.ids++
	return uuid.NewSHA1(uuid.MustParse(tx.request), []byte(strconv.Itoa(tx.ids))).String()
}

func (tx *Tx) sync() error {
	ctx, cancel := context.WithTimeout(tx.ctx, patience)
	defer cancel()
	return tx.service.Decisions.Sync(ctx)
}

// instance is one instance of a state machine, as a Tx sees it.
type instance[S any] struct {
	tx      *Tx
	machine domain.Machine[S]
	stream  domain.Stream
	// prologue, if set, says what the stream holds while nothing is stored in it.
	prologue func(instance[S], projections.Moment) *prologue[S]
}

func open[S any](tx *Tx, machine domain.Machine[S], workspace, id string) instance[S] {
	return instance[S]{tx: tx, machine: machine, stream: domain.Stream{Workspace: workspace, Machine: machine.Name, ID: id}}
}

// at returns the stored state at a moment, without what the Tx has gathered.
func (i instance[S]) at(moment projections.Moment) *projections.Snapshot {
	snapshot, _ := i.load(moment)
	return snapshot
}

// load is at, and reports whether the state is only a prologue.
func (i instance[S]) load(moment projections.Moment) (snapshot *projections.Snapshot, implied bool) {
	var err error
	if moment == (projections.Moment{}) {
		snapshot, err = i.tx.service.Decisions.Snapshot(i.tx.ctx, i.stream)
	} else {
		snapshot, err = i.tx.service.Decisions.SnapshotAt(i.tx.ctx, i.stream, moment)
	}
	if err != nil {
		i.tx.err = cmp.Or(i.tx.err, err)
		return &projections.Snapshot{State: new(S)}, false
	}
	if snapshot.Position == 0 {
		if opening := i.opening(moment); opening != nil {
			return opening.snapshot, true
		}
	}
	return snapshot, false
}

// await returns the stored state as soon as it is as wanted, or as it is after some seconds, 60 at most.
func await[S any](i instance[S], seconds float64, wanted func(*S) bool) *S {
	timeout := time.After(time.Duration(min(seconds, 60) * float64(time.Second)))
	for {
		changed := i.tx.service.Decisions.Changed()
		state := i.at(projections.Moment{}).State.(*S)
		if wanted(state) || seconds <= 0 || i.tx.err != nil {
			return state
		}
		select {
		case <-changed:
		case <-timeout:
			seconds = 0
		case <-i.tx.ctx.Done():
			return state
		}
	}
}

func (i instance[S]) pending() *pending {
	if i.tx.streams[i.stream] == nil {
		if i.tx.streams == nil {
			i.tx.streams = map[domain.Stream]*pending{}
		}
		snapshot, implied := i.load(i.tx.moment)
		i.tx.streams[i.stream] = &pending{state: snapshot.State, loaded: snapshot.Position, end: snapshot.Link, implied: implied}
	}
	return i.tx.streams[i.stream]
}

// state is the state with the Tx's own events applied. It must not be changed, and never changes.
func (i instance[S]) state() *S { return i.pending().state.(*S) }

// do decides commands in turn, and gathers their events.
func (i instance[S]) do(commands ...domain.Command[S]) error {
	for _, command := range commands {
		events, err := command.Decide(i.state(), i.tx.env)
		if err != nil {
			return err
		}
		if p := i.pending(); len(events) > 0 {
			if err := i.begin(); err != nil {
				return err
			}
			p.state = i.machine.Clone(p.state)
		}
		for _, event := range events {
			if err := i.gather(event, i.tx.env); err != nil {
				return err
			}
			i.tx.gathered = append(i.tx.gathered, gathered{i.stream, event})
		}
	}
	return nil
}

func (i instance[S]) gather(event domain.Event[S], env domain.Env) (err error) {
	envelope := eventstore.Envelop(i.stream, env)
	envelope.ID, envelope.Request, envelope.Playbook = uuid.Must(uuid.NewV7()).String(), i.tx.request, i.tx.about
	if envelope.Session = i.tx.session; i.machine.Name == session.Machine.Name {
		envelope.Playbook, envelope.Session = i.stream.ID, any(event).(interface{ SessionID() string }).SessionID()
	}
	if envelope.Type, envelope.Data, err = i.machine.Encode(event); err != nil {
		return err
	}
	// What is applied is what a replay will read, and an event that cannot be read back is never stored.
	stored, err := i.machine.Decode(envelope.Type, envelope.Data)
	if err != nil {
		return err
	}
	p := i.pending()
	i.machine.Apply(p.state, stored, env)
	entry, err := envelope.Entry(p.end)
	p.end, i.tx.entries = entry.Link, append(i.tx.entries, entry)
	return err
}

// commit stores what was gathered, and returns once this process's reads will see it.
func (tx *Tx) commit() error {
	if len(tx.records) > 0 {
		if err := tx.service.waitForRuns(tx.ctx, maxPacksBehind); err != nil {
			return err
		}
		if err := tx.service.Store.Runs.Pack(tx.Caller.Workspace, tx.records); err != nil {
			return err
		}
	}
	if len(tx.entries) == 0 {
		return nil
	}
	expect := map[string]uint64{}
	for stream, p := range tx.streams {
		expect[eventstore.Subject(stream)] = p.loaded
	}
	tx.ctx = context.WithoutCancel(tx.ctx) // a caller who hangs up must not leave the outcome in doubt
	position, err := tx.service.Store.Decisions.Append(tx.ctx, tx.entries, expect)
	if err == nil {
		ctx, cancel := context.WithTimeout(tx.ctx, patience)
		defer cancel()
		return tx.service.Decisions.Wait(ctx, position)
	}
	if !errors.Is(err, eventstore.ErrConflict) && tx.sync() == nil {
		// Only the acknowledgement may have been lost.
		if stored, _ := tx.service.Decisions.Holds(tx.ctx, tx.entries[0], expect[tx.entries[0].Subject]); stored {
			return nil
		}
	}
	return err
}
