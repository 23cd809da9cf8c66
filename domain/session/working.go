package session

import (
	"slices"

	"pawl/domain"
	"pawl/domain/comparison"
)

// Why a session stops, fails or goes stale, beside the verdicts.
const (
	NothingToLearn = "nothing_to_learn"
	KnowledgeOnly  = "knowledge_only"
	NoChanges      = "no_changes"
	AccessLost     = "access_lost"
	WorkFailed     = "work_failed"
	Expired        = "expired"
)

// Progress notes that one of a session's jobs has begun or ended. A finished session takes no notice.
type Progress struct {
	Ref
	Job   string
	Ended bool
}

// Decide implements domain.Command.
func (c Progress) Decide(s *State, _ domain.Env) (events []event, _ error) {
	session, err := s.Find(c.Session)
	if err != nil || session.Finished() {
		return nil, err
	}
	i := slices.IndexFunc(session.Jobs, func(job Job) bool { return job.ID == c.Job && !job.Ended })
	if i < 0 {
		return nil, nil
	}
	purpose := session.Jobs[i].Purpose
	if session.isAt(begin.from) && !purpose.Beside() {
		events = append(events, StepBegan{Ref: c.Ref, Step: session.Step})
	}
	// Each job's end is an event, so that two which end at once cannot each wait for the other.
	if c.Ended {
		events = append(events, JobEnded{Ref: c.Ref, Job: c.Job})
		if purpose.Beside() && !slices.ContainsFunc(session.Jobs, func(job Job) bool { return job.ID != c.Job && !job.Ended && job.Purpose.Beside() }) {
			events = append(events, ChecksFinished{Ref: c.Ref, Purpose: purpose})
		}
	}
	return events, nil
}

// StepBegan records that a step's calls have begun.
type StepBegan struct {
	Ref
	Step Step `json:"step" enum:"understand,changes,check"`
}

// Apply implements domain.Event.
func (e StepBegan) Apply(s *State, env domain.Env) { e.edit(s, env, "").Status = Running }

// JobEnded records the end of one piece of paid work.
type JobEnded struct {
	Ref
	Job string `json:"job"`
}

// Apply implements domain.Event.
func (e JobEnded) Apply(s *State, env domain.Env) { e.edit(s, env, "").mark(e.Job, true) }

func (s *Session) mark(id string, ended bool) {
	s.Jobs[slices.IndexFunc(s.Jobs, func(job Job) bool { return job.ID == id })].Ended = ended
}

// Fail ends a step that came to nothing.
type Fail StepFailed

// Decide implements domain.Command.
func (c Fail) Decide(s *State, _ domain.Env) ([]event, error) {
	_, err := s.allowing(c.Session, fail)
	return []event{StepFailed(c)}, err
}

// StepFailed records why a step came to nothing.
type StepFailed struct {
	Ref
	Reason string `json:"reason" enum:"work_failed,access_lost"`
	Detail string `json:"detail"`
}

// Apply implements domain.Event.
func (e StepFailed) Apply(s *State, env domain.Env) {
	session := e.edit(s, env, "The step failed: %s.", e.Detail)
	session.moveTo(Failed, session.Step, e.Reason, e.Detail)
}

// Class is what a conversation went wrong through.
type Class string

// The classes.
const (
	PlaybookProblem  Class = "playbook"
	MissingKnowledge Class = "knowledge"
	Covered          Class = "covered" // by a document that was added since
	NotAProblem      Class = "not_a_problem"
	Unclassified     Class = "unclassified"
)

// Teaches reports whether the change writer may read a bad conversation of this class.
func (c Class) Teaches() bool { return c == PlaybookProblem || c == Unclassified }

// Understanding is the pinned evidence, sorted.
type Understanding struct {
	Classes     map[string]Class  `json:"classes" doc:"By run"`
	Topics      map[string]string `json:"topics,omitempty" doc:"By run, the topic of the knowledge that it missed"`
	FailedTests int               `json:"failed_tests" doc:"The first attempt's training questions that the playbook fails"`
	Trouble     string            `json:"trouble,omitempty" doc:"Why some of it could not be sorted or asked"`
}

// Conclude ends the step of understanding.
type Conclude struct {
	Ref
	Understanding
	Untested bool // there were too few questions to put any to the playbook, so finding no problem proves nothing
}

// Decide implements domain.Command.
func (c Conclude) Decide(s *State, _ domain.Env) ([]event, error) {
	_, err := s.allowing(c.Session, understand)
	e, counts := Understood{Ref: c.Ref, Understanding: c.Understanding}, c.Count()
	switch {
	case c.FailedTests+counts[PlaybookProblem]+counts[Unclassified] > 0:
	case counts[MissingKnowledge] > 0:
		e.Reason, e.Detail = KnowledgeOnly, "every problem is missing knowledge, which no change to the playbook can supply"
	case !c.Untested:
		e.Reason, e.Detail = NothingToLearn, "no conversation shows a problem in the playbook, and it fails no training question"
	}
	return []event{e}, err
}

// Understood records how the evidence was sorted.
type Understood struct {
	Ref
	Understanding
	Reason string `json:"reason,omitempty" enum:"knowledge_only,nothing_to_learn" doc:"Why there are no changes to write, if there are none"`
	Detail string `json:"detail,omitempty"`
}

// Apply implements domain.Event.
func (e Understood) Apply(s *State, env domain.Env) {
	counts := e.Count()
	session := e.edit(s, env, "Sorted the evidence: %d for the playbook, and %d for missing knowledge.", counts[PlaybookProblem]+e.FailedTests, counts[MissingKnowledge])
	session.Understanding = &e.Understanding
	session.moveTo(map[bool]Status{true: Waiting, false: Stopped}[e.Reason == ""], Understand, e.Reason, e.Detail)
}

// Deliver ends the step of writing changes. The hunks are given their ids.
type Deliver ChangesWritten

// Decide implements domain.Command.
func (c Deliver) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.allowing(c.Session, deliver)
	if err != nil {
		return nil, err
	}
	earlier := 0
	for _, attempt := range session.Attempts {
		earlier += len(attempt.Hunks)
	}
	c.Hunks = slices.Clone(c.Hunks)
	for i := range c.Hunks {
		c.Hunks[i].ID = earlier + i + 1
	}
	return []event{ChangesWritten(c)}, nil
}

// ChangesWritten records an attempt's changes.
type ChangesWritten struct {
	Ref
	Hunks []Hunk `json:"hunks"`
}

// Apply implements domain.Event.
func (e ChangesWritten) Apply(s *State, env domain.Env) {
	session := e.edit(s, env, "Wrote %s.", domain.Count(len(e.Hunks), "change"))
	if session.Current().Hunks = e.Hunks; len(e.Hunks) == 0 {
		session.moveTo(Stopped, Result, NoChanges, "the helper found no change that could be tested")
	} else {
		session.moveTo(Waiting, Changes, "", "")
	}
}

// Judge gives the current attempt its comparison's outcome: when that finishes, and again after a person's grade.
type Judge struct {
	Ref
	Outcome
	CanRepeat bool // some undecided answers could be asked again
}

// Decide implements domain.Command.
func (c Judge) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.Find(c.Session)
	if err != nil {
		return nil, err
	}
	switch attempt := session.Current(); {
	case session.isAt(atResult) && attempt.Outcome != nil && *attempt.Outcome != c.Outcome:
		return []event{Measured{Ref: c.Ref, Outcome: c.Outcome, Helped: c.Helped(), Regraded: true}}, nil
	case !session.isAt(measure.from):
		return nil, nil
	case c.Verdict == comparison.Inconclusive && c.CanRepeat && !attempt.Repeated:
		return []event{AskedAgain{c.Ref}}, nil
	}
	return []event{Measured{Ref: c.Ref, Outcome: c.Outcome, Helped: c.Helped()}}, nil
}

// AskedAgain records that an inconclusive comparison is asked once more, inside its price.
type AskedAgain struct {
	Ref
}

// Apply implements domain.Event.
func (e AskedAgain) Apply(s *State, env domain.Env) {
	session := e.edit(s, env, "The check was inconclusive, and is asked once more.")
	session.Current().Repeated = true
	session.mark(session.Job(Measure, len(session.Attempts)).ID, false)
}

// Measured records an attempt's outcome.
type Measured struct {
	Ref
	Outcome
	Helped   bool `json:"helped"`
	Regraded bool `json:"regraded,omitempty" doc:"A person's grade changed it, which leaves the selection alone"`
}

// Apply implements domain.Event.
func (e Measured) Apply(s *State, env domain.Env) {
	session := e.edit(s, env, "The verdict is %s, with %d fixed and %d broken.", e.Verdict, e.Fixed, e.Broken)
	if session.Current().Outcome = &e.Outcome; e.Helped && !e.Regraded {
		session.Selected = len(session.Attempts)
	}
	switch {
	case e.Regraded && session.Status == Ready && session.Selected != len(session.Attempts): // it is ready with another attempt's changes
	case e.Helped && session.Selected != 0:
		session.moveTo(Ready, Result, "", "")
	default:
		session.moveTo(Stopped, Result, string(e.Verdict), "")
	}
}
