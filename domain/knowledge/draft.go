package knowledge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"pawl/domain/scoring/claims"
	"pawl/domain/scoring/words"
)

// MaxDraft bounds the bytes of a draft, which a check embeds with every search.
const MaxDraft = 8 << 10

var blank = regexp.MustCompile(`(?s)\[\[(.*?)\]\]`)

// Blanks lists what a draft leaves for a person to fill in, each written as [[what is missing]].
func Blanks(text string) (missing []string) {
	for _, match := range blank.FindAllStringSubmatch(text, -1) {
		missing = append(missing, strings.TrimSpace(match[1]))
	}
	return missing
}

var listMark = regexp.MustCompile(`^\s*\d+[.)]\s`)

// BlankGuesses puts a blank in place of each number, price, date and link that known does not bear out, and counts them.
func BlankGuesses(text, known string) (_ string, guesses int) {
	source := claims.NewSource(known)
	guessed := func(line string) []claims.Claim {
		stated := claims.In(blank.ReplaceAllString(line, " "))
		return slices.DeleteFunc(stated, func(c claims.Claim) bool { return c.Kind == claims.Quotation || source.Supports(c) })
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		mark := listMark.FindString(line)
		line = line[len(mark):]
		found := guessed(line)
		if len(found) == 0 {
			continue
		}
		// One guess may be part of another, or of a figure that is known.
		slices.SortStableFunc(found, func(a, b claims.Claim) int { return len(b.Text) - len(a.Text) })
		line = words.Plain(line)
		for _, c := range found {
			alone := regexp.MustCompile(`(^|[^\d.,]|\D[.,])` + regexp.QuoteMeta(c.Text) + `($|[^\d.,]|[.,](?:$|\D))`)
			line = alone.ReplaceAllString(line, "${1}[[the "+string(c.Kind)+"]]${2}")
		}
		if left := guessed(line); len(left) > 0 {
			line = "[[a statement with a " + string(left[0].Kind) + " that no document gives]]"
		}
		lines[i], guesses = mark+line, guesses+len(found)
	}
	return strings.Join(lines, "\n"), guesses
}

// Related returns the passages that share the most telling words with some questions, the best first.
// It needs no index and no model, so it costs nothing in a base of either kind.
func Related(documents []Document, questions string, limit int) (hits []Hit) {
	corpus := Corpus{Keywords: Keywords(questions)}
	corpus.Holding = make([]int, len(corpus.Keywords))
	for _, d := range documents {
		for _, p := range d.Passages {
			corpus = corpus.With(p.Text)
		}
	}
	for _, d := range documents {
		for _, p := range d.Passages {
			if score := corpus.Score(p.Text); score > 0 {
				hits = append(hits, Hit{Document: d.Name, Text: p.Text, Score: score})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(limit, len(hits))]
}

// NameFor is what to call a document with a title.
func NameFor(title string) string {
	parts := strings.FieldsFunc(strings.ToLower(Clip(title, 80)), func(r rune) bool { return !inTerm(r) })
	return cmp.Or(strings.Join(parts, "-"), "draft") + ".md"
}
