package handlers

import (
	"cmp"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/errand"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/run"
	"pawl/domain/scoring/sensitive"
	"pawl/eventstore"
)

// How much is written at once, and how much the helper is shown.
const (
	maxWritten   = 50
	maxExchanges = 30
	maxTested    = 60
)

// CaseRequest asks for a helper to write cases.
type CaseRequest struct {
	Dataset   string   `json:"dataset" doc:"Where they go; it is created if need be"`
	Count     int      `json:"count,omitempty" doc:"10 by default, and 50 at most"`
	Topics    []string `json:"topics,omitempty" doc:"What they should cover first"`
	NoRuns    bool     `json:"no_runs,omitempty" doc:"Show the helper no rated runs. Only then can the cases serve as autopilot's samples"`
	Confirmed bool     `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`
}

// Writing is a request for cases, and what came of it.
type Writing struct {
	ID      string      `json:"id,omitempty"`
	Dataset string      `json:"dataset"`
	Runs    int         `json:"runs" doc:"How many rated runs the helper reads"`
	Quote   model.Quote `json:"quote"`
	Done    bool        `json:"finished"`
	Added   int         `json:"added"`
	Trouble string      `json:"trouble,omitempty" doc:"Why there are no cases"`
	model.Bill
}

func describeWriting(id string, s *errand.State) Writing {
	result := cmp.Or(s.Result, new(errand.Finished))
	return Writing{ID: id, Dataset: s.Dataset, Runs: s.Answers, Quote: s.Quote, Done: s.Result != nil, Added: result.Recorded, Trouble: result.Trouble, Bill: s.Bill}
}

// author gathers what the helper is shown, and the keys of people's text in it. Held-out cases stay unseen.
func (tx *Tx) author(name string, live *playbook.Version, request CaseRequest) (brief *calls.Author, sources []string, err error) {
	brief = &calls.Author{Count: cmp.Or(request.Count, 10), Instructions: tx.composed(name, live.Content).Instructions, Topics: request.Topics}
	set := tx.dataset(request.Dataset).state()
	tested, err := set.Cases(dataset.Span{Version: set.Version, Impersonal: true}, tx.unseal)
	tested = slices.DeleteFunc(tested, func(c dataset.Numbered) bool { return c.Split == dataset.Holdout || c.Run != "" })
	for i := 0; i < len(tested); i += 1 + len(tested)/maxTested {
		brief.Tested = append(brief.Tested, calls.Excerpt(tested[i].Input))
	}
	if err != nil || request.NoRuns {
		return brief, nil, err
	}
	rated, err := tx.ratedRuns(name, maxExchanges)
	for _, r := range rated {
		c, _ := r.Case()
		excerpt := func(text string) string { return calls.Excerpt(sensitive.Redact(text)) }
		exchange := calls.Exchange{Question: excerpt(c.Input), Answer: excerpt(*r.Output), Rating: run.Up, Comment: excerpt(r.Comment)}
		if c.CounterExample != "" {
			exchange.Rating = run.Down
		}
		brief.Exchanges, sources = append(brief.Exchanges, exchange), append(sources, r.record.Key)
	}
	return brief, sources, err
}

// WriteCases has a helper write cases.
var WriteCases = define(Spec{
	Name: "write_cases", Route: "POST /v1/playbooks/{name}/written-cases", Needs: access.Evaluate, Also: []access.Permission{access.ViewRuns}, Status: 202,
	Summary: "Have a model write cases from rated runs and from topics that the dataset lacks. They are tagged model-written",
}, func(tx *Tx, in *PlaybookWith[CaseRequest]) (Writing, error) {
	state, err := tx.existing(in.Name)
	if err != nil {
		return Writing{}, err
	}
	live, err := state.Serving(playbook.Production)
	if in.Body.Count < 0 || in.Body.Count > maxWritten {
		err = domain.BadField("count", "must be from 1 to %d", maxWritten)
	}
	if err = cmp.Or(err, domain.CheckName("dataset", in.Body.Dataset), tx.Caller.On(access.Dataset(in.Body.Dataset)).Require(access.Edit)); err != nil {
		return Writing{}, err
	}
	author, sources, err := tx.author(in.Name, live, in.Body)
	request := errand.Request{Kind: errand.Cases, Playbook: in.Name, Dataset: in.Body.Dataset, Model: cmp.Or(state.Settings.WriterModel, tx.composed(in.Name, live.Content).Model), Sources: sources, Answers: len(author.Exchanges)}
	if err == nil {
		request, err = tx.priceErrand(request, author)
	}
	if err != nil || !in.Body.Confirmed {
		return Writing{}, cmp.Or(err, unconfirmed(Writing{Dataset: request.Dataset, Runs: request.Answers, Quote: request.Quote},
			"one model call reads the instructions, %s and %s, for about %s and at most %s",
			domain.Count(len(author.Tested), "case"), domain.Count(request.Answers, "rated run"), request.Quote.Likely, request.Quote.Ceiling))
	}
	id := tx.newID()
	err = tx.startErrand(id, request, author)
	return describeWriting(id, tx.errand(id).state()), err
})

// GetWriting reads a request for cases.
var GetWriting = define(Spec{
	Name: "get_written_cases", Route: "GET /v1/playbooks/{name}/written-cases/{id}", Needs: access.Read,
	Summary: "Read what came of a request for cases",
}, func(tx *Tx, in *EvaluationWait) (Writing, error) {
	if s := tx.errand(in.ID).state(); s.Playbook != in.Name || s.Kind != errand.Cases {
		return Writing{}, domain.NotFound.Errorf("request_not_found", "the playbook has no request for cases with the id %.100q", in.ID)
	}
	return describeWriting(in.ID, await(tx.errand(in.ID), in.Wait, func(s *errand.State) bool { return s.Result != nil })), nil
})

func (tx *Tx) deliverCases(_ string, s *errand.State, key *eventstore.Key) (errand.Finish, error) {
	var add dataset.Import
	if key == nil {
		return errand.Finish{}, nil
	}
	if err := tx.written(s, &add.Cases); err != nil || len(add.Cases) == 0 {
		return errand.Finish{Trouble: "every case that the model wrote was empty, or copied a person's specifics"}, err
	}
	if s.Answers > 0 {
		add.Private = slices.Repeat([]dataset.Sealer{key}, len(add.Cases))
	}
	added, err := tx.addCases(s.Dataset, add)
	return errand.Finish{Read: s.Answers, Proposed: len(add.Cases), Recorded: added.Added}, err
}
