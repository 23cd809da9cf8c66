package screen

import (
	"iter"
	"strings"

	"pawl/domain/scoring/words"
)

const (
	gramWords    = 6  // texts are compared in runs of this many words
	passageWords = 12 // a shared run this long is a passage
	wholeWords   = 8  // and so is a whole text this long
	formatCases  = 3  // wording that this many cases share is their format
)

// passages detects a long run of a text's words, or the whole of a shorter text.
func passages(proposed, known string, cases [][]string) detector {
	// Each of the proposal's runs, and whether it is new and particular to a case.
	runs := map[string]bool{}
	for _, gram := range grams(words.Split(proposed)) {
		runs[gram] = true
	}
	for _, gram := range grams(words.Split(known)) {
		if runs[gram] {
			runs[gram] = false
		}
	}
	for gram, n := range casesWith(runs, cases) {
		runs[gram] = n < formatCases
	}
	return func(text string) string {
		tokens := words.Split(text)
		start, whole, fresh := 0, true, false
		for i, gram := range grams(tokens) {
			particular, shared := runs[gram]
			whole, fresh = whole && shared, fresh || particular
			if !particular {
				start = i + 1
			} else if length(tokens[start:i+gramWords]) >= passageWords {
				return "a long passage"
			}
		}
		if whole && fresh && length(tokens) >= wholeWords {
			return "a whole message"
		}
		return ""
	}
}

// casesWith counts the cases that hold each wanted run. A text that is repeated
// counts once: asking the same thing three times does not make it a format.
func casesWith(wanted map[string]bool, cases [][]string) map[string]int {
	counts, lastCase, seen := map[string]int{}, map[string]int{}, map[string]bool{}
	for i, texts := range cases {
		for _, text := range texts {
			if seen[text] {
				continue
			}
			seen[text] = true
			for _, gram := range grams(words.Split(text)) {
				if wanted[gram] && lastCase[gram] != i+1 {
					lastCase[gram] = i + 1
					counts[gram]++
				}
			}
		}
	}
	return counts
}

// grams yields each run of gramWords tokens, with the place of its first.
func grams(tokens []string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i+gramWords <= len(tokens); i++ {
			if !yield(i, strings.Join(tokens[i:i+gramWords], " ")) {
				return
			}
		}
	}
}

func length(tokens []string) int { return words.Count(strings.Join(tokens, " ")) }
