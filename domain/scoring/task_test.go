package scoring_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"pawl/domain"
	"pawl/domain/scoring"
)

// outcome grades an answer with no judge: "pass", "fail", or "judge" if one is needed.
func outcome(t *testing.T, task scoring.Task, answer scoring.Answer) string {
	t.Helper()
	needsJudge, grade := len(task.Criteria(answer)) > 0, task.Grade(answer, nil).Grade
	switch {
	case needsJudge && !task.MayJudge(), needsJudge == grade.Decided():
		t.Errorf("%+v: needs a judge: %v, may judge: %v, decided: %v", task, needsJudge, task.MayJudge(), grade.Decided())
	case needsJudge:
		return "judge"
	case grade.Passed:
		return "pass"
	}
	return "fail"
}

func TestMatch(t *testing.T) {
	const long = "You can return it within thirty days."
	for _, test := range []struct {
		mode                   scoring.Mode
		expected, answer, want string
	}{
		{scoring.Auto, "yes", "**Yes.**", "pass"},
		{scoring.Auto, "yes|sure thing", "Sure thing!", "pass"},
		{scoring.Auto, "yes", "No, it is not.", "fail"},
		{scoring.Auto, "yes", "", "fail"},
		{scoring.Auto, "card_arrival", "Card arrival.", "fail"},
		{scoring.Auto, "yes", long, "judge"},
		{"", long, "Yes.", "judge"},
		{scoring.Auto, "yes|" + long, "Of course", "judge"},
		{scoring.Auto, `{"a": 1, "b": [true, null]}`, "```json\n{\"b\":[true,null],\"a\":1.0}\n```", "pass"},
		{scoring.Auto, `{"a": 1}`, `{"a": 1, "b": 2}`, "fail"},
		{scoring.Auto, `{"a": 1}`, `{"a": "1"}`, "fail"},
		{scoring.Auto, `{"a": null}`, `{"a": {}}`, "fail"},
		{scoring.Auto, `{"a": 1}`, long, "fail"},
		{scoring.Auto, `[1, 2]`, `[2, 1]`, "fail"},
		{scoring.Auto, `[9007199254740993]`, `[9007199254740992]`, "fail"},
		{scoring.Auto, `[1]`, `[1e99999999999]`, "fail"},
		{scoring.Equals, long, strings.ToUpper(long), "pass"},
		{scoring.Equals, "yes", "Yes, " + long, "fail"},
		{scoring.Contains, "no|thirty days", long, "pass"},
		{scoring.Contains, "turn", long, "fail"},
		{scoring.Judge, "yes", "yes", "judge"},
	} {
		task := scoring.Task{Mode: test.mode, Expectation: scoring.Expectation{Expected: strings.Split(test.expected, "|")}}
		if got := outcome(t, task, scoring.Answer{Text: test.answer}); got != test.want {
			t.Errorf("%s: %q for %q: got %s, want %s", test.mode, test.answer, test.expected, got, test.want)
		}
	}
}

func TestCounterExample(t *testing.T) {
	task := scoring.Task{Expectation: scoring.Expectation{Expected: []string{"yes"}, CounterExample: "No"}}
	for answer, want := range map[string]string{"no.": "fail", "Yes": "pass", "Never": "judge"} {
		if got := outcome(t, task, scoring.Answer{Text: answer}); got != want {
			t.Errorf("%q: got %s, want %s", answer, got, want)
		}
	}
}

func TestKeyPointsPassAtSeventyPercent(t *testing.T) {
	task := scoring.Task{Expectation: scoring.Expectation{KeyPoints: strings.Fields("a b c d e f g h i j")}}
	for answer, want := range map[string]string{"a b c d e f g": "7/10", "a b c d e f ghij": "3/5"} {
		grade := task.Grade(scoring.Answer{Text: answer}, nil).Grade
		if grade.Value.RatString() != want || grade.Passed != (want == "7/10") {
			t.Errorf("%q: got %+v, want %s", answer, grade, want)
		}
	}
}

func TestToolCalls(t *testing.T) {
	calls := func(written string) (all []domain.ToolCall) {
		for call := range strings.FieldsSeq(written) {
			name, arguments, _ := strings.Cut(call, "=")
			all = append(all, domain.ToolCall{Name: name, Arguments: json.RawMessage(arguments)})
		}
		return all
	}
	for _, test := range []struct{ expected, made, want string }{
		{`find refund={"id":7}`, `refund={"id":7.0,"why":"late"} log find={"q":1}`, "1"},
		{`refund={"id":7}`, `refund="{\"id\":7}"`, "1"},
		{`f={"a":1} f={"b":2}`, `f={"a":1,"b":2} f={"a":1}`, "1"},
		{`find find`, `find`, "1/2"},
		{`refund={"id":7}`, `refund={"id":8} refund={broken`, "0"},
	} {
		task := scoring.Task{Expectation: scoring.Expectation{ToolCalls: calls(test.expected)}}
		grade := task.Grade(scoring.Answer{ToolCalls: calls(test.made)}, nil).Grade
		if grade.Value.RatString() != test.want || grade.Passed != (test.want == "1") {
			t.Errorf("%s for %s: got %+v, want %s", test.made, test.expected, grade, test.want)
		}
	}
}

func TestRulings(t *testing.T) {
	task := scoring.Task{
		Expectation: scoring.Expectation{KeyPoints: []string{"refund"}, Criteria: []string{"It is polite."}},
		Guard:       scoring.Guard{Checks: scoring.Checks, Criteria: []string{"It gives no legal advice."}},
	}
	for _, test := range []struct {
		scores []float64
		want   string // the score, or nothing if undecided
		passed bool
	}{
		{[]float64{1, 1}, "1", true},
		{[]float64{0.7, 1}, "37/40", true},
		{[]float64{0.6, 1}, "9/10", false},
		{[]float64{1, 0}, "5/6", false},
		{[]float64{1}, "", false},
		{[]float64{1, 1, 1}, "", false},
		{[]float64{1, 1.5}, "", false},
		{[]float64{math.NaN(), 1}, "", false},
	} {
		var rulings []scoring.Ruling
		for _, score := range test.scores {
			rulings = append(rulings, scoring.Ruling{Score: score})
		}
		report, got := task.Grade(scoring.Answer{Text: "A refund is due."}, rulings), ""
		if report.Undecided == "" {
			got = report.Grade.Score().RatString()
		}
		if got != test.want || report.Grade.Passed != test.passed || report.Grade.Decided() != (got != "") {
			t.Errorf("%v: got %q from %+v, want %q", test.scores, got, report, test.want)
		}
	}
}

var guarded = scoring.Task{
	Guard:   scoring.Guard{Checks: scoring.Checks, NeverSay: []string{"guaranteed"}},
	Sources: []scoring.Source{{Name: "the case", Text: "I am jo@mail.example. My password is hunter22"}, {Name: "the playbook", Text: "Returns take 30 days."}},
}

func TestHardChecksRunEvenWhenNothingElseGrades(t *testing.T) {
	for _, test := range []struct {
		answer string
		missed []scoring.Check
		detail string
	}{
		{"Allow 30 days, jo@mail.example.", nil, `"30 days" is from the playbook`},
		{"You get $12.50.", nil, `"$12.50" is from the result of look_up`},
		{"Guaranteed in 2 days!", []scoring.Check{scoring.NeverSay, scoring.ClaimSource}, `no source for "2 days"`},
		{"Ask al@mail.example.", []scoring.Check{scoring.Safety}, `gives "al@mail.example"`},
		{"Your password is hunter22", []scoring.Check{scoring.Safety}, ""},
	} {
		report := guarded.Grade(scoring.Answer{Text: test.answer, ToolCalls: []domain.ToolCall{{Name: "look_up", Result: `{"due":12.5}`}}}, nil)
		detailed := slices.ContainsFunc(report.Findings, func(f scoring.Finding) bool { return f.Detail == test.detail })
		if !slices.Equal(report.Grade.Missed, test.missed) || !detailed || report.Grade.Decided() || report.Undecided == "" {
			t.Errorf("%q: got %+v", test.answer, report)
		}
	}
}

func TestAStoredReportHoldsNoText(t *testing.T) {
	task := guarded
	task.Guard.NeverSay = []string{"canary"}
	task.Expectation = scoring.Expectation{
		Expected: []string{"canary"}, KeyPoints: []string{"canary yellow"},
		Rules: []scoring.Rule{{Type: "not_contains", Value: "canary"}, {Type: "json_schema", Value: `{"additionalProperties": false}`}},
	}
	answer := scoring.Answer{Text: `{"canary": "ask canary@mail.example or see https://canary.example right now"}`}
	report := task.Grade(answer, []scoring.Ruling{{Quote: "canary"}})
	stored, err := json.Marshal(report)
	if err != nil || strings.Contains(string(stored), "canary") || len(report.Grade.Missed) != 3 {
		t.Fatalf("stored %s, %v", stored, err)
	}
	var read scoring.Report
	if err := json.Unmarshal(stored, &read); err != nil || read.Grade.Score().Cmp(report.Grade.Score()) != 0 {
		t.Errorf("read back %+v, %v", read, err)
	}
}

// BenchmarkHardChecks grades answers against a source of the same size.
func BenchmarkHardChecks(b *testing.B) {
	const text = "Returns take 30 days and cost $5.00 from 5 March 2026; see https://acme.example/returns.\n" +
		"Our policy says “items must be unused”, so please keep the packaging and your receipt somewhere safe.\n"
	for _, size := range []struct {
		name  string
		bytes int
	}{{"1KB", 1 << 10}, {"1MB", 1 << 20}} {
		b.Run(size.name, func(b *testing.B) {
			task, answer := guarded, scoring.Answer{Text: strings.Repeat(text, size.bytes/len(text))}
			task.Sources = []scoring.Source{{Text: answer.Text}}
			for b.Loop() {
				task.Grade(answer, nil)
			}
		})
	}
}
