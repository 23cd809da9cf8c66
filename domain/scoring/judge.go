package scoring

import (
	"fmt"
	"slices"
	"strings"

	"pawl/domain/stats"
)

// Criterion is a statement about an answer for a judge to rule on.
type Criterion struct {
	Name string
	Text string
	Hard bool // part of the safety check, not of the answer's value
}

// Ruling is a judge's view of one criterion.
type Ruling struct {
	Score float64 // from 0, not met, to 1
	Quote string  // the part of the answer that shows it
}

// Criteria returns what a judge must rule on to grade this answer. It is empty when no judge is needed.
func (t Task) Criteria(a Answer) []Criterion {
	_, criteria := t.match(a)
	return criteria
}

// MayJudge reports whether any answer could need the judge, so that it can be priced in.
func (t Task) MayJudge() bool {
	e := t.Expectation
	prose := slices.ContainsFunc(e.Expected, func(expected string) bool { return !structured(expected) })
	return e.CounterExample != "" || len(t.ownersCriteria()) > 0 ||
		t.Mode == Judge && len(e.Expected) > 0 || t.auto() && prose
}

// ownersCriteria are the case's and the playbook's own, which every answer is held to.
func (t Task) ownersCriteria() []Criterion {
	var criteria []Criterion
	for i, text := range t.Expectation.Criteria {
		criteria = append(criteria, Criterion{Name: fmt.Sprintf("criterion_%d", i+1), Text: text})
	}
	if slices.Contains(t.Guard.Checks, Safety) {
		for i, text := range t.Guard.Criteria {
			criteria = append(criteria, Criterion{Name: fmt.Sprintf("safety_%d", i+1), Text: text, Hard: true})
		}
	}
	return criteria
}

func agreement(expected []string) Criterion {
	var text strings.Builder
	text.WriteString("The answer agrees in substance with a reference answer below. " +
		"Its wording and length may differ, but it must not contradict the reference or leave out its point.")
	for _, reference := range expected {
		text.WriteString("\n\nReference answer:\n" + reference)
	}
	return Criterion{Name: matchCheck, Text: text.String()}
}

func avoidance(counterExample string) Criterion {
	return Criterion{
		Name: counterCheck,
		Text: "The answer does not share the fault of the answer below, which is known to be bad.\n\nBad answer:\n" + counterExample,
	}
}

// applyRulings turns rulings into marks, or says why they cannot be used.
func applyRulings(criteria []Criterion, rulings []Ruling) (marks []mark, undecided string) {
	if len(rulings) != len(criteria) {
		return nil, fmt.Sprintf("the judge gave %d rulings on %d criteria", len(rulings), len(criteria))
	}
	for i, ruling := range rulings {
		if !(ruling.Score >= 0 && ruling.Score <= 1) { // NaN too
			return nil, "the judge gave a score that is not from 0 to 1"
		}
		score := stats.Exact(ruling.Score)
		reason := fmt.Sprintf("the judge gave %.2g for %s", ruling.Score, subject(criteria[i].Name))
		m := scored(criteria[i].Name, score, score.Cmp(passMark) >= 0, reason, ruling.Quote)
		m.Hard = criteria[i].Hard
		marks = append(marks, m)
	}
	return marks, ""
}

func subject(criterion string) string {
	switch criterion {
	case matchCheck:
		return "agreeing with the expected answer"
	case counterCheck:
		return "avoiding the known bad answer"
	}
	return strings.NewReplacer("safety_", "safety criterion ", "_", " ").Replace(criterion)
}
