package handlers

import (
	"cmp"
	"encoding/json"
	"math"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/run"
	"pawl/domain/scoring"
	"pawl/eventstore"
)

const (
	// Each person's cases are an event of their own, and one step holds only so many.
	maxCasesFromRuns = 500
	maxRunsSearched  = 20_000
)

// ratedRun is a run that could become a case.
type ratedRun struct {
	run.Run
	record *run.Record
	won    bool
}

// Case gives an answer that won as an acceptable one, and one that lost as a counter-example.
func (r ratedRun) Case() (dataset.Case, bool) {
	c := dataset.Case{Run: r.ID}
	var asked bool
	if c.Input, c.History, asked = r.Input.Question(); !asked || r.Output == nil || scoring.Fold(*r.Output) == "" {
		return c, false
	}
	if r.won {
		c.Expected = scoring.Acceptable{*r.Output}
	} else {
		c.CounterExample = *r.Output
	}
	for name, value := range r.Vars {
		text := string(value)
		if _ = json.Unmarshal(value, &text); c.Vars == nil { // a value that is no string stays JSON
			c.Vars = map[string]string{}
		}
		c.Vars[name] = text
	}
	return c, true
}

// rated reads a run, and reports whether it is rated, readable and holds a question and an answer.
func (tx *Tx) rated(story run.Story) (ratedRun, bool, error) {
	if story.Tally().Total == 0 {
		return ratedRun{}, false, nil
	}
	stored, err := tx.readRun(story)
	r := ratedRun{Run: stored.Run, record: story.Run, won: story.Tally().Wins > 0}
	_, usable := r.Case()
	return r, usable && err == nil, err
}

// ratedRuns returns a playbook's latest rated runs.
func (tx *Tx) ratedRuns(name string, limit int) (rated []ratedRun, err error) {
	const page = 1000
	err = tx.service.waitForRuns(tx.ctx, 0)
	for before, searched := int64(math.MaxInt64), 0; err == nil && before != 0 && len(rated) < limit && searched < maxRunsSearched; {
		var stories []run.Story
		stories, before, err = tx.service.Runs.Latest(tx.ctx, tx.book(name), before, page)
		for _, story := range stories {
			r, usable, failure := tx.rated(story)
			if err, searched = cmp.Or(err, failure), searched+1; usable && len(rated) < limit {
				rated = append(rated, r)
			}
		}
	}
	return rated, err
}

// RunChoice picks rated runs.
type RunChoice struct {
	DatasetRef
	Body struct {
		Runs     []string `json:"runs,omitempty" doc:"Their ids; 500 at most"`
		Playbook string   `json:"playbook,omitempty" doc:"Instead, this playbook's latest 500 rated runs"`
	}
}

func (tx *Tx) chosenRuns(in *RunChoice) (rated []ratedRun, err error) {
	switch choice := in.Body; {
	case (choice.Playbook == "") == (len(choice.Runs) == 0) || len(choice.Runs) > maxCasesFromRuns:
		return nil, domain.BadField("runs", "must hold 1 to %d ids, unless a playbook is given instead", maxCasesFromRuns)
	case choice.Playbook != "":
		_, missing := tx.existing(choice.Playbook)
		if err := cmp.Or(tx.Caller.On(access.Playbook(choice.Playbook)).Require(access.ViewRuns), missing); err != nil {
			return nil, err
		}
		if rated, err = tx.ratedRuns(choice.Playbook, maxCasesFromRuns); err == nil && len(rated) == 0 {
			err = domain.Conflict.Errorf("no_rated_runs", "the playbook has no rated runs")
		}
		return rated, err
	}
	for _, id := range in.Body.Runs {
		story, err := tx.story(id)
		r, usable, failure := tx.rated(story)
		if err = cmp.Or(err, failure); err != nil || !usable {
			return nil, cmp.Or[error](err, domain.BadField("runs", "has %.100q, which is not a rated run with a question and an answer", id))
		}
		rated = append(rated, r)
	}
	return rated, nil
}

// AddCasesFromRuns turns rated runs into cases.
var AddCasesFromRuns = define(Spec{
	Name: "add_cases_from_runs", Route: "POST /v1/datasets/{name}/cases-from-runs", Needs: access.Edit,
	Summary: "Make cases of rated runs: up gives an acceptable answer, and down a counter-example. They are erased with their people",
}, func(tx *Tx, in *RunChoice) (Change, error) {
	rated, err := tx.chosenRuns(in)
	if err != nil {
		return Change{}, err
	}
	var add dataset.Import
	for _, r := range rated {
		c, _ := r.Case()
		add.Cases, add.Private = append(add.Cases, c), append(add.Private, tx.key(eventstore.KeyName(r.record.Sealed())))
	}
	return tx.addCases(in.Name, add)
})
