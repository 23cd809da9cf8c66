package test

import (
	"net/http"
	"testing"

	"pawl/test/harness"
)

const production = support + "/environments/production"

// guarded serves a file, with the suite regression guarding production.
func guarded(t *testing.T, file string) *harness.Pawl {
	t.Helper()
	p := shop(t, file)
	saveSuite(p.Caller, object{}).OK()
	p.Do("PUT "+production, object{"guards": []string{"regression"}}).OK()
	return p
}

// stands checks what production serves, and what waits for it: 0 for nothing.
func stands(t *testing.T, p *harness.Pawl, serving, waiting int) {
	t.Helper()
	got := [2]float64{p.Get(support + "/live").Number("version"), p.Get(support).Number("environments.production.waiting")}
	if got != [2]float64{float64(serving), float64(waiting)} {
		t.Errorf("production serves version %v while %v waits, want %d and %d", got[0], got[1], serving, waiting)
	}
}

func TestAVersionWaitsUntilItsGuardPasses(t *testing.T) {
	t.Parallel()
	p := guarded(t, knowing(8))
	saveSuite(p.Caller, object{"on_publish": true}).OK()
	p.Model.HoldAfter(0)
	push(p.Caller, knowing(9)).Has(object{"version": 2, "live": 1}).Says("message", "guards pass")
	p.Model.AwaitCalls(1)
	stands(t, p, 1, 2)

	p.Model.Release()
	run := history(p).Has(object{"items.#": 1, "items.0.status": "passed"})
	stands(t, p, 2, 0)
	events(p.Caller, "playbook.version_admitted").Has(object{"items.0.data.comparisons": []string{run.Text("items.0.comparison")}})
}

func TestAFailedGuardHoldsUntilTheTextOrTheDatasetIsMended(t *testing.T) {
	t.Parallel()
	p := guarded(t, knowing(9))
	push(p.Caller, knowing(8))
	history(p).Has(object{"items.0.trigger": "guard", "items.0.status": "failed"})
	p.Do("PUT "+production, object{"version": 2}).OK()
	history(p).Has(object{"items.#": 1})
	stands(t, p, 1, 2)

	push(p.Caller, knowing(9)+"Smile.\n")
	p.Settle()
	stands(t, p, 3, 0)

	push(p.Caller, knowing(8))
	p.Settle()
	stands(t, p, 3, 4)
	p.Do("POST /v1/datasets/faq/cases?replace=true", samples(topics[:8], "train")).OK()
	runSuite(p)
	stands(t, p, 4, 0)
}

func TestAPassCountsOnlyForWhatWasTested(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*harness.Pawl){
		"candidate": func(p *harness.Pawl) { push(p.Caller, knowing(7)) },
		"threshold": func(p *harness.Pawl) { saveSuite(p.Caller, object{"min_pass_rate": 1}).OK() },
		"scoring": func(p *harness.Pawl) {
			p.Do("PUT "+support+"/settings", object{"checks": []string{"never_say"}, "never_say": []string{"seams"}}).OK()
		},
		"dataset": func(p *harness.Pawl) {
			p.Do("POST /v1/datasets/faq/cases", samples([][2]string{{"parking", "guaranteed"}}, "train")).OK()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := guarded(t, knowing(8))
			p.Model.HoldAfter(0)
			push(p.Caller, knowing(8)+"- About parking: behind the shop\n")
			p.Model.AwaitCalls(1)
			change(p)
			p.Model.Release()
			runs := history(p).Has(object{"items.#": 2, "items.0.status": "passed"})
			// Only the new scoring lets it through, and then on the second run.
			if name == "scoring" {
				events(p.Caller, "playbook.version_admitted").Has(object{"items.0.data.comparisons.0": runs.At("items.1.comparison")})
			} else {
				p.Get(support + "/live").Has(object{"version": 1})
			}
		})
	}
}

func TestAnOutageOpensNoGuard(t *testing.T) {
	t.Parallel()
	p := guarded(t, knowing(8))
	p.Model.Fail(http.StatusPaymentRequired)
	push(p.Caller, knowing(9))
	history(p).Has(object{"items.#": 1, "items.0.status": "inconclusive"})
	stands(t, p, 1, 2)

	p.Model.Fail(0)
	p.Do("PUT "+production, object{"version": 2}).OK()
	history(p).Has(object{"items.#": 2})
	stands(t, p, 2, 0)
}

func TestOnlyAnAdminWithAReasonGetsRoundAGuard(t *testing.T) {
	t.Parallel()
	p := guarded(t, knowing(9))
	editor := p.NewKey("editor")
	push(editor, knowing(8))
	p.Settle()
	p.Unchanged(func() {
		editor.Do("PUT "+production, object{"version": 2, "override": "Please"}).Refused(403, "forbidden")
		editor.Do("PUT "+production, object{"guards": []string{}}).Refused(403, "forbidden")
		saveSuite(editor, object{"breaks_allowed": 9}).Refused(403, "forbidden")
		editor.Do("DELETE "+regression, nil).Refused(409, "suite_guards")
		p.Do("PUT "+production, object{"version": 2, "override": " "}).Refused(422, "invalid_field")
	})
	p.Do("PUT "+production, object{"version": 2, "override": "We no longer do repairs"}).OK().Says("versions.0.outcome", "We no longer do repairs")
	stands(t, p, 2, 0)
	events(p.Caller, "playbook.version_admitted").Has(object{"items.0.actor": "admin", "items.0.data.override": "We no longer do repairs"})
}

func TestAPassOnAPersonsGradeAllowsOnlyAManualMove(t *testing.T) {
	t.Parallel()
	p := guarded(t, knowing(9))
	push(p.Caller, knowing(8))
	p.Settle()
	grade, calls := gradeOf(p.Get(support+"/review"), "candidate"), p.Model.Calls()
	p.Do("PUT "+grade, object{"passed": true}).OK()
	history(p).Has(object{"items.0.status": "passed", "items.0.overruled": true})
	// Any change to the playbook has its guards looked at again.
	p.Do("PUT "+support+"/environments/staging", object{"version": 2}).OK()
	p.Restart()
	p.Settle()
	stands(t, p, 1, 2)

	p.Do("DELETE "+grade, nil).OK()
	p.Do("PUT "+production, object{"version": 2}).OK()
	history(p).Has(object{"items.0.status": "failed"})
	stands(t, p, 1, 2)

	p.Do("PUT "+grade, object{"passed": true}).OK()
	p.NewKey("editor").Do("PUT "+production, object{"version": 2}).OK()
	stands(t, p, 2, 0)
	wantCalls(t, p, calls)
}

func TestNoGuardBlocksARollback(t *testing.T) {
	t.Parallel()
	p := guarded(t, knowing(0))
	push(p.Caller, knowing(8))
	p.Settle()
	p.Model.HoldAfter(0)
	calls := p.Model.Calls()
	push(p.Caller, knowing(9))
	p.Model.AwaitCalls(calls + 1)
	stands(t, p, 2, 3)

	p.NewKey("editor").Do("POST "+support+"/rollback", object{"reason": "Too eager"}).OK()
	stands(t, p, 1, 0)
	p.Model.Release()
	history(p).Has(object{"items.#": 2, "items.1.status": "passed"})
	stands(t, p, 1, 0)
}

func TestACandidateThatWinsItsShadowTestStillWaitsForTheGuard(t *testing.T) {
	t.Parallel()
	p := guarded(t, piloted(thin))
	saveSuite(p.Caller, object{"min_pass_rate": 1}).OK()
	submit(p.Caller, thin+guidance(topics[:8])).OK()
	history(p).Has(object{"items.0.status": "failed"})
	stands(t, p, 1, 2)
	p.Get(support).Has(object{"versions.0.comparison.verdict": "better"})

	promote(p)
	stands(t, p, 3, 0)
	p.Get(support).Has(object{"versions.1.state": "retired"})
}

func TestAGuardOnStagingHoldsOnlyStaging(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	p.Do("PUT "+support+"/environments/staging", object{"guards": []string{"regression"}}).Refused(404, "suite_not_found")
	saveSuite(p.Caller, object{}).OK()
	p.Do("PUT "+support+"/environments/staging", object{"guards": []string{"regression"}}).OK()
	push(p.Caller, knowing(8))
	p.Settle()
	stands(t, p, 2, 0)
	p.Get(support).Has(object{"environments.staging.version": 1, "environments.staging.waiting": 2})
}
