package format

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/domain/installation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/run"
	"pawl/domain/suite"
	"pawl/handlers"
	"pawl/llm/simulated"
)

// The story takes place at three moments, with time for a watch to end between them.
var (
	opening = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	midway  = opening.AddDate(0, 0, 31)
	closing = midway.AddDate(0, 0, 31)
)

const (
	samples = "input,expected\nCan I return a coat?,30 days\nWhere do refunds go?,same card\nWhat does delivery cost?,free\n" +
		"Can I cancel my order?,order page\nDo you take vouchers?,at checkout\nIs there a warranty on tents?,2 years\n"
	header  = "---\nautopilot: true\nsamples: samples\nchecks: [never_say]\nnever_say: [guaranteed]\n"
	support = header + "---\nYou answer customers.\n"
)

// handbook takes more than one message once it is escaped as JSON.
var handbook = "Quote like this: " + strings.Repeat("<", 200_000) + "\n"

func ref(name string) handlers.PlaybookRef { return handlers.PlaybookRef{Name: name} }

func with[B any](name string, body B) handlers.PlaybookWith[B] {
	return handlers.PlaybookWith[B]{PlaybookRef: ref(name), Body: body}
}

func (a admin) push(name, text string) {
	a.t.Helper()
	do(a, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref(name), Body: []byte(text)})
}

// rest returns once the server has done all the work that is due.
func (a admin) rest() {
	a.t.Helper()
	for {
		changed := a.Decisions.Changed()
		due, err := a.Decisions.Due(a.t.Context(), a.Now())
		if must(a.t, err); len(due) == 0 {
			return
		}
		<-changed
	}
}

// record drives a real server through most kinds of event and every kind of run record, and returns what it stored.
func record(t *testing.T) []line {
	var now atomic.Pointer[time.Time]
	now.Store(&opening)
	b := newBroker(t)
	a := b.boot(t, func() time.Time { return *now.Load() })
	a.administer()
	a.edit()
	a.report()
	now.Store(&midway)
	a.restore()
	now.Store(&closing)
	a.improve()
	a.guard()
	a.compare()
	a.author()
	a.organise()
	a.advise()
	a.sit()
	a.converse()
	return b.dump(t)
}

// issueOnce makes the runtime key, or when it is repeated returns the same one.
func (a admin) issueOnce() handlers.IssuedKey {
	a.t.Helper()
	a.call.IdempotencyKey = "once"
	return do(a, handlers.IssueKey, handlers.With[access.Terms]{Body: access.Terms{Name: "bot", Role: access.Runtime}})
}

func (a admin) administer() {
	do(a, handlers.CreateWorkspace, handlers.With[installation.CreateWorkspace]{Body: installation.CreateWorkspace{Name: "second"}})
	do(a, handlers.SetBudget, handlers.With[installation.SetBudget]{Body: installation.SetBudget{Monthly: new(100 * domain.Dollar)}})
	do(a, handlers.RevokeKey, handlers.KeyRef{ID: a.issueOnce().ID})
	for name, handler := range map[string]http.Handler{model.Default: new(simulated.Model), "missing": http.NotFoundHandler()} {
		endpoint := httptest.NewServer(handler)
		a.t.Cleanup(endpoint.Close)
		price := model.Price{Input: domain.Dollar, Output: domain.Dollar}
		do(a, handlers.RegisterModel, handlers.ModelUpload{Name: name, Body: model.Profile{BaseURL: endpoint.URL, Model: "simulated", Price: &price}})
	}
}

func (a admin) edit() {
	a.push("greeter", "Say hello.\n")
	a.push("greeter", "Say hi.\n")
	staging := handlers.EnvironmentRef{PlaybookRef: ref("greeter"), Environment: "staging"}
	do(a, handlers.SetEnvironment, handlers.EnvironmentChange{EnvironmentRef: staging})
	do(a, handlers.RemoveEnvironment, staging)
	do(a, handlers.RollBack, with("greeter", playbook.RollBack{Reason: "Too curt"}))

	do(a, handlers.EditDraft, with("notes", playbook.EditDraft{Content: playbook.Content{Instructions: "Take notes."}}))
	do(a, handlers.PublishDraft, with("notes", handlers.Publication{}))
	a.push("handbook", handbook)
}

// report has the greeter lose often enough to be flagged.
func (a admin) report() {
	batch := handlers.RunBatch{Array: true, Runs: []run.Run{{ID: "kept", Person: "ann"}, {ID: "erased", Person: "bob"}}}
	batch.Runs = append(batch.Runs, make([]run.Run, 30)...)
	for i := range batch.Runs {
		r := &batch.Runs[i]
		r.Playbook, r.Input, r.Output, r.Rating = "greeter", run.Text("Anyone there?"), new("Hello."), run.Down
	}
	do(a, handlers.ReportRuns, handlers.With[handlers.RunBatch]{Body: batch})

	kept := handlers.RunRef{ID: "kept"}
	rating, outcome := handlers.RunRating{RunRef: kept}, handlers.RunOutcome{RunRef: kept}
	rating.Body.Rating, rating.Body.Comment, outcome.Body.Outcome = run.Up, "Friendly.", run.Win
	do(a, handlers.RateRun, rating)
	do(a, handlers.SetOutcome, outcome)
	do(a, handlers.ErasePerson, handlers.PersonRef{Person: "bob"})
}

// restore puts a version that has been confirmed under watch again.
func (a admin) restore() {
	a.rest()
	a.push("notes", "Take no notes.\n")
	do(a, handlers.RollBack, with("notes", playbook.RollBack{}))
}

// improve has one candidate refused, one rejected and one promoted, and a check stopped by its model.
func (a admin) improve() {
	do(a, handlers.ImportCases, handlers.CaseUpload{Name: "samples", Filename: "samples.csv", Grade: "contains", Body: []byte(samples)})
	a.push("support", support)
	a.push("stranded", header+"model: missing\n---\nYou answer nobody.\n")
	unchanged := with("stranded", handlers.Candidate{Instructions: "You answer nobody.\n", Confirmed: true})
	if _, err := handlers.SubmitCandidate.Do(a.t.Context(), a.Service, a.call, &unchanged); err == nil {
		a.t.Fatal("the live text was taken as a candidate")
	}
	for _, name := range []string{"support", "support", "stranded"} {
		// The stranded check fails, which is returned only if it happens at once.
		_, _ = handlers.CheckNow.Do(a.t.Context(), a.Service, a.call, &handlers.CheckRequest{PlaybookRef: ref(name), Wait: new(0)})
		a.rest()
	}
}

var regression = handlers.SuiteRef{PlaybookRef: ref("clerk"), Suite: "regression"}

// guard has a version fail production's guard, and go live by hand on a person's grade.
func (a admin) guard() {
	const clerk = "---\ncontext_files: [hours]\n---\n- About coat: 30 days\n- About refunds: "
	do(a, handlers.SaveContextFile, handlers.ContextUpload{Name: "hours", Body: []byte("We open at nine.")})
	a.push("clerk", clerk+"same card\n")
	spare := handlers.SuiteRef{PlaybookRef: ref("clerk"), Suite: "spare"}
	for _, saved := range []handlers.SuiteRef{regression, spare} {
		do(a, handlers.SaveSuite, handlers.SuiteWith[suite.Definition]{SuiteRef: saved, Body: suite.Definition{Dataset: "samples"}})
	}
	do(a, handlers.RemoveSuite, spare)
	production := handlers.EnvironmentChange{PlaybookRef: ref("clerk"), Environment: playbook.Production}
	production.Body.Guards = []string{regression.Suite}
	do(a, handlers.SetEnvironment, production)
	a.push("clerk", clerk+"your card\n")
	a.rest()

	broken := do(a, handlers.ListReview, handlers.PlaybookPage{PlaybookRef: ref("clerk")}).Items[0]
	var grade handlers.AnswerGrade
	grade.Name, grade.ID, grade.Answer = "clerk", broken.Comparison, broken.Candidate[0].Number
	grade.Body.Passed, grade.Body.Note = new(true), "Same meaning."
	do(a, handlers.OverruleGrade, grade)
	production.Body.Version = 2
	do(a, handlers.SetEnvironment, production)
}

// compare reuses the guard's answers, and resumes a comparison that a missing agent stopped.
func (a admin) compare() {
	do(a, handlers.StartComparison, with("clerk", handlers.ComparisonRequest{Dataset: "samples", Confirmed: true}))
	missing := httptest.NewServer(http.NotFoundHandler())
	a.t.Cleanup(missing.Close)
	do(a, handlers.RegisterAgent, handlers.EndpointUpload{Name: "missing", Body: model.Endpoint{URL: missing.URL}})
	stopped := do(a, handlers.StartComparison, with("clerk", handlers.ComparisonRequest{Dataset: "samples", Agent: "missing", Confirmed: true}))
	a.rest()
	do(a, handlers.ResumeComparison, handlers.Resumption{PlaybookRef: ref("clerk"), ID: stopped.ID, Body: evaluation.Resume{Retry: true}})
	a.rest()
}

// author makes cases of rated runs, and has a model write one.
func (a admin) author() {
	choice := handlers.RunChoice{Name: "seen"}
	choice.Body.Runs = []string{"kept"}
	do(a, handlers.AddCasesFromRuns, choice)
	do(a, handlers.WriteCases, with("greeter", handlers.CaseRequest{Dataset: "written", Topics: []string{"parking"}, Confirmed: true}))
	a.rest()
}
