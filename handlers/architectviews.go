package handlers

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/architect"
	"pawl/domain/model"
	"pawl/eventstore"
)

const personRole, architectRole = "person", "architect"

// ArchitectLine is one thing that the person or the Architect said.
type ArchitectLine struct {
	Role     string             `json:"role" enum:"person,architect"`
	Text     string             `json:"text"`
	Calls    []domain.ToolCall  `json:"calls,omitempty" doc:"The tools that only read, or were refused, with what they gave"`
	Proposal *ArchitectProposal `json:"proposal,omitempty"`
}

// ArchitectProposal is a call that is made only if the person approves it.
type ArchitectProposal struct {
	Number    int                        `json:"number"`
	Standing  architect.Standing         `json:"standing" enum:"pending,approved,declined"`
	Tool      string                     `json:"tool"`
	Arguments map[string]json.RawMessage `json:"arguments" doc:"Exactly what the call is made with"`
	Effect    string                     `json:"effect" doc:"What it would do, in Pawl's words"`
	Price     string                     `json:"price" doc:"Likewise"`
	Why       string                     `json:"why" doc:"In the Architect's words"`

	result string
}

// ConversationSummary is a conversation with the Architect in a listing.
type ConversationSummary struct {
	ID        string           `json:"id"`
	Title     string           `json:"title" doc:"How its first message begins"`
	StartedAt time.Time        `json:"started_at"`
	Status    architect.Status `json:"status" enum:"idle,thinking,reading,waiting" doc:"While waiting, its last line has a proposal to decide"`
	Erased    bool             `json:"erased,omitempty" doc:"Its text has been destroyed, by an erasure or by retention"`
}

// ArchitectConversation is a whole conversation.
type ArchitectConversation struct {
	ConversationSummary
	Credential string          `json:"credential" doc:"What the events of its approved calls have as via"`
	Model      string          `json:"model"`
	Lines      []ArchitectLine `json:"lines"`
	Trouble    string          `json:"trouble,omitempty" doc:"Why the Architect stopped short"`
	model.Bill
}

// Busy reports whether the Architect has more to say.
func (c ConversationSummary) Busy() bool { return (&architect.State{Status: c.Status}).Busy() }

var errConversationErased = domain.Conflict.Errorf("conversation_erased", "this conversation has been erased: start a new one")

// conversationKey returns the key of all of a conversation's text. Only a new conversation gets one made.
func (tx *Tx) conversationKey(id string) (*eventstore.Key, error) {
	if lines := tx.conversation(id).state().Lines; len(lines) > 0 {
		return tx.keyOf(lines[0].Text)
	}
	return tx.sealer(jobKey(id)), nil
}

func (tx *Tx) transcript(s *architect.State) ([]ArchitectLine, error) {
	lines := make([]ArchitectLine, len(s.Lines))
	for i, stored := range s.Lines {
		err := tx.unsealValue(stored.Text, &lines[i])
		if p := lines[i].Proposal; p != nil {
			if p.Number, p.Standing = i+1, stored.Standing; stored.Result != nil {
				err = tx.unsealValue(*stored.Result, &p.result)
			}
		}
		if errors.Is(err, domain.ErrErased) {
			return nil, errConversationErased
		} else if err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func (tx *Tx) summariseConversation(id string, s *architect.State) (ConversationSummary, error) {
	var first ArchitectLine
	_, err := tx.openJob(s.Lines[0].Text, s.Sources, &first)
	summary := ConversationSummary{ID: id, Title: fmt.Sprintf("%.80s", first.Text), StartedAt: s.Started, Status: s.Status, Erased: errors.Is(err, domain.ErrErased)}
	if summary.Erased {
		return summary, nil
	}
	return summary, err
}

// ConversationWait addresses a conversation in which the Architect may still be answering.
type ConversationWait struct {
	ConversationRef
	Wait float64 `query:"wait" doc:"Seconds to wait for it to finish; 60 at most"`
}

// GetConversation reads a conversation.
var GetConversation = define(Spec{
	Name: "get_conversation", Route: "GET /v1/architect/conversations/{id}", Needs: access.Assist, Also: toConverse,
	Summary: "Read one of your conversations with the Architect",
}, func(tx *Tx, in *ConversationWait) (c ArchitectConversation, err error) {
	if err := tx.conversation(in.ID).state().OpenTo(tx.speaker()); err != nil {
		return c, err
	}
	s := await(tx.conversation(in.ID), in.Wait, func(s *architect.State) bool { return !s.Busy() })
	c = ArchitectConversation{Credential: architectCredential(in.ID), Model: s.Model, Lines: []ArchitectLine{}, Trouble: s.Trouble}
	for _, id := range s.Errands {
		c.Bill = c.Plus(tx.errand(id).state().Bill)
	}
	if c.ConversationSummary, err = tx.summariseConversation(in.ID, s); err == nil && !c.Erased {
		c.Lines, err = tx.transcript(s)
	}
	return c, err
})

// ListConversations lists the caller's conversations.
var ListConversations = define(Spec{
	Name: "list_conversations", Route: "GET /v1/architect/conversations", Needs: access.Assist, Also: toConverse,
	Summary: "List your conversations with the Architect, newest first",
}, func(tx *Tx, in *Paging) (Page[ConversationSummary], error) {
	ids, err := tx.service.Decisions.Conversations(tx.ctx, tx.Caller.Workspace, tx.speaker(), in.After, in.size()+1)
	summaries := make([]ConversationSummary, len(ids))
	for i, id := range ids {
		summary, failure := tx.summariseConversation(id, tx.conversation(id).state())
		summaries[i], err = summary, cmp.Or(err, failure)
	}
	return pageOf(summaries, *in, func(last ConversationSummary) string { return last.ID }), err
})
