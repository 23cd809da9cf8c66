package claims

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	link = regexp.MustCompile(`(?i)(https?://[\w.:-]+|@[\w.-]+|(?:[a-z0-9-]+\.)+[a-z]{2,}\b)([/?#][^\s<>"\x60|)\]\p{Han}\p{Hiragana}\p{Katakana}。、]*)?`)
	// Without a scheme, a name such as notes.txt or Node.js is not taken for a site.
	site = regexp.MustCompile(`^(https?://|www\.)|^[^/@]+\.((com|org|gov|edu)(\.[a-z]{2})?($|/)|(net|io|co|ai|app|dev|uk|example)/)`)
)

// links returns the addresses in text, and the text without them, so that
// their digits are not taken for numbers. Only those of sites have readings,
// but a source bears out the site in any address.
func links(text string) (found []Claim, rest string) {
	var out strings.Builder
	for piece := range strings.SplitAfterSeq(text, " ") {
		if mayBeLink(piece) {
			piece = link.ReplaceAllStringFunc(piece, func(written string) string {
				found = append(found, readLink(strings.TrimRight(written, ".,;:!?'*_")))
				return " "
			})
		}
		out.WriteString(piece)
	}
	return found, out.String()
}

// mayBeLink spares most words the pattern.
func mayBeLink(piece string) bool {
	return strings.Contains(piece, "://") || strings.Contains(strings.TrimRightFunc(piece, notLetter), ".")
}

func notLetter(r rune) bool { return !unicode.IsLetter(r) }

func readLink(written string) Claim {
	lower := strings.ToLower(written)
	address := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(lower, "https://"), "http://"), "www.")
	page, _, _ := strings.Cut(address, "#")
	path, _, _ := strings.Cut(page, "?")
	host, _, _ := strings.Cut(path, "/")
	host = strings.TrimPrefix(host, "@")

	c := Claim{Kind: URL, Text: written, implies: []string{linkKey(page), linkKey(path), linkKey(host)}}
	if site.MatchString(lower) {
		c.readings = c.implies[:1]
	}
	// An order's number is often given only in its link.
	for _, figure := range figures(path[strings.Index(path+"/", "/"):]) {
		c.implies = append(c.implies, figure.implies...)
	}
	return c
}

func linkKey(address string) string { return "url " + strings.TrimRight(address, "/") }
