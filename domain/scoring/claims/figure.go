package claims

import (
	"regexp"
	"strings"
)

// reach is how many bytes on each side of a digit can bear on its meaning.
// Showing the patterns no more than this keeps the work linear.
const reach = 40

// figures returns the dates and numbers that text writes in digits, list markers aside.
func figures(text string) []Claim {
	var found []Claim
	for line := range strings.Lines(text) {
		item := 0 // the last list marker on this line
		for at := 0; ; {
			skip := strings.IndexAny(line[at:], "0123456789")
			if skip < 0 {
				break
			}
			at += skip
			before, rest := line[max(0, at-reach):at], line[at:min(len(line), at+reach)]
			c, size := readDate(before, rest)
			if size == 0 {
				item, size = readMarker(before, rest, item)
			}
			if size == 0 {
				c, size = readNumber(before, rest)
			}
			if c.Kind != "" {
				found = append(found, c)
			}
			at += size
		}
	}
	return found
}

var (
	outline  = regexp.MustCompile(`^\d{1,3}(?:\.\d{1,2})*(?:[.):][*_]*\s+\S|[.)、][^\d\s.,)]|\x{FE0F}?\x{20E3})`)
	enclosed = regexp.MustCompile(`^\d{1,2}[)\]]`)
	ordinal  = regexp.MustCompile(`^\d{1,2}\b(?:[.,]?$|[^.,]|[.,]\D)`)
	counted  = map[string]bool{"step": true, "option": true, "method": true}
)

// readMarker measures the number that rest starts with if it only numbers a list
// item, a step or a footnote. It returns the line's last item, updated.
func readMarker(before, rest string, item int) (last, size int) {
	number := listed.FindString(rest)
	n := atoi(number)
	lead := strings.TrimRight(before, " \t#>*_-+•")
	bracketed := strings.HasSuffix(before, "(") || strings.HasSuffix(before, "[") || strings.HasSuffix(before, "[^")
	// Within a line, only the sequence tells "2. Pay" from a sentence that ends in 2.
	mayStart := strings.TrimRight(lead, `:."`) != lead || strings.HasPrefix(rest, "1)")
	inSequence := n == item+1 && (item > 0 || mayStart)
	switch {
	case (lead == "" || inSequence) && outline.MatchString(rest),
		bracketed && enclosed.MatchString(rest),
		counted[strings.ToLower(lastWord(before))] && ordinal.MatchString(rest):
		return n, len(number)
	}
	return item, 0
}

// lastWord is the word just before a figure, with any full stop, as in "Sept. 5".
func lastWord(before string) string {
	before = strings.TrimSuffix(strings.TrimRight(before, " "), ".")
	return before[len(strings.TrimRightFunc(before, isLatin)):]
}

func isLatin(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
