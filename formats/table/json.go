package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"encoding/json/jsontext"

	"pawl/domain"
	"pawl/formats/internal/plaintext"
)

// readJSON reads a run of objects, a list of them, or an object around such a list.
func (t *Table) readJSON(text []byte, format string, known func(string) bool) error {
	t.Format = format
	line, counted := 1, 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\n"))
		err := skipValue(decoder)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return t.badJSON(text, start, err)
		}
		end := int(decoder.InputOffset())
		rows := span{text[start:end], start}
		if len(bytes.TrimSpace(text[end:])) > 0 {
			t.Format = "jsonl"
		} else if t.Format == "json" {
			if rows, err = rows.unwrap(known); err != nil {
				return err
			}
			if rows.at != start {
				t.Notes.Add(plaintext.Line(text, rows.at), "the rows are the list that starts here; the keys around it are not read")
			}
		}
		for row := range rows.items() {
			line, counted = line+bytes.Count(text[counted:row.at], newline), row.at
			if err := t.addObject(row, line); err != nil {
				return err
			}
		}
	}
}

// badJSON blames the line of the last thing that could be read. In JSONL it
// blames the row, since one that is cut short fails only in the next.
func (t *Table) badJSON(text []byte, start int, err error) error {
	if refusal := domain.Refusal(err); refusal != nil {
		return refusal.OnLine(plaintext.Line(text, start))
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	at := start
	if t.Format == "json" {
		at = max(start, len(bytes.TrimRight(text[:syntax.ByteOffset], " \t\n")))
	}
	return domain.Invalid.Errorf("invalid_json", "this is not valid JSON: %v", syntax.Err).OnLine(plaintext.Line(text, at))
}

// unwrap finds the rows in a lone object such as {"version": 1, "examples": [...]}.
// If there are none, the object is itself the row.
func (s span) unwrap(known func(string) bool) (span, error) {
	var names []string
	rows, likeRow := s, s.hasKey(known)
	for name, member := range s.members() {
		if member.value.Kind() != '[' || known(name) {
			continue
		}
		for first := range member.items() {
			if first.value.Kind() == '{' && (!likeRow || first.hasKey(known)) {
				rows, names = member, append(names, name)
			}
			break
		}
	}
	if len(names) > 1 {
		return s, unsupported(fmt.Sprintf("the file holds several lists of rows, such as %.40q and %.40q: save one of them alone", names[0], names[1]))
	}
	return rows, nil
}

func (t *Table) addObject(object span, line int) (err error) {
	if object.value.Kind() != '{' {
		return badRow(line, `a row must be an object, such as {"input": "..."}, not %.40q`, string(object.value))
	}
	row := Row{Line: line}
	if row.Cells, err = t.appendMembers(nil, "", object, line); err != nil {
		return err
	}
	return t.add(row)
}

func (t *Table) appendMembers(cells []Cell, prefix string, object span, line int) ([]Cell, error) {
	for name, member := range object.members() {
		column, err := t.column(prefix+name, line)
		if err != nil {
			return nil, err
		}
		if kind := member.value.Kind(); kind != 'n' {
			cells = append(cells, Cell{Column: column, Text: Text(member.value), Nested: kind == '{' || kind == '['})
		}
	}
	return cells, nil
}

// Unfold returns the table with each JSON object in a chosen column replaced
// by its members, in columns named as in "inputs.question".
func (t *Table) Unfold(chosen func(column string) bool) (_ *Table, err error) {
	flat := &Table{Format: t.Format, Notes: t.Notes, index: make(map[string]int)}
	unfolds := make([]bool, len(t.Columns))
	for i, name := range t.Columns {
		if unfolds[i] = chosen(name); !unfolds[i] {
			_, _ = flat.column(name, 0) // it was within the limits before
		}
	}
	if !slices.Contains(unfolds, true) {
		return t, nil
	}
	for _, row := range t.Rows {
		cells := make([]Cell, 0, len(row.Cells))
		for _, cell := range row.Cells {
			name := t.Columns[cell.Column]
			if unfolds[cell.Column] && t.Holds(cell, '{') {
				cells, err = flat.appendMembers(cells, name+".", span{value: []byte(cell.Text)}, row.Line)
			} else {
				cell.Column, err = flat.column(name, row.Line)
				cells = append(cells, cell)
			}
			if err != nil {
				return nil, err
			}
		}
		if err := flat.add(Row{row.Line, cells}); err != nil {
			return nil, err
		}
	}
	return flat, nil
}

// Holds reports whether a cell holds a JSON object ('{') or list ('['). In a
// JSON file a string never does; in delimited text it may be typed into a cell.
func (t *Table) Holds(cell Cell, opening byte) bool {
	if cell.Text == "" || cell.Text[0] != opening {
		return false
	}
	if t.IsJSON() {
		return cell.Nested
	}
	decoder := jsontext.NewDecoder(bytes.NewBufferString(cell.Text))
	return skipValue(decoder) == nil && strings.TrimSpace(cell.Text[decoder.InputOffset():]) == ""
}

// IsJSON reports whether the file was JSON or JSONL.
func (t *Table) IsJSON() bool { return t.Format == "json" || t.Format == "jsonl" }
