//go:build unix

package crash

import (
	"bytes"
	"fmt"
	"sync"
	"testing"

	"pawl/domain"
	"pawl/domain/errand"
	"pawl/domain/evaluation"
	"pawl/domain/run"
	"pawl/domain/session"
	"pawl/handlers"
	"pawl/handlers/api"
)

// sessionMark is in every prompt of a session, which tells its calls from those of other jobs.
const sessionMark = "Zanzibar"

// sitter takes improvement sessions as far as it can, and knows how many steps were acknowledged.
type sitter struct {
	session         handlers.SessionRef
	steps, verified int
}

func newSitter(p *pawl) *sitter {
	upload := handlers.CaseUpload{Name: "gates", Filename: "gates.csv", Grade: "contains", Body: []byte("input,expected\n")}
	for gate := range 16 {
		upload.Body = fmt.Appendf(upload.Body, "Any parking at %s gate %d?,behind the shop\n", sessionMark, gate)
	}
	call(p, handlers.ImportCases, upload)
	return new(sitter)
}

func (s *sitter) prepare(p *pawl, round int) {
	name := fmt.Sprint("sitting", round)
	s.session, s.steps = handlers.SessionRef{PlaybookRef: ref(name)}, 0
	call(p, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref(name), Body: []byte("You answer for " + sessionMark + ".\n")})
	complaint := oneRun(name)
	r := &complaint.Body.Runs[0]
	r.Input, r.Rating, r.Comment = run.Text("Tell me of parking. "+sessionMark), run.Down, "You should have said: behind the shop"
	call(p, handlers.ReportRuns, complaint)
	opening := handlers.Opening{Dataset: "gates", Budget: new(3 * domain.Dollar)}
	s.session.ID = call(p, handlers.StartSession, handlers.PlaybookWith[handlers.Opening]{PlaybookRef: ref(name), Body: opening}).ID
	s.steps++
}

// sit pays for step after step, until the session has a result or the server dies.
func (s *sitter) sit(p *pawl) {
	for ctx := p.t.Context(); ; s.steps++ {
		if now, err := api.Call(ctx, p.Client, handlers.GetSession, handlers.SessionQuery{SessionRef: s.session, Wait: 60}); err != nil || now.Status != session.Waiting {
			return
		}
		next := handlers.SessionWith[handlers.Continuation]{SessionRef: s.session}
		estimate, err := api.Call(ctx, p.Client, handlers.EstimateStep, handlers.SessionWith[handlers.Budgeting]{SessionRef: s.session})
		if next.Body.Estimate, next.Body.Confirmed = estimate, true; err == nil {
			_, err = api.Call(ctx, p.Client, handlers.ContinueSession, next)
		}
		if err != nil {
			return
		}
	}
}

// verify waits for the session to come to rest, holds the model's calls against its claims, and returns how many were lost.
func (s *sitter) verify(p *pawl) (lost int) {
	t := p.t
	now := call(p, handlers.GetSession, handlers.SessionQuery{SessionRef: s.session, Wait: 60})
	reached := map[session.Step]int{session.Understand: 1, "changes": 2, "check": 3, "result": 3}[now.Step]
	if now.Status == session.Queued || now.Status == session.Running || reached < s.steps {
		t.Errorf("%s had %d steps acknowledged, and is %s at %s", s.session.Name, s.steps, now.Status, now.Step)
	}
	claimed := map[slot]bool{}
	for _, e := range p.events(handlers.EventQuery{Playbook: s.session.Name}) {
		var numbers []int
		switch e.Type {
		case "errand.claimed":
			numbers = data[errand.Claimed](t, e.Data).Calls
		case "evaluation.answers_claimed":
			numbers = data[evaluation.AnswersClaimed](t, e.Data).Slots
		case "errand.answered", "evaluation.answers_graded":
			lost += bytes.Count(e.Data, []byte("stopped during a call"))
		}
		for _, number := range numbers {
			if claimed[slot{e.Subject, number}] {
				t.Errorf("%s: call %d of %s was claimed twice", s.session.Name, number, e.Subject)
			}
			claimed[slot{e.Subject, number}] = true
		}
	}
	if calls := p.model.takeAside(); calls > len(claimed) || calls < len(claimed)-lost {
		t.Errorf("%s: the model had %d calls, for %d claims of which %d were lost", s.session.Name, calls, len(claimed), lost)
	}
	s.verified += s.steps
	return lost
}

func TestASessionsCheckIsOnlyAskedAgainByAPersonAfterAKill(t *testing.T) {
	t.Parallel()
	p := serve(t, newEndpoint(t))
	s, held := newSitter(p), make(chan struct{}, 100)
	p.model.changed.Store(&held)
	s.prepare(p, 0)
	var sitting sync.WaitGroup
	sitting.Go(func() { s.sit(p) })
	for range 4 {
		<-held
	}
	p.kill()
	sitting.Wait()
	p.model.changed.Store(nil)
	p.start()
	s.verify(p)
	query := handlers.SessionQuery{SessionRef: s.session, Wait: 60}
	if now := call(p, handlers.GetSession, query); now.Status != session.Failed {
		t.Fatalf("after the kill it is %s: %s", now.Status, now.Summary)
	}
	call(p, handlers.RetryStep, s.session)
	if now := call(p, handlers.GetSession, query); now.Status != session.Ready {
		t.Errorf("after the retry it is %s: %s", now.Status, now.Summary)
	}
}
