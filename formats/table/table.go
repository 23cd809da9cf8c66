// Package table reads CSV, TSV, JSON, JSONL and xlsx files, as people save
// them, into rows of named cells. It gives the cells no meaning.
package table

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/formats/internal/plaintext"
)

// Limits beside those of an import as a whole.
const (
	maxColumns  = 1000
	maxCells    = 5_000_000
	maxNameSize = 1000
	maxDepth    = 64
	maxKeys     = 100_000 // in one JSON object
)

// Options describe the file and what its reader is looking for.
type Options struct {
	// Filename may be empty: the content usually shows the format.
	Filename string
	// Known reports whether a column name means something to the caller. It
	// tells the header from a title, and a list of rows from a list in a row.
	Known func(column string) bool
}

// Table is the rows of a file, in order. Only blank ones are left out without a note.
type Table struct {
	Format  string // csv, tsv, json, jsonl or xlsx
	Columns []string
	Rows    []Row
	Notes   Notes

	index map[string]int // of each name in Columns
	cells int
}

// Row is the cells of one record. Blank cells and nulls are left out.
type Row struct {
	Line  int // where it starts, from 1
	Cells []Cell
}

// Cell is one value, spelled as it was in the file.
type Cell struct {
	Column int // an index into Table.Columns
	Text   string
	Nested bool // Text is a list or an object from a JSON file
}

var startsLikeJSON = regexp.MustCompile(`\A\s*(\{\s*["'}]|\[\s*[{\["\]])`)

// Read reads a whole file, or refuses it at its first bad row.
func Read(data []byte, options Options) (*Table, error) {
	t := &Table{index: make(map[string]int)}
	var err error
	switch {
	case len(data) > dataset.MaxImportBytes:
		err = domain.TooLarge.Errorf("too_large", "the file is over the limit of %d MB: split it", dataset.MaxImportBytes>>20)
	case bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")):
		err = unsupported("this is an old .xls workbook, or one with a password: save it as .xlsx without a password")
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		err = t.readWorkbook(data, options.Known)
	default:
		err = t.readText(data, options)
	}
	if err != nil {
		return nil, err
	}
	if len(t.Rows) == 0 {
		return nil, domain.Invalid.Errorf("no_rows", "the file has no rows of data")
	}
	return t, nil
}

func (t *Table) readText(data []byte, options Options) error {
	text, err := plaintext.Decode(data)
	if err != nil {
		return err
	}
	text = unifyLineEnds(text)
	switch extension := strings.ToLower(filepath.Ext(options.Filename)); {
	case extension == ".yaml" || extension == ".yml":
		return unsupported("YAML can't be imported: convert it to JSON")
	case bytes.HasPrefix(text, []byte("```")):
		return unsupported("the file is wrapped in a Markdown code fence: remove the ``` lines")
	case extension == ".jsonl" || extension == ".ndjson":
		return t.readJSON(text, "jsonl", options.Known)
	case extension == ".json" || startsLikeJSON.Match(text):
		return t.readJSON(text, "json", options.Known)
	default:
		return t.readDelimited(text, options.Known)
	}
}

func unifyLineEnds(text []byte) []byte {
	if !bytes.ContainsRune(text, '\r') {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), newline), []byte("\r"), newline)
}

// column finds or adds a column.
func (t *Table) column(name string, line int) (int, error) {
	if i, ok := t.index[name]; ok {
		return i, nil
	}
	if len(t.Columns) == maxColumns {
		return 0, tooMany(line, maxColumns, "columns")
	}
	if len(name) > maxNameSize {
		return 0, tooMany(line, maxNameSize, "bytes in the name of a column")
	}
	t.index[name] = len(t.Columns)
	t.Columns = append(t.Columns, name)
	return t.index[name], nil
}

func (t *Table) add(row Row) error {
	if len(t.Rows) == dataset.MaxImportCases {
		return tooMany(row.Line, dataset.MaxImportCases, "rows")
	}
	if t.cells += len(row.Cells); t.cells > maxCells {
		return tooMany(row.Line, maxCells, "cells")
	}
	t.Rows = append(t.Rows, row)
	return nil
}

func tooMany(line, limit int, things string) error {
	return domain.TooLarge.Errorf("too_large", "the file has more than %d %s", limit, things).OnLine(line)
}

func badRow(line int, format string, args ...any) error {
	return domain.Invalid.Errorf("invalid_row", format, args...).OnLine(line)
}

func unsupported(message string) error {
	return domain.Invalid.Errorf("unsupported_format", "%s", message)
}
