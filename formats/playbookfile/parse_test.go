package playbookfile_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/domain/variant"
	"pawl/formats/playbookfile"
)

func withFrontMatter(lines string) string { return "---\n" + lines + "\n---\nBe brief.\n" }

func parse(t *testing.T, text string) (playbookfile.File, []string) {
	t.Helper()
	file, warnings, err := playbookfile.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%.200q): %v", text, err)
	}
	return file, warnings
}

// stored is the JSON of all that the front matter set.
func stored(file playbookfile.File) string {
	data, _ := json.Marshal(struct {
		Name string `json:"name,omitempty"`
		playbook.Content
		playbook.Settings
		Instructions string `json:"instructions,omitempty"`
	}{Name: file.Name, Content: file.Content, Settings: file.Settings})
	return string(data)
}

var layouts = []struct{ name, header, instructions string }{
	{"no front matter", "", "Use {} and {{shop}}, “politely”."},
	{"front matter", "---\nname: a # mine\n---\n", "\nBe brief.\n\n"},
	{"empty front matter", "---\n---\n", "---\nname: b\n---\n"},
	{"only a comment", "---\n# later\n---\n", "x"},
	{"rule in the body", "---\nname: a\n---\n", "One\n\n---\n\nTwo\n"},
	{"rule without front matter", "", "Title\n---\nname: a\n---\n"},
	{"longer rule", "", "-----\nx\n-----\n"},
	{"rule in a value", "---\ndescription: |\n  a\n  ---\n  b\n---\n", "x"},
	{"CRLF", "---\r\nname: a\r\n---\r\n", "One\r\nTwo\r\n"},
	{"CR", "---\rname: a\r---\r", "One\rTwo"},
	{"byte-order mark", "\uFEFF---\nname: a\n---\n", "x"},
	{"byte-order mark alone", "\uFEFF", "x"},
	{"spaces after the fences", "--- \nname: a \n---\t\n", "x"},
	{"blank lines first", "\n \n---\nname: a\n---\n", "x"},
}

func TestFilesComeBackByteForByte(t *testing.T) {
	for _, layout := range layouts {
		t.Run(layout.name, func(t *testing.T) {
			text := layout.header + layout.instructions
			file, _ := parse(t, text)
			if file.Header != layout.header || file.Content.Instructions != layout.instructions {
				t.Errorf("split into %q and %q", file.Header, file.Content.Instructions)
			}
			if named := strings.Contains(layout.header, "name: a"); named != (file.Name == "a") {
				t.Errorf("name = %q", file.Name)
			}
			if got := string(playbookfile.Format(file)); got != text {
				t.Errorf("Format = %q", got)
			}
		})
	}
}

func TestUTF16ReadsLikeUTF8(t *testing.T) {
	text := withFrontMatter("name: café")
	want, _ := parse(t, text)
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		got, _ := parse(t, encoded)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

var readings = []struct{ yaml, want, warning string }{
	{yaml: "name: support\nautopilot: true\nsamples: s\nchecks: [never_say]", want: `{"name":"support","autopilot":true,"samples":"s","checks":["never_say"]}`},
	{yaml: "public: Yes\nparallel_tool_calls: 'off'", want: `{"parallel_tool_calls":false,"public":true}`},
	{yaml: "name: 007\nnever_say: guaranteed", want: `{"name":"007","never_say":["guaranteed"]}`},
	{yaml: "vars: {a: 1.10, b: 007, c: no, d: 2024-01-02, e: , 5: true}", want: `{"vars":{"5":"true","a":"1.10","b":"007","c":"no","d":"2024-01-02","e":""}}`},
	{yaml: "temperature: 0\ntop_p: '.5'\nmax_tokens: 0100", want: `{"temperature":0,"top_p":0.5,"max_tokens":100}`},
	{yaml: "monthly_budget_usd: $2.50\nthresholds: {tries: 3}", want: `{"monthly_budget_usd":2.5,"thresholds":{"tries":3}}`},
	{yaml: "checks: []\nmodel:\ntools:", want: `{"checks":[]}`},
	{yaml: "skills: &s [a]\nknowledge: *s", want: `{"skills":["a"],"knowledge":["a"]}`},
	{yaml: "tools:\n- name: f\n  writes: no\n  parameters: {required: [id], minimum: 1}", want: `{"tools":[{"name":"f","parameters":{"minimum":1,"required":["id"]},"writes":false}]}`},
	{yaml: "license: MIT\ntags: [1.10, 007, '1', True, ~]\ndate: 2024-01-02", want: `{"extra":{"date":"2024-01-02","license":"MIT","tags":[1.10,"007","1",true,null]}}`},
	{yaml: "model: {z: 1, api: chat}\nsample: ${file:a.json}", want: `{"extra":{"model":{"z":1,"api":"chat"},"sample":"${file:a.json}"}}`},
	{yaml: "tools: Read, Grep", want: `{"extra":{"tools":"Read, Grep"}}`},

	{"tools: [Read]", `{"extra":{"tools":["Read"]}}`, `line 2: "tools" is kept but not used: tools needs key: value pairs here`},
	{"tools: [{name: f, aproval: yes}]", `{"extra":{"tools":[{"name":"f","aproval":"yes"}]}}`, `did you mean "approval"?`},
	{"instructions: x", `{"extra":{"instructions":"x"}}`, "the text below the front matter"},
	{"never_say: free, cheap", `{"never_say":["free, cheap"]}`, "read as one item"},
	{"\nauto_pilto: true", `{"extra":{"auto_pilto":true}}`, `line 3: "auto_pilto" is kept but not used; did you mean "autopilot"?`},
	{"Never-Say: x", `{"extra":{"Never-Say":"x"}}`, `"never_say"?`},
	{"maxTokens: 5", `{"extra":{"maxTokens":5}}`, `"max_tokens"?`},
	{"modle: x", `{"extra":{"modle":"x"}}`, `"model"?`},
	{"sample: x", `{"extra":{"sample":"x"}}`, `"samples"?`},
	{"monthly_budget: 5", `{"extra":{"monthly_budget":5}}`, `"monthly_budget_usd"?`},
}

func TestFrontMatter(t *testing.T) {
	for _, test := range readings {
		t.Run(test.yaml, func(t *testing.T) {
			file, warnings := parse(t, withFrontMatter(test.yaml))
			if got := stored(file); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if got := strings.Join(warnings, "\n"); !strings.Contains(got, test.warning) || (got == "") != (test.warning == "") {
				t.Errorf("warnings = %q, want %q", got, test.warning)
			}
		})
	}
}

func aliasBomb() string {
	lines := "a0: &a0 [x, x]"
	for i := 1; i < 40; i++ {
		lines += fmt.Sprintf("\na%d: &a%[1]d [*a%d, *a%[2]d]", i, i-1)
	}
	return lines
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		name, text, code, field string
		line                    int
	}{
		{"empty file", "", "invalid_field", "instructions", 1},
		{"no instructions", "---\nname: a\n---\n\n", "invalid_field", "instructions", 4},
		{"unclosed fence", "\n---\nname: a\nBe brief.", "invalid_front_matter", "", 2},
		{"prose between rules", withFrontMatter("Be kind."), "invalid_front_matter", "", 2},
		{"colon in a value", withFrontMatter("name: a\ndescription: Use: always\nmodel: m"), "invalid_front_matter", "", 3},
		{"tab", withFrontMatter("name: a\nvars:\n\ta: b"), "invalid_front_matter", "", 4},
		{"stray item", withFrontMatter("name: a\nmodel: m\npublic: true\n- x\nb: c"), "invalid_front_matter", "", 5},
		{"unclosed list", withFrontMatter("name: a\nchecks: [safety\npublic: true"), "invalid_front_matter", "", 3},
		{"unclosed quote", withFrontMatter("name: a\nmodel: \"m\npublic: true"), "invalid_front_matter", "", 3},
		{"unknown alias", withFrontMatter("name: a\nnever_say: *free*"), "invalid_front_matter", "", 3},
		{"second document", withFrontMatter("name: a\n...\npublic: true"), "invalid_front_matter", "", 4},
		{"unquoted variable", withFrontMatter("description: {{shop}}"), "invalid_front_matter", "", 2},
		{"merge", withFrontMatter("a: &a {b: c}\nvars:\n  <<: *a"), "invalid_front_matter", "", 4},
		{"duplicate key", withFrontMatter("name: a\nname: b"), "duplicate_key", "name", 3},
		{"nested duplicate", withFrontMatter("vars:\n  a: 1\n  a: 2"), "duplicate_key", "a", 4},
		{"not a boolean", withFrontMatter("name: a\nautopilot: maybe"), "invalid_field", "autopilot", 3},
		{"not a number", withFrontMatter("temperature: 0,5"), "invalid_field", "temperature", 2},
		{"NaN", withFrontMatter("temperature: NaN"), "invalid_field", "temperature", 2},
		{"not whole", withFrontMatter("max_steps: 1.5"), "invalid_field", "max_steps", 2},
		{"not money", withFrontMatter("monthly_budget_usd: -1"), "invalid_field", "monthly_budget_usd", 2},
		{"misshapen setting", withFrontMatter("never_say:\n- ok\n- price: free"), "wrong_shape", "never_say", 4},
		{"unknown threshold", withFrontMatter("thresholds:\n  min_gian: 0.1"), "wrong_shape", "thresholds", 3},
		{"out of range", "---\r\nname: a\r\ntemperature: 3\r\n---\r\nx", "invalid_field", "temperature", 3},
		{"loosened threshold", withFrontMatter("thresholds:\n  tries: 3\n  min_gain: 0.01"), "invalid_field", "thresholds.min_gain", 4},
		{"missing samples", withFrontMatter("autopilot: on"), "invalid_field", "samples", 2},
		{"bad name", withFrontMatter("model: m\nname: a/b"), "invalid_field", "name", 3},
		{"Latin-1", "one\ntwo\ncaf\xe9 x", "invalid_encoding", "", 3},
		{"Latin-1 after a mark", "\uFEFFone\r\ncaf\xe9", "invalid_encoding", "", 2},
		{"UTF-16 without a mark", "a\x00b\x00", "invalid_encoding", "", 1},
		{"alias bomb", withFrontMatter(aliasBomb()), "too_large", "", 2},
		{"alias cycle", withFrontMatter("a: &a [*a]"), "too_deep", "", 2},
		{"deep nesting", withFrontMatter("a: " + strings.Repeat("[", 99) + strings.Repeat("]", 99)), "too_deep", "", 2},
		{"long front matter", withFrontMatter("a: " + strings.Repeat("x", 512<<10)), "too_large", "", 1},
		{"long instructions", strings.Repeat("x", variant.MaxInstructions+1), "too_large", "instructions", 1},
		{"long file", strings.Repeat("x", playbookfile.MaxBytes+1), "too_large", "", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, _, err := playbookfile.Parse([]byte(test.text))
			got := domain.Refusal(err)
			if got == nil || got.Code != test.code || got.Field != test.field || got.Line != test.line {
				t.Errorf("got %#v, want %s on %q at line %d", got, test.code, test.field, test.line)
			}
		})
	}
}

func TestNameOf(t *testing.T) {
	for path, want := range map[string]string{
		"support.md":             "support",
		"prompts/triage.v2.txt":  "triage.v2",
		"prompts/plain":          "plain",
		"skills/plan/SKILL.md":   "plan",
		"skills/plan/./skill.MD": "plan",
		"SKILL.md":               "playbookfile",
	} {
		if got := playbookfile.NameOf(filepath.FromSlash(path)); got != want {
			t.Errorf("NameOf(%q) = %q, want %q", path, got, want)
		}
	}
}
