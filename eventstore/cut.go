package eventstore

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"pawl/domain/run"
)

// A stream can only free its oldest messages whole. So retention copies packs,
// less their text, into bundles in a log of their own, and then purges them.
// Readers get the copies in the originals' places, and see one log.
const (
	remainsToken   = "remains"
	remainsSubject = "pawl._." + remainsToken + ".runs"
	maxBundle      = 4 << 20
)

// bundle is the stored form of some packs that have lost their text.
type bundle []remnant

type remnant struct {
	Position uint64 `json:"position"`
	Subject  string `json:"subject"`
	Number   uint64 `json:"number"`
	Hash     string `json:"hash"`
	Records  string `json:"records"`
}

// Cut removes the text of the packs up to a position, and frees its room. It can be repeated.
func (p *Packer) Cut(ctx context.Context, through uint64) error {
	after, last, err := p.cutEnd(ctx)
	if err != nil {
		return err
	}
	w := &bundler{log: p.remains, last: last}
	err = p.Read(ctx, after, through, func(entry Entry) (err error) {
		if entry.Data, err = run.Strip(entry.Data); err != nil {
			return fmt.Errorf("%w at position %d: %w", ErrDamaged, entry.Position, err)
		}
		return w.add(ctx, entry)
	})
	if err != nil {
		return err
	}
	return p.purge(ctx, w, through)
}

// purge drops the originals, once the last of their copies is stored.
func (p *Packer) purge(ctx context.Context, w *bundler, through uint64) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	if err := p.stream.Purge(ctx, jetstream.WithPurgeSequence(through+1)); err != nil {
		return unavailable(err)
	}
	return nil
}

// cutEnd returns the position of the last pack that was cut, and the bundle that holds it, without its body.
func (l *Log) cutEnd(ctx context.Context) (through uint64, last Entry, err error) {
	if l.remains == nil {
		return 0, last, nil
	}
	message, err := l.remains.stream.GetLastMsgForSubject(ctx, remainsSubject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, last, nil
	} else if err != nil {
		return 0, last, unavailable(err)
	}
	last = Entry{Position: message.Sequence, Hash: message.Header.Get(hashHeader)}
	last.Number, _ = strconv.ParseUint(message.Header.Get(numberHeader), 10, 64) // a wrong one breaks the chain
	if _, err := fmt.Sscanf(message.Header.Get(typeHeader), bundleType, &through); err != nil {
		return 0, last, fmt.Errorf("%w: position %d of %s was not written by Pawl", ErrDamaged, last.Position, l.remains.name)
	}
	return through, last, nil
}

// bundleType names the last pack in a bundle, so that it can be passed over unopened.
const bundleType = "runs.cut.%d"

// followCut hands over the packs after a mark that have been cut, and returns the new mark.
func (l *Log) followCut(ctx context.Context, from Mark, deliver func([]Entry) error) (Mark, error) {
	through, last, err := l.cutEnd(ctx)
	if err != nil || through <= from.Position {
		return from, err
	}
	var end Link
	err = l.remains.Read(ctx, 0, last.Position, func(stored Entry) error {
		if end = end.Next(stored.Data); end != stored.Link {
			return fmt.Errorf("%w: position %d of %s does not continue its hash chain", ErrDamaged, stored.Position, l.remains.name)
		}
		var reaches uint64
		if _, err := fmt.Sscanf(stored.Type, bundleType, &reaches); err == nil && reaches <= from.Position {
			return nil
		}
		entries, err := unbundle(stored.Data)
		if err != nil {
			return fmt.Errorf("%w at position %d of %s: %w", ErrDamaged, stored.Position, l.remains.name, err)
		}
		if entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Position <= from.Position }); len(entries) == 0 {
			return nil
		}
		from = Mark{Position: entries[len(entries)-1].Position, Hash: entries[len(entries)-1].Hash}
		return deliver(entries)
	})
	return from, err
}

func unbundle(data []byte) (entries []Entry, err error) {
	text, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var packs bundle
	err = json.NewDecoder(text).Decode(&packs)
	for _, r := range packs {
		entries = append(entries, Entry{Position: r.Position, Subject: r.Subject, Type: packType, Link: Link{r.Number, r.Hash}, Data: []byte(r.Records), Cut: true})
	}
	return entries, err
}

// bundler appends bundles. Of two at once, one meets a conflict.
type bundler struct {
	log   *Log
	last  Entry
	packs bundle
	size  int
}

func (w *bundler) add(ctx context.Context, pack Entry) error {
	w.packs = append(w.packs, remnant{pack.Position, pack.Subject, pack.Number, pack.Hash, string(pack.Data)})
	if w.size += len(pack.Data); w.size < maxBundle {
		return nil
	}
	return w.flush(ctx)
}

func (w *bundler) flush(ctx context.Context) (err error) {
	if len(w.packs) == 0 {
		return nil
	}
	var data bytes.Buffer
	text := gzip.NewWriter(&data)
	if err := errors.Join(json.NewEncoder(text).Encode(w.packs), text.Close()); err != nil {
		return err
	}
	next := Entry{Subject: remainsSubject, Type: fmt.Sprintf(bundleType, w.packs[len(w.packs)-1].Position), Link: w.last.Next(data.Bytes()), Data: data.Bytes()}
	next.Position, err = w.log.Append(ctx, []Entry{next}, map[string]uint64{remainsSubject: w.last.Position})
	w.last, w.packs, w.size = next, nil, 0
	return err
}
