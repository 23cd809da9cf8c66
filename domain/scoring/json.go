package scoring

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// parseJSON reads one JSON value, keeping its numbers exact.
func parseJSON(text string) (value any, ok bool) {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	return value, err == nil && modest(value, 100)
}

// modest refuses what would take far more work than its length suggests:
// deep nesting, and numbers such as 1e999999.
func modest(value any, depth int) bool {
	var children []any
	switch v := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(v)), "e")
		return len(v) <= 400 && len(strings.TrimLeft(exponent, "+-0")) <= 3
	case []any:
		children = v
	case map[string]any:
		children = slices.Collect(maps.Values(v))
	}
	return depth > 0 && !slices.ContainsFunc(children, func(child any) bool { return !modest(child, depth-1) })
}

// unfenced returns what is inside a code fence that makes up the whole text, or else the text.
func unfenced(text string) string {
	text = strings.TrimSpace(text)
	inside, opened := strings.CutPrefix(text, "```")
	inside, closed := strings.CutSuffix(inside, "```")
	if !opened || !closed {
		return text
	}
	return strings.TrimSpace(strings.TrimLeft(inside, "jsonJSON"))
}

// structured reports whether text is a JSON object or array. A lone 5 or true is a label.
func structured(text string) bool {
	text = unfenced(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return false
	}
	_, ok := parseJSON(text)
	return ok
}

// sameJSON ignores the order of keys and the spelling of numbers.
func sameJSON(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		return ok && maps.EqualFunc(want, got, sameJSON)
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(want, got, sameJSON)
	case json.Number:
		got, ok := got.(json.Number)
		return ok && (want == got || exact(want).Cmp(exact(got)) == 0)
	default:
		return want == got
	}
}

func exact(n json.Number) *big.Rat {
	value, _ := new(big.Rat).SetString(string(n))
	return value
}

// field follows a dotted path, in which a number indexes an array.
func field(value any, path string) (any, bool) {
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch v := value.(type) {
		case map[string]any:
			value, found = v[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v) {
				value, found = v[i], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}
