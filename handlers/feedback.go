package handlers

import (
	"cmp"
	"errors"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/run"
	"pawl/eventstore"
)

// Noted says that a rating or an outcome is stored.
type Noted struct {
	ID      string `json:"id"`
	Waiting bool   `json:"waiting,omitempty" doc:"No such run has been reported yet; it will count once one is"`
}

// note gathers a rating or an outcome, whether or not its run has arrived.
func (tx *Tx) note(id string, record run.Record, comment string) (Noted, error) {
	story, err := tx.storyFor(id, access.Report)
	if err != nil {
		return Noted{}, err
	}
	record.Run, record.At, record.Scope = tx.runKey(id), tx.env.Now.UnixMilli(), tx.Caller.Among(access.PlaybookKind, access.Report)
	if record.Scope != nil && len(record.Scope) == 0 { // the log would read that as no limit
		return Noted{}, access.ErrOutOfScope
	}
	if story.Run != nil {
		record.Run = story.Run.Run // the id may be its completion's
	}
	// Until the run says whose words these are, they get a key of their own.
	keyName := "comment/" + record.Run
	if story.Run != nil && comment != "" {
		keyName = eventstore.KeyName(story.Run.Sealed())
		// A comment on an erased run could never be read, and would give the person a key again.
		if _, err := tx.unseal(story.Run.Sealed()); errors.Is(err, domain.ErrErased) {
			comment = ""
		} else if err != nil {
			return Noted{}, err
		}
	}
	return Noted{ID: id, Waiting: story.Run == nil}, tx.record(&record, keyName, []byte(comment))
}

// RunRating is a rating of a run.
type RunRating struct {
	RunRef
	Body struct {
		Rating  run.Rating `json:"rating" enum:"up,down"`
		Comment string     `json:"comment,omitempty"`
	}
}

// RateRun sets a run's rating.
var RateRun = define(Spec{
	Name: "rate_run", Route: "PUT /v1/runs/{id}/rating", Needs: access.Report, Filters: true,
	Summary: "Give or change a run's rating. One that arrives before its run is kept",
}, func(tx *Tx, in *RunRating) (Noted, error) {
	if err := cmp.Or(in.Body.Rating, "missing").Validate(); err != nil {
		return Noted{}, err
	}
	return tx.note(in.ID, run.Record{Kind: run.Rated, Rating: in.Body.Rating}, in.Body.Comment)
})

// RemoveRating removes a run's rating.
var RemoveRating = define(Spec{
	Name: "remove_rating", Route: "DELETE /v1/runs/{id}/rating", Needs: access.Report, Filters: true,
	Summary: "Remove a run's rating and comment",
}, func(tx *Tx, in *RunRef) (Noted, error) {
	return tx.note(in.ID, run.Record{Kind: run.Rated}, "")
})

// RunOutcome is what came of a run.
type RunOutcome struct {
	RunRef
	Body struct {
		Outcome run.Outcome `json:"outcome" enum:"win,loss"`
	}
}

// SetOutcome sets a run's outcome.
var SetOutcome = define(Spec{
	Name: "set_outcome", Route: "PUT /v1/runs/{id}/outcome", Needs: access.Report, Filters: true,
	Summary: "Say that a run was a win or a loss, which outranks its rating",
}, func(tx *Tx, in *RunOutcome) (Noted, error) {
	if err := cmp.Or(in.Body.Outcome, "missing").Validate(); err != nil {
		return Noted{}, err
	}
	return tx.note(in.ID, run.Record{Kind: run.Resolved, Outcome: in.Body.Outcome}, "")
})

// RemoveOutcome removes a run's outcome.
var RemoveOutcome = define(Spec{
	Name: "remove_outcome", Route: "DELETE /v1/runs/{id}/outcome", Needs: access.Report, Filters: true,
	Summary: "Remove a run's outcome, so that its rating counts again",
}, func(tx *Tx, in *RunRef) (Noted, error) {
	return tx.note(in.ID, run.Record{Kind: run.Resolved}, "")
})

// person returns a person's pseudonym, and the name of the key that their text is sealed under.
func (tx *Tx) person(id string) (pseudonym, keyName string) {
	pseudonym = tx.pseudonyms().Digest("person", id)
	return pseudonym, "person/" + pseudonym
}

// PersonRef addresses a person.
type PersonRef struct {
	Person string `path:"person" doc:"As their runs named them"`
}

// Erasure says what an erasure found.
type Erasure struct {
	Erased bool `json:"erased" doc:"False if no readable text of this person was held"`
}

// ErasePerson destroys a person's keys. The erasure is recorded first, and can be repeated if it is cut short.
var ErasePerson = define(Spec{
	Name: "erase_person", Route: "DELETE /v1/people/{person}", Needs: access.Manage,
	Summary: "Destroy the text of a person's runs and comments. Counts and decisions stay",
}, func(tx *Tx, in *PersonRef) (Erasure, error) {
	pseudonym, _ := tx.person(in.Person)
	return Erasure{}, tx.keys(tx.Caller.Workspace).do(access.RecordErasure{Person: pseudonym})
}).then(func(tx *Tx, in *PersonRef, _ Erasure) (result Erasure, err error) {
	pseudonym, keyName := tx.person(in.Person)
	if tx.DryRun || tx.err != nil {
		return result, nil
	}
	if err := tx.service.syncRuns(tx.ctx); err != nil {
		return result, err
	}
	names, err := tx.service.Runs.StrayKeys(tx.ctx, tx.Caller.Workspace, pseudonym)
	names = append(names, keyName)
	destroy := func(names []string) {
		destroyed, failure := tx.destroyKeys(names)
		result.Erased, err = result.Erased || destroyed, cmp.Or(err, failure)
	}
	// A job that is stored after this finds its source gone; one that was stored before is found here.
	destroy(names)
	err = cmp.Or(err, tx.sync())
	derived, failure := tx.service.Decisions.DerivedKeys(tx.ctx, tx.Caller.Workspace, names)
	destroy(derived)
	err = cmp.Or(err, failure)
	return result, err
})
