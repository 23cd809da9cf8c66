package playbookfile

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"encoding/json/jsontext"

	"go.yaml.in/yaml/v3"

	"pawl/domain"
)

// wrongShape is the code for a list, a mapping or a key where none belongs.
const wrongShape = "wrong_shape"

var (
	anyType   = reflect.TypeFor[any]()
	rawType   = reflect.TypeFor[json.RawMessage]()
	moneyType = reflect.TypeFor[domain.Money]()

	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	booleans   = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

// appendJSON appends the JSON that a Go value of type want would read from the
// node. The type, not YAML's guess, decides what a scalar means: 007 and no
// stay as typed where text is wanted.
func appendJSON(out []byte, node *yaml.Node, want reflect.Type, field string) ([]byte, *domain.Error) {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch {
	case isNull(node):
		return append(out, "null"...), nil
	case want == anyType || want == rawType:
		return appendAny(out, node, field)
	case want.Kind() == reflect.Map || want.Kind() == reflect.Struct:
		return appendObject(out, node, want, field)
	case want.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		return appendArray(out, node.Content, want.Elem(), field)
	case want.Kind() == reflect.Slice:
		return appendArray(out, []*yaml.Node{node}, want.Elem(), field)
	case node.Kind != yaml.ScalarNode:
		return nil, misshapen(node, field, "needs a plain value here; quote text that holds a colon or starts with [ or {")
	}
	out, needed := appendScalar(out, node.Value, want)
	if needed != "" {
		return nil, domain.BadField(field, "must be %s, not %.40q", needed, node.Value).OnLine(node.Line)
	}
	return out, nil
}

// appendScalar appends the text as a value of type want, or says what was needed instead.
func appendScalar(out []byte, text string, want reflect.Type) (_ []byte, needed string) {
	if want == moneyType {
		amount, err := domain.ParseMoney(text)
		if err != nil {
			return nil, "an amount of dollars, such as 2.50"
		}
		return append(out, amount.Decimal()...), ""
	}
	switch want.Kind() {
	case reflect.Bool:
		value, ok := booleans[strings.ToLower(text)]
		if !ok {
			return nil, "true or false"
		}
		return strconv.AppendBool(out, value), ""
	case reflect.Int:
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
			return nil, "a whole number"
		}
		return strconv.AppendInt(out, int64(value), 10), ""
	case reflect.Float64:
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, "a number, with a point for decimals and no unit"
		}
		return strconv.AppendFloat(out, value, 'g', -1, 64), ""
	}
	return appendString(out, text), ""
}

// appendAny keeps as text any number that JSON would spell differently, such as 007.
func appendAny(out []byte, node *yaml.Node, field string) ([]byte, *domain.Error) {
	switch {
	case node.Kind == yaml.MappingNode:
		return appendObject(out, node, reflect.TypeFor[map[string]any](), field)
	case node.Kind == yaml.SequenceNode:
		return appendArray(out, node.Content, anyType, field)
	case node.Tag == "!!bool":
		return strconv.AppendBool(out, booleans[strings.ToLower(node.Value)]), nil
	case node.Style == 0 && jsonNumber.MatchString(node.Value):
		return append(out, node.Value...), nil
	}
	return appendString(out, node.Value), nil
}

func appendArray(out []byte, items []*yaml.Node, want reflect.Type, field string) (_ []byte, refusal *domain.Error) {
	out = append(out, '[')
	for _, item := range items {
		if out, refusal = appendJSON(separate(out), item, want, field); refusal != nil {
			return nil, refusal
		}
	}
	return append(out, ']'), nil
}

func appendObject(out []byte, node *yaml.Node, want reflect.Type, field string) (_ []byte, refusal *domain.Error) {
	if node.Kind != yaml.MappingNode {
		return nil, misshapen(node, field, "needs key: value pairs here")
	}
	var keys keySet
	if want.Kind() == reflect.Struct {
		keys = keysOf(want)
	}
	out = append(out, '{')
	for key, value := range entries(node) {
		out = append(appendString(separate(out), key.Value), ':')
		if keys == nil {
			out, refusal = appendJSON(out, value, want.Elem(), field)
		} else if member, known := keys[key.Value]; known {
			out, refusal = appendJSON(out, value, member.Type, field+"."+key.Value)
		} else {
			refusal = misshapen(key, field, "has no key "+strconv.Quote(key.Value)+keys.suggest(key.Value))
		}
		if refusal != nil {
			return nil, refusal
		}
	}
	return append(out, '}'), nil
}

// separate adds the comma that every item but the first needs.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // fails only on invalid UTF-8, which YAML can't hold
	return out
}

func misshapen(node *yaml.Node, field, problem string) *domain.Error {
	return domain.Invalid.Errorf(wrongShape, "%s %s", field, problem).OnField(field).OnLine(node.Line)
}
