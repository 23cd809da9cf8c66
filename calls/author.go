package calls

import (
	"context"
	"slices"
	"strings"

	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/run"
	"pawl/domain/screen"
	"pawl/llm"
)

// ModelWritten is the tag of the cases that a helper wrote.
const ModelWritten = "model-written"

// Author writes test cases.
type Author struct {
	Count        int        `json:"cases_to_write"`
	Instructions string     `json:"instructions"`
	Tested       []string   `json:"already_tested,omitempty"`
	Topics       []string   `json:"topics,omitempty"`
	Exchanges    []Exchange `json:"rated_exchanges,omitempty"`
}

// Exchange is the start of a rated run.
type Exchange struct {
	Question string     `json:"question"`
	Answer   string     `json:"answer"`
	Rating   run.Rating `json:"rating"`
	Comment  string     `json:"comment,omitempty"`
}

type authored struct {
	Cases []struct {
		Input    string   `json:"input" minLength:"1"`
		Criteria []string `json:"criteria" minItems:"1" maxItems:"3"`
	} `json:"cases" minItems:"1"`
}

// Plan implements Helper.
func (*Author) Plan() (groups int, writes bool) { return 0, true }

// Request implements Helper.
func (a *Author) Request(int, Readings) llm.Request {
	return llm.Request{Messages: briefing(prompt("author"), quote(a)), MaxTokens: llm.DefaultMaxTokens + 150*a.Count, Expected: 60 * a.Count}
}

// Call implements Helper. It returns the cases, less any that copies a person's specifics.
func (a *Author) Call(ctx context.Context, client *llm.Client, profile model.Profile, call int, _ Readings) (any, model.Bill, error) {
	reply, bill, err := llm.Ask[authored](ctx, client, profile, a.Request(call, nil))
	var people []screen.Case
	for _, e := range a.Exchanges {
		people = append(people, screen.Case{Texts: []string{e.Question, e.Comment}})
	}
	var cases []dataset.Case
	for _, c := range reply.Cases {
		criteria := slices.DeleteFunc(c.Criteria, func(text string) bool { return strings.TrimSpace(text) == "" })
		text := strings.Join(append([]string{a.Instructions, c.Input}, criteria...), "\n")
		if len(cases) < a.Count && len(criteria) > 0 && strings.TrimSpace(c.Input) != "" &&
			screen.Check(screen.Proposal{Current: a.Instructions, Proposed: text, Cases: people}) == nil {
			cases = append(cases, dataset.Case{Input: c.Input, Criteria: criteria, Tags: []string{ModelWritten}})
		}
	}
	return cases, bill, err
}
