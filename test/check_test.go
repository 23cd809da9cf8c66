package test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pawl/test/harness"
)

func TestTheWeeklyCheckRunsOnceAfterDowntime(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thorough))
	p.Do("PUT /v1/playbooks/manual/file", thin).OK()
	p.Do("POST /v1/playbooks/manual/check", nil).Refused(409, "autopilot_off")
	for i, wait := range []int{6, 1, 70} {
		p.Stop()
		p.Jump(day * time.Duration(wait))
		p.Restart()
		p.Settle()
		events(p.Caller, "playbook.check_finished").Has(object{"items.#": i})
	}
	p.Get(support).Has(object{"last_check.finding": "healthy", "versions": []any{}})
	if calls := p.Model.Calls(); calls != 2*len(topics) {
		t.Errorf("two checks of nine samples made %d calls", calls)
	}
}

func TestOnlyAProvablyLowWinRateCallsForACandidate(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thorough))
	rate(p.Caller, 0, 11, nil) // its interval reaches 25.9%
	check(p).Has(object{"finding": "healthy"})
	rate(p.Caller, 0, 1, nil)
	check(p).Has(object{"finding": "weak"}).Says("summary", "0 of 12")
	p.Get(support).Has(object{"version": 1, "versions.0.origin": "autopilot", "versions.0.state": "rejected"})
	if brief := p.Model.Prompts(harness.Writer)[0].User; !strings.Contains(brief, "0 of its last 12") || strings.Contains(brief, "parcel") {
		t.Errorf("the writer must see the win rate, and no run: %s", brief)
	}
}

func TestAWinRateThatMixesVersionsIsNotUsed(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	push(p.Caller, piloted(thorough))
	p.Jump(29 * day)
	p.Settle()
	rate(p.Caller, 0, 40, nil)
	check(p).Has(object{"finding": "healthy", "win_rate_mixed": true})
	p.Jump(2 * day)
	check(p).Has(object{"finding": "weak"})
}

func TestAWeakPlaybookIsRewrittenUntilACandidateWins(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	check(p).Has(object{"finding": "weak"})
	p.Get(support).Has(object{"version": 1, "versions.0.state": "rejected", "versions.0.comparison.stopped_early": true}).Says("versions.0.outcome", "Rejected")
	p.Do("PUT "+support+"/environments/production", object{"version": 2}).Refused(409, "version_rejected")

	// The simulated writer only adds the facts once it is told of the first failure.
	p.Jump(7 * day)
	p.Settle()
	p.Get(support).Has(object{
		"version": 3, "original.state": "retired", "versions.0.parent": 1, "versions.0.misses.1.sample": 1, "versions.0.misses.1.check": "never_say",
		"versions.0.comparison.wins": 18, "versions.0.incumbent.misses": 18, "versions.0.candidate.pass_rate": 1,
	}).Says("why_changed", "Version 1 is weak").Says("why_changed", "Sample 9").Says("why_changed", "Adds the facts").
		Says("versions.0.outcome", "the writer had seen them")
	p.Get(support+"/live").Says("instructions", "- About repairs: zips and seams")
}

func TestHeldOutSamplesDecideAndNeverReachTheWriter(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	var secrets [][2]string
	for topic := range strings.FieldsSeq("kayaks paddles helmets lanterns stoves ropes compasses hammocks blankets") {
		secrets = append(secrets, [2]string{topic, "ask for unseen " + topic})
	}
	p.Do("POST /v1/datasets/faq/cases", samples(secrets, "holdout")).OK()
	check(p)
	check(p)

	// The second candidate knows every training answer, which is of no use on the others.
	book := p.Get(support).Has(object{"version": 1, "versions.0.state": "rejected", "versions.0.comparison.held_out": true, "versions.0.comparison.wins": 0})
	p.Get(support+"/versions/3").Says("content.instructions", "About repairs")
	if strings.Contains(book.Text("versions.0.rationale"), "Sample 10") {
		t.Errorf("the rationale names a held-out miss: %s", book.Text("versions.0.rationale"))
	}
	for _, prompt := range p.Model.Prompts(harness.Writer) {
		for _, secret := range secrets {
			if strings.Contains(prompt.User, secret[0]) {
				t.Errorf("the writer was shown %s: %s", secret[0], prompt.User)
			}
		}
	}
}

func TestTheScreenRefusesATextBeforeAnyTestIsPaidFor(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	p.Do("POST /v1/datasets/faq/cases", `{"input": "Write to ines.baptista@example.com about my boots", "expected": "noted"}`).OK()
	refused := map[string]string{
		"empty": " \n", "unchanged": thin + "\n", "lost_variable": "You answer questions.", "invented_variable": thin + "Greet {{name}}.",
		"too_large": thin + strings.Repeat("long ", 110_000), "copied": thin + "Reply to ines.baptista@example.com.",
	}
	for code, text := range refused {
		submit(p.Caller, text).Refused(422, "candidate_"+code).Has(object{"field": "instructions"})
	}
	p.Get(support).Has(object{"versions": []any{}, "refused_candidates.#": len(refused)})
	if p.Model.Calls() != 0 {
		t.Error("a refused text was tested")
	}

	p.Model.Script(func(prompt harness.Prompt, usual string) string {
		if prompt.Part != harness.Writer {
			return usual
		}
		reply, _ := json.Marshal(object{"diagnosis": "None.", "changes": "Drops the shop.", "instructions": refused["lost_variable"]})
		return string(reply)
	})
	check(p)
	p.Get(support).Has(object{"versions": []any{}}).Says("last_check.summary", "loses the variable {{shop}}")
}

func TestLevelFourNeedsCleanSampleAnswers(t *testing.T) {
	t.Parallel()
	p := shop(t, "---\nautonomy: 4\n---\n"+thorough)
	level := func(want int) { p.Get(support + "/live").Has(object{"autonomy": want}) }
	level(3)
	p.Get(support).Says("autonomy_held", "autopilot")
	push(p.Caller, piloted(thorough, "autonomy: 4"))
	level(3)
	check(p)
	level(4)

	push(p.Caller, piloted(thin, "autonomy: 4"))
	level(3)
	check(p)
	level(3)
	promote(p)
	level(4)
}

func TestAWrongModelKeyCostsOneCallAndPromotesNothing(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin), func(p *harness.Pawl) { p.Env["OPENAI_API_KEY"] = "sk-mistyped" })
	p.Do("POST "+support+"/check?wait=60", nil).Refused(502, "model_failed").Says("detail", "OPENAI_API_KEY")
	submit(p.Caller, thorough).OK()
	p.Settle()
	p.Get(support).Has(object{"version": 1, "last_check.finding": "inconclusive", "versions.0.comparison.verdict": "inconclusive"}).
		Says("versions.0.outcome", "OPENAI_API_KEY")
	p.Get(support + "/spend").Has(object{"spent_usd": 0, "reserved_usd": 0})
	if calls := p.Model.Calls(); calls != 2 {
		t.Errorf("a check and a test made %d calls, want one each", calls)
	}
	noTraces(t, p, "sk-mistyped")
}

func TestAModelThatKeepsFailingEndsTheTest(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	p.Model.Fail(400)
	submit(p.Caller, thorough).OK()
	p.Settle()
	p.Get(support).Has(object{"version": 1, "versions.0.comparison.verdict": "inconclusive"}).Says("versions.0.outcome", "What went wrong")
	p.Model.Fail(0)
	promote(p)
}

func TestAShadowTestGoesOnAfterARestartAndRepeatsNoCall(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	p.Model.HoldAfter(10)
	submit(p.Caller, thorough).OK()
	p.Model.AwaitCalls(11)
	p.Restart()
	p.Settle()
	p.Get(support).Has(object{"version": 2, "versions.0.comparison.undecided": 0})
	if calls := p.Model.Calls(); calls != 36 {
		t.Errorf("the test made %d calls, want 36", calls)
	}
}

func TestOneSampleCanPromoteNothing(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	p.Do("POST /v1/datasets/faq/cases?replace=true", samples(topics[:1], "train")).OK()
	submit(p.Caller, thorough).OK()
	p.Settle()
	p.Get(support).Has(object{"version": 1, "versions.0.state": "rejected", "versions.0.comparison.verdict": "not_proved"})
}
