package handlers

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/topic"
	"pawl/projections"
)

// A topic shows this many questions in a listing, and by itself.
const (
	listedQuestions = 5
	shownQuestions  = 100
)

func (tx *Tx) topics(name string) instance[topic.State] {
	return open(tx, topic.Machine, tx.Caller.Workspace, name)
}

func (tx *Tx) topicStanding(name, id string) topic.Decision {
	return tx.topics(name).state().Standing(id, func(c topic.Cover) int { return tx.base(c.Base).state().Documents[c.Document].Created })
}

// Topic is similar questions that a playbook's knowledge did not answer.
type Topic struct {
	projections.TopicCount
	Status    topic.Status   `json:"status" enum:"open,covered,dismissed"`
	CoveredBy topic.Cover    `json:"covered_by,omitzero"`
	Title     string         `json:"title,omitempty" doc:"The classifier's, or else one of the questions. Only with runs:view"`
	Questions []Question     `json:"questions,omitempty" doc:"The latest that have not been erased. Only with runs:view"`
	Draft     *DraftStanding `json:"draft,omitempty" doc:"Only with runs:view"`
}

// Question is one gap.
type Question struct {
	Text string    `json:"text"`
	Run  string    `json:"run,omitempty" doc:"Absent if it was a search"`
	At   time.Time `json:"at"`

	key string // whatever is written from it must be erased with this
}

// standingTopics returns a playbook's topics without their text: the one with an id, or else all.
func (tx *Tx) standingTopics(name, id string) (topics []Topic, err error) {
	_, missing := tx.existing(name)
	if err := cmp.Or(missing, tx.service.waitForRuns(tx.ctx, 0)); err != nil {
		return nil, err
	}
	counts, err := tx.service.Runs.Topics(tx.ctx, tx.book(name), id)
	for _, count := range counts {
		d := tx.topicStanding(name, count.ID)
		topics = append(topics, Topic{TopicCount: count, Status: d.Status, CoveredBy: d.Cover})
	}
	return topics, err
}

// openQuestions fills in a topic's text, for a caller who may read it.
func (tx *Tx) openQuestions(name string, t *Topic, limit int) error {
	if !tx.Caller.On(access.Playbook(name)).Has(access.ViewRuns) {
		return nil
	}
	gaps, err := tx.service.Runs.Gaps(tx.ctx, tx.book(name), t.ID, 4*limit) // some may have been erased
	if err == nil {
		t.Draft, err = tx.draftStanding(name, t.ID)
	}
	for i := 0; i < len(gaps) && len(t.Questions) < limit; i++ {
		var text gapText
		if err := tx.unsealValue(gaps[i].Sealed(), &text); errors.Is(err, domain.ErrErased) {
			continue
		} else if err != nil {
			return err
		}
		t.Title = cmp.Or(t.Title, text.Title, text.Question)
		t.Questions = append(t.Questions, Question{Text: text.Question, Run: text.Run, At: time.UnixMilli(gaps[i].At).UTC(), key: gaps[i].Key})
	}
	return err
}

// TopicQuery asks for part of a playbook's topics.
type TopicQuery struct {
	PlaybookPage
	Status topic.Status `query:"status" enum:"open,covered,dismissed" doc:"All of them by default"`
}

// ListTopics lists a playbook's gaps.
var ListTopics = define(Spec{
	Name: "list_topics", Route: "GET /v1/playbooks/{name}/topics", Needs: access.Read,
	Summary: "List the topics that a playbook's knowledge did not answer, the most asked first",
}, func(tx *Tx, in *TopicQuery) (Page[Topic], error) {
	if !slices.Contains([]topic.Status{"", topic.Open, topic.Covered, topic.Dismissed}, in.Status) {
		return Page[Topic]{}, domain.BadField("status", "must be open, covered or dismissed")
	}
	topics, failure := tx.standingTopics(in.Name, "")
	page, err := cut(slices.DeleteFunc(topics, func(t Topic) bool { return in.Status != "" && t.Status != in.Status }), in.Paging)
	for i := range page.Items {
		err = cmp.Or(err, tx.openQuestions(in.Name, &page.Items[i], listedQuestions))
	}
	return page, cmp.Or(failure, err)
})

// TopicRef addresses a topic.
type TopicRef struct {
	PlaybookRef
	Topic string `path:"topic"`
}

func (tx *Tx) topic(ref TopicRef, questions int) (Topic, error) {
	topics, err := tx.standingTopics(ref.Name, ref.Topic)
	if err != nil || len(topics) == 0 || ref.Topic == "" {
		return Topic{}, cmp.Or[error](err, domain.NotFound.Errorf("topic_not_found", "the playbook has no topic with the id %.100q", ref.Topic))
	}
	err = tx.openQuestions(ref.Name, &topics[0], questions)
	return topics[0], err
}

// GetTopic reads a topic.
var GetTopic = define(Spec{
	Name: "get_topic", Route: "GET /v1/playbooks/{name}/topics/{topic}", Needs: access.Read,
	Summary: "Read a topic, with up to 100 of its questions",
}, func(tx *Tx, in *TopicRef) (Topic, error) { return tx.topic(*in, shownQuestions) })

// settleTopic returns no text, which an idempotency key would keep beyond an erasure.
func (tx *Tx) settleTopic(ref TopicRef, decision topic.Decision) (Topic, error) {
	t, err := tx.topic(ref, 0)
	if err != nil {
		return t, err
	}
	t.Status, t.CoveredBy = decision.Status, decision.Cover
	return t, tx.topics(ref.Name).do(topic.Settle{Topic: ref.Topic, Decision: decision})
}

// DismissTopic sets a topic aside.
var DismissTopic = define(Spec{
	Name: "dismiss_topic", Route: "POST /v1/playbooks/{name}/topics/{topic}/dismiss", Needs: access.Edit,
	Summary: "Say that a topic needs no document. It still takes in similar questions",
}, func(tx *Tx, in *TopicRef) (Topic, error) {
	return tx.settleTopic(*in, topic.Decision{Status: topic.Dismissed})
})

// ReopenTopic undoes a decision.
var ReopenTopic = define(Spec{
	Name: "reopen_topic", Route: "POST /v1/playbooks/{name}/topics/{topic}/reopen", Needs: access.Edit,
	Summary: "Open a covered or dismissed topic again",
}, func(tx *Tx, in *TopicRef) (Topic, error) {
	return tx.settleTopic(*in, topic.Decision{Status: topic.Open})
})

// Covering names the document that answers a topic.
type Covering struct {
	TopicRef
	Body topic.Cover
}

// CoverTopic ties a topic to a document.
var CoverTopic = define(Spec{
	Name: "cover_topic", Route: "POST /v1/playbooks/{name}/topics/{topic}/cover", Needs: access.Edit,
	Summary: "Name the document that answers a topic. If that is removed, the topic is open again",
}, func(tx *Tx, in *Covering) (Topic, error) { return tx.coverTopic(in.TopicRef, in.Body) })

func (tx *Tx) coverTopic(ref TopicRef, cover topic.Cover) (Topic, error) {
	s, missing := tx.existingBase(cover.Base)
	entry, err := s.Find(cover.Document)
	if err = cmp.Or(tx.Caller.On(access.Knowledge(cover.Base)).Require(access.Read), missing, err); err != nil {
		return Topic{}, err
	}
	return tx.settleTopic(ref, topic.Decision{Status: topic.Covered, Cover: cover, Created: entry.Created})
}
