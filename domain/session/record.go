package session

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
)

// Session is one stepwise, budgeted attempt to improve a playbook.
type Session struct {
	ID      string
	Pin     Pin
	Budget  domain.Money
	Created domain.Env
	Driver  domain.Actor // who took the last step
	Retried bool         // and it was a retry

	Status Status
	Step   Step
	Reason string // why it is stopped, failed or stale, for programs
	Detail string // and in words

	Jobs          []Job
	Understanding *Understanding
	Later         []string // topics that are set aside
	Attempts      []Attempt
	Selected      int // the attempt whose changes are the waiting batch, or 0

	Decided  domain.Env
	Version  int    // that its changes became
	Kept     string // a keyed hash of the draft that it was accepted as
	Timeline []Moment
}

// Pin is all that a session's results rest on.
type Pin struct {
	Dataset        string   `json:"dataset"`
	DatasetVersion int      `json:"dataset_version"`
	Suite          string   `json:"suite,omitempty"`
	Runs           []string `json:"runs,omitempty" doc:"The evidence, as the run log names it"`
	Good           []string `json:"rated_up,omitempty" doc:"Those of them that are there for contrast"`
	Share          float64  `json:"holdout_share"`
	Version        int      `json:"version" doc:"The latest published one"`
	Position       uint64   `json:"playbook_position" doc:"Where the playbook's draft can be read as it was"`
	Draft          string   `json:"draft" doc:"A keyed hash"`
	Scoring        string   `json:"scoring" doc:"A hash of how answers are graded"`
	Threshold      string   `json:"suite_definition,omitempty" doc:"A hash"`
}

// Purpose is what a job is for.
type Purpose string

// The purposes. Jobs for the last two run beside a result, and never change it.
const (
	Classify    Purpose = "classify"
	Baseline    Purpose = "baseline"
	Write       Purpose = "write"
	Measure     Purpose = "measure"
	Attribution Purpose = "attribution"
	DraftCheck  Purpose = "draft_check"
)

// Beside reports whether the job is no part of a step.
func (p Purpose) Beside() bool { return p == Attribution || p == DraftCheck }

// Helper reports whether the job is a request to a helper. The others are comparisons.
func (p Purpose) Helper() bool { return p == Classify || p == Write }

// Job is a piece of paid work. It keeps its own progress and cost, under its id.
type Job struct {
	ID       string       `json:"id"`
	Purpose  Purpose      `json:"purpose" enum:"classify,baseline,write,measure,attribution,draft_check"`
	Attempt  int          `json:"attempt,omitempty"`
	Hunk     int          `json:"hunk_id,omitempty"`
	Topic    string       `json:"topic_id,omitempty"`
	Estimate domain.Money `json:"estimate_usd"`
	Spent    domain.Money `json:"spent_before_usd,omitempty" doc:"Of a test that was resumed: what it had cost by then, which the estimate leaves out"`
	By       domain.Actor `json:"-"` // on whose rights it runs
	Ended    bool         `json:"-"`
}

// Attempt is one round of writing changes and checking them.
type Attempt struct {
	Number   int
	HeldOut  int
	Hunks    []Hunk
	Repeated bool // its comparison was inconclusive, and was asked once more
	Outcome  *Outcome
	Owner    domain.Actor // who started its check, or last selected it
}

// Hunk is one change of an attempt. Its text is in the request that wrote it.
type Hunk struct {
	ID      int            `json:"id"`
	Index   int            `json:"index" doc:"Its place in the request's report"`
	Chosen  bool           `json:"chosen"`
	Wording *domain.Sealed `json:"-"` // a person's
}

// Outcome is how an attempt measured.
type Outcome struct {
	Verdict comparison.Verdict `json:"verdict"`
	Fixed   int                `json:"fixed"`
	Broken  int                `json:"broken"`
}

// Helped reports whether the changes did any good. Only better is proved.
func (o *Outcome) Helped() bool {
	return o != nil && (o.Verdict == comparison.Better || o.Verdict == comparison.Promising)
}

// Chosen lists the hunks that are to be tested, or were.
func (a Attempt) Chosen() []Hunk {
	return slices.DeleteFunc(slices.Clone(a.Hunks), func(h Hunk) bool { return !h.Chosen })
}

// Moment is a line of a session's timeline.
type Moment struct {
	At   time.Time    `json:"at"`
	By   domain.Actor `json:"by"`
	What string       `json:"what"`
}

// Ref names the session that an event is about.
type Ref struct {
	Session string `json:"session"`
}

// SessionID lets the log be filtered by session.
func (r Ref) SessionID() string { return r.Session }

// edit returns the session for an event to change, with a line added to its timeline if there is one to add.
func (r Ref) edit(s *State, env domain.Env, format string, args ...any) *Session {
	i := slices.IndexFunc(s.Sessions, func(session *Session) bool { return session.ID == r.Session })
	session := *s.Sessions[i]
	session.Jobs, session.Attempts, session.Later = slices.Clone(session.Jobs), slices.Clone(session.Attempts), slices.Clone(session.Later)
	if len(session.Attempts) > 0 {
		session.Current().Hunks = slices.Clone(session.Current().Hunks)
	}
	if format != "" {
		session.Timeline = append(slices.Clip(session.Timeline), Moment{At: env.Now, By: env.Actor, What: fmt.Sprintf(format, args...)})
	}
	s.Sessions[i] = &session
	return &session
}

func (s *Session) moveTo(status Status, step Step, reason, detail string) {
	s.Status, s.Step, s.Reason, s.Detail = status, step, reason, detail
}

// Finished reports whether the session is read-only.
func (s *Session) Finished() bool { return !s.isAt(anywhere) }

// Working reports whether a step is under way.
func (s *Session) Working() bool { return s.isAt(working) }

// Expires is when the session goes stale if nobody touches it.
func (s *Session) Expires() time.Time { return s.Timeline[len(s.Timeline)-1].At.Add(MaxIdle) }

// Current is the latest attempt, or an empty one before the first.
func (s *Session) Current() *Attempt {
	if len(s.Attempts) == 0 {
		return new(Attempt)
	}
	return &s.Attempts[len(s.Attempts)-1]
}

// Attempt returns an attempt that has been measured, or a refusal.
func (s *Session) Attempt(number int) (Attempt, error) {
	if number < 1 || number > len(s.Attempts) || s.Attempts[number-1].Outcome == nil {
		return Attempt{}, domain.NotFound.Errorf("attempt_not_found", "the session has no measured attempt %d", number)
	}
	return s.Attempts[number-1], nil
}

// Job returns the latest job for a purpose in an attempt, which is 0 for understanding. Its id is empty if there is none.
func (s *Session) Job(purpose Purpose, attempt int) Job {
	for _, job := range slices.Backward(s.Jobs) {
		if job.Purpose == purpose && job.Attempt == attempt {
			return job
		}
	}
	return Job{}
}

// Busy reports whether any job is under way: of the step, or else beside it.
func (s *Session) Busy(beside bool) bool {
	return slices.ContainsFunc(s.Jobs, func(job Job) bool { return !job.Ended && job.Purpose.Beside() == beside })
}

var ranks = []comparison.Verdict{comparison.Worse, comparison.Regressions, comparison.Inconclusive, comparison.NoDifference, comparison.Promising, comparison.Better}

// Best is the number of the best measured attempt, or 0. Each has its own
// questions, so pass rates cannot be compared; verdicts and net fixes can.
func (s *Session) Best() int {
	measured := slices.DeleteFunc(slices.Clone(s.Attempts), func(a Attempt) bool { return a.Outcome == nil })
	if len(measured) == 0 {
		return 0
	}
	net := func(a Attempt) *big.Rat {
		return big.NewRat(int64(a.Outcome.Fixed-a.Outcome.Broken), int64(max(a.HeldOut, 1)))
	}
	return slices.MaxFunc(measured, func(a, b Attempt) int {
		return cmp.Or(slices.Index(ranks, a.Outcome.Verdict)-slices.Index(ranks, b.Outcome.Verdict), net(a).Cmp(net(b)))
	}).Number
}

// Futile reports whether the last results suggest that more attempts will not help.
func (s *Session) Futile() bool {
	ungraded := func(a Attempt) bool {
		return a.Outcome != nil && (a.Outcome.Verdict == comparison.Inconclusive || a.Outcome.Verdict == comparison.Invalid)
	}
	idle := func(a Attempt) bool {
		return a.Outcome == nil || a.Outcome.Verdict == comparison.NoDifference || ungraded(a)
	}
	last := len(s.Attempts) - 1
	return s.Step == Result && (s.Attempts[last].Repeated && ungraded(s.Attempts[last]) || last > 0 && idle(s.Attempts[last]) && idle(s.Attempts[last-1]))
}

// Count is how many pinned conversations are of each class.
func (u *Understanding) Count() map[Class]int {
	counts := map[Class]int{}
	for class := range maps.Values(u.Classes) {
		counts[class]++
	}
	return counts
}
