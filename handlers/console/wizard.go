package console

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/session"
	"pawl/domain/topic"
	"pawl/formats/report"
	"pawl/handlers"
	"pawl/projections"
)

type opening struct {
	book
	Datasets []projections.DatasetSummary
	Dataset  string
	Prospect *handlers.Prospect
	Blocked  string
}

var _ = define("/playbooks/{name}/improve", "playbooks", "session_start", func(v *visit) opening {
	o := opening{book: v.book("evals"), Datasets: items(v, handlers.ListDatasets, everything)}
	if latest := read(v, handlers.ListSessions, o.page(handlers.Paging{Limit: 1})).Items; len(latest) > 0 && !latest[0].Finished {
		v.elsewhere = o.Home + "/improve/" + latest[0].ID
		return o
	}
	if o.Dataset = cmp.Or(v.query("dataset"), o.Settings.Samples); o.Dataset == "" && len(o.Datasets) > 0 {
		o.Dataset = o.Datasets[max(0, slices.IndexFunc(o.Datasets, func(d projections.DatasetSummary) bool { return d.Name == o.Name }))].Name
	}
	if o.Dataset != "" {
		prospect, refusal := peek(v, handlers.EstimateSession, handlers.PlaybookWith[handlers.Opening]{PlaybookRef: o.Ref, Body: handlers.Opening{Dataset: o.Dataset}})
		if o.Prospect = &prospect; refusal != nil {
			o.Prospect, o.Blocked = nil, refusal.Message
		}
	}
	return o
})

// The wizard's steps are the session's, and then the decision.
const accept session.Step = "accept"

var steps = []session.Step{session.Understand, session.Changes, session.Check, session.Result, accept}

type stepMark struct {
	Step  session.Step
	State string // done, running, waiting, failed, skipped or unstarted
}

// Title names the step.
func (m stepMark) Title() string { return lookOf(m.Step).Label }

// Look is how its state is shown.
func (m stepMark) Look() look {
	return cmp.Or(map[string]look{"done": {"good", "check", "Done"}, "skipped": {"faint", "minus", "Skipped"}, "unstarted": {"faint", "circle", "Not started"}}[m.State], lookOf(m.State))
}

type wizard struct {
	book
	Session         handlers.Session
	Here, Act       string // its address in the console, and in the API
	Steps           []stepMark
	Current, Viewed session.Step
	Round           *handlers.Round // the attempt that the viewed step is about

	Estimate *handlers.Estimate
	Needed   domain.Money // the budget that the estimate would fit
	Blocked  string       // why there is no estimate

	Evidence     handlers.Page[handlers.Conversation]
	Questions    *handlers.Page[handlers.PinnedQuestion]
	Changes      handlers.SessionChanges
	Changed      map[int][]report.Case // by attempt
	Suites       []handlers.Suite
	Attributions map[int]*handlers.Estimate // by attempt, where one is on offer
	Denied       string                     // why the viewer may only look
	Primary      string                     // at a result: retry, accept, again, knowledge or end
}

// marks says how each step stands, and which is the current one.
func marks(s handlers.Session) (all []stepMark, current session.Step) {
	reached, last := slices.Index(steps, s.Step), handlers.Round{}
	if len(s.Rounds) > 0 {
		last = s.Rounds[len(s.Rounds)-1]
	}
	decided := s.Status == session.Accepted || s.Status == session.Published
	for i, step := range steps {
		state := "done"
		switch {
		case step == accept && s.Finished && !decided, step == accept && s.Step == session.Result && s.Best == 0,
			step == session.Check && s.Step == session.Result && last.Comparison == nil, s.Finished && i > reached && !decided:
			state = "skipped"
		case s.Finished:
		case i > reached:
			state = "unstarted"
		case i == reached:
			state = cmp.Or(map[session.Status]string{session.Queued: "running", session.Running: "running", session.Failed: "failed"}[s.Status], "waiting")
		}
		all = append(all, stepMark{step, state})
	}
	if decided {
		return all, accept
	}
	return all, s.Step
}

// Opens reports whether a step has anything to show.
func (w wizard) Opens(step session.Step) bool {
	state := w.Steps[slices.Index(steps, step)].State
	return state != "skipped" && (state != "unstarted" || step == accept && w.Session.Selected != 0 && w.Current == session.Result)
}

// Agreement is the next step's estimate, as it is sent back.
func (w wizard) Agreement() (string, error) {
	return compact(handlers.Agreement{Estimate: *w.Estimate, Confirmed: true})
}

// Featured is the comparison that a result leads with.
func (w wizard) Featured() *report.Comparison {
	if number := cmp.Or(w.Session.Selected, w.Session.Best); number != 0 && w.Session.Rounds[number-1].Comparison.Result != nil {
		return w.Session.Rounds[number-1].Comparison
	}
	return nil
}

// Classed counts the conversations of a class.
func (w wizard) Classed(class session.Class) int { return w.Session.Understanding.Counts[class] }

// nearest is the step that was asked for or, if that has nothing to show, the last one before it that has.
func (w wizard) nearest(asked session.Step) session.Step {
	for i := slices.Index(steps, asked); i >= 0; i-- {
		if w.Opens(steps[i]) {
			return steps[i]
		}
	}
	return w.Current
}

// primary is the one thing that most needs doing at a result.
func (w wizard) primary() string {
	switch s := w.Session; {
	case s.Status == session.Failed:
		return "retry"
	case s.Selected != 0 && s.FinishBlocked == "":
		return "accept"
	case w.Estimate != nil:
		return "again"
	case s.Understanding != nil && slices.ContainsFunc(s.Understanding.Topics, func(t handlers.SessionTopic) bool { return !t.Later && t.Status == topic.Open }):
		return "knowledge"
	}
	return "end"
}

var _ = define("/playbooks/{name}/improve/{id}", "playbooks", "session_show", func(v *visit) wizard {
	w := wizard{book: v.book("evals")}
	ref := handlers.SessionRef{PlaybookRef: w.Ref, ID: v.PathValue("id")}
	if w.Session = read(v, handlers.GetSession, handlers.SessionQuery{SessionRef: ref}); v.err != nil {
		return w
	}
	s := w.Session
	w.Here, w.Act = w.Home+"/improve/"+s.ID, w.API+"/improvements/"+s.ID
	w.Steps, w.Current = marks(s)
	w.Denied = view{Caller: v.call.Caller}.Lacks(access.Edit, access.ViewRuns, access.Assist)
	w.Viewed = w.nearest(session.Step(v.query("step")))
	if number := map[bool]int{true: s.Selected, false: cmp.Or(v.number("round"), len(s.Rounds))}[w.Viewed == accept]; number > 0 && number <= len(s.Rounds) {
		w.Round = &s.Rounds[number-1]
	}
	if !s.Finished && s.Status != session.Queued && s.Status != session.Running {
		estimate, refusal := peek(v, handlers.EstimateStep, handlers.SessionWith[handlers.Budgeting]{SessionRef: ref})
		if refusal != nil {
			w.Blocked = refusal.Message
		} else {
			w.Estimate, w.Needed = &estimate, (max(s.Cost, s.Budget-s.Remaining) + *estimate.Estimate).RoundedUp()
		}
	}
	w.Primary = w.primary()
	w.readStep(v, handlers.SessionPage{SessionRef: ref, Paging: v.paging(30), Round: cmp.Or(w.Round, new(handlers.Round)).Number})
	return w
})

func (w *wizard) readStep(v *visit, query handlers.SessionPage) {
	switch w.Viewed { //nolint:exhaustive // a check shows only the session itself
	case session.Understand:
		if v.query("show") == "questions" {
			w.Questions = maybe(v, handlers.ListSessionQuestions, query)
		} else if w.Session.Understanding != nil {
			w.Evidence = read(v, handlers.ListSessionEvidence, query)
		}
	case session.Changes, accept:
		w.Changes, w.Suites = read(v, handlers.ListSessionChanges, query), read(v, handlers.ListSuites, w.page(everything)).Items
	case session.Result:
		w.Changed, w.Attributions = map[int][]report.Case{}, map[int]*handlers.Estimate{}
		for _, round := range w.Session.Rounds {
			if round.Outcome != nil {
				w.Attributions[round.Number] = maybe(v, handlers.EstimateAttribution, handlers.RoundWith[handlers.Budgeting]{SessionRef: query.SessionRef, Number: round.Number})
				cases := items(v, handlers.ListComparedCases, handlers.CaseQuery{PlaybookRef: w.Ref, ID: round.Comparison.ID, Limit: 6, Urgent: true})
				w.Changed[round.Number] = slices.DeleteFunc(cases, func(c report.Case) bool { return c.Outcome != report.Fixed && c.Outcome != report.Broken })
			}
		}
	}
}
