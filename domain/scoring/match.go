package scoring

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"pawl/domain/scoring/words"
)

// The names of the quality scorers, other than rules and criteria.
const (
	matchCheck     = "match"
	counterCheck   = "counter_example"
	keyPointsCheck = "key_points"
	toolCallsCheck = "tool_calls"
)

// Describe says in a line how the mode matches an answer.
func (m Mode) Describe() string {
	switch m {
	case Equals:
		return "the answer must equal an expected one, ignoring case, spacing and end punctuation; JSON is compared by structure"
	case Contains:
		return "the answer must contain an expected one as whole words, ignoring case and spacing"
	case Judge:
		return "a judge rules on whether the answer agrees with an expected one"
	default:
		return "JSON is compared by structure, answers of up to five words by equality, and the rest by a judge"
	}
}

func (t Task) auto() bool { return t.Mode == Auto || t.Mode == "" }

// match holds the answer against the good and bad answers of the case. It
// returns what it can settle, and all that is left for a judge.
func (t Task) match(a Answer) (marks []mark, criteria []Criterion) {
	e := t.Expectation
	matched := false
	if len(e.Expected) > 0 {
		var settled bool
		switch matched, settled = t.matches(a.Text); {
		case !settled:
			criteria = append(criteria, agreement(e.Expected))
		case matched:
			marks = append(marks, passOrFail(matchCheck, true, "matches an expected answer", ""))
		default:
			marks = append(marks, passOrFail(matchCheck, false, "matches no expected answer", "expected "+quoted(e.Expected)))
		}
	}
	switch {
	case e.CounterExample == "":
	case equal(e.CounterExample, a.Text):
		marks = append(marks, passOrFail(counterCheck, false, "repeats the known bad answer", ""))
	case matched && t.Mode != Contains:
		marks = append(marks, passOrFail(counterCheck, true, "is not the known bad answer", ""))
	default:
		criteria = append(criteria, avoidance(e.CounterExample))
	}
	return marks, append(criteria, t.ownersCriteria()...)
}

// matches reports whether text is an acceptable answer, if that can be settled without a judge.
func (t Task) matches(text string) (matched, settled bool) {
	expected := t.Expectation.Expected
	switch t.Mode {
	case Judge:
		return false, false
	case Contains:
		return slices.ContainsFunc(expected, words.Tokenise(text).Has), true
	case Equals:
		return slices.ContainsFunc(expected, func(want string) bool { return equal(want, text) }), true
	}
	settled = true
	for _, want := range expected {
		switch {
		case !structured(want) && !short(want):
			settled = false
		case equal(want, text):
			return true, true
		case !structured(want) && !short(text):
			settled = false // a long answer may give the short one in its own words
		}
	}
	return false, settled
}

func short(text string) bool { return words.Count(text) <= 5 }

// equal compares by structure if want is JSON, and otherwise as a reader would.
func equal(want, text string) bool {
	if !structured(want) {
		return words.Equal(want, text)
	}
	wanted, _ := parseJSON(unfenced(want))
	got, ok := parseJSON(unfenced(text))
	return ok && sameJSON(wanted, got)
}

func keyPoints(points []string, text string) mark {
	missing := slices.DeleteFunc(slices.Clone(points), words.Tokenise(text).Has)
	present := len(points) - len(missing)
	share := big.NewRat(int64(present), int64(len(points)))
	return scored(keyPointsCheck, share, share.Cmp(passMark) >= 0,
		fmt.Sprintf("has %d of %d key points", present, len(points)), lacks(missing))
}

func lacks(missing []string) string {
	if len(missing) == 0 {
		return ""
	}
	return "lacks " + quoted(missing)
}

// quoted lists the first few texts, cut short, so that a detail stays readable.
func quoted(texts []string) string {
	const shown = 10
	var list strings.Builder
	for _, text := range texts[:min(len(texts), shown)] {
		fmt.Fprintf(&list, ", %.200q", text)
	}
	if len(texts) > shown {
		fmt.Fprintf(&list, " and %d more", len(texts)-shown)
	}
	return list.String()[len(", "):]
}
