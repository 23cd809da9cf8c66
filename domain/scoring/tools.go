package scoring

import (
	"fmt"
	"math/big"

	"pawl/domain"
)

// toolCalls scores the share of the expected calls that were made, in any order.
// A call may have more arguments than expected, but can stand for only one expected call.
func toolCalls(expected, made []domain.ToolCall) mark {
	fits := make([][]int, len(expected))
	for j, call := range made {
		given, _ := arguments(call)
		for i, want := range expected {
			if want.Name == call.Name && hasArguments(given, want) {
				fits[i] = append(fits[i], j)
			}
		}
	}
	var missing []string
	owners := map[int]int{}
	for i, want := range expected {
		if !assign(i, fits, owners, map[int]bool{}) {
			missing = append(missing, want.Name+string(want.Arguments))
		}
	}
	found := len(expected) - len(missing)
	return scored(toolCallsCheck, big.NewRat(int64(found), int64(len(expected))), len(missing) == 0,
		fmt.Sprintf("made %d of %d expected tool calls", found, len(expected)), lacks(missing))
}

// assign finds a made call for expected call i, moving earlier ones aside if
// they can do with another, so that the order of the calls never matters.
func assign(i int, fits [][]int, owners map[int]int, tried map[int]bool) bool {
	for _, j := range fits[i] {
		if tried[j] {
			continue
		}
		tried[j] = true
		if owner, taken := owners[j]; !taken || assign(owner, fits, owners, tried) {
			owners[j] = i
			return true
		}
	}
	return false
}

func hasArguments(given map[string]any, want domain.ToolCall) bool {
	wanted, _ := arguments(want)
	for name, value := range wanted {
		if got, ok := given[name]; !ok || !sameJSON(value, got) {
			return false
		}
	}
	return true
}

// arguments reads a call's arguments: none, an object, or an object in a string, as OpenAI sends it.
func arguments(call domain.ToolCall) (map[string]any, bool) {
	if len(call.Arguments) == 0 {
		return nil, true
	}
	value, ok := parseJSON(string(call.Arguments))
	if text, isText := value.(string); isText {
		value, ok = parseJSON(text)
	}
	if !ok {
		return nil, false
	}
	object, isObject := value.(map[string]any)
	return object, isObject || value == nil
}
