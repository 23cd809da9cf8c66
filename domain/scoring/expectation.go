package scoring

import (
	"encoding/json"

	"pawl/domain"
)

// Mode says how an answer is matched with the acceptable ones.
type Mode string

// The ways of matching.
const (
	Auto     Mode = "auto"
	Equals   Mode = "equals"
	Contains Mode = "contains"
	Judge    Mode = "judge"
)

// Modes lists every Mode.
var Modes = []Mode{Auto, Equals, Contains, Judge}

// Expectation is what a good answer to one case must satisfy.
type Expectation struct {
	Expected       Acceptable        `json:"expected,omitempty"`
	CounterExample string            `json:"counter_example,omitempty" doc:"An answer known to be bad"`
	KeyPoints      []string          `json:"key_points,omitempty"`
	Rules          []Rule            `json:"rules,omitempty"`
	Criteria       []string          `json:"criteria,omitempty" doc:"What a judge holds the answer to"`
	ToolCalls      []domain.ToolCall `json:"tool_calls,omitempty" doc:"Calls that the answer must make"`
}

// Gradable reports whether any quality scorer applies.
func (e Expectation) Gradable() bool {
	return len(e.Expected)+len(e.CounterExample)+len(e.KeyPoints)+len(e.Rules)+len(e.Criteria)+len(e.ToolCalls) > 0
}

// Acceptable lists the answers that count as right. In JSON, a lone one is a plain string.
type Acceptable []string

// MarshalJSON writes a string for one answer and a list for several.
func (a Acceptable) MarshalJSON() ([]byte, error) {
	if len(a) == 1 {
		return json.Marshal(a[0])
	}
	return json.Marshal([]string(a))
}

// UnmarshalJSON reads a string or a list of strings.
func (a *Acceptable) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(a))
	}
	*a = make(Acceptable, 1)
	return json.Unmarshal(data, &(*a)[0])
}

// Rule is a test of an answer that needs no model.
type Rule struct {
	Type  string `json:"type" enum:"equals,contains,not_contains,regex,is_json,json_schema,json_field,min_length,max_length,max_cost_usd,max_latency_ms"`
	Value string `json:"value,omitempty"`
	Field string `json:"field,omitempty" doc:"For json_field: a dotted path"`
}
