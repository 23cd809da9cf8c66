package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/advice"
	"pawl/domain/change"
	"pawl/domain/comparison"
	"pawl/domain/errand"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/session"
	"pawl/domain/suggestion"
	"pawl/eventstore"
)

const (
	lostAccess   = "the person who agreed to this step no longer has the rights for it"
	sessionEnded = "its session has ended"
)

// sessionStop says why a job must make no more calls, if it is a session's and must not.
func (tx *Tx) sessionStop(name, sessionID, jobID string) string {
	if tx.session = sessionID; sessionID == "" {
		return ""
	}
	s, err := tx.sitting(SessionRef{PlaybookRef{name}, sessionID})
	if err != nil {
		return err.Error()
	}
	switch i := slices.IndexFunc(s.Jobs, func(job session.Job) bool { return job.ID == jobID }); {
	case s.Finished():
		return sessionEnded
	case i >= 0 && s.lost(s.Jobs[i].By):
		return lostAccess
	}
	return ""
}

// sessionMoved tells a job's session, if it has one, that the job has begun or ended. The last of a step's jobs ends the step.
func (tx *Tx) sessionMoved(name, sessionID, jobID string, ended bool) error {
	if sessionID == "" {
		return nil
	}
	s, err := tx.sitting(SessionRef{PlaybookRef{name}, sessionID})
	if err == nil {
		err = s.do(session.Progress{Ref: s.Ref(), Job: jobID, Ended: ended})
	}
	if err != nil || !s.Working() || s.Busy(false) {
		return err
	}
	if stale, err := s.recheck(); stale || err != nil {
		return err
	}
	switch s.Step { //nolint:exhaustive // no work is done at a result
	case session.Understand:
		return s.concludeUnderstanding()
	case session.Changes:
		return s.concludeChanges()
	}
	return s.concludeCheck()
}

func (s *sitting) fail(trouble string) error {
	return s.do(session.Fail{Ref: s.Ref(), Reason: map[bool]string{true: session.AccessLost, false: session.WorkFailed}[trouble == lostAccess], Detail: trouble})
}

// deliverDiagnoses keeps whatever was sorted, even if the rest could not be.
func (tx *Tx) deliverDiagnoses(_ string, s *errand.State, _ *eventstore.Key) (errand.Finish, error) {
	diagnoses, err := tx.diagnoses(s)
	return errand.Finish{Read: len(diagnoses)}, err
}

// diagnoses reads what a classifier found, by run. Nothing is left of it once it has been erased.
func (tx *Tx) diagnoses(s *errand.State) (map[string]calls.Diagnosis, error) {
	byRun := map[string]calls.Diagnosis{}
	for _, outcome := range s.Outcomes {
		var group []calls.Diagnosis
		if outcome.Reply != nil {
			if err := tx.unsealValue(*outcome.Reply, &group); err != nil && !errors.Is(err, domain.ErrErased) {
				return nil, err
			}
		}
		for _, d := range group {
			byRun[tx.runKey(d.Run)] = d
		}
	}
	return byRun, nil
}

// concludeUnderstanding stops at what was found even if the classifier failed, so that the sources can be read.
func (s *sitting) concludeUnderstanding() error {
	classifier, baseline := s.tx.errand(s.Job(session.Classify, 0).ID).state(), s.tx.evaluation(s.Job(session.Baseline, 0).ID).state()
	if classifier.Stopped == lostAccess || baseline.Stopped == lostAccess {
		return s.fail(lostAccess)
	}
	diagnoses, err := s.tx.diagnoses(classifier)
	pinned, failure := s.pinnedRuns()
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	u := session.Understanding{Classes: map[string]session.Class{}}
	for _, r := range pinned {
		if u.Classes[r.key] = cmp.Or(diagnoses[r.key].Class, session.Unclassified); r.good {
			u.Classes[r.key] = session.NotAProblem
		}
	}
	if err := s.fileTopics(&u, pinned, diagnoses); err != nil {
		return err
	}
	if s.Job(session.Baseline, 0).ID != "" {
		division, err := s.draw(1)
		var tests dossier
		if err = cmp.Or(err, s.tx.gatherTests(&tests, baseline, 0, division.Training)); err != nil {
			return err
		}
		u.FailedTests = len(tests.items)
	}
	switch unsorted := u.Count()[session.Unclassified]; {
	case baseline.Stopped != "" && u.FailedTests+unsorted+u.Count()[session.PlaybookProblem] == 0:
		return s.fail(baseline.Stopped)
	case unsorted > 0:
		u.Trouble = fmt.Sprintf("%s could not be sorted: %s", domain.Count(unsorted, "conversation"), cmp.Or(classifier.AnyTrouble(), "the model left them out"))
	case baseline.Stopped != "":
		u.Trouble = "not every test question could be asked: " + baseline.Stopped
	}
	return s.do(session.Conclude{Ref: s.Ref(), Understanding: u, Untested: s.Job(session.Baseline, 0).ID == ""})
}

// concludeChanges chooses every change, for a start, that does not clash with an earlier one.
func (s *sitting) concludeChanges() error {
	writer := s.tx.errand(s.Job(session.Write, len(s.Attempts)).ID).state()
	report, err := s.tx.report(writer)
	if erased, err := troubleWith(err); err != nil || cmp.Or(writer.Result.Trouble, erased) != "" {
		return cmp.Or(err, s.fail(cmp.Or(writer.Result.Trouble, erased)))
	}
	deliver := session.Deliver{Ref: s.Ref(), Hunks: []session.Hunk{}}
	var chosen []change.Change
	for i, proposed := range report.Suggestions {
		if proposed.Idea() {
			continue
		}
		_, clash := change.ApplyAll(s.base(), append(slices.Clip(chosen), proposed.Change))
		if deliver.Hunks = append(deliver.Hunks, session.Hunk{Index: i, Chosen: clash == nil}); clash == nil {
			chosen = append(chosen, proposed.Change)
		}
	}
	return s.do(deliver)
}

// concludeCheck gives the current attempt its verdict. It also follows a person's grade.
func (s *sitting) concludeCheck() error {
	e := s.tx.evaluation(s.Job(session.Measure, len(s.Attempts)).ID)
	if s.Working() && e.state().Stopped != "" {
		return s.fail(e.state().Stopped)
	}
	// Only a person may have a call made again that was cut off, since it may have been paid for.
	lost := slices.ContainsFunc(e.state().Answers(), func(a evaluation.Answer) bool { return a.Trouble == model.LostCall })
	if s.Working() && lost && e.state().Result.Verdict == comparison.Inconclusive {
		return s.fail(model.LostCall)
	}
	r, again, fresh := e.state().Result, evaluation.Resume{Retry: true}, s.Working()
	undecided, _ := again.Decide(e.state(), s.tx.env)
	if err := s.do(session.Judge{Ref: s.Ref(), Verdict: r.Verdict, Fixed: r.Fixed, Broken: r.Broken, CanRepeat: len(undecided) > 0}); err != nil {
		return err
	}
	switch {
	case s.Working():
		return e.do(again)
	case fresh && s.Current().Outcome.Helped():
		// Changes that were erased meanwhile cannot wait, and the session then says that they are unavailable.
		if err := s.offer(*s.Current()); !errors.Is(err, errErasedChanges) {
			return err
		}
	}
	return nil
}

// regraded follows a person's grade in a comparison, if that is a session's current attempt.
func (tx *Tx) regraded(id string, plan evaluation.Plan) error {
	if s, none := tx.sitting(SessionRef{PlaybookRef{plan.Playbook}, plan.Session}); none == nil && !s.Working() && s.Current().Outcome != nil && s.Job(session.Measure, len(s.Attempts)).ID == id {
		return s.concludeCheck()
	}
	return nil
}

var errErasedChanges = domain.Conflict.Errorf("erased", "these changes were erased with a person whose runs they came from: discard the session or, at a result, try again")

// changes opens some of an attempt's changes, in the wording that is tested.
func (s sitting) changes(attempt int, hunks []session.Hunk) (changes []advice.Suggestion, err error) {
	report, err := s.tx.report(s.tx.errand(s.Job(session.Write, attempt).ID).state())
	for i := 0; i < len(hunks) && err == nil; i++ {
		var proposed advice.Suggestion
		proposed, err = s.tx.reworded(report.Suggestions[hunks[i].Index], hunks[i].Wording)
		changes = append(changes, proposed)
	}
	if errors.Is(err, domain.ErrErased) {
		return nil, errErasedChanges
	}
	return changes, err
}

// tryout is the session's base, with and without some of an attempt's changes.
func (s sitting) tryout(attempt int, hunks []session.Hunk) (t tryout, err error) {
	base, label := s.base(), fmt.Sprint("v", s.Pin.Version)
	if t.base, t.Draft = s.Pin.Version, !base.Equal(s.book.Versions[s.Pin.Version-1].Content); t.Draft {
		label = "the draft"
	}
	if t.Sides, t.labels = []playbook.Content{base}, []string{label}; hunks == nil {
		return t, nil
	}
	changes, err := s.changes(attempt, hunks)
	if err != nil {
		return t, err
	}
	var ids []int
	for _, hunk := range hunks {
		ids = append(ids, hunk.ID)
	}
	candidate, texts, err := s.tx.carry(base, changes, ids)
	t.Sides, t.Texts, t.labels = append(t.Sides, candidate), texts, append(t.labels, carrying(label, len(hunks)))
	t.cameFrom(s.tx, s.Job(session.Write, attempt).ID)
	return t, err
}

// offer makes an attempt's tested changes the waiting batch, and its comparison their check.
func (s sitting) offer(attempt session.Attempt) error {
	t, err := s.tryout(attempt.Number, attempt.Chosen())
	changes, failure := s.changes(attempt.Number, attempt.Chosen())
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	batch := s.tx.suggestions(s.name)
	offer := suggestion.Offer{Request: s.Job(session.Write, attempt.Number).ID, Swap: true}
	check := suggestion.NoteCheck{Comparison: s.Job(session.Measure, attempt.Number).ID, Base: t.base, AgainstDraft: t.Draft, Basis: s.tx.basis(t.Sides[1], t.Texts)}
	for i, hunk := range attempt.Chosen() {
		offer.Entries = append(offer.Entries, suggestion.Entry{Index: hunk.Index, Fingerprint: s.tx.fingerprintOf(changes[i]), Session: s.ID, Wording: hunk.Wording})
		check.Suggestions = append(check.Suggestions, len(batch.state().Items)+i+1)
	}
	return batch.do(offer, check)
}
