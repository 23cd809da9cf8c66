package test

import (
	"maps"
	"strings"
	"sync"
	"testing"

	"pawl/test/harness"
)

// together sends a request n times at once, and counts the responses by status.
func together(c harness.Caller, n int, route string, body any) map[int]int {
	var mu sync.Mutex
	var all sync.WaitGroup
	statuses := map[int]int{}
	for range n {
		all.Go(func() {
			status := c.Do(route, body).Status
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
	}
	all.Wait()
	return statuses
}

func TestSessionClicksAtOncePayOnce(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	want := func(got, want map[int]int) {
		t.Helper()
		if !maps.Equal(got, want) {
			t.Fatalf("the statuses are %v, want %v", got, want)
		}
	}
	want(together(p.Caller, 50, "POST "+improvements, object{"dataset": "faq", "budget_usd": 3}), map[int]int{201: 1, 409: 49})
	id := p.Get(improvements).Has(object{"items.#": 1}).Text("items.0.id")
	s := sitting{p.Caller, id, improvements + "/" + id}
	s.rest()
	wantCalls(t, p, 17)

	refuse(p, harness.Assistant)
	agreed := s.agreed("continue", nil)
	p.Model.HoldAfter(0)
	want(together(p.Caller, 5, "POST "+s.path+"/continue", agreed), map[int]int{202: 1, 409: 4})
	p.Model.Release()
	s.rest().Has(object{"status": "failed", "reason": "work_failed"})
	wantCalls(t, p, 18)

	p.Model.Fail(0)
	want(together(p.Caller, 5, "POST "+s.path+"/retry", nil), map[int]int{202: 5})
	s.rest().Has(object{"status": "waiting", "step": "changes", "rounds.#": 1})
	// A click that comes late must not pay for the step after.
	s.post("continue", agreed).Refused(409, "wrong_step")
	wantCalls(t, p, 19)
}

func TestSessionStepsNeedThePresentPriceAndRoomInTheBudget(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	p.Unchanged(func() {
		p.Do("POST "+improvements+"/estimate", object{"dataset": "faq"}).OK().Has(object{"held_out": 8, "calls": 17, "feedback.commented": 4})
		p.Do("POST "+improvements, object{"dataset": "faq"}).Refused(422, "invalid_field")
		p.Do("POST "+improvements, object{"dataset": "faq", "budget_usd": 0.000001}).Refused(402, "over_session_budget")
		p.Do("POST "+improvements, object{"dataset": "faq", "budget_usd": 3, "estimate_usd": 1}).Refused(409, "price_moved")
	})
	s := reach(p, 0)
	old := s.agreed("continue", nil)
	p.Do("PUT /v1/datasets/faq/settings", object{"helper_instructions": strings.Repeat("Keep it short. ", 100)}).OK()
	s.Do("PUT "+s.path+"/budget", object{"budget_usd": s.rest().At("cost_usd")}).OK()
	var needed any
	p.Unchanged(func() {
		s.post("continue", nil).Refused(409, "confirmation_required")
		s.post("continue", old).Refused(409, "price_moved").Has(object{"details.estimate_usd": s.agreed("continue", nil)["estimate_usd"], "details.fits": false})
		needed = s.post("continue", s.agreed("continue", nil)).Refused(402, "over_session_budget").At("details.needed_usd")
	})
	s.Do("PUT "+s.path+"/budget", object{"budget_usd": needed}).OK().Has(object{"status": "waiting", "step": "understand"})
	wantCalls(t, p, 17)
	s.step(nil).Has(object{"status": "waiting", "step": "changes"})
	if !strings.Contains(lastBrief(p), "Keep it short.") {
		t.Error("the writer was not given the dataset's instructions")
	}
	s.step(object{"budget_usd": 2}).Has(object{"status": "ready", "budget_usd": 2})
}

func TestSessionRetriesKeepTheNoteAndPayOnlyForWhatIsLeft(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 0)
	s.post("retry", nil).Refused(409, "wrong_step")
	refuse(p, harness.Assistant)
	s.step(object{"note": "hush-note"}).Has(object{"status": "failed", "step": "changes"})
	p.Get(s.path + "/changes").Has(object{"items.#": 0})
	p.Model.Fail(0)
	s.post("retry", nil).OK()
	if s.rest(); !strings.Contains(lastBrief(p), "hush-note") {
		t.Error("the retry lost the note")
	}

	// However often it fails, what it lacks costs the same.
	whole := s.post("continue/estimate", nil).OK()
	refuse(p, harness.Answerer)
	for range 2 {
		s.step(nil).Has(object{"status": "failed", "step": "check"})
		again := s.post("continue/estimate", nil).OK().Has(object{"calls": 8})
		if got := again.Number("estimate_usd"); got > whole.Number("estimate_usd") || got < 0.9*whole.Number("estimate_usd") {
			t.Errorf("the retry is priced at %v, and the whole at %v", got, whole.At("estimate_usd"))
		}
	}
	p.Do("POST "+support+"/comparisons/"+s.rest().Text("rounds.0.comparison.id")+"/resume", nil).Refused(409, "session_pays")
	p.Model.Fail(0)
	s.post("retry", nil).OK()
	s.rest().Has(object{"status": "ready", "rounds.#": 1, "outcome.fixed": 8})
	noTraces(t, p, "hush-note", "Tell me of")
}

func TestSessionWorkStopsWithItsPersonsAccess(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	bea, cy := enrol(p.Caller, "bea", "editor"), enrol(p.Caller, "cy", "editor")
	s := reach(p, 1)
	s.by(p.NewKey("viewer")).post("continue", s.agreed("continue", nil)).Refused(403, "forbidden")
	s.by(bea).post("cancel", nil).Refused(403, "forbidden")

	p.Model.HoldAfter(0)
	calls := p.Model.Calls()
	s.by(bea).post("continue", s.agreed("continue", nil)).OK()
	p.Model.AwaitCalls(calls + 1)
	putMember(p.Caller, "bea", "viewer").OK()
	p.Model.Release()
	s.rest().Has(object{"status": "failed", "reason": "access_lost", "last_step_by.name": "bea"})
	s.by(cy).step(nil).Has(object{"status": "ready", "last_step_by.name": "cy"})

	putMember(p.Caller, "cy", "viewer").OK()
	s.rest().Has(object{"outcome.verdict": "inconclusive"}).Says("summary", "lost access")
	s.finish(true).Refused(409, "access_lost")
	s.post("rounds/1/select", nil).OK().Has(object{"outcome.verdict": "better"})
	s.finish(true).OK().Has(object{"status": "published", "version": 2})
}

func TestSessionCancellingStopsTheWorkAndKeepsTheCost(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 1)
	before, calls := s.rest().Number("cost_usd"), p.Model.Calls()
	p.Model.HoldAfter(0)
	s.post("continue", s.agreed("continue", nil)).OK()
	p.Model.AwaitCalls(calls + 1)
	s.post("discard", nil).Refused(409, "wrong_step")
	s.post("cancel", nil).OK().Has(object{"status": "cancelled"})
	p.Model.Release()
	p.Settle()
	if made, cost := p.Model.Calls()-calls, s.rest().Has(object{"status": "cancelled"}).Number("cost_usd"); made > 8 || cost <= before {
		t.Errorf("the cancelled check made %d calls, and took the cost from %v to %v", made, before, cost)
	}
	p.Unchanged(func() {
		s.post("cancel", nil).OK()
		s.post("discard", nil).OK().Has(object{"status": "cancelled"})
		for _, action := range []string{"continue", "retry", "rounds/1/select", "rounds/1/attribution"} {
			s.post(action, nil).Refused(409, "session_finished")
		}
		s.finish(true).Refused(409, "session_finished")
	})
}

func TestSessionAttributionIsPricedApartAndLeavesTheVerdict(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	s := reach(p, 2)
	const attribution = "rounds/1/attribution"
	before := s.rest()
	s.post(attribution, s.agreed(attribution, object{"estimate_usd": 0.000001})).Refused(409, "price_moved")
	s.post(attribution, s.agreed(attribution, object{"budget_usd": before.At("cost_usd")})).Refused(402, "over_session_budget")
	s.post(attribution, s.agreed(attribution, object{"estimate_usd": 1})).OK()
	after := s.rest().Has(object{"status": "ready", "outcome": before.At("outcome"), "rounds.0.attribution.#": 4})
	fixed := 0.0
	for _, i := range []string{"0", "1", "2", "3"} {
		fixed += after.Number("rounds.0.attribution." + i + ".comparison.fixed")
	}
	if fixed != 8 || after.Number("remaining_usd") >= before.Number("remaining_usd") {
		t.Errorf("alone, the changes fixed %v of 8, and left %v of the budget", fixed, after.At("remaining_usd"))
	}
}
