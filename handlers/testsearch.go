package handlers

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/eventstore"
)

// testToken names one claim on one answer. It is stored nowhere: any process can make it again, and so check it.
func testToken(key *eventstore.Key, id string, slot int, claim model.Claim) string {
	name := fmt.Sprintf("%s.%d", id, slot)
	return name + "." + key.Digest("test token", fmt.Sprint(name, " ", claim.Worker, " ", claim.Deadline.UnixNano()))
}

// tokens returns how to make an evaluation's test tokens. With no base to search there are none,
// so that an agent never passes on a token from one Pawl to another.
func (tx *Tx) tokens(id string, plan evaluation.Plan) (func(slot int, claim model.Claim) string, error) {
	bases, err := tx.service.Decisions.KnowledgeBases(tx.ctx, tx.Caller.Workspace, "", nil, 1)
	if plan.Agent == "" || len(bases) == 0 {
		return func(int, model.Claim) string { return "" }, err
	}
	key := tx.pseudonyms()
	return func(slot int, claim model.Claim) string { return testToken(key, id, slot, claim) }, nil
}

// testSearch is a search for an answer that is under way.
type testSearch struct {
	id    string
	slot  int
	claim model.Claim
	state *evaluation.State
}

func (tx *Tx) redeem(token string) (t testSearch, err error) {
	if err := tx.sync(); err != nil { // the claim may be another process's
		return t, err
	}
	id, rest, _ := strings.Cut(token, ".")
	slot, _, _ := strings.Cut(rest, ".")
	t.id, t.state = id, tx.evaluation(id).state()
	t.slot, _ = strconv.Atoi(slot)
	t.claim = t.state.Claims[t.slot]
	if !t.state.Awaits(t.slot, t.claim) || subtle.ConstantTimeCompare([]byte(token), []byte(testToken(tx.pseudonyms(), id, t.slot, t.claim))) == 0 {
		return t, evaluation.ErrTokenDead
	}
	return t, tx.Caller.On(access.Playbook(t.state.Plan.Playbook)).Require(access.Serve)
}

// searchInTest searches as the answer's side sees the bases. However it fails, the answer is then undecided.
func (tx *Tx) searchInTest(r SearchRequest) (SearchResult, error) {
	t, err := tx.redeem(r.TestToken)
	if err = cmp.Or(err, r.Validate()); err != nil || tx.DryRun {
		return SearchResult{Passages: []knowledge.Hit{}}, err
	}
	library, failure := tx.libraryInTest(t, r)
	begun := evaluation.SearchBegun{Slot: t.slot, Ceiling: library.Quote().Ceiling}
	count, err := tx.tellEvaluation(t, evaluation.BeginSearch{SearchBegun: begun, Claim: t.claim})
	if err != nil {
		return SearchResult{}, err
	}
	var found calls.Found
	if count > calls.MaxSearches {
		failure = domain.Conflict.Errorf("too_many_searches", "an answer in a test may search at most %d times", calls.MaxSearches)
	} else if failure == nil {
		found, failure = library.Search(tx.ctx, tx.service.Models, r.Query)
	}
	ended := evaluation.SearchEnded{SearchBegun: begun, Bill: found.Bill, Overlay: knowledge.HasOverlay(found.Hits)}
	if failure = searchFailure(failure); failure != nil {
		ended.Trouble = cmp.Or(domain.Refusal(failure), &domain.Error{Message: "it was cut short"}).Message
	}
	_, err = tx.tellEvaluation(t, evaluation.EndSearch{SearchEnded: ended, Claim: t.claim})
	return resultOf(found), cmp.Or(failure, err)
}

func (tx *Tx) libraryInTest(t testSearch, r SearchRequest) (calls.Library, error) {
	plan := t.state.Plan
	_, side := t.state.Slot(t.slot)
	var v variants
	var err error
	if plan.Variants != nil {
		err = cmp.Or(tx.unsealValue(*plan.Variants, &v), tx.openTried(plan, &v))
	} else {
		v.Sides, err = contents(tx.playbook(plan.Playbook).state(), plan.Versions)
	}
	if err != nil {
		return nil, err
	}
	bound := tx.basesOf(v.Sides[side])
	if r.Bases == nil {
		r.Bases = bound
	}
	if err := tx.maySearch(r, bound); err != nil {
		return nil, err
	}
	library, err := tx.library(r.Bases, plan.Bound[side], v.overlayOf(side))
	for _, base := range library {
		if !slices.Contains(bound, base.Name) && (calls.Library{base}).Quote().Ceiling > 0 {
			return nil, domain.Conflict.Errorf("knowledge_not_bound", "the playbook does not bind %q, so its embeddings are not in the test's price: list it under knowledge", base.Name)
		}
	}
	return library, err
}

// basesOf leaves out the bases that Pawl does not hold, which an agent may have for itself.
func (tx *Tx) basesOf(content playbook.Content) []string {
	return slices.DeleteFunc(slices.Clone(content.Knowledge), func(name string) bool { return tx.base(name).state().Revision == 0 })
}

// tellEvaluation stores a step of a search at once, and returns how many the answer has begun.
func (tx *Tx) tellEvaluation(t testSearch, command domain.Command[evaluation.State]) (int, error) {
	return recordSearch.Do(context.WithoutCancel(tx.ctx), tx.service, AsPawl(tx.Caller.Workspace), &searchStep{t, command})
}

type searchStep struct {
	testSearch
	command domain.Command[evaluation.State]
}

var recordSearch = define(Spec{Name: "record_test_search", Needs: access.Work}, func(tx *Tx, in *searchStep) (int, error) {
	tx.about = in.state.Plan.Playbook
	err := tx.evaluation(in.id).do(in.command)
	return tx.evaluation(in.id).state().Searches[in.slot].Begun, err
})
