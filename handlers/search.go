package handlers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/knowledge"
	"pawl/domain/playbook"
	"pawl/domain/run"
	"pawl/llm"
	"pawl/projections"
)

// maxSearchedBases bounds the embeddings that one request can ask for.
const maxSearchedBases = 20

// library readies bases for search, at the revisions that a plan has fixed or else as they stand.
func (tx *Tx) library(names []string, revisions map[string]int, overlay *knowledge.Overlay) (library calls.Library, err error) {
	decisions := tx.service.Decisions
	for _, name := range distinct(names) {
		s := tx.base(name).state()
		search := projections.Search{Workspace: tx.Caller.Workspace, Base: name, Revision: cmp.Or(revisions[string(access.Knowledge(name))], s.Revision)}
		base := calls.Base{Name: name, Close: s.Close(), Find: func(ctx context.Context, query knowledge.Query, vector knowledge.Vector, overlay *knowledge.Overlay) ([]knowledge.Hit, error) {
			search := search
			search.Query, search.Vector, search.Overlay = query, vector, overlay
			return decisions.Search(ctx, search)
		}}
		if overlay != nil && overlay.Base == name {
			base.Overlay = overlay
		}
		switch base.Profile, err = tx.embedder(name, s); {
		case s.Revision == 0:
			return nil, noBase(name)
		case err != nil:
			return nil, err
		case search.Revision < s.Indexed:
			return nil, projections.ErrReindexed
		}
		library = append(library, base)
	}
	return library, nil
}

// SearchRequest is a question, and on whose behalf it is asked.
type SearchRequest struct {
	knowledge.Query
	Playbook  string   `json:"playbook,omitempty" doc:"Whose gap it is, if nothing close is found"`
	Bases     []string `json:"bases,omitempty" doc:"By default, those that the playbook's live version binds"`
	Person    string   `json:"person,omitempty" doc:"Who asked, as their runs name them, so that the question is erased with them"`
	Test      bool     `json:"test,omitempty" doc:"It is no real question, and so never a gap"`
	TestToken string   `json:"test_token,omitempty" doc:"As Pawl sent it to the agent under test"`
}

// SearchResult is what a search found.
type SearchResult struct {
	Passages []knowledge.Hit `json:"passages" doc:"The best first"`
	Found    bool            `json:"found" doc:"Some passage is close"`
	Topic    string          `json:"topic,omitempty" doc:"The topic that the question has joined, if it is a gap"`
}

// Search finds passages. A real one is production traffic: its embedding is metered, and never refused for budget.
// It writes to the decision log only through other operations, so it is never run twice.
var Search = define(Spec{
	Name: "search_knowledge", Route: "POST /v1/search", Needs: access.Serve, Filters: true, Reports: true,
	Summary: "Search knowledge bases. A real question that finds nothing close is a gap of the playbook that it names",
}, func(tx *Tx, in *With[SearchRequest]) (SearchResult, error) {
	r := in.Body
	if r.TestToken != "" {
		return tx.searchInTest(r)
	}
	library, err := tx.libraryFor(r)
	if err != nil || tx.DryRun {
		return SearchResult{Passages: []knowledge.Hit{}}, err
	}
	found, failure := library.Search(tx.ctx, tx.service.Models, r.Query)
	result := resultOf(found)
	if found.Bill.Cost > 0 {
		err = tx.record(&run.Record{Kind: run.Searched, Run: tx.newID(), At: tx.env.Now.UnixMilli(), Playbook: r.Playbook, Cost: &found.Bill.Cost}, "", nil)
	}
	if failure != nil {
		return result, cmp.Or(err, tx.commit(), searchFailure(failure)) // what it cost stays
	}
	if err == nil && !result.Found && !r.Test && r.Playbook != "" {
		keyName := "day/" + tx.env.Now.Format(time.DateOnly)
		if r.Person != "" {
			_, keyName = tx.person(r.Person)
		}
		result.Topic, err = tx.noteSearch(r.Playbook, r.Text, found, tx.key(keyName))
	}
	return result, err
})

func resultOf(found calls.Found) SearchResult {
	return SearchResult{Passages: found.Hits, Found: len(found.Hits) > 0 && found.Hits[0].Close}
}

func searchFailure(err error) error {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return domain.Upstream.Errorf(failure.Code, "the question could not be embedded: %s", failure.Message)
	}
	return err
}

// libraryFor checks a real search, and finds its bases.
func (tx *Tx) libraryFor(r SearchRequest) (calls.Library, error) {
	var served []string
	if r.Playbook != "" {
		caller := tx.Caller.On(access.Playbook(r.Playbook))
		err := caller.Require(access.Serve)
		if !r.Test {
			err = cmp.Or(err, caller.Require(access.Report))
		}
		s, _, missing := tx.recall(r.Playbook, When{})
		if err = cmp.Or(err, missing); err != nil {
			return nil, err
		}
		for environment := range s.Environments {
			v, _ := s.Serving(environment)
			if served = append(served, v.Content.Knowledge...); r.Bases == nil && environment == playbook.Production {
				r.Bases = v.Content.Knowledge
			}
		}
	} else if len(r.Bases) == 0 {
		return nil, cmp.Or[error](tx.Caller.On(access.Knowledge("")).Require(access.Serve), domain.BadField("bases", "is required, unless a playbook is named"))
	}
	if err := tx.maySearch(r, served); err != nil {
		return nil, err
	}
	return tx.library(r.Bases, nil, nil)
}

// maySearch refuses a bad request, or a base that the caller has no right to and that their playbook does not serve.
func (tx *Tx) maySearch(r SearchRequest, served []string) (err error) {
	if len(r.Bases) > maxSearchedBases {
		return domain.BadField("bases", "may name at most %d", maxSearchedBases)
	}
	for _, name := range r.Bases {
		if !slices.Contains(served, name) {
			err = cmp.Or(err, tx.Caller.On(access.Knowledge(name)).Require(access.Serve))
		}
	}
	return cmp.Or(err, r.Validate())
}
