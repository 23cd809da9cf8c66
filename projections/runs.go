package projections

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"pawl/domain/run"
	"pawl/eventstore"
)

// A row holds a run's records as they stand in the log, so its text is still sealed.
const runsSchema = `
CREATE TABLE runs (seq INTEGER PRIMARY KEY, workspace TEXT NOT NULL, id TEXT NOT NULL, alias TEXT, playbook TEXT, rating BLOB, run_text INTEGER, rating_text INTEGER, outcome BLOB, run BLOB);
CREATE INDEX runs_with_text ON runs (run_text) WHERE run_text IS NOT NULL;
CREATE INDEX ratings_with_text ON runs (rating_text) WHERE rating_text IS NOT NULL;
CREATE UNIQUE INDEX runs_by_id ON runs (workspace, id);
CREATE INDEX runs_by_alias ON runs (workspace, alias) WHERE alias IS NOT NULL;
CREATE INDEX runs_by_playbook ON runs (workspace, playbook);
CREATE TABLE stray_keys (workspace TEXT, id TEXT, name TEXT, person TEXT, PRIMARY KEY (workspace, id, name)) WITHOUT ROWID;
`

// Runs is the read models of the run log.
type Runs struct {
	*Runner
	mu    sync.Mutex
	voted map[Book]bool
}

// OpenRuns opens the read models in a folder. They follow the log once Run is called.
func OpenRuns(ctx context.Context, dir string, log *eventstore.Log) (*Runs, error) {
	r := &Runs{voted: map[Book]bool{}}
	var err error
	r.Runner, err = openRunner(ctx, "runs", filepath.Join(dir, "runs.db"), runsSchema+notableSchema+outcomesSchema+costsSchema+gapsSchema, log, r.project)
	if err == nil {
		r.linger = 10 * time.Millisecond
	}
	return r, err
}

func (r *Runs) project(ctx context.Context, b *batch, entries []eventstore.Entry) (func(), error) {
	voted, spent, cut := map[Book]bool{}, costs{}, false
	for _, entry := range entries {
		workspace := entry.Workspace()
		for pack := entry.Data; len(pack) > 0; {
			record, size, err := run.Next(pack)
			if err != nil {
				return nil, damaged(entry.Position, err)
			}
			stored := pack[:size]
			switch pack = pack[size:]; record.Kind {
			case run.Cut:
				projectCut(b, record.Through)
				cut = true
				continue
			case run.Searched:
				spent.add(workspace, record)
				continue
			case run.Missed:
				projectGap(b, workspace, record, stored, entry.Position)
				continue
			}
			before, after, err := projectRecord(b, workspace, record, stored, entry.Position)
			if err != nil {
				return nil, err
			}
			if projectNotable(b, workspace, before, after); projectOutcome(b, workspace, before, after) {
				voted[Book{workspace, after.Run.Playbook}] = true
			}
			if before.Run == nil && after.Run != nil {
				spent.add(workspace, after.Run)
			}
		}
	}
	spent.project(b)
	return func() {
		if cut {
			r.db.shrink(ctx)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		maps.Copy(r.voted, voted)
	}, nil
}

// projectRecord adds a record to its run's row, and returns the run's story before and after.
func projectRecord(b *batch, workspace string, record *run.Record, stored []byte, position uint64) (before, after run.Story, err error) {
	// Nearly every record is the first of a new run, and takes this one statement.
	if record.Kind == run.Reported && b.exec("INSERT OR IGNORE INTO runs (workspace, id, alias, playbook, run, run_text) VALUES (?, ?, nullif(?, ''), ?, ?, ?)",
		workspace, record.Run, record.Alias, record.Playbook, stored, textAt(record, position)) {
		return before, before.With(record), nil
	}
	var old row
	b.find("SELECT "+rowColumns+" FROM runs WHERE workspace = ? AND id = ?", []any{workspace, record.Run}, old.fields()...)
	if before, err = old.story(); err != nil {
		return before, before, err
	}
	after = before.With(record)
	projectStrayKeys(b, workspace, record, after.Run)
	if after == before {
		return before, after, nil
	}
	bytesOf := map[*run.Record][]byte{before.Run: old.run, before.Rating: old.rating, before.Outcome: old.outcome, record: stored}
	var playbook, alias *string
	if after.Run != nil {
		playbook, alias = &after.Run.Playbook, &after.Run.Alias
	}
	b.exec(`INSERT INTO runs (workspace, id, playbook, run, rating, outcome, alias) VALUES (?1, ?2, ?3, ?4, ?5, ?6, nullif(?7, ''))
		ON CONFLICT DO UPDATE SET playbook = ?3, run = ?4, rating = ?5, outcome = ?6, alias = excluded.alias`,
		workspace, record.Run, playbook, bytesOf[after.Run], bytesOf[after.Rating], bytesOf[after.Outcome], alias)
	noteText(b, workspace, record, position)
	return before, after, nil
}

// projectStrayKeys ties to a person the keys of comments that were sealed before their run was known.
func projectStrayKeys(b *batch, workspace string, record, reported *run.Record) {
	name := eventstore.KeyName(record.Sealed())
	if record.Kind == run.Rated && name != "" && (reported == nil || name != eventstore.KeyName(reported.Sealed())) {
		b.exec("INSERT OR IGNORE INTO stray_keys VALUES (?, ?, ?, NULL)", workspace, record.Run, name)
	}
	if reported != nil && reported.Person != "" {
		b.exec("UPDATE stray_keys SET person = ? WHERE workspace = ? AND id = ?", reported.Person, workspace, record.Run)
	}
}

// StrayKeys names the keys, other than their own, that a person's text is sealed under.
func (r *Runs) StrayKeys(ctx context.Context, workspace, person string) ([]string, error) {
	return collect(ctx, r.db, only[string], "SELECT name FROM stray_keys WHERE workspace = ? AND person = ?", workspace, person)
}

const rowColumns = "seq, run, rating, outcome"

type row struct {
	seq                  int64
	run, rating, outcome []byte
}

func (r *row) fields() []any { return []any{&r.seq, &r.run, &r.rating, &r.outcome} }

func (r *row) story() (story run.Story, err error) {
	for record, stored := range map[**run.Record][]byte{&story.Run: r.run, &story.Rating: r.rating, &story.Outcome: r.outcome} {
		if len(stored) > 0 && err == nil {
			*record, _, err = run.Next(stored)
		}
	}
	return story, err
}

// Story returns the records of the run with an id, or else of the last with that alias. They are all nil if there are none.
func (r *Runs) Story(ctx context.Context, workspace, id string) (run.Story, error) {
	const query = "SELECT " + rowColumns + " FROM runs WHERE workspace = ? AND "
	rows, err := collect(ctx, r.db, (*row).fields, query+"id = ?", workspace, id)
	if err == nil && (len(rows) == 0 || len(rows[0].run) == 0) {
		var aliased []row
		aliased, err = collect(ctx, r.db, (*row).fields, query+"alias = ? ORDER BY seq DESC LIMIT 1", workspace, id)
		rows = append(aliased, rows...)
	}
	if err != nil || len(rows) == 0 {
		return run.Story{}, err
	}
	return rows[0].story()
}

// Latest returns a page of a playbook's runs before a cursor, last reported
// first, and the cursor of the next page or 0.
func (r *Runs) Latest(ctx context.Context, book Book, before int64, limit int) (stories []run.Story, next int64, err error) {
	const query = "SELECT " + rowColumns + " FROM runs WHERE workspace = ? AND playbook = ? AND seq < ? ORDER BY seq DESC"
	var last row
	size := 0
	err = r.db.each(ctx, query, []any{book.Workspace, book.Name, before}, func(scan func(...any) error) error {
		if len(stories) == limit || size > maxPageBytes {
			next = last.seq
			return errEnough
		}
		if err := scan(last.fields()...); err != nil {
			return err
		}
		story, err := last.story()
		stories, size = append(stories, story), size+len(last.run)+len(last.rating)
		return err
	})
	return stories, next, err
}

// TakeVoted returns the playbooks that have had votes since it was last called.
func (r *Runs) TakeVoted() []Book {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer clear(r.voted)
	return slices.Collect(maps.Keys(r.voted))
}
