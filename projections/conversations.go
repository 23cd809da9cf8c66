package projections

import (
	"context"

	"pawl/domain"
	"pawl/domain/architect"
)

const conversationsSchema = `
CREATE TABLE conversations (workspace TEXT, id TEXT, owner TEXT NOT NULL, started INTEGER NOT NULL, PRIMARY KEY (workspace, id)) WITHOUT ROWID;
CREATE INDEX conversations_by_owner ON conversations (workspace, owner, started, id);
`

func projectConversation(b *batch, stream domain.Stream, state any) {
	if s, ok := state.(*architect.State); ok {
		b.exec("INSERT OR IGNORE INTO conversations VALUES (?, ?, ?, ?)", stream.Workspace, stream.ID, s.Owner, s.Started.UnixNano())
	}
}

// Conversations lists someone's conversations with the Architect that started before another, newest first.
func (d *Decisions) Conversations(ctx context.Context, workspace, owner, before string, limit int) ([]string, error) {
	return collect(ctx, d.db, only[string], `
		SELECT id FROM conversations WHERE workspace = ?1 AND owner = ?2
		AND (?3 = '' OR (started, id) < (SELECT started, id FROM conversations WHERE workspace = ?1 AND id = ?3))
		ORDER BY started DESC, id DESC LIMIT ?4`, workspace, owner, before, limit)
}
