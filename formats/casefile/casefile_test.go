package casefile_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/scoring"
	"pawl/formats/casefile"
)

func export(t *testing.T, cases ...dataset.Case) string {
	t.Helper()
	var text strings.Builder
	if err := casefile.Write(&text, cases); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

var shapes = []struct {
	name, text string
	options    casefile.Options
	want, note string
}{
	{name: "any letter case", text: "QUESTION ,Expected Answer,Shop\nx,007,Acme", want: `{"input":"x","vars":{"Shop":"Acme"},"expected":"007"}`},
	{name: "variable names", text: "input,expected,Order ID,a-b,a_b\nx,y,1,2,3", want: `{"input":"x","vars":{"Order_ID":"1","a-b":"2","a_b":"3"},"expected":"y"}`},
	{name: "labelled text", text: "text,category\nx,card", want: `{"input":"x","expected":"card"}`},
	{name: "a question's topic", text: "question,intent\nx,chat", want: `{"input":"x","vars":{"intent":"chat"}}`, note: "name it with --expected"},
	{name: "named columns", text: "input,expected,Said,Meant\n1,2,x,y", options: casefile.Options{Input: "said", Expected: "Meant"},
		want: `{"input":"x","vars":{"expected":"2","input":"1"},"expected":"y"}`},
	{name: "named columns under a title", text: "Survey\nSaid;Meant\nx;y", options: casefile.Options{Input: "Said", Expected: "Meant"},
		want: `{"input":"x","expected":"y"}`, note: "line 1: skipped as a title"},
	{name: "blank cells", text: "question,answer,shop\nx,,", want: `{"input":"x"}`, note: "line 2: no expected answer"},
	{name: "own fields", text: "input,Key Points,tags,must_pass,split,note,criteria\nx,\"$1,000; 30 days\",\"a, b\",Yes,Test,n,\"Kind; brief\"",
		want: `{"input":"x","key_points":["$1,000","30 days"],"criteria":["Kind; brief"],"tags":["a","b"],"note":"n","must_pass":true,"split":"holdout"}`},
	{name: "JSON in cells", text: "input,expected,tags,rules\n{\"a\": 1, \"b\": 2},[\"x\", \"y\"],[\"a;b\"],[{\"type\": \"max_length\", \"value\": 9}]",
		want: `{"input":"{\"a\": 1, \"b\": 2}","expected":"[\"x\", \"y\"]","rules":[{"type":"max_length","value":"9"}],"tags":["a;b"]}`},
	{name: "JSON numbers", text: `{"input": 1.10, "expected": [9007199254740993, true], "vars": {"n": 1.0}, "tags": [7]}`,
		want: `{"input":"1.10","vars":{"n":"1.0"},"expected":["9007199254740993","true"],"tags":["7"]}`},
	{name: "expected JSON", text: `{"input": "x", "expected": {"text": "a", "n": 1.0}}`, want: `{"input":"x","expected":"{\"text\":\"a\",\"n\":1.0}"}`},
	{name: "keys in mixed case", text: `{"q": "x", "answer": "1"}` + "\n" + `{"Q": "y", "Answer": "2"}`,
		want: `{"input":"x","expected":"1"}` + "\n" + `{"input":"y","expected":"2"}`},
	{name: "fields", text: `[{"fields": {"input": "x", "shop": "s"}, "answer": "y"}]`, want: `{"input":"x","vars":{"shop":"s"},"expected":"y"}`},
	{name: "chat history", text: `{"question": "x", "answer": "y", "chat_history": [{"role": "user", "content": "hi"}]}` + "\n" + `{"question": "x", "answer": "y", "chat_history": []}`,
		want: `{"input":"x","history":[{"role":"user","content":"hi"}],"expected":"y"}` + "\n" + `{"input":"x","expected":"y"}`},
	{name: "other history", text: "question,answer,chat_history\nx,y,none", want: `{"input":"x","vars":{"chat_history":"none"},"expected":"y"}`},

	{name: "OpenAI evals", text: `{"input": [{"role": "system", "content": "s"}, {"role": "user", "content": "x"}], "ideal": ["a", "b"]}`,
		want: `{"input":"x","expected":["a","b"]}`, note: "line 1: system messages are left out"},
	{name: "OpenAI evals without a user", text: `{"input": [{"role": "system", "content": "x"}], "ideal": "a"}`, want: `{"input":"x","expected":"a"}`},
	{name: "fine-tuning", text: `{"messages": [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "ho"}, {"role": "user", "content": [{"type": "text", "text": "x"}, {"type": "image_url"}]}, {"role": "assistant", "content": "y"}]}`,
		want: `{"input":"x","history":[{"role":"user","content":"hi"},{"role":"assistant","content":"ho"}],"expected":"y"}`, note: "not text"},
	{name: "fine-tuning with tools", text: `{"messages": [{"role": "user", "content": "x"}, {"role": "assistant", "content": null, "tool_calls": [{"function": {"name": "f", "arguments": "{\"id\": 1}"}}]}]}`,
		want: `{"input":"x","tool_calls":[{"name":"f","arguments":{"id":1}}]}`},
	{name: "ShareGPT", text: `{"conversations": [{"from": "human", "value": "x"}, {"from": "gpt", "value": "y"}]}`, want: `{"input":"x","expected":"y"}`},
	{name: "LangSmith CSV", text: "input_country,output_capital,output_tokens\nx,y,5", want: `{"input":"x","vars":{"output_tokens":"5"},"expected":"y"}`},
	{name: "LangSmith JSONL", text: `{"inputs": {"question": "x", "shop": "s"}, "outputs": {"answer": "y"}}`, want: `{"input":"x","vars":{"shop":"s"},"expected":"y"}`},
	{name: "LangSmith chat", text: `{"inputs": {"input": [{"type": "human", "data": {"content": "x"}}]}, "outputs": {"output": {"role": "assistant", "content": "y"}}}`,
		want: `{"input":"x","expected":"y"}`},
	{name: "Ragas", text: `{"user_input": "x", "response": "r", "reference": "y"}`, want: `{"input":"x","vars":{"response":"r"},"expected":"y"}`},
	{name: "older Ragas", text: "question,answer,ground_truth\nx,r,y", want: `{"input":"x","vars":{"answer":"r"},"expected":"y"}`},
	{name: "Langfuse", text: `[{"input": {"country": "x"}, "expectedOutput": {"text": "y"}}]`, want: `{"input":"x","expected":"y"}`},
	{name: "a whole object as the input", text: `{"input": {"a": 1, "b": 2}, "expected": "y"}`, options: casefile.Options{Input: "input"},
		want: `{"input":"{\"a\":1,\"b\":2}","expected":"y"}`},

	{name: "promptfoo CSV", text: "body,__expected1,__expected2,__expected3,__expected4,__description\nx,Note: y,grade: Be kind,is-json ,\"contains-any: a.b, c\",d",
		want: `{"input":"x","expected":"Note: y","rules":[{"type":"is_json"},{"type":"regex","value":"a\\.b|c"}],"criteria":["Be kind"],"note":"d"}`},
	{name: "promptfoo JSON", text: `[{"vars": {"query": "x", "name": "n"}, "assert": [{"type": "contains-all", "value": ["a", 1]}, {"type": "cost", "threshold": 0.01}]}]`,
		want: `{"input":"x","vars":{"name":"n"},"rules":[{"type":"contains","value":"a"},{"type":"contains","value":"1"},{"type":"max_cost_usd","value":"0.01"}]}`},
	{name: "promptfoo code", text: "body,__expected\nx,fn:output.ok\ny,python: True\nz,file://check.js",
		want: `{"input":"x"}` + "\n" + `{"input":"y"}` + "\n" + `{"input":"z"}`, note: `line 4: the assertion "file:" is unsupported`},
	{name: "promptfoo's other types", text: "body,__expected\nx,rouge-n(0.5):y", want: `{"input":"x"}`, note: `"rouge-n" is unsupported`},
	{name: "promptfoo's other columns", text: "body,__expected,__prefix\nx,y,p", want: `{"input":"x","expected":"y"}`, note: `"__prefix" is unsupported`},
}

func TestShapes(t *testing.T) {
	for _, test := range shapes {
		t.Run(test.name, func(t *testing.T) {
			reading, err := casefile.Read([]byte(test.text), test.options)
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.TrimSpace(export(t, reading.Cases...)); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if notes := strings.Join(reading.Notes, "\n"); !strings.Contains(notes, test.note) || (notes == "") != (test.note == "") {
				t.Errorf("notes = %q, want %q", notes, test.note)
			}
		})
	}
}

func TestReadingShowsWhatWasUnderstood(t *testing.T) {
	reading, err := casefile.Read([]byte("Shop\tQuestion\tAnswer\ns\t\"x\ny\"\tz\n\ns\t\"x\ny\"\tz\n"), casefile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := json.Marshal(reading)
	if want := `{"format":"tsv","input":"Question","expected":"Answer","variables":["Shop"]}`; string(shown) != want {
		t.Errorf("got %s", shown)
	}
	if diff := cmp.Diff([]int{2, 5}, reading.Lines); diff != "" {
		t.Error(diff)
	}
}

func TestAsksWhenItCannotTell(t *testing.T) {
	for _, test := range []struct {
		header  string
		options casefile.Options
	}{
		{header: "intent,answer_from_user"},
		{header: "question,query"},
		{header: "input_a,input_b"},
		{header: "question,ideal,target"},
		{"question,answer", casefile.Options{Input: "text"}},
		{"question,answer", casefile.Options{Expected: "label"}},
		{"question,answer", casefile.Options{Input: "answer", Expected: "answer"}},
	} {
		_, err := casefile.Read([]byte(test.header+"\nx,y"), test.options)
		got := domain.Refusal(err)
		if got == nil || got.Code != "columns_unknown" || !strings.Contains(got.Message, "--input") || !cmp.Equal(got.Details, any(strings.Split(test.header, ","))) {
			t.Errorf("%+v: got %#v", test, err)
		}
	}
}

func TestBadRows(t *testing.T) {
	const good = `{"input": "x"}` + "\n"
	for _, test := range []struct{ text, field, cause string }{
		{"question,answer\n,y", "question", "is blank"},
		{good + "{}", "input", "is blank"},
		{good + `{"input": " "}`, "input", "is blank"},
		{good + `{"input": "x", "Input": "y"}`, "Input", "second input"},
		{good + `{"input": ["x", "y"]}`, "input", "not of chat messages"},
		{good + `{"input": [{"role": "assistant", "content": "y"}]}`, "input", "no message from the user"},
		{good + `{"input": [{"role": "user", "content": "x"}, {"role": "usr"}]}`, "input", `role is "usr"`},
		{good + `{"input": "x", "rules": [{"kind": "regex"}]}`, "rules", "must be JSON"},
		{good + `{"input": "x", "assert": [1]}`, "assert", "list of assertions"},
		{"input,must_pass\nx,maybe", "must_pass", "true or false"},
		{"input,split\nx,half", "split", "train or holdout"},
		{"input,tags\nx,\"['a', 'b']\"", "tags", "a JSON list"},
	} {
		_, err := casefile.Read([]byte(test.text), casefile.Options{})
		got := domain.Refusal(err)
		if got == nil || got.Code != "invalid_row" || got.Line != 2 || got.Field != test.field || !strings.Contains(got.Message, test.cause) {
			t.Errorf("%q: got %#v", test.text, err)
		}
	}
}

func checkRoundTrip(t *testing.T, cases ...dataset.Case) {
	t.Helper()
	text := export(t, cases...)
	reading, err := casefile.Read([]byte(text), casefile.Options{})
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	if got := export(t, reading.Cases...); got != text {
		t.Errorf("got  %swant %s", got, text)
	}
}

func FuzzWrite(f *testing.F) {
	for _, text := range []string{
		"input", "answer", "007", " a;\r\nb, c ", `["a"]`, `['a']`, `{"text": "a"}`, `[{"role": "user", "content": "a"}]`, "fn:a", "=1+1", "<\x00\u2028>",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.TrimSpace(text) == "" || !utf8.ValidString(text) {
			t.Skip()
		}
		bare := dataset.Case{Input: text, Vars: map[string]string{text: text, "blank": ""}}
		full := dataset.Case{
			Input: text, History: []domain.Message{{Role: "system", Content: text}},
			Tags: []string{text}, Note: text, MustPass: true, Run: text, Split: dataset.Holdout,
			Expected: []string{text}, CounterExample: text, KeyPoints: []string{text}, Criteria: []string{text},
			Rules:     []scoring.Rule{{Type: "json_field", Field: text, Value: text}},
			ToolCalls: []domain.ToolCall{{Name: text, Arguments: json.RawMessage(`{"n":1.10}`), Result: text}},
		}
		checkRoundTrip(t, bare)
		checkRoundTrip(t, full)
		checkRoundTrip(t, bare, full)
	})
}

func FuzzRead(f *testing.F) {
	for _, shape := range shapes {
		f.Add([]byte(shape.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reading, err := casefile.Read(data, casefile.Options{})
		if err != nil {
			if domain.Refusal(err) == nil {
				t.Fatalf("%#v is not a refusal", err)
			}
			return
		}
		if last := reading.Lines[len(reading.Cases)-1]; last > 1+bytes.Count(data, []byte("\n"))+bytes.Count(data, []byte("\r")) {
			t.Errorf("line %d is past the end", last)
		}
		checkRoundTrip(t, reading.Cases...)
	})
}
