package eventstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"pawl/domain"
)

// Subjects are pawl.WORKSPACE.TOKEN..., so that a credential can be limited to one workspace.
const (
	eventToken = "event"
	runsToken  = "runs"
	partSuffix = "-part"
)

// The headers of a stored message.
const (
	typeHeader   = "Pawl-Type"
	numberHeader = "Pawl-Number"
	hashHeader   = "Pawl-Hash"
	moreHeader   = "Pawl-More"  // the same append has further messages
	partsHeader  = "Pawl-Parts" // the body is in this many messages just before
)

const (
	maxMessage = 960 << 10 // NATS allows 1 MiB, headers included
	maxBatch   = 1000
	// The broker stages 50 batches at a time, for all processes together, and refuses any more.
	maxOpenBatches = 4
)

const headTries = 10

// refusalLasts is how long a refused write fails readiness, unless another succeeds.
const refusalLasts = 30 * time.Second

// ErrConflict says that a subject has moved on since it was read.
var ErrConflict = errors.New("another writer was first")

// Link is an entry's place in the hash chain of its subject. JetStream can skip
// a damaged message and reuse its sequence, so Pawl numbers entries itself.
type Link struct {
	Number uint64
	Hash   string
}

// Next is the link of the entry that follows this one.
func (l Link) Next(data []byte) Link {
	sum := sha256.New()
	sum.Write([]byte(l.Hash))
	sum.Write(data)
	return Link{Number: l.Number + 1, Hash: hex.EncodeToString(sum.Sum(nil))}
}

// Entry is one event, or one pack of runs.
type Entry struct {
	Position uint64 // set by the store
	Subject  string
	Type     string
	Link
	Data []byte
	Cut  bool // retention has removed its text, so Data no longer matches its hash
}

// Workspace is the workspace that the entry belongs to.
func (e Entry) Workspace() string { return strings.SplitN(e.Subject, ".", 3)[1] }

// Log is an append-only stream of entries.
type Log struct {
	js       jetstream.JetStream
	stream   jetstream.Stream
	name     string
	token    string
	embedded *embedded // nil with an external broker
	// remains holds what retention has left of the oldest entries. Only the run log has it.
	remains *Log
	// batches has a place for each batch on its way to the broker.
	batches chan struct{}
	// stallAfter is how long a reader hears nothing before it asks why.
	stallAfter time.Duration
	// refusal is why the broker refused the last append, if it did.
	refusal atomic.Pointer[error]
}

func openLog(ctx context.Context, js jetstream.JetStream, name, token string) (*Log, error) {
	stream, err := openStream(ctx, js, jetstream.StreamConfig{
		Name:               name,
		Subjects:           []string{"pawl.*." + token + ".>", "pawl.*." + token + partSuffix},
		AllowAtomicPublish: true,
		DenyPurge:          token != runsToken, // retention purges runs
	})
	return &Log{js: js, stream: stream, name: name, token: token, batches: make(chan struct{}, maxOpenBatches), stallAfter: 5 * time.Second}, err
}

// Head is the position of the last entry.
func (l *Log) Head(ctx context.Context) (uint64, error) {
	// A cluster drops the question while it elects a leader, so it is asked again instead of waited for.
	for tries := 1; ; tries++ {
		head, err := l.askHead(ctx)
		if err == nil {
			return head, nil
		}
		if l.embedded != nil || !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil || tries == headTries {
			return 0, unavailable(err)
		}
	}
}

func (l *Log) askHead(ctx context.Context) (uint64, error) {
	if l.embedded == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	stream, err := l.js.Stream(ctx, l.name) // a new handle, since refreshing a shared one is a race
	if err != nil {
		return 0, err
	}
	info := stream.CachedInfo()
	if info.Config.Replicas > 1 && info.Cluster != nil && info.Cluster.Leader == "" { // a follower may be behind
		return 0, errors.New("the NATS cluster has no leader")
	}
	return info.State.LastSeq, nil
}

// Append stores all of the entries or none, on disk, and returns the position
// of the last. Each subject that is written, and is in expect, must still end at that position.
func (l *Log) Append(ctx context.Context, entries []Entry, expect map[string]uint64) (uint64, error) {
	var messages []*nats.Msg
	guarded, size := map[string]bool{}, 0
	for _, entry := range entries {
		size += len(entry.Data)
		messages = append(messages, l.split(entry)...)
		if position, ok := expect[entry.Subject]; ok && !guarded[entry.Subject] {
			guarded[entry.Subject] = true
			messages[len(messages)-1].Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(position, 10))
		}
	}
	if len(messages) > maxBatch {
		return 0, domain.TooLarge.Errorf("too_large", "this is more than can be stored in one step: send it in pieces")
	}
	if err := l.embedded.room(size); err != nil {
		return 0, err
	}
	for _, message := range messages[:len(messages)-1] {
		message.Header.Set(moreHeader, "1")
	}
	position, err := l.publish(ctx, messages)
	switch {
	case isConflict(err):
		return 0, ErrConflict
	case err != nil:
		if _, answered := errors.AsType[*jetstream.APIError](err); answered {
			refusal := new(unavailable(err))
			l.refusal.Store(refusal)
			// An unready process is sent no write that could show it to be well again.
			time.AfterFunc(refusalLasts, func() { l.refusal.CompareAndSwap(refusal, nil) })
		}
		return 0, unavailable(err)
	}
	l.refusal.Store(nil)
	return position, nil
}

// split returns the messages that hold an entry: one, or its body's parts and then its headers.
func (l *Log) split(entry Entry) []*nats.Msg {
	header := nats.Header{typeHeader: {entry.Type}, numberHeader: {strconv.FormatUint(entry.Number, 10)}, hashHeader: {entry.Hash}}
	if len(entry.Data) <= maxMessage {
		return []*nats.Msg{{Subject: entry.Subject, Header: header, Data: entry.Data}}
	}
	var messages []*nats.Msg
	for part := range slices.Chunk(entry.Data, maxMessage) {
		messages = append(messages, &nats.Msg{Subject: "pawl." + entry.Workspace() + "." + l.token + partSuffix, Header: nats.Header{}, Data: part})
	}
	header.Set(partsHeader, strconv.Itoa(len(messages)))
	return append(messages, &nats.Msg{Subject: entry.Subject, Header: header})
}

func (l *Log) publish(ctx context.Context, messages []*nats.Msg) (uint64, error) {
	if len(messages) > 1 {
		l.batches <- struct{}{}
		defer func() { <-l.batches }()
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second+time.Duration(len(messages))*100*time.Millisecond)
	defer cancel()
	if len(messages) == 1 {
		ack, err := l.js.PublishMsg(ctx, messages[0])
		if err != nil {
			return 0, err
		}
		return ack.Sequence, nil
	}
	pace := jetstreamext.BatchFlowControl{AckEvery: 16, AckTimeout: 10 * time.Second}
	ack, err := jetstreamext.PublishMsgBatch(ctx, l.js, messages, pace)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

func isConflict(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

func unavailable(cause error) error {
	if errors.Is(cause, nats.ErrReconnectBufExceeded) { // nothing is buffered while reconnecting
		cause = errors.New("the connection to NATS is down")
	}
	return domain.Unavailable.Errorf("store_unavailable", "the event store did not answer or could not write: %v", cause)
}
