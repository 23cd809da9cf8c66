package llm

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pawl/domain"
	"pawl/domain/model"
)

func wantJSON(t *testing.T, got, want string) {
	t.Helper()
	var gotValue, wantValue any
	if err := json.Unmarshal([]byte(got), &gotValue); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(want), &wantValue); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wantValue, gotValue); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsSent(t *testing.T) {
	r := newRig(t, says("hello"))
	r.mustChat(t, Request{Messages: []domain.Message{{Role: "user"}}, ParallelToolCalls: new(true)})
	r.mustChat(t, Request{
		Messages:    []domain.Message{{Role: "system", Content: "Be brief."}, {Role: "user", Content: "Hi"}},
		Tools:       []Tool{{Name: "now", Description: "The time"}, {Name: "find", Parameters: map[string]any{"type": "object"}}},
		Temperature: new(0.0), TopP: new(0.9), MaxTokens: 50, ParallelToolCalls: new(false),
	})

	wantJSON(t, r.received()[0], `{"model": "small", "stream": false, "max_tokens": 4096, "messages": [{"role": "user", "content": " "}]}`)
	wantJSON(t, r.received()[1], `{
		"model": "small", "stream": false, "max_tokens": 50, "temperature": 0, "top_p": 0.9, "parallel_tool_calls": false,
		"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}],
		"tools": [
			{"type": "function", "function": {"name": "now", "description": "The time", "parameters": {"type": "object", "properties": {}}}},
			{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}
		]}`)
}

func TestARequestThatIsNotJSONIsNotSent(t *testing.T) {
	r := newRig(t)
	for _, request := range []Request{{Temperature: new(math.NaN())}, {Tools: []Tool{{Parameters: map[string]any{"x": math.Inf(1)}}}}} {
		reply, err := r.chat(request)
		wantError(t, err, CodeRefused, "JSON")
		wantBill(t, reply.Bill, model.Bill{})
	}
}

func TestCeilingCoversATokenForEveryByteSent(t *testing.T) {
	r := newRig(t, says(validVerdict))
	request := Request{
		Messages:  []domain.Message{{Role: "user", Content: strings.Repeat("鶴", 5000)}},
		Tools:     []Tool{{Name: "find", Description: strings.Repeat("x", 9000)}},
		MaxTokens: 100,
	}
	if _, _, err := Ask[verdict](t.Context(), r.Client, r.profile, request); err != nil {
		t.Fatal(err)
	}
	worst := testPrice.Cost(model.Usage{Input: len(r.received()[0]), Output: 100})
	if quote := request.Quote(testPrice); quote.Calls != 1 || quote.Likely <= 0 || quote.Likely >= worst || quote.Ceiling < worst {
		t.Errorf("quote = %+v, and the worst bill is %d", quote, worst)
	}
}
