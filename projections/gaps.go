package projections

import (
	"context"
	"time"

	"pawl/domain/run"
)

// A gap's row holds its record as it stands in the log, so the question is still sealed.
const gapsSchema = `
CREATE TABLE gaps (
	seq INTEGER PRIMARY KEY, workspace TEXT NOT NULL, playbook TEXT NOT NULL, id TEXT NOT NULL,
	topic TEXT NOT NULL, title TEXT, example INTEGER NOT NULL, record BLOB NOT NULL, text_at INTEGER,
	UNIQUE (workspace, playbook, id));
CREATE INDEX gaps_by_topic ON gaps (workspace, playbook, topic, title IS NOT NULL);
CREATE INDEX gaps_by_title ON gaps (workspace, playbook, title) WHERE title IS NOT NULL;
CREATE INDEX gaps_as_examples ON gaps (workspace, playbook) WHERE example;
CREATE TABLE topics (
	workspace TEXT, playbook TEXT, id TEXT, questions INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
	PRIMARY KEY (workspace, playbook, id)) WITHOUT ROWID;
`

func projectGap(b *batch, workspace string, r *run.Record, stored []byte, position uint64) {
	if b.exec("INSERT OR IGNORE INTO gaps VALUES (NULL, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?)",
		workspace, r.Playbook, r.Run, r.Topic, r.Title, r.Example, stored, textAt(r, position)) {
		b.exec("INSERT INTO topics VALUES (?1, ?2, ?3, 1, ?4, ?4) ON CONFLICT DO UPDATE SET questions = questions + 1, last = max(last, ?4)", workspace, r.Playbook, r.Topic, r.At)
	}
}

// TopicCount is how often and when a topic was asked about.
type TopicCount struct {
	ID    string    `json:"id"`
	Count int       `json:"count" doc:"Erased questions included"`
	First time.Time `json:"first_at"`
	Last  time.Time `json:"last_at"`
}

// milliseconds scans a time.
type milliseconds struct{ into *time.Time }

func (m milliseconds) Scan(column any) error {
	at, _ := column.(int64)
	*m.into = time.UnixMilli(at).UTC()
	return nil
}

// Topics lists a playbook's topics, the most asked first: the one with an id, or else all.
func (r *Runs) Topics(ctx context.Context, book Book, id string) ([]TopicCount, error) {
	return collect(ctx, r.db, func(t *TopicCount) []any {
		return []any{&t.ID, &t.Count, milliseconds{&t.First}, milliseconds{&t.Last}}
	},
		"SELECT id, questions, first, last FROM topics WHERE workspace = ? AND playbook = ? AND ? IN ('', id) ORDER BY questions DESC, first, id", book.Workspace, book.Name, id)
}

// TopicOf returns the topic of the gap with an id, or else of the first with a title. It is empty if there is neither.
func (r *Runs) TopicOf(ctx context.Context, book Book, id, title string) (string, error) {
	topics, err := collect(ctx, r.db, only[string], `SELECT coalesce(
		(SELECT topic FROM gaps WHERE workspace = ?1 AND playbook = ?2 AND id = ?3),
		(SELECT topic FROM gaps WHERE workspace = ?1 AND playbook = ?2 AND title = ?4 ORDER BY seq LIMIT 1), '')`, book.Workspace, book.Name, id, title)
	if err != nil {
		return "", err
	}
	return topics[0], nil
}

// Gap is the record of a question, and its place among all of them.
type Gap struct {
	Seq int64
	*run.Record
}

func (g *Gap) fields() []any { return []any{&g.Seq, recordColumn{&g.Record}} }

type recordColumn struct{ into **run.Record }

func (c recordColumn) Scan(column any) (err error) {
	stored, _ := column.([]byte)
	*c.into, _, err = run.Next(append([]byte{}, stored...))
	return err
}

// Gaps returns some of a topic's questions: those with a title first, and then the newest.
func (r *Runs) Gaps(ctx context.Context, book Book, topic string, limit int) ([]Gap, error) {
	return collect(ctx, r.db, (*Gap).fields, `SELECT seq, record FROM gaps WHERE workspace = ? AND playbook = ? AND topic = ? AND text_at
		ORDER BY title IS NOT NULL DESC, seq DESC LIMIT ?`, book.Workspace, book.Name, topic, limit)
}

// Examples returns the latest of the questions that topics are known by, after a place and oldest first.
func (r *Runs) Examples(ctx context.Context, book Book, after int64, limit int) ([]Gap, error) {
	return collect(ctx, r.db, (*Gap).fields, `SELECT * FROM (SELECT seq, record FROM gaps INDEXED BY gaps_as_examples
		WHERE workspace = ? AND playbook = ? AND example AND text_at AND seq > ? ORDER BY seq DESC LIMIT ?) ORDER BY seq`, book.Workspace, book.Name, after, limit)
}
