package calls

import (
	"context"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/model"
	"pawl/llm"
)

// What the Architect is shown is bounded, in bytes, so that a reply can be priced before its tools have read anything.
const (
	maxArchitectHistory = 32 << 10
	maxArchitectTurns   = 80 << 10
	maxArchitectResult  = 20 << 10
)

// MaxArchitectTools is how many of one reply's tool calls are looked at.
const MaxArchitectTools = 3

// Architect is one call in a conversation with the Architect.
type Architect struct {
	Messages []domain.Message `json:"messages"` // up to the person's latest
	Turns    []llm.Turn       `json:"turns"`    // the replies since, with their tools' results

	Tools []llm.Tool `json:"-"`
}

// Hear adds a person's message. Of the replies before it, only the words are kept.
func (a *Architect) Hear(message string) {
	var said []string
	for _, turn := range a.Turns {
		said = append(said, turn.Text)
	}
	if len(a.Messages) > 0 { // some endpoints insist that the roles alternate
		a.Messages = append(a.Messages, domain.Message{Role: "assistant", Content: strings.TrimSpace(strings.Join(said, "\n"))})
	}
	a.Messages, a.Turns = append(a.Messages, domain.Message{Role: "user", Content: message}), nil
	for len(a.Messages) > 1 && (llm.Request{Messages: a.Messages}).Size() > maxArchitectHistory {
		a.Messages = a.Messages[2:]
	}
}

// Recall adds one of the Architect's own replies.
func (a *Architect) Recall(turn llm.Turn) { a.Turns = append(a.Turns, turn) }

// Shorten cuts a tool's result to what the Architect is shown of it.
func Shorten(result string) string {
	if len(result) <= maxArchitectResult {
		return result
	}
	return strings.ToValidUTF8(result[:maxArchitectResult], "") + "\n[Cut off here. Ask for less, with limit and after.]"
}

// Plan implements Helper.
func (*Architect) Plan() (groups int, writes bool) { return 0, true }

// Request implements Helper.
func (a *Architect) Request(int, Readings) llm.Request {
	turns := a.Turns
	for (llm.Request{Turns: turns}).Size() > maxArchitectTurns {
		turns = turns[1:]
	}
	system := []domain.Message{{Role: "system", Content: prompt("architect")}}
	return llm.Request{Messages: slices.Concat(system, a.Messages), Turns: turns, Tools: a.Tools}
}

// QuoteReply prices all that it may say before the person acts again: most likely a read and an answer, and at most some calls at the largest size.
func (a *Architect) QuoteReply(price model.Price, calls int) model.Quote {
	now := a.Request(0, nil)
	largest := now
	largest.Turns = []llm.Turn{{Text: strings.Repeat(" ", maxArchitectTurns)}}
	quote := model.Quote{Likely: now.Quote(price).Likely.Plus(now.Quote(price).Likely)}
	for range calls {
		quote = quote.Plus(model.Quote{Calls: 1, Ceiling: largest.Quote(price).Ceiling})
	}
	return quote
}

// Call implements Helper. It returns an llm.Turn, whose calls have not been run.
func (a *Architect) Call(ctx context.Context, client *llm.Client, profile model.Profile, _ int, _ Readings) (any, model.Bill, error) {
	reply, err := client.Chat(ctx, profile, a.Request(0, nil))
	turn := llm.Turn{Text: reply.Text, Calls: reply.ToolCalls[:min(len(reply.ToolCalls), MaxArchitectTools)]}
	if reply.CutOff { // half a playbook must not be proposed as a whole one
		turn = llm.Turn{Text: strings.TrimSpace(reply.Text + "\n[The reply reached its length limit.]")}
	}
	return turn, reply.Bill, err
}
