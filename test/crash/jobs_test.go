//go:build unix

package crash

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/projections"
)

var (
	questions = []string{"Can I return a coat?", "How long do refunds take?"}
	samples   = "input,expected\n" + questions[0] + ",30 days\n" + questions[1] + ",same card\n"
)

func (p *pawl) importSamples() {
	p.t.Helper()
	call(p, handlers.ImportCases, handlers.CaseUpload{Name: "samples", Filename: "samples.csv", Grade: "contains", Body: []byte(samples)})
}

// file is a playbook that misses every sample. It needs no judge, so each answer is one call.
func file(name, settings string) handlers.FileUpload {
	return handlers.FileUpload{PlaybookRef: ref(name), Body: []byte("---\nsamples: samples\nchecks: [never_say]\nnever_say: [guaranteed]\n" + settings + "---\nYou answer customers.\n")}
}

func ref(name string) handlers.PlaybookRef { return handlers.PlaybookRef{Name: name} }

// jobs start paid work on a new playbook.
var jobs = map[string]func(p *pawl, name string){"shadow test": startShadowTest, "check": startCheck}

func startShadowTest(p *pawl, name string) {
	p.t.Helper()
	call(p, handlers.PushFile, file(name, ""))
	candidate := handlers.Candidate{Instructions: "You answer customers.\n- About return: 30 days\n- About refunds: same card\n", Confirmed: true}
	call(p, handlers.SubmitCandidate, handlers.PlaybookWith[handlers.Candidate]{PlaybookRef: ref(name), Body: candidate})
}

// startCheck leads to a rewrite, and a shadow test of that.
func startCheck(p *pawl, name string) {
	p.t.Helper()
	call(p, handlers.PushFile, file(name, "autopilot: true\n"))
	call(p, handlers.CheckNow, handlers.CheckRequest{PlaybookRef: ref(name), Wait: new(0)})
}

var errFinished = errors.New("finished")

// await returns once a playbook's job has ended.
func await(ctx context.Context, client api.Client, name string) error {
	err := client.Follow(ctx, handlers.EventQuery{Playbook: name, Type: "playbook"}, func(projections.Event) error {
		p, err := api.Call(ctx, client, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref(name)})
		if begun := p.LastCheck != nil || len(p.Versions) > 0; begun && p.Checking == "" && !p.Rewriting && p.Testing == 0 {
			return errFinished
		}
		return err
	})
	if errors.Is(err, errFinished) {
		return nil
	}
	return err
}

// request is what tells one paid call from another. The writer's is the zero value.
type request struct{ instructions, question string }

// books is what a playbook's events say of its paid calls.
type books struct {
	claimed     map[request]int
	lost        int
	billed      model.Bill
	plans       map[string]evaluation.Plan // of the unfinished evaluations
	open        map[slot]model.Claim
	instruction func(version int) string
}

type slot struct {
	evaluation string // empty for the writer
	number     int
}

func (b *books) claim(s slot, claim model.Claim) {
	var r request
	if plan, ok := b.plans[s.evaluation]; ok {
		sample, side := plan.Rounds[s.number/len(plan.Versions)], s.number%len(plan.Versions)
		r = request{b.instruction(plan.Versions[side]), questions[sample-1]}
	}
	b.claimed[r]++
	b.open[s] = claim
}

func (b *books) settle(t *testing.T, s slot, bill model.Bill, trouble string) {
	t.Helper()
	claim, open := b.open[s]
	if !open {
		t.Errorf("%v has an outcome, and no open claim", s)
	}
	if strings.Contains(trouble, "stopped during a call") {
		if b.lost++; bill.Cost != claim.Reserved || bill.Cost == 0 {
			t.Errorf("%v reserved %s, was lost, and is charged %s", s, claim.Reserved, bill.Cost)
		}
	}
	b.billed = b.billed.Plus(bill)
	delete(b.open, s)
}

func data[E any](t *testing.T, raw json.RawMessage) (event E) {
	t.Helper()
	must(t, json.Unmarshal(raw, &event))
	return event
}

func (b *books) enter(t *testing.T, event projections.Event) {
	t.Helper()
	e, err := event.Envelope()
	must(t, err)
	switch e.Type {
	case "evaluation.started":
		b.plans[e.Subject] = data[evaluation.Started](t, e.Data).Plan
	case "evaluation.answers_claimed":
		claimed := data[evaluation.AnswersClaimed](t, e.Data)
		for i, claim := range claimed.Claims {
			b.claim(slot{e.Subject, claimed.Slots[i]}, claim)
		}
	case "evaluation.answers_graded":
		for _, answer := range data[evaluation.AnswersGraded](t, e.Data).Answers {
			b.settle(t, slot{e.Subject, answer.Slot}, answer.Bill, answer.Trouble)
		}
	case "evaluation.finished":
		delete(b.plans, e.Subject)
	case "playbook.rewrite_claimed":
		b.claim(slot{}, data[playbook.RewriteClaimed](t, e.Data).Claim)
	case "playbook.rewrite_ended":
		ended := data[playbook.RewriteEnded](t, e.Data)
		b.settle(t, slot{}, ended.Bill, ended.Trouble)
	}
}

// audit waits for a job to end, holds the model's calls against the events, and returns how many were lost.
func (p *pawl) audit(name string) (lost int) {
	t := p.t
	t.Helper()
	must(t, await(t.Context(), p.Client, name))
	b := books{claimed: map[request]int{}, plans: map[string]evaluation.Plan{}, open: map[slot]model.Claim{}, instruction: func(version int) string {
		at := handlers.VersionRef{PlaybookRef: ref(name), Version: version}
		return strings.TrimSpace(call(p, handlers.GetVersion, at).Content.Instructions)
	}}
	for _, event := range call(p, handlers.ListEvents, handlers.EventQuery{Playbook: name, Limit: 1000}).Items {
		b.enter(t, event)
	}
	calls := p.model.take()
	for _, c := range calls {
		r := request{strings.TrimSpace(c.system), c.user}
		if strings.Contains(c.user, "<present_instructions>") {
			r = request{}
		}
		if b.claimed[r]--; b.claimed[r] < 0 {
			t.Errorf("%s: the model got %q more often than that was claimed", name, r)
		}
	}
	if len(b.open)+len(b.plans) > 0 || b.billed.Calls < len(calls) || b.billed.Calls > len(calls)+b.lost {
		t.Errorf("%s: %d calls were made, %d billed and %d lost; still open are %v and %v", name, len(calls), b.billed.Calls, b.lost, b.open, b.plans)
	}
	spend := call(p, handlers.GetSpend, handlers.PlaybookInMonth{PlaybookRef: ref(name)})
	if reserved := spend.Reserved + call(p, handlers.GetBudget, handlers.InMonth{}).Reserved; spend.Spent != b.billed.Cost || reserved != 0 {
		t.Errorf("%s: %s is spent and %s reserved, for calls that cost %s", name, spend.Spent, reserved, b.billed.Cost)
	}
	return b.lost
}
