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
)

// ErrDamaged marks history that is missing, changed or unreadable. Trying again cannot help.
var ErrDamaged = errors.New("the stored history is damaged")

// Mark is how far a reader has come, and what it found there.
type Mark struct {
	Position uint64
	Hash     string
}

const (
	maxDelivery = 8 << 20 // bytes handed over at once, unless one append is larger
	stallAfter  = 5 * time.Second
)

// Follow hands over every entry after a mark, in order and in whole appends,
// as many at a time as are waiting. It skips nothing, and returns only with an error.
func (l *Log) Follow(ctx context.Context, from Mark, deliver func([]Entry) error) error {
	if err := l.Verify(ctx, from); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages, closed, err := l.consume(ctx, from.Position+1)
	if err != nil {
		return unavailable(err)
	}
	stall := time.NewTimer(stallAfter)
	defer stall.Stop()
	for r := (reader{last: from.Position}); ; stall.Reset(stallAfter) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-closed:
			return unavailable(errors.New("the connection was closed"))
		case <-stall.C:
			err = l.probe(ctx, r.last+1)
		case message := <-messages:
			var whole bool
			if whole, err = r.add(message); whole && (len(messages) == 0 || r.size >= maxDelivery) {
				err = deliver(r.entries)
				r = reader{last: r.last}
			}
		}
		if err != nil {
			return err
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
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && message.Header.Get(hashHeader) != mark.Hash:
		return fmt.Errorf("%w: position %d of %s no longer holds what the read models were built from", ErrDamaged, mark.Position, l.name)
	case err != nil:
		return unavailable(err)
	}
	return nil
}

// probe explains a silence. A damaged last message is skipped like any other,
// but leaves no later one to show the gap.
func (l *Log) probe(ctx context.Context, position uint64) error {
	if head, err := l.Head(ctx); err != nil || head < position {
		return err
	}
	if _, err := l.stream.GetMsg(ctx, position); errors.Is(err, jetstream.ErrMsgNotFound) {
		return missing(position)
	}
	return unavailable(errors.New("entries were not delivered"))
}

func missing(position uint64) error {
	return fmt.Errorf("%w: position %d is missing", ErrDamaged, position)
}

// reader puts messages together into entries.
type reader struct {
	last    uint64
	parts   [][]byte
	entries []Entry
	size    int
}

// add takes the next message, and reports whether it ends an append.
func (r *reader) add(message jetstream.Msg) (whole bool, err error) {
	meta, err := message.Metadata()
	if err != nil {
		return false, err
	}
	if r.last++; meta.Sequence.Stream != r.last {
		return false, missing(r.last)
	}
	r.size += len(message.Data())
	header := message.Headers()
	if header.Get(hashHeader) == "" && strings.HasSuffix(message.Subject(), partSuffix) {
		r.parts = append(r.parts, message.Data())
		return false, nil
	}
	entry := Entry{Position: r.last, Subject: message.Subject(), Type: header.Get(typeHeader), Link: Link{Hash: header.Get(hashHeader)}, Data: message.Data()}
	if entry.Number, err = strconv.ParseUint(header.Get(numberHeader), 10, 64); err != nil {
		return false, fmt.Errorf("%w: position %d was not written by Pawl", ErrDamaged, r.last)
	}
	if r.parts != nil {
		entry.Data, r.parts = bytes.Join(r.parts, nil), nil
	}
	r.entries = append(r.entries, entry)
	return header.Get(moreHeader) == "", nil
}
