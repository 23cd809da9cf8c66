package knowledge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A passage and its headings fit the 512 tokens that small embedding models read.
const (
	maxPassage = 800
	maxTrail   = 200
)

var markdownHeading = regexp.MustCompile(`^(#{1,6})[ \t]+(.*\S)`)

// split cuts Markdown or text into passages. None spans two sections.
func split(text string) (title string, passages []Passage) {
	var headings [6]string
	var section strings.Builder
	bare := -1 // the level of a heading that no passage stands under yet
	end := func(keepBare bool) {
		trail := Clip(strings.Join(slices.DeleteFunc(slices.Clone(headings[:]), func(h string) bool { return h == "" }), " > "), maxTrail)
		for rest := strings.TrimSpace(section.String()); rest != "" || keepBare && bare >= 0; bare = -1 {
			size := cutAt(rest)
			if text := strings.TrimSpace(trail + "\n" + rest[:size]); strings.ContainsFunc(text, inTerm) {
				passages = append(passages, Passage{Text: text})
			}
			rest = strings.TrimSpace(rest[size:])
		}
		section.Reset()
	}
	fenced := false
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		fenced = fenced != strings.HasPrefix(line, "```")
		heading := markdownHeading.FindStringSubmatch(line)
		if heading == nil || fenced || len(line) > maxTrail {
			section.WriteString(line)
			continue
		}
		level := len(heading[1]) - 1
		end(level <= bare)
		clear(headings[level:])
		title, headings[level], bare = cmp.Or(title, heading[2]), heading[2], level
	}
	end(true)
	return title, passages
}

// cutAt is where the first passage of a text ends: at the strongest break in the second half of its room.
func cutAt(text string) int {
	room := Clip(text, maxPassage)
	if len(room) == len(text) {
		return len(text)
	}
	for _, mark := range []string{"\n\n", "\n", "。", ". ", "，", " "} {
		if at := strings.LastIndex(room, mark); at > maxPassage/2 {
			return at + len(mark)
		}
	}
	return len(room)
}

// Clip shortens a text to some bytes, between two characters.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

func inTerm(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
