package projections

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"pawl/domain"
	"pawl/domain/notice"
)

const noticesSchema = `
CREATE TABLE notices (position INTEGER PRIMARY KEY, workspace TEXT NOT NULL, id TEXT NOT NULL UNIQUE, recipient TEXT NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX notices_by_workspace ON notices (workspace);
CREATE TABLE deliveries (webhook TEXT, notice INTEGER, body TEXT NOT NULL, PRIMARY KEY (webhook, notice)) WITHOUT ROWID;
`

// RaisedNotice is a notice as it was raised.
type RaisedNotice struct {
	ID       string    `json:"id"`
	Position uint64    `json:"position" doc:"Its place among all decisions"`
	At       time.Time `json:"at"`
	notice.Notice
}

// Dispatch is a delivery, with the notice that it carries.
type Dispatch struct {
	notice.Delivery
	Workspace string       `json:"workspace"`
	Notice    RaisedNotice `json:"notice"`
}

// projectNotice follows every event, since a notice keeps the position of its first.
func projectNotice(b *batch, stream domain.Stream, position uint64, state any) {
	s, ok := state.(*notice.State)
	if !ok {
		return
	}
	if !b.find("SELECT position FROM notices WHERE id = ?", []any{stream.ID}, &position) {
		body, _ := json.Marshal(RaisedNotice{stream.ID, position, s.At, s.Notice}) // it was read from JSON
		b.exec("INSERT INTO notices VALUES (?, ?, ?, ?, ?, ?)", position, stream.Workspace, stream.ID, s.To, s.Kind, string(body))
	}
	for _, d := range s.Deliveries {
		body, _ := json.Marshal(d) // likewise
		b.exec("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?)", d.Webhook, position, string(body))
	}
}

// NoticeFilter picks the notices that are for one person, or for everyone.
type NoticeFilter struct {
	Workspace, Person string
	Except            []notice.Kind
	IDs               []string // empty for all
	After, Before     uint64   // positions; 0 for no bound
}

// Notices visits notices, newest first, until visit has had enough.
func (d *Decisions) Notices(ctx context.Context, f NoticeFilter, visit func(RaisedNotice) (more bool)) error {
	except, _ := json.Marshal(append([]notice.Kind{notice.Ping}, f.Except...)) // they are strings
	from, args := "notices WHERE", []any{f.Workspace, f.Person, string(except), f.After, upTo(f.Before)}
	if len(f.IDs) > 0 {
		from, args = "notices WHERE position IN (SELECT position FROM notices WHERE id IN (SELECT value FROM json_each(?6))) AND", append(args, list(f.IDs))
	}
	query := "SELECT body FROM " + from + ` workspace = ?1 AND recipient IN ('', ?2) AND kind NOT IN (SELECT value FROM json_each(?3))
		AND position > ?4 AND position < ?5 ORDER BY position DESC`
	return d.db.each(ctx, query, args, func(scan func(...any) error) error {
		var n RaisedNotice
		if err := scan(decoded{&n}); err != nil || visit(n) {
			return err
		}
		return errEnough
	})
}

// Deliveries lists what a webhook was sent or is owed before a position, newest first.
func (d *Decisions) Deliveries(ctx context.Context, webhook string, before uint64, limit int) ([]Dispatch, error) {
	return collect(ctx, d.db, func(d *Dispatch) []any { return []any{decoded{&d.Delivery}, &d.Workspace, decoded{&d.Notice}} },
		"SELECT d.body, workspace, n.body FROM deliveries d CROSS JOIN notices n ON position = notice WHERE webhook = ? AND notice < ? ORDER BY notice DESC LIMIT ?",
		webhook, upTo(before), limit)
}

func upTo(before uint64) uint64 {
	if before == 0 {
		return math.MaxInt64
	}
	return before
}
