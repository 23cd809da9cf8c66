// Package session is the state machine of a playbook's improvement sessions:
// chains of paid steps, with a person at every link. One instance holds all of
// a playbook's sessions, so that only its last can be open.
//
//	start -> Understand -(stop)-> Changes -(stop)-> Check -> Result -(decision)-> finished
//	                                 ^------------- try again ---'
package session

import (
	"slices"
	"time"

	"pawl/domain"
)

// Status is how a session stands.
type Status string

// The statuses of an open session, and then those of a finished one.
const (
	Queued  Status = "queued"  // a step is paid for
	Running Status = "running" // its calls have begun
	Waiting Status = "waiting" // at a stop, for a person
	Ready   Status = "ready"   // at a result, with changes to accept
	Stopped Status = "stopped" // at a result that did not help, or with nothing to do
	Failed  Status = "failed"  // the step can be retried

	Accepted  Status = "accepted" // kept as a draft
	Published Status = "published"
	Rejected  Status = "rejected" // discarded
	Cancelled Status = "cancelled"
	Stale     Status = "stale"
)

// Step is where in the chain a session is.
type Step string

// The steps.
const (
	Understand Step = "understand"
	Changes    Step = "changes"
	Check      Step = "check"
	Result     Step = "result"
)

// place is a status at a step. With no step, it is that status at any.
type place struct {
	status Status
	step   Step
}

// move is one kind of transition.
type move struct {
	verb string
	from []place
}

var (
	working  = []place{{status: Queued}, {status: Running}}
	atResult = []place{{Ready, Result}, {Stopped, Result}}
	atRest   = []place{{status: Waiting}, {status: Ready}, {status: Stopped}, {status: Failed}}
	anywhere = slices.Concat(working, atRest)
)

// Every transition: where it may start, and where it leads.
var (
	// A person pays for a step.
	write = move{"write changes", append([]place{{Waiting, Understand}}, atResult...)} // queued at changes, in a new attempt
	test  = move{"check its changes", []place{{Waiting, Changes}}}                     // queued at check
	retry = move{"retry", []place{{status: Failed}}}                                   // queued at the same step

	// Pawl does the work.
	begin      = move{"begin", []place{{status: Queued}}}       // running
	understand = move{"be understood", at(working, Understand)} // waiting, or stopped with nothing to change
	deliver    = move{"take changes", at(working, Changes)}     // waiting, or stopped at result with none
	measure    = move{"be measured", at(working, Check)}        // ready or stopped at result; once, running again
	fail       = move{"fail", working}                          // failed

	// A person decides, for free.
	choose  = move{"change its changes", []place{{Waiting, Changes}}} // no move
	pick    = move{"select an attempt", atResult}                     // ready
	explore = move{"run a further check", atResult}                   // no move
	finish  = move{"finish", atResult}                                // accepted or published
	discard = move{"be discarded", atRest}                            // rejected
	end     = move{"end", anywhere}                                   // cancelled, stale, or as its batch was decided
)

func at(places []place, step Step) (there []place) {
	for _, p := range places {
		there = append(there, place{p.status, step})
	}
	return there
}

// Machine is a playbook's sessions.
var Machine = domain.NewMachine("session", map[string]event{
	"started":          Started{},
	"step_taken":       StepTaken{},
	"step_began":       StepBegan{},
	"job_ended":        JobEnded{},
	"step_failed":      StepFailed{},
	"understood":       Understood{},
	"changes_written":  ChangesWritten{},
	"changes_chosen":   ChangesChosen{},
	"change_reworded":  ChangeReworded{},
	"asked_again":      AskedAgain{},
	"measured":         Measured{},
	"attempt_selected": AttemptSelected{},
	"budget_set":       BudgetSet{},
	"checks_started":   ChecksStarted{},
	"checks_finished":  ChecksFinished{},
	"topic_set_aside":  TopicSetAside{},
	"ended":            Ended{},
})

type event = domain.Event[State]

// Limits of a session.
const (
	MaxAttempts = 3
	MaxIdle     = 7 * 24 * time.Hour
)

// Task is the work that a session at rest owes: to expire.
const Task = "expire"

// State is a playbook's sessions, oldest first.
type State struct {
	Sessions []*Session // an event replaces the one that it is about with a changed copy
}

// Clone returns an independent copy.
func (s State) Clone() State { return State{Sessions: slices.Clone(s.Sessions)} }

// Open returns the session that has not finished, or nil.
func (s *State) Open() *Session {
	if len(s.Sessions) == 0 || s.Sessions[len(s.Sessions)-1].Finished() {
		return nil
	}
	return s.Sessions[len(s.Sessions)-1]
}

// Find returns a session, or a refusal.
func (s *State) Find(id string) (*Session, error) {
	for _, session := range slices.Backward(s.Sessions) {
		if session.ID == id {
			return session, nil
		}
	}
	return nil, domain.NotFound.Errorf("session_not_found", "there is no session with the id %.100q", id)
}

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	if open := s.Open(); open != nil && !open.Working() {
		return []domain.Work{{Task: Task, At: open.Expires()}}
	}
	return nil
}

// allowing returns a session that can make a move, or a refusal.
func (s *State) allowing(id string, m move) (*Session, error) {
	session, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	return session, session.allows(m)
}

func (s *Session) allows(m move) error {
	switch {
	case s.isAt(m.from):
		return nil
	case s.Finished():
		return domain.Conflict.Errorf("session_finished", "the session has finished as %s, and is read-only", s.Status)
	}
	return domain.Conflict.Errorf("wrong_step", "the session is %s at the step %s, so it cannot %s", s.Status, s.Step, m.verb)
}

func (s *Session) isAt(places []place) bool {
	return slices.Contains(places, place{s.Status, s.Step}) || slices.Contains(places, place{status: s.Status})
}
