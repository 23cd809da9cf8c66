package handlers

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/architect"
	"pawl/domain/model"
)

const maxMessage = 16 << 10

// toConverse is asked for on the whole workspace, beside assistant:use. That covers all
// that a tool can read, so whoever may open a conversation may still see all that is in it.
var toConverse = []access.Permission{access.Read, access.ViewRuns}

func (tx *Tx) conversation(id string) instance[architect.State] {
	return open(tx, architect.Machine, tx.Caller.Workspace, id)
}

// speaker is whose conversations the caller has: a member's, whichever of their keys this is, or else the key's own.
func (tx *Tx) speaker() string {
	if member := tx.Caller.Key.Member; member != "" {
		return "member/" + member
	}
	return "key/" + tx.Caller.Key.ID
}

// ConversationRef addresses a conversation with the Architect.
type ConversationRef struct {
	ID string `path:"id" doc:"The conversation"`
}

// Telling is a person's message to the Architect.
type Telling struct {
	Message   string `json:"message"`
	Model     string `json:"model,omitempty" doc:"The profile that answers from now on; at first, the default"`
	Confirmed bool   `json:"confirmed,omitempty" doc:"Without it, the message is refused with the price of the reply in details"`
}

// Told says that the Architect has been spoken to. Read the conversation for its reply.
type Told struct {
	ID    string      `json:"id,omitempty" doc:"The conversation"`
	Quote model.Quote `json:"quote" doc:"Of the reply"`
	Price string      `json:"price" doc:"The same, in words"`
}

func (tx *Tx) priceReply(profileName string, lines []ArchitectLine) (Told, error) {
	profile, err := tx.pricedModel(profileName)
	if err != nil {
		return Told{}, err
	}
	quote := briefOf(lines).QuoteReply(*profile.Price, architect.MaxCalls)
	return Told{Quote: quote, Price: fmt.Sprintf("a reply costs about %s, and at most %s", quote.Likely, quote.Ceiling)}, tx.afford("", quote.Likely)
}

// tell adds a message to a conversation, which may be new, and has the model answer it.
func (tx *Tx) tell(id string, in Telling) (Told, error) {
	conversation, line := tx.conversation(id), ArchitectLine{Role: personRole, Text: in.Message}
	say := architect.Say{Owner: tx.speaker(), Model: cmp.Or(in.Model, conversation.state().Model, model.Default)}
	lines, err := tx.transcript(conversation.state())
	if err != nil {
		return Told{}, err
	}
	told, err := tx.priceReply(say.Model, append(lines, line))
	switch {
	case err != nil:
		return Told{}, err
	case len(in.Message) > maxMessage:
		return Told{}, domain.TooLarge.Errorf("too_large", "a message may have %d KB", maxMessage>>10).OnField("message")
	case !in.Confirmed:
		return Told{}, unconfirmed(told, "%s", told.Price)
	case strings.TrimSpace(in.Message) == "":
		return Told{}, domain.BadField("message", "is empty")
	}
	if len(lines) == 0 { // erasing the person of the speaker's name erases the conversation too
		_, own := tx.person(tx.env.Actor.Name)
		say.Sources = []string{tx.sealer(own).Seal(nil).Key}
	}
	key, err := tx.conversationKey(id)
	if err != nil {
		return Told{}, err
	}
	say.Text, told.ID = *SealValue(key, line), id
	if err := conversation.do(say); err != nil {
		return Told{}, err
	}
	return told, tx.consult(id, key, append(lines, line), say.Sources)
}

// StartConversation says the first thing to the Architect.
var StartConversation = define(Spec{
	Name: "start_conversation", Route: "POST /v1/architect/conversations", Needs: access.Assist, Also: toConverse, Status: 202,
	Summary: "Start a conversation with the Architect. Its reply is paid work",
}, func(tx *Tx, in *With[Telling]) (Told, error) { return tx.tell(tx.newID(), in.Body) })

// ConversationTelling is a further message.
type ConversationTelling struct {
	ConversationRef
	Body Telling
}

// TellArchitect goes on with a conversation.
var TellArchitect = define(Spec{
	Name: "tell_architect", Route: "POST /v1/architect/conversations/{id}/messages", Needs: access.Assist, Also: toConverse, Status: 202,
	Summary: "Send the Architect another message. That declines a proposal which waits",
}, func(tx *Tx, in *ConversationTelling) (Told, error) {
	if err := tx.conversation(in.ID).state().OpenTo(tx.speaker()); err != nil {
		return Told{}, err
	}
	return tx.tell(in.ID, in.Body)
})

// Ruling is a person's answer to a proposal.
type Ruling struct {
	ConversationRef
	Number int `path:"number" doc:"The line that proposes it"`
	Body   struct {
		Approved *bool `json:"approved"`
	}
}

// Ruled is what became of a proposal.
type Ruled struct {
	Standing architect.Standing `json:"standing" enum:"approved,declined"`
}

// DecideProposal is the only way in which a call of the Architect's changes or spends anything.
var DecideProposal = define(Spec{
	Name: "decide_architect_proposal", Route: "PUT /v1/architect/conversations/{id}/proposals/{number}", Needs: access.Assist, Also: toConverse,
	Summary: "Approve the Architect's proposal, which makes exactly that call and pays for one more reply, or decline it",
}, func(tx *Tx, in *Ruling) (Ruled, error) {
	conversation := tx.conversation(in.ID)
	decide := architect.Decide{Owner: tx.speaker(), Number: in.Number}
	switch err := cmp.Or(conversation.state().OpenTo(decide.Owner), conversation.state().Proposal(in.Number)); {
	case err != nil:
		return Ruled{}, err
	case in.Body.Approved == nil:
		return Ruled{}, domain.BadField("approved", "must be true or false")
	case !*in.Body.Approved:
		return Ruled{architect.Declined}, conversation.do(decide)
	}
	lines, err := tx.transcript(conversation.state())
	key, erased := tx.conversationKey(in.ID)
	if err = cmp.Or(err, erased); err != nil {
		return Ruled{}, err
	}
	proposal := lines[in.Number-1].Proposal
	if proposal.result, decide.Sources, err = tx.carryOut(in.ID, *proposal); err != nil {
		return Ruled{}, err
	}
	proposal.Standing, decide.Approved, decide.Result = architect.Approved, true, SealValue(key, proposal.result)
	if err := conversation.do(decide); err != nil {
		return Ruled{}, err
	}
	return Ruled{architect.Approved}, tx.consultOrHalt(in.ID, key, lines, decide.Sources)
})
