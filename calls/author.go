package calls

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/run"
	"pawl/domain/scoring"
	"pawl/domain/screen"
	"pawl/llm"
)

//go:embed prompts/author.txt
var authorPrompt string

// ModelWritten is the tag of the cases that a helper wrote.
const ModelWritten = "model-written"

// CaseBrief is all that the helper who writes cases is shown.
type CaseBrief struct {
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

// Author is one call that writes test cases.
type Author struct {
	Brief   CaseBrief
	Profile model.Profile // priced
}

type authored struct {
	Cases []struct {
		Input    string   `json:"input" minLength:"1"`
		Criteria []string `json:"criteria" minItems:"1" maxItems:"3"`
	} `json:"cases" minItems:"1"`
}

func (a Author) request() llm.Request {
	material, _ := json.Marshal(a.Brief) // it holds only strings
	return llm.Request{
		Messages:  []domain.Message{{Role: "system", Content: authorPrompt}, {Role: "user", Content: string(material)}},
		MaxTokens: llm.DefaultMaxTokens + 150*a.Brief.Count,
	}
}

// Quote prices the call.
func (a Author) Quote() model.Quote {
	quote := a.request().Quote(*a.Profile.Price)
	quote.Likely = quote.Likely.Plus(a.Profile.Price.Cost(model.Usage{Output: 60 * a.Brief.Count}))
	return quote
}

// Write makes the call. It drops any case that copies a person's specifics.
func (a Author) Write(ctx context.Context, client *llm.Client) ([]dataset.Case, model.Bill, error) {
	reply, bill, err := llm.Ask[authored](ctx, client, a.Profile, a.request())
	var people []screen.Case
	for _, e := range a.Brief.Exchanges {
		people = append(people, screen.Case{Texts: []string{e.Question, e.Comment}})
	}
	var cases []dataset.Case
	for _, c := range reply.Cases {
		criteria := slices.DeleteFunc(c.Criteria, func(text string) bool { return strings.TrimSpace(text) == "" })
		text := strings.Join(append([]string{a.Brief.Instructions, c.Input}, criteria...), "\n")
		if len(cases) < a.Brief.Count && len(criteria) > 0 && strings.TrimSpace(c.Input) != "" &&
			screen.Check(screen.Proposal{Current: a.Brief.Instructions, Proposed: text, Cases: people}) == nil {
			cases = append(cases, dataset.Case{Input: c.Input, Expectation: scoring.Expectation{Criteria: criteria}, Tags: []string{ModelWritten}})
		}
	}
	return cases, bill, err
}
