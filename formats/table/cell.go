package table

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	isoPattern = "yyyy-mm-dd hh:mm:ss"
	shortDate  = 14 // the built-in format that excelize lets a pattern replace

	// Excel's own limits are lower. excelize searches and parses the formats for every cell.
	maxFormats    = 1000
	maxFormatSize = 1000
)

var (
	storedNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	formatLiteral = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	formatDate    = regexp.MustCompile(`(?i)[dy]|mmm`)
	notDigit      = regexp.MustCompile(`\D`)
)

// showDatesAsISO replaces every date format, since 01/02/26 means two things.
func showDatesAsISO(file *excelize.File) error {
	styles := file.Styles
	if styles.CellXfs == nil {
		return nil
	}
	isDate := make(map[int]bool)
	for _, id := range []int{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58} { // built in
		isDate[id] = true
	}
	if styles.NumFmts != nil {
		for i, format := range styles.NumFmts.NumFmt {
			if i == maxFormats || len(format.FormatCode)+len(format.FormatCode16) > maxFormatSize {
				return errNotWorkbook
			}
			isDate[format.NumFmtID] = formatDate.MatchString(formatLiteral.ReplaceAllString(format.FormatCode, ""))
		}
	}
	for _, style := range styles.CellXfs.Xf {
		if style.NumFmtID != nil && isDate[*style.NumFmtID] {
			*style.NumFmtID = shortDate
		}
	}
	return nil
}

// readCell gives a cell as it is shown, unless that would drop digits of its value.
func readCell(stored, shown string) string {
	if stored == shown || !storedNumber.MatchString(stored) {
		return strings.ReplaceAll(stored, "\r\n", "\n")
	}
	if strings.Contains(shown, ":") || shown == "TRUE" || shown == "FALSE" {
		return strings.TrimSuffix(shown, " 00:00:00")
	}
	exact := stored
	if strings.ContainsAny(stored, ".eE") {
		// Past 15 digits is the noise of binary fractions: 0.1 is stored as 0.10000000000000001.
		number, _ := strconv.ParseFloat(stored, 64)
		if number < 1e15 && number > -1e15 {
			number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
		}
		exact = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if digits := notDigit.ReplaceAllString(shown, ""); digits != "" && strings.Contains(digits, strings.Trim(notDigit.ReplaceAllString(exact, ""), "0")) {
		return strings.TrimSpace(shown)
	}
	return exact
}
