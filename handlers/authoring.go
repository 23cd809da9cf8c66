package handlers

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/authoring"
	"pawl/domain/budget"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/run"
)

// How much is written at once, and how much the helper is shown.
const (
	maxWritten   = 50
	maxExchanges = 30
	maxTested    = 60
)

func (tx *Tx) authoring(id string) instance[authoring.State] {
	return open(tx, authoring.Machine, tx.Caller.Workspace, id)
}

// jobKey names the key of the text that one job derives.
func jobKey(id string) string { return "job/" + id }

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
	authoring.Finished
}

func describeWriting(id string, s *authoring.State) Writing {
	return Writing{ID: id, Dataset: s.Request.Dataset, Runs: s.Request.Runs, Quote: s.Request.Quote, Done: s.Result != nil, Finished: *cmp.Or(s.Result, new(authoring.Finished))}
}

// caseBrief gathers what the helper is shown, and whose text is in it. Held-out cases stay unseen.
func (tx *Tx) caseBrief(name string, live *playbook.Version, request CaseRequest) (brief calls.CaseBrief, people []string, err error) {
	brief = calls.CaseBrief{Count: cmp.Or(request.Count, 10), Instructions: tx.composed(name, live.Content).Instructions, Topics: request.Topics}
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
		exchange := calls.Exchange{Question: calls.Excerpt(c.Input), Answer: calls.Excerpt(*r.Output), Rating: run.Up, Comment: calls.Excerpt(r.Comment)}
		if c.CounterExample != "" {
			exchange.Rating = run.Down
		}
		if brief.Exchanges = append(brief.Exchanges, exchange); r.record.Person != "" {
			people = append(people, r.record.Person)
		}
	}
	return brief, people, err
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
	request := authoring.Request{Playbook: in.Name, Dataset: in.Body.Dataset, Model: cmp.Or(state.Settings.WriterModel, tx.composed(in.Name, live.Content).Model, model.Default)}
	var author calls.Author
	var noModel error
	author.Profile, noModel = tx.pricedModel(request.Model)
	if author.Brief, request.People, err = tx.caseBrief(in.Name, live, in.Body); err != nil || noModel != nil {
		return Writing{}, cmp.Or(noModel, err)
	}
	request.Runs, request.Quote = len(author.Brief.Exchanges), author.Quote()
	if err := tx.afford(in.Name, request.Quote.Ceiling); err != nil {
		return Writing{}, err
	}
	if !in.Body.Confirmed {
		return Writing{}, unconfirmed(Writing{Dataset: request.Dataset, Runs: request.Runs, Quote: request.Quote},
			"one model call reads the instructions, %s and %s, for about %s and at most %s",
			domain.Count(len(author.Brief.Tested), "case"), domain.Count(request.Runs, "rated run"), request.Quote.Likely, request.Quote.Ceiling)
	}
	id := tx.newID()
	brief, err := json.Marshal(author.Brief)
	request.Brief = tx.sealer(jobKey(id)).Seal(brief)
	err = cmp.Or(err, tx.authoring(id).do(request))
	return describeWriting(id, tx.authoring(id).state()), err
})

// GetWriting reads a request for cases.
var GetWriting = define(Spec{
	Name: "get_written_cases", Route: "GET /v1/playbooks/{name}/written-cases/{id}", Needs: access.Read,
	Summary: "Read what came of a request for cases",
}, func(tx *Tx, in *EvaluationWait) (Writing, error) {
	if tx.authoring(in.ID).state().Request.Playbook != in.Name {
		return Writing{}, domain.NotFound.Errorf("request_not_found", "the playbook has no request for cases with the id %.100q", in.ID)
	}
	return describeWriting(in.ID, await(tx.authoring(in.ID), in.Wait, func(s *authoring.State) bool { return s.Result != nil })), nil
})

const erasedSource = "a person whose runs it read was erased meanwhile"

// AuthorJob is a request for cases as a worker takes it up.
type AuthorJob struct {
	State   *authoring.State
	Author  calls.Author
	Trouble string // why there is no point in calling the helper
}

// OpenAuthoring reads what a request for cases needs.
var OpenAuthoring = define(Spec{Name: "open_authoring", Needs: access.Work, Reads: true}, func(tx *Tx, in *JobID) (job AuthorJob, err error) {
	job.State = tx.authoring(string(*in)).state()
	brief, err := tx.unseal(job.State.Request.Brief)
	if err == nil {
		err = json.Unmarshal(brief, &job.Author.Brief)
	}
	if err == nil {
		job.Author.Profile, err = tx.pricedModel(job.State.Request.Model)
	}
	if errors.Is(err, domain.ErrErased) {
		job.Trouble, err = erasedSource, nil
	} else if lasting(err) {
		job.Trouble, err = err.Error(), nil
	}
	return job, err
})

// AuthorStep is a worker's claim on a request for cases, or its result.
type AuthorStep struct {
	EvaluationRef
	Lease Lease
	Quote model.Quote
	Errand
	Cases []dataset.Case
}

// ClaimAuthoring returns the right to call the helper, or nil.
var ClaimAuthoring = define(Spec{Name: "claim_authoring", Needs: access.Work}, func(tx *Tx, in *AuthorStep) (*model.Claim, error) {
	job := tx.authoring(in.ID)
	if job.state().Claim != nil || job.state().Result != nil {
		return nil, nil
	}
	claims, err := tx.claim(in.Name, in.Lease, []domain.Money{in.Quote.Ceiling})
	if lasting(err) {
		return nil, job.do(authoring.Finish{Trouble: err.Error()})
	} else if err != nil || len(claims) == 0 {
		return nil, err
	}
	return &claims[0], job.do(authoring.Claim{Claim: claims[0]})
})

// FinishAuthoring settles the helper's call and adds its cases. Repeating it does nothing.
var FinishAuthoring = define(Spec{Name: "finish_authoring", Needs: access.Work}, func(tx *Tx, in *AuthorStep) (Nothing, error) {
	job := tx.authoring(in.ID)
	request := job.state().Request
	if job.state().Result != nil || !job.state().Claim.Same(in.Claim) {
		return Nothing{}, nil
	}
	if err := tx.settleErrand(in.Name, budget.Evaluation, in.Errand); err != nil {
		return Nothing{}, err
	}
	finish := authoring.Finish{Trouble: in.Trouble, Bill: in.Bill}
	switch _, err := tx.unseal(request.Brief); {
	case finish.Trouble != "":
	case errors.Is(err, domain.ErrErased):
		finish.Trouble = erasedSource
	case err != nil:
		return Nothing{}, err
	case len(in.Cases) == 0:
		finish.Trouble = "every case that the model wrote was empty, or copied a person's specifics"
	default:
		add := dataset.Import{Cases: in.Cases}
		if request.Runs > 0 {
			add.Private = slices.Repeat([]dataset.Sealer{tx.key(jobKey(in.ID))}, len(in.Cases))
		}
		added, err := tx.addCases(request.Dataset, add)
		if finish.Added = added.Added; err != nil {
			return Nothing{}, err
		}
	}
	return Nothing{}, job.do(finish)
})
