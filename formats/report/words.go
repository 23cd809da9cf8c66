package report

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// stated drops the facts that have nothing to say.
func stated(facts []fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return strings.TrimSpace(f.Text) == "" })
}

// sentences makes a sentence of each part that is not empty.
func sentences(parts ...string) string {
	var made []string
	for _, part := range parts {
		if first, size := utf8.DecodeRuneInString(part); size > 0 {
			made = append(made, string(unicode.ToUpper(first))+strings.TrimSuffix(part[size:], ".")+".")
		}
	}
	return strings.Join(made, " ")
}

// excerpt is the start of a text on one line, with nothing in it that could steer a terminal.
func excerpt(text string, columns int) string {
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return utf8.RuneError
		}
		return r
	}, strings.Join(strings.Fields(text), " "))
	if _, rest := cut(line, columns); rest == "" {
		return line
	}
	start, _ := cut(line, columns-1)
	return start + "…"
}

// cut splits a line where it fills so many columns.
func cut(line string, columns int) (start, rest string) {
	for i, r := range line {
		columns--
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns--
		}
		if columns < 0 {
			return line[:i], line[i:]
		}
	}
	return line, ""
}

// wrap breaks a line between words where it can.
func wrap(line string, columns int) []string {
	var lines []string
	for line != "" {
		start, rest := cut(line, columns)
		if space := strings.LastIndexByte(start, ' '); space > 0 && rest != "" && rest[0] != ' ' {
			start, rest = line[:space], line[space:]
		}
		lines, line = append(lines, start), strings.TrimPrefix(rest, " ")
	}
	return lines
}
