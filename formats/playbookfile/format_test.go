package playbookfile_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/domain/variant"
	"pawl/formats/playbookfile"
)

func TestFormat(t *testing.T) {
	const header = "---\n# mine\nmodel: {api: chat}\npublic: yes\n---\n"
	for _, test := range []struct {
		name string
		edit func(*playbookfile.File)
		want string
	}{
		{"new instructions", func(f *playbookfile.File) { f.Content.Instructions = "y" }, header + "y"},
		{"named by its file", func(f *playbookfile.File) { f.Name = "a" }, header + "x"},
		{"new setting", func(f *playbookfile.File) { f.Name, f.Settings.Public = "a", false }, "---\nname: a\nmodel:\n  api: chat\n---\nx"},
		{"key in both", func(f *playbookfile.File) { f.Content.Model = "m" }, "---\nmodel: m\nextra:\n  model:\n    api: chat\npublic: true\n---\nx"},
		{"instructions like front matter", func(f *playbookfile.File) {
			*f = playbookfile.File{Content: playbook.Content{Instructions: "---\na: b\n---\nx"}}
		}, "---\n---\n---\na: b\n---\nx"},
	} {
		t.Run(test.name, func(t *testing.T) {
			file, _ := parse(t, header+"x")
			test.edit(&file)
			if got := string(playbookfile.Format(file)); got != test.want {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}

func checkRoundTrip(t *testing.T, file playbookfile.File) {
	t.Helper()
	file.Header = "---\nname: stale/\n---\n"
	text := playbookfile.Format(file)
	got, _ := parse(t, string(text))
	if stored(got) != stored(file) || got.Content.Instructions != file.Content.Instructions {
		t.Errorf("got  %s\nwant %s\nfrom %q", stored(got), stored(file), text)
	}
}

func FuzzParse(f *testing.F) {
	for _, layout := range layouts {
		f.Add([]byte(layout.header + layout.instructions))
	}
	for _, reading := range readings {
		f.Add([]byte(withFrontMatter(reading.yaml)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, _, err := playbookfile.Parse(data)
		if err != nil {
			if refusal := domain.Refusal(err); refusal == nil || refusal.Line == 0 {
				t.Fatalf("%#v is not a refusal with a line", err)
			}
			return
		}
		if got := playbookfile.Format(file); utf8.Valid(data) && !bytes.Equal(got, data) {
			t.Errorf("Format = %q", got)
		}
		checkRoundTrip(t, file)
	})
}

func FuzzFormat(f *testing.F) {
	for _, text := range []string{
		"", "null", "yes", "007", "1e999", "<<", "---", "a\n---\nb", "\n a", "a\n\n", "a \nb", "\ta\nb", "a\u2028b\n",
		"\uFEFF", "a: b", "#", "{{shop}}", "model", "extra", "instructions", "name", strings.Repeat("long ", 300),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		quoted, _ := json.Marshal(text)
		checkRoundTrip(t, playbookfile.File{Content: playbook.Content{
			Instructions: strings.ReplaceAll(text, "\x00", "") + "x",
			Description:  text,
			Vars:         map[string]string{text: text},
			Skills:       []string{text},
			Tools:        []variant.Tool{{Name: "f", Parameters: map[string]any{text: []any{text, 1.5, nil}}}},
			Extra:        map[string]json.RawMessage{text: quoted},
		}})
	})
}
