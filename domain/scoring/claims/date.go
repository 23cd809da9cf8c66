package claims

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})(?:\D|$)`)
	yearLast  = regexp.MustCompile(`^(\d{1,2})(?:[-/.](\d{1,2})[-/.](\d{4})|/(\d{1,2})/(\d{2}))\b`)
	dayFirst  = regexp.MustCompile(`^(\d{1,2})(?:st|nd|rd|th)?(?: of |[ -])([A-Za-z]{3,9})\b(?:\.?,?[ -](\d{4})\b)?`)
	// After a month's name: a day with perhaps a year, or a year alone.
	afterMonth = regexp.MustCompile(`^(?:(\d{1,2})(?:st|nd|rd|th)?(?:,? (\d{4}))?|(\d{4}))\b`)
)

var months = func() map[string]int {
	names := map[string]int{"sept": 9}
	for month := time.January; month <= time.December; month++ {
		name := strings.ToLower(month.String())
		names[name], names[name[:3]] = int(month), int(month)
	}
	return names
}()

// day is a date. A part that was not given is 0.
type day struct{ year, month, day int }

func (d day) key() string { return fmt.Sprintf("date %d-%d-%d", d.year, d.month, d.day) }

// readDate reads the date that rest starts with or continues, and measures it. The size is 0 if there is none.
func readDate(before, rest string) (c Claim, size int) {
	if m := yearFirst.FindStringSubmatchIndex(rest); m != nil {
		part := func(i int) int { return atoi(rest[m[2*i]:m[2*i+1]]) }
		return date("", rest[:m[7]], day{part(1), part(2), part(3)})
	}
	if m := yearLast.FindStringSubmatch(rest); m != nil {
		first, second, year := atoi(m[1]), atoi(m[2]+m[4]), atoi(m[3]+m[5])
		if year < 100 {
			year += 2000
		}
		return date("", m[0], day{year, first, second}, day{year, second, first})
	}
	if m := dayFirst.FindStringSubmatch(rest); m != nil && month(m[2], m[3]) != 0 {
		return date("", m[0], day{atoi(m[3]), month(m[2], m[3]), atoi(m[1])})
	}
	if name := lastWord(before); months[strings.ToLower(name)] != 0 {
		if m := afterMonth.FindStringSubmatch(rest); m != nil {
			return date(name+" ", m[0], day{atoi(m[2] + m[3]), month(name, m[2]+m[3]), atoi(m[1])})
		}
	}
	return Claim{}, 0
}

// month is the number of a month's name, or 0. "may" is the verb unless a year follows.
func month(name, year string) int {
	if name == "may" && year == "" {
		return 0
	}
	return months[strings.ToLower(name)]
}

// date makes a claim of the readings that are possible. A source that gives a
// whole date also bears out its parts.
func date(lead, written string, readings ...day) (c Claim, size int) {
	for _, d := range readings {
		if d.month < 1 || d.month > 12 || d.day > 31 {
			continue
		}
		c.Kind, c.Text, size = Date, lead+written, len(written)
		c.readings = append(c.readings, d.key())
		c.implies = append(c.implies, d.key(), day{0, d.month, d.day}.key(), day{d.year, d.month, 0}.key())
		for _, part := range []int{d.year, d.day} {
			if part != 0 {
				c.implies = append(c.implies, strconv.Itoa(part))
			}
		}
	}
	return c, size
}

// atoi reads digits, taking none as 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
