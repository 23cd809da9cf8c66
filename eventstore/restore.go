package eventstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"pawl/domain"
)

// While a restore is under way a key of this name exists, so that half a history is never opened.
const (
	restoreWorkspace = "_"
	restoreMarker    = "restoring"
)

// Restorer fills an empty store with a history. Every entry returns to the position that it had.
type Restorer struct {
	store   *Store
	bundler *bundler
	cut     uint64 // the last pack without text, until the run log has been moved past it

	log     *Log // where the batch goes
	batch   []Entry
	pending int // its bytes
}

// Restore begins a restore, or refuses a store that holds anything.
func (s *Store) Restore(ctx context.Context) (*Restorer, error) {
	h, err := s.History(ctx, "")
	if err != nil {
		return nil, err
	}
	if h.decisions > 0 || h.runs > 0 || h.cut > 0 || len(h.Keys) > 0 {
		return nil, domain.Invalid.Errorf("store_not_empty", "this store already holds a history, which a restore never overwrites")
	}
	_, err = s.Keys.Key(ctx, restoreWorkspace, restoreMarker)
	return &Restorer{store: s, bundler: &bundler{log: s.Runs.remains}}, err
}

func (s *Store) refuseHalfRestored(ctx context.Context) error {
	marker, err := s.Keys.Refs(ctx, restoreWorkspace, restoreMarker)
	if len(marker) > 0 {
		return errors.New("a restore into this store has not finished: if it was cut short, delete the store and restore again")
	}
	return err
}

// Key restores a key.
func (r *Restorer) Key(ctx context.Context, key StoredKey) error {
	_, err := r.store.Keys.js.Publish(ctx, keyName{key.Workspace, key.Name}.subject(), key.Secret)
	return err
}

// Decision restores the next event.
func (r *Restorer) Decision(ctx context.Context, entry Entry) error {
	return r.add(ctx, r.store.Decisions, entry)
}

// Pack restores the next pack of runs.
func (r *Restorer) Pack(ctx context.Context, entry Entry) error {
	if entry.Cut {
		r.cut = entry.Position
		return r.bundler.add(ctx, entry)
	}
	if err := r.passCut(ctx); err != nil {
		return err
	}
	return r.add(ctx, r.store.Runs.Log, entry)
}

func (r *Restorer) passCut(ctx context.Context) error {
	if r.cut == 0 {
		return nil
	}
	defer func() { r.cut = 0 }()
	return r.store.Runs.purge(ctx, r.bundler, r.cut)
}

// add gathers entries, so that many share one sync.
func (r *Restorer) add(ctx context.Context, log *Log, entry Entry) error {
	if log != r.log || len(r.batch) == maxBatch/2 || r.pending+len(entry.Data) > maxDelivery {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	r.log, r.batch, r.pending = log, append(r.batch, entry), r.pending+len(entry.Data)
	return nil
}

func (r *Restorer) flush(ctx context.Context) error {
	if len(r.batch) == 0 {
		return nil
	}
	position, err := r.log.Append(ctx, r.batch, nil)
	if want := r.batch[len(r.batch)-1].Position; err == nil && position != want {
		err = fmt.Errorf("%w: the entry of position %d in %s would be restored to %d", ErrDamaged, want, r.log.name, position)
	}
	r.batch, r.pending = nil, 0
	return err
}

// Finish stores what is left, and lets the store be opened.
func (r *Restorer) Finish(ctx context.Context) error {
	if err := cmp.Or(r.passCut(ctx), r.flush(ctx)); err != nil {
		return err
	}
	_, err := r.store.Keys.Destroy(ctx, restoreWorkspace, restoreMarker)
	return err
}
