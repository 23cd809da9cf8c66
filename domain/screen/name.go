package screen

import (
	_ "embed"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

//go:embed not_names.txt
var notNamesFile string

// notNames are words that are often capitalised without naming a person:
// greetings, roles, days, products, places and the like.
var notNames = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(notNamesFile) {
		set[word] = true
	}
	return set
}()

var (
	// After these, a capitalised word is a name even if it is also a word, as Mark or Rose is.
	introduction = regexp.MustCompile(`(?i)\b(?:name(?: is|'s|"?:)|(?:mr|mrs|ms|mx|dr|prof)\.?|miss|(?:regards|sincerely|cheers|best|thanks),)[\s"]+$`)
	// After these, it is a name unless it is an ordinary word.
	mention = regexp.MustCompile(`(?i)\b(?:i'm|i am|this is|dear|hi|hello|hey|customer|named|called|wife|husband|partner|son|daughter|mother|father|sister|brother|friend|colleague),? $`)
)

// names detects a person's name: a word that a text introduces as one, or two
// capitalised words in a row of which neither is an ordinary word.
func names(proposed, known string, cases [][]string) detector {
	added := map[string]bool{}
	for n := range capitalised(proposed) {
		added[n.word], added[n.pair()] = true, true
	}
	for n := range capitalised(known) {
		delete(added, n.word)
		delete(added, n.pair())
	}
	// The texts themselves show which words are ordinary, in any language: they write them in lower case too.
	lowerCase := map[string]bool{}
	for _, texts := range append([][]string{{proposed, strings.ReplaceAll(known, "_", " ")}}, cases...) {
		for _, text := range texts {
			for field := range strings.FieldsSeq(text) {
				if first, _ := utf8.DecodeRuneInString(field); unicode.IsLower(first) {
					lowerCase[strings.TrimRightFunc(field, unicode.IsPunct)] = true
				}
			}
		}
	}
	ordinary := func(word string) bool { return lowerCase[strings.ToLower(word)] }

	return func(text string) string {
		introduced := false // whether the run of capitalised words follows an introduction
		for n := range capitalised(text) {
			var copied bool
			switch {
			case n.previous == "":
				introduced = introduction.MatchString(n.before)
				copied = added[n.word] && (introduced || !ordinary(n.word) && mention.MatchString(n.before))
			case introduced:
				copied = added[n.pair()] || added[n.word] && !ordinary(n.word)
			default:
				copied = added[n.pair()] && !ordinary(n.previous) && !ordinary(n.word)
			}
			if copied {
				return "a person's name"
			}
		}
		return ""
	}
}

// A candidate is a word that is shaped like a name.
type candidate struct {
	word     string
	previous string // the word before, if it is one too and only a space parts them
	before   string // the last few bytes before it
}

func (c candidate) pair() string { return c.previous + " " + c.word }

var nameShape = regexp.MustCompile(`^(?:\p{Lu}'|Ma?c)?\p{Lu}\p{Ll}+(?:-\pL\p{Ll}+)?`)

// capitalised yields the words of text that could be names.
func capitalised(text string) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		var last string
		lastEnd := 0
		for at, r := range text {
			if !unicode.IsUpper(r) || at < lastEnd {
				continue
			}
			c := candidate{word: nameShape.FindString(text[at:min(len(text), at+60)]), before: text[max(0, at-20):at]}
			left, _ := utf8.DecodeLastRuneInString(c.before)
			right, _ := utf8.DecodeRuneInString(text[at+len(c.word):])
			if c.word == "" || unicode.IsLetter(left) || unicode.IsLetter(right) || notNames[strings.ToLower(c.word)] {
				continue
			}
			if text[lastEnd:at] == " " {
				c.previous = last
			}
			last, lastEnd = c.word, at+len(c.word)
			if !yield(c) {
				return
			}
		}
	}
}
