package console

import (
	"cmp"
	"slices"
	"strconv"

	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/handlers"
)

type drafted struct {
	book
	Topic  handlers.Topic
	Draft  handlers.KnowledgeDraft
	Act    string // the topic's address in the API
	Back   string // the page that it was opened from
	Denied string
}

var _ = define("/playbooks/{name}/gaps/{topic}", "playbooks", "draft_show", func(v *visit) drafted {
	d := drafted{book: v.book("gaps")}
	ref := handlers.TopicRef{PlaybookRef: d.Ref, Topic: v.PathValue("topic")}
	d.Topic, d.Draft = read(v, handlers.GetTopic, ref), read(v, handlers.GetKnowledgeDraft, handlers.TopicWait{TopicRef: ref})
	if d.Act, d.Back = d.API+path("/topics/%s", ref.Topic), d.Home+"/gaps"; v.query("session") != "" {
		d.Back = d.Home + path("/improve/%s", v.query("session"))
	}
	d.Denied = cmp.Or(view{Caller: v.call.Caller}.Lacks(access.Edit), view{Caller: v.call.Caller.On(access.Knowledge(d.Draft.Base))}.Lacks(access.Edit))
	return d
})

type draftCheck struct {
	book
	Here, Act string // the session's address in the console, and the check's in the API
	Topic     handlers.Topic
	Questions []handlers.CheckQuestion
	Trial     handlers.DraftTrial
	Quote     *handlers.DraftCheckQuote
	Blocked   string // why there is no quote
}

// Agreement is the quote, as it is sent back.
func (c draftCheck) Agreement() (string, error) {
	return compact(handlers.DraftCheckAgreement{DraftCheckQuote: *c.Quote, Confirmed: true})
}

var _ = define("/playbooks/{name}/improve/{id}/topics/{topic}/check", "playbooks", "draft_check", func(v *visit) draftCheck {
	c := draftCheck{book: v.book("evals"), Trial: handlers.DraftTrial{Mode: cmp.Or(evaluation.DraftMode(v.query("mode")), evaluation.Injection)}}
	ref := handlers.SessionTopicRef{PlaybookRef: c.Ref, ID: v.PathValue("id"), Topic: v.PathValue("topic")}
	c.Here, c.Act = c.Home+path("/improve/%s", ref.ID), c.API+path("/improvements/%s/topics/%s/draft-check", ref.ID, ref.Topic)
	c.Topic = read(v, handlers.GetTopic, handlers.TopicRef{PlaybookRef: c.Ref, Topic: ref.Topic})
	c.Questions = items(v, handlers.ListDraftCheckQuestions, handlers.CheckQuestionPage{SessionTopicRef: ref, Paging: everything})
	ticked := v.URL.Query()["question"]
	for _, q := range c.Questions {
		if slices.Contains(ticked, strconv.Itoa(q.Number)) || ticked == nil && q.Suggested {
			c.Trial.Questions = append(c.Trial.Questions, q.Number)
		}
	}
	quote, refusal := peek(v, handlers.EstimateDraftCheck, handlers.SessionTopicWith[handlers.DraftCheckPricing]{SessionTopicRef: ref, Body: handlers.DraftCheckPricing{DraftTrial: c.Trial}})
	if c.Quote = &quote; refusal != nil {
		c.Quote, c.Blocked = nil, refusal.Error()
	}
	return c
})
