package handlers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/session"
	"pawl/formats/report"
)

// SessionSummary is a session in a listing.
type SessionSummary struct {
	ID        string         `json:"id"`
	Playbook  string         `json:"playbook"`
	Status    session.Status `json:"status" enum:"queued,running,waiting,ready,stopped,failed,accepted,published,rejected,cancelled,stale"`
	Step      session.Step   `json:"step" enum:"understand,changes,check,result"`
	Reason    string         `json:"reason,omitempty" doc:"Why it is stopped, failed or stale: a verdict, or a code"`
	Detail    string         `json:"detail,omitempty"`
	Finished  bool           `json:"finished"`
	Dataset   string         `json:"dataset"`
	Suite     string         `json:"suite,omitempty"`
	StartedBy domain.Actor   `json:"started_by"`
	StartedAt time.Time      `json:"started_at"`
	LastBy    domain.Actor   `json:"last_step_by"`
	DecidedBy *domain.Actor  `json:"decided_by,omitempty"`
	DecidedAt time.Time      `json:"decided_at,omitzero"`
	Version   int            `json:"version,omitempty" doc:"The version that its changes became"`

	Outcome *session.Outcome `json:"outcome,omitempty" doc:"Of the selected attempt, or else the best"`
	Budget  domain.Money     `json:"budget_usd"`
	model.Bill

	NextStep        session.Step `json:"next_step,omitempty" doc:"What continue would pay for"`
	NextStepBlocked *Blocked     `json:"next_step_blocked,omitempty"`
	TryAgainBlocked *Blocked     `json:"try_again_blocked,omitempty"`
}

// Blocked is why a step cannot be taken, known in advance and at no cost.
type Blocked struct {
	Reason  string `json:"reason" doc:"Such as nothing_to_learn, missing_holdout or attempt_limit"`
	Missing int    `json:"missing,omitempty" doc:"How many questions to add before a new session"`
	Message string `json:"message"`
}

func blocking(err error) *Blocked {
	if !lasting(err) {
		return nil
	}
	refusal := domain.Refusal(err)
	details, _ := refusal.Details.(map[string]int)
	return &Blocked{Reason: refusal.Code, Missing: details["missing"], Message: refusal.Message}
}

func (s sitting) summarise() SessionSummary {
	summary := SessionSummary{
		ID: s.ID, Playbook: s.name, Status: s.Status, Step: s.Step, Reason: s.Reason, Detail: s.Detail, Finished: s.Finished(), Dataset: s.Pin.Dataset, Suite: s.Pin.Suite,
		StartedBy: s.Created.Actor, StartedAt: s.Created.Now, LastBy: s.Driver, DecidedAt: s.Decided.Now, Version: s.Version, Budget: s.Budget,
	}
	if summary.Bill, _ = s.money(); s.Finished() {
		summary.DecidedBy = &s.Decided.Actor
	}
	if shown := cmp.Or(s.Selected, s.Best()); shown != 0 {
		summary.Outcome = s.outcome(s.Attempts[shown-1])
	}
	if s.Finished() || s.Working() {
		return summary
	}
	step, attempt, err := s.Next()
	if err == nil && step == session.Changes {
		_, _, err = s.readyToWrite(attempt)
	} else if err == nil && step == session.Check {
		_, err = s.changes(attempt, nil) // they may have been erased
	}
	if summary.NextStep = step; s.Step == session.Result {
		summary.TryAgainBlocked = blocking(err)
	} else {
		summary.NextStepBlocked = blocking(err)
	}
	return summary
}

// outcome is how an attempt counts. One that nobody with access stands behind proves nothing.
func (s sitting) outcome(attempt session.Attempt) *session.Outcome {
	if attempt.Outcome != nil && !s.Finished() && s.lost(attempt.Owner) {
		return &session.Outcome{Verdict: comparison.Inconclusive}
	}
	return attempt.Outcome
}

// Session is all that a session has done, and what can be done next.
type Session struct {
	SessionSummary
	Summary        string       `json:"summary" doc:"How it stands, in words"`
	Hints          []string     `json:"hints,omitempty"`
	Base           int          `json:"base_version"`
	DatasetVersion int          `json:"dataset_version"`
	Remaining      domain.Money `json:"remaining_usd"`
	ExpiresAt      time.Time    `json:"expires_at,omitzero"`

	Understanding *Understanding    `json:"understanding,omitempty"`
	Rounds        []Round           `json:"rounds" doc:"The attempts"`
	Selected      int               `json:"selected_round,omitempty" doc:"The attempt whose changes are the waiting batch"`
	Best          int               `json:"best_round,omitempty"`
	Noise         *comparison.Noise `json:"noise,omitempty"`
	DraftChecks   []DraftCheck      `json:"draft_checks,omitempty" doc:"Oldest first"`
	FinishBlocked string            `json:"finish_blocked,omitempty"`

	Jobs     []SessionJob     `json:"jobs"`
	Timeline []session.Moment `json:"timeline"`
}

// SessionJob is a piece of a session's paid work: a request to a helper, or a comparison.
type SessionJob struct {
	session.Job
	Done     int  `json:"done" doc:"Calls or answers"`
	Of       int  `json:"of"`
	Finished bool `json:"finished"`
	model.Bill
}

// Round is one attempt.
type Round struct {
	Number  int `json:"number"`
	HeldOut int `json:"held_out"`
	Changes int `json:"changes" doc:"How many were written"`
	Chosen  int `json:"chosen"`
	*session.Outcome
	Helped      bool               `json:"helped"`
	AskedAgain  bool               `json:"asked_again,omitempty"`
	Cost        domain.Money       `json:"cost_usd"`
	Comparison  *report.Comparison `json:"comparison,omitempty"`
	Attribution []Attributed       `json:"attribution,omitempty"`
}

// Attributed is how one change did alone.
type Attributed struct {
	Hunk       int               `json:"hunk_id"`
	Comparison report.Comparison `json:"comparison"`
}

func (s sitting) describeJob(job session.Job) SessionJob {
	if job.Purpose.Helper() {
		e := s.tx.errand(job.ID).state()
		return SessionJob{Job: job, Done: len(e.Outcomes), Of: e.Quote.Calls, Finished: e.Result != nil, Bill: e.Bill}
	}
	e := s.tx.evaluation(job.ID).state()
	return SessionJob{Job: job, Done: e.Graded(), Of: e.Slots(), Finished: e.Finished, Bill: e.Bill}
}

func (s sitting) describeRound(attempt session.Attempt) Round {
	r := Round{Number: attempt.Number, HeldOut: attempt.HeldOut, Changes: len(attempt.Hunks), Chosen: len(attempt.Chosen()), Outcome: s.outcome(attempt), AskedAgain: attempt.Repeated}
	r.Helped = r.Outcome.Helped()
	for _, job := range s.Jobs {
		if job.Attempt != attempt.Number {
			continue
		}
		if r.Cost = r.Cost.Plus(s.bill(job).Cost); job.Purpose == session.Measure {
			r.Comparison = new(s.tx.summarise(job.ID, s.tx.evaluation(job.ID).state()))
		} else if job.Purpose == session.Attribution {
			r.Attribution = append(slices.DeleteFunc(r.Attribution, func(earlier Attributed) bool { return earlier.Hunk == job.Hunk }),
				Attributed{job.Hunk, s.tx.summarise(job.ID, s.tx.evaluation(job.ID).state())})
		}
	}
	return r
}

func (s sitting) describe() (described Session, err error) {
	_, committed := s.money()
	described = Session{
		SessionSummary: s.summarise(), Base: s.Pin.Version, DatasetVersion: s.Pin.DatasetVersion, Remaining: max(0, s.Budget-committed),
		Rounds: []Round{}, Selected: s.Selected, Best: s.Best(), Timeline: s.Timeline,
	}
	if !s.Finished() && !s.Working() {
		described.ExpiresAt = s.Expires()
	}
	for _, job := range s.Jobs {
		described.Jobs = append(described.Jobs, s.describeJob(job))
	}
	var measured [][]comparison.Pair
	for _, attempt := range s.Attempts {
		if described.Rounds = append(described.Rounds, s.describeRound(attempt)); attempt.Outcome != nil {
			measured = append(measured, s.tx.evaluation(s.Job(session.Measure, attempt.Number).ID).state().Pairs())
		}
	}
	if len(measured) > 0 {
		described.Noise = new(comparison.FindNoise(measured))
	}
	if s.Step == session.Result && !s.Finished() {
		_, err = s.tested()
		if _, detail := s.staleness(); detail != "" {
			err = errStale(detail)
		}
		described.FinishBlocked, err = blockedBy(err)
	}
	understanding, failure := s.describeUnderstanding()
	checks, unread := s.describeDraftChecks()
	described.Understanding, described.DraftChecks = understanding, checks
	described.Summary, described.Hints = described.inWords(s.Futile())
	return described, cmp.Or(err, failure, unread)
}

const noiseRemedies = "To steady the test: use yes/no criteria, rules for length and format, up to about 30 held-out questions, or a stronger judge."

// inWords says how a session stands, and what its results should be read with.
func (s Session) inWords(futile bool) (summary string, hints []string) {
	switch {
	case s.Finished && s.Version != 0:
		return fmt.Sprintf("Its changes were published as version %d.", s.Version), nil
	case s.Finished || s.Status == session.Failed:
		return s.Timeline[len(s.Timeline)-1].What, nil
	case s.Status == session.Queued || s.Status == session.Running:
		return map[session.Step]string{session.Understand: "Sorting the evidence.", session.Changes: "Writing changes.", session.Check: "Checking the changes."}[s.Step], nil
	case s.Step == session.Understand:
		return s.Understanding.Summary, nil
	}
	last := s.Rounds[len(s.Rounds)-1]
	if s.Step == session.Changes {
		return fmt.Sprintf("%s written, and %d chosen to test.", domain.Count(last.Changes, "change"), last.Chosen), nil
	}
	shown := s.Rounds[cmp.Or(map[bool]int{true: s.Selected}[s.Status == session.Ready], last.Number)-1]
	switch {
	case shown.Outcome == nil:
		summary = "The helper found no change that could be tested."
	case shown.Verdict != shown.Comparison.Verdict:
		summary = "This attempt counts as inconclusive: the person who had it checked has lost access to its comparison."
	case shown.Verdict == comparison.Promising:
		summary = "Promising, and not proved. " + shown.Comparison.Summary
	default:
		summary = shown.Comparison.Summary
	}
	helped := slices.ContainsFunc(s.Rounds, func(r Round) bool { return r.Helped })
	if n := s.Noise; n != nil && n.Noisy {
		noted := fmt.Sprintf("The same text was graded both ways on %s (%s).", domain.Count(len(n.Cases), "question"), strings.Trim(strings.ReplaceAll(fmt.Sprint(n.Cases[:min(len(n.Cases), 30)]), " ", ", "), "[]"))
		if hints = append(hints, noted); !helped {
			summary, hints = "This test cannot tell better from worse. "+summary, append(hints, noiseRemedies)
		}
	}
	if n := s.Noise; n != nil && !n.Compared && !helped && len(s.Rounds) > 1 {
		hints = append(hints, "The attempts share fewer than five questions, so the unchanged playbook's scores could not be compared.")
	}
	if futile && len(s.Rounds) < session.MaxAttempts {
		hints = append(hints, "More attempts are unlikely to help: add questions, or make the grading steadier.")
	}
	return summary, hints
}

// SessionQuery addresses a session now, in the past, or once it comes to rest.
type SessionQuery struct {
	SessionRef
	When
	Wait float64 `query:"wait" doc:"Seconds to wait for its work to finish; 60 at most"`
}

// recallSession returns a session as it stood, with all that it refers to as that stood too.
func (tx *Tx) recallSession(in SessionQuery) (sitting, error) {
	moment, err := in.moment()
	await(tx.sessions(in.Name), in.Wait, func(s *session.State) bool {
		found, none := s.Find(in.ID)
		return none != nil || found.Finished() || !found.Working() && !found.Busy(true)
	})
	if tx.moment = moment; err != nil {
		return sitting{}, err
	}
	return tx.sitting(in.SessionRef)
}

// GetSession reads a session.
var GetSession = define(Spec{
	Name: "get_session", Route: "GET /v1/playbooks/{name}/improvements/{id}", Needs: access.Read, Also: withRuns,
	Summary: "Read an improvement session, now or as it stood",
}, func(tx *Tx, in *SessionQuery) (Session, error) {
	s, err := tx.recallSession(*in)
	if err != nil {
		return Session{}, err
	}
	return s.describe()
})

// ListSessions reads a playbook's history of sessions.
var ListSessions = define(Spec{
	Name: "list_sessions", Route: "GET /v1/playbooks/{name}/improvements", Needs: access.Read, Also: withRuns,
	Summary: "List a playbook's improvement sessions, newest first",
}, func(tx *Tx, in *PlaybookPage) (Page[SessionSummary], error) {
	book, err := tx.existing(in.Name)
	var summaries []SessionSummary
	all := tx.sessions(in.Name).state().Sessions
	if in.After != "" {
		all = all[:max(0, slices.IndexFunc(all, func(s *session.Session) bool { return s.ID == in.After }))]
	}
	for i := len(all) - 1; i >= 0 && len(summaries) <= in.size() && err == nil; i-- {
		summaries = append(summaries, sitting{all[i], tx, in.Name, book}.summarise())
	}
	return pageOf(summaries, in.Paging, func(last SessionSummary) string { return last.ID }), err
})

// ListOpenSessions reads the waiting list.
var ListOpenSessions = define(Spec{
	Name: "list_open_sessions", Route: "GET /v1/improvements", Needs: access.ViewRuns, Filters: true,
	Summary: "List the open improvement sessions by playbook, with what each waits for",
}, func(tx *Tx, in *Paging) (Page[SessionSummary], error) {
	open, err := tx.service.Decisions.OpenSessions(tx.ctx, tx.Caller.Workspace)
	var summaries []SessionSummary
	for _, o := range open {
		if o.Playbook > in.After && len(summaries) <= in.size() && tx.Caller.On(access.Playbook(o.Playbook)).Require(access.Read, access.ViewRuns) == nil {
			if s, none := tx.sitting(SessionRef{PlaybookRef{o.Playbook}, o.ID}); none == nil {
				summaries = append(summaries, s.summarise())
			}
		}
	}
	return pageOf(summaries, *in, func(last SessionSummary) string { return last.Playbook }), err
})
