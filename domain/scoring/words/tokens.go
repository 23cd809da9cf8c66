package words

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Tokens is text made ready for finding phrases: its tokens, folded, each between spaces.
type Tokens string

// Tokenise splits text into words, numbers and punctuation. Each character of a
// script without spaces is a token. Emphasis, and a hyphen between words, count as spaces.
func Tokenise(text string) Tokens { return Tokens(" " + strings.Join(split(text), " ") + " ") }

// Has reports whether phrase occurs as whole tokens: "30 days" is not in
// "130 days", "5" is not in "5.5", and "can" is not in "can't".
func (t Tokens) Has(phrase string) bool {
	wanted := split(phrase)
	// A phrase typed as a sentence is also found in the middle of one.
	if last := len(wanted) - 1; last > 0 && (wanted[last] == "." || wanted[last] == "。") {
		wanted = wanted[:last]
	}
	return len(wanted) > 0 && strings.Contains(string(t), " "+strings.Join(wanted, " ")+" ")
}

// Split returns the tokens of text, less the punctuation.
func Split(text string) []string {
	return slices.DeleteFunc(split(text), func(token string) bool {
		first, _ := utf8.DecodeRuneInString(token)
		return !inWord(first) && !unspaced(first)
	})
}

func split(text string) []string {
	var tokens []string
	for text = lower(text); text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case inWord(r):
			size = wordLength(text)
			tokens = append(tokens, sameNumber(strings.TrimSuffix(text[:size], "'s")))
			if strings.HasSuffix(text[:size], "'s") {
				tokens = append(tokens, "s")
			}
			if next, _ := utf8.DecodeRuneInString(text[min(size+1, len(text)):]); inWord(next) && text[size] == '-' {
				size++
			}
		case !unicode.IsSpace(r) && !strings.ContainsRune("*_`", r):
			tokens = append(tokens, text[:size])
		}
		text = text[size:]
	}
	return tokens
}

// wordLength measures the word that text starts with. An apostrophe or an
// underscore inside a word is part of it, as a point or a thousands comma is of a number.
func wordLength(text string) int {
	var previous rune
	for i, r := range text {
		if !inWord(r) && !joins(previous, text[i:]) {
			return i
		}
		previous = r
	}
	return len(text)
}

var thousand = regexp.MustCompile(`^,\d{3}(\D|$)`)

// joins reports whether the mark that rest starts with holds a word together.
func joins(previous rune, rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest[1:])
	switch rest[0] {
	case '\'', '_':
		return inWord(next)
	case '.':
		return unicode.IsDigit(previous) && unicode.IsDigit(next)
	case ',':
		return unicode.IsDigit(previous) && thousand.MatchString(rest[:min(len(rest), 5)])
	}
	return false
}

// sameNumber makes 1,000 and 1000.00 one token. 1.10 stays apart from 1.1: it may be a version.
func sameNumber(word string) string {
	return strings.TrimSuffix(strings.ReplaceAll(word, ",", ""), ".00")
}
