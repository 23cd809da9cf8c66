package calls

import (
	"context"
	"embed"
	"encoding/json"

	"pawl/domain"
	"pawl/domain/model"
	"pawl/llm"
)

//go:embed prompts
var prompts embed.FS

func prompt(names ...string) (text string) {
	for _, name := range names {
		part, err := prompts.ReadFile("prompts/" + name + ".txt")
		if err != nil {
			panic(err) // they are part of the program
		}
		text += string(part)
	}
	return text
}

// Helper is the calls that one request makes. Its JSON is all that its model is shown.
type Helper interface {
	// Plan says how many groups it reads, a call for each, and whether one more call then writes from them.
	Plan() (groups int, writes bool)
	// Request is one of those calls. With no readings, the last is as large as it could be.
	Request(call int, readings Readings) llm.Request
	// Call makes it, and returns what is to be kept of the reply.
	Call(ctx context.Context, client *llm.Client, profile model.Profile, call int, readings Readings) (any, model.Bill, error)
}

// Readings is what was kept of each group's reply. A group that could not be read has none.
type Readings map[int]json.RawMessage

// Quotes prices each of a helper's calls.
func Quotes(helper Helper, price model.Price) []model.Quote {
	if loop, ok := helper.(*Rehearsal); ok {
		return []model.Quote{loop.quote()}
	}
	calls, writes := helper.Plan()
	if writes {
		calls++
	}
	quotes := make([]model.Quote, calls)
	for call := range quotes {
		quotes[call] = helper.Request(call, nil).Quote(price)
	}
	return quotes
}

func briefing(system, material string) []domain.Message {
	return []domain.Message{{Role: "system", Content: system}, {Role: "user", Content: material}}
}
