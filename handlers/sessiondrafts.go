package handlers

import (
	"cmp"
	"fmt"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/knowledge"
	"pawl/domain/playbook"
	"pawl/domain/session"
	"pawl/eventstore"
	"pawl/formats/report"
)

// SessionTopicRef addresses one of the playbook's topics within a session.
type SessionTopicRef struct {
	SessionRef
	Topic string `path:"topic_id"`
}

// SessionTopicWith addresses that, and brings a body.
type SessionTopicWith[B any] struct {
	SessionTopicRef
	Body B
}

// CheckQuestion is a held-out question that a draft was not written from.
type CheckQuestion struct {
	Number    int    `json:"number"`
	Input     string `json:"input"`
	Suggested bool   `json:"suggested" doc:"It shares a word with the draft's title"`
}

// checkedAttempt is the attempt whose changes and held-out questions a draft check uses.
func (s sitting) checkedAttempt() int { return cmp.Or(s.Selected, len(s.Attempts), 1) }

// draftToCheck opens a draft, and lists the questions that can measure it.
func (s sitting) draftToCheck(topicID string) (d KnowledgeDraft, questions []CheckQuestion, err error) {
	_, missing := s.tx.topic(TopicRef{PlaybookRef{s.name}, topicID}, 0)
	d, err = s.tx.waitingDraft(s.name, topicID)
	if err = cmp.Or(missing, err); err != nil {
		return d, nil, err
	} else if !d.provenance.Complete {
		return d, nil, domain.Conflict.Errorf("provenance_incomplete", "the draft was written from a question that is known only in part, so no test can be shown to be independent of it")
	}
	set := s.tx.dataset(s.Pin.Dataset).state()
	division, err := s.draw(s.checkedAttempt())
	cases, unread := set.Cases(dataset.Span{Version: s.Pin.DatasetVersion}, s.tx.unseal)
	document, unreadable := d.upload().Read()
	subject := knowledge.Keywords(document.Title)
	for _, c := range cases {
		if _, held := slices.BinarySearch(division.HeldOut, c.Number); held && !set.Copies(c.Number, d.provenance.Seen) {
			shares := slices.ContainsFunc(knowledge.Keywords(c.Input), func(word string) bool { return slices.Contains(subject, word) })
			questions = append(questions, CheckQuestion{Number: c.Number, Input: c.Input, Suggested: shares})
		}
	}
	return d, questions, cmp.Or(err, unread, unreadable)
}

// CheckQuestionPage asks for part of the questions that can measure a draft.
type CheckQuestionPage struct {
	SessionTopicRef
	Paging
}

// ListDraftCheckQuestions lists what a person can pick from.
var ListDraftCheckQuestions = define(Spec{
	Name: "list_draft_check_questions", Route: "GET /v1/playbooks/{name}/improvements/{id}/topics/{topic_id}/draft-check/questions", Needs: access.Read, Also: withRuns,
	Summary: "List the session's held-out questions that are independent of a topic's draft, and so can measure it",
}, func(tx *Tx, in *CheckQuestionPage) (Page[CheckQuestion], error) {
	s, err := tx.sitting(in.SessionRef)
	if err != nil {
		return Page[CheckQuestion]{}, err
	}
	_, questions, err := s.draftToCheck(in.Topic)
	page, badCursor := cut(questions, in.Paging)
	return page, cmp.Or(tx.mayUseChosen(s.Pin.Dataset), err, badCursor)
})

// DraftTrial says how a draft is to be checked.
type DraftTrial struct {
	Questions []int                `json:"questions,omitempty" doc:"The numbers of at least five held-out questions on the topic; by default, those that are suggested"`
	Mode      evaluation.DraftMode `json:"mode,omitempty" enum:"injection,retrieval" doc:"By default injection, which gives the draft as context. In retrieval, search must find it"`
}

// DraftCheckQuote is the price of a draft check. Send it back, confirmed, to start the check.
type DraftCheckQuote struct {
	Estimate
	DraftTrial
	ID string `json:"quote_id,omitempty" doc:"Ties the price to this wording of the draft, these questions and this mode"`
}

// pick refuses questions that cannot measure a draft, or too few.
func pick(eligible []CheckQuestion, picked []int) ([]int, error) {
	if picked = distinct(picked); len(picked) == 0 {
		for _, q := range eligible {
			if q.Suggested {
				picked = append(picked, q.Number)
			}
		}
	}
	for _, number := range picked {
		if !slices.ContainsFunc(eligible, func(q CheckQuestion) bool { return q.Number == number }) {
			return nil, domain.BadField("questions", "holds %d, which is not held out in this attempt, cannot be graded, or copies a conversation or a question that the draft was written from", number)
		}
	}
	if missing := dataset.MinHeldOut - len(picked); missing > 0 {
		refusal := domain.Conflict.Errorf("missing_holdout", "a draft check needs %d independent held-out questions on its topic, and has %d of the %d that could be picked", dataset.MinHeldOut, len(picked), len(eligible))
		refusal.Details = map[string]int{"held_out": len(picked), "missing": missing}
		return nil, refusal.OnField("questions")
	}
	return picked, nil
}

// draftTryout has the selected changes, if there are any, on both sides, and the draft on one.
func (s sitting) draftTryout(topicID string, d KnowledgeDraft, mode evaluation.DraftMode) (tryout, error) {
	var hunks []session.Hunk
	if s.Selected != 0 {
		hunks = s.Attempts[s.Selected-1].Chosen()
	}
	t, err := s.tryout(s.Selected, hunks)
	if err != nil {
		return t, err
	}
	last := len(t.Sides) - 1
	t.Sides, t.labels = []playbook.Content{t.Sides[last], t.Sides[last]}, []string{t.labels[last], t.labels[last] + " + the knowledge draft"}
	t.Draft, t.SameTexts, t.passage = t.Draft || hunks != nil, true, &triedDraft{Base: d.Base, Upload: d.upload(), Mode: mode, Revision: d.Revision}
	t.cameFrom(s.tx, s.tx.topics(s.name).state().Drafts[topicID].Request)
	return t, nil
}

// orderDraftCheck prices a check, and completes its request.
func (s sitting) orderDraftCheck(topicID string, trial DraftTrial) (o *order, quote DraftCheckQuote, err error) {
	if quote.Mode = cmp.Or(trial.Mode, evaluation.Injection); quote.Mode != evaluation.Injection && quote.Mode != evaluation.Retrieval {
		return nil, quote, domain.BadField("mode", "must be injection or retrieval")
	}
	d, eligible, err := s.draftToCheck(topicID)
	if err = cmp.Or(s.CanExplore(), err); err == nil {
		quote.Questions, err = pick(eligible, trial.Questions)
	}
	if err != nil {
		return nil, quote, err
	}
	t, err := s.draftTryout(topicID, d, quote.Mode)
	if err != nil {
		return nil, quote, err
	}
	division := dataset.Division{HeldOut: quote.Questions}
	o = &order{step: "draft_check", attempt: s.checkedAttempt(), reads: []string{fmt.Sprintf("tests the draft by %s on %s", quote.Mode, domain.Count(len(quote.Questions), "held-out question"))}}
	if o.hold(division); d.Blanks > 0 {
		o.hints = append(o.hints, "the draft still has "+domain.Count(d.Blanks, "blank")+", and filling any in will void this check")
	}
	if d.Status == DraftStale {
		o.hints = append(o.hints, "the draft is stale: a document that was added since may already answer these questions")
	}
	quote.ID = digest(s.ID, s.Selected, o.attempt, topicID, d.Revision, quote.DraftTrial)
	return o, quote, s.orderComparison(o, session.Job{Purpose: session.DraftCheck, Attempt: o.attempt, Topic: topicID}, t, &division)
}

// DraftCheckPricing asks what a draft check would cost.
type DraftCheckPricing struct {
	DraftTrial
	Budgeting
}

// EstimateDraftCheck prices a draft check.
var EstimateDraftCheck = define(Spec{
	Name: "estimate_draft_check", Route: "POST /v1/playbooks/{name}/improvements/{id}/topics/{topic_id}/draft-check/estimate", Needs: access.Edit, Also: toAssist, Reads: true, BodyOptional: true,
	Summary: "Price testing the session's selected changes with and without a topic's draft. It writes nothing",
}, func(tx *Tx, in *SessionTopicWith[DraftCheckPricing]) (DraftCheckQuote, error) {
	s, err := tx.sittingToPrice(in.SessionRef)
	if err != nil {
		return DraftCheckQuote{}, err
	}
	o, quote, err := s.orderDraftCheck(in.Topic, in.Body.DraftTrial)
	if err == nil {
		quote.Estimate = s.estimate(o, in.Body.Budget)
	}
	return quote, err
})

// DraftCheckAgreement is a draft check's quote, sent back.
type DraftCheckAgreement struct {
	DraftCheckQuote
	Confirmed bool `json:"confirmed,omitempty" doc:"Without it, the check is refused with its quote in details"`
}

// CheckKnowledgeDraft starts a draft check.
var CheckKnowledgeDraft = defineMove(Spec{
	Name: "check_knowledge_draft", Route: "POST /v1/playbooks/{name}/improvements/{id}/topics/{topic_id}/draft-check", Status: 202, BodyOptional: true,
	Summary: "Test the session's selected changes with and without a topic's draft, as quoted. The attempt's verdict stands, and nothing is added",
}, func(s *sitting, in *SessionTopicWith[DraftCheckAgreement]) error {
	agreed := in.Body
	o, now, err := s.orderDraftCheck(in.Topic, agreed.DraftTrial)
	if err != nil {
		return err
	}
	switch now.Estimate = s.estimate(o, agreed.Budget); {
	case !agreed.Confirmed || agreed.ID == "" || agreed.Estimate.Estimate == nil:
		return unconfirmed(now, "%s", now.Price)
	case agreed.ID != now.ID:
		refusal := domain.Conflict.Errorf("quote_changed", "that quote is for another wording of the draft, other questions, another mode or other changes: now %s", now.Price).OnField("quote_id")
		refusal.Details = now
		return refusal
	}
	if err := s.agree(o, Agreement{Estimate: agreed.Estimate, Confirmed: true}, false); err != nil {
		return err
	}
	return s.explore(o)
})

// DraftCheck is how a knowledge draft measured, apart from any attempt's verdict.
type DraftCheck struct {
	Topic       string               `json:"topic_id"`
	Attempt     int                  `json:"attempt" doc:"Whose held-out questions it used"`
	Mode        evaluation.DraftMode `json:"mode" enum:"injection,retrieval"`
	Revision    int                  `json:"draft_revision"`
	Void        bool                 `json:"void" doc:"The draft has changed since"`
	Unsupported bool                 `json:"unsupported" doc:"No document backs the draft, whatever the verdict"`
	Comparison  report.Comparison    `json:"comparison"`
}

func (s sitting) describeDraftChecks() (checks []DraftCheck, err error) {
	for _, job := range s.Jobs {
		if job.Purpose == session.DraftCheck {
			e := s.tx.evaluation(job.ID).state()
			d, failure := s.tx.knowledgeDraft(s.name, job.Topic)
			err = cmp.Or(err, failure)
			checks = append(checks, DraftCheck{job.Topic, job.Attempt, e.Plan.Draft.Mode, e.Plan.Draft.Revision, e.Void, d.Unsupported && !e.Void, s.tx.summarise(job.ID, e)})
		}
	}
	return checks, err
}

// stopDraftChecks does not wait for the calls under way, so that no search finds a draft once its session has ended.
func (s sitting) stopDraftChecks() (err error) {
	for _, job := range s.Jobs {
		if job.Purpose == session.DraftCheck && !job.Ended {
			err = cmp.Or(err, s.tx.evaluation(job.ID).do(evaluation.Stop{Reason: sessionEnded}))
		}
	}
	return err
}

// voidChecks follows a change to a topic's draft, in every session that has checked it.
func (tx *Tx) voidChecks(name, topicID string) (err error) {
	for _, s := range tx.sessions(name).state().Sessions {
		for _, job := range s.Jobs {
			if job.Purpose == session.DraftCheck && job.Topic == topicID {
				err = cmp.Or(err, tx.evaluation(job.ID).do(evaluation.Void{}))
			}
		}
	}
	return err
}

// DropCheckedDraft destroys the copy of a draft that a check was given.
var DropCheckedDraft = define(Spec{Name: "drop_checked_draft", Needs: access.Work, Reads: true}, func(tx *Tx, in *JobID) (Nothing, error) {
	if _, err := tx.destroyKeys([]string{eventstore.KeyName(tx.evaluation(string(*in)).state().Plan.Draft.Text)}); err != nil {
		return Nothing{}, err
	}
	return noteDraftDropped.Do(tx.ctx, tx.service, AsPawl(tx.Caller.Workspace), in)
})

var noteDraftDropped = define(Spec{Name: "note_draft_dropped", Needs: access.Work}, func(tx *Tx, in *JobID) (Nothing, error) {
	e := tx.evaluation(string(*in))
	tx.about, tx.session = e.state().Plan.Playbook, e.state().Plan.Session
	return Nothing{}, e.do(evaluation.DropDraft{})
})
