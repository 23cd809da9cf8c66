package cli

import (
	"fmt"
	"strings"

	"pawl/domain/patch"
)

// keptLines is how many unchanged lines are shown on each side of a change.
const keptLines = 2

// sayDiff prints a word diff: in colour on a terminal, and otherwise marked as git marks one.
func (s *session) sayDiff(pieces []patch.Piece) {
	marks := map[patch.Op][2]string{patch.Removed: {"[-", "-]"}, patch.Added: {"{+", "+}"}}
	if isTerminal(s.Out) && s.Getenv("NO_COLOR") == "" {
		marks = map[patch.Op][2]string{patch.Removed: {"\x1b[31;9m", "\x1b[0m"}, patch.Added: {"\x1b[32m", "\x1b[0m"}}
	}
	var text strings.Builder
	for _, piece := range patch.Fold(pieces, keptLines) {
		for line := range strings.Lines(printable(piece.Text)) {
			words, ends := strings.CutSuffix(line, "\n")
			if words != "" {
				text.WriteString(marks[piece.Op][0] + words + marks[piece.Op][1])
			}
			if ends {
				text.WriteByte('\n')
			}
		}
	}
	_, _ = fmt.Fprintln(s.Out, indent(text.String()))
}
