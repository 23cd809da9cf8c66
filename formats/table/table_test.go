package table_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/formats/table"
)

func read(filename, text string) (*table.Table, error) {
	return table.Read([]byte(text), table.Options{Filename: filename, Known: func(column string) bool {
		return slices.Contains([]string{"q", "a", "messages"}, strings.TrimSpace(column))
	}})
}

// rows spells each row as "line column=text column=text".
func rows(t *table.Table) []string {
	var spelled []string
	for _, row := range t.Rows {
		text := fmt.Sprint(row.Line)
		for _, cell := range row.Cells {
			text += " " + t.Columns[cell.Column] + "=" + cell.Text
		}
		spelled = append(spelled, text)
	}
	return spelled
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestHowAFileIsSavedMakesNoDifference(t *testing.T) {
	const clean = "q,a\n\"Où, when;\nwhy?\",007\nb,1.10\n"
	const first, second = `{"q": "Où, when;\nwhy?", "a": "007"}`, `{"q": "b", "a": 1.10}`
	separated := func(separator string) string {
		return strings.ReplaceAll("q~a\n\"Où, when;\nwhy?\"~007\nb~1.10\n", "~", separator)
	}
	for name, text := range map[string]string{
		"clean":                  clean,
		"semicolons":             separated(";"),
		"tabs":                   separated("\t"),
		"bars":                   separated("|"),
		"spaces after commas":    separated(", "),
		"CRLF":                   strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(clean, "\n", "\r"),
		"no final line end":      strings.TrimSpace(clean),
		"byte-order mark":        "\uFEFF" + clean,
		"UTF-16":                 utf16(separated("\t")),
		"blank rows":             "\n,\n" + strings.Replace(clean, "b,", "  \n\"\",\n\nb,", 1) + ",,\n",
		"trailing separators":    "q,a,\n\"Où, when;\nwhy?\",007,\nb,1.10,\n",
		"title":                  "Test questions\n" + clean,
		"title with commas":      "One, two, three\n\n" + separated(";"),
		"title like a name":      "q,\n" + clean,
		"export details":         "Exported by,Sam\nDate,2024\n\n" + clean,
		"separator line":         "sep=;\n" + separated(";"),
		"repeated header":        strings.Replace(clean, "b,", "q,a\nb,", 1),
		"JSONL":                  first + "\r\n\r\n" + second,
		"JSON list":              "\uFEFF[\n" + first + ",\n" + second + "\n]\n",
		"JSON list in an object": `{"keywords": ["x"], "examples": [` + first + "," + second + "]}",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := read("", text)
			if err != nil {
				t.Fatal(err)
			}
			for i := range got.Rows {
				got.Rows[i].Line = 0
			}
			if diff := cmp.Diff([]string{"0 q=Où, when;\nwhy? a=007", "0 q=b a=1.10"}, rows(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRows(t *testing.T) {
	long := strings.Repeat("x", 200<<10)
	for _, test := range []struct {
		name, text string
		want       []string
		note       string
	}{
		{"lines", "\nq,a\n\"1\n2\",x\n\ny,\n", []string{"3 q=1\n2 a=x", "6 q=y"}, ""},
		{"quotes in text", "q,a\n5\" nail,\"Yes\" he said\n\"a \"\"b\"\"\" ,c\n", []string{`2 q=5" nail a="Yes" he said`, `3 q=a "b" a=c`}, ""},
		{"bare JSON", "q,a\n{\"k\": [1, \"x,y\"], \"l\": 2},[1, 2]\n[oops,{b\n", []string{`2 q={"k": [1, "x,y"], "l": 2} a=[1, 2]`, "3 q=[oops a={b"}, ""},
		{"plain list", "q\nWell, why?\nq, again\n\"a, b\"\n", []string{"2 q=Well, why?", "3 q=q, again", "4 q=a, b"}, ""},
		{"data like a name", "x,y\nhello,q\n", []string{"2 x=hello y=q"}, ""},
		{"unnamed column", ",q\n0,x\n", []string{"2 column_1=0 q=x"}, ""},
		{"long cell", "q,a\n" + long + ",x", []string{"2 q=" + long + " a=x"}, ""},
		{"long line", `{"q": "` + long + `"}`, []string{"1 q=" + long}, ""},
		{"short rows", "q,a\n" + strings.Repeat("x\n", 7), []string{"2 q=x", "3 q=x", "4 q=x", "5 q=x", "6 q=x", "7 q=x", "8 q=x"}, "lines 2, 3, 4, 5, 6 and 2 more: fewer cells"},
		{"title", "Title\nq,a\nx,y", []string{"3 q=x a=y"}, "line 1: skipped as a title"},
		{"JSON values", `{"q": 9007199254740993, "a": null, "b": [1.0, {"c": true}]}`, []string{`1 q=9007199254740993 b=[1.0,{"c":true}]`}, ""},
		{"JSON lines", "{\n\"rows\": [\n{\"q\": 1},\n\n{\n\"q\": 2}]}", []string{"3 q=1", "5 q=2"}, "line 2: the rows are the list"},
		{"one row with lists", `{"q": 1, "messages": [{}], "documents": [{"id": 1}]}`, []string{`1 q=1 messages=[{}] documents=[{"id":1}]`}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := read("", test.text)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, rows(got)); diff != "" {
				t.Error(diff)
			}
			if notes := strings.Join(got.Notes.List(), "\n"); !strings.HasPrefix(notes, test.note) || (notes == "") != (test.note == "") {
				t.Errorf("notes = %q, want %q", notes, test.note)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		name, filename, text, code string
		line                       int
	}{
		{"empty", "", "", "no_rows", 0},
		{"only a header", "", "q,a\n", "no_rows", 0},
		{"workbook", "a.csv", "PK\x03\x04\x00", "unsupported_format", 0},
		{"YAML", "a.YAML", "- q: x", "unsupported_format", 0},
		{"code fence", "", "```csv\nq\nx\n```", "unsupported_format", 0},
		{"Windows-1252", "", "q,a\n" + strings.Repeat("x,y\n", 2000) + "caf\xe9,y\n", "invalid_encoding", 2002},
		{"unquoted comma", "", "q,a\n\"1\n2\",x\nWell, why,y\n", "invalid_row", 4},
		{"unclosed quote", "", "q,a\nx,y\n\"open,y\nx,y\n", "invalid_row", 3},
		{"quote closed by a later row", "", "q,a\n\"open,y\n\"next\",y\n", "invalid_row", 2},
		{"column named twice", "", "q,a,q\n1,2,3\n", "invalid_row", 1},
		{"row cut short", "", "{\"q\": 1}\n{\"q\":\n{\"q\": 3}\n{\"q\": 4}\n", "invalid_json", 2},
		{"first row cut short", "", "{\"q\": 1\n{\"q\": 2}\n", "invalid_json", 1},
		{"file cut short", "", "[\n{\"q\": 1},\n{\"q\": 2}\n", "invalid_json", 3},
		{"trailing comma", "", "[\n{\"q\": 1},\n{\"q\": 2},\n]", "invalid_json", 3},
		{"duplicate key", "a.jsonl", "\n{\"q\": 1, \"q\": 2}", "invalid_json", 2},
		{"row that is no object", "", "[{\"q\": 1},\n\"x\"]", "invalid_row", 2},
		{"two lists", "", `{"train": [{"q": 1}], "test": [{"q": 2}]}`, "unsupported_format", 0},
		{"deep", "", strings.Repeat("[", 1000), "too_deep", 1},
		{"wide", "", strings.Repeat("x,", 1001), "too_large", 1},
		{"long name", "", strings.Repeat("x", 1001) + "\ny", "too_large", 1},
		{"many rows", "", "q\n" + strings.Repeat("x\n", dataset.MaxImportCases+1), "too_large", dataset.MaxImportCases + 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := read(test.filename, test.text)
			if got := domain.Refusal(err); got == nil || got.Code != test.code || got.Line != test.line {
				t.Errorf("got %#v, want %s at line %d", err, test.code, test.line)
			}
		})
	}
	if _, err := table.Read(make([]byte, dataset.MaxImportBytes+1), table.Options{}); !domain.IsKind(err, domain.TooLarge) {
		t.Errorf("a file over the limit gave %v", err)
	}
}

// Whatever a correct writer quotes must come back, despite the tolerance for stray quotes.
func FuzzWellFormedCSV(f *testing.F) {
	f.Add(`say "hi", ok`, "1\n2", uint8(0))
	f.Add(`"`, ` {"a": 1}`, uint8(1))
	f.Add("[1", "2]", uint8(0))
	f.Fuzz(func(t *testing.T, q, a string, choice uint8) {
		if strings.TrimSpace(q) == "" || strings.TrimSpace(a) == "" || q+a == "qa" || !utf8.ValidString(q) || !utf8.ValidString(a) || strings.ContainsAny(q+a, "\r\x00") {
			t.Skip()
		}
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma = rune(",;\t|"[choice%4])
		if err := writer.WriteAll([][]string{{"q", "a"}, {q, a}}); err != nil {
			t.Fatal(err)
		}
		got, err := read("", text.String())
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]string{"2 q=" + q + " a=" + a}, rows(got)); diff != "" {
			t.Error(diff)
		}
	})
}
