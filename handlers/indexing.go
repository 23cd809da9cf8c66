package handlers

import (
	"cmp"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/errand"
	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/eventstore"
)

// maxEmbedded bounds the passages of one revision, whose vectors are stored in one append.
const maxEmbedded = 20_000

func (tx *Tx) embeddingProfile(name string) (model.Profile, error) {
	if _, known := tx.profiles()[name]; !known {
		return model.Profile{}, domain.Conflict.Errorf("model_not_set", "the embedding model profile %.100q is not registered: an installation admin can add it with PUT /v1/models/{name}", name)
	}
	return tx.pricedModel(name)
}

// embedder returns the profile that made a base's vectors, or nil if it has none.
func (tx *Tx) embedder(name string, s *knowledge.State) (*model.Profile, error) {
	if s.Embedding.Profile == "" {
		return nil, nil
	}
	profile, err := tx.embeddingProfile(s.Embedding.Profile)
	if err == nil && profile.Identity() != s.Embedding.Model {
		err = knowledge.ModelChanged(name)
	}
	return &profile, err
}

// changeBase makes a revision at once or, if it has passages to embed, prices that and starts it if it is confirmed.
func (tx *Tx) changeBase(indexer calls.Indexer, confirmed bool) (result BaseChange, err error) {
	name, change := indexer.Base, indexer.Revise
	s := tx.base(name).state()
	if embedding := cmp.Or(change.Embedding, &s.Embedding); embedding.Profile == "" || len(change.Documents) == 0 {
		err = tx.reviseBase(name, change)
	} else {
		indexer.Model = embedding.Model
		result.Quote, err = tx.startIndexing(&indexer, *embedding, confirmed)
	}
	result.KnowledgeBase, result.Changed = tx.describeBase(name, tx.base(name).state()), len(change.Documents)+len(change.Removed)
	return result, err
}

func (tx *Tx) startIndexing(indexer *calls.Indexer, embedding knowledge.Embedding, confirmed bool) (model.Quote, error) {
	passages := len(indexer.Passages())
	if passages > maxEmbedded {
		return model.Quote{}, domain.TooLarge.Errorf("too_large", "that is %d passages to embed at once, and the limit is %d: add the documents to a new base, some at a time", passages, maxEmbedded)
	}
	_, unusable := tx.embedder(indexer.Base, &knowledge.State{Embedding: embedding})
	request, err := tx.priceErrand(errand.Request{Kind: errand.Index, Resource: string(access.Knowledge(indexer.Base)), Model: embedding.Profile}, indexer)
	switch err = cmp.Or(tx.base(indexer.Base).state().Idle(), unusable, err); {
	case err != nil:
		return request.Quote, err
	case !confirmed:
		return request.Quote, unconfirmed(map[string]any{"passages": passages, "quote": request.Quote}, "embedding %s takes %s to %s, for about %s and at most %s",
			domain.Count(passages, "passage"), domain.Count(request.Quote.Calls, "call"), request.Model, request.Quote.Likely, request.Quote.Ceiling)
	}
	id := tx.newID()
	return request.Quote, cmp.Or(tx.base(indexer.Base).do(knowledge.StartJob{Request: id}), tx.startErrand(id, request, indexer))
}

// deliverVectors makes the revision if every passage was embedded, and otherwise leaves the base as it was.
func (tx *Tx) deliverVectors(id string, s *errand.State, key *eventstore.Key) (finish errand.Finish, err error) {
	_, name := access.Resource(s.Resource).Split()
	finish.Trouble = s.Trouble()
	for call := range s.Groups {
		finish.Trouble = cmp.Or(finish.Trouble, s.Outcomes[call].Trouble)
	}
	var indexer calls.Indexer
	if _, err := troubleWith(tx.unsealValue(s.Brief, &indexer)); err != nil {
		return finish, err
	}
	if key != nil && finish.Trouble == "" {
		if finish.Trouble, err = troubleWith(tx.readVectors(s, &indexer)); err != nil {
			return finish, err
		}
	}
	if err = tx.base(name).do(knowledge.EndJob{Trouble: finish.Trouble}); err == nil && finish.Trouble == "" {
		err = tx.reviseBase(name, indexer.Revise)
	}
	return finish, cmp.Or(err, tx.settleEmbeddedDraft(id, &indexer, finish.Trouble))
}

func (tx *Tx) readVectors(s *errand.State, indexer *calls.Indexer) (err error) {
	var vectors []knowledge.Vector
	for call := 0; call < s.Groups && err == nil; call++ {
		var some []knowledge.Vector
		err = tx.unsealValue(*s.Outcomes[call].Reply, &some)
		vectors = append(vectors, some...)
	}
	if err != nil {
		return err
	}
	// An endpoint can change its model without changing its name, and this may be the only sign.
	width := len(vectors[0])
	if indexer.Embedding == nil {
		width = cmp.Or(tx.base(indexer.Base).state().Dimensions, width)
	}
	if slices.ContainsFunc(vectors, func(v knowledge.Vector) bool { return len(v) != width }) {
		return knowledge.ModelChanged(indexer.Base)
	}
	for i, passage := range indexer.Passages() {
		passage.Vector = vectors[i]
	}
	return nil
}

// reviseBase makes the next revision, and has the suites that watch the base owe a run against the one before.
func (tx *Tx) reviseBase(name string, change knowledge.Revise) error {
	earlier := tx.base(name).state().Revision
	if err := tx.base(name).do(change); err != nil || tx.base(name).state().Revision == earlier {
		return err
	}
	shelf := open(tx, knowledge.ShelfMachine, tx.Caller.Workspace, knowledge.ShelfID(name, earlier+1))
	if err := shelf.do(knowledge.Fill{Base: name, Revision: earlier + 1, Revise: change}); err != nil || change.Embedding != nil {
		return err
	}
	return tx.alertWatchers(string(access.Knowledge(name)), earlier)
}
