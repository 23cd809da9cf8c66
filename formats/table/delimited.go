package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	separators = ",\t;|"
	// noSeparator reads whole lines, as decoded text holds no NUL.
	noSeparator = 0
	// The header is one of the first headerRows rows that are not blank.
	headerRows = 20
)

// header is a guess at which record names the columns.
type header struct {
	record
	separator     byte
	known, filled int // how many cells hold a name that the caller knows, or anything
}

func (t *Table) readDelimited(text []byte, known func(string) bool) error {
	head := findHeader(text, known)
	t.Format = "csv"
	if head.separator == '\t' {
		t.Format = "tsv"
	}
	rows := newScanner(text, head.separator)
	rows.columns = head.width
	return t.addRecords(rows, head)
}

// records gives each record that is not blank, and then one with no cells.
type records interface {
	next() (record, error)
}

func (t *Table) addRecords(rows records, head header) error {
	for {
		r, err := rows.next()
		switch {
		case err != nil || len(r.cells) == 0:
			return err
		case r.line < head.line:
			t.Notes.Add(r.line, "skipped as a title above the header")
		case t.Columns == nil:
			err = t.addColumns(r)
		case len(r.cells) > 1 && slices.Equal(r.cells, head.cells):
			t.Notes.Add(r.line, "skipped as a repeat of the header")
		default:
			err = t.addRecord(r, head.separator)
		}
		if err != nil {
			return err
		}
	}
}

// findHeader tries each separator, and takes the one that brings out the most known names.
func findHeader(text []byte, known func(string) bool) header {
	var guesses []header
	for _, separator := range []byte(separators) {
		guess := guessHeader(newScanner(text, separator), known)
		guess.separator = separator
		guesses = append(guesses, guess)
	}
	best := slices.MaxFunc(guesses, func(a, b header) int {
		return cmp.Or(cmp.Compare(a.known, b.known), cmp.Compare(a.filled, b.filled), cmp.Compare(a.width, b.width))
	})
	if best.known == 1 && best.width == 1 {
		best.separator = noSeparator // in a plain list, commas are text
	}
	return best
}

// guessHeader takes the first record, unless a later one looks more like a
// header and all above it look like titles: narrow, or set off by a blank row.
func guessHeader(rows records, known func(string) bool) header {
	var best header
	widest := 0
	for range headerRows {
		r, err := rows.next()
		if err != nil || len(r.cells) == 0 {
			break
		}
		h := header{record: r}
		for _, cell := range r.cells {
			if cell != "" {
				h.filled++
			}
			if len(cell) <= maxNameSize && known(cell) {
				h.known++
			}
		}
		underTitles := r.spaced || widest <= max(1, h.filled/2)
		if best.line == 0 || underTitles && h.beats(best) {
			best = h
		}
		widest = max(widest, h.filled)
	}
	return best
}

// beats reports whether h is a likelier header than an earlier record.
func (h header) beats(earlier header) bool {
	if h.known != earlier.known {
		return h.known > earlier.known
	}
	// A known name alone on its line heads a plain list, whose items may hold separators.
	headsList := earlier.known == 1 && earlier.width == 1 && !h.spaced
	return earlier.filled == 1 && h.filled > 1 && !headsList
}

func (t *Table) addColumns(r record) error {
	for i, name := range r.cells {
		name = cmp.Or(strings.TrimSpace(name), fmt.Sprintf("column_%d", i+1))
		column, err := t.column(name, r.line)
		if err != nil {
			return err
		}
		if column != i {
			return badRow(r.line, "the header names %.60q twice: rename one", name)
		}
	}
	return nil
}

func (t *Table) addRecord(r record, separator byte) error {
	if len(r.cells) > len(t.Columns) {
		return badRow(r.line, "the row has %d cells but the header names %d: put quotes around a cell that holds %q, or name the column",
			len(r.cells), len(t.Columns), separator)
	}
	if r.width < len(t.Columns) {
		t.Notes.Add(r.line, "fewer cells than the header; the last columns are taken as blank")
	}
	row := Row{Line: r.line, Cells: make([]Cell, 0, len(r.cells))}
	for column, text := range r.cells {
		if text != "" {
			row.Cells = append(row.Cells, Cell{Column: column, Text: text})
		}
	}
	return t.add(row)
}
