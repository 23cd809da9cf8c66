package handlers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/errand"
	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring/sensitive"
	"pawl/domain/topic"
	"pawl/eventstore"
)

// A draft is written from this many of a topic's latest questions, and this many passages.
const (
	draftedQuestions = 20
	draftedPassages  = 8
)

// TopicWith addresses a topic, and brings a body.
type TopicWith[B any] struct {
	TopicRef
	Body B
}

// Drafting asks for a draft.
type Drafting struct {
	Base      string `json:"base,omitempty" doc:"One that the playbook binds; by default the first that you may edit"`
	Model     string `json:"model,omitempty" doc:"The profile that writes; by default the playbook's writer"`
	Confirmed bool   `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`
}

// DraftOrder is a draft that has been asked for, and its price.
type DraftOrder struct {
	DraftStanding
	Quote model.Quote `json:"quote,omitzero"`
}

func (tx *Tx) mayWriteTo(base string) error {
	return tx.Caller.On(access.Knowledge(base)).Require(access.Read, access.Edit)
}

// baseToDraftFor picks among the bases that a playbook searches, since a document in any other would answer nothing.
func (tx *Tx) baseToDraftFor(name, chosen string) (string, error) {
	s := tx.playbook(name).state()
	bound := s.Draft.Content.Knowledge
	if live, none := s.Serving(playbook.Production); none == nil {
		bound = slices.Concat(live.Content.Knowledge, bound)
	}
	switch {
	case len(bound) == 0:
		return "", domain.Conflict.Errorf("knowledge_not_bound", "the playbook binds no knowledge base to add a draft to: list one under knowledge")
	case chosen == "":
		chosen = bound[max(0, slices.IndexFunc(bound, func(base string) bool { return tx.mayWriteTo(base) == nil }))]
	case !slices.Contains(bound, chosen):
		return "", domain.BadField("base", "must be one that the playbook binds: %s", strings.Join(distinct(bound), ", "))
	}
	return chosen, tx.mayWriteTo(chosen)
}

// drafterFor gathers all that a draft is written from, and the keys that it must be erased with.
func (tx *Tx) drafterFor(name, base string, t Topic) (drafter *calls.Drafter, keys []string, err error) {
	drafter = &calls.Drafter{Instructions: tx.composed(name, tx.playbook(name).state().Draft.Content).Instructions, Provenance: calls.Provenance{Complete: true}}
	for _, q := range t.Questions {
		if strings.TrimSpace(q.Text) == "" {
			continue
		}
		keys, drafter.Questions = append(keys, q.key), append(drafter.Questions, sensitive.Redact(q.Text))
		drafter.Provenance.Seen = append(drafter.Provenance.Seen, tx.questionHash(q.Text))
		if q.Run != "" {
			drafter.Provenance.Seen = append(drafter.Provenance.Seen, tx.pseudonyms().Digest("run", q.Run))
			if len(q.Text) > knowledge.MaxQuery-utf8.UTFMax { // a gap keeps only the start of a longer one
				drafter.Provenance.Complete = false
			}
		}
	}
	if keys == nil {
		return nil, nil, domain.Conflict.Errorf("nothing_to_learn", "none of the topic's questions can be read any more, so there is nothing to write a draft from")
	}
	documents, err := tx.service.Decisions.Documents(tx.ctx, tx.Caller.Workspace, base, "")
	for _, hit := range knowledge.Related(documents, t.Title+"\n"+strings.Join(drafter.Questions, "\n"), draftedPassages) {
		drafter.Passages = append(drafter.Passages, calls.Reference{Document: hit.Document, Hash: tx.base(base).state().Documents[hit.Document].Hash, Text: hit.Text})
	}
	return drafter, keys, err
}

// DraftKnowledge has a draft written.
var DraftKnowledge = define(Spec{
	Name: "draft_knowledge", Route: "POST /v1/playbooks/{name}/topics/{topic}/draft", Needs: access.Edit, Also: toAssist, Status: 202, BodyOptional: true,
	Summary: "Have a passage drafted for an open topic, or drafted again, with blanks for what no document says. No session pays for it",
}, func(tx *Tx, in *TopicWith[Drafting]) (order DraftOrder, err error) {
	t, err := tx.topic(in.TopicRef, draftedQuestions)
	base, unwritable := tx.baseToDraftFor(in.Name, in.Body.Base)
	if err = cmp.Or(err, unwritable); err != nil {
		return order, err
	} else if t.Status != topic.Open {
		return order, domain.Conflict.Errorf("topic_not_open", "the topic is %s: reopen it first", t.Status)
	}
	drafter, keys, err := tx.drafterFor(in.Name, base, t)
	if err != nil {
		return order, err
	}
	source := topic.Source{Request: tx.newID(), Base: base, BaseRevision: tx.base(base).state().Revision}
	request, err := tx.priceErrand(errand.Request{Kind: errand.Draft, Playbook: in.Name, Model: tx.writerModel(in.Name, in.Body.Model), Sources: keys, Answers: len(keys)}, drafter)
	if err = cmp.Or(tx.topics(in.Name).do(topic.AskDraft{Topic: in.Topic, Source: source}), err); err != nil {
		return order, err
	} else if !in.Body.Confirmed {
		details := map[string]any{"base": base, "quote": request.Quote}
		if t.Draft != nil && t.Draft.Waits() && t.Draft.Edited {
			details["hints"] = []string{"the new draft will replace the present one, and the edits that were made to it"}
		}
		return order, unconfirmed(details, "%s drafts a passage for %s from %s and %s, for about %s and at most %s", request.Model, base,
			domain.Count(len(keys), "question"), domain.Count(len(drafter.Passages), "passage"), request.Quote.Likely, request.Quote.Ceiling)
	}
	d, err := tx.knowledgeDraft(in.Name, in.Topic)
	return DraftOrder{d.DraftStanding, request.Quote}, cmp.Or(err, tx.startErrand(source.Request, request, drafter))
})

func (tx *Tx) deliverDraft(id string, s *errand.State, key *eventstore.Key) (errand.Finish, error) {
	var written calls.Drafted
	if key != nil {
		if err := tx.written(s, &written); err != nil {
			return errand.Finish{}, err
		}
	}
	topics, trouble := tx.topics(s.Playbook), cmp.Or(s.Trouble(), written.Refusal)
	topicID := topics.state().TopicOf(id)
	if err := topics.do(topic.EndWriting{Request: id, Trouble: trouble}); err != nil || trouble != "" {
		return errand.Finish{Trouble: trouble}, err
	}
	return errand.Finish{Read: s.Answers, Proposed: 1, Recorded: 1}, tx.voidChecks(s.Playbook, topicID)
}

// DraftWording is a person's changes to a draft. What is left out stays as it is.
type DraftWording struct {
	Revision int               `json:"revision" doc:"The one that you read"`
	Text     *string           `json:"text,omitempty"`
	Document *string           `json:"document,omitempty" doc:"The name that it is to have"`
	Metadata map[string]string `json:"metadata,omitzero" doc:"What searches can filter it by"`
}

// rewordDraft returns the draft as a person has left it. If that differs, its checks are void.
func (tx *Tx) rewordDraft(ref TopicRef, w DraftWording) (KnowledgeDraft, error) {
	_, missing := tx.topic(ref, 0)
	d, err := tx.waitingDraft(ref.Name, ref.Topic)
	stored := tx.topics(ref.Name).state().Drafts[ref.Topic]
	if err = cmp.Or(missing, err, tx.mayWriteTo(d.Base), stored.WaitsAs(w.Revision)); err != nil {
		return d, err
	}
	next := knowledge.Upload{Name: *cmp.Or(w.Document, &d.Document), Text: strings.ReplaceAll(*cmp.Or(w.Text, &d.Text), "\r\n", "\n"), Metadata: d.Metadata}
	if w.Metadata != nil {
		next.Metadata = w.Metadata
	}
	if next.Name == d.Document && strings.TrimSpace(next.Text) == strings.TrimSpace(d.Text) && maps.Equal(next.Metadata, d.Metadata) {
		return d, nil
	} else if len(next.Text) > knowledge.MaxDraft {
		return d, domain.TooLarge.Errorf("too_large", "the text is %d bytes, and a draft may hold %d: add a longer one as a document", len(next.Text), knowledge.MaxDraft).OnField("text")
	}
	_, unreadable := next.Read()
	key, err := tx.keyOf(tx.errand(stored.Request).state().Brief)
	if err = cmp.Or(unreadable, err); err != nil {
		return d, err
	}
	edit := topic.EditDraft{Topic: ref.Topic, Wording: *SealValue(key, next), Revision: w.Revision}
	if err := cmp.Or(tx.topics(ref.Name).do(edit), tx.voidChecks(ref.Name, ref.Topic)); err != nil {
		return d, err
	}
	return tx.knowledgeDraft(ref.Name, ref.Topic)
}

// EditKnowledgeDraft saves a person's wording.
var EditKnowledgeDraft = define(Spec{
	Name: "edit_knowledge_draft", Route: "PUT /v1/playbooks/{name}/topics/{topic}/draft", Needs: access.Edit, Also: withRuns,
	Summary: "Fill in or reword a topic's draft. Any check of its earlier wording is then void",
}, func(tx *Tx, in *TopicWith[DraftWording]) (DraftStanding, error) {
	d, err := tx.rewordDraft(in.TopicRef, in.Body)
	return d.DraftStanding, err
})

// DraftAddition is a person's decision to make a draft a document, with any last changes.
type DraftAddition struct {
	DraftWording
	EvenIfStale bool `json:"even_if_stale,omitempty"`
	Confirmed   bool `json:"confirmed,omitempty" doc:"Without it, a draft that must be embedded is refused with the price in details"`
}

func (tx *Tx) mayAdd(d KnowledgeDraft, evenIfStale bool) error {
	_, taken := tx.base(d.Base).state().Documents[d.Document]
	switch {
	case d.Blanks > 0:
		return domain.Conflict.Errorf("draft_has_blanks", "the draft still has %s: fill in or delete each part in [[double brackets]]", domain.Count(d.Blanks, "blank")).OnField("text")
	case taken:
		return domain.Conflict.Errorf("document_exists", "%s already has a document named %q: give the draft another name", d.Base, d.Document).OnField("document")
	case d.Status == DraftStale && !evenIfStale:
		return domain.Conflict.Errorf("draft_stale", "%s has gained %s since the draft was written: redraft it, or send even_if_stale: true", d.Base, strings.Join(d.Newer, ", ")).OnField("even_if_stale")
	}
	return nil
}

// AddKnowledgeDraft makes a draft a document.
var AddKnowledgeDraft = define(Spec{
	Name: "add_knowledge_draft", Route: "POST /v1/playbooks/{name}/topics/{topic}/draft/add", Needs: access.Edit, Also: withRuns,
	Summary: "Add a draft that has no blanks to its knowledge base. Its topic is then covered, and the suites that watch the base run",
}, func(tx *Tx, in *TopicWith[DraftAddition]) (order DraftOrder, err error) {
	d, err := tx.rewordDraft(in.TopicRef, in.Body.DraftWording)
	if err = cmp.Or(err, tx.mayAdd(d, in.Body.EvenIfStale)); err != nil {
		return order, err
	}
	change, err := tx.addDocuments(d.Base, DocumentBatch{Documents: []knowledge.Upload{d.upload()}, Confirmed: in.Body.Confirmed, draftOf: in.Name})
	if err != nil {
		return order, err
	}
	if base := tx.base(d.Base).state(); change.Indexing {
		err = tx.topics(in.Name).do(topic.SubmitDraft{Topic: in.Topic, Request: base.Job})
	} else {
		err = tx.topics(in.Name).do(topic.EndAdding{Topic: in.Topic, Document: d.Document, Created: base.Revision})
	}
	d, failure := tx.knowledgeDraft(in.Name, in.Topic)
	return DraftOrder{d.DraftStanding, change.Quote}, cmp.Or(err, failure)
})

// settleEmbeddedDraft tells a playbook's topic how the request to embed its draft went, if that is what a request was.
func (tx *Tx) settleEmbeddedDraft(id string, indexer *calls.Indexer, trouble string) error {
	if indexer.DraftOf == "" {
		return nil
	}
	topics := tx.topics(indexer.DraftOf)
	end := topic.EndAdding{Topic: topics.state().TopicOf(id), Document: indexer.Documents[0].Name, Created: tx.base(indexer.Base).state().Revision}
	if trouble != "" {
		end.Trouble = fmt.Sprintf("it could not be embedded, since %s", trouble)
	}
	return topics.do(end)
}
