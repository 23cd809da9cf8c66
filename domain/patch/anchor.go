// Package patch edits one passage of a text, and finds that passage again after
// the rest of the text has changed.
package patch

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The context on each side starts this long, and doubles until it tells a passage from its twins.
// It has no cap, or a twin in a long repeated section would stand in for a passage that was edited.
const minContext = 32

// edge stands for the start and the end of a text, so that those count as context.
const edge = "\x00"

// Anchor is a passage, or with an empty one a point, and how to find it again.
type Anchor struct {
	Passage string `json:"passage"`
	Before  string `json:"before"`
	After   string `json:"after"`
	Offset  int    `json:"offset" doc:"In bytes"`
	Index   int    `json:"index" doc:"Which of the identical passages it was"`
	Count   int    `json:"count" doc:"How many of those there were"`
}

// At anchors the bytes of a text from start up to end.
func At(text string, start, end int) Anchor {
	a := Anchor{Passage: text[start:end], Offset: start}
	if a.Passage != "" {
		twins := occurrences(text, a.Passage)
		a.Index, a.Count = slices.Index(twins, start), len(twins)
	}
	padded, start, end := edge+text+edge, start+len(edge), end+len(edge)
	once := func(s string) bool { return strings.Index(padded, s) == strings.LastIndex(padded, s) }
	for size := minContext; a.Before == "" || len(a.Before) < start && !once(a.Before+a.Passage); size *= 2 {
		a.Before = padded[runeStart(padded, start-size):start]
	}
	for size := minContext; a.After == "" || end+len(a.After) < len(padded) && !once(a.Passage+a.After); size *= 2 {
		a.After = padded[end:runeStart(padded, end+size)]
	}
	return a
}

// runeStart is the nearest place, at or before an offset, where a text can be cut.
func runeStart(text string, offset int) int {
	offset = min(max(offset, 0), len(text))
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

// occurrences lists where a passage starts, overlaps included.
func occurrences(text, passage string) (starts []int) {
	for from := 0; from <= len(text); from++ {
		i := strings.Index(text[from:], passage)
		if i < 0 {
			break
		}
		from += i
		starts = append(starts, from)
	}
	return starts
}

// Find returns where the passage now starts. Either side of its context is
// enough to know it by; with neither, only if it still has as many twins as it had.
func (a Anchor) Find(text string) (start int, found bool) {
	padded := edge + text + edge
	for _, side := range [][2]string{{a.Before, a.After}, {"", a.After}, {a.Before, ""}} {
		var starts []int
		for _, at := range occurrences(padded, side[0]+a.Passage+side[1]) {
			if at += len(side[0]) - len(edge); at >= 0 && at+len(a.Passage) <= len(text) {
				starts = append(starts, at)
			}
		}
		if len(starts) > 0 {
			return slices.MinFunc(starts, func(x, y int) int { return a.distance(x) - a.distance(y) }), true
		}
	}
	if a.Passage != "" {
		if twins := occurrences(text, a.Passage); len(twins) == a.Count {
			return twins[a.Index], true
		}
	}
	return 0, false
}

func (a Anchor) distance(offset int) int { return max(offset-a.Offset, a.Offset-offset) }

// Edit replaces a passage.
type Edit struct {
	Anchor
	With string `json:"with"`
}

// Apply returns the edited text and the edit that undoes this one, or false if the passage is gone.
func (e Edit) Apply(text string) (edited string, undo Edit, fits bool) {
	start, fits := e.Find(text)
	if !fits {
		return text, Edit{}, false
	}
	edited = text[:start] + e.With + text[start+len(e.Passage):]
	return edited, Edit{Anchor: At(edited, start, start+len(e.With)), With: e.Passage}, true
}

// Overlaps reports whether two edits both touch some of a text.
func (e Edit) Overlaps(other Edit, text string) bool {
	mine, fits := e.Find(text)
	theirs, alsoFits := other.Find(text)
	return fits && alsoFits && mine < theirs+len(other.Passage) && theirs < mine+len(e.Passage)
}
