// Package runfile reads past runs and their ratings from logs, spreadsheets and Pawl's own export.
package runfile

import (
	"maps"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/formats/table"
)

// Options settle what the file's content leaves open. All are optional.
type Options struct {
	Filename string
	Input    string // the column that holds the question
	Output   string // the column that holds the answer
	Rating   string // the column that holds the thumb
}

// Reading is the runs in a file, and how the file was understood.
type Reading struct {
	Runs  []run.Run `json:"-"`
	Lines []int     `json:"-"` // where each run starts
	Dated bool      `json:"-"` // every run has a date; otherwise none has

	Format    string            `json:"format" enum:"csv,tsv,json,jsonl,xlsx"`
	Columns   map[string]string `json:"columns" doc:"The column that was read as each field of a run"`
	Variables []string          `json:"variables,omitempty"`
	Notes     []string          `json:"notes,omitempty" doc:"What was left out, and why"`
}

// Read makes one run of each row, in order, or refuses the file at a bad row.
// The runs are yet to be validated, since that takes their playbook and the time.
func Read(data []byte, options Options) (Reading, error) {
	t, err := table.Read(data, table.Options{Filename: options.Filename, Known: options.known})
	if err != nil {
		return Reading{}, err
	}
	if t, err = t.Unfold(options.wrapper); err != nil {
		return Reading{}, err
	}
	if dropErased(t); len(t.Rows) == 0 {
		return Reading{}, domain.Invalid.Errorf("no_rows", "every run in the file has been erased")
	}
	reading := Reading{Format: t.Format}
	if reading.Columns, err = options.choose(t.Columns); err != nil {
		return Reading{}, err
	}
	r := reader{Table: t, chosen: reading.Columns}
	if err := r.survey(); err != nil {
		return Reading{}, err
	}
	fillers, variables := r.plan(), make(map[string]bool)
	for _, row := range t.Rows {
		next, err := r.read(row, fillers)
		if err != nil {
			return Reading{}, err
		}
		for name := range next.Vars {
			variables[name] = true
		}
		reading.Runs, reading.Lines = append(reading.Runs, next), append(reading.Lines, row.Line)
	}
	reading.Dated = slices.ContainsFunc(reading.Runs, dated)
	if i := slices.IndexFunc(reading.Runs, func(r run.Run) bool { return !dated(r) }); reading.Dated && i >= 0 {
		return Reading{}, badCell(reading.Lines[i], r.chosen["at"], "is blank, but other rows have a date: give every row one, or none")
	}
	reading.Variables, reading.Notes = slices.Sorted(maps.Keys(variables)), t.Notes.List()
	if r.chosen["rating"] == "" && r.chosen["outcome"] == "" {
		reading.Notes = append(reading.Notes, "no column of ratings was recognised; if there is one, name it with --rating")
	}
	return reading, nil
}

func dated(r run.Run) bool { return !r.At.IsZero() }

// dropErased removes the rows of which an export kept only the statistics.
func dropErased(t *table.Table) {
	t.Rows = slices.DeleteFunc(t.Rows, func(row table.Row) bool {
		erased := slices.ContainsFunc(row.Cells, func(cell table.Cell) bool {
			return strings.EqualFold(t.Columns[cell.Column], "erased") && strings.EqualFold(cell.Text, "true")
		})
		if erased {
			t.Notes.Add(row.Line, "skipped, because the run's text has been erased")
		}
		return erased
	})
}

// reader turns the rows of a table into runs.
type reader struct {
	*table.Table
	chosen   map[string]string // the column of each field
	dayFirst bool              // in dates such as 01/02/2026
}

// survey settles what no cell can show alone.
func (r *reader) survey() (err error) {
	if r.dayFirst, err = dayFirst(r.values("at")); err != nil {
		return err
	}
	return checkScale(r.values("rating"))
}

func (r *reader) read(row table.Row, fillers []filler) (run.Run, error) {
	var next run.Run
	for _, cell := range row.Cells {
		if err := fillers[cell.Column](&next, cell); err != nil {
			return next, badCell(row.Line, r.Columns[cell.Column], err.Error())
		}
	}
	if next.Input.RawMessage == nil {
		return next, badCell(row.Line, r.chosen["input"], "is blank, and every run needs an input")
	}
	if next.Output == nil && len(next.ToolCalls) == 0 && (next.Status == "" || next.Status == run.Succeeded) {
		next.Output = new("")
		r.Notes.Add(row.Line, "the output is blank, and is taken as an empty answer")
	}
	return next, nil
}

func badCell(line int, column, problem string) error {
	return domain.Invalid.Errorf("invalid_row", "%q %s", column, problem).OnField(column).OnLine(line)
}
