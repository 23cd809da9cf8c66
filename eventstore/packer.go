package eventstore

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/google/uuid"
)

const packType = "runs.packed"

// Packer writes run records. The disk allows a few thousand syncs a second, so
// all the records that are waiting go into one entry and share one sync.
type Packer struct {
	*Log
	queue   chan submission
	stop    context.CancelFunc
	stopped chan struct{}
	written atomic.Uint64
}

type submission struct {
	workspace string
	records   []byte
	done      chan<- error
}

// chain is this process's run of packs in one workspace.
type chain struct {
	subject string
	Link
}

func newPacker(log *Log) *Packer {
	ctx, stop := context.WithCancel(context.Background())
	p := &Packer{Log: log, queue: make(chan submission, 1024), stop: stop, stopped: make(chan struct{})}
	go p.run(ctx)
	return p
}

// Pack stores the records together, and returns once they are on disk.
func (p *Packer) Pack(workspace string, records []byte) error {
	done := make(chan error, 1)
	select {
	case p.queue <- submission{workspace, records, done}:
	case <-p.stopped:
	}
	select {
	case err := <-done:
		return err
	case <-p.stopped:
		return unavailable(context.Canceled)
	}
}

// Written is the position of the last pack that this process stored.
func (p *Packer) Written() uint64 { return p.written.Load() }

func (p *Packer) close() {
	p.stop()
	<-p.stopped
}

func (p *Packer) run(ctx context.Context) {
	defer close(p.stopped)
	chains := map[string]chain{}
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-p.queue:
			waiting := map[string][]submission{first.workspace: {first}}
			for size := len(first.records); size < maxMessage/2 && len(p.queue) > 0; {
				next := <-p.queue
				waiting[next.workspace], size = append(waiting[next.workspace], next), size+len(next.records)
			}
			for workspace, submissions := range waiting {
				chains[workspace] = p.flush(ctx, workspace, chains[workspace], submissions)
			}
		}
	}
}

// flush stores one pack. After a failure nobody knows where the chain ends, so a new one is begun.
func (p *Packer) flush(ctx context.Context, workspace string, c chain, submissions []submission) chain {
	if c.subject == "" {
		c.subject = "pawl." + workspace + "." + runsToken + "." + uuid.NewString()
	}
	records := make([][]byte, len(submissions))
	for i, s := range submissions {
		records[i] = s.records
	}
	pack := bytes.Join(records, nil)
	c.Link = c.Next(pack)
	position, err := p.Append(ctx, []Entry{{Subject: c.subject, Type: packType, Link: c.Link, Data: pack}}, nil)
	if err == nil {
		p.written.Store(position)
	} else {
		c = chain{}
	}
	for _, s := range submissions {
		s.done <- err
	}
	return c
}
