package table

import (
	"bytes"
	"strings"

	"encoding/json/jsontext"
)

var newline = []byte("\n")

// record is the cells of one row of delimited text, less the blank ones at its end.
type record struct {
	line   int
	cells  []string
	width  int  // counting every cell
	spaced bool // a blank row is above it
}

// scanner splits delimited text into records. It differs from encoding/csv,
// which either refuses a stray quote or lets it swallow the rows that follow.
type scanner struct {
	text      []byte
	separator byte
	columns   int // in the header, once it is known
	at, line  int

	decoder     *jsontext.Decoder
	jsonTriedTo int // no byte is tried as JSON twice, which keeps the scan linear
}

func newScanner(text []byte, separator byte) *scanner {
	return &scanner{text: text, separator: separator, line: 1, decoder: new(jsontext.Decoder)}
}

// next returns the next record that is not blank, or one with no cells at the end.
func (s *scanner) next() (record, error) {
	for first := s.line; s.skipBlankLines(); {
		r, err := s.record()
		if err != nil || len(r.cells) > 0 {
			r.spaced = r.line > first
			return r, err
		}
	}
	return record{}, nil
}

// skipBlankLines reports whether any text is left.
func (s *scanner) skipBlankLines() bool {
	rest := s.text[min(s.at, len(s.text)):]
	blank := rest[:len(rest)-len(bytes.TrimLeft(rest, " \n"+string(s.separator)))]
	s.at += bytes.LastIndexByte(blank, '\n') + 1
	s.line += bytes.Count(blank, newline)
	return len(blank) < len(rest)
}

// record prefers to read JSON as one cell, unless only splitting it fills the row.
func (s *scanner) record() (record, error) {
	strict := *s
	strict.jsonTriedTo = len(s.text)
	r, err := s.cells()
	if err == nil && r.width < s.columns {
		if split, err := strict.cells(); err == nil && split.width == s.columns && strict.at == s.at {
			return split, nil
		}
	}
	return r, err
}

func (s *scanner) cells() (record, error) {
	r, start := record{line: s.line}, s.at
	for more := true; more; s.at++ {
		cell, err := s.cell()
		if err != nil {
			return record{}, err
		}
		if strings.TrimSpace(cell) != "" {
			if r.width >= maxColumns {
				return record{}, tooMany(r.line, maxColumns, "columns")
			}
			r.cells = append(append(r.cells, make([]string, r.width-len(r.cells))...), cell)
		}
		r.width++
		more = s.at < len(s.text) && s.text[s.at] == s.separator
	}
	s.line += 1 + bytes.Count(s.text[start:s.at-1], newline)
	return r, nil
}

// cell reads up to the next separator or line end. Spaces after a separator are not part of it.
func (s *scanner) cell() (string, error) {
	start := s.skipSpaces(s.at)
	end := start
	switch {
	case s.endsCell(start):
	case s.text[start] == '"':
		closing := s.closingQuote(start)
		if closing < len(s.text) && s.endsCell(s.skipSpaces(closing+1)) {
			s.at = s.skipSpaces(closing + 1)
			return strings.ReplaceAll(string(s.text[start+1:closing]), `""`, `"`), nil
		}
		// The quote is part of the text, unless it may have opened a cell of several lines.
		if bytes.Contains(s.text[start:closing], newline) {
			return "", badRow(s.line, `a cell opens with " and is not closed properly: end it with ", and write "" for each " inside it`)
		}
	case s.text[start] == '{' || s.text[start] == '[':
		end = s.skipJSON(start)
	}
	for !s.endsCell(end) {
		end++
	}
	s.at = end
	return string(s.text[start:end]), nil
}

// closingQuote finds the first quote that is not doubled, or else the end of the text.
func (s *scanner) closingQuote(opening int) int {
	for at := opening + 1; ; at += 2 {
		skip := bytes.IndexByte(s.text[at:], '"')
		if skip < 0 {
			return len(s.text)
		}
		if at += skip; at+1 == len(s.text) || s.text[at+1] != '"' {
			return at
		}
	}
}

// skipJSON passes over a list or an object typed without quotes around it,
// whose commas don't end the cell.
func (s *scanner) skipJSON(start int) int {
	if start < s.jsonTriedTo {
		return start
	}
	s.decoder.Reset(bytes.NewBuffer(s.text[start:]))
	err := skipValue(s.decoder)
	s.jsonTriedTo = start + int(s.decoder.InputOffset())
	if err != nil {
		return start
	}
	return s.jsonTriedTo
}

func (s *scanner) skipSpaces(at int) int {
	for at < len(s.text) && s.text[at] == ' ' {
		at++
	}
	return at
}

func (s *scanner) endsCell(at int) bool {
	return at == len(s.text) || s.text[at] == s.separator || s.text[at] == '\n'
}
