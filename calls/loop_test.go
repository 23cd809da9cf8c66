package calls

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/variant"
)

// chatRequest is what the tests read of a request to the model.
type chatRequest struct {
	Messages []domain.Message
	Tools    []struct{ Function struct{ Name string } }
}

func (r chatRequest) last() string { return r.Messages[len(r.Messages)-1].Content }

func (r chatRequest) offered() string {
	var names []string
	for _, t := range r.Tools {
		names = append(names, t.Function.Name)
	}
	return strings.Join(names, " ")
}

func call(name, arguments, result string) domain.ToolCall {
	return domain.ToolCall{Name: name, Arguments: json.RawMessage(arguments), Result: result}
}

// calling is a model that makes one of the calls at each turn. With none left,
// or no tools on offer, it repeats the last thing that it was told.
func calling(t *testing.T, script ...domain.ToolCall) (model.Profile, chan chatRequest) {
	t.Helper()
	requests := make(chan chatRequest, 20)
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request chatRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
			return
		}
		requests <- request
		message := `"content": ` + quote(request.last())
		if turn := len(request.Messages)/2 - 1; turn < len(script) && request.Tools != nil {
			message = fmt.Sprintf(`"tool_calls": [{"id": "c", "type": "function", "function": {"name": %q, "arguments": %q}}]`, script[turn].Name, script[turn].Arguments)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"choices": [{"message": {%s}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}`, message)
	})), requests
}

var shop = Examiner{
	Content: playbook.Content{
		Instructions: "Help the customer.",
		Tools:        []variant.Tool{{Name: "get_order", Writes: new(false)}, {Name: "refund", Writes: new(true)}},
		Specialists:  []variant.Specialist{{Name: "tax expert", Instructions: "You know tax."}},
	},
	Bound: []resource.Text{
		{Kind: resource.Skill, Name: "returns", Description: "How to take one back", OnDemand: true, Body: "Returns are free."},
		{Kind: resource.ContextFile, Name: "hours", Body: "We open at nine."},
	},
}

func TestHowAToolCallIsAnswered(t *testing.T) {
	c := dataset.Case{Input: "Hello",
		ToolCalls: []domain.ToolCall{call("get_order", `{"id":1}`, "shipped"), call("get_order", `{"id":2,"full":true}`, "lost")}}
	for name, test := range map[string]struct {
		call       domain.ToolCall
		modelCalls int
	}{
		"a skill is loaded":                      {call("load_skill", `{"name":"returns"}`, "Returns are free."), 2},
		"a context file is not a skill":          {call("load_skill", `{"name":"hours"}`, "There is no skill of that name."), 2},
		"the case's result for those arguments":  {call("get_order", `{"full": true, "id": 2}`, "lost"), 2},
		"or else its first for that tool":        {call("get_order", `{"id":3}`, "shipped"), 2},
		"a tool that writes is only recorded":    {call("refund", `{"id":1}`, notRun), 2},
		"a tool that the model made up":          {call("teleport", `{}`, "There is no tool of that name."), 2},
		"a specialist is one more call, charged": {call("ask_tax_expert", `{"task":"Is VAT due?"}`, "Is VAT due?"), 3},
	} {
		e := shop
		e.Model, _ = calling(t, test.call)
		r, err := e.loop(c).run(t.Context(), client)
		if err != nil || r.Text != test.call.Result || len(r.ToolCalls) != 1 || r.ToolCalls[0].Result != test.call.Result || r.bill.Calls != test.modelCalls {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
}

func TestASkillIsListedAndNotSentUntilItIsLoaded(t *testing.T) {
	e := shop
	profile, requests := calling(t)
	e.Model = profile
	if _, err := e.loop(dataset.Case{Input: "Hello"}).run(t.Context(), client); err != nil {
		t.Fatal(err)
	}
	request := <-requests
	for text, want := range map[string]bool{"returns (load_skill): How to take one back": true, "We open at nine.": true, "Returns are free.": false} {
		if system := request.Messages[0].Content; strings.Contains(system, text) != want {
			t.Errorf("shown %q: want %t in %s", text, want, system)
		}
	}
	if got := request.offered(); got != "get_order refund load_skill ask_tax_expert" {
		t.Errorf("offered %s", got)
	}
}

func TestTheLoopEndsAtMaxStepsWithinItsQuote(t *testing.T) {
	for maxSteps, want := range map[int]int{0: defaultSteps, 1: 1, 3: 3} {
		e := shop
		e.Content.MaxSteps = maxSteps
		e.Model, _ = calling(t, slices.Repeat([]domain.ToolCall{call("load_skill", `{"name":"returns"}`, "")}, 15)...)
		l := e.loop(dataset.Case{Input: "Hello"})
		r, err := l.run(t.Context(), client)
		if err != nil || r.bill.Calls != want || len(r.ToolCalls) != want || r.bill.Cost > l.quote().Ceiling {
			t.Fatalf("max_steps %d: got %+v, %v", maxSteps, r, err)
		}
		if last := r.ToolCalls[want-1]; last.Result != "" {
			t.Errorf("max_steps %d: it ran a call whose result the model would never see", maxSteps)
		}
	}
}
