package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/knowledge"
	"pawl/domain/topic"
)

// DraftStatus is what has become of a knowledge draft.
type DraftStatus string

// The statuses.
const (
	DraftWriting DraftStatus = "writing"
	DraftFailed  DraftStatus = "failed"
	DraftWaiting DraftStatus = "waiting"
	DraftStale   DraftStatus = "stale"
	DraftAdding  DraftStatus = "adding"
	DraftAdded   DraftStatus = "added"
	DraftErased  DraftStatus = "erased"
)

// DraftStanding is how a topic's draft stands. It holds none of its text, which an idempotency key would keep beyond an erasure.
type DraftStanding struct {
	Status      DraftStatus  `json:"status" enum:"writing,failed,waiting,stale,adding,added,erased"`
	Summary     string       `json:"summary" doc:"How it stands, in words"`
	Revision    int          `json:"revision" doc:"Rises with each text; 0 until one is written"`
	Base        string       `json:"base,omitempty"`
	AddedAs     string       `json:"added_as,omitempty" doc:"The document that it became"`
	Edited      bool         `json:"edited,omitempty"`
	Blanks      int          `json:"blanks" doc:"Each blocks adding it"`
	Unsupported bool         `json:"unsupported" doc:"It quotes no document that the base still holds as it was"`
	Trouble     string       `json:"trouble,omitempty" doc:"Why the last request to write or add it came to nothing"`
	By          domain.Actor `json:"changed_by"`
	At          time.Time    `json:"changed_at"`
}

// Waits reports whether the draft can be edited, checked and added.
func (d DraftStanding) Waits() bool { return d.Status == DraftWaiting || d.Status == DraftStale }

// Busy reports whether it is being written or embedded.
func (d DraftStanding) Busy() bool { return d.Status == DraftWriting || d.Status == DraftAdding }

// KnowledgeDraft is a draft with its text.
type KnowledgeDraft struct {
	DraftStanding
	Text      string            `json:"text,omitempty"`
	Document  string            `json:"document,omitempty" doc:"The name that it is to have"`
	Metadata  map[string]string `json:"metadata,omitempty"`
	Missing   []string          `json:"missing,omitempty" doc:"What each blank asks for"`
	Sources   []DraftSource     `json:"sources,omitempty"`
	Dropped   int               `json:"dropped_quotes" doc:"Those that were not in the passage that they named"`
	Guesses   int               `json:"guesses_blanked" doc:"Numbers, prices, dates and links that no source gave"`
	Questions int               `json:"questions" doc:"How many it was written from"`
	Newer     []string          `json:"newer_documents,omitempty" doc:"Some of those that make it stale"`
	Cost      domain.Money      `json:"cost_usd" doc:"Of writing it"`

	provenance calls.Provenance
}

// DraftSource is a quote that was found in the document that it names.
type DraftSource struct {
	Document string `json:"document"`
	Quote    string `json:"quote"`
	Gone     bool   `json:"gone,omitempty" doc:"The document has been changed or removed since"`
}

func (d KnowledgeDraft) upload() knowledge.Upload {
	return knowledge.Upload{Name: d.Document, Text: d.Text, Metadata: d.Metadata}
}

const shownNewer = 10

// knowledgeDraft opens a topic's draft, and holds it against its base as that stands now.
func (tx *Tx) knowledgeDraft(name, topicID string) (KnowledgeDraft, error) {
	stored, asked := tx.topics(name).state().Drafts[topicID]
	if !asked {
		return KnowledgeDraft{}, topic.ErrNoDraft
	}
	d := KnowledgeDraft{
		Revision: stored.Revision, Base: cmp.Or(stored.Writing.Base, stored.Base), AddedAs: stored.Document, Edited: stored.Wording != nil,
		Trouble: stored.Trouble, By: stored.Changed.Actor, At: stored.Changed.Now}
	var err error
	if stored.Request != "" {
		err = tx.openDraft(stored, &d)
	}
	erased := errors.Is(err, domain.ErrErased)
	switch {
	case stored.Writing.Request != "":
		d.Status, d.Summary = DraftWriting, "A draft is being written."
	case stored.Request == "":
		d.Status, d.Summary = DraftFailed, "No draft was written: "+d.Trouble+"."
	case stored.Adding != "":
		d.Status, d.Summary = DraftAdding, "The draft is being added to "+d.Base+"."
	case stored.Document != "":
		d.Status, d.Summary, d.Newer = DraftAdded, fmt.Sprintf("The draft was added to %s as %s.", d.Base, d.AddedAs), nil
	case erased:
		d.Status, d.Summary = DraftErased, "The draft was erased with a person whose question it came from."
	case len(d.Newer) > 0:
		d.Status, d.Summary = DraftStale, "The draft is stale: a document that was added since may already answer this."
	case d.Blanks > 0:
		d.Status, d.Summary = DraftWaiting, "The draft has "+domain.Count(d.Blanks, "blank")+" to fill in."
	default:
		d.Status, d.Summary = DraftWaiting, "The draft is ready to be reviewed and added."
	}
	if erased {
		return d, nil
	}
	return d, err
}

func (tx *Tx) openDraft(stored topic.Draft, d *KnowledgeDraft) error {
	request, base := tx.errand(stored.Request).state(), tx.base(stored.Base).state()
	var read calls.Drafter
	var written calls.Drafted
	d.Cost = request.Bill.Cost
	err := cmp.Or(tx.unsealValue(request.Brief, &read), tx.written(request, &written))
	if stored.Wording != nil && err == nil {
		err = tx.unsealValue(*stored.Wording, &written.Upload)
	}
	if err != nil {
		return err
	}
	d.Text, d.Document, d.Metadata, d.Missing = written.Text, written.Name, written.Metadata, knowledge.Blanks(written.Text)
	d.Blanks, d.Dropped, d.Guesses, d.Questions, d.provenance = len(d.Missing), written.Dropped, written.Guesses, len(read.Questions), read.Provenance
	for _, cited := range written.Sources {
		d.Sources = append(d.Sources, DraftSource{Document: cited.Document, Quote: cited.Quote, Gone: base.Documents[cited.Document].Hash != cited.Hash})
	}
	d.Unsupported = !slices.ContainsFunc(d.Sources, func(source DraftSource) bool { return !source.Gone })
	if base.Revision > stored.BaseRevision {
		d.Newer = base.AddedSince(stored.BaseRevision)
		d.Newer = d.Newer[:min(shownNewer, len(d.Newer))]
	}
	return nil
}

// draftStanding is nil if the topic has no draft.
func (tx *Tx) draftStanding(name, topicID string) (*DraftStanding, error) {
	d, err := tx.knowledgeDraft(name, topicID)
	if errors.Is(err, topic.ErrNoDraft) {
		return nil, nil
	}
	return &d.DraftStanding, err
}

var errErasedDraft = domain.Conflict.Errorf("erased", "the draft was erased with a person whose question it came from: ask for another")

// waitingDraft opens a draft that can be edited, checked and added.
func (tx *Tx) waitingDraft(name, topicID string) (KnowledgeDraft, error) {
	d, err := tx.knowledgeDraft(name, topicID)
	if d.Status == DraftErased {
		return d, errErasedDraft
	}
	return d, cmp.Or(err, tx.topics(name).state().Drafts[topicID].Waits())
}

// TopicWait addresses a draft that may still be being written or added.
type TopicWait struct {
	TopicRef
	Wait float64 `query:"wait" doc:"Seconds to wait for it to be written or added; 60 at most"`
}

// GetKnowledgeDraft reads a topic's draft.
var GetKnowledgeDraft = define(Spec{
	Name: "get_knowledge_draft", Route: "GET /v1/playbooks/{name}/topics/{topic}/draft", Needs: access.Read, Also: withRuns,
	Summary: "Read the passage that was drafted for a topic, with its blanks and its sources",
}, func(tx *Tx, in *TopicWait) (KnowledgeDraft, error) {
	await(tx.topics(in.Name), in.Wait, func(s *topic.State) bool { return !s.Drafts[in.Topic].Busy() })
	if _, err := tx.topic(in.TopicRef, 0); err != nil {
		return KnowledgeDraft{}, err
	}
	return tx.knowledgeDraft(in.Name, in.Topic)
})
