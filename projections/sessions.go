package projections

import (
	"context"

	"pawl/domain"
	"pawl/domain/session"
)

const sessionsSchema = `
CREATE TABLE open_sessions (workspace TEXT, playbook TEXT, id TEXT NOT NULL, dataset TEXT NOT NULL, PRIMARY KEY (workspace, playbook)) WITHOUT ROWID;
`

func projectSession(b *batch, stream domain.Stream, state any) {
	if s, ok := state.(*session.State); ok {
		b.exec("DELETE FROM open_sessions WHERE workspace = ? AND playbook = ?", stream.Workspace, stream.ID)
		if open := s.Open(); open != nil {
			b.exec("INSERT INTO open_sessions VALUES (?, ?, ?, ?)", stream.Workspace, stream.ID, open.ID, open.Pin.Dataset)
		}
	}
}

// OpenSession is a session that has not finished.
type OpenSession struct {
	Playbook, ID, Dataset string
}

// OpenSessions lists a workspace's open sessions by playbook.
func (d *Decisions) OpenSessions(ctx context.Context, workspace string) ([]OpenSession, error) {
	return collect(ctx, d.db, func(s *OpenSession) []any { return []any{&s.Playbook, &s.ID, &s.Dataset} },
		"SELECT playbook, id, dataset FROM open_sessions WHERE workspace = ? ORDER BY playbook", workspace)
}

// PlaybookOf names the playbook of a session, open or not, or returns "".
func (d *Decisions) PlaybookOf(ctx context.Context, workspace, id string) (string, error) {
	names, err := collect(ctx, d.db, only[string], "SELECT playbook FROM events INDEXED BY events_by_session WHERE session = ? AND session != '' AND workspace = ? AND type = 'session.started'", id, workspace)
	return append(names, "")[0], err
}
