package scoring

import (
	"slices"
	"strings"

	"pawl/domain"
)

// Validate refuses an expectation that no answer could be graded against.
func (e Expectation) Validate() error {
	switch {
	case slices.ContainsFunc(e.KeyPoints, blank):
		return domain.BadField("key_points", "has an empty entry")
	case slices.ContainsFunc(e.Criteria, blank):
		return domain.BadField("criteria", "has an empty entry")
	}
	for i, rule := range e.Rules {
		if _, err := rule.test(); err != nil {
			return domain.BadField("rules", "has a fault in rule %d: %.300s", i+1, strings.Join(strings.Fields(err.Error()), " "))
		}
	}
	for _, call := range e.ToolCalls {
		if blank(call.Name) {
			return domain.BadField("tool_calls", "has a call with no name")
		}
		if _, ok := arguments(call); !ok {
			return domain.BadField("tool_calls", "has arguments for %.40q that are not a JSON object", call.Name)
		}
	}
	return nil
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
