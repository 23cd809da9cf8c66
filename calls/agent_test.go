package calls

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
	"pawl/llm"
)

// agent is an examiner whose answers come from a handler. Its samples expect "train label".
func agent(t *testing.T, handler http.HandlerFunc) Examiner {
	t.Helper()
	return Examiner{
		Content: playbook.Content{Instructions: "Help at {{shop}}.", Vars: map[string]string{"shop": "Acme"}},
		Mode:    scoring.Contains, Agent: &model.Endpoint{Name: "mine", URL: serve(t, handler).BaseURL, KeyVariable: "KEY"},
	}
}

func responding(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestAnAgentIsToldItIsATestAndNotTheAnswer(t *testing.T) {
	requests := make(chan string, 1)
	e := agent(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.Header.Get("Authorization") + ", " + r.Header.Get("Pawl-Test") + ", " + string(body)
		_, _ = io.WriteString(w, `{"answer": "train label", "tool_calls": [{"name": "search"}], "usage": {"cost_usd": 0.5}}`)
	})
	disconnect, err := e.Connect(t.Context(), environment("token"))
	defer disconnect()
	if err != nil {
		t.Fatal(err)
	}
	a, request := e.Answer(t.Context(), client, samples(t, 1)[0]), <-requests
	for text, want := range map[string]bool{`Bearer token, true, {"test":true`: true, "Help at Acme.": true, "train question 0": true, "train label": false} {
		if strings.Contains(request, text) != want {
			t.Errorf("sent %q: want %t in %s", text, want, request)
		}
	}
	if !a.Grade.Passed || len(a.Transcript().ToolCalls) != 1 || a.Cost == nil || *a.Cost != domain.Dollar/2 || a.Bill.Cost != 0 {
		t.Errorf("got %+v", a)
	}
}

func TestACrashFailsAndAnOutageDoesNot(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		probing bool
		outcome string
		waits   int
	}{
		"an error":            {responding(500, ""), false, "failed", 0},
		"a cut connection":    {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, false, "failed", 0},
		"no answer":           {responding(200, `{}`), false, "failed", 0},
		"no answer, at first": {responding(200, `<html>`), true, "fatal", 0},
		"a refused key":       {responding(401, ""), false, "fatal", 0},
		"a wrong path":        {responding(404, ""), false, "fatal", 0},
		"a redirect": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		}, false, "fatal", 0},
		"an outage":    {responding(503, ""), false, "undecided", agentTries - 1},
		"a rate limit": {responding(429, ""), false, "undecided", agentTries - 1},
	} {
		var waits []time.Duration
		patient := llm.New(environment(""))
		patient.Wait = func(_ context.Context, d time.Duration) error { waits = append(waits, d); return nil }
		e := agent(t, test.handler)
		e.Probing = test.probing
		a, outcome := e.Answer(t.Context(), patient, samples(t, 1)[0]), "undecided"
		if failure, ok := errors.AsType[*llm.Error](a.Err); ok && failure.Fatal {
			outcome = "fatal"
		} else if a.Grade.Decided() && !a.Grade.Passed {
			outcome = "failed"
		}
		if outcome != test.outcome || len(waits) != test.waits || len(waits) > 0 && slices.Min(waits) < 3*time.Second {
			t.Errorf("%s: %s after waiting %v: %v", name, outcome, waits, a.Err)
		}
	}
}

func TestClaimsAreTracedOnlyForAnAgentThatReportsSources(t *testing.T) {
	for sources, want := range map[string]struct{ passed, sourceless bool }{
		`, "sources": ["It costs $45."]`:                       {passed: true},
		`, "sources": [{"name": "a", "text": "It costs $45"}]`: {passed: true},
		`, "sources": []`: {},
		``:                {passed: true, sourceless: true},
	} {
		e := agent(t, responding(200, `{"answer": "train label, for $45"`+sources+`}`))
		e.Probing, e.Guard.Checks = true, []scoring.Check{scoring.ClaimSource}
		if a := e.Answer(t.Context(), client, samples(t, 1)[0]); a.Grade.Passed != want.passed || a.Sourceless != want.sourceless || a.Cost != nil {
			t.Errorf("%q: got %+v", sources, a)
		}
	}
}
