package session

import (
	"cmp"
	"slices"

	"pawl/domain"
)

// Purchase is paid work that a person asks for.
type Purchase struct {
	Jobs      []Job
	Committed domain.Money // what the session has spent, or holds for work under way
}

func estimate(jobs []Job) (sum domain.Money) {
	for _, job := range jobs {
		sum = sum.Plus(job.Estimate)
	}
	return sum
}

// Estimate is what must fit the budget.
func (p Purchase) Estimate() domain.Money { return estimate(p.Jobs) }

// Fits refuses work whose estimate is over what is left. Once it has started, the budget never cuts it off.
func (p Purchase) Fits(budget domain.Money) error {
	if left := max(0, budget-p.Committed); estimate(p.Jobs) > left {
		refusal := domain.OverBudget.Errorf("over_session_budget", "this step is priced at %s, and %s of the session's %s is left: raise budget_usd to at least %s",
			estimate(p.Jobs), left, budget, p.Committed.Plus(estimate(p.Jobs)).Decimal()).OnField("budget_usd")
		refusal.Details = map[string]domain.Money{"needed_usd": p.Committed.Plus(estimate(p.Jobs))}
		return refusal
	}
	return nil
}

// add takes up jobs on a person's rights. A job that is taken up again replaces its earlier entry.
func (s *Session) add(jobs []Job, by domain.Actor) {
	for _, job := range jobs {
		job.By = by
		s.Jobs = append(slices.DeleteFunc(s.Jobs, func(old Job) bool { return old.ID == job.ID }), job)
	}
	s.Driver = by
}

// Start opens a session, and pays for understanding.
type Start struct {
	Ref
	Pin    Pin
	Budget domain.Money
	Jobs   []Job
}

// CanStart refuses a second open session.
func (s *State) CanStart() error {
	if open := s.Open(); open != nil {
		refusal := domain.Conflict.Errorf("session_open", "the playbook already has the open session %s: go on with it, or end it first", open.ID)
		refusal.Details = open.Ref()
		return refusal
	}
	return nil
}

// Ref names the session in a command.
func (s *Session) Ref() Ref { return Ref{Session: s.ID} }

// Decide implements domain.Command.
func (c Start) Decide(s *State, _ domain.Env) ([]event, error) {
	return []event{Started{Ref: c.Ref, Pin: c.Pin, Budget: c.Budget}, StepTaken{Ref: c.Ref, Step: Understand, Jobs: c.Jobs}},
		cmp.Or(s.CanStart(), Purchase{Jobs: c.Jobs}.Fits(c.Budget))
}

// Started records a new session, and what it pins.
type Started struct {
	Ref
	Pin    Pin          `json:"pin"`
	Budget domain.Money `json:"budget_usd"`
}

// Apply implements domain.Event.
func (e Started) Apply(s *State, env domain.Env) {
	s.Sessions = append(s.Sessions, &Session{ID: e.Session, Pin: e.Pin, Budget: e.Budget, Created: env, Status: Queued, Step: Understand})
	e.edit(s, env, "Started on %s, with a budget of %s.", e.Pin.Dataset, e.Budget)
}

// Next says which step a person could pay for now, and in which attempt.
func (s *Session) Next() (step Step, attempt int, err error) {
	switch {
	case s.isAt(retry.from):
		return s.Step, len(s.Attempts), nil
	case s.isAt(test.from):
		return Check, len(s.Attempts), nil
	case s.isAt(atResult) && len(s.Attempts) == MaxAttempts:
		return "", 0, domain.Conflict.Errorf("attempt_limit", "a session makes %d attempts at most", MaxAttempts)
	case s.Status == Stopped && s.Step == Understand:
		return "", 0, domain.Conflict.Errorf(NothingToLearn, "%s", s.Detail)
	}
	return Changes, len(s.Attempts) + 1, s.allows(write)
}

// RetryUnderWay refuses to retry a step that has not failed, unless a retry is the last that anyone did. A second click is then no error.
func (s *Session) RetryUnderWay() error {
	if s.Retried && !s.Finished() {
		return nil
	}
	return s.allows(retry)
}

// Take pays for the next step, or for a failed one again.
type Take struct {
	Ref
	Purchase
	HeldOut int // of a new attempt
}

// Decide implements domain.Command.
func (c Take) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.Find(c.Session)
	if err != nil {
		return nil, err
	}
	step, attempt, err := session.Next()
	taken := StepTaken{Ref: c.Ref, Step: step, Attempt: attempt, HeldOut: c.HeldOut, Jobs: c.Jobs, Retry: session.Status == Failed}
	return []event{taken}, cmp.Or(err, c.Fits(session.Budget))
}

// StepTaken records that a person paid for a step.
type StepTaken struct {
	Ref
	Step    Step  `json:"step" enum:"understand,changes,check"`
	Attempt int   `json:"attempt,omitempty"`
	HeldOut int   `json:"held_out,omitempty" doc:"How many questions the attempt holds out"`
	Retry   bool  `json:"retry,omitempty"`
	Jobs    []Job `json:"jobs"`
}

var stepWords = map[Step]string{Understand: "understanding", Changes: "writing changes", Check: "checking them"}

// Apply implements domain.Event.
func (e StepTaken) Apply(s *State, env domain.Env) {
	session := e.edit(s, env, "%s %s, priced at %s.", map[bool]string{false: "Agreed to", true: "Retried"}[e.Retry], stepWords[e.Step], estimate(e.Jobs))
	if e.Attempt > len(session.Attempts) {
		session.Attempts = append(session.Attempts, Attempt{Number: e.Attempt})
	}
	session.Current().HeldOut, session.Current().Owner = e.HeldOut, env.Actor
	session.Retried = e.Retry
	session.add(e.Jobs, env.Actor)
	session.moveTo(Queued, e.Step, "", "")
}

// SetBudget changes the budget, and nothing else.
type SetBudget BudgetSet

// Decide implements domain.Command.
func (c SetBudget) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.allowing(c.Session, end)
	if err != nil || session.Budget == c.Budget {
		return nil, err
	}
	return []event{BudgetSet(c)}, nil
}

// BudgetSet records a session's new budget.
type BudgetSet struct {
	Ref
	Budget domain.Money `json:"budget_usd"`
}

// Apply implements domain.Event.
func (e BudgetSet) Apply(s *State, env domain.Env) {
	e.edit(s, env, "Set the budget to %s.", e.Budget).Budget = e.Budget
}

// CanExplore refuses a further check anywhere but at a result, or while one runs.
func (s *Session) CanExplore() error {
	if s.allows(explore) == nil && s.Busy(true) {
		return domain.Conflict.Errorf("check_running", "a further check is already running")
	}
	return s.allows(explore)
}

// Explore pays for checks beside a result.
type Explore struct {
	Ref
	Purchase
}

// Decide implements domain.Command.
func (c Explore) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.Find(c.Session)
	if err != nil {
		return nil, err
	}
	return []event{ChecksStarted{Ref: c.Ref, Jobs: c.Jobs}}, cmp.Or(session.CanExplore(), c.Fits(session.Budget))
}

// ChecksStarted records that a person paid for an attribution or a draft check.
type ChecksStarted struct {
	Ref
	Jobs []Job `json:"jobs"`
}

var checkWords = map[Purpose]string{Attribution: "finding which change did the work", DraftCheck: "checking a knowledge draft"}

// Apply implements domain.Event.
func (e ChecksStarted) Apply(s *State, env domain.Env) {
	e.edit(s, env, "Agreed to %s, priced at %s.", checkWords[e.Jobs[0].Purpose], estimate(e.Jobs)).add(e.Jobs, env.Actor)
}

// ChecksFinished records the end of an attribution or a draft check.
type ChecksFinished struct {
	Ref
	Purpose Purpose `json:"purpose" enum:"attribution,draft_check"`
}

// Apply implements domain.Event.
func (e ChecksFinished) Apply(s *State, env domain.Env) {
	e.edit(s, env, "Finished %s.", checkWords[e.Purpose])
}
