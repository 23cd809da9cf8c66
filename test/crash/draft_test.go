//go:build unix

package crash

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/evaluation"
	"pawl/domain/knowledge"
	"pawl/handlers"
	"pawl/projections"
)

// reachResult takes a session that knows nothing of parking to its result.
func (p *pawl) reachResult() handlers.SessionRef {
	cases := "input,expected\n"
	for gate := range 10 {
		cases += fmt.Sprintf("Any parking at gate %d?,behind the shop\n", gate)
	}
	call(p, handlers.ImportCases, handlers.CaseUpload{Name: "samples", Filename: "samples.csv", Grade: "contains", Body: []byte(cases)})
	started := call(p, handlers.StartSession, handlers.PlaybookWith[handlers.Opening]{PlaybookRef: ref("support"), Body: handlers.Opening{Estimate: handlers.Estimate{Budget: new(3 * domain.Dollar)}}})
	session := handlers.SessionRef{PlaybookRef: ref("support"), ID: started.ID}
	for call(p, handlers.GetSession, handlers.SessionQuery{SessionRef: session, Wait: 60}).Step != "result" {
		agreed := handlers.Agreement{Estimate: call(p, handlers.EstimateStep, handlers.SessionWith[handlers.Budgeting]{SessionRef: session}), Confirmed: true}
		call(p, handlers.ContinueSession, handlers.SessionWith[handlers.Continuation]{SessionRef: session, Body: handlers.Continuation{Agreement: agreed}})
	}
	return session
}

func TestAKillDuringARetrievalCheckLeavesNothingOfTheDraft(t *testing.T) {
	t.Parallel()
	p, help := serve(t, newEndpoint(t)), handlers.BaseRef{Name: "help"}
	call(p, handlers.AddDocuments, handlers.BaseWith[handlers.DocumentBatch]{BaseRef: help, Body: handlers.DocumentBatch{Documents: []knowledge.Upload{{Name: "hours.md", Text: "We open at nine."}}}})
	call(p, handlers.PushFile, file("support", "knowledge: [help]\n"))
	search := func() handlers.SearchResult {
		return call(p, handlers.Search, handlers.With[handlers.SearchRequest]{Body: handlers.SearchRequest{Query: knowledge.Query{Text: "Is there parking?"}, Playbook: "support"}})
	}
	topic := handlers.TopicRef{PlaybookRef: ref("support"), Topic: search().Topic}
	call(p, handlers.DraftKnowledge, handlers.TopicWith[handlers.Drafting]{TopicRef: topic, Body: handlers.Drafting{Confirmed: true}})
	call(p, handlers.GetKnowledgeDraft, handlers.TopicWait{TopicRef: topic, Wait: 60})
	checked := handlers.SessionTopicRef{SessionRef: p.reachResult(), Topic: topic.Topic}
	quote := call(p, handlers.EstimateDraftCheck, handlers.SessionTopicWith[handlers.DraftCheckPricing]{SessionTopicRef: checked, Body: handlers.DraftCheckPricing{DraftTrial: handlers.DraftTrial{Mode: evaluation.Retrieval}}})

	p.model.take()
	trap := p.model.hold(4)
	call(p, handlers.CheckKnowledgeDraft, handlers.SessionTopicWith[handlers.DraftCheckAgreement]{SessionTopicRef: checked, Body: handlers.DraftCheckAgreement{DraftCheckQuote: quote, Confirmed: true}})
	<-trap.held
	p.kill()
	p.start()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := p.Follow(ctx, handlers.EventQuery{Type: "evaluation.draft_dropped"}, func(projections.Event) error { return errFinished }); !errors.Is(err, errFinished) {
		t.Fatalf("the check's copy of the draft was not destroyed: %v", err)
	}
	if found, base := search(), call(p, handlers.GetBase, handlers.BaseWait{BaseRef: help}); len(found.Passages) > 0 || base.Revision != 1 {
		t.Errorf("a search finds %v, in revision %d", found.Passages, base.Revision)
	}
}
