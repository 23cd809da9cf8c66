package handlers

import (
	"strings"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/errand"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/variables"
	"pawl/eventstore"
)

// Saying is a person's next message to a draft.
type Saying struct {
	Message   string            `json:"message"`
	After     string            `json:"after,omitempty" doc:"The turn that it follows; absent to start a chat"`
	Vars      map[string]string `json:"vars,omitempty"`
	Confirmed bool              `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`
}

// Rehearsal is a conversation with a draft, up to one turn. It is no run, and counts in no statistic.
type Rehearsal struct {
	ID        string            `json:"id,omitempty" doc:"Of the last turn"`
	Messages  []domain.Message  `json:"messages"`
	ToolCalls []domain.ToolCall `json:"tool_calls,omitempty" doc:"In the last answer"`
	Vars      map[string]string `json:"vars,omitempty"`
	Quote     model.Quote       `json:"quote"`
	Finished  bool              `json:"finished"`
	Trouble   string            `json:"trouble,omitempty"`
	model.Bill
}

// equipRehearsal finds the runner for a draft's content.
func (tx *Tx) equipRehearsal(name string, r *calls.Rehearsal) (err error) {
	book := tx.playbook(name).state()
	plan := tx.outline(name, book, "", []int{book.Draft.Base}, []playbook.Content{r.Content})
	plan.Agent, r.Getenv = "", tx.service.Getenv
	if r.Runner, err = tx.examiner(plan, 0, r.Content, nil); err == nil {
		r.Runner.Library, err = tx.libraryOf(plan, 0, r.Content, nil)
	}
	return err
}

func (*Tx) deliverRehearsal(string, *errand.State, *eventstore.Key) (errand.Finish, error) {
	return errand.Finish{}, nil
}

func (tx *Tx) chat(ref EvaluationRef, wait float64) (Rehearsal, error) {
	if s := tx.errand(ref.ID).state(); s.Kind != errand.Rehearse || s.Playbook != ref.Name {
		return Rehearsal{}, domain.NotFound.Errorf("chat_not_found", "the playbook has no chat with the id %.100q", ref.ID)
	}
	s := await(tx.errand(ref.ID), wait, func(s *errand.State) bool { return s.Result != nil })
	var r calls.Rehearsal
	var answer calls.Transcript
	err := tx.unsealValue(s.Brief, &r)
	c := Rehearsal{ID: ref.ID, Messages: append(r.Turn.History, domain.Message{Role: "user", Content: r.Turn.Input}), Vars: r.Turn.Vars, Quote: s.Quote, Finished: s.Result != nil, Bill: s.Bill}
	if c.Finished && err == nil {
		if c.Trouble = s.Result.Trouble; c.Trouble == "" {
			err = tx.written(s, &answer)
			c.Messages, c.ToolCalls = append(c.Messages, domain.Message{Role: "assistant", Content: answer.Text}), answer.ToolCalls
		}
	}
	return c, err
}

// SayToDraft has the draft answer a message.
var SayToDraft = define(Spec{
	Name: "say_to_draft", Route: "POST /v1/playbooks/{name}/chats", Needs: access.Evaluate, Status: 202,
	Summary: "Have the built-in runner answer a message with the draft",
}, func(tx *Tx, in *PlaybookWith[Saying]) (Rehearsal, error) {
	book, err := tx.existing(in.Name)
	var before Rehearsal
	if err == nil && in.Body.After != "" {
		before, err = tx.chat(EvaluationRef{in.PlaybookRef, in.Body.After}, 0)
	}
	if err != nil {
		return Rehearsal{}, err
	}
	r := &calls.Rehearsal{Content: book.Draft.Content, Turn: dataset.Case{Input: in.Body.Message, History: before.Messages, Vars: in.Body.Vars}}
	if err := tx.equipRehearsal(in.Name, r); err != nil {
		return Rehearsal{}, err
	}
	request, err := tx.priceErrand(errand.Request{Kind: errand.Rehearse, Playbook: in.Name, Model: r.Runner.Model.Name}, r)
	switch missing := variables.Missing(r.Runner.Content.Instructions, r.Runner.Content.Vars, in.Body.Vars); {
	case err != nil:
		return Rehearsal{}, err
	case !in.Body.Confirmed:
		return Rehearsal{}, unconfirmed(Rehearsal{Quote: request.Quote}, "an answer costs about %s, and at most %s", request.Quote.Likely, request.Quote.Ceiling)
	case strings.TrimSpace(in.Body.Message) == "":
		return Rehearsal{}, domain.BadField("message", "is empty")
	case len(missing) > 0:
		return Rehearsal{}, domain.BadField("vars", "has no value for {{%s}}", missing[0])
	}
	id := tx.newID()
	return Rehearsal{ID: id, Quote: request.Quote}, tx.startErrand(id, request, r)
})

// GetChat reads a chat.
var GetChat = define(Spec{
	Name: "get_chat", Route: "GET /v1/playbooks/{name}/chats/{id}", Needs: access.Read, Also: withRuns,
	Summary: "Read a chat with the draft, up to one turn",
}, func(tx *Tx, in *EvaluationWait) (Rehearsal, error) { return tx.chat(in.EvaluationRef, in.Wait) })
