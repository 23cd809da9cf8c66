package runfile

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxDateSize = 80

var (
	dateNumber = regexp.MustCompile(`^(\d+)(\.\d+)?$`)
	// dateParts are the day, the time of day and the offset. No zone is known
	// by name but UTC, since names such as CST and IST each stand for several.
	dateParts = regexp.MustCompile(`^(.+?)(?:(?:T|,? +(?:AT )?)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?) ?(?:Z|UTC|GMT)? ?([+-]\d\d(?::?\d\d)?)?(?: UTC| \(.*\))?)?$`)
	weekday   = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*`)
	// dayWord is a number, less the ending of 1st, or a name.
	dayWord = regexp.MustCompile(`(\d+)(?:ST|ND|RD|TH)?|([A-Z]+)`)

	dayLayouts   = []string{"2006 1 2", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06"}
	orderLayouts = map[bool][]string{true: {"2 1 2006", "2 1 06"}, false: {"1 2 2006", "1 2 06"}}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"-07:00", "-0700", "-07"}

	excelEpoch = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
)

// dayFirst decides between 31/01/2026 and 01/31/2026 for a whole column.
func dayFirst(values iter.Seq[value]) (bool, error) {
	var doubt *value
	proof := make(map[bool]value) // a date that can be read in that order alone
	for v := range values {
		asDay, dayOK := parseTime(v.text, true)
		asMonth, monthOK := parseTime(v.text, false)
		if dayOK != monthOK {
			if other, ok := proof[!dayOK]; ok {
				return false, v.refuse("ambiguous_date", "but %q on line %d has the day and the month the other way round: write dates as 2026-01-31", other.text, other.line)
			}
			proof[dayOK] = v
		} else if doubt == nil && !asDay.Equal(asMonth) {
			doubt = &v
		}
	}
	if doubt != nil && len(proof) == 0 {
		return false, doubt.refuse("ambiguous_date", "and no date in the column shows whether the day or the month comes first: write dates as 2026-01-31")
	}
	_, first := proof[true]
	return first, nil
}

// parseTime takes a time without an offset as UTC.
func parseTime(text string, dayFirst bool) (time.Time, bool) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, true
	}
	if len(text) > maxDateSize {
		return time.Time{}, false
	}
	if match := dateNumber.FindStringSubmatch(text); match != nil {
		return parseCount(match[1], match[2])
	}
	parts := dateParts.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(text), " ")))
	if parts == nil {
		return time.Time{}, false
	}
	day, dayOK := parseDay(parts[1], dayFirst)
	clock, clockOK := parseAny(strings.ReplaceAll(parts[2], " ", ""), clockLayouts)
	zone, zoneOK := parseAny(parts[3], zoneLayouts)
	if !dayOK || !clockOK && parts[2] != "" || !zoneOK && parts[3] != "" {
		return time.Time{}, false
	}
	_, offset := zone.Zone()
	return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second()-offset, clock.Nanosecond(), time.UTC), true
}

func parseDay(text string, dayFirst bool) (time.Time, bool) {
	var words []string
	for _, match := range dayWord.FindAllStringSubmatch(weekday.ReplaceAllString(text, ""), -1) {
		words = append(words, match[1]+match[2])
	}
	text = strings.Replace(strings.Join(words, " "), "SEPT ", "SEP ", 1)
	if day, ok := parseAny(text, dayLayouts); ok {
		return day, true
	}
	return parseAny(text, orderLayouts[dayFirst])
}

func parseAny(text string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// parseCount tells the unit of a number by its length, which differs for any date of this century.
func parseCount(whole, fraction string) (time.Time, bool) {
	count, _ := strconv.ParseInt(whole, 10, 64)
	part, _ := strconv.ParseFloat("0"+fraction, 64)
	of := func(unit time.Duration) time.Duration { return time.Duration(part * float64(unit)) }
	switch len(whole) {
	case 5:
		return excelEpoch.AddDate(0, 0, int(count)).Add(of(24 * time.Hour)).Round(time.Second), true
	case 8:
		return parseAny(whole+fraction, []string{"20060102"})
	case 10:
		return time.Unix(count, 0).Add(of(time.Second)).Round(time.Microsecond).UTC(), true
	case 13:
		return time.UnixMilli(count).UTC(), true
	}
	return time.Time{}, false
}
