package projections

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"pawl/eventstore"
)

const eventsSchema = `
CREATE TABLE events (
	position INTEGER PRIMARY KEY, subject TEXT NOT NULL, number INTEGER NOT NULL, hash TEXT NOT NULL,
	workspace TEXT NOT NULL, playbook TEXT NOT NULL, session TEXT NOT NULL, type TEXT NOT NULL, body BLOB NOT NULL);
CREATE INDEX events_by_subject ON events (subject);
CREATE INDEX events_by_type ON events (workspace, type);
CREATE INDEX events_by_playbook ON events (workspace, playbook, type);
CREATE INDEX events_by_session ON events (session, workspace, type) WHERE session != '';
`

func projectEvent(b *batch, entry eventstore.Entry, envelope eventstore.Envelope) {
	b.exec("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		entry.Position, entry.Subject, entry.Number, entry.Hash, entry.Workspace(), envelope.Playbook, envelope.Session, envelope.Type, entry.Data)
}

// maxPageBytes ends a page early, once its items are this large.
const maxPageBytes = 4 << 20

// EventFilter picks events.
type EventFilter struct {
	Workspaces []string
	Types      []string
	Playbook   string // empty for all
	Session    string // likewise; it outranks the playbook
	After      uint64
	Limit      int
	Newest     bool // read backwards: from the end, or from before After
}

// Event is a decision event as it goes out.
type Event struct {
	Position uint64
	JSON     json.RawMessage
}

// MarshalJSON writes the CloudEvent.
func (e Event) MarshalJSON() ([]byte, error) { return e.JSON, nil }

// UnmarshalJSON reads a CloudEvent.
func (e *Event) UnmarshalJSON(data []byte) error {
	e.JSON = bytes.Clone(data)
	envelope, err := e.Envelope()
	e.Position = envelope.Position
	return err
}

// Envelope reads the event's attributes.
func (e Event) Envelope() (envelope eventstore.Envelope, err error) {
	err = json.Unmarshal(e.JSON, &envelope)
	return envelope, err
}

// Events returns a page of events in order, and whether more follow.
func (d *Decisions) Events(ctx context.Context, filter EventFilter) (events []Event, more bool, err error) {
	// Each workspace and type offers its own next few from an index, so a page
	// costs the same however rare its events are.
	published, onwards, order := d.Position(), "position > ?3", " ORDER BY position LIMIT ?4"
	if filter.Newest {
		onwards, order = "position < ?3", " ORDER BY position DESC LIMIT ?4"
		filter.After = min(cmp.Or(filter.After, published+1), published+1)
	}
	from, args := "events_by_type WHERE", []any{list(filter.Workspaces), list(filter.Types), filter.After, filter.Limit + 1}
	if filter.Session != "" {
		from, args = "events_by_session WHERE session = ?5 AND session != '' AND", append(args, filter.Session)
	} else if filter.Playbook != "" {
		from, args = "events_by_playbook WHERE playbook = ?5 AND", append(args, filter.Playbook)
	}
	query := `SELECT position, body FROM events WHERE position IN (
		SELECT e.position FROM json_each(?1) w, json_each(?2) t CROSS JOIN events e WHERE e.position IN (
			SELECT position FROM events INDEXED BY ` + from + ` workspace = w.value AND type = t.value AND ` + onwards + order + "))" + order
	// A row is readable just before the states and credentials that it changes are, and must not get ahead of them.
	events, size := []Event{}, 0
	err = d.db.each(ctx, query, args, func(scan func(...any) error) error {
		if more = len(events) == filter.Limit || size > maxPageBytes; more {
			return errEnough
		}
		var event Event
		var body []byte
		if err := scan(&event.Position, &body); err != nil {
			return err
		}
		if event.Position > published {
			return errEnough
		}
		// The position is not known until the event is stored, so it is added on the way out.
		event.JSON = append(fmt.Appendf(nil, `{"position":%d,`, event.Position), body[1:]...)
		events, size = append(events, event), size+len(body)
		return nil
	})
	return events, more, err
}

// Holds reports whether an entry was stored, for a writer whose acknowledgement was lost.
func (d *Decisions) Holds(ctx context.Context, entry eventstore.Entry, after uint64) (bool, error) {
	found, err := collect(ctx, d.db, only[int], "SELECT 1 FROM events WHERE subject = ? AND position > ? AND hash = ?", entry.Subject, after, entry.Hash)
	return len(found) > 0, err
}

// list passes values to SQLite's json_each.
func list[T string | int64](values []T) string {
	text, _ := json.Marshal(append([]T{}, values...))
	return string(text)
}
