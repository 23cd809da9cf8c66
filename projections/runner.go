// Package projections folds the logs into read models, and answers queries from
// them. Decisions and runs each have a runner and a SQLite file of their own,
// so a backlog of runs never delays a decision.
package projections

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"pawl/domain"
	"pawl/eventstore"
)

const runnerSchema = `
CREATE TABLE mark (position INTEGER NOT NULL, hash TEXT NOT NULL);
INSERT INTO mark VALUES (0, '');
CREATE TABLE chains (subject TEXT PRIMARY KEY, number INTEGER NOT NULL, hash TEXT NOT NULL) WITHOUT ROWID;
`

// projector writes entries into a batch. It returns what to change in memory once that has committed.
type projector func(ctx context.Context, b *batch, entries []eventstore.Entry) (committed func(), err error)

// Runner keeps one database in step with one log. It owns order, position and change notices.
type Runner struct {
	name     string
	db       *database
	log      *eventstore.Log
	project  projector
	progress atomic.Pointer[progress]
	// commit is held from a commit until memory agrees with the database.
	commit sync.RWMutex
	// linger is how long entries may gather after a small transaction, unless awaited says that someone needs them.
	linger  time.Duration
	awaited chan struct{}
}

// progress is how far a runner has come. It is replaced, never changed.
type progress struct {
	eventstore.Mark
	trouble    error
	superseded chan struct{}
}

func openRunner(ctx context.Context, name, path, schema string, log *eventstore.Log, project projector) (*Runner, error) {
	db, err := openDatabase(ctx, path, runnerSchema+tipsSchema+schema)
	if err != nil {
		return nil, err
	}
	start := &progress{superseded: make(chan struct{})}
	if err := db.writer.QueryRowContext(ctx, "SELECT position, hash FROM mark").Scan(&start.Position, &start.Hash); err != nil {
		return nil, errors.Join(err, db.close())
	}
	r := &Runner{name: name, db: db, log: log, project: project, awaited: make(chan struct{}, 1)}
	// A log that has lost its tail has nothing to deliver, so it would look caught up.
	if err := log.Verify(ctx, start.Mark); errors.Is(err, eventstore.ErrDamaged) {
		start.trouble = err
	}
	r.progress.Store(start)
	return r, nil
}

// Close closes the database. Run must have returned.
func (r *Runner) Close() error { return r.db.close() }

// Run follows the log until the context ends, or for good if history is damaged.
// It outlasts a lost broker or a full disk by trying again.
func (r *Runner) Run(ctx context.Context, log *zap.Logger) {
	for {
		err := r.log.Follow(ctx, r.progress.Load().Mark, func(entries []eventstore.Entry) error {
			defer r.gather(entries)
			return r.apply(ctx, entries)
		})
		if ctx.Err() != nil {
			return
		}
		log.Error("projection stopped", zap.String("projection", r.name), zap.Error(err))
		r.advance(r.progress.Load().Mark, err)
		if errors.Is(err, eventstore.ErrDamaged) {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// gather lets the next transaction grow, since a small one costs mostly its commit.
func (r *Runner) gather(last []eventstore.Entry) {
	size := 0
	for _, entry := range last {
		size += len(entry.Data)
	}
	if r.linger > 0 && size < 256<<10 {
		select {
		case <-r.awaited:
		case <-time.After(r.linger):
		}
	}
}

func (r *Runner) advance(mark eventstore.Mark, trouble error) {
	close(r.progress.Swap(&progress{Mark: mark, trouble: trouble, superseded: make(chan struct{})}).superseded)
}

// apply projects entries in one transaction, together with the new position.
func (r *Runner) apply(ctx context.Context, entries []eventstore.Entry) error {
	ctx = context.WithoutCancel(ctx)
	tx, err := r.db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only matters when something else has failed
	b := &batch{tx: tx, statements: map[string]*sql.Stmt{}}
	if err := extendChains(b, entries); err != nil {
		return err
	}
	extendTips(b, entries)
	committed, err := r.project(ctx, b, entries)
	last := entries[len(entries)-1]
	b.exec("UPDATE mark SET position = ?, hash = ?", last.Position, last.Hash)
	if err = errors.Join(b.err, err); err != nil {
		return err
	}
	r.commit.Lock()
	defer r.commit.Unlock()
	if err := tx.Commit(); err != nil {
		return err
	}
	committed()
	r.advance(eventstore.Mark{Position: last.Position, Hash: last.Hash}, nil)
	return nil
}

// awaitMemory returns once memory agrees with whatever has been read from the database.
func (r *Runner) awaitMemory() {
	r.commit.RLock()
	defer r.commit.RUnlock()
}

// extendChains checks that each entry is the next link of its subject's chain.
func extendChains(b *batch, entries []eventstore.Entry) error {
	ends := map[string]eventstore.Link{}
	for _, entry := range entries {
		end, known := ends[entry.Subject]
		if !known {
			b.find("SELECT number, hash FROM chains WHERE subject = ?", []any{entry.Subject}, &end.Number, &end.Hash)
		}
		next := end.Next(entry.Data)
		if entry.Cut { // its bundle's chain has vouched for its body
			next.Hash = entry.Hash
		}
		if b.err == nil && next != entry.Link {
			return damaged(entry.Position, errors.New("it does not continue its hash chain"))
		}
		ends[entry.Subject] = entry.Link
	}
	for subject, end := range ends {
		b.exec("INSERT OR REPLACE INTO chains VALUES (?, ?, ?)", subject, end.Number, end.Hash)
	}
	return b.err
}

func damaged(position uint64, err error) error {
	return fmt.Errorf("%w at position %d: %w", eventstore.ErrDamaged, position, err)
}

// Position is that of the last entry in the read models.
func (r *Runner) Position() uint64 { return r.progress.Load().Position }

// Changed returns a channel that is closed at the next change. Take it before reading.
func (r *Runner) Changed() <-chan struct{} { return r.progress.Load().superseded }

// Halted refuses to answer from read models that damage has stopped for good.
func (r *Runner) Halted() error {
	if p := r.progress.Load(); p.trouble != nil && errors.Is(p.trouble, eventstore.ErrDamaged) {
		return r.stopped(p.trouble)
	}
	return nil
}

// Stumbling gives the reason why a runner that has failed, as on a full disk, has not caught up since.
func (r *Runner) Stumbling(ctx context.Context) error {
	if r.progress.Load().trouble == nil {
		return nil
	}
	return r.Sync(ctx)
}

func (r *Runner) stopped(cause error) error {
	return domain.Unavailable.Errorf("projection_stopped", "the read models of %s have stopped: %v", r.name, cause)
}

// Wait returns once the read models hold a position, or the runner has failed to get there.
func (r *Runner) Wait(ctx context.Context, position uint64) error {
	for fresh := false; ; fresh = true {
		p := r.progress.Load()
		switch {
		case p.trouble != nil && errors.Is(p.trouble, eventstore.ErrDamaged):
			return r.stopped(p.trouble)
		case p.Position >= position:
			return nil
		case p.trouble != nil && fresh: // an older failure may have passed
			return r.stopped(p.trouble)
		}
		select {
		case r.awaited <- struct{}{}:
		default:
		}
		select {
		case <-p.superseded:
		case <-ctx.Done():
			return domain.Unavailable.Errorf("projection_behind", "the read models of %s are behind: at position %d of %d", r.name, p.Position, position)
		}
	}
}

// Sync returns once the read models hold everything that any process had stored when it was called.
func (r *Runner) Sync(ctx context.Context) error {
	head, err := r.log.Head(ctx)
	if err != nil {
		return err
	}
	return r.Wait(ctx, head)
}

// Measure publishes how far the read models are behind the log.
func (r *Runner) Measure(metrics prometheus.Registerer) {
	options := prometheus.GaugeOpts{Name: "pawl_projection_lag", Help: "Positions that the read models are behind the log.", ConstLabels: prometheus.Labels{"projection": r.name}}
	metrics.MustRegister(prometheus.NewGaugeFunc(options, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		head, err := r.log.Head(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(head - min(head, r.Position()))
	}))
}
