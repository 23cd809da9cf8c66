package casefile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"pawl/domain/dataset"
	"pawl/domain/scoring"
	"pawl/formats/internal/naming"
	"pawl/formats/table"
)

var (
	assertionColumn = regexp.MustCompile(`(?i)^(__expected\d*|assert)$`)

	// typedAssertion matches "type(threshold):value". A cell that starts with
	// anything but one of promptfoo's types is an expected answer.
	typedAssertion = regexp.MustCompile(`^((?:not-)?(?:` +
		`(?:is|i?contains|model-graded|rouge)-[a-z-]{1,30}|i?contains|equals|regex|starts-with|` +
		`grade|llm-rubric|g-eval|similar|factuality|cost|latency|fn|eval|javascript|python|ruby|file|` +
		`webhook|classifier|moderation|levenshtein|bleu|gleu|meteor|perplexity|perplexity-score|select-naming.Best|finish-reason|word-count|` +
		`answer-relevance|context-(?:recall|relevance|faithfulness)` +
		`))(?:\(([\d.]+)\))?(?::|$)`)
)

// assertion is one of promptfoo's tests of an answer.
type assertion struct {
	Type      string         `json:"type"`
	Value     jsontext.Value `json:"value"`
	Threshold string         `json:"threshold"`
}

func isAssertion(column string) bool { return assertionColumn.MatchString(column) }

// promptfooColumn handles the other columns that promptfoo reserves.
func (r *reader) promptfooColumn(column string) filler {
	if naming.Fold(column) == "description" {
		return r.field("note", caseFields["note"])
	}
	remark := fmt.Sprintf("the column %q is unsupported and left out", column)
	return func(*dataset.Case, table.Cell) error {
		r.note(remark)
		return nil
	}
}

func (r *reader) fillAssertions(c *dataset.Case, cell table.Cell) error {
	if naming.Fold(r.Columns[cell.Column]) != "assert" || !r.Holds(cell, '[') {
		text := strings.TrimSpace(cell.Text)
		if match := typedAssertion.FindStringSubmatch(text); match != nil {
			value := strings.TrimSpace(text[len(match[0]):])
			r.assert(c, match[1], cmp.Or(value, match[2]), strings.Split(value, ","))
			return nil
		}
		return r.fillExpected(c, cell)
	}
	var assertions []assertion
	if json.Unmarshal([]byte(cell.Text), &assertions, asTyped) != nil {
		return errors.New("must be a list of assertions, each with a type and a value")
	}
	for _, a := range assertions {
		value := table.Text(a.Value)
		var items []string
		if json.Unmarshal(a.Value, &items, asTyped) != nil {
			items = strings.Split(value, ",")
		}
		r.assert(c, a.Type, cmp.Or(value, a.Threshold), items)
	}
	return nil
}

// assert adds Pawl's nearest equivalent of an assertion. Items is the value as a list.
func (r *reader) assert(c *dataset.Case, kind, value string, items []string) {
	rule := func(ruleType, value string) { c.Rules = append(c.Rules, scoring.Rule{Type: ruleType, Value: value}) }
	if strings.HasPrefix(value, "file://") {
		kind = "file"
	}
	if value == "" && kind != "is-json" {
		r.note(fmt.Sprintf("the assertion %.40q is unsupported without a value, and left out", kind))
		return
	}
	switch kind {
	case "equals", "similar", "factuality", "model-graded-factuality":
		c.Expected = append(c.Expected, value)
	case "grade", "llm-rubric", "model-graded-closedqa", "g-eval":
		c.Criteria = append(c.Criteria, value)
	case "contains", "icontains":
		rule("contains", value)
	case "not-contains", "not-icontains":
		rule("not_contains", value)
	case "contains-all", "icontains-all":
		for _, item := range items {
			rule("contains", strings.TrimSpace(item))
		}
	case "contains-any":
		rule("regex", anyOf(items))
	case "icontains-any":
		rule("regex", "(?i)"+anyOf(items))
	case "starts-with":
		rule("regex", "^"+regexp.QuoteMeta(value))
	case "regex":
		rule("regex", value)
	case "is-json":
		if value == "" {
			rule("is_json", "")
		} else {
			rule("json_schema", value)
		}
	case "cost":
		rule("max_cost_usd", value)
	case "latency":
		rule("max_latency_ms", value)
	case "fn", "eval", "javascript", "python", "ruby", "file":
		r.note(fmt.Sprintf("the assertion %q is unsupported and left out: Pawl never runs code or opens files for a dataset", kind+":"))
	default:
		r.note(fmt.Sprintf("the assertion %.40q is unsupported and left out", kind))
	}
}

func anyOf(items []string) string {
	var patterns []string
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			patterns = append(patterns, regexp.QuoteMeta(item))
		}
	}
	return strings.Join(patterns, "|")
}
