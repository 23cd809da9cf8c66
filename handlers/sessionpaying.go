package handlers

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/model"
	"pawl/domain/session"
)

// Estimate is the price of a session's step. Send it back, confirmed, to take the step.
type Estimate struct {
	Step      session.Step  `json:"step,omitempty" enum:"understand,changes,check,attribution,draft_check"`
	Attempt   int           `json:"attempt,omitempty"`
	Estimate  *domain.Money `json:"estimate_usd,omitempty" doc:"What must fit the budget: four times the likely cost, which covers every repeat that a test could take"`
	Likely    domain.Money  `json:"likely_usd" required:"false"`
	Ceiling   domain.Money  `json:"ceiling_usd" required:"false" doc:"If every reply ran to its token limit"`
	Calls     int           `json:"calls" required:"false" doc:"Before any repeats"`
	HeldOut   int           `json:"held_out" required:"false" doc:"How many questions decide the attempt"`
	Budget    *domain.Money `json:"budget_usd,omitempty" doc:"The session's. Another amount changes it"`
	Remaining domain.Money  `json:"remaining_usd" required:"false"`
	Fits      bool          `json:"fits" required:"false"`
	Price     string        `json:"price,omitempty" doc:"What it does and costs, in words"`
	Hints     []string      `json:"hints,omitempty"`
}

// bill is what a job has cost so far.
func (s sitting) bill(job session.Job) model.Bill {
	if job.Purpose.Helper() {
		return s.tx.errand(job.ID).state().Bill
	}
	return s.tx.evaluation(job.ID).state().Bill
}

// money is what the session has spent, and that with what it still holds for work under way.
func (s sitting) money() (spent model.Bill, committed domain.Money) {
	for _, job := range s.Jobs {
		bill := s.bill(job)
		if spent, committed = spent.Plus(bill), committed.Plus(bill.Cost); !job.Ended && !s.Finished() {
			committed = committed.Plus(max(0, job.Spent+job.Estimate-bill.Cost))
		}
	}
	return spent, committed
}

func (s sitting) purchase(o *order) session.Purchase {
	_, committed := s.money()
	return session.Purchase{Jobs: o.jobs, Committed: committed}
}

func (s sitting) estimate(o *order, budget *domain.Money) Estimate {
	purchase, budget := s.purchase(o), cmp.Or(budget, &s.Budget)
	e := Estimate{
		Step: o.step, Attempt: o.attempt, Estimate: new(purchase.Estimate()), Likely: o.quote.Likely, Ceiling: o.quote.Ceiling, Calls: o.quote.Calls, HeldOut: o.heldOut,
		Budget: budget, Remaining: max(0, *budget-purchase.Committed), Fits: purchase.Fits(*budget) == nil, Hints: o.hints,
	}
	e.Price = fmt.Sprintf("it %s, for about %s, and needs %s of the budget", strings.Join(o.reads, " and "), e.Likely, e.Estimate.RoundedUp())
	return e
}

// Agreement is an estimate, sent back.
type Agreement struct {
	Estimate
	Confirmed bool `json:"confirmed,omitempty" doc:"Without it, the step is refused with its estimate in details"`
}

func priceMoved(now Estimate) error {
	refusal := domain.Conflict.Errorf("price_moved", "the price is not the one that was agreed: now %s", now.Price).OnField("estimate_usd")
	refusal.Details = now
	return refusal
}

// agree holds an order to what a person agreed to, and sets the budget that they gave with it. An upper bound accepts a lower price too.
func (s *sitting) agree(o *order, agreed Agreement, upperBound bool) error {
	now := s.estimate(o, agreed.Budget)
	switch price := agreed.Estimate.Estimate; {
	case cmp.Or(agreed.Step, now.Step) != now.Step || cmp.Or(agreed.Attempt, now.Attempt) != now.Attempt:
		return domain.Conflict.Errorf("wrong_step", "that estimate is for a step that has been taken; the next is %s", now.Step)
	case !agreed.Confirmed || price == nil:
		return unconfirmed(now, "%s", now.Price)
	case *now.Estimate > *price || *now.Estimate < *price && !upperBound:
		return priceMoved(now)
	}
	return s.do(session.SetBudget{Ref: s.Ref(), Budget: *now.Budget})
}

func (s *sitting) take(o *order) error {
	if err := s.do(session.Take{Ref: s.Ref(), Purchase: s.purchase(o), HeldOut: o.heldOut}); err != nil {
		return err
	}
	return o.start()
}

func (s *sitting) explore(o *order) error {
	if err := s.do(session.Explore{Ref: s.Ref(), Purchase: s.purchase(o)}); err != nil {
		return err
	}
	return o.start()
}

// Opening asks for a session.
type Opening struct {
	Dataset string `json:"dataset,omitempty" doc:"By default, the playbook's samples"`
	Suite   string `json:"suite,omitempty" doc:"Instead, this suite's dataset"`
	MaxRuns int    `json:"max_runs,omitempty" doc:"The most bad runs to pin; 2000 by default and at most"`
	Estimate
	Confirmed *bool `json:"confirmed,omitempty" doc:"Giving a budget agrees to the first step. False only asks for its price"`
}

// Prospect is what starting a session would read and cost.
type Prospect struct {
	Estimate
	Dataset  string         `json:"dataset"`
	Feedback map[string]int `json:"feedback" doc:"The runs that would be pinned: rated_down, commented, failed and rated_up"`
	Blocked  *Blocked       `json:"next_step_blocked,omitempty" doc:"Why no attempt could follow"`
}

// prospect draws up a session that has not been stored.
func (tx *Tx) prospect(name string, in Opening) (s sitting, o *order, p Prospect, err error) {
	book, err := tx.existing(name)
	if err != nil {
		return s, nil, p, err
	}
	_, unpublished := book.Serving("")
	target, err := tx.target(name, book, TryoutRequest{Dataset: in.Dataset, Suite: in.Suite})
	if err = cmp.Or(tx.sessions(name).state().CanStart(), unpublished, tx.Caller.Require(access.Evaluate), err); err != nil {
		return s, nil, p, err
	}
	d := new(dossier)
	if err := tx.gatherRuns(d, runSearch{playbooks: []string{name}, limit: in.MaxRuns}); err != nil {
		return s, nil, p, err
	}
	s = sitting{&session.Session{ID: tx.newID(), Pin: tx.pin(name, target.Dataset, in.Suite), Budget: *cmp.Or(in.Budget, new(domain.Money))}, tx, name, book}
	p.Dataset, p.Feedback = target.Dataset, map[string]int{"rated_down": 0, "commented": 0, "failed": 0, "rated_up": 0}
	for _, item := range d.items {
		s.Pin.Runs = append(s.Pin.Runs, tx.runKey(item.Run))
		switch {
		case item.Good:
			s.Pin.Good = append(s.Pin.Good, tx.runKey(item.Run))
			p.Feedback["rated_up"]++
		case item.Verdict != ratedDown:
			p.Feedback["failed"]++
		case item.Comment != "":
			p.Feedback["commented"]++
			fallthrough
		default:
			p.Feedback["rated_down"]++
		}
	}
	if o, err = s.orderUnderstanding(d); err != nil {
		return s, nil, p, err
	}
	division, err := tx.drawFor(s.Pin, d.seen, s.ID, 1)
	p.Estimate, p.Blocked = s.estimate(o, nil), blocking(tooFewHeldOut(target.Dataset, division))
	return s, o, p, err
}

// EstimateSession prices the start of a session.
var EstimateSession = define(Spec{
	Name: "estimate_session", Route: "POST /v1/playbooks/{name}/improvements/estimate", Needs: access.Edit, Also: toAssist, Reads: true, BodyOptional: true,
	Summary: "Say what starting an improvement session would read and cost. It writes nothing",
}, func(tx *Tx, in *PlaybookWith[Opening]) (Prospect, error) {
	_, _, p, err := tx.prospect(in.Name, in.Body)
	return p, err
})

// StartSession opens a session.
var StartSession = define(Spec{
	Name: "start_session", Route: "POST /v1/playbooks/{name}/improvements", Needs: access.Edit, Also: toAssist, Status: 201,
	Summary: "Start an improvement session with a budget. This pays only for its first step, and then it waits for you",
}, func(tx *Tx, in *PlaybookWith[Opening]) (Session, error) {
	s, o, p, err := tx.prospect(in.Name, in.Body)
	switch agreed := in.Body.Estimate.Estimate; {
	case err != nil:
	case in.Body.Budget == nil:
		err = domain.BadField("budget_usd", "is required: the most that the whole session may spend")
	case in.Body.Confirmed != nil && !*in.Body.Confirmed:
		err = unconfirmed(p, "%s", p.Price)
	case agreed != nil && *agreed != *p.Estimate.Estimate:
		err = priceMoved(p.Estimate)
	default:
		tx.session = s.ID
		err = s.do(session.Start{Ref: s.Ref(), Pin: s.Pin, Budget: s.Budget, Jobs: o.jobs})
	}
	if err == nil {
		err = o.start()
	}
	if err != nil {
		return Session{}, err
	}
	return s.describe()
})

// Budgeting gives a budget.
type Budgeting struct {
	Budget *domain.Money `json:"budget_usd,omitempty"`
}

// sittingToPrice finds a session that the caller may work on, and that has not gone stale.
func (tx *Tx) sittingToPrice(ref SessionRef) (sitting, error) {
	s, err := tx.sitting(ref)
	if err == nil {
		err = s.mayWork(tx.Caller)
	}
	if err != nil {
		return s, err
	}
	if _, detail := s.staleness(); detail != "" && !s.Finished() {
		return s, errStale(detail)
	}
	return s, nil
}

// defineEstimate defines an operation that prices some of a session's work, and writes nothing.
func defineEstimate[In interface{ sessionRef() SessionRef }](spec Spec, price func(sitting, *In) (*order, *domain.Money, error)) *Operation[In, Estimate] {
	spec.Needs, spec.Also, spec.Reads, spec.BodyOptional = access.Edit, toAssist, true, true
	return define(spec, func(tx *Tx, in *In) (Estimate, error) {
		s, err := tx.sittingToPrice((*in).sessionRef())
		if err != nil {
			return Estimate{}, err
		}
		o, budget, err := price(s, in)
		if err != nil {
			return Estimate{}, err
		}
		return s.estimate(o, budget), nil
	})
}

// EstimateStep prices the next step.
var EstimateStep = defineEstimate(Spec{
	Name: "estimate_step", Route: "POST /v1/playbooks/{name}/improvements/{id}/continue/estimate",
	Summary: "Price the session's next step, or another attempt, against its budget or the one given. It writes nothing",
}, func(s sitting, in *SessionWith[Budgeting]) (*order, *domain.Money, error) {
	o, err := s.orderNext("")
	return o, in.Body.Budget, err
})

// Continuation agrees to a step.
type Continuation struct {
	Agreement
	Note string `json:"note,omitempty" doc:"Guidance for the helper that writes the changes"`
}

// ContinueSession takes the next step.
var ContinueSession = defineMove(Spec{
	Name: "continue_session", Route: "POST /v1/playbooks/{name}/improvements/{id}/continue", Status: 202, BodyOptional: true,
	Summary: "Take the session's next step, or try again, at the price in its estimate",
}, func(s *sitting, in *SessionWith[Continuation]) error {
	o, err := s.orderNext(in.Body.Note)
	if err == nil {
		err = s.agree(o, in.Body.Agreement, false)
	}
	if err != nil {
		return err
	}
	return s.take(o)
})

// RetryStep takes a failed step again.
var RetryStep = defineMove(Spec{
	Name: "retry_step", Route: "POST /v1/playbooks/{name}/improvements/{id}/retry", Status: 202,
	Summary: "Take a failed step again, within the same attempt and the budget. Repeated clicks make one retry",
}, func(s *sitting, _ *SessionRef) error {
	if s.Status != session.Failed {
		return s.RetryUnderWay()
	}
	o, err := s.orderNext("")
	if err != nil {
		return err
	}
	return s.take(o)
})

// SetSessionBudget changes a session's budget.
var SetSessionBudget = defineMove(Spec{
	Name: "set_session_budget", Route: "PUT /v1/playbooks/{name}/improvements/{id}/budget",
	Summary: "Change the session's budget, and nothing else",
}, func(s *sitting, in *SessionWith[Budgeting]) error {
	if in.Body.Budget == nil {
		return domain.BadField("budget_usd", "is required")
	}
	return s.do(session.SetBudget{Ref: s.Ref(), Budget: *in.Body.Budget})
})

// RoundWith addresses an attempt, and brings a body.
type RoundWith[B any] struct {
	SessionRef
	Number int `path:"number" doc:"The attempt"`
	Body   B
}

// EstimateAttribution prices finding which change did the work.
var EstimateAttribution = defineEstimate(Spec{
	Name: "estimate_attribution", Route: "POST /v1/playbooks/{name}/improvements/{id}/rounds/{number}/attribution/estimate",
	Summary: "Price testing each of an attempt's changes alone. It writes nothing",
}, func(s sitting, in *RoundWith[Budgeting]) (*order, *domain.Money, error) {
	o, err := s.orderAttribution(in.Number)
	return o, in.Body.Budget, err
})

// Attribute finds which change did the work.
var Attribute = defineMove(Spec{
	Name: "attribute_changes", Route: "POST /v1/playbooks/{name}/improvements/{id}/rounds/{number}/attribution", Status: 202, BodyOptional: true,
	Summary: "Test each of an attempt's changes alone, at no more than the estimate. The attempt's verdict stands",
}, func(s *sitting, in *RoundWith[Agreement]) error {
	o, err := s.orderAttribution(in.Number)
	if err == nil {
		err = s.agree(o, in.Body, true)
	}
	if err != nil {
		return err
	}
	return s.explore(o)
})
