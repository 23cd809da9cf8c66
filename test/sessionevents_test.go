package test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pawl/handlers/cli"
)

func TestSessionEventsResumeOverServerSentEvents(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s, got := begin(p.Caller), []string{"0"}
	for _, move := range []func(){func() { s.rest() }, func() { s.step(nil) }, func() { s.step(nil) }, func() { s.finish(true).OK() }} {
		stream := subscribe(t, p.With("Last-Event-ID", got[len(got)-1]), "?session="+s.id)
		move()
		// It hangs up one short, so that the next stream has something to catch up on.
		got = append(got, stream.take(len(paged(p.Caller, "&session="+s.id))-len(got))...)
		p.Restart()
	}
	got = append(got[1:], subscribe(t, p.With("Last-Event-ID", got[len(got)-1]), "?session="+s.id).take(1)...)
	if want := positionsOf(paged(p.Caller, "&session="+s.id)); !slices.Equal(got, want) {
		t.Errorf("the streams gave %v, and the pages %v", got, want)
	}

	var steps []string
	for _, event := range paged(p.Caller, "&type=session&session="+s.id) {
		steps = append(steps, strings.TrimPrefix(event["type"].(string), "session."))
	}
	const want = "started step_taken step_began job_ended job_ended understood step_taken step_began job_ended changes_written step_taken step_began job_ended measured ended"
	if strings.Join(steps, " ") != want {
		t.Errorf("the steps are %v", steps)
	}
}

func TestSessionEventsAreFollowedAcrossRestarts(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 0)

	// The proxy keeps one address while the server moves.
	var server atomic.Value
	server.Store(p.Server.URL)
	proxy := httptest.NewServer(&httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		target, _ := url.Parse(server.Load().(string))
		r.SetURL(target)
	}})
	defer proxy.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // it only bounds a test that has failed
	defer cancel()
	key := p.Do("POST /v1/keys", object{"name": "reader", "role": "editor"}).OK()
	env := map[string]string{"PAWL_URL": proxy.URL, "PAWL_KEY": key.Text("key"), "HOME": t.TempDir()}
	printed, out := io.Pipe()
	defer printed.Close()
	status := make(chan int, 1)
	go func() {
		defer out.Close()
		status <- cli.Run(ctx, []string{"events", "--session", s.id, "--follow"}, cli.Terminal{Out: out, Err: io.Discard, Getenv: func(name string) string { return env[name] }})
	}()

	var got, want []string
	lines := bufio.NewScanner(printed)
	for _, move := range []func(){func() {}, func() { s.step(nil) }, func() { s.step(nil) }, func() { s.finish(true).OK() }} {
		if len(got) > 0 {
			p.Stop()
			server.Store("") // its port may go to another test
			p.Restart()
		}
		move()
		server.Store(p.Server.URL)
		for want = positionsOf(paged(p.Caller, "&session="+s.id)); len(got) < len(want) && lines.Scan(); {
			got = append(got, strings.Fields(lines.Text())[0])
		}
	}
	p.Do(fmt.Sprint("DELETE /v1/keys/", key.Text("id")), nil).OK()
	if more := lines.Scan(); more || !slices.Equal(got, want) {
		t.Fatalf("it printed %v and %q, and the pages gave %v", got, lines.Text(), want)
	}
	if <-status == 0 {
		t.Error("a revoked key did not end it with a failure")
	}
}
