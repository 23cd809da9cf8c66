package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

const (
	// markdownBytes leaves room under 60 KB for the groups' headings.
	markdownBytes = 58_000
	markdownCases = 15 // in one group
)

// Markdown writes the report as a comment for a pull request, of under 60 KB.
func Markdown(w io.Writer, r Report) error {
	o := r.outline()
	var page, ending strings.Builder
	fmt.Fprintf(&page, "## %s\n\n", prose(o.Headline))
	if o.Summary != "" {
		fmt.Fprintf(&page, "%s\n\n", prose(o.Summary))
	}
	page.WriteString(bullets(o.Subject))
	if len(o.Figures) > 0 {
		fmt.Fprintf(&page, "| | %s | %s |\n|---|--:|--:|\n", o.Sides[0], o.Sides[1])
		for _, f := range o.Figures {
			fmt.Fprintf(&page, "| %s | %s | %s |\n", f.Label, f.Incumbent, f.Candidate)
		}
		page.WriteByte('\n')
	}
	for _, f := range o.Facts {
		fmt.Fprintf(&ending, "%s %s\n\n", bold(f.Label), prose(f.Text))
	}
	for _, g := range o.Groups {
		if g.changed() {
			page.WriteString(markdownGroup(g, markdownBytes-page.Len()-ending.Len()))
		} else {
			fmt.Fprintf(&page, "%s %d\n\n", bold(g.Title), len(g.Cases))
		}
	}
	_, err := io.WriteString(w, page.String()+"---\n\n"+ending.String())
	return err
}

// markdownGroup lists as many cases as fit in so many bytes.
func markdownGroup(g group, room int) string {
	text := fmt.Sprintf("### %s: %d\n\n", g.Title, len(g.Cases))
	for i, e := range g.Cases {
		story := fmt.Sprintf("**%s**\n\n%s", e.label(), bullets(e.story()))
		if i == markdownCases || len(text)+len(story) > room {
			return text + fmt.Sprintf("%d not shown.\n\n", len(g.Cases)-i)
		}
		text += story
	}
	return text
}

func bullets(facts []fact) string {
	var list strings.Builder
	for _, f := range facts {
		fmt.Fprintf(&list, "- %s: %s\n", f.Label, code(excerpt(f.Text, 2*quoteColumns)))
	}
	return list.String() + "\n"
}

func bold(label string) string {
	if strings.HasSuffix(label, "?") {
		return "**" + label + "**"
	}
	return "**" + label + ":**"
}

// code makes a line inert. Backslashes would not: code hosts look for mentions
// and links after they have parsed the Markdown, everywhere but in code.
func code(line string) string {
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		line = " " + line + " "
	}
	return fence + line + fence
}

var plainWord = regexp.MustCompile(`^[("]?(\pL+(['’-]\pL+)*|\$?\d+([.,]\d+)*%?)[)"]?[.,:;?!]?$`)

// prose is for Pawl's own sentences, which may quote a name or a provider's error.
func prose(text string) string {
	words := strings.Fields(excerpt(text, proseColumns))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = code(word)
		}
	}
	return strings.Join(words, " ")
}
