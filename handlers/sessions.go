package handlers

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/domain/session"
	"pawl/domain/suggestion"
	"pawl/projections"
)

func (tx *Tx) sessions(name string) instance[session.State] {
	return open(tx, session.Machine, tx.Caller.Workspace, name)
}

// SessionRef addresses a session.
type SessionRef struct {
	PlaybookRef
	ID string `path:"id" doc:"The session"`
}

func (r SessionRef) sessionRef() SessionRef { return r }

// SessionWith addresses a session, and brings a body.
type SessionWith[B any] struct {
	SessionRef
	Body B
}

// sitting is a session and its playbook, as a Tx found them.
type sitting struct {
	*session.Session
	tx   *Tx
	name string
	book *playbook.State
}

func (tx *Tx) sitting(ref SessionRef) (sitting, error) {
	s, err := tx.sessions(ref.Name).state().Find(ref.ID)
	return sitting{s, tx, ref.Name, tx.playbook(ref.Name).state()}, err
}

// do gives the session commands, and reads it again.
func (s *sitting) do(commands ...domain.Command[session.State]) (err error) {
	if err = s.tx.sessions(s.name).do(commands...); err == nil {
		*s, err = s.tx.sitting(SessionRef{PlaybookRef{s.name}, s.ID})
	}
	if err == nil && s.Finished() {
		return s.stopDraftChecks()
	}
	return err
}

// mayWork refuses a caller who could not start the session.
func (s sitting) mayWork(caller access.Caller) error {
	return cmp.Or(caller.On(access.Playbook(s.name)).Require(access.Edit, access.Evaluate, access.ViewRuns, access.Assist),
		caller.Unscoped().On(access.Dataset(s.Pin.Dataset)).Require(access.Read))
}

// lost reports whether someone can no longer work on the session.
func (s sitting) lost(who domain.Actor) bool {
	if who.Credential == "" {
		return false
	}
	caller, err := s.tx.callerOf(who.Credential)
	return err != nil || s.mayWork(caller) != nil
}

func (tx *Tx) draftHash(content playbook.Content) string {
	return tx.pseudonyms().Digest("draft", digest(content))
}

// pin notes how all that a session would rest on stands now.
func (tx *Tx) pin(name, datasetName, suiteName string) session.Pin {
	book, set := tx.playbook(name).state(), tx.dataset(datasetName).state()
	plan := tx.outline(name, book, datasetName, []int{0, 0}, nil)
	pin := session.Pin{
		Dataset: datasetName, DatasetVersion: set.Version, Suite: suiteName, Share: set.Draw.Share, Version: book.Published(), Position: tx.playbook(name).pending().loaded,
		Draft: tx.draftHash(book.Draft.Content), Scoring: digest(plan.Mode, plan.Guard, plan.Rule, plan.Judge, plan.Agent, tx.houseVersion(name, book.Draft.Content)),
	}
	if suiteName != "" {
		pin.Threshold = digest(tx.suites(name).state().Suites[suiteName].Definition)
	}
	return pin
}

// base is the draft as the session found it.
func (s sitting) base() playbook.Content {
	if s.tx.draftHash(s.book.Draft.Content) == s.Pin.Draft {
		return s.book.Draft.Content
	}
	return s.tx.playbook(s.name).at(projections.Moment{Position: &s.Pin.Position}).State.(*playbook.State).Draft.Content
}

// batch lists the session's suggestions that have not been replaced.
func (s sitting) batch() []suggestion.Item {
	return s.tx.suggestions(s.name).state().Where(func(item suggestion.Item) bool { return item.Session == s.ID && item.Status != suggestion.Replaced })
}

func count(batch []suggestion.Item, status suggestion.Status) int {
	return len(slices.DeleteFunc(slices.Clone(batch), func(item suggestion.Item) bool { return item.Status != status }))
}

// staleness says what has changed under the session, if anything has. Deciding its own batch changes nothing.
func (s sitting) staleness() (reason, detail string) {
	now, desk := s.tx.pin(s.name, s.Pin.Dataset, s.Pin.Suite), s.tx.desk(s.name)
	own := slices.DeleteFunc(slices.Clone(desk.batch.InDraft), func(number int) bool { return desk.batch.Items[number-1].Session != s.ID })
	switch {
	case now.Version != s.Pin.Version:
		return "playbook_changed", "another version was published or went live"
	case now.Draft != s.Pin.Draft && desk.differs(s.base(), own):
		return "playbook_changed", "the draft was edited"
	case now.Scoring != s.Pin.Scoring:
		return "scoring_changed", "the way that answers are graded changed"
	case now.Threshold != s.Pin.Threshold:
		return "suite_changed", "its suite changed"
	case !s.tx.dataset(s.Pin.Dataset).state().Keeps(s.Pin.DatasetVersion):
		return "cases_changed", "a case that it pinned was edited or removed"
	}
	return "", ""
}

// recheck ends the session if it has gone stale, and reports whether it has.
func (s *sitting) recheck() (bool, error) {
	reason, detail := s.staleness()
	if !s.Working() && !s.tx.env.Now.Before(s.Expires()) {
		reason, detail = session.Expired, "nobody touched it for seven days"
	}
	if reason == "" {
		return false, nil
	}
	return true, s.do(session.End{Ref: s.Ref(), Status: session.Stale, Reason: reason, Detail: detail})
}

// tendSession brings a playbook's sessions into line with what was done outside them.
func (tx *Tx) tendSession(name string) error {
	sessions := tx.sessions(name).state()
	if len(sessions.Sessions) == 0 || tx.finishing {
		return nil
	}
	s := sitting{sessions.Sessions[len(sessions.Sessions)-1], tx, name, tx.playbook(name).state()}
	if s.Finished() || s.Working() {
		return nil
	}
	batch := s.batch()
	switch accepted := count(batch, suggestion.Accepted); {
	case accepted > 0 && s.book.Published() > s.Pin.Version && s.book.Versions[s.book.Published()-1].Origin == playbook.FromDraft:
		return s.do(session.End{Ref: s.Ref(), Status: session.Published, Version: s.book.Published(), Detail: "its batch was decided elsewhere"})
	case s.Step != session.Result || len(batch) == 0 || count(batch, suggestion.Waiting) > 0:
	case accepted > 0:
		return s.do(session.End{Ref: s.Ref(), Status: session.Accepted, Kept: tx.draftHash(s.book.Draft.Content), Detail: "its batch was decided elsewhere"})
	default:
		return s.do(session.End{Ref: s.Ref(), Status: session.Rejected, Detail: "its batch was decided elsewhere"})
	}
	if s.Status == session.Ready {
		return nil
	}
	_, err := s.recheck()
	return err
}

// creditSessions records a new version in the sessions whose kept draft it is.
func (tx *Tx) creditSessions(name string, v playbook.Version) (err error) {
	for _, s := range tx.sessions(name).state().Sessions {
		if s.Status == session.Accepted && s.Kept == tx.draftHash(v.Content) {
			err = cmp.Or(err, tx.sessions(name).do(session.End{Ref: s.Ref(), Status: session.Published, Version: v.Number}))
		}
	}
	return err
}

// ExpireSession ends a session that has been idle for too long.
var ExpireSession = define(Spec{Name: "expire_session", Needs: access.Work}, func(tx *Tx, in *PlaybookRef) (_ Nothing, err error) {
	if open := tx.sessions(in.Name).state().Open(); open != nil && !open.Working() {
		s := sitting{open, tx, in.Name, tx.playbook(in.Name).state()}
		_, err = s.recheck()
	}
	return Nothing{}, err
})

func errStale(detail string) error {
	return domain.Conflict.Errorf("session_stale", "the session is stale, since %s: start a new one", detail)
}

// defineMove defines an operation by which a person moves a session. What the session
// rests on is rechecked first; if that makes it stale, so much is stored and the move refused.
func defineMove[In interface{ sessionRef() SessionRef }](spec Spec, move func(*sitting, *In) error) *Operation[In, Session] {
	spec.Needs, spec.Also = access.Edit, toAssist
	return define(spec, func(tx *Tx, in *In) (Session, error) {
		s, err := tx.sitting((*in).sessionRef())
		if err == nil {
			err = s.mayWork(tx.Caller)
		}
		stale := false
		if err == nil && !s.Finished() {
			stale, err = s.recheck()
		}
		if err == nil && !stale {
			tx.session = s.ID
			err = move(&s, in)
		}
		if err != nil {
			return Session{}, err
		}
		return s.describe()
	}).then(func(_ *Tx, _ *In, s Session) (Session, error) {
		if s.Status == session.Stale {
			return s, errStale(s.Detail)
		}
		return s, nil
	})
}
