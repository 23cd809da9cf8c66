package calls

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/resource"
	"pawl/domain/variables"
	"pawl/llm"
)

const (
	defaultSteps = 8
	// maxResult is how much of an MCP tool's result the model is shown.
	maxResult = 32 << 10
)

// loop is the built-in runner at work on one case.
type loop struct {
	profile  model.Profile
	request  llm.Request
	tools    []tool
	recorded []domain.ToolCall // in the case
	steps    int
	unknown  int // bytes that may join the prompt on the way, beyond the model's own words
	shelved  int // those of them that are skills and context files, which are expected to be read
	helpers  model.Quote
	searches model.Quote

	reply     reply
	allowance domain.Money
}

func (e Examiner) system(c dataset.Case) string {
	return System(variables.Render(e.Content.Instructions, c.Vars, e.Content.Vars), e.Bound)
}

// System is the playbook as the model reads it: the instructions, the context
// files that are always given, and a list of what it can load.
func System(instructions string, bound []resource.Text) string {
	parts := []string{instructions}
	var shelf []string
	for _, text := range bound {
		if text.OnDemand {
			shelf = append(shelf, strings.TrimSuffix(fmt.Sprintf("- %s (%s): %s", text.Name, loaders[text.Kind], text.Description), ": "))
		} else {
			parts = append(parts, fmt.Sprintf("# %s\n\n%s", text.Name, text.Body))
		}
	}
	if shelf != nil {
		parts = append(parts, "When one of these fits the task, read it first with the tool in brackets:\n"+strings.Join(shelf, "\n"))
	}
	return strings.Join(parts, "\n\n")
}

// request sends a text as the system message, with the playbook's model settings.
func (e Examiner) request(system string, messages ...domain.Message) llm.Request {
	return llm.Request{
		Messages:    slices.Concat([]domain.Message{{Role: "system", Content: system}}, messages),
		Temperature: e.Content.Temperature, TopP: e.Content.TopP, MaxTokens: e.Content.MaxTokens,
		Timeout: time.Duration(e.Content.TimeoutSeconds * float64(time.Second)),
	}
}

func (e Examiner) loop(c dataset.Case) *loop {
	l := &loop{profile: e.Model, request: e.request(e.system(c), conversation(c)...), steps: 1}
	l.equip(e, c)
	for _, t := range l.tools {
		l.request.Tools = append(l.request.Tools, t.Tool)
	}
	if len(l.tools)+len(e.Servers) > 0 {
		l.steps, l.request.ParallelToolCalls = cmp.Or(e.Content.MaxSteps, defaultSteps), e.Content.ParallelToolCalls
	}
	// MCP tools are not known until a worker connects, so they are allowed for, and not priced.
	l.allowance = l.quote().Ceiling
	for _, t := range e.remote {
		if l.add(t) {
			l.request.Tools = append(l.request.Tools, t.Tool)
		}
	}
	return l
}

// quote expects two steps of a loop, and allows for all of them with a prompt that grows.
func (l *loop) quote() model.Quote {
	price := *l.profile.Price
	first := l.request.Quote(price)
	total, growth := first.Plus(l.searches), price.Ceiling(l.unknown+2*l.maxTokens(), 0)
	for step := 1; step < l.steps; step++ {
		next := model.Quote{Calls: 1 + l.helpers.Calls, Ceiling: first.Ceiling.Plus(growth).Plus(l.helpers.Ceiling)}
		if step == 1 {
			next.Likely = first.Likely.Plus(l.helpers.Likely).Plus(price.Cost(model.Usage{Input: l.shelved / 4}))
		}
		total = total.Plus(next)
	}
	total.Ceiling = total.Ceiling.Plus(price.Ceiling(l.unknown, 0))
	return total
}

func (l *loop) maxTokens() int { return cmp.Or(l.request.MaxTokens, llm.DefaultMaxTokens) }

// longestAnswer bounds, in tokens, what a judge may have to read. Escaped, and
// in the judge's own tokens, the model's words may take twice as many.
func (l *loop) longestAnswer() int { return min(maxJudged, 2*l.steps*l.maxTokens()+l.unknown) }

// run asks the model, and runs the tools that it calls, until it answers or is out of steps.
func (l *loop) run(ctx context.Context, client *llm.Client) (reply, error) {
	l.reply.priced = true
	for step := 1; ; step++ {
		said, err := l.chat(ctx, client, l.request)
		if l.reply.Text = said.Text; err != nil || len(said.ToolCalls) == 0 {
			return l.reply, err
		}
		for i := range said.ToolCalls {
			if step < l.steps {
				if said.ToolCalls[i].Result, err = l.use(ctx, client, said.ToolCalls[i]); err != nil {
					return l.reply, err
				}
			}
		}
		if l.reply.ToolCalls = append(l.reply.ToolCalls, said.ToolCalls...); step == l.steps {
			return l.reply, nil
		}
		l.request.Turns = append(l.request.Turns, llm.Turn{Text: said.Text, Calls: said.ToolCalls})
	}
}

// chat makes one call, if it cannot take the answer past what was reserved for it.
func (l *loop) chat(ctx context.Context, client *llm.Client, request llm.Request) (llm.Reply, error) {
	if l.reply.bill.Cost.Plus(request.Quote(*l.profile.Price).Ceiling) > l.allowance {
		return llm.Reply{}, fmt.Errorf("its tools made an answer dearer than the %s reserved for it: raise max_steps to reserve more", l.allowance)
	}
	said, err := client.Chat(ctx, l.profile, request)
	l.reply.bill = l.reply.bill.Plus(said.Bill)
	l.reply.Cost, l.reply.Latency = l.reply.bill.Cost, l.reply.Latency+said.Latency
	return said, err
}
