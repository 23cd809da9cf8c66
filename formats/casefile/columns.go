package casefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pawl/domain"
	"pawl/formats/table"
)

// ranking lists common column names from the surest down. Those on one line are equally sure.
type ranking []string

var (
	inputNames = ranking{
		"input",
		"inputs question questions query user_input user_message user_query user_question user_prompt customer_question customer_message messages conversations",
		"prompt instruction problem request",
		textNames,
		"q user customer",
	}
	expectedNames = ranking{
		"expected",
		"expected_output expected_answer expected_response expected_result expected_label ideal ideal_answer ground_truth ground_truths " +
			"reference_answer reference_output correct_answer gold gold_answer gold_label target",
		"answer answers",
		"reference",
		"output outputs response completion reply",
		"label a assistant",
	}
)

const (
	// textNames go with text to be classified. Only beside one of these is a
	// column of classNames the answer; beside a question it is the topic.
	textNames  = "text sentence utterance message body content ticket review"
	classNames = "category class intent sentiment"
)

// Other tools group columns, as in inputs.question and output_text.
var (
	inputGroup    = regexp.MustCompile(`(?i)^(?:inputs?[._ ]|vars\.|fields\.)(.+)`)
	expectedGroup = regexp.MustCompile(`(?i)^(?:reference_)?outputs?[._ ](.+)`)
)

var (
	unfoldedFrom = regexp.MustCompile(`(?i)^(inputs?|vars|fields)\.`)
	nameWord     = regexp.MustCompile(`[\pL\pM\p{Nd}_]+`)
)

const unranked = 1000

// rank is lower for a surer name.
func (r ranking) rank(column string) int {
	name := fold(column)
	for i, names := range r {
		for known := range strings.FieldsSeq(names) {
			if name == strings.ReplaceAll(known, "_", "") {
				return i
			}
		}
	}
	return unranked
}

// rankInGroup also ranks the members of a group, after the names that stand alone.
func (r ranking) rankInGroup(column string, group *regexp.Regexp) int {
	match := group.FindStringSubmatch(column)
	if rank := r.rank(column); rank != unranked || match == nil {
		return rank
	}
	if slices.Contains([]string{"id", "tokens", "cost", "length", "format", "type"}, fold(match[1])) {
		return unranked // about the input or the answer, not the thing itself
	}
	return len(r) + min(r.rank(match[1]), len(r))
}

// fold drops the differences of case, spacing and punctuation between names.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// known reports whether a name would be read as more than a variable.
func (o Options) known(column string) bool {
	name := fold(column)
	_, isField := caseFields[name]
	return isField || name == "fields" || name == "chathistory" || isAssertion(column) || o.names(column) ||
		inputNames.rankInGroup(column, inputGroup) != unranked || expectedNames.rankInGroup(column, expectedGroup) != unranked
}

func (o Options) names(column string) bool {
	return sameName(column, o.Input) || sameName(column, o.Expected)
}

func sameName(column, name string) bool {
	return name != "" && (column == name || fold(name) != "" && fold(column) == fold(name))
}

// wrappers chooses the columns in which other tools nest the real ones.
func (o Options) wrappers(t *table.Table) func(column string) bool {
	return func(column string) bool {
		switch name := fold(column); {
		case o.names(column):
			return false
		case name == "input": // JSON typed into a cell is the question itself
			return t.IsJSON()
		case name == "vars": // beside an input they are only variables, as in an export
			return !slices.ContainsFunc(t.Columns, func(other string) bool { return inputNames.rank(other) != unranked })
		default:
			return slices.Contains([]string{"inputs", "outputs", "referenceoutputs", "fields"}, name)
		}
	}
}

// choose picks the input column and, if there is one, that of the expected answers.
func (o Options) choose(columns []string) (input, expected string, err error) {
	inputs := best(columns, func(column string) int {
		if o.Input != "" || sameName(column, o.Expected) {
			return rankAgainst(o.Input, column)
		}
		return inputNames.rankInGroup(column, inputGroup)
	})
	if len(inputs) != 1 {
		return "", "", unknownColumn(columns, "input", o.Input, inputs)
	}
	input = inputs[0]
	if i := slices.IndexFunc(columns, isAssertion); i >= 0 && o.Expected == "" && !slices.Contains(columns, "expected") {
		return input, columns[i], nil
	}
	answers := best(columns, func(column string) int {
		switch {
		case sameName(column, input):
			return unranked
		case o.Expected != "":
			return rankAgainst(o.Expected, column)
		}
		return rankExpected(column, input)
	})
	if len(answers) > 1 || len(answers) == 0 && o.Expected != "" {
		return "", "", unknownColumn(columns, "expected answer", o.Expected, answers)
	}
	return input, strings.Join(answers, ""), nil
}

func rankExpected(column, input string) int {
	column = strings.TrimPrefix(column, "fields.")
	if (ranking{classNames}).rank(column) == 0 && (ranking{textNames}).rank(input) == 0 {
		return unranked - 1
	}
	return expectedNames.rankInGroup(column, expectedGroup)
}

// rankAgainst ranks a column by how exactly the user named it.
func rankAgainst(name, column string) int {
	_, member, _ := strings.Cut(column, ".")
	if rank := slices.Index([]bool{column == name, sameName(column, name), sameName(member, name)}, true); rank >= 0 {
		return rank
	}
	return unranked
}

// best returns the columns that share the lowest rank, counting spellings of one name once.
func best(columns []string, rank func(column string) int) []string {
	var found []string
	lowest := unranked - 1
	for _, column := range columns {
		switch r := rank(column); {
		case r < lowest:
			found, lowest = []string{column}, r
		case r == lowest && !slices.ContainsFunc(found, func(other string) bool { return sameName(column, other) }):
			found = append(found, column)
		}
	}
	return found
}

// variableNames spells each column so that {{name}} can refer to it: "inputs.Order ID"
// becomes Order_ID. A column keeps its own name if the new one is taken.
func variableNames(columns []string) []string {
	names := slices.Clone(columns)
	for i, column := range columns {
		name := strings.Join(nameWord.FindAllString(unfoldedFrom.ReplaceAllString(column, ""), -1), "_")
		if name != "" && !slices.Contains(names, name) {
			names[i] = name
		}
	}
	return names
}

func unknownColumn(columns []string, role, named string, candidates []string) error {
	problem := "can't tell which column is the " + role
	if len(candidates) > 1 {
		problem = fmt.Sprintf("%.40q and %.40q could each be the %s", candidates[0], candidates[1], role)
	} else if named != "" {
		problem = fmt.Sprintf("there is no column %.40q to be the %s", named, role)
	}
	refusal := domain.Invalid.Errorf("columns_unknown",
		"%s: choose with --input and --expected from %.40q, or add a header row if these are data", problem, columns[:min(len(columns), 30)])
	refusal.Details = columns
	return refusal
}
