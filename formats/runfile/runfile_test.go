package runfile_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/formats/runfile"
)

func read(t *testing.T, text string, options runfile.Options) runfile.Reading {
	t.Helper()
	reading, err := runfile.Read([]byte(text), options)
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return reading
}

func export(t *testing.T, runs []run.Run) string {
	t.Helper()
	var text bytes.Buffer
	for _, r := range runs {
		if err := json.NewEncoder(&text).Encode(r); err != nil {
			t.Fatal(err)
		}
	}
	return strings.TrimSpace(text.String())
}

// column is a file with one more column than the input and the output.
func column(name string, cells ...string) string {
	return "input;output;" + name + "\nx;y;" + strings.Join(cells, "\nx;y;")
}

const exported = `{"id":"007","playbook":"p","version":3,"input":[{"role":"user","content":[{"type":"text","text":"x"}]}],` +
	`"vars":{"a":null,"input":{"b":[1.10]},"n":9007199254740993},"output":"","tool_calls":[{"name":"f","arguments":{"n":1.0},"result":"r"}],` +
	`"skills":["s"],"context_files":["c"],"status":"succeeded","tokens":{"input":2,"estimated":true},"cost_usd":0.000000000001,"latency_ms":1.5,` +
	`"at":"2026-01-31T14:30:00.123456789+05:30","person":" a ","conversation":"c","engine":"e","source":"test_panel","rating":"down","comment":"1\r\n2","outcome":"win"}` + "\n" +
	`{"playbook":"p","input":"[{\"role\":\"user\"}]","status":"over_budget","cost_usd":0,"at":"2026-02-01T00:00:00Z"}`

var shapes = []struct {
	name, text string
	options    runfile.Options
	want, note string
}{
	{name: "export", text: exported, want: exported},
	{name: "export without outputs", text: `{"playbook":"p","input":"","status":"failed"}`, want: `{"playbook":"p","input":"","status":"failed"}`, note: "--rating"},
	{name: "erased", text: `{"playbook":"p","input":null,"erased":true}` + "\n" + `{"playbook":"p","input":"x","output":"y","rating":"up","erased":false}`,
		want: `{"playbook":"p","input":"x","output":"y","rating":"up"}`, note: "line 1: skipped"},
	{name: "common names", text: "Week 5\nQuestion,Bot Response,Thumbs,Feedback,User,Session ID,Channel,Prompt Version,Order No\nx,y,down,rude,u,s,web,v2,007",
		want: `{"playbook":"","version":2,"input":"x","vars":{"Order_No":"007"},"output":"y","person":"u","conversation":"s","engine":"web","rating":"down","comment":"rude"}`, note: "title"},
	{name: "named columns", text: "input,Said,answer,Got,stars\n1,x,2,y,yes", options: runfile.Options{Input: "said", Output: "got", Rating: "Stars"},
		want: `{"playbook":"","input":"x","vars":{"answer":"2","input":"1"},"output":"y","rating":"up"}`},
	{name: "messages in a cell", text: "messages,reply,rating\n[{\"role\": \"user\", \"content\": \"x\"}],y,\n[1, 2],,",
		want: `{"playbook":"","input":[{"role":"user","content":"x"}],"output":"y"}` + "\n" + `{"playbook":"","input":"[1, 2]","output":""}`, note: "line 3: the output is blank"},
	{name: "LangSmith", text: `{"inputs": {"question": "x", "n": [1]}, "outputs": {"answer": "y"}, "rating": 0}`,
		want: `{"playbook":"","input":"x","vars":{"n":[1]},"output":"y","rating":"down"}`},
}

func TestShapes(t *testing.T) {
	for _, test := range shapes {
		t.Run(test.name, func(t *testing.T) {
			reading := read(t, test.text, test.options)
			if got := export(t, reading.Runs); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if notes := strings.Join(reading.Notes, "\n"); !strings.Contains(notes, test.note) || (notes == "") != (test.note == "") {
				t.Errorf("notes = %q, want %q", notes, test.note)
			}
			if reading.Dated != (test.text == exported) {
				t.Errorf("dated = %v", reading.Dated)
			}
		})
	}
}

func TestRatings(t *testing.T) {
	for want, spellings := range map[run.Rating][]string{
		run.Up:   {"UP", "1", "+1", "1.0", "True", "like", "Yes", "positive", "thumbs_up", "Thumbs up", "👍", "👍🏿", "👍\uFE0F"},
		run.Down: {"down", "0", "-1", "−1", "FALSE", "dislike", "no", "Negative", "thumbs-down", "👎", "👎🏻"},
		"":       {"", " ", "N/A"},
	} {
		for _, spelling := range spellings {
			if got := read(t, column("rating", spelling), runfile.Options{}).Runs[0].Rating; got != want {
				t.Errorf("%q is %q, want %q", spelling, got, want)
			}
		}
	}
}

func TestDates(t *testing.T) {
	for want, columns := range map[string][]string{
		"2026-02-01T00:00:00Z": {"2026-02-01", "2026/2/1", "20260201", "1 Feb 2026", "February 1st, 2026", "01-Feb-26", "Sunday, 1 February 2026", "46054",
			"01/02/2026|13/02/2026", "2/1/26|2/13/26", "1.2.2026|31.1.2026"},
		"2026-02-01T18:00:00Z": {"2026-02-01T19:00:00+01:00", "2026-02-01 18:00", "2026-02-01T18:00:00", "2026-02-01 13:00:00-05", "2026-02-01 18:00:00 UTC",
			"2026-02-01 23:30:00 +0530", "Feb 1, 2026 at 6:00\u202Fpm", "Sun, 01 Feb 2026 18:00:00 GMT", "Sun Feb 01 2026 19:00:00 GMT+0100 (CET)",
			"1769968800", "1769968800000", "46054.75", "2/1/2026 6:00:00 PM|1/31/2026 1:00:00 AM"},
		"2026-10-02T18:00:00.25Z": {"2026-10-02 18:00:00,250", "2 Oct 2026 18:00:00.25", "1790964000.25", "1790964000250"},
		"2026-08-08T00:00:00Z":    {"08/08/2026", "8th August 2026"},
	} {
		for _, cells := range columns {
			reading := read(t, column("Created At", strings.Split(cells, "|")...), runfile.Options{})
			if got := reading.Runs[0].At.UTC().Format(time.RFC3339Nano); got != want || !reading.Dated {
				t.Errorf("%q is %s, want %s", cells, got, want)
			}
		}
	}
}

func TestWorkbook(t *testing.T) {
	book, at := excelize.NewFile(), time.Date(2026, 2, 1, 9, 30, 59, 0, time.UTC)
	_ = book.SetSheetRow("Sheet1", "A2", &[]any{"Date", "Question", "Answer", "Helpful"})
	_ = book.SetSheetRow("Sheet1", "A3", &[]any{at, "x", 7, false})
	saved, _ := book.WriteToBuffer()
	want := runfile.Reading{
		Runs: []run.Run{{Input: run.Text("x"), Output: new("7"), At: at, Rating: run.Down}}, Lines: []int{3}, Dated: true,
		Format: "xlsx", Columns: map[string]string{"at": "Date", "input": "Question", "output": "Answer", "rating": "Helpful"},
	}
	if diff := cmp.Diff(want, read(t, saved.String(), runfile.Options{})); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		text, code, cause string
		line              int
	}{
		{column("rating", "1", "4"), "ambiguous_rating", "1-5", 3},
		{column("rating", "1", "0", "-1"), "ambiguous_rating", "both 0 and -1", 4},
		{column("rating", "👍👎"), "invalid_row", "up or down", 2},
		{column("date", "05/05/2026", "01/02/2026"), "ambiguous_date", "day or the month", 3},
		{column("date", "13/02/2026", "02/13/2026"), "ambiguous_date", "line 2", 3},
		{column("date", "2026-02-30"), "invalid_row", "a date", 2},
		{column("date", "2026-02-01 10:00 CST"), "invalid_row", "a date", 2},
		{column("date", "2026-02-01 25:00"), "invalid_row", "a date", 2},
		{column("date", "", "2026-02-01"), "invalid_row", "other rows have a date", 2},
		{column("version", "1.5"), "invalid_row", "number of a version", 2},
		{column("status", "open"), "invalid_row", "rename the column", 2},
		{column("tokens", `{"prompt": 1}`), "invalid_row", "JSON", 2},
		{column("latency_ms", "NaN"), "invalid_row", "milliseconds", 2},
		{"input,output\n,y", "invalid_row", "needs an input", 2},
		{`{"input": null, "erased": true}`, "no_rows", "erased", 0},
	} {
		_, err := runfile.Read([]byte(test.text), runfile.Options{})
		if got := domain.Refusal(err); got == nil || got.Code != test.code || got.Line != test.line || !strings.Contains(got.Message, test.cause) {
			t.Errorf("%q: got %#v", test.text, err)
		}
	}
}

func TestAsksWhenItCannotTell(t *testing.T) {
	for header, options := range map[string]runfile.Options{
		"said,answer": {}, "question,got": {}, "question,reply,response": {}, "input,output": {Rating: "stars"},
	} {
		_, err := runfile.Read([]byte(header+"\nx,y"), options)
		got := domain.Refusal(err)
		if got == nil || got.Code != "columns_unknown" || !strings.Contains(got.Message, "--output") || !cmp.Equal(got.Details, any(strings.Split(header, ","))) {
			t.Errorf("%s: got %#v", header, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape.text)
	}
	f.Add(column("date", "13/02/2026 6:00 pm +01", "46054.5", "Feb 1st, 2026"))
	f.Fuzz(func(t *testing.T, text string) {
		reading, err := runfile.Read([]byte(text), runfile.Options{})
		if err != nil {
			if domain.Refusal(err) == nil {
				t.Fatalf("%#v is not a refusal", err)
			}
			return
		}
		first := export(t, reading.Runs)
		if again := export(t, read(t, first, runfile.Options{}).Runs); again != first {
			t.Errorf("got  %s\nwant %s", again, first)
		}
	})
}
