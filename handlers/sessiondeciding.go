package handlers

import (
	"cmp"
	"fmt"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/domain/session"
	"pawl/domain/suggestion"
	"pawl/domain/suite"
)

// Selection picks changes.
type Selection struct {
	Hunks []int `json:"hunk_ids" doc:"At least one"`
}

// ChooseChanges picks the changes to test.
var ChooseChanges = defineMove(Spec{
	Name: "choose_changes", Route: "PUT /v1/playbooks/{name}/improvements/{id}/selection",
	Summary: "Pick which of the attempt's changes to test",
}, func(s *sitting, in *SessionWith[Selection]) error {
	if err := s.do(session.Choose{Ref: s.Ref(), Hunks: in.Body.Hunks}); err != nil {
		return err
	}
	_, err := s.tryout(len(s.Attempts), s.Current().Chosen())
	return err
})

// Rewording is a person's words for one of a session's changes.
type Rewording struct {
	SessionRef
	Hunk int `path:"hunk_id"`
	Body struct {
		Text *string `json:"edited_text" nullable:"true" doc:"Null goes back to the helper's wording"`
	}
}

// RewordChange sets the wording in which a change is tested.
var RewordChange = defineMove(Spec{
	Name: "reword_change", Route: "PUT /v1/playbooks/{name}/improvements/{id}/changes/{hunk_id}",
	Summary: "Test a change in your own words, or go back to the helper's",
}, func(s *sitting, in *Rewording) error {
	hunk, err := s.Hunk(in.Hunk)
	if err != nil {
		return err
	}
	attempt := len(s.Attempts)
	if hunk.Wording = nil; in.Body.Text != nil {
		key, erased := s.tx.keyOf(s.tx.errand(s.Job(session.Write, attempt).ID).state().Brief)
		if erased != nil {
			return erased
		}
		hunk.Wording = SealValue(key, Wording{Text: in.Body.Text})
	}
	changes, err := s.changes(attempt, []session.Hunk{hunk})
	if err == nil {
		_, _, err = changes[0].Change.Apply(s.base())
	}
	return cmp.Or(err, s.do(session.Reword{Ref: s.Ref(), Hunk: in.Hunk, Wording: hunk.Wording}))
})

// Consent goes ahead in spite of a warning.
type Consent struct {
	Confirmed bool `json:"confirmed,omitempty"`
}

var errApplied = domain.Conflict.Errorf("batch_applied", "some of the session's changes are in the draft: undo them first")

// SelectAttempt makes an attempt's changes the waiting batch.
var SelectAttempt = defineMove(Spec{
	Name: "select_attempt", Route: "POST /v1/playbooks/{name}/improvements/{id}/rounds/{number}/select", BodyOptional: true,
	Summary: "Make a measured attempt's changes the waiting batch. One that did not help needs confirming",
}, func(s *sitting, in *RoundWith[Consent]) error {
	if err := s.do(session.Select{Ref: s.Ref(), Attempt: in.Number, Confirmed: in.Body.Confirmed}); err != nil {
		return err
	}
	if count(s.batch(), suggestion.Accepted) > 0 {
		return errApplied
	}
	return s.offer(s.Attempts[in.Number-1])
})

// TopicLater addresses a topic of missing knowledge.
type TopicLater struct {
	SessionRef
	Topic string `path:"topic_id"`
	Body  struct {
		Later *bool `json:"later,omitempty" doc:"False takes it up again"`
	}
}

// SetTopicAside leaves a topic for later.
var SetTopicAside = defineMove(Spec{
	Name: "set_topic_aside", Route: "PUT /v1/playbooks/{name}/improvements/{id}/topics/{topic_id}/later", BodyOptional: true,
	Summary: "Leave a topic of missing knowledge aside for this session",
}, func(s *sitting, in *TopicLater) error {
	return s.do(session.SetAside{Ref: s.Ref(), Topic: in.Topic, Later: *cmp.Or(in.Body.Later, new(true))})
})

// Finishing is a person's decision to keep a session's changes.
type Finishing struct {
	Confirmed bool `json:"confirmed,omitempty"`
	Publish   bool `json:"publish,omitempty" doc:"Otherwise they are kept in the draft"`
	AddSuite  bool `json:"add_suite,omitempty" doc:"If the playbook has no suite, add one on this dataset that runs on publish and allows no breaks"`
}

// tested returns the session's batch, if that is still exactly what its selected attempt measured.
func (s sitting) tested() ([]suggestion.Item, error) {
	if err := s.CanFinish(); err != nil {
		return nil, err
	}
	attempt := s.Attempts[s.Selected-1]
	batch := slices.DeleteFunc(s.batch(), func(item suggestion.Item) bool { return item.Request != s.Job(session.Write, s.Selected).ID })
	batch = batch[max(0, len(batch)-len(attempt.Chosen())):] // it may have been offered before
	changes, err := s.changes(s.Selected, attempt.Chosen())
	switch {
	case err != nil:
		return nil, err
	case s.lost(attempt.Owner):
		return nil, domain.Conflict.Errorf("access_lost", "the person who had this attempt checked no longer has access to its comparison: select it again")
	case len(batch) < len(changes):
		return nil, domain.Conflict.Errorf("batch_replaced", "its changes have been replaced by other suggestions: select the attempt again")
	}
	desk := s.tx.desk(s.name)
	for i, item := range batch {
		now, err := desk.open(item)
		if item.Status == suggestion.Dismissed || now.Change.Identity() != changes[i].Change.Identity() && now.Skill == nil || !domain.SameJSON(now.Skill, changes[i].Skill) {
			err = cmp.Or[error](err, domain.Conflict.Errorf("not_as_tested", "suggestion %d was dismissed or reworded since the check: undo that first", item.Number))
		}
		if err != nil {
			return nil, err
		}
	}
	return batch, nil
}

func (s sitting) rationale() string {
	attempt := s.Attempts[s.Selected-1]
	e := s.tx.evaluation(s.Job(session.Measure, s.Selected).ID).state()
	return fmt.Sprintf("An improvement session made %s, and checked them on %s of %s. %s",
		domain.Count(len(attempt.Chosen()), "change"), domain.Count(attempt.HeldOut, "held-out question"), s.Pin.Dataset, e.Result.Sentence())
}

// FinishSession accepts the selected changes.
var FinishSession = defineMove(Spec{
	Name: "finish_session", Route: "POST /v1/playbooks/{name}/improvements/{id}/finish",
	Summary: "Accept the selected changes in the wording that was tested, and publish them or keep the draft",
}, func(s *sitting, in *SessionWith[Finishing]) error {
	batch, err := s.tested()
	if err == nil && !in.Body.Confirmed {
		err = domain.Conflict.Errorf("confirmation_required", "this accepts %s: send confirmed: true to go ahead", domain.Count(len(batch), "change")).OnField("confirmed")
	}
	tx := s.tx
	tx.finishing = true
	for i := 0; i < len(batch) && err == nil; i++ {
		if batch[i].Status == suggestion.Waiting {
			err = tx.accept(s.name, batch[i].Number, Wording{})
		}
	}
	if err != nil {
		return err
	}
	end := session.End{Ref: s.Ref(), Status: session.Accepted, Kept: tx.draftHash(tx.playbook(s.name).state().Draft.Content)}
	if in.Body.Publish {
		after, err := tx.change(s.name, playbook.Publish{Origin: playbook.FromSession, Rationale: s.rationale(), WinRate: tx.winRateIfKnown(s.name)})
		if err != nil {
			return err
		}
		end.Status, end.Version = session.Published, len(after.Versions)
	}
	// It is added after the publish, which has been checked already.
	if in.Body.AddSuite && len(tx.suites(s.name).state().Names()) == 0 {
		err = tx.suites(s.name).do(suite.Define{Name: s.Pin.Dataset, Dataset: s.Pin.Dataset, OnPublish: true})
	}
	return cmp.Or(err, s.do(end))
})

// defineEnd defines a way to give a session up. It needs nothing to be current, and is harmless once the session has finished.
func defineEnd(spec Spec, end func(*sitting) error) *Operation[SessionRef, Session] {
	spec.Needs, spec.Also = access.Edit, toAssist
	return define(spec, func(tx *Tx, in *SessionRef) (Session, error) {
		s, err := tx.sitting(*in)
		if err == nil && !s.Finished() {
			tx.session = s.ID
			err = end(&s)
		}
		if err != nil {
			return Session{}, err
		}
		return s.describe()
	})
}

// DiscardSession turns a session's changes down.
var DiscardSession = defineEnd(Spec{
	Name: "discard_session", Route: "POST /v1/playbooks/{name}/improvements/{id}/discard",
	Summary: "End the session, and dismiss those of its suggestions that wait",
}, func(s *sitting) error {
	err := s.CanDiscard()
	for _, item := range s.batch() {
		if item.Status == suggestion.Accepted {
			return errApplied
		}
		err = cmp.Or(err, s.tx.suggestions(s.name).do(suggestion.Dismiss{Number: item.Number}))
	}
	return cmp.Or(err, s.do(session.End{Ref: s.Ref(), Status: session.Rejected}))
})

func (s sitting) mayCancel() error {
	if s.Created.Actor.Name != s.tx.env.Actor.Name && !s.tx.Caller.Has(access.Manage) {
		return domain.Forbidden.Errorf("forbidden", "only %s, who started the session, or an admin can cancel it", s.Created.Actor.Name)
	}
	return nil
}

// CancelSession gives a session up.
var CancelSession = defineEnd(Spec{
	Name: "cancel_session", Route: "POST /v1/playbooks/{name}/improvements/{id}/cancel",
	Summary: "End the session, and stop its work. What it has cost stays charged",
}, func(s *sitting) error {
	return cmp.Or(s.mayCancel(), s.do(session.End{Ref: s.Ref(), Status: session.Cancelled}))
})
