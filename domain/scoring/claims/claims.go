// Package claims traces the numbers, prices, dates, URLs and quotations in an
// answer to the texts that the answer could have taken them from.
//
// It reads generously, because a false alarm blocks a good candidate: where a
// claim can be read in several ways, any reading that a source bears out will do.
package claims

import (
	"index/suffixarray"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pawl/domain/scoring/words"
)

// Kind is a kind of claim.
type Kind string

// The kinds of claim.
const (
	Number    Kind = "number"
	Price     Kind = "price"
	Date      Kind = "date"
	URL       Kind = "URL"
	Quotation Kind = "quotation"
)

// Claim is one thing that a text states.
type Claim struct {
	Kind Kind
	Text string

	readings []string // in an answer: the keys, any of which would bear it out
	implies  []string // in a source: the keys that it bears out
}

// In returns the claims that text makes, each once.
func In(text string) []Claim {
	text = readable(text)
	found, rest := links(text)
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(figures(rest), found, quotations(text)), func(c Claim) bool {
		key := strings.Join(c.readings, "|")
		skip := key == "" || seen[key]
		seen[key] = true
		return skip
	})
}

// Source is a text that claims can be traced to. It is read only once a claim needs it.
type Source struct {
	keys    func() map[string]bool
	joined  func() map[string]bool // the keys with the lines joined, since wrapping breaks dates
	wording func() *suffixarray.Index
}

// NewSource returns text as a source.
func NewSource(text string) Source {
	return Source{
		keys:    sync.OnceValue(func() map[string]bool { return keysOf(readable(text)) }),
		joined:  sync.OnceValue(func() map[string]bool { return keysOf(strings.Join(strings.Fields(readable(text)), " ")) }),
		wording: sync.OnceValue(func() *suffixarray.Index { return suffixarray.New([]byte(wording(readable(text)))) }),
	}
}

// Supports reports whether the source bears out the claim.
func (s Source) Supports(c Claim) bool {
	return slices.ContainsFunc(c.readings, func(key string) bool {
		if c.Kind == Quotation {
			return s.wording().Lookup([]byte(key), 1) != nil
		}
		return s.keys()[key] || c.Kind == Date && s.joined()[key]
	})
}

func keysOf(text string) map[string]bool {
	found, rest := links(text)
	keys := map[string]bool{}
	for _, c := range slices.Concat(found, figures(rest), spelledNumbers(rest)) {
		for _, key := range c.implies {
			keys[key] = true
		}
	}
	return keys
}

var escape = regexp.MustCompile(`\\(u[0-9a-fA-F]{4}|[nrt/])`)

// readable undoes typography and JSON's escapes, which are common in tool
// results and would otherwise read as digits and letters.
func readable(text string) string {
	return words.Plain(escape.ReplaceAllStringFunc(text, func(escaped string) string {
		if plain, err := strconv.Unquote(`"` + escaped + `"`); err == nil {
			return plain
		}
		if escaped == `\/` {
			return "/"
		}
		return " "
	}))
}
