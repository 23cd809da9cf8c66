package projections

import (
	"context"

	"pawl/domain"
	"pawl/domain/architect"
	"pawl/domain/errand"
	"pawl/domain/evaluation"
	"pawl/domain/playbook"
	"pawl/eventstore"
)

// derived_keys says which jobs' keys must go when another key does. bindings says which playbooks serve a skill, a context file or a knowledge base.
const lineageSchema = `
CREATE TABLE derived_keys (workspace TEXT, source TEXT, name TEXT, PRIMARY KEY (workspace, source, name)) WITHOUT ROWID;
CREATE TABLE bindings (workspace TEXT, playbook TEXT, resource TEXT, PRIMARY KEY (workspace, playbook, resource)) WITHOUT ROWID;
CREATE INDEX bindings_by_resource ON bindings (workspace, resource);
`

// projectLineage reads a job's sources once, when its stream is new.
func projectLineage(b *batch, stream domain.Stream, state any, isNew bool) {
	derive := func(text *domain.Sealed, sources []string) {
		for i := 0; isNew && text != nil && i < len(sources); i++ {
			b.exec("INSERT OR IGNORE INTO derived_keys VALUES (?, ?, ?)", stream.Workspace, eventstore.KeyName(domain.Sealed{Key: sources[i]}), eventstore.KeyName(*text))
		}
	}
	switch s := state.(type) {
	case *architect.State:
		isNew = true // it gains sources as it goes
		derive(&s.Lines[0].Text, s.Sources)
	case *errand.State:
		derive(&s.Brief, s.Sources)
	case *evaluation.State:
		derive(s.Plan.Variants, s.Plan.Sources)
		if s.Plan.Draft != nil {
			derive(&s.Plan.Draft.Text, s.Plan.Sources)
		}
	case *playbook.State:
		b.exec("DELETE FROM bindings WHERE workspace = ? AND playbook = ?", stream.Workspace, stream.ID)
		for _, environment := range s.Environments {
			for _, id := range s.Versions[environment.Version-1].Content.Dependencies() {
				b.exec("INSERT OR IGNORE INTO bindings VALUES (?, ?, ?)", stream.Workspace, stream.ID, id)
			}
		}
	}
}

// DerivedKeys names the keys of the jobs that read text under some keys, and of those that read theirs in turn.
func (d *Decisions) DerivedKeys(ctx context.Context, workspace string, names []string) ([]string, error) {
	return collect(ctx, d.db, only[string], `WITH RECURSIVE derived (name) AS (
		SELECT name FROM derived_keys WHERE workspace = ?1 AND source IN (SELECT value FROM json_each(?2))
		UNION SELECT k.name FROM derived d JOIN derived_keys k ON k.workspace = ?1 AND k.source = d.name)
		SELECT name FROM derived`, workspace, list(names))
}

// Binding names the playbooks that have an environment which serves a skill, a context file or a knowledge base.
func (d *Decisions) Binding(ctx context.Context, workspace, id string) ([]string, error) {
	return collect(ctx, d.db, only[string], "SELECT playbook FROM bindings WHERE workspace = ? AND resource = ? ORDER BY playbook", workspace, id)
}
