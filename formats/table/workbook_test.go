package table_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"pawl/domain"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func save(t testing.TB, book *excelize.File) string {
	t.Helper()
	saved, err := book.WriteToBuffer()
	must(t, err)
	return saved.String()
}

// withRows saves a workbook with the given XML as the rows of its first sheet.
func withRows(t testing.TB, book *excelize.File, rows string) string {
	t.Helper()
	saved := save(t, book)
	archive, err := zip.NewReader(strings.NewReader(saved), int64(len(saved)))
	must(t, err)
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, file := range archive.File {
		if file.Name != "xl/worksheets/sheet1.xml" {
			must(t, writer.Copy(file))
			continue
		}
		part, err := writer.Create(file.Name)
		must(t, err)
		_, err = io.WriteString(part, "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
		must(t, err)
	}
	must(t, writer.Close())
	return packed.String()
}

const headerRow = `<row><c t="str"><v>q</v></c></row>`

func TestCellsOfASheet(t *testing.T) {
	text := func(s string) string { return `t="inlineStr"><is><t>` + s + "</t></is>" }
	number := func(s string) string { return "><v>" + s + "</v>" }
	for _, test := range []struct{ cell, format, want string }{
		{text("007"), "General", "007"},
		{text("007"), "0.00", "007"},
		{text("1.10"), "General", "1.10"},
		{text("1.10"), "@", "1.10"},
		{text("45000"), "d/m/yy", "45000"},
		{text("9007199254740993"), "0", "9007199254740993"},
		{number("7"), "000", "007"},
		{number("9007199254740993"), "General", "9007199254740993"},
		{number("9007199254740993"), "0", "9007199254740993"},
		{number("1.767225600123E12"), "0.00E+00", "1767225600123"},
		{number("0.10000000000000001"), "General", "0.1"},
		{number("0.30000000000000004"), "General", "0.3"},
		{number("1.1000000000000001"), "0.00", "1.10"},
		{number("3.14159"), "0.00", "3.14159"},
		{number("0.25"), "0%", "25%"},
		{number("-1234.5"), `#,##0.00 "days"`, "-1,234.50 days"},
		{number("5"), ";;;", "5"},
		{number("46054"), "dd/mm/yy", "2026-02-01"},
		{number("46054.75"), "[$-409]mmm d", "2026-02-01 18:00:00"},
		{number("0.75"), "hh:mm", "18:00"},
		{`t="b"><v>1</v>`, "General", "TRUE"},
		{"><f>1+1</f><v>3</v>", "General", "3"},
		{`t="str"><f>A1</f><v>cached</v>`, "General", "cached"},
	} {
		book := excelize.NewFile()
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &test.format})
		must(t, err)
		got, err := read("", withRows(t, book, fmt.Sprintf(`%s<row><c s="%d" %s</c></row>`, headerRow, style, test.cell)))
		if err != nil || got.Rows[0].Cells[0].Text != test.want {
			t.Errorf("%+v: got %+v, %v", test, got, err)
		}
	}
}

func TestDatesFrom1904(t *testing.T) {
	book := excelize.NewFile()
	style, err := book.NewStyle(&excelize.Style{NumFmt: 22})
	must(t, err, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	got, err := read("", withRows(t, book, fmt.Sprintf(`%s<row><c s="%d"><v>44592.5</v></c></row>`, headerRow, style)))
	must(t, err)
	if diff := cmp.Diff([]string{"2 q=2026-02-01 12:00:00"}, rows(got)); diff != "" {
		t.Error(diff)
	}
}

func TestFirstVisibleSheetWithData(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	book := excelize.NewFile()
	for _, name := range []string{"Hidden", "Cases", "Later"} {
		_, err := book.NewSheet(name)
		must(t, err, book.SetCellStr(name, "A1", "Title"), book.SetSheetRow(name, "B3", &[]string{"q", "a"}),
			book.SetSheetRow(name, "B4", &[]string{name, "x\ny"}), book.SetSheetRow(name, "B9", &[]string{"z", " ", "aside"}))
	}
	must(t, book.SetSheetVisible("Hidden", false))
	got, err := read("cases.csv", save(t, book))
	must(t, err)
	want := []string{
		"4 q=Cases a=x\ny", "9 q=z column_4=aside",
		`only the sheet "Cases" is read, not ["Sheet1" "Hidden" "Later"]`, "line 1: skipped as a title above the header",
	}
	if diff := cmp.Diff(want, append(rows(got), got.Notes.List()...)); diff != "" {
		t.Error(diff)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestWorkbookRefusals(t *testing.T) {
	archive := func(size uint64) string {
		var packed bytes.Buffer
		writer := zip.NewWriter(&packed)
		_, err := writer.CreateRaw(&zip.FileHeader{Name: "content.xml", UncompressedSize64: size})
		must(t, err, writer.Close())
		return packed.String()
	}
	sheet := func(rows string) string { return withRows(t, excelize.NewFile(), headerRow+rows) }
	shared := excelize.NewFile()
	must(t, shared.SetCellStr("Sheet1", "A1", strings.Repeat("x", 32_000)))
	for name, test := range map[string]struct{ file, cause string }{
		"old format":          {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "old .xls"},
		"another archive":     {archive(0), "another kind of archive"},
		"part cut short":      {archive(10), "damaged"},
		"file cut short":      {sheet("")[:500], "damaged"},
		"XML cut short":       {sheet(`<row><c><v>1</v></c></row><row><c>`), "damaged"},
		"zip bomb":            {archive(1 << 40), "unpacks to more than"},
		"empty":               {save(t, excelize.NewFile()), "no rows"},
		"far column":          {sheet(`<row r="7"><c r="XFD7"><v>1</v></c></row>`), "line 7: the file has more than 1000 columns"},
		"row past the last":   {sheet(`<row r="9999999999"><c><v>1</v></c></row>`), "damaged"},
		"sparse":              {sheet(strings.Repeat(`<row><c r="ALL1"><f>A1</f></c></row>`, 5001)), "5000000 cells"},
		"one text many times": {withRows(t, shared, "<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 4000)+"</row>"), "MB of text"},
	} {
		if _, err := read("", test.file); domain.Refusal(err) == nil || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%s: got %v, want %q", name, err, test.cause)
		}
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(headerRow + `<row r="3"><c r="B3" s="1"><v>1.5e3</v></c><c t="s"><v>9</v></c></row>`)
	f.Add(`<row r="2"><c t="b"><v>1</v></c></row><row r="1"><c t="d"><v>2026-01-01</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		book := excelize.NewFile()
		_, err := book.NewStyle(&excelize.Style{NumFmt: 15})
		must(t, err)
		if _, err := read("", withRows(t, book, rows)); err != nil && domain.Refusal(err) == nil {
			t.Errorf("%#v is not a refusal", err)
		}
	})
}
