package projections

import (
	"context"
	"math"
	"sync"
	"time"

	"pawl/domain"
	"pawl/eventstore"
)

// Snapshot is a stream's state after some event. It is shared, and never changed.
type Snapshot struct {
	State    any
	Position uint64 // of that event; 0 if the stream has none
	eventstore.Link

	weight int // the bytes of the events behind it
	memos  sync.Map
}

// Memo returns something derived from the state. It works it out again only when
// the stamp, which stands for whatever else it depends on, has changed.
func Memo[T any](s *Snapshot, key string, stamp int, derive func() (T, error)) (T, error) {
	if known, ok := s.memos.Load(key); ok && known.(*memo[T]).stamp == stamp {
		return known.(*memo[T]).value, nil
	}
	value, err := derive()
	if err == nil {
		s.memos.Store(key, &memo[T]{stamp, value})
	}
	return value, err
}

type memo[T any] struct {
	stamp int
	value T
}

// fork returns a copy that events may be applied to until it is shared.
func (s *Snapshot) fork(machine *domain.Definition) *Snapshot {
	return &Snapshot{State: machine.Clone(s.State), Position: s.Position, Link: s.Link, weight: s.weight}
}

func (s *Snapshot) apply(machine *domain.Definition, entry eventstore.Entry, envelope eventstore.Envelope) error {
	event, err := machine.Decode(envelope.Type, envelope.Data)
	if err != nil {
		return damaged(entry.Position, err)
	}
	machine.Apply(s.State, event, envelope.Env())
	s.Position, s.Link, s.weight = entry.Position, entry.Link, s.weight+len(entry.Data)
	return nil
}

// Moment is a point in history: a position, a time, or if neither is set the present.
type Moment struct {
	Position *uint64
	Time     time.Time
}

// Snapshot returns a stream's present state, from memory if it was used lately.
func (d *Decisions) Snapshot(ctx context.Context, stream domain.Stream) (*Snapshot, error) {
	if snapshot := d.states.get(stream); snapshot != nil {
		return snapshot, nil
	}
	// The long fold holds no lock; the short one makes sure that what is cached is not stale.
	snapshot, err := d.SnapshotAt(ctx, stream, Moment{})
	if err != nil {
		return nil, err
	}
	d.commit.RLock()
	defer d.commit.RUnlock()
	if err := d.fold(ctx, stream, snapshot, Moment{}); err != nil {
		return nil, err
	}
	d.states.put(map[domain.Stream]*Snapshot{stream: snapshot})
	return snapshot, nil
}

// SnapshotAt replays a stream up to a moment.
func (d *Decisions) SnapshotAt(ctx context.Context, stream domain.Stream, moment Moment) (*Snapshot, error) {
	machine := d.machines[stream.Machine]
	snapshot := &Snapshot{State: machine.Clone(machine.Empty()), weight: emptyWeight + len(stream.ID)}
	return snapshot, d.fold(ctx, stream, snapshot, moment)
}

func (d *Decisions) fold(ctx context.Context, stream domain.Stream, snapshot *Snapshot, until Moment) error {
	last := uint64(math.MaxInt64)
	if until.Position != nil {
		last = min(last, *until.Position)
	}
	const query = "SELECT position, number, hash, body FROM events WHERE subject = ? AND position > ? AND position <= ? ORDER BY position"
	return d.db.each(ctx, query, []any{eventstore.Subject(stream), snapshot.Position, last}, func(scan func(...any) error) error {
		var entry eventstore.Entry
		if err := scan(&entry.Position, &entry.Number, &entry.Hash, &entry.Data); err != nil {
			return err
		}
		envelope, err := unwrap(entry)
		switch {
		case err != nil:
			return err
		case !until.Time.IsZero() && envelope.Time.After(until.Time):
			return errEnough
		}
		return snapshot.apply(d.machines[stream.Machine], entry, envelope)
	})
}

// maxCachedWeight bounds the states held in memory, by the size of their events.
const maxCachedWeight = 192 << 20

// emptyWeight is about what a stream with no events takes. Those are cached too: most playbooks have many.
const emptyWeight = 2 << 10

// stateCache holds present states. When it is full, arbitrary ones make way.
type stateCache struct {
	mu        sync.RWMutex
	snapshots map[domain.Stream]*Snapshot
	weight    int
}

func (c *stateCache) get(stream domain.Stream) *Snapshot {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.snapshots[stream]
}

// put stores states all at once, so that a reader who sees one command's effect on a stream sees it on the others.
// It forgets some that have changed, and are not worth keeping.
func (c *stateCache) put(snapshots map[domain.Stream]*Snapshot, forget ...domain.Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, stream := range forget {
		c.drop(stream)
	}
	for stream, snapshot := range snapshots {
		c.keep(stream, snapshot)
	}
}

func (c *stateCache) keep(stream domain.Stream, snapshot *Snapshot) {
	if c.snapshots == nil {
		c.snapshots = map[domain.Stream]*Snapshot{}
	}
	c.drop(stream)
	for other := range c.snapshots {
		if c.weight+snapshot.weight <= maxCachedWeight {
			break
		}
		c.drop(other)
	}
	c.snapshots[stream], c.weight = snapshot, c.weight+snapshot.weight
}

func (c *stateCache) drop(stream domain.Stream) {
	if old := c.snapshots[stream]; old != nil {
		c.weight -= old.weight
		delete(c.snapshots, stream)
	}
}
