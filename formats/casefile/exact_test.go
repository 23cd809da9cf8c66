package casefile_test

import (
	"strings"
	"testing"

	"pawl/domain/dataset"
	"pawl/formats/casefile"
)

func TestCellsAreKeptExactly(t *testing.T) {
	long := strings.Repeat("x", 200<<10)
	for name, test := range map[string]struct{ text, input, expected string }{
		"bare JSON":           {"input,expected\nx,{\"a\": [1, 2], \"b\": \"c,d\"}", "x", `{"a": [1, 2], "b": "c,d"}`},
		"spaces after commas": {"shop, question, answer\ns, x, \"y, z\"", "x", "y, z"},
		"long cell":           {"input,expected\n\"" + long + "\",y", long, "y"},
		"long line":           {`{"input": "` + long + `", "expected": "y"}` + "\n" + `{"input": "z"}`, long, "y"},
		"digits in CSV":       {"input,expected\n007,9007199254740993", "007", "9007199254740993"},
		"digits in JSON":      {`{"input": "007", "expected": 9007199254740993}`, "007", "9007199254740993"},
	} {
		reading, err := casefile.Read([]byte(test.text), casefile.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := reading.Cases[0]; got.Input != test.input || len(got.Expected) != 1 || got.Expected[0] != test.expected {
			t.Errorf("%s: got %.60q and %.60q", name, got.Input, got.Expected)
		}
		checkRoundTrip(t, reading.Cases...)
	}
}

func TestNoLineOfAnExportStartsAFormula(t *testing.T) {
	for _, formula := range []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a\r=1", "a\n=1", "a\u2028=1"} {
		c := dataset.Case{Input: formula, Vars: map[string]string{formula: formula}}
		if line := export(t, c); line[0] != '{' || strings.IndexAny(line, "\t\r\n\u2028") != len(line)-1 {
			t.Errorf("%q is exported as %q", formula, line)
		}
		checkRoundTrip(t, c)
	}
}
