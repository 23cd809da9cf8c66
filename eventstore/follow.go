package eventstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

// ErrDamaged marks history that is missing, changed or unreadable. Trying again cannot help.
var ErrDamaged = errors.New("the stored history is damaged")

// Mark is how far a reader has come, and what it found there.
type Mark struct {
	Position uint64
	Hash     string // empty if it is not known
}

const maxDelivery = 8 << 20 // bytes handed over at once, unless one append is larger

// Follow hands over every entry after a mark, in order and in whole appends,
// as many at a time as are waiting. It skips nothing, and returns only with an error.
func (l *Log) Follow(ctx context.Context, from Mark, deliver func([]Entry) error) error {
	for {
		mark, err := l.followCut(ctx, from, deliver)
		if err != nil {
			return err
		}
		r := &reader{mark: mark, last: mark.Position, delivered: mark}
		for _, err = l.probe(ctx, r); err == nil; {
			err = l.listen(ctx, r, deliver)
		}
		// A gap is no damage if retention has overtaken the reader.
		if !errors.Is(err, errMissing) {
			return err
		}
		if cut, _, _ := l.cutEnd(ctx); cut <= r.last {
			return err
		}
		from = r.delivered
	}
}

// listen reads through one consumer. It returns nil if that has gone quiet with entries still to come.
func (l *Log) listen(ctx context.Context, r *reader, deliver func([]Entry) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages, closed, err := l.consume(ctx, r.last+1)
	if err != nil {
		return unavailable(err)
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-closed:
			return unavailable(errors.New("the connection was closed"))
		case <-time.After(l.stallAfter):
			if behind, err := l.probe(ctx, r); behind || err != nil {
				return err
			}
		case message := <-messages:
			if err = r.add(message); err == nil && r.whole() && (len(messages) == 0 || r.size >= maxDelivery) {
				err = deliver(r.entries)
				r.entries, r.size, r.delivered = nil, 0, r.mark
			}
			if err != nil {
				return err
			}
		}
	}
}

func (l *Log) consume(ctx context.Context, start uint64) (<-chan jetstream.Msg, <-chan struct{}, error) {
	consumer, err := l.js.OrderedConsumer(ctx, l.name, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: start})
	if err != nil {
		return nil, nil, err
	}
	messages := make(chan jetstream.Msg, 128)
	consuming, err := consumer.Consume(func(message jetstream.Msg) {
		select {
		case messages <- message:
		case <-ctx.Done():
		}
	}, jetstream.PullMaxBytes(2*maxDelivery))
	if err != nil {
		return nil, nil, err
	}
	context.AfterFunc(ctx, consuming.Stop)
	return messages, consuming.Closed(), nil
}

// Verify checks that the log still holds what a reader last saw.
func (l *Log) Verify(ctx context.Context, mark Mark) error {
	if mark.Position == 0 {
		return nil
	}
	message, err := l.stream.GetMsg(ctx, mark.Position)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		if cut, _, err := l.cutEnd(ctx); err != nil || mark.Position <= cut {
			return err
		}
	}
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && mark.Hash != "" && message.Header.Get(hashHeader) != mark.Hash:
		return fmt.Errorf("%w: position %d of %s does not hold what the read models were built from: either they belong to another store, or history was lost", ErrDamaged, mark.Position, l.name)
	case err != nil:
		return unavailable(err)
	}
	return nil
}

// probe explains a silence. Damage at the end of the log leaves no later message to show the gap.
func (l *Log) probe(ctx context.Context, r *reader) (behind bool, err error) {
	if err := l.Verify(ctx, r.mark); err != nil {
		return false, err
	}
	switch head, err := l.Head(ctx); {
	case err != nil:
		return false, err
	case head <= r.last && r.whole():
		return false, nil
	}
	if _, err := l.stream.GetMsg(ctx, r.last+1); errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, missing(r.last + 1)
	}
	return true, nil
}

var errMissing = errors.New("missing")

func missing(position uint64) error {
	return fmt.Errorf("%w: position %d is %w", ErrDamaged, position, errMissing)
}

// reader puts messages together into entries.
type reader struct {
	mark      Mark   // the end of the last whole append
	delivered Mark   // the end of what was handed over
	last      uint64 // the position of the last message
	batch     string // the atomic batch that it came in
	parts     [][]byte
	entries   []Entry
	size      int
}

// whole reports whether the last message ended an append.
func (r *reader) whole() bool { return r.last == r.mark.Position }

func (r *reader) add(message jetstream.Msg) error {
	meta, err := message.Metadata()
	if err != nil {
		return err
	}
	header := message.Headers()
	batch := header.Get(jetstreamext.BatchIDHeader)
	switch {
	case meta.Sequence.Stream != r.last+1:
		return missing(r.last + 1)
	case !r.whole() && batch != r.batch:
		return fmt.Errorf("%w: the append at position %d is cut short", ErrDamaged, r.mark.Position+1)
	}
	r.last, r.batch, r.size = r.last+1, batch, r.size+len(message.Data())
	if header.Get(hashHeader) == "" && strings.HasSuffix(message.Subject(), partSuffix) {
		r.parts = append(r.parts, message.Data())
		return nil
	}
	entry := Entry{Position: r.last, Subject: message.Subject(), Type: header.Get(typeHeader), Hash: header.Get(hashHeader), Data: message.Data()}
	if entry.Number, err = strconv.ParseUint(header.Get(numberHeader), 10, 64); err != nil {
		return fmt.Errorf("%w: position %d was not written by Pawl", ErrDamaged, r.last)
	}
	if r.parts != nil {
		entry.Data, r.parts = bytes.Join(r.parts, nil), nil
	}
	if r.entries = append(r.entries, entry); header.Get(moreHeader) == "" {
		r.mark = Mark{Position: entry.Position, Hash: entry.Hash}
	}
	return nil
}
