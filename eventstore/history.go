package eventstore

import (
	"context"
	"errors"

	"pawl/domain"
)

var errReadEnough = errors.New("read enough")

// Read visits the entries after one position and up to another.
func (l *Log) Read(ctx context.Context, after, through uint64, visit func(Entry) error) error {
	if after >= through {
		return nil
	}
	err := l.Follow(ctx, Mark{Position: after}, func(entries []Entry) error {
		for _, entry := range entries {
			if entry.Position <= through {
				if err := visit(entry); err != nil {
					return err
				}
			}
			if entry.Position >= through {
				return errReadEnough
			}
		}
		return nil
	})
	if errors.Is(err, errReadEnough) {
		return nil
	}
	return err
}

// History is the store as it stood at one moment, while writing goes on.
type History struct {
	Keys []StoredKey

	store                *Store
	decisions, runs, cut uint64
}

// History fixes a moment. Its keys are those of one workspace, or of all if that is empty.
//
// The order makes it whole. A removal is recorded before it is made, a decision follows
// the runs that it rests on, and a key is stored before anything is sealed under it.
func (s *Store) History(ctx context.Context, workspace string) (*History, error) {
	for {
		h := &History{store: s}
		destroyed, err := s.Keys.destroyed(ctx)
		if err != nil {
			return nil, err
		}
		if h.cut, _, err = s.Runs.cutEnd(ctx); err != nil {
			return nil, err
		}
		if h.decisions, err = s.Decisions.Head(ctx); err != nil {
			return nil, err
		}
		if h.runs, err = s.Runs.Head(ctx); err != nil {
			return nil, err
		}
		if h.Keys, err = s.Keys.list(ctx, workspace); err != nil {
			return nil, err
		}
		if since, err := s.Keys.destroyed(ctx); err != nil || since == destroyed {
			return h, err
		}
	}
}

// Decisions visits every event.
func (h *History) Decisions(ctx context.Context, visit func(Entry) error) error {
	return h.store.Decisions.Read(ctx, 0, h.decisions, visit)
}

// Runs visits every pack of runs.
func (h *History) Runs(ctx context.Context, visit func(Entry) error) error {
	return h.store.Runs.Read(ctx, 0, h.runs, func(entry Entry) error {
		if entry.Cut && entry.Position > h.cut {
			return domain.Unavailable.Errorf("history_moved", "retention removed text while the history was being read: try again")
		}
		return visit(entry)
	})
}
