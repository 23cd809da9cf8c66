package projections

import (
	"context"
	"time"

	"pawl/domain/run"
)

// notable lists the runs that there is something to learn from, so that finding them reads no others.
const notableSchema = `
CREATE TABLE notable (workspace TEXT, playbook TEXT, interest INTEGER, at INTEGER, id TEXT, PRIMARY KEY (workspace, playbook, interest, at, id)) WITHOUT ROWID;
`

func projectNotable(b *batch, workspace string, before, after run.Story) {
	was, now := before.Interest(), after.Interest()
	if was != now && was != run.Unremarkable {
		b.exec("DELETE FROM notable WHERE workspace = ? AND playbook = ? AND interest = ? AND at = ? AND id = ?", workspace, after.Run.Playbook, was, after.Run.At, after.Run.Run)
	}
	if was != now && now != run.Unremarkable {
		b.exec("INSERT INTO notable VALUES (?, ?, ?, ?, ?)", workspace, after.Run.Playbook, now, after.Run.At, after.Run.Run)
	}
}

// Notable visits a playbook's runs of one interest since a time, newest first, until visit has had enough.
func (r *Runs) Notable(ctx context.Context, book Book, interest run.Interest, since time.Time, visit func(run.Story) (more bool, err error)) error {
	const query = "SELECT " + rowColumns + ` FROM notable n CROSS JOIN runs r ON r.workspace = n.workspace AND r.id = n.id
		WHERE n.workspace = ? AND n.playbook = ? AND interest = ? AND at >= ? ORDER BY at DESC, n.id DESC`
	return r.db.each(ctx, query, []any{book.Workspace, book.Name, interest, since.UnixMilli()}, func(scan func(...any) error) error {
		var found row
		if err := scan(found.fields()...); err != nil {
			return err
		}
		story, err := found.story()
		if err != nil {
			return err
		}
		if more, err := visit(story); more || err != nil {
			return err
		}
		return errEnough
	})
}
