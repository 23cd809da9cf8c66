package knowledge

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// TermsVersion changes whenever Terms does, so that every index is built again.
const TermsVersion = "1"

// fillers are the English words and Chinese characters that say nothing of a question's subject.
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about am an and any are as at be been but by can could d did do does for from get had has have
		how i if in into is it its just ll m me my of on or our please re s should so some t that the their them then there these they
		this to us ve was we were what when where which who why will with would you your 的 了 吗 呢 吧 啊 我 你 您 是 怎 么 什 嗎 麼`) {
		set[word] = true
	}
	return set
}()

// Terms is the words of a passage as they are indexed. In a script without
// spaces, each character is a term, and so is each pair of neighbours.
func Terms(text string) []string { return terms(text, true) }

// Keywords is the distinct terms of a question, in order. A character counts alone only if it stands alone.
func Keywords(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(terms(text, false))))
}

func terms(text string, singles bool) (all []string) {
	for text = strings.ToLower(norm.NFKC.String(text)); text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case inRun(r):
			size = span(text, inRun)
			characters := strings.Split(text[:size], "")
			for i := range len(characters) - 1 {
				all = append(all, characters[i]+characters[i+1])
			}
			if singles || len(characters) == 1 {
				all = append(all, characters...)
			}
		case inWord(r):
			if size = span(text, inWord); !fillers[text[:size]] {
				all = append(all, stem(text[:size]))
			}
		}
		text = text[size:]
	}
	return all
}

func span(text string, within func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, within))
}

func inWord(r rune) bool { return inTerm(r) && !unspaced(r) }

func inRun(r rune) bool { return unspaced(r) && inTerm(r) && !fillers[string(r)] }

func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// stem drops the commonest English endings, so that "cancelled" finds "cancels".
func stem(word string) string {
	for _, ending := range [][2]string{{"ss", "ss"}, {"ies", "y"}, {"ied", "y"}, {"ings", ""}, {"ing", ""}, {"eed", "eed"}, {"ed", ""}, {"s", ""}} {
		if root, has := strings.CutSuffix(word, ending[0]); has && len(root) >= 3 {
			word = root + ending[1]
			break
		}
	}
	if len(word) > 3 {
		word = strings.TrimSuffix(word, "e")
	}
	if last := len(word) - 1; last > 2 && word[last] == word[last-1] && word[last] >= 'a' && word[last] <= 'z' {
		return word[:last]
	}
	return word
}
