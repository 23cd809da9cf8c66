// Package calls holds the paid calls that Pawl makes: an answer, by the built-in
// runner or the user's own agent, its judge, and the helpers that write. Each
// can be priced before it is made.
package calls

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/scoring"
	"pawl/domain/variables"
	"pawl/llm"
)

// Examiner has one version answer samples, and grades its answers.
type Examiner struct {
	Playbook string
	Version  int
	Content  playbook.Content
	Bound    []resource.Text
	Library  Library
	Mode     scoring.Mode
	Guard    scoring.Guard

	Agent   *model.Endpoint  // who answers; nil for the built-in runner
	Model   model.Profile    // the built-in runner's; priced
	Servers []model.Endpoint // one for each of the content's MCP servers
	Judge   model.Profile    // priced, if any sample may need it

	// Probing says that no answer has come yet, so it is not known whether the agent reports sources.
	Probing bool
	// TriesSearch says that this is a side of a retrieval check.
	TriesSearch bool
	// Token is what the agent passes on when it searches for this answer.
	Token string

	agentKey string
	remote   []tool
}

// Attempt is one graded answer.
type Attempt struct {
	scoring.Report
	Bill       model.Bill
	Cost       *domain.Money // of the answer alone, if that is known
	LatencyMS  float64       // 0 if no answer came
	Err        error         // the call that failed, if one did
	Sourceless bool          // the agent turned out to report no sources
	Overlay    bool          // one of the built-in runner's searches returned the overlay

	sample dataset.Sample
	text   string
	calls  []domain.ToolCall
}

// Transcript is an answer and the reasons for its grade, for the tests that keep them.
type Transcript struct {
	Text      string            `json:"text"`
	ToolCalls []domain.ToolCall `json:"tool_calls,omitempty"`
	Findings  []scoring.Finding `json:"findings,omitempty"`
}

// Transcript returns the answer. Its reasons may quote it, so it may only be stored sealed.
func (a Attempt) Transcript() Transcript {
	t := Transcript{Text: a.text, ToolCalls: a.calls, Findings: slices.Clone(a.Findings)}
	for i, finding := range t.Findings {
		if finding.Detail != "" {
			t.Findings[i].Reason += ": " + finding.Detail
		}
	}
	return t
}

// reply is what a runner gives.
type reply struct {
	scoring.Answer
	bill    model.Bill
	priced  bool
	overlay bool
	sources []scoring.Source // nil if an agent reports none
	crash   string           // how the agent failed, if it did
}

// Connect opens what the answers need, and returns how to close it.
func (e *Examiner) Connect(ctx context.Context, getenv func(string) string) (disconnect func(), err error) {
	if e.Agent != nil {
		e.agentKey = getenv(e.Agent.KeyVariable)
	}
	e.remote, disconnect, err = connect(ctx, e.Servers, e.Content.MCPServers, getenv)
	return disconnect, err
}

// Lanes is how many answers may be under way at once.
func (e Examiner) Lanes() int {
	if e.Agent != nil {
		return e.Agent.Lanes()
	}
	return e.Model.Lanes()
}

// CheckVariables names the first variable that a sample has no value for.
func (e Examiner) CheckVariables(samples []dataset.Sample) error {
	needed := variables.Missing(e.Content.Instructions, e.Content.Vars)
	for _, sample := range samples {
		for _, name := range needed {
			if _, ok := sample.Case().Vars[name]; !ok {
				return domain.Invalid.Errorf("variable_missing",
					"the instructions use {{%s}}, and case %d has no value for it: add a column of that name, or a default under vars", name, sample.Number())
			}
		}
	}
	return nil
}

// MayJudge reports whether an answer to a sample could need the judge.
func (e Examiner) MayJudge(sample dataset.Sample) bool { return e.task(sample.Case()).MayJudge() }

func (e Examiner) task(c dataset.Case) scoring.Task {
	return scoring.Task{Mode: e.Mode, Expectation: c.Expectation, Guard: e.Guard}
}

// Quote prices one answer, with the judge if it might be needed. What an agent costs its owner is not Pawl's to know.
func (e Examiner) Quote(sample dataset.Sample) model.Quote {
	c, quote, longest := sample.Case(), e.Library.quoteAnswer().Plus(model.Quote{Calls: 1}), maxJudged
	if e.Agent == nil {
		loop := e.loop(c)
		quote, longest = loop.quote(), loop.longestAnswer()
	}
	if task := e.task(c); task.MayJudge() {
		quote = quote.Plus(quoteJudge(c, task, longest, *e.Judge.Price))
	}
	return quote
}

// Answer makes the calls that Quote prices.
func (e Examiner) Answer(ctx context.Context, client *llm.Client, sample dataset.Sample) Attempt {
	if !e.TriesSearch {
		return e.answer(ctx, client, sample)
	}
	var reached model.Bill
	var err error
	if e.Probing {
		if reached, err = e.Library.reach(ctx, client); err != nil {
			return Attempt{Undecided: err.Error(), Bill: reached, Err: err, sample: sample}
		}
	}
	attempt := e.answer(ctx, client, sample)
	attempt.Bill = attempt.Bill.Plus(reached)
	for i := range attempt.calls { // they may hold the overlay, which must not outlive the check
		attempt.calls[i].Result = ""
	}
	return attempt
}

func (e Examiner) answer(ctx context.Context, client *llm.Client, sample dataset.Sample) Attempt {
	c := sample.Case()
	var r reply
	var err error
	if e.Agent != nil {
		r, err = e.askAgent(ctx, client, c)
	} else {
		r, err = e.loop(c).run(ctx, client)
	}
	attempt := Attempt{Bill: r.bill, Err: err, Overlay: r.overlay, sample: sample, text: r.Text, calls: r.ToolCalls}
	if err != nil {
		attempt.Undecided = err.Error()
		return attempt
	}
	if attempt.LatencyMS = max(0.001, float64(r.Latency.Microseconds())/1000); r.priced {
		attempt.Cost = &r.Cost
	}
	if attempt.Sourceless = e.Probing && e.Agent != nil && r.crash == "" && r.sources == nil; attempt.Sourceless {
		e.Guard = e.Guard.Without(scoring.ClaimSource)
	}
	task := e.task(c)
	if r.crash != "" {
		attempt.Report = task.Crashed(r.crash)
		return attempt
	}
	facts := strings.Join(slices.Concat(asked(c), c.Expected, c.KeyPoints), "\n")
	task.Sources = append([]scoring.Source{{Name: "the case", Text: facts}, {Name: "the playbook", Text: e.system(c)}}, r.sources...)
	rulings, bill, err := judge(ctx, client, e.Judge, c, r.Answer, task.Criteria(r.Answer))
	attempt.Report, attempt.Bill = task.Grade(r.Answer, rulings), attempt.Bill.Plus(bill)
	if err != nil {
		attempt.Undecided = fmt.Sprintf("the judge failed: %v", err)
		// A reply that makes no sense is this answer's trouble, and no sign of an outage.
		if failure, ok := errors.AsType[*llm.Error](err); !ok || failure.Code != llm.CodeInvalid && failure.Code != llm.CodeCutOff {
			attempt.Err = err
		}
	}
	return attempt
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
