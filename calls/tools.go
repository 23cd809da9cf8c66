package calls

import (
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/resource"
	"pawl/llm"
)

// notRun is the result of a tool that a test may not run, and that the case has no result for.
const notRun = "This is a test: the call was recorded, and not run."

// loaders names the tool that reads each kind of text on demand.
var loaders = map[resource.Kind]string{resource.Skill: "load_skill", resource.ContextFile: "read_context_file"}

// tool is something that the model may call.
type tool struct {
	llm.Tool
	remoteName string // on its MCP server
	live       bool   // it is what is being tested, so it is never answered from the case
	// run is nil for a tool that is only ever answered from the case.
	run func(ctx context.Context, client *llm.Client, arguments json.RawMessage) (string, error)
}

func (l *loop) find(name string) int {
	return slices.IndexFunc(l.tools, func(t tool) bool { return t.Name == name })
}

// add offers a tool, unless an earlier one has its name.
func (l *loop) add(t tool) bool {
	fresh := l.find(t.Name) < 0
	if fresh {
		l.tools = append(l.tools, t)
	}
	return fresh
}

// equip offers the declared tools, search, the texts that load on demand, and the specialists.
func (l *loop) equip(e Examiner, c dataset.Case) {
	l.recorded, l.unknown = c.ToolCalls, 3*maxResult*len(e.Servers)
	for _, call := range c.ToolCalls {
		l.unknown += len(call.Result)
	}
	if len(e.Library) > 0 {
		l.add(l.searcher(e.Library))
		l.unknown, l.searches = l.unknown+3*maxFound, e.Library.quoteAnswer()
	}
	for _, declared := range e.Content.Tools {
		l.add(tool{Name: declared.Name, Description: declared.Description, Parameters: declared.Parameters})
	}
	for _, text := range e.Bound {
		if text.OnDemand {
			l.add(loader(text.Kind, e.Bound))
			l.unknown, l.shelved = l.unknown+len(text.Body), l.shelved+len(text.Body)
		}
	}
	for _, specialist := range e.Content.Specialists {
		ask := func(task string) llm.Request {
			return e.request(specialist.Instructions, domain.Message{Role: "user", Content: task})
		}
		quote := ask("").Quote(*e.Model.Price)
		l.helpers = model.Quote{Calls: 1, Likely: max(l.helpers.Likely, quote.Likely), Ceiling: max(l.helpers.Ceiling, quote.Ceiling)}
		l.add(tool{
			Name: "ask_" + notInToolNames.ReplaceAllString(specialist.Name, "_"), Description: specialist.Description, Parameters: oneString("task"),
			run: func(ctx context.Context, client *llm.Client, arguments json.RawMessage) (string, error) {
				said, err := l.chat(ctx, client, ask(argument(arguments, "task")))
				return said.Text, err
			},
		})
	}
}

var notInToolNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

func loader(kind resource.Kind, bound []resource.Text) tool {
	return tool{
		Name: loaders[kind], Description: "Read a " + kind.String() + " that the instructions list.", Parameters: oneString("name"),
		run: func(_ context.Context, _ *llm.Client, arguments json.RawMessage) (string, error) {
			for _, text := range bound {
				if text.Kind == kind && text.Name == argument(arguments, "name") {
					return text.Body, nil
				}
			}
			return "There is no " + kind.String() + " of that name.", nil
		},
	}
}

func oneString(name string) map[string]any {
	return map[string]any{"type": "object", "properties": map[string]any{name: map[string]any{"type": "string"}}, "required": []string{name}}
}

func argument(arguments json.RawMessage, name string) string {
	object, _ := decode(arguments).(map[string]any)
	value, _ := object[name].(string)
	return value
}

// decode gives nil for arguments that are absent or malformed.
func decode(arguments json.RawMessage) (value any) {
	_ = json.Unmarshal(arguments, &value)
	return value
}

// use answers a call: with the case's result for those very arguments, by
// running a tool that may be run, or with any result that the case has for it.
func (l *loop) use(ctx context.Context, client *llm.Client, call domain.ToolCall) (string, error) {
	i := l.find(call.Name)
	if i < 0 {
		return "There is no tool of that name.", nil
	}
	result := notRun
	for _, recorded := range slices.Backward(l.recorded) {
		if l.tools[i].live || recorded.Name != call.Name || recorded.Result == "" {
			continue
		}
		if result = recorded.Result; reflect.DeepEqual(decode(recorded.Arguments), decode(call.Arguments)) {
			return result, nil
		}
	}
	if run := l.tools[i].run; run != nil {
		return run(ctx, client, call.Arguments)
	}
	return result, nil
}
