package llm

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pawl/domain"
	"pawl/domain/model"
)

func TestUsage(t *testing.T) {
	for reported, want := range map[string]model.Usage{
		`{"prompt_tokens":10,"completion_tokens":2,"total_tokens":12}`: {Input: 10, Output: 2},
		`{"prompt_tokens":10,"completion_tokens":2,"total_tokens":50}`: {Input: 10, Output: 40},
		`{"prompt_tokens":10,"prompt_tokens_details":{"cached_tokens":8},
		  "completion_tokens":7,"completion_tokens_details":{"reasoning_tokens":5}}`: {Input: 10, Cached: 8, Output: 7, Reasoning: 5},
		`{"prompt_tokens":10}`:                        {Input: 10, Output: 3, Estimated: true},
		`{"prompt_tokens":-1,"completion_tokens":-1}`: {Input: 9, Output: 3, Estimated: true},
		`null`: {Input: 9, Output: 3, Estimated: true},
	} {
		r := newRig(t, responds(http.StatusOK, `{"choices":[{"message":{"content":"twelve bytes"}}],"usage":`+reported+`}`))
		reply := r.mustChat(t, question)
		if reply.Usage != want {
			t.Errorf("%s was read as %+v, want %+v", reported, reply.Usage, want)
		}
		wantBill(t, reply.Bill, model.Bill{Calls: 1, Cost: testPrice.Cost(want), Estimated: want.Estimated})
	}
}

func TestText(t *testing.T) {
	for message, want := range map[string]string{
		`{"content":" as it is\n"}`:                        " as it is\n",
		`{"content":"\n<think>hmm</think>\n\nYes."}`:       "Yes.",
		`{"content":"<think>hmm, and"}`:                    "",
		`{"content":"Write <think>so</think>."}`:           "Write <think>so</think>.",
		`{"content":"Yes.","reasoning_content":"hmm"}`:     "Yes.",
		`{"content":null,"refusal":"I can't."}`:            "I can't.",
		`{"content":[{"type":"text","text":"In parts."}]}`: "In parts.",
	} {
		r := newRig(t, responds(http.StatusOK, `{"choices":[{"message":`+message+`}]}`))
		if got := r.mustChat(t, question).Text; got != want {
			t.Errorf("%s was read as %q, want %q", message, got, want)
		}
	}
}

func TestToolCallsCanAlwaysBeStored(t *testing.T) {
	r := newRig(t, responds(http.StatusOK, `{"choices":[{"message":{"tool_calls":[
		{"function":{"name":"find","arguments":"{\"id\":1}"}},
		{"function":{"name":"find","arguments":"{id"}},
		{"function":{"name":"now"}}]}}]}`))
	want := []domain.ToolCall{
		{Name: "find", Arguments: json.RawMessage(`{"id":1}`)},
		{Name: "find", Arguments: json.RawMessage(`"{id"`)},
		{Name: "now"},
	}
	if diff := cmp.Diff(want, r.mustChat(t, question).ToolCalls); diff != "" {
		t.Error(diff)
	}
}

func TestACutOffReplyIsMarked(t *testing.T) {
	reply := newRig(t, finishes("length", "Half an")).mustChat(t, question)
	if !reply.CutOff || reply.Text != "Half an" || reply.Latency <= 0 {
		t.Errorf("reply = %+v", reply)
	}
}

func TestAnAbandonedReplyIsBilledButIsNoAnswer(t *testing.T) {
	for reason, code := range map[string]string{"content_filter": CodeFiltered, "error": CodeNoAnswer} {
		reply, err := newRig(t, finishes(reason, "secret")).chat(question)
		wantError(t, err, code, "")
		wantBill(t, reply.Bill, usualBill)
	}
}
