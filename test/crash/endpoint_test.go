//go:build unix

package crash

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pawl/llm/simulated"
)

// endpoint is the simulated model, with a record of its calls and a way to hold one.
type endpoint struct {
	url   string
	model simulated.Model
	// changed, if set, is told of each call for a session's changed playbook, and holds all but the first.
	changed atomic.Pointer[chan struct{}]
	probed  atomic.Bool

	mu    sync.Mutex
	calls []prompt
	aside int // how many calls were a session's. They are not in calls
	trap  *trap
}

type prompt struct{ system, user string }

// trap holds one call. The test closes release; the endpoint closes the others.
type trap struct {
	nth                     int
	held, release, answered chan struct{}
}

func newEndpoint(t *testing.T) *endpoint {
	e := new(endpoint)
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

// hold traps the nth call since the last take.
func (e *endpoint) hold(nth int) *trap {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.trap = &trap{nth, make(chan struct{}), make(chan struct{}), make(chan struct{})}
	return e.trap
}

// take returns the calls so far, and forgets them.
func (e *endpoint) take() (calls []prompt) {
	e.mu.Lock()
	defer e.mu.Unlock()
	calls, e.calls, e.trap = e.calls, nil, nil
	return calls
}

// takeAside returns how many calls sessions have made, and forgets them.
func (e *endpoint) takeAside() (calls int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	calls, e.aside = e.aside, 0
	return calls
}

// note records a call, and returns the trap that it springs, if any.
func (e *endpoint) note(call prompt) *trap {
	e.mu.Lock()
	defer e.mu.Unlock()
	if strings.Contains(call.system+call.user, sessionMark) {
		e.aside++
		return nil
	}
	if e.calls = append(e.calls, call); e.trap != nil && e.trap.nth == len(e.calls) {
		return e.trap
	}
	return nil
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []struct{ Content string } }
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		return // the caller was killed in mid-sentence
	}
	if trap := e.note(prompt{request.Messages[0].Content, request.Messages[len(request.Messages)-1].Content}); trap != nil {
		close(trap.held)
		defer close(trap.answered)
		select {
		case <-trap.release:
		case <-r.Context().Done():
		}
	}
	if held := e.changed.Load(); held != nil && strings.HasPrefix(request.Messages[0].Content, "You answer for") && strings.Contains(request.Messages[0].Content, "behind the shop") && e.probed.Swap(true) {
		*held <- struct{}{}
		<-r.Context().Done()
	}
	// The reply is sent whole and flushed, so that answered means that the caller can have it.
	reply := httptest.NewRecorder()
	r.Body = io.NopCloser(bytes.NewReader(body))
	e.model.ServeHTTP(reply, r)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(reply.Body.Len()))
	_, _ = reply.Body.WriteTo(w)
	_ = http.NewResponseController(w).Flush()
}
