package handlers

import (
	"cmp"
	"fmt"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/knowledge"
	"pawl/domain/model"
)

// The limits of one upload.
const (
	MaxUploadBytes     = 8 << 20
	MaxUploadDocuments = 1000
)

func (tx *Tx) base(name string) instance[knowledge.State] {
	return open(tx, knowledge.Machine, tx.Caller.Workspace, name)
}

func (tx *Tx) existingBase(name string) (*knowledge.State, error) {
	s := tx.base(name).state()
	if s.Revision == 0 && s.Job == "" && s.Trouble == "" {
		return s, noBase(name)
	}
	return s, nil
}

func noBase(name string) error {
	return domain.NotFound.Errorf("knowledge_not_found", "there is no knowledge base named %.100q", name)
}

// BaseRef addresses a knowledge base.
type BaseRef struct {
	Name string `path:"name" doc:"The knowledge base"`
}

func (r BaseRef) baseName() string { return r.Name }

// BaseWith addresses a knowledge base, and brings a body.
type BaseWith[B any] struct {
	BaseRef
	Body B
}

// KnowledgeBase is a base as it stands.
type KnowledgeBase struct {
	Name           string  `json:"name"`
	Revision       int     `json:"revision"`
	EmbeddingModel string  `json:"embedding_model,omitempty" doc:"A profile; absent if it is searched by full text"`
	MinScore       float64 `json:"min_score" doc:"From which a passage is close to a question"`
	Documents      int     `json:"documents"`
	Passages       int     `json:"passages"`
	Indexing       bool    `json:"indexing" doc:"A change is being embedded; searches do not see it yet"`
	Trouble        string  `json:"trouble,omitempty" doc:"Why the last change was not made"`
	Unsearchable   string  `json:"unsearchable,omitempty" doc:"Why searches are refused"`
}

func (tx *Tx) describeBase(name string, s *knowledge.State) KnowledgeBase {
	described := KnowledgeBase{
		Name: name, Revision: s.Revision, EmbeddingModel: s.Embedding.Profile, MinScore: s.Close(),
		Documents: len(s.Documents), Passages: s.Passages(), Indexing: s.Job != "", Trouble: s.Trouble,
	}
	if _, err := tx.embedder(name, s); err != nil {
		described.Unsearchable = err.Error()
	}
	return described
}

// BaseChange is a base after a request to change it.
type BaseChange struct {
	KnowledgeBase
	Changed int         `json:"changed" doc:"Documents that were not already there as they are"`
	Quote   model.Quote `json:"quote,omitzero" doc:"Of embedding them"`
}

// BaseSettings says how a base is searched. What is left out stays as it is.
type BaseSettings struct {
	EmbeddingModel *string  `json:"embedding_model,omitempty" doc:"A model profile, or an empty string for full text"`
	MinScore       *float64 `json:"min_score,omitempty" doc:"From which a passage is close; 0 for the default"`
	Reindex        bool     `json:"reindex,omitempty" doc:"Index it afresh even if the model looks the same"`
	Confirmed      bool     `json:"confirmed,omitempty" doc:"Without it, paid work is refused with the price in details"`
}

// ConfigureBase creates a base, or changes how it is searched.
var ConfigureBase = define(Spec{
	Name: "configure_knowledge_base", Route: "PUT /v1/knowledge/{name}", Needs: access.Edit,
	Summary: "Create a knowledge base, or change how it is searched. If its embedding model has changed, it is indexed afresh",
}, func(tx *Tx, in *BaseWith[BaseSettings]) (BaseChange, error) {
	s := tx.base(in.Name).state()
	embedding := knowledge.Embedding{Profile: *cmp.Or(in.Body.EmbeddingModel, &s.Embedding.Profile)}
	err := cmp.Or(domain.CheckName("name", in.Name), tx.base(in.Name).do(knowledge.Tune{MinScore: *cmp.Or(in.Body.MinScore, &s.MinScore)}))
	if embedding.Profile != "" {
		profile, unusable := tx.embeddingProfile(embedding.Profile)
		embedding.Model, err = profile.Identity(), cmp.Or(err, unusable)
	}
	var change knowledge.Revise
	if err == nil && (s.Revision == 0 || embedding != s.Embedding || in.Body.Reindex) {
		change.Embedding = &embedding
		change.Documents, err = tx.service.Decisions.Documents(tx.ctx, tx.Caller.Workspace, in.Name, "")
	}
	if err != nil {
		return BaseChange{}, err
	}
	return tx.changeBase(calls.Indexer{Base: in.Name, Revise: change}, in.Body.Confirmed)
})

// DocumentBatch is documents to add.
type DocumentBatch struct {
	Documents []knowledge.Upload `json:"documents"`
	Confirmed bool               `json:"confirmed,omitempty" doc:"Without it, paid work is refused with the price in details"`

	draftOf string // the playbook whose knowledge draft the one document is, if it is
}

// AddDocuments adds or replaces documents.
var AddDocuments = define(Spec{
	Name: "add_documents", Route: "POST /v1/knowledge/{name}/documents", Needs: access.Edit, MaxBody: MaxUploadBytes,
	Summary: "Add or replace documents, all or none. A base that does not exist is created, and searched by full text",
}, func(tx *Tx, in *BaseWith[DocumentBatch]) (BaseChange, error) {
	return tx.addDocuments(in.Name, in.Body)
})

func (tx *Tx) addDocuments(name string, batch DocumentBatch) (BaseChange, error) {
	if len(batch.Documents) == 0 || len(batch.Documents) > MaxUploadDocuments {
		return BaseChange{}, domain.BadField("documents", "must hold from 1 to %d", MaxUploadDocuments)
	}
	s := tx.base(name).state()
	documents, err := knowledge.ReadAll(batch.Documents)
	if err = cmp.Or(domain.CheckName("name", name), err, s.Idle()); err != nil {
		return BaseChange{}, err
	}
	change := knowledge.Revise{Documents: s.Changed(documents)}
	if s.Revision == 0 {
		change.Embedding = new(knowledge.Embedding)
	}
	return tx.changeBase(calls.Indexer{Base: name, Revise: change, DraftOf: batch.draftOf}, batch.Confirmed)
}

// DocumentRef addresses a document.
type DocumentRef struct {
	BaseRef
	Document string `path:"document" doc:"Its name, with any slash as %2F"`
}

// RemoveDocument takes a document out of a base.
var RemoveDocument = define(Spec{
	Name: "remove_document", Route: "DELETE /v1/knowledge/{name}/documents/{document}", Needs: access.Edit,
	Summary: "Take a document out of all new searches. The topics that it covered are open again",
}, func(tx *Tx, in *DocumentRef) (BaseChange, error) {
	if _, err := tx.existingBase(in.Name); err != nil {
		return BaseChange{}, err
	}
	return tx.changeBase(calls.Indexer{Base: in.Name, Removed: []string{in.Document}}, true)
})

// GetDocument reads a document.
var GetDocument = define(Spec{
	Name: "get_document", Route: "GET /v1/knowledge/{name}/documents/{document}", Needs: access.Read,
	Summary: "Read a document, as the passages that it was split into",
}, func(tx *Tx, in *DocumentRef) (knowledge.Document, error) {
	documents, err := tx.service.Decisions.Documents(tx.ctx, tx.Caller.Workspace, in.Name, in.Document)
	if _, missing := tx.existingBase(in.Name); len(documents) == 0 || err != nil {
		return knowledge.Document{}, cmp.Or(err, missing, knowledge.NoDocument(in.Document))
	}
	return documents[0], nil
})

// BasePage asks for part of a base's documents.
type BasePage struct {
	BaseRef
	Paging
}

// ListDocuments lists a base's documents.
var ListDocuments = define(Spec{
	Name: "list_documents", Route: "GET /v1/knowledge/{name}/documents", Needs: access.Read,
	Summary: "List a knowledge base's documents by name, without their text",
}, func(tx *Tx, in *BasePage) (Page[knowledge.Entry], error) {
	s, err := tx.existingBase(in.Name)
	names := slices.DeleteFunc(sortedKeys(s.Documents), func(name string) bool { return name <= in.After })
	var entries []knowledge.Entry
	for _, name := range names[:min(len(names), in.size()+1)] {
		entries = append(entries, s.Documents[name])
	}
	return pageOf(entries, in.Paging, func(last knowledge.Entry) string { return last.Name }), err
})

// BaseWait addresses a base that may still be embedding.
type BaseWait struct {
	BaseRef
	Wait float64 `query:"wait" doc:"Seconds to wait for it to finish; 60 at most"`
}

// GetBase reads a base.
var GetBase = define(Spec{
	Name: "get_knowledge_base", Route: "GET /v1/knowledge/{name}", Needs: access.Read,
	Summary: "Read a knowledge base's settings, its size, and how its last change went",
}, func(tx *Tx, in *BaseWait) (KnowledgeBase, error) {
	if _, err := tx.existingBase(in.Name); err != nil {
		return KnowledgeBase{}, err
	}
	return tx.describeBase(in.Name, await(tx.base(in.Name), in.Wait, func(s *knowledge.State) bool { return s.Job == "" })), nil
})

// ListBases lists the bases.
var ListBases = define(Spec{
	Name: "list_knowledge_bases", Route: "GET /v1/knowledge", Needs: access.Read, Filters: true,
	Summary: "List the knowledge bases by name",
}, func(tx *Tx, in *Paging) (Page[KnowledgeBase], error) {
	names, err := tx.visibleBases(in.After, in.size()+1)
	var bases []KnowledgeBase
	for _, name := range names {
		bases = append(bases, tx.describeBase(name, tx.base(name).state()))
	}
	return pageOf(bases, *in, func(last KnowledgeBase) string { return last.Name }), err
})

// visibleBases names the bases that the caller may read, and so may bind.
func (tx *Tx) visibleBases(after string, limit int) ([]string, error) {
	among, err := tx.listable(access.KnowledgeKind)
	if err != nil {
		return nil, err
	}
	return tx.service.Decisions.KnowledgeBases(tx.ctx, tx.Caller.Workspace, after, among, limit)
}

// missingBases warns of the bases that a playbook binds before they exist.
func (tx *Tx) missingBases(names []string) (warnings []string) {
	for _, name := range names {
		if tx.base(name).state().Revision == 0 {
			warnings = append(warnings, fmt.Sprintf("%v yet: add documents to it before a test", noBase(name)))
		}
	}
	return warnings
}
