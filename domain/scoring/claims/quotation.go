package claims

import (
	"regexp"
	"strings"

	"pawl/domain/scoring/words"
)

// Fewer words than this in quotes are a term or a button, not a quotation.
const quotationWords = 3

var (
	code = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	// A quote after a digit is inches, and an escaped one opens nothing.
	quoteOrBracket = regexp.MustCompile(`\d"|\\.|"(?:[^"\\\n]|\\.)*"|[{}\[\]]`)
	omission       = regexp.MustCompile(`\.\.\.|…|\[[^\[\]]*\]`)
)

// quotations returns the passages that text puts in double quotes. Strings in
// code or JSON are not quotations, nor is an answer that is in quotes as a whole.
func quotations(text string) []Claim {
	if !strings.Contains(words.Bare(text), `"`) {
		return nil
	}
	var found []Claim
	depth := 0
	for _, piece := range quoteOrBracket.FindAllString(code.ReplaceAllString(text, " "), -1) {
		switch {
		case piece == "{" || piece == "[":
			depth++
		case piece == "}" || piece == "]":
			depth = max(0, depth-1)
		case piece[0] == '"' && depth == 0:
			for _, part := range omission.Split(piece[1:len(piece)-1], -1) {
				if words.Count(part) >= quotationWords {
					found = append(found, Claim{Kind: Quotation, Text: strings.TrimSpace(part), readings: []string{wording(part)}})
				}
			}
		}
	}
	return found
}

// wording leaves out punctuation, which writers change to fit their own sentence.
func wording(text string) string { return " " + strings.Join(words.Split(text), " ") + " " }
