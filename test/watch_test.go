package test

import (
	"fmt"
	"testing"

	"pawl/test/harness"
)

// promoted has version 2 live on trial, against a line of 40%.
func promoted(t *testing.T) *harness.Pawl {
	t.Helper()
	p := shop(t, piloted(thin))
	rate(p.Caller, 40, 60, nil)
	promote(p)
	p.Get(support).Has(object{"watch.line.rate": 0.4})
	return p
}

func TestAVersionThatHoldsTheLineIsConfirmedOnce(t *testing.T) {
	t.Parallel()
	p := promoted(t)
	rate(p.Caller, 7, 13, nil)
	p.Jump(29 * day)
	p.Settle()
	p.Get(support).Has(object{"versions.0.confirmed": false})
	for range 2 {
		p.Jump(31 * day)
		p.Settle()
		p.Get(support).Has(object{"version": 2, "versions.0.confirmed": true}).Says("versions.0.outcome", "7 of 20")
		events(p.Caller, "playbook.version_confirmed").Has(object{"items.#": 1})
	}
}

func TestAVersionProvablyBelowTheLineIsRolledBackAfterThirtyDays(t *testing.T) {
	t.Parallel()
	p := promoted(t)
	rate(p.Caller, 60, 140, nil) // too near the line for the early alarm
	p.Jump(29 * day)
	p.Settle()
	p.Get(support).Has(object{"version": 2})

	p.Jump(day)
	p.Settle()
	p.Get(support).Has(object{"version": 1, "versions.0.state": "rolled_back", "original.state": "live", "watch.version": 1}).Says("versions.0.outcome", "60 of 200")
	both := events(p.Caller, "playbook.version_rolled_back,playbook.version_went_live")
	both.Has(object{"items.2.type": "playbook.version_rolled_back", "items.3.request": both.At("items.2.request"), "items.3.actor": "pawl"})
	submit(p.Caller, thorough).Refused(422, "candidate_tried_before")
}

func TestAPlainlyBadVersionIsRolledBackEarly(t *testing.T) {
	t.Parallel()
	p := promoted(t)
	for i := range 20 {
		id := fmt.Sprint("r", i)
		p.Do("POST /v1/runs", aRun(object{"id": id, "version": 2, "person": fmt.Sprint("p", i)})).OK()
		p.Do("PUT /v1/runs/"+id+"/rating", object{"rating": "down"}).OK()
	}
	awaitEvent(p, "playbook.version_rolled_back").Says("items.0.data.outcome", "no need to wait")
	p.Get(support + "/live").Has(object{"version": 1})
}

func TestWithFewOutcomesTheLineIsTheFloor(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	rate(p.Caller, 29, 0, nil)
	promote(p)
	p.Get(support).Has(object{"watch.line.rate": 0.25})
	rate(p.Caller, 0, 40, nil)
	// By the formula, E is 37.8 after 20 losses and 46.4 after 21.
	awaitEvent(p, "playbook.version_rolled_back").Has(object{"items.0.data.evidence.outcomes.total": 21})
}

func TestOneAngryUserCannotForceARollback(t *testing.T) {
	t.Parallel()
	p := promoted(t)
	for i := range 20 {
		rate(p.Caller, 0, 3, object{"person": "ada", "conversation": fmt.Sprint("c", i)})
	}
	rate(p.Caller, 0, 60, object{"conversation": "anonymous"})
	p.Jump(30 * day)
	p.Settle()
	p.Get(support).Has(object{"version": 2, "versions.0.confirmed": true}).Says("versions.0.outcome", "0 of 2 ")
}

func TestAPersonsVersionIsOnlyFlagged(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thorough))
	rate(p.Caller, 40, 60, nil)
	push(p.Caller, piloted(thorough+"Be curt.\n"))
	rate(p.Caller, 0, 60, nil)
	awaitEvent(p, "playbook.version_flagged").Has(object{"items.0.data.version": 2})
	p.Jump(31 * day)
	p.Settle()
	p.Get(support).Has(object{"version": 2, "versions.0.confirmed": false}).Says("versions.0.outcome", "left to a person")
	events(p.Caller, "playbook.version_flagged,playbook.version_rolled_back").Has(object{"items.#": 1})
}
