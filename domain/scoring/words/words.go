// Package words compares text as a reader would: by its words, whatever their
// case, spacing or emphasis.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Plain undoes typography: curly quotes, dashes, wide forms, odd spaces and
// invisible characters. It keeps case and lines.
func Plain(text string) string {
	if ascii(text) {
		return text
	}
	return norm.NFC.String(strings.Map(plainRune, width.Fold.String(strings.ToValidUTF8(text, "\uFFFD"))))
}

func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune("‘’‚ʼ", r):
		return '\''
	case strings.ContainsRune("“”„«»「」『』", r):
		return '"'
	case strings.ContainsRune("‐‑‒–−", r):
		return '-'
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

// Fold returns the form that text shares with all that differs from it only in
// case, spacing and typography.
func Fold(text string) string { return strings.Join(strings.Fields(lower(text)), " ") }

func lower(text string) string {
	if ascii(text) {
		return strings.ToLower(text)
	}
	return cases.Fold().String(Plain(text))
}

func ascii(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Equal reports whether two texts differ only in case, spacing, end punctuation,
// and quotes or emphasis around the whole.
func Equal(a, b string) bool { return tight(Bare(Fold(a))) == tight(Bare(Fold(b))) }

// Bare strips end punctuation, and pairs of quotes or emphasis, unless nothing else is there.
func Bare(text string) string {
	for bare := strings.TrimSpace(text); bare != ""; {
		bare = strings.TrimSpace(strings.TrimRight(bare, " .!?,;:…。、؟।"))
		last := len(bare) - 1
		if last < 0 {
			break
		}
		if last == 0 || bare[0] != bare[last] || !strings.ContainsAny(bare[:1], "\"'`*_") {
			return bare
		}
		bare = strings.TrimSpace(bare[1:last])
	}
	return text
}

// tight drops the spaces that do not part two words, so "a, b" is "a,b" but "1 2" is not "12".
func tight(text string) string {
	var out strings.Builder
	var previous rune
	for field := range strings.FieldsSeq(text) {
		if first, _ := utf8.DecodeRuneInString(field); inWord(previous) && inWord(first) {
			out.WriteByte(' ')
		}
		out.WriteString(field)
		previous, _ = utf8.DecodeLastRuneInString(field)
	}
	return out.String()
}

// Count is the number of words. Where a script has no spaces, two characters count as a word.
func Count(text string) int {
	halves := 0
	for field := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(field, inWord) {
			halves += 2
		}
		for _, r := range field {
			if unspaced(r) {
				halves++
			}
		}
	}
	return (halves + 1) / 2
}

// unspaced reports whether r is of a script in which spaces do not mark off
// words. Korean is one: it joins particles to the word before.
func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !unspaced(r)
}
