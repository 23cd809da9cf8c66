package eventstore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"
	"go.uber.org/zap"

	"pawl/domain"
)

const (
	mirrorStream = "pawl-decisions"
	partType     = "pawl.part"
	// EventStoreDB takes 1 MiB in an append, with each event's metadata and framing.
	maxMirrorAppend = 900 << 10
	mirrorOverhead  = 256
)

// Mirror keeps a second copy of the decision log in one stream of EventStoreDB.
// That stream's last event says where to go on, and each append names the revision
// that it follows, so any number of processes and retries store an event once.
type Mirror struct {
	config *esdb.Configuration
	rest   time.Duration // after a failure
}

// mirrored is the metadata of a mirrored event.
type mirrored struct {
	Position uint64 `json:"position"`
	Subject  string `json:"subject"`
	Number   uint64 `json:"number"`
	Hash     string `json:"hash"`
	// A body that is too long for one append comes in parts, and the last has the event's type.
	Part  int `json:"part,omitempty"` // from 1
	Parts int `json:"parts,omitempty"`
	// After is the position of the event before, which is where to read on if the parts were cut short.
	After uint64 `json:"after,omitempty"`
}

// NewMirror checks a connection string. It connects to nothing yet.
func NewMirror(url string) (*Mirror, error) {
	config, err := esdb.ParseConnectionString(url)
	if err != nil { // the cause may quote a password
		return nil, domain.BadField("--esdb-url", "must be a connection string, such as esdb://localhost:2113?tls=false")
	}
	config.Logger = esdb.NoopLogging()
	return &Mirror{config: config, rest: time.Second}, nil
}

// Run copies a log until the context ends, or the two turn out to hold different histories.
func (m *Mirror) Run(ctx context.Context, from *Log, log *zap.Logger) {
	for ctx.Err() == nil {
		err := m.copy(ctx, from)
		switch {
		case errors.Is(err, ErrDamaged):
			log.Error("the mirror has stopped: it holds what the log does not, or the log is damaged", zap.Error(err))
			return
		case ctx.Err() == nil && !isCode(err, esdb.ErrorCodeWrongExpectedVersion): // another process was first
			log.Warn("the mirror is delayed", zap.Error(err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(m.rest):
		}
	}
}

// copy has a client of its own, since one that has failed to find its server stays closed.
func (m *Mirror) copy(ctx context.Context, from *Log) error {
	client, err := esdb.NewClient(m.config)
	if err != nil {
		return err
	}
	defer client.Close()
	w := &mirrorWriter{client: client}
	err = readMirror(ctx, client, esdb.ReadStreamOptions{Direction: esdb.Backwards, From: esdb.End{}}, 1, func(event *esdb.RecordedEvent, meta mirrored) error {
		w.count, w.last = event.EventNumber+1, meta
		return nil
	})
	if err != nil {
		return err
	}
	start := Mark{Position: w.last.Position, Hash: w.last.Hash}
	if err := from.Verify(ctx, start); err != nil {
		return err
	}
	if w.last.Part < w.last.Parts {
		start = Mark{Position: w.last.After}
	}
	w.after = start.Position
	return from.Follow(ctx, start, func(entries []Entry) error { return w.write(ctx, entries) })
}

type mirrorWriter struct {
	client *esdb.Client
	count  uint64   // of the mirror's events
	last   mirrored // the one that it ended with at the start
	after  uint64
	batch  []esdb.EventData
	size   int
}

func (w *mirrorWriter) write(ctx context.Context, entries []Entry) error {
	for _, entry := range entries {
		parts := slices.Collect(slices.Chunk(entry.Data, maxMirrorAppend))
		for i, part := range parts {
			meta := mirrored{Position: entry.Position, Subject: entry.Subject, Number: entry.Number, Hash: entry.Hash}
			event := esdb.EventData{EventType: entry.Type, ContentType: esdb.ContentTypeJson, Data: part}
			if len(parts) > 1 {
				meta.Part, meta.Parts, meta.After, event.ContentType = i+1, len(parts), w.after, esdb.ContentTypeBinary
			}
			if meta.Part < meta.Parts {
				event.EventType = partType
			}
			if meta.Position == w.last.Position && meta.Part <= w.last.Part {
				continue
			}
			// The same id on every try lets the server recognise a repeat.
			event.EventID = uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s/%d", entry.Hash, i))
			event.Metadata, _ = json.Marshal(meta) // it holds only numbers and strings
			size := len(event.Data) + len(event.Metadata) + mirrorOverhead
			if w.size+size > maxMirrorAppend {
				if err := w.flush(ctx); err != nil {
					return err
				}
			}
			w.batch, w.size = append(w.batch, event), w.size+size
		}
		w.after = entry.Position
	}
	return w.flush(ctx)
}

func (w *mirrorWriter) flush(ctx context.Context) error {
	if len(w.batch) == 0 {
		return nil
	}
	options := esdb.AppendToStreamOptions{ExpectedRevision: esdb.NoStream{}}
	if w.count > 0 {
		options.ExpectedRevision = esdb.Revision(w.count - 1)
	}
	// The client has a data race if an append is cancelled, so it is left to its own deadline of ten seconds.
	_, err := w.client.AppendToStream(context.WithoutCancel(ctx), mirrorStream, options, w.batch...)
	w.count, w.batch, w.size = w.count+uint64(len(w.batch)), nil, 0
	return err
}

// Read visits every whole event in the mirror.
func (m *Mirror) Read(ctx context.Context, visit func(Entry) error) error {
	client, err := esdb.NewClient(m.config)
	if err != nil {
		return err
	}
	defer client.Close()
	var parts [][]byte
	err = readMirror(ctx, client, esdb.ReadStreamOptions{From: esdb.Start{}, Deadline: new(24 * time.Hour)}, math.MaxInt64, func(event *esdb.RecordedEvent, meta mirrored) error {
		if parts = append(parts, event.Data); meta.Part < meta.Parts {
			return nil
		}
		data := bytes.Join(parts, nil)
		parts = nil
		return visit(Entry{Position: meta.Position, Subject: meta.Subject, Type: event.EventType, Link: Link{meta.Number, meta.Hash}, Data: data})
	})
	if err != nil {
		return domain.Upstream.Errorf("mirror_unreadable", "the mirror could not be read: %v", err)
	}
	return nil
}

func readMirror(ctx context.Context, client *esdb.Client, options esdb.ReadStreamOptions, count uint64, visit func(*esdb.RecordedEvent, mirrored) error) error {
	stream, err := client.ReadStream(ctx, mirrorStream, options, count)
	if err != nil {
		return err
	}
	defer stream.Close()
	for {
		resolved, err := stream.Recv()
		if errors.Is(err, io.EOF) || isCode(err, esdb.ErrorCodeResourceNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		event := resolved.OriginalEvent()
		var meta mirrored
		if json.Unmarshal(event.UserMetadata, &meta) != nil || !strings.HasPrefix(meta.Subject, "pawl.") {
			return fmt.Errorf("%w: revision %d of %s was not written by Pawl", ErrDamaged, event.EventNumber, mirrorStream)
		}
		if err := visit(event, meta); err != nil {
			return err
		}
	}
}

func isCode(err error, code esdb.ErrorCode) bool {
	failure, ok := errors.AsType[*esdb.Error](err)
	return ok && failure != nil && failure.Code() == code
}
