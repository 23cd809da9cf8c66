package projections

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"pawl/domain"
	"pawl/domain/trail"
	"pawl/eventstore"
)

// Each runner keeps every workspace's tip, so that a checkpoint reads no history.
const tipsSchema = `
CREATE TABLE tips (workspace TEXT PRIMARY KEY, count INTEGER NOT NULL, sum BLOB NOT NULL) WITHOUT ROWID;
`

const selectTip = "SELECT count, sum FROM tips WHERE workspace = ?"

func extendTips(b *batch, entries []eventstore.Entry) {
	tips := map[string]trail.Tip{}
	for _, entry := range entries {
		tip, known := tips[entry.Workspace()]
		if sum := []byte(nil); !known && b.find(selectTip, []any{entry.Workspace()}, &tip.Count, &sum) {
			copy(tip.Sum[:], sum)
		}
		tips[entry.Workspace()] = tip.Next(entry.Position, entry.Subject, entry.Hash)
	}
	for workspace, tip := range tips {
		b.exec("INSERT OR REPLACE INTO tips VALUES (?, ?, ?)", workspace, tip.Count, tip.Sum[:])
	}
}

// Tip sums up a workspace's entries in the read models.
func (r *Runner) Tip(ctx context.Context, workspace string) (tip trail.Tip, err error) {
	var sum []byte
	err = r.db.each(ctx, selectTip, []any{workspace}, func(scan func(...any) error) error { return scan(&tip.Count, &sum) })
	copy(tip.Sum[:], sum)
	return tip, err
}

// Mark is the last entry in the read models.
func (r *Runner) Mark() eventstore.Mark { return r.progress.Load().Mark }

// SavedMarks reads how far the read models in a folder had come, and changes nothing.
// A file that is missing or unreadable has come nowhere.
func SavedMarks(ctx context.Context, dir string) (decisions, runs eventstore.Mark) {
	read := func(name string) (mark eventstore.Mark) {
		path := filepath.Join(dir, name)
		_, missing := os.Stat(path)
		db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?mode=ro")
		if err == nil {
			defer db.Close()
		}
		if errors.Join(missing, err) == nil {
			_ = db.QueryRowContext(ctx, "SELECT position, hash FROM mark").Scan(&mark.Position, &mark.Hash)
		}
		return mark
	}
	return read("decisions.db"), read("runs.db")
}

// JobsBefore lists a workspace's comparisons and conversations with the Architect that started before a time.
func (d *Decisions) JobsBefore(ctx context.Context, workspace string, before time.Time) ([]string, error) {
	return collect(ctx, d.db, only[string], `SELECT id FROM comparisons WHERE workspace = ?1 AND started < ?2
		UNION ALL SELECT id FROM conversations WHERE workspace = ?1 AND started < ?2`, workspace, before.UnixNano())
}

// LastCommand returns a stream's events from the last command, up to a position, that caused an event of some type.
func (d *Decisions) LastCommand(ctx context.Context, stream domain.Stream, eventType string, through uint64) ([]Event, error) {
	return collect(ctx, d.db, func(e *Event) []any { return []any{&e.Position, (*[]byte)(&e.JSON)} }, `
		SELECT position, body FROM events WHERE subject = ?1 AND CAST(body AS TEXT) ->> 'request' = (
			SELECT CAST(body AS TEXT) ->> 'request' FROM events WHERE subject = ?1 AND type = ?2 AND position <= ?3 ORDER BY position DESC LIMIT 1)
		ORDER BY position`, eventstore.Subject(stream), eventType, through)
}
