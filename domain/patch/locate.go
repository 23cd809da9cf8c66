package patch

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Why a passage could not be located.
var (
	ErrMissing   = errors.New("the passage is not in the text")
	ErrAmbiguous = errors.New("the passage is in the text more than once, and nothing says which is meant")
)

// Locate anchors the passage that a model quoted, forgiving what models do when
// they copy. Where it occurs more than once, precededBy picks the first one after that text.
func Locate(text, quoted, precededBy string) (Anchor, error) {
	spans := matches(text, quoted)
	if len(spans) > 1 {
		spans = following(spans, matches(text, precededBy))
	}
	switch len(spans) {
	case 0:
		return Anchor{}, ErrMissing
	case 1:
		return At(text, spans[0].start, spans[0].end), nil
	}
	return Anchor{}, ErrAmbiguous
}

// Holds reports whether a text has a quoted passage, as Locate would match it.
func Holds(text, quoted string) bool { return len(matches(text, quoted)) > 0 }

type span struct{ start, end int }

// following keeps the spans that come soonest after a mark, or all of them if none follows one.
func following(spans, marks []span) []span {
	nearest, shortest := spans, -1
	for _, mark := range marks {
		i, _ := slices.BinarySearchFunc(spans, mark.end, func(s span, offset int) int { return s.start - offset })
		if i == len(spans) {
			break
		}
		switch gap := spans[i].start - mark.end; {
		case shortest < 0 || gap < shortest:
			nearest, shortest = []span{spans[i]}, gap
		case gap == shortest:
			nearest = append(nearest, spans[i])
		}
	}
	return nearest
}

// matches finds a quotation as it stands or, failing that, loosely. The spans are of the text's own bytes.
func matches(text, quoted string) (spans []span) {
	quoted = strings.TrimSpace(quoted)
	wanted, _ := loosen(quoted)
	if wanted = strings.TrimSpace(wanted); wanted == "" || !utf8.ValidString(quoted) {
		return nil
	}
	for _, start := range occurrences(text, quoted) {
		spans = append(spans, span{start, start + len(quoted)})
	}
	if len(spans) > 0 {
		return spans
	}
	loose, origins := loosen(text)
	for _, start := range occurrences(loose, wanted) {
		spans = append(spans, span{origins[start].start, origins[start+len(wanted)-1].end}.balanced(text))
	}
	return spans
}

// loosen straightens quotes, drops backticks and makes each run of white space
// one space. It also says, for each byte that is left, which character it came from.
func loosen(text string) (string, []span) {
	loose, origins := make([]byte, 0, len(text)), make([]span, 0, len(text))
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		origin := span{at, at + size}
		switch at += size; {
		case r == '`' || unicode.IsSpace(r) && len(loose) > 0 && loose[len(loose)-1] == ' ':
			continue
		case unicode.IsSpace(r):
			r = ' '
		case r == '‘' || r == '’':
			r = '\''
		case r == '“' || r == '”':
			r = '"'
		}
		for loose = utf8.AppendRune(loose, r); len(origins) < len(loose); {
			origins = append(origins, origin)
		}
	}
	return string(loose), origins
}

// balanced takes in the backticks at either end that pair with one inside, so that an edit leaves none stranded.
func (s span) balanced(text string) span {
	inCode := func(offset int) bool {
		return strings.Count(text[strings.LastIndexByte(text[:offset], '\n')+1:offset], "`")%2 == 1
	}
	if !strings.Contains(text[s.start:s.end], "`") {
		return s
	}
	if strings.HasSuffix(text[:s.start], "`") && inCode(s.start) {
		s.start--
	}
	if strings.HasPrefix(text[s.end:], "`") && inCode(s.end) {
		s.end++
	}
	return s
}

// Replace is the edit that puts new wording in a passage's place. Removing whole lines leaves no blank one.
func Replace(text string, passage Anchor, with string) Edit {
	start, end := passage.Offset, passage.Offset+len(passage.Passage)
	if with = strings.TrimSpace(with); with == "" && (start == 0 || text[start-1] == '\n') && strings.HasPrefix(text[end:], newline(text)) {
		return Edit{Anchor: At(text, start, end+len(newline(text)))}
	}
	return Edit{Anchor: passage, With: inLinesOf(text, with)}
}

// Append is the edit that adds a paragraph at the end of a text.
func Append(text, paragraph string) Edit {
	paragraph = strings.TrimSpace(paragraph)
	switch {
	case text == "":
		paragraph += "\n"
	case strings.HasSuffix(text, "\n"):
		paragraph = "\n" + paragraph + "\n"
	default:
		paragraph = "\n\n" + paragraph
	}
	return Edit{Anchor: At(text, len(text), len(text)), With: inLinesOf(text, paragraph)}
}

// Reworded is the same edit in other words, with the white space that set the old ones apart.
func (e Edit) Reworded(words string) Edit {
	before, after, _ := strings.Cut(e.With, strings.TrimSpace(e.With))
	if words = strings.TrimSpace(words); e.With == "" && words != "" {
		after = e.Passage[len(strings.TrimRight(e.Passage, "\r\n")):]
	}
	e.With = before + inLinesOf(e.Before+e.Passage+e.After, words) + after
	return e
}

func newline(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func inLinesOf(text, words string) string {
	return strings.ReplaceAll(strings.ReplaceAll(words, "\r\n", "\n"), "\n", newline(text))
}
