package projections

import (
	"context"
	"time"

	"pawl/domain"
)

const dueSchema = `
CREATE TABLE due (workspace TEXT, machine TEXT, id TEXT, task TEXT, at INTEGER NOT NULL, PRIMARY KEY (workspace, machine, id, task)) WITHOUT ROWID;
CREATE INDEX due_by_time ON due (at);
`

func projectDue(b *batch, stream domain.Stream, state any) {
	debtor, ok := state.(domain.Debtor)
	if !ok {
		return
	}
	b.exec("DELETE FROM due WHERE workspace = ? AND machine = ? AND id = ?", stream.Workspace, stream.Machine, stream.ID)
	for _, work := range debtor.Due() {
		b.exec("INSERT INTO due VALUES (?, ?, ?, ?, ?)", stream.Workspace, stream.Machine, stream.ID, work.Task, work.At.UnixNano())
	}
}

// Job is work that one instance of a state machine owes.
type Job struct {
	Workspace, ID, Task string
}

// Due lists the work that is owed by a time, oldest first.
func (d *Decisions) Due(ctx context.Context, by time.Time) ([]Job, error) {
	defer d.awaitMemory() // or a worker could take up a job whose state it cannot see yet
	return collect(ctx, d.db, func(j *Job) []any { return []any{&j.Workspace, &j.ID, &j.Task} },
		"SELECT workspace, id, task FROM due WHERE at <= ? ORDER BY at", by.UnixNano())
}
