// Package naming recognises columns by the names that people and other tools give them.
package naming

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pawl/domain"
)

// Ranking lists common column names from the surest down. Those on one line are equally sure.
type Ranking []string

// Texts are the names of text that is to be classified.
const Texts = "text sentence utterance message body content ticket review"

// Inputs are the names of what a playbook is asked.
var Inputs = Ranking{
	"input",
	"inputs question questions query user_input user_message user_query user_question user_prompt customer_question customer_message messages conversations",
	"prompt instruction problem request",
	Texts,
	"q user customer",
}

// Other tools group columns, as in inputs.question and output_text.
var (
	InputGroup  = regexp.MustCompile(`(?i)^(?:inputs?[._ ]|vars\.|fields\.)(.+)`)
	OutputGroup = regexp.MustCompile(`(?i)^(?:reference_)?outputs?[._ ](.+)`)
)

var (
	unfoldedFrom = regexp.MustCompile(`(?i)^(inputs?|vars|fields)\.`)
	nameWord     = regexp.MustCompile(`[\pL\pM\p{Nd}_]+`)
)

// Unranked is the rank of a name that means nothing.
const Unranked = 1000

// Rank is lower for a surer name.
func (r Ranking) Rank(column string) int {
	name := Fold(column)
	for i, names := range r {
		for known := range strings.FieldsSeq(names) {
			if name == strings.ReplaceAll(known, "_", "") {
				return i
			}
		}
	}
	return Unranked
}

// RankInGroup also ranks the members of a group, after the names that stand alone.
func (r Ranking) RankInGroup(column string, group *regexp.Regexp) int {
	match := group.FindStringSubmatch(column)
	if rank := r.Rank(column); rank != Unranked || match == nil {
		return rank
	}
	if slices.Contains([]string{"id", "tokens", "cost", "length", "format", "type"}, Fold(match[1])) {
		return Unranked // about the input or the answer, not the thing itself
	}
	return len(r) + min(r.Rank(match[1]), len(r))
}

// Fold drops the differences of case, spacing and punctuation between names.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Same reports whether a column has the given name, however it is spelled.
func Same(column, name string) bool {
	return name != "" && (column == name || Fold(name) != "" && Fold(column) == Fold(name))
}

// RankAgainst ranks a column by how exactly the user named it.
func RankAgainst(name, column string) int {
	_, member, _ := strings.Cut(column, ".")
	if rank := slices.Index([]bool{column == name, Same(column, name), Same(member, name)}, true); rank >= 0 {
		return rank
	}
	return Unranked
}

// Best returns the columns that share the lowest rank, counting spellings of one name once.
func Best(columns []string, rank func(column string) int) []string {
	var found []string
	lowest := Unranked - 1
	for _, column := range columns {
		switch r := rank(column); {
		case r < lowest:
			found, lowest = []string{column}, r
		case r == lowest && !slices.ContainsFunc(found, func(other string) bool { return Same(column, other) }):
			found = append(found, column)
		}
	}
	return found
}

// VariableNames spells each column so that {{name}} can refer to it: "inputs.Order ID"
// becomes Order_ID. A column keeps its own name if the new one is taken.
func VariableNames(columns []string) []string {
	names := slices.Clone(columns)
	for i, column := range columns {
		name := strings.Join(nameWord.FindAllString(unfoldedFrom.ReplaceAllString(column, ""), -1), "_")
		if name != "" && !slices.Contains(names, name) {
			names[i] = name
		}
	}
	return names
}

// Unknown asks the user to choose a column with the given flags.
func Unknown(columns []string, role, flags, named string, candidates []string) error {
	problem := "can't tell which column is the " + role
	if len(candidates) > 1 {
		problem = fmt.Sprintf("%.40q and %.40q could each be the %s", candidates[0], candidates[1], role)
	} else if named != "" {
		problem = fmt.Sprintf("there is no column %.40q to be the %s", named, role)
	}
	refusal := domain.Invalid.Errorf("columns_unknown",
		"%s: choose with %s from %.40q, or add a header row if these are data", problem, flags, columns[:min(len(columns), 30)])
	refusal.Details = columns
	return refusal
}
