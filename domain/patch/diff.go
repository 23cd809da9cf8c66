package patch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Op is what became of a piece of text.
type Op string

// The ops.
const (
	Kept    Op = "kept"
	Removed Op = "removed"
	Added   Op = "added"
	Folded  Op = "folded" // only in what Fold returns
)

// Piece is part of a diff.
type Piece struct {
	Op   Op     `json:"op" enum:"kept,removed,added"`
	Text string `json:"text"`
}

// Scripts that have no spaces are compared a character at a time.
var word = regexp.MustCompile(`(?s)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\s\pP\pS\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+|.`)

// Words compares two texts word by word, within the lines that differ: lines that
// only look alike are never woven together. Changes with only a space between them read as one.
func Words(before, after string) []Piece {
	pieces, lines := []Piece{}, Lines(before, after)
	for i := 0; i < len(lines); i++ {
		within := lines[i : i+1]
		if lines[i].Op == Removed && i+1 < len(lines) && lines[i+1].Op == Added {
			within = diff(word.FindAllString(lines[i].Text, -1), word.FindAllString(lines[i+1].Text, -1))
			i++
		}
		if last := len(pieces) - 1; last >= 0 && pieces[last].Op == within[0].Op {
			pieces[last].Text, within = pieces[last].Text+within[0].Text, within[1:]
		}
		pieces = append(pieces, within...)
	}
	return pieces
}

// Lines compares two texts line by line.
func Lines(before, after string) []Piece {
	return diff(slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after)))
}

func diff(before, after []string) []Piece {
	var changes []lcs.Diff
	for _, d := range lcs.DiffLines(before, after) {
		if last := len(changes) - 1; last >= 0 && d.Start == changes[last].End+1 && before[d.Start-1] == " " {
			changes[last].End, changes[last].ReplEnd = d.End, d.ReplEnd
		} else {
			changes = append(changes, d)
		}
	}
	pieces, at := []Piece{}, 0
	add := func(op Op, tokens []string) {
		if len(tokens) > 0 {
			pieces = append(pieces, Piece{op, strings.Join(tokens, "")})
		}
	}
	for _, d := range changes {
		add(Kept, before[at:d.Start])
		add(Removed, before[d.Start:d.End])
		add(Added, after[d.ReplStart:d.ReplEnd])
		at = d.End
	}
	add(Kept, before[at:])
	return pieces
}

// Around returns the text on each side of a passage, to the far end of the next line that has any.
func Around(text string, start, end int) (above, below string) {
	from := strings.LastIndexByte(strings.TrimRight(text[:strings.LastIndexByte(text[:start], '\n')+1], "\r\n"), '\n') + 1
	rest := text[end:]
	if !strings.HasSuffix(text[start:end], "\n") {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	_, rest, _ = strings.Cut(strings.TrimLeft(rest, "\r\n"), "\n")
	return text[from:start], text[end : len(text)-len(rest)]
}

// Fold cuts the unchanged text down to some lines on each side of a change. A Folded piece stands for the rest.
func Fold(pieces []Piece, context int) (folded []Piece) {
	for i, piece := range pieces {
		lines, head, tail := strings.SplitAfter(piece.Text, "\n"), context+1, context+1
		if i == 0 {
			head = 0
		}
		if i == len(pieces)-1 {
			tail = 0
		}
		if hidden := len(lines) - head - tail; piece.Op == Kept && hidden > 2 {
			folded = append(folded, Piece{Kept, strings.Join(lines[:head], "")}, Piece{Folded, fmt.Sprintf("… %d unchanged lines …\n", hidden)})
			piece.Text = strings.Join(lines[len(lines)-tail:], "")
		}
		folded = append(folded, piece)
	}
	return folded
}
