// Package casefile reads test cases from the files that people and other
// evaluation tools keep them in, and writes them as JSONL.
package casefile

import (
	"bufio"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/formats/table"
)

// Options settle what the file's content leaves open. All are optional.
type Options struct {
	Filename string
	Input    string // the column that holds the question
	Expected string // the column that holds the right answer
}

// Reading is the cases in a file, and how the file was understood.
type Reading struct {
	Cases []dataset.Case `json:"-"`
	Lines []int          `json:"-"` // where each case starts

	Format    string   `json:"format" enum:"csv,tsv,json,jsonl,xlsx"`
	Input     string   `json:"input" doc:"The column that was read as the input"`
	Expected  string   `json:"expected,omitempty" doc:"The column that was read as the expected answer"`
	Variables []string `json:"variables,omitempty"`
	Notes     []string `json:"notes,omitempty" doc:"What was left out, and why"`
}

// Read makes one case of each row, in order, or refuses the file at its first bad row.
func Read(data []byte, options Options) (Reading, error) {
	t, err := table.Read(data, table.Options{Filename: options.Filename, Known: options.known})
	if err != nil {
		return Reading{}, err
	}
	if t, err = t.Unfold(options.wrappers(t)); err != nil {
		return Reading{}, err
	}
	r := reader{Table: t}
	reading := Reading{Format: t.Format}
	if reading.Input, reading.Expected, err = options.choose(t.Columns); err != nil {
		return Reading{}, err
	}
	fillers := r.plan(reading.Input, reading.Expected)
	variables := make(map[string]string)
	for _, row := range t.Rows {
		c, err := r.read(row, fillers, reading.Input)
		if err != nil {
			return Reading{}, err
		}
		if r.reply != "" && reading.Expected == "" {
			reading.Expected = reading.Input
		}
		maps.Copy(variables, c.Vars)
		reading.Cases = append(reading.Cases, c)
		reading.Lines = append(reading.Lines, row.Line)
	}
	reading.Variables = slices.Sorted(maps.Keys(variables))
	reading.Notes = r.remarks(reading)
	return reading, nil
}

// Write writes one case a line, in the form that Read gives back without loss.
func Write(w io.Writer, cases []dataset.Case) error {
	buffer := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for _, c := range cases {
		if err := encoder.Encode(c); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

// reader turns the rows of a table into cases.
type reader struct {
	*table.Table
	line  int    // of the row being read
	reply string // the last word in its conversation, if the assistant had it
}

// A filler puts one cell into a case. Its error continues the column's name.
type filler func(*dataset.Case, table.Cell) error

func (r *reader) read(row table.Row, fillers []filler, input string) (dataset.Case, error) {
	var c dataset.Case
	r.line, r.reply = row.Line, ""
	for _, cell := range row.Cells {
		if err := fillers[cell.Column](&c, cell); err != nil {
			return c, r.badCell(r.Columns[cell.Column], err.Error())
		}
	}
	if strings.TrimSpace(c.Input) == "" {
		return c, r.badCell(input, "is blank, and every case needs an input")
	}
	if len(c.Expected) == 0 && r.reply != "" {
		c.Expected = []string{r.reply}
	}
	return c, nil
}

func (r *reader) badCell(column, problem string) error {
	return domain.Invalid.Errorf("invalid_row", "%q %s", column, problem).OnField(column).OnLine(r.line)
}

func (r *reader) note(remark string) { r.Notes.Add(r.line, remark) }

// remarks are the notes so far, and one on the cases that say nothing of a good answer.
func (r *reader) remarks(reading Reading) []string {
	if reading.Expected == "" && !slices.ContainsFunc(reading.Cases, dataset.Case.Gradable) {
		return append(r.Notes.List(), "no column of expected answers was recognised; if there is one, name it with --expected")
	}
	for i, c := range reading.Cases {
		if !c.Gradable() {
			r.Notes.Add(reading.Lines[i], "no expected answer or rule to grade by")
		}
	}
	return r.Notes.List()
}
