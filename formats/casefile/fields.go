package casefile

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"pawl/domain/dataset"
	"pawl/formats/internal/naming"
	"pawl/formats/table"
)

// caseFields holds the fields of a case under their folded JSON names.
var caseFields = func() map[string]reflect.StructField {
	fields := make(map[string]reflect.StructField)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[dataset.Case]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[naming.Fold(name)] = field
		}
	}
	return fields
}()

var (
	booleans = map[string]bool{
		"true": true, "yes": true, "y": true, "x": true, "1": true,
		"false": false, "no": false, "n": false, "0": false,
	}
	splits = map[string]dataset.Split{
		"train": dataset.Train, "training": dataset.Train,
		"holdout": dataset.Holdout, "test": dataset.Holdout, "validation": dataset.Holdout, "val": dataset.Holdout, "dev": dataset.Holdout,
	}
	// listSeparators are what may part the items of a list typed into one cell, besides line ends.
	listSeparators = map[string]string{"tags": ",;|", "keypoints": ";|"}
)

// asTyped lets any JSON value stand where text is wanted, with a number's own spelling.
var asTyped = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, text *string) error {
	value, err := decoder.ReadValue()
	if err == nil {
		*text = table.Text(value)
	}
	return err
}))

// plan decides once, for each column, where its cells go.
func (r *reader) plan(input, expected string) []filler {
	fillers := make([]filler, len(r.Columns))
	variables := naming.VariableNames(r.Columns)
	for i, column := range r.Columns {
		name := naming.Fold(column)
		field, isField := caseFields[name]
		switch {
		case isAssertion(column) && column != input:
			fillers[i] = r.fillAssertions
		case naming.Same(column, input):
			fillers[i] = r.fillInput
		case naming.Same(column, expected):
			fillers[i] = r.fillExpected
		case strings.HasPrefix(column, "__"):
			fillers[i] = r.promptfooColumn(column)
		case name == "chathistory":
			fillers[i] = r.chatHistory(variable(variables[i]))
		case isField && name != "input" && name != "expected":
			fillers[i] = r.field(name, field)
		default:
			fillers[i] = variable(variables[i])
		}
	}
	return fillers
}

func variable(name string) filler {
	return func(c *dataset.Case, cell table.Cell) error {
		if c.Vars == nil {
			c.Vars = make(map[string]string)
		}
		c.Vars[name] = cell.Text
		return nil
	}
}

func (r *reader) fillInput(c *dataset.Case, cell table.Cell) error {
	if c.Input != "" {
		return errors.New("is a second input in this row")
	}
	if turns, ok := r.conversation(cell); ok {
		return r.fillConversation(c, turns)
	}
	if cell.Nested && (cell.Text[0] == '[' || strings.HasPrefix(cell.Text, `{"0":`)) {
		return errors.New("is a list, but not of chat messages: give each case a row of its own")
	}
	c.Input = cell.Text
	return nil
}

// fillExpected takes a JSON file's list of plain values as the acceptable answers.
// Any other JSON is itself the answer, as is all that is typed into a cell.
func (r *reader) fillExpected(c *dataset.Case, cell table.Cell) error {
	answers := []string{cell.Text}
	if cell.Nested {
		answers = unwrapAnswers(cell.Text)
	}
	for _, answer := range answers {
		if answer != "" {
			c.Expected = append(c.Expected, answer)
		}
	}
	return nil
}

func unwrapAnswers(nested string) []string {
	var items []jsontext.Value
	if json.Unmarshal([]byte(nested), &items) == nil {
		var answers []string
		for _, item := range items {
			if item.Kind() == '{' || item.Kind() == '[' {
				return []string{nested}
			}
			answers = append(answers, table.Text(item))
		}
		return answers
	}
	var reply struct {
		Role    string `json:"role"`
		Content string `json:"content"`
		Text    string `json:"text"`
	}
	if json.Unmarshal([]byte(nested), &reply, json.RejectUnknownMembers(true)) == nil && (reply.Content == "") != (reply.Text == "") {
		return []string{reply.Content + reply.Text}
	}
	return []string{nested}
}

// field fills one of a case's own fields, by the field's type.
func (r *reader) field(name string, field reflect.StructField) filler {
	return func(c *dataset.Case, cell table.Cell) error {
		if cell.Text == "" {
			return nil
		}
		ok, needed := true, ""
		switch target := reflect.ValueOf(c).Elem().FieldByIndex(field.Index).Addr().Interface().(type) {
		case *string:
			*target = cell.Text
		case *bool:
			*target, ok = booleans[strings.ToLower(strings.TrimSpace(cell.Text))]
			needed = "true or false"
		case *dataset.Split:
			*target, ok = splits[naming.Fold(cell.Text)]
			needed = "train or holdout"
		case *[]string:
			*target, ok = r.list(cell, listSeparators[name])
			needed = `a JSON list, with " for quotes, or one item a line`
		default:
			ok = r.decode(cell, target)
			needed = "JSON in the form that an export gives it"
		}
		if !ok {
			return fmt.Errorf("must be %s, not %.60q; rename the column if it is a variable", needed, cell.Text)
		}
		return nil
	}
}

func (r *reader) list(cell table.Cell, separators string) (items []string, ok bool) {
	if cell.Nested || r.Holds(cell, '[') {
		ok = r.decode(cell, &items)
		return items, ok
	}
	for item := range strings.FieldsFuncSeq(cell.Text, func(c rune) bool { return c == '\n' || strings.ContainsRune(separators, c) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items, !strings.HasPrefix(cell.Text, "['") // a list as Python prints it
}

// decode refuses a key that the target has no place for, since it would be lost unseen.
func (r *reader) decode(cell table.Cell, target any) bool {
	return (r.Holds(cell, '[') || r.Holds(cell, '{')) &&
		json.Unmarshal([]byte(cell.Text), target, asTyped, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)) == nil
}
