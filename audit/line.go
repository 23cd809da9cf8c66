// Package audit reads a history from a store or from a file, writes it out, and
// checks it. It trusts no read model, so it works where a server will not start.
package audit

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"pawl/domain"
	"pawl/domain/trail"
	"pawl/eventstore"
)

// Kind says what a line holds.
type Kind string

// The kinds of line, in the order that they come in. Damage takes the place of all that would have followed.
const (
	Begin  Kind = "begin"
	Key    Kind = "key"
	Event  Kind = "event"
	Pack   Kind = "pack"
	End    Kind = "end"
	Damage Kind = "damage"
)

// Line is one line of an export or a backup.
type Line struct {
	Kind      Kind   `json:"kind"`
	Format    string `json:"format,omitempty"`
	Backup    bool   `json:"backup,omitempty"`    // keys come with their secrets
	Workspace string `json:"workspace,omitempty"` // at the beginning, empty for all

	Key    string `json:"key,omitempty"`
	Secret []byte `json:"secret,omitempty"`

	Position uint64          `json:"position,omitempty"`
	Subject  string          `json:"subject,omitempty"`
	Type     string          `json:"type,omitempty"`
	Number   uint64          `json:"number,omitempty"`
	Hash     string          `json:"hash,omitempty"`
	Cut      bool            `json:"cut,omitempty"`
	Event    json.RawMessage `json:"event,omitempty"` // the very bytes that were hashed
	Data     []byte          `json:"data,omitempty"`  // a body that is not JSON

	Digest  trail.Digest `json:"digest,omitempty"`
	Trouble string       `json:"trouble,omitempty"`
}

func lineOf(kind Kind, e eventstore.Entry) Line {
	l := Line{Kind: kind, Position: e.Position, Subject: e.Subject, Type: e.Type, Number: e.Number, Hash: e.Hash, Cut: e.Cut, Data: e.Data}
	if kind == Event && json.Valid(e.Data) {
		l.Event, l.Data = e.Data, nil
	}
	return l
}

func (l Line) entry() eventstore.Entry {
	e := eventstore.Entry{Position: l.Position, Subject: l.Subject, Type: l.Type, Number: l.Number, Hash: l.Hash, Cut: l.Cut, Data: l.Data}
	if l.Event != nil {
		e.Data = l.Event
	}
	return e
}

func (l Line) key() eventstore.StoredKey {
	return eventstore.StoredKey{Workspace: l.Workspace, Name: eventstore.KeyName(domain.Sealed{Key: l.Key}), Secret: l.Secret}
}

// Source hands over a history line by line.
type Source func(visit func(Line) error) error

// Scope says how much of a store to read.
type Scope struct {
	Workspace string // empty for all
	Backup    bool   // with the keys' secrets
	// Seen is how far read models have come. A log that ends sooner has lost its tail.
	SeenDecisions, SeenRuns eventstore.Mark
}

// FromStore reads a store as it stands when the source is called.
func FromStore(ctx context.Context, store *eventstore.Store, scope Scope) Source {
	return func(visit func(Line) error) error {
		if err := visit(Line{Kind: Begin, Format: eventstore.Format, Workspace: scope.Workspace, Backup: scope.Backup}); err != nil {
			return err
		}
		digest, err := scope.read(ctx, store, visit)
		if errors.Is(err, eventstore.ErrDamaged) {
			return visit(Line{Kind: Damage, Trouble: err.Error()})
		} else if err != nil {
			return err
		}
		return visit(Line{Kind: End, Digest: digest})
	}
}

func (s Scope) read(ctx context.Context, store *eventstore.Store, visit func(Line) error) (trail.Digest, error) {
	history, err := store.History(ctx, s.Workspace)
	if err != nil {
		return "", err
	}
	for _, key := range history.Keys {
		line := Line{Kind: Key, Workspace: key.Workspace, Key: key.Ref()}
		if s.Backup {
			line.Secret = key.Secret
		}
		if err := visit(line); err != nil {
			return "", err
		}
	}
	var events, packs trail.Tip
	as := func(kind Kind, tip *trail.Tip) func(eventstore.Entry) error {
		return func(e eventstore.Entry) error {
			if s.Workspace != "" && e.Workspace() != s.Workspace {
				return nil
			}
			*tip = tip.Next(e.Position, e.Subject, e.Hash)
			return visit(lineOf(kind, e))
		}
	}
	if err := history.Decisions(ctx, as(Event, &events)); err != nil {
		return "", err
	}
	if err := history.Runs(ctx, as(Pack, &packs)); err != nil {
		return "", fmt.Errorf("in the log of runs, %w", err)
	}
	if err := store.Decisions.Verify(ctx, s.SeenDecisions); err != nil {
		return "", err
	}
	return trail.DigestOf(events, packs), store.Runs.Verify(ctx, s.SeenRuns)
}

// FromFile reads what Write wrote.
func FromFile(file io.Reader) Source {
	return func(visit func(Line) error) error {
		lines := bufio.NewReaderSize(file, 1<<20)
		for number := 1; ; number++ {
			text, err := lines.ReadBytes('\n')
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if len(text) == 0 && number > 1 {
				return nil
			}
			var line Line
			switch err := json.Unmarshal(text, &line); {
			case number == 1 && (err != nil || line.Kind != Begin):
				return domain.Invalid.Errorf("not_an_export", "this is not a file that pawl audit export or pawl backup wrote")
			case number == 1 && line.Format != eventstore.Format:
				return domain.Invalid.Errorf("unknown_format", "this file is in format %.20q, and this Pawl reads format %s", line.Format, eventstore.Format)
			case err != nil || (line.Kind == Event || line.Kind == Pack) && strings.Count(line.Subject, ".") < 3:
				return visit(Line{Kind: Damage, Trouble: fmt.Sprintf("line %d cannot be read", number)})
			}
			if err := visit(line); err != nil {
				return err
			}
		}
	}
}

// Write writes a history as JSONL.
func Write(to io.Writer, from Source) error {
	buffer := bufio.NewWriterSize(to, 64<<10)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false) // an event's bytes must come out as they are
	if err := from(func(line Line) error { return encoder.Encode(line) }); err != nil {
		return err
	}
	return buffer.Flush()
}
