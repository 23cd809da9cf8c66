package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"pawl/domain/dataset"
)

const (
	maxUnpacked = dataset.MaxImportBytes
	maxSheets   = 255
)

var errNotWorkbook = unsupported(`this is a damaged workbook or another kind of archive: save the sheet as .xlsx or "CSV UTF-8"`)

// readWorkbook reads the first visible sheet that holds more than a title.
func (t *Table) readWorkbook(data []byte, known func(string) bool) error {
	t.Format = "xlsx"
	book, err := openWorkbook(data)
	if err != nil {
		return err
	}
	defer book.Close()
	names := book.GetSheetList()
	for i, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		rows, err := book.sheet(name)
		if err != nil {
			return err
		}
		if len(rows) < 2 {
			continue
		}
		if others := slices.Delete(slices.Clone(names), i, i+1); len(others) > 0 {
			t.Notes.Add(0, fmt.Sprintf("only the sheet %.40q is read, not %.40q", name, others))
		}
		return t.addSheet(rows, known)
	}
	return nil
}

// addSheet makes the rows equally wide, as they would be if the sheet were saved as CSV.
func (t *Table) addSheet(rows sheet, known func(string) bool) error {
	width := len(slices.MaxFunc(rows, func(a, b record) int { return len(a.cells) - len(b.cells) }).cells)
	for i := range rows {
		rows[i].width = width
	}
	head := guessHeader(new(rows), known)
	at := slices.IndexFunc(rows, func(r record) bool { return r.line == head.line })
	rows[at].cells = slices.Concat(head.cells, make([]string, width-len(head.cells)))
	return t.addRecords(&rows, head)
}

// workbook counts the cells read from it, since a small file can span a vast sheet.
type workbook struct {
	*excelize.File
	cells int
}

func openWorkbook(data []byte) (*workbook, error) {
	if err := checkArchive(data); err != nil {
		return nil, err
	}
	// With the two limits equal, no part is unpacked to a temporary file.
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked, ShortDatePattern: isoPattern,
	})
	if err != nil {
		return nil, errNotWorkbook
	}
	file.CharsetReader = nil // it must read no sheet that checkArchive could not
	switch sheets := len(file.GetSheetList()); {
	case sheets == 0:
		return nil, errNotWorkbook
	case sheets > maxSheets:
		return nil, tooMany(0, maxSheets, "sheets")
	}
	return &workbook{File: file}, showDatesAsISO(file)
}

// sheet is the rows that are not blank.
type sheet []record

func (s *sheet) next() (r record, _ error) {
	if len(*s) > 0 {
		r, *s = (*s)[0], (*s)[1:]
	}
	return r, nil
}

// sheet reads each row twice, as it is stored and as it is shown.
func (w *workbook) sheet(name string) (sheet, error) {
	stored, storedErr := w.Rows(name)
	shown, shownErr := w.Rows(name)
	if storedErr != nil || shownErr != nil {
		return nil, errNotWorkbook
	}
	var rows sheet
	for line, last := 1, 0; stored.Next() && shown.Next(); line++ {
		values, err := stored.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, errNotWorkbook
		}
		if err := w.count(values, line); err != nil {
			return nil, err
		}
		texts, _ := shown.Columns() // the same row has just been read
		if cells := readCells(values, texts); len(cells) > 0 {
			rows, last = append(rows, record{line: line, cells: cells, spaced: line > last+1}), line
		}
		if len(rows) > dataset.MaxImportCases+headerRows {
			return nil, tooMany(line, dataset.MaxImportCases, "rows")
		}
	}
	if stored.Error() != nil {
		return nil, errNotWorkbook
	}
	return rows, nil
}

// count charges for blank cells and rows too, since they take time and memory.
func (w *workbook) count(values []string, line int) error {
	w.cells += max(1, len(values))
	switch {
	case len(values) > maxColumns:
		return tooMany(line, maxColumns, "columns")
	case w.cells > maxCells:
		return tooMany(line, maxCells, "cells, counting the blank ones among them")
	}
	return nil
}

// readCells leaves out the blank cells at the end of a row.
func readCells(values, texts []string) []string {
	cells, width := make([]string, len(values)), 0
	texts = append(texts, make([]string, max(0, len(values)-len(texts)))...)
	for i, value := range values {
		if strings.TrimSpace(value) != "" {
			cells[i], width = readCell(value, texts[i]), i+1
		}
	}
	return cells[:width]
}
