// Package calls holds the paid calls that Pawl makes: an answer, its judge, and
// the writer. Each can be priced before it is made.
package calls

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
	"pawl/domain/variables"
	"pawl/llm"
)

// Examiner has one version answer samples, and grades its answers.
type Examiner struct {
	Content      playbook.Content
	Mode         scoring.Mode
	Guard        scoring.Guard
	Model, Judge model.Profile // both priced
}

// Attempt is one graded answer. Its text cannot leave this package, except in a call to the writer.
type Attempt struct {
	scoring.Report
	Bill model.Bill
	Err  error // the call that failed, if one did

	sample dataset.Sample
	text   string
}

// CheckVariables names the first variable that a sample has no value for.
func (e Examiner) CheckVariables(samples []dataset.Sample) error {
	needed := variables.Missing(e.Content.Instructions, e.Content.Vars)
	for _, sample := range samples {
		for _, name := range needed {
			if _, ok := sample.Case().Vars[name]; !ok {
				return domain.Invalid.Errorf("variable_missing",
					"the instructions use {{%s}}, and sample %d has no value for it: add a column of that name, or a default under vars", name, sample.Number())
			}
		}
	}
	return nil
}

// Quote prices one answer, with the judge if it might be needed.
func (e Examiner) Quote(sample dataset.Sample) model.Quote {
	c := sample.Case()
	request, task := e.prepare(c)
	quote := request.Quote(*e.Model.Price)
	if task.MayJudge() {
		quote = quote.Plus(quoteJudge(c, task, request.MaxTokens, *e.Judge.Price))
	}
	return quote
}

// Answer makes the calls that Quote prices.
func (e Examiner) Answer(ctx context.Context, client *llm.Client, sample dataset.Sample) Attempt {
	c := sample.Case()
	request, task := e.prepare(c)
	reply, err := client.Chat(ctx, e.Model, request)
	attempt := Attempt{Bill: reply.Bill, Err: err, sample: sample, text: reply.Text}
	if err != nil {
		attempt.Undecided = err.Error()
		return attempt
	}
	answer := scoring.Answer{Text: reply.Text, ToolCalls: reply.ToolCalls, Cost: reply.Bill.Cost, Latency: reply.Latency}
	rulings, bill, err := judge(ctx, client, e.Judge, c, answer, task.Criteria(answer))
	attempt.Report, attempt.Bill = task.Grade(answer, rulings), attempt.Bill.Plus(bill)
	if err != nil {
		attempt.Err, attempt.Undecided = err, fmt.Sprintf("the judge failed: %v", err)
	}
	return attempt
}

// prepare sends the playbook as the system message and the case as the user's turn.
func (e Examiner) prepare(c dataset.Case) (llm.Request, scoring.Task) {
	instructions := variables.Render(e.Content.Instructions, c.Vars, e.Content.Vars)
	request := llm.Request{
		Messages:    slices.Concat([]domain.Message{{Role: "system", Content: instructions}}, conversation(c)),
		Temperature: e.Content.Temperature, TopP: e.Content.TopP, MaxTokens: e.Content.MaxTokens,
		Timeout: time.Duration(e.Content.TimeoutSeconds * float64(time.Second)),
	}
	for _, tool := range e.Content.Tools {
		request.Tools = append(request.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		request.ParallelToolCalls = e.Content.ParallelToolCalls
	}
	facts := strings.Join(slices.Concat(asked(c), c.Expected, c.KeyPoints), "\n")
	sources := []scoring.Source{{Name: "the case", Text: facts}, {Name: "the playbook", Text: instructions}}
	return request, scoring.Task{Mode: e.Mode, Expectation: c.Expectation, Guard: e.Guard, Sources: sources}
}

func conversation(c dataset.Case) []domain.Message {
	return append(slices.Clip(c.History), domain.Message{Role: "user", Content: c.Input})
}

// asked is every text that a case puts to the model.
func asked(c dataset.Case) []string {
	var texts []string
	for _, message := range conversation(c) {
		texts = append(texts, message.Content)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
		texts = append(texts, c.Vars[name])
	}
	return texts
}
