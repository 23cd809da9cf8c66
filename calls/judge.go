package calls

import (
	"context"
	"encoding/json"
	"strings"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/scoring"
	"pawl/llm"
)

// maxJudged is the longest answer, in bytes with its tool calls, that a judge is sent.
const maxJudged = 128 << 10

type judgement struct {
	Rulings []struct {
		Quote string  `json:"quote"`
		Score float64 `json:"score" minimum:"0" maximum:"1"`
	} `json:"rulings" doc:"One for each criterion, in order"`
}

// judgeRequest says nothing of which version answered. Its material is JSON, so
// nothing in an answer can pose as the end of it.
func judgeRequest(c dataset.Case, answer scoring.Answer, criteria []scoring.Criterion) llm.Request {
	type criterion struct {
		Number int    `json:"number"`
		Text   string `json:"criterion"`
	}
	material := struct {
		Conversation []domain.Message  `json:"conversation"`
		Vars         map[string]string `json:"context,omitempty"`
		Answer       string            `json:"answer"`
		ToolCalls    []domain.ToolCall `json:"tool_calls,omitempty"`
		Criteria     []criterion       `json:"criteria"`
	}{Conversation: conversation(c), Vars: c.Vars, Answer: answer.Text, ToolCalls: answer.ToolCalls}
	for i, each := range criteria {
		material.Criteria = append(material.Criteria, criterion{i + 1, each.Text})
	}
	return llm.Request{Temperature: new(0.0), Messages: briefing(prompt("judge"), quote(material))}
}

// quoteJudge prices the judge for an answer that has not been given yet.
func quoteJudge(c dataset.Case, task scoring.Task, longest int, price model.Price) model.Quote {
	// Matching is slow on a long text, and any sentence calls for the same criteria.
	typical, sentence := scoring.Answer{Text: strings.Repeat("an answer ", 80)}, scoring.Answer{Text: "it is an answer of more than five words"}
	quote := judgeRequest(c, typical, task.Criteria(sentence)).Quote(price)
	quote.Ceiling = quote.Ceiling.Plus(price.Ceiling(longest, 0))
	return quote
}

func judge(ctx context.Context, client *llm.Client, profile model.Profile, c dataset.Case, answer scoring.Answer, criteria []scoring.Criterion) ([]scoring.Ruling, model.Bill, error) {
	if len(criteria) == 0 {
		return nil, model.Bill{}, nil
	}
	if len(answer.Text)+len(quote(answer.ToolCalls)) > maxJudged {
		return nil, model.Bill{}, &llm.Error{Code: llm.CodeInvalid, Message: "the answer is over 128 KB, which is more than a judge is sent"}
	}
	reply, bill, err := llm.Ask[judgement](ctx, client, profile, judgeRequest(c, answer, criteria))
	var rulings []scoring.Ruling
	for _, ruling := range reply.Rulings {
		rulings = append(rulings, scoring.Ruling{Score: ruling.Score, Quote: ruling.Quote})
	}
	return rulings, bill, err
}

// quote writes a value as one line of JSON, for a model to read.
func quote(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the values are strings, and JSON that has been read
	return strings.TrimSuffix(text.String(), "\n")
}
