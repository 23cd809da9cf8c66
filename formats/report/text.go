package report

import (
	"bytes"
	"fmt"
	"io"
)

const (
	terminalColumns = 100
	labelColumns    = 19
	quoteColumns    = 150 // of a question or an answer
	proseColumns    = 600 // of anything else
)

// Text writes the report for a terminal, with the first few cases that changed.
func Text(w io.Writer, r Report) error {
	o := r.outline()
	var t terminal
	t.paragraph(o.Headline)
	t.paragraph(o.Summary)
	t.facts("", o.Subject, proseColumns)
	if len(o.Figures) > 0 {
		t.WriteByte('\n')
		for _, f := range append([]figure{{"", o.Sides[0], o.Sides[1]}}, o.Figures...) {
			fmt.Fprintf(&t, "%-*s%15s%15s\n", labelColumns, f.Label, f.Incumbent, f.Candidate)
		}
	}
	room := map[Outcome]int{Broken: 5, Fixed: 3, varied: 5}
	for _, g := range o.Groups {
		shown := min(len(g.Cases), room[g.Outcome])
		room[g.Outcome] -= shown
		t.group(g, shown)
	}
	t.WriteByte('\n')
	t.facts("", o.Facts, proseColumns)
	_, err := t.WriteTo(w)
	return err
}

type terminal struct{ bytes.Buffer }

func (t *terminal) paragraph(text string) {
	for _, line := range wrap(excerpt(text, proseColumns), terminalColumns) {
		fmt.Fprintln(t, line)
	}
	if text != "" {
		t.WriteByte('\n')
	}
}

func (t *terminal) facts(indent string, facts []fact, columns int) {
	for _, f := range facts {
		label := indent + f.Label
		for _, line := range wrap(excerpt(f.Text, columns), terminalColumns-labelColumns) {
			fmt.Fprintf(t, "%-*s%s\n", labelColumns, label, line)
			label = ""
		}
	}
}

func (t *terminal) group(g group, shown int) {
	fmt.Fprintf(t, "\n%s: %d\n", g.Title, len(g.Cases))
	for _, e := range g.Cases[:shown] {
		fmt.Fprintf(t, "  %s\n", e.label())
		t.facts("    ", e.story(), quoteColumns)
	}
	if rest := len(g.Cases) - shown; shown > 0 && rest > 0 {
		fmt.Fprintf(t, "  and %d more\n", rest)
	}
}
