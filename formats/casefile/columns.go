package casefile

import (
	"slices"
	"strings"

	"pawl/formats/internal/naming"
	"pawl/formats/table"
)

var expectedNames = naming.Ranking{
	"expected",
	"expected_output expected_answer expected_response expected_result expected_label ideal ideal_answer ground_truth ground_truths " +
		"reference_answer reference_output correct_answer gold gold_answer gold_label target",
	"answer answers",
	"reference",
	"output outputs response completion reply",
	"label a assistant",
}

// Only beside text to be classified is one of classNames the answer; beside a question it is the topic.
const classNames = "category class intent sentiment"

// known reports whether a name would be read as more than a variable.
func (o Options) known(column string) bool {
	name := naming.Fold(column)
	_, isField := caseFields[name]
	return isField || name == "fields" || name == "chathistory" || isAssertion(column) || o.names(column) ||
		naming.Inputs.RankInGroup(column, naming.InputGroup) != naming.Unranked || expectedNames.RankInGroup(column, naming.OutputGroup) != naming.Unranked
}

func (o Options) names(column string) bool {
	return naming.Same(column, o.Input) || naming.Same(column, o.Expected)
}

// wrappers chooses the columns in which other tools nest the real ones.
func (o Options) wrappers(t *table.Table) func(column string) bool {
	return func(column string) bool {
		switch name := naming.Fold(column); {
		case o.names(column):
			return false
		case name == "input": // JSON typed into a cell is the question itself
			return t.IsJSON()
		case name == "vars": // beside an input they are only variables, as in an export
			return !slices.ContainsFunc(t.Columns, func(other string) bool { return naming.Inputs.Rank(other) != naming.Unranked })
		default:
			return slices.Contains([]string{"inputs", "outputs", "referenceoutputs", "fields"}, name)
		}
	}
}

// choose picks the input column and, if there is one, that of the expected answers.
func (o Options) choose(columns []string) (input, expected string, err error) {
	const flags = "--input and --expected"
	inputs := naming.Best(columns, func(column string) int {
		if o.Input != "" || naming.Same(column, o.Expected) {
			return naming.RankAgainst(o.Input, column)
		}
		return naming.Inputs.RankInGroup(column, naming.InputGroup)
	})
	if len(inputs) != 1 {
		return "", "", naming.Unknown(columns, "input", flags, o.Input, inputs)
	}
	input = inputs[0]
	if i := slices.IndexFunc(columns, isAssertion); i >= 0 && o.Expected == "" && !slices.Contains(columns, "expected") {
		return input, columns[i], nil
	}
	answers := naming.Best(columns, func(column string) int {
		switch {
		case naming.Same(column, input):
			return naming.Unranked
		case o.Expected != "":
			return naming.RankAgainst(o.Expected, column)
		}
		return rankExpected(column, input)
	})
	if len(answers) > 1 || len(answers) == 0 && o.Expected != "" {
		return "", "", naming.Unknown(columns, "expected answer", flags, o.Expected, answers)
	}
	return input, strings.Join(answers, ""), nil
}

func rankExpected(column, input string) int {
	column = strings.TrimPrefix(column, "fields.")
	if (naming.Ranking{classNames}).Rank(column) == 0 && (naming.Ranking{naming.Texts}).Rank(input) == 0 {
		return naming.Unranked - 1
	}
	return expectedNames.RankInGroup(column, naming.OutputGroup)
}
