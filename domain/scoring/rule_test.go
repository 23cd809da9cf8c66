package scoring_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/scoring"
)

func TestRules(t *testing.T) {
	const schema = `{"required": ["id"], "properties": {"id": {"$ref": "#/$defs/id"}}, "$defs": {"id": {"type": "integer"}}}`
	for _, test := range []struct {
		rule           scoring.Rule
		passes, breaks string
	}{
		{scoring.Rule{Type: "equals", Value: "yes"}, "Yes.", "yes and no"},
		{scoring.Rule{Type: "contains", Value: "no"}, "No, sorry", "I know"},
		{scoring.Rule{Type: "not_contains", Value: "no"}, "I know", "No, sorry"},
		{scoring.Rule{Type: "regex", Value: `^[A-Z]\d+$`}, "A12", "a12"},
		{scoring.Rule{Type: "is_json"}, ` {"a": 1} `, "```json\n{}\n```"},
		{scoring.Rule{Type: "is_json"}, `[]`, `{} and more`},
		{scoring.Rule{Type: "json_schema", Value: schema}, "```json\n{\"id\": 7}\n```", `{"id": "7"}`},
		{scoring.Rule{Type: "json_field", Field: "items.1.id", Value: "7"}, `{"items": [{}, {"id": 7.0}]}`, `{"items": [{"id": 7}]}`},
		{scoring.Rule{Type: "json_field", Field: "mood", Value: "calm"}, `{"mood": "Calm"}`, `{"mood": "cross"}`},
		{scoring.Rule{Type: "json_field", Field: "mood"}, `{"mood": null}`, `mood`},
		{scoring.Rule{Type: "min_length", Value: "3"}, "née", "né "},
		{scoring.Rule{Type: "max_length", Value: "3"}, "née", "nées"},
	} {
		task := scoring.Task{Expectation: scoring.Expectation{Rules: []scoring.Rule{test.rule}}}
		for answer, want := range map[string]string{test.passes: "pass", test.breaks: "fail"} {
			if got := outcome(t, task, scoring.Answer{Text: answer}); got != want {
				t.Errorf("%+v on %q: got %s", test.rule, answer, got)
			}
		}
	}
}

func TestCostAndLatencyRules(t *testing.T) {
	task := scoring.Task{Expectation: scoring.Expectation{Rules: []scoring.Rule{
		{Type: "max_cost_usd", Value: "0.01"}, {Type: "max_latency_ms", Value: "1000"},
	}}}
	for want, answer := range map[string]scoring.Answer{
		"1":   {Cost: domain.Dollar / 100, Latency: time.Second},
		"1/2": {Cost: domain.Dollar/100 + 1},
		"0":   {Cost: domain.Dollar, Latency: time.Second + 1},
	} {
		if got := task.Grade(answer, nil).Grade.Value.RatString(); got != want {
			t.Errorf("%+v: got %s, want %s", answer, got, want)
		}
	}
}

func TestABadRuleIsRefusedAndNeverGrades(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, rule := range []scoring.Rule{
		{Type: "javascript", Value: "true"},
		{Type: "contains", Value: " "},
		{Type: "regex", Value: "(?=a)"},
		{Type: "json_schema", Value: "{"},
		{Type: "json_schema", Value: `{"type": "number-ish"}`},
		{Type: "json_schema", Value: `{"$ref": "file://` + filepath.ToSlash(file) + `"}`},
		{Type: "json_schema", Value: `{"$schema": "file://` + filepath.ToSlash(file) + `"}`},
		{Type: "json_field", Value: "7"},
		{Type: "max_length", Value: "-1"},
		{Type: "max_cost_usd", Value: "cheap"},
		{Type: "max_latency_ms", Value: "NaN"},
	} {
		e := scoring.Expectation{Rules: []scoring.Rule{rule}}
		if refusal := domain.Refusal(e.Validate()); refusal == nil || refusal.Field != "rules" {
			t.Errorf("%+v: got %v", rule, refusal)
		}
		if report := (scoring.Task{Expectation: e}).Grade(scoring.Answer{Text: "{}"}, nil); report.Grade.Decided() {
			t.Errorf("%+v gave %+v", rule, report)
		}
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for field, e := range map[string]scoring.Expectation{
		"key_points": {KeyPoints: []string{"a", ""}},
		"criteria":   {Criteria: []string{" "}},
		"tool_calls": {ToolCalls: []domain.ToolCall{{Name: "find", Arguments: json.RawMessage(`[1]`)}}},
	} {
		if refusal := domain.Refusal(e.Validate()); refusal == nil || refusal.Field != field {
			t.Errorf("%s: got %v", field, refusal)
		}
	}
}

func FuzzAValidRuleAlwaysGrades(f *testing.F) {
	f.Add("json_schema", `{"items": {"multipleOf": 0.5, "$ref": "#"}}`, "[1e999, [2]]")
	f.Add("json_field", "0", `{"0": [0e-0]}`)
	f.Add("equals", `{"a": [1.0]}`, "```json\n{\"a\": [1]}```")
	f.Fuzz(func(t *testing.T, kind, value, answer string) {
		task := guarded
		task.Expectation.Rules = []scoring.Rule{{Type: kind, Value: value, Field: value}}
		valid := task.Expectation.Validate() == nil
		if report := task.Grade(scoring.Answer{Text: answer}, nil); report.Grade.Decided() != valid {
			t.Errorf("valid: %v, but got %+v", valid, report)
		}
	})
}
