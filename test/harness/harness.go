// Package harness boots the whole program for a test. Only the model and the clock are fakes.
package harness

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"pawl/cmd/pawl/app"
)

// Day is the unit that autopilot's rules are written in.
const Day = 24 * time.Hour

// patience only bounds a test that has already failed.
const patience = time.Minute

// Every clock starts early in a month, so that a short test stays within one budget.
var epoch = time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)

// Pawl is a server on a temporary folder and a free port. Its own Caller holds the first admin key.
type Pawl struct {
	Caller
	Model  *Model
	Config app.Config        // read at each start
	Env    map[string]string // likewise
	Server *app.Server

	client *http.Client
	offset atomic.Int64
	log    logBuffer
}

// Start boots a server that stops with the test. Each option may change Config and Env first.
func Start(t testing.TB, options ...func(*Pawl)) *Pawl {
	t.Helper()
	p := &Pawl{Model: NewModel(t), client: &http.Client{Transport: &http.Transport{ExpectContinueTimeout: patience}, Timeout: patience}}
	p.Caller = Caller{t: t, pawl: p}
	p.offset.Store(int64(time.Until(epoch)))
	p.Env = p.Model.Env()
	p.Config = app.Config{Data: t.TempDir(), Listen: "127.0.0.1:0", Now: p.Now, Log: app.NewLog(&p.log, zap.DebugLevel)}
	for _, option := range options {
		option(p)
	}
	t.Cleanup(func() {
		if p.Stop(); t.Failed() && p.Log() != "" {
			t.Log("the server's log:\n" + p.Log())
		}
	})
	p.Restart()
	return p
}

// Stop lets held model calls go, and shuts the server down.
func (p *Pawl) Stop() {
	if p.Model.Release(); p.Server != nil {
		p.client.CloseIdleConnections()
		p.Server.Close()
	}
}

// Restart starts the server again on the same folder, and on a new port.
func (p *Pawl) Restart() {
	p.t.Helper()
	p.Stop()
	env := maps.Clone(p.Env)
	p.Config.Getenv = func(name string) string { return env[name] }
	var err error
	if p.Server, err = app.Start(p.t.Context(), p.Config); err != nil {
		p.t.Fatal(err)
	}
	p.Key = p.Server.AdminKey
}

// Now is the server's time, which runs at the real pace between jumps.
func (p *Pawl) Now() time.Time { return time.Now().Add(time.Duration(p.offset.Load())).UTC() }

// Jump moves the clock ahead.
func (p *Pawl) Jump(by time.Duration) { p.offset.Add(int64(by)) }

// Await returns once a condition holds. It is tried again after each decision.
func (p *Pawl) Await(what string, holds func() bool) {
	p.t.Helper()
	for timeout := time.After(patience); ; {
		changed := p.Server.Service.Decisions.Changed()
		if holds() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			p.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Settle returns once no work is due.
func (p *Pawl) Settle() {
	p.t.Helper()
	p.Await("due work to end", func() bool {
		due, err := p.Server.Service.Decisions.Due(p.t.Context(), p.Now())
		return err == nil && len(due) == 0
	})
}

// Position is that of the last decision.
func (p *Pawl) Position() uint64 { return p.head(p.Server.Service.Store.Decisions.Head) }

// Unchanged fails the test if a function appends any decision or run.
func (p *Pawl) Unchanged(do func()) {
	p.t.Helper()
	heads := func() [2]uint64 { return [2]uint64{p.Position(), p.head(p.Server.Service.Store.Runs.Head)} }
	before := heads()
	do()
	if after := heads(); after != before {
		p.t.Errorf("the logs of decisions and runs grew from %v to %v", before, after)
	}
}

func (p *Pawl) head(read func(context.Context) (uint64, error)) uint64 {
	p.t.Helper()
	position, err := read(p.t.Context())
	if err != nil {
		p.t.Fatal(err)
	}
	return position
}

// Log is all that the server has logged.
func (p *Pawl) Log() string {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return p.log.text.String()
}

// Traces names the places that hold a text in the clear: files of the data folder, and the server's log.
// Stop the server first, since closing a file here would drop SQLite's locks on it.
func (p *Pawl) Traces(text string) (places []string) {
	p.t.Helper()
	if strings.Contains(p.Log(), text) {
		places = append(places, "the log")
	}
	folder := os.DirFS(p.Config.Data)
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			if content, err = fs.ReadFile(folder, path); bytes.Contains(content, []byte(text)) {
				places = append(places, path)
			}
		}
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return places
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}
