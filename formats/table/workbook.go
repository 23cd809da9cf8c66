package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"pawl/domain"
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

// workbook counts what has been read from it, which a small file can make vast.
type workbook struct {
	*excelize.File
	cells, bytes int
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
	switch sheets := len(file.GetSheetList()); {
	case sheets == 0:
		return nil, errNotWorkbook
	case sheets > maxSheets:
		return nil, tooMany(0, maxSheets, "sheets")
	}
	return &workbook{File: file}, showDatesAsISO(file)
}

// checkArchive verifies the checksums, since excelize reads a damaged part as a shorter one.
func checkArchive(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errNotWorkbook
	}
	room := uint64(maxUnpacked)
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return domain.TooLarge.Errorf("too_large", `the workbook unpacks to more than %d MB: save the sheet as "CSV UTF-8"`, maxUnpacked>>20)
		}
		room -= file.UncompressedSize64
		part, err := file.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, part)
		}
		if err != nil {
			return errNotWorkbook
		}
	}
	return nil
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
	for _, value := range values {
		w.bytes += len(value)
	}
	switch {
	case len(values) > maxColumns:
		return tooMany(line, maxColumns, "columns")
	case w.cells > maxCells:
		return tooMany(line, maxCells, "cells, counting the blank ones among them")
	case w.bytes > dataset.MaxImportBytes:
		return tooMany(line, dataset.MaxImportBytes>>20, "MB of text")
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
