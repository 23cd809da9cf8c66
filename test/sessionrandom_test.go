package test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"pawl/test/harness"
	"pawl/workers"
)

// race starts a second worker beside the server's own, and returns the means to stop it.
func race(t *testing.T, p *harness.Pawl) (stop func()) {
	t.Helper()
	worker, err := workers.New(p.Server.Service, p.Config.Getenv, prometheus.NewRegistry(), zap.NewNop())
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { worker.Run(ctx) })
	return func() { p.Model.Release(); cancel(); running.Wait() }
}

// The seed fixes the commands. How they fall among the workers' turns differs from run to run.
func TestSessionInvariantsHoldInRandomStories(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p, random := improvable(t), rand.New(rand.NewPCG(seed, 0))
			stop := race(t, p)
			defer func() { stop() }()
			s, versions := reach(p, 1), 1
			send := func(route string, body any) harness.Response {
				r := p.Do(route, body)
				if r.Status >= 500 {
					t.Errorf("%s: %s", route, r.Body)
				}
				return r
			}
			post := func(action string, body any) harness.Response { return send("POST "+s.path+"/"+action, body) }
			pay := func(action string) {
				e := post(action+"/estimate", nil)
				together(p.Caller, 2, "POST "+s.path+"/"+action, object{"step": e.Text("step"), "attempt": e.Number("attempt"), "estimate_usd": e.At("estimate_usd"), "confirmed": true})
			}
			moves := slices.Concat(slices.Repeat([]func(){
				func() { pay("continue") },
				func() { p.Model.Release(); s.rest(); pay("continue") },
				func() {
					if id := send("POST "+improvements, object{"dataset": "faq", "budget_usd": 3}).Text("id"); id != "" {
						s = sitting{p.Caller, id, improvements + "/" + id}
					}
				},
				func() {
					for p.Model.Release(); s.rest().Text("status") == "waiting" && s.post("continue/estimate", nil).At("fits") == true; {
						pay("continue")
					}
					confirmed, publish := random.IntN(3) > 0, random.IntN(3) > 0
					if post("finish", object{"confirmed": confirmed, "publish": publish}).Status == 200 && confirmed && publish {
						versions++
					}
				},
			}, 4), []func(){
				func() { post("retry", nil) },
				func() { pay("rounds/1/attribution") },
				func() { post("rounds/1/select", object{"confirmed": true}) },
				func() { send("PUT "+s.path+"/selection", object{"hunk_ids": []int{1 + random.IntN(4)}}) },
				func() {
					send("PUT "+s.path+"/budget", object{"budget_usd": []float64{0.001, 0.003, 3}[random.IntN(3)]})
				},
				func() { post([]string{"cancel", "discard"}[random.IntN(2)], nil) },
				func() { versions++; push(p.Caller, fmt.Sprint(bare, "Take ", versions)) },
				func() { p.Jump([]time.Duration{3 * time.Hour, 8 * day}[random.IntN(2)]) },
				func() { p.Model.HoldAfter(random.IntN(4)) },
				func() {
					refuse(p, []harness.Part{harness.Answerer, harness.Assistant, harness.Classifier}[random.IntN(3)])
				},
				func() { p.Model.Fail(0) },
				func() { p.Model.Fail(0); post("retry", nil) },
				func() { stop(); p.Restart(); stop = race(t, p) },
			})
			for range 100 {
				moves[random.IntN(len(moves))]()
			}
			p.Model.Release()
			p.Settle()
			stop()

			p.Get(support).Has(object{"version": versions})
			wantEachCallClaimedOnce(t, p)
			live := map[string]string{}
			for _, id := range wantLawfulSessions(t, p) {
				live[id] = p.Get(improvements + "/" + id).Body
			}
			forgetReadModels(t, p)
			p.Restart()
			for id, want := range live {
				if got := p.Get(improvements + "/" + id).Body; got != want {
					t.Errorf("replayed, it is\n%s\nand it was\n%s", got, want)
				}
			}
		})
	}
}

// wantEachCallClaimedOnce allows a second claim only where a retry has asked for one.
func wantEachCallClaimedOnce(t *testing.T, p *harness.Pawl) {
	t.Helper()
	claimed, claims := map[string]bool{}, 0
	for _, event := range paged(p.Caller, "&type=errand.claimed,evaluation.answers_claimed,evaluation.resumed") {
		data := event["data"].(object)
		slots, _ := data["slots"].([]any)
		calls, _ := data["calls"].([]any)
		for _, number := range append(slots, calls...) {
			call := fmt.Sprint(event["subject"], "/", number)
			if event["type"] == "evaluation.resumed" {
				delete(claimed, call)
				continue
			}
			if claimed[call] {
				t.Errorf("%s was claimed twice", call)
			}
			claimed[call], claims = true, claims+1
		}
	}
	wantCalls(t, p, claims)
}

// wantLawfulSessions reads the log for a second open session, a change to a finished one, and a step beyond the budget.
func wantLawfulSessions(t *testing.T, p *harness.Pawl) (ids []string) {
	t.Helper()
	open, ended := "", map[string]any{}
	for _, event := range paged(p.Caller, "&type=session") {
		data := event["data"].(object)
		id := data["session"].(string)
		switch {
		case event["type"] == "session.started" && open == "":
			open, ids = id, append(ids, id)
		case ended[id] == "accepted" && data["status"] == "published":
		case id != open:
			t.Errorf("%s of %s came while the open session was %q", event["type"], id, open)
		case event["type"] == "session.ended":
			open, ended[id] = "", data["status"]
		}
		if jobs, paid := data["jobs"].([]any); paid {
			left := p.Get(fmt.Sprint(improvements, "/", id, "?as_of=", event["position"].(float64)-1)).Number("remaining_usd")
			for _, job := range jobs {
				left -= job.(object)["estimate_usd"].(float64)
			}
			if left < -1e-12 {
				t.Errorf("the step at %v is %v over the budget", event["position"], -left)
			}
		}
	}
	t.Logf("the sessions ended as %v", slices.Collect(maps.Values(ended)))
	return ids
}
