package projections

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/knowledge"
)

// Replaced documents keep their rows, so that a test can search an earlier revision.
// Each base also has a full-text table of its own, of its present passages, so
// that no base's ranking depends on another's words.
const shelvesSchema = `
CREATE TABLE bases (id INTEGER PRIMARY KEY, workspace TEXT, name TEXT, revision INTEGER NOT NULL, indexed INTEGER NOT NULL, UNIQUE (workspace, name));
CREATE TABLE documents (
	id INTEGER PRIMARY KEY, base INTEGER NOT NULL, name TEXT NOT NULL, heading TEXT NOT NULL,
	terms INTEGER NOT NULL, added INTEGER NOT NULL, removed INTEGER NOT NULL);
CREATE INDEX documents_by_name ON documents (base, name, removed);
CREATE TABLE passages (id INTEGER PRIMARY KEY, document INTEGER NOT NULL, text TEXT NOT NULL, vector BLOB);
CREATE INDEX passages_by_document ON passages (document);
/* terms ` + knowledge.TermsVersion + ` */
`

// projectShelf reports whether a state is a shelf. Each must be projected in its turn.
func projectShelf(b *batch, stream domain.Stream, state any) bool {
	shelf, ok := state.(*knowledge.Shelf)
	if !ok {
		return false
	}
	var base int64
	b.find("INSERT INTO bases VALUES (NULL, ?1, ?2, ?3, ?3) ON CONFLICT DO UPDATE SET revision = ?3, indexed = iif(?4, ?3, indexed) RETURNING id",
		[]any{stream.Workspace, shelf.Base, shelf.Revision, shelf.Embedding != nil}, &base)
	if shelf.Embedding != nil {
		b.exec("DELETE FROM passages WHERE document IN (SELECT id FROM documents WHERE base = ?)", base)
		b.exec("DELETE FROM documents WHERE base = ?", base)
		b.exec(ofBase(base, "CREATE VIRTUAL TABLE IF NOT EXISTS terms# USING fts5 (terms, content = '', tokenize = ascii)"))
		b.exec(ofBase(base, "CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary# USING fts5vocab (terms#, row)"))
		b.exec(ofBase(base, "INSERT INTO terms# (terms#) VALUES ('delete-all')"))
	}
	for _, name := range shelf.Removed {
		retire(b, base, shelf.Revision, name)
	}
	for _, document := range shelf.Documents {
		retire(b, base, shelf.Revision, document.Name)
	}
	shelve(b, base, shelf.Revision, shelf.Documents)
	return true
}

// ofBase fills in the names of a base's own tables.
func ofBase(base int64, query string) string {
	return strings.ReplaceAll(query, "#", fmt.Sprint("_", base))
}

func retire(b *batch, base int64, revision int, name string) {
	var document int64
	var texts map[int64]string
	if b.find("SELECT id FROM documents WHERE base = ? AND name = ? AND removed = 0", []any{base, name}, &document) {
		b.exec("UPDATE documents SET removed = ? WHERE id = ?", revision, document)
		b.find("SELECT json_group_object(CAST(id AS TEXT), text) FROM passages WHERE document = ? AND vector IS NULL", []any{document}, decoded{&texts})
	}
	for _, id := range slices.Sorted(maps.Keys(texts)) {
		b.exec(ofBase(base, "INSERT INTO terms# (terms#, rowid, terms) VALUES ('delete', ?, ?)"), id, strings.Join(knowledge.Terms(texts[id]), " "))
	}
}

func shelve(b *batch, base int64, revision int, documents []knowledge.Document) {
	var document, passage int64
	b.find("SELECT (SELECT coalesce(max(id), 0) FROM documents), (SELECT coalesce(max(id), 0) FROM passages)", nil, &document, &passage)
	index := ofBase(base, "INSERT INTO terms# (rowid, terms) VALUES (?, ?)")
	for _, d := range documents {
		length := 0
		document++
		for _, p := range d.Passages {
			passage++
			if b.exec("INSERT INTO passages VALUES (?, ?, ?, nullif(?, x''))", passage, document, p.Text, []byte(p.Vector)); p.Vector == nil {
				terms := knowledge.Terms(p.Text)
				length += len(terms)
				b.exec(index, passage, strings.Join(terms, " "))
			}
		}
		heading, _ := json.Marshal(d.Heading)
		b.exec("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, 0)", document, base, d.Name, string(heading), length, revision)
	}
}

// Documents returns the text of a base's present documents: one that is named, or else all.
func (d *Decisions) Documents(ctx context.Context, workspace, base, name string) ([]knowledge.Document, error) {
	return collect(ctx, d.db, func(d *knowledge.Document) []any { return []any{decoded{&d.Heading}, decoded{&d.Passages}} },
		`SELECT heading, (SELECT json_group_array(json_object('text', text) ORDER BY id) FROM passages WHERE document = d.id)
		FROM documents d WHERE base = (SELECT id FROM bases WHERE workspace = ? AND name = ?) AND removed = 0 AND ? IN ('', name) ORDER BY name`, workspace, base, name)
}

// KnowledgeBases names a workspace's bases: those among some names, or all if that is nil.
func (d *Decisions) KnowledgeBases(ctx context.Context, workspace, after string, among []string, limit int) ([]string, error) {
	return collect(ctx, d.db, only[string], `SELECT name FROM bases WHERE workspace = ? AND name > ?
		AND (? OR name IN (SELECT value FROM json_each(?))) ORDER BY name LIMIT ?`, workspace, after, among == nil, list(among), limit)
}
