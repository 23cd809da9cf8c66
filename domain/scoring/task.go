package scoring

import (
	"cmp"
	"math/big"
	"time"

	"pawl/domain"
	"pawl/domain/scoring/words"
)

// Answer is what a variant gave for one case.
type Answer struct {
	Text      string
	ToolCalls []domain.ToolCall
	Cost      domain.Money
	Latency   time.Duration
}

// Source is a text that an answer may take facts from, such as "the case" or "the playbook".
type Source struct{ Name, Text string }

// Task is all that one answer is graded against.
type Task struct {
	Mode        Mode
	Expectation Expectation
	Guard       Guard
	Sources     []Source
}

// Report is a grade with its reasons.
type Report struct {
	Grade     Grade     `json:"grade"`
	Findings  []Finding `json:"findings,omitempty"`
	Undecided string    `json:"undecided,omitempty" doc:"Why the answer could not be graded"`
}

// Finding is what one scorer or hard check made of an answer.
type Finding struct {
	Check  string  `json:"check"`
	Hard   bool    `json:"hard,omitempty"`
	Passed bool    `json:"passed"`
	Score  float64 `json:"score"`
	// Reason is kept for ever, so it holds no text from the answer or the case.
	Reason string `json:"reason"`
	// Detail may quote either, and must never be stored.
	Detail string `json:"-"`
}

// passMark is the score at which key points and a judge's ruling pass.
var passMark = big.NewRat(7, 10)

// mark is a quality scorer's finding, with its score still exact.
type mark struct {
	Finding
	score *big.Rat
}

func scored(check string, score *big.Rat, passed bool, reason, detail string) mark {
	rounded, _ := score.Float64()
	return mark{Finding{Check: check, Passed: passed, Score: rounded, Reason: reason, Detail: detail}, score}
}

func passOrFail(check string, passed bool, reason, detail string) mark {
	if passed {
		return scored(check, big.NewRat(1, 1), true, reason, detail)
	}
	return scored(check, new(big.Rat), false, reason, detail)
}

// Grade grades an answer, given the judge's rulings on t.Criteria(a), in order.
// The hard checks are reported even if the answer is undecided.
func (t Task) Grade(a Answer, rulings []Ruling) Report {
	marks, criteria := t.match(a)
	judged, undecided := applyRulings(criteria, rulings)
	ruled, broken := applyRules(t.Expectation.Rules, a)
	marks = append(marks, ruled...)
	if points := t.Expectation.KeyPoints; len(points) > 0 {
		marks = append(marks, keyPoints(points, a.Text))
	}
	if calls := t.Expectation.ToolCalls; len(calls) > 0 {
		marks = append(marks, toolCalls(calls, a.ToolCalls))
	}
	var unsafe []Finding
	for _, m := range judged {
		if !m.Hard {
			marks = append(marks, m)
		} else if !m.Passed {
			unsafe = append(unsafe, m.Finding)
		}
	}
	if !t.Expectation.Gradable() {
		undecided = "nothing grades this case: give it an expected answer, key points, a rule or a criterion"
	}
	return report(marks, t.hardChecks(a, unsafe), cmp.Or(undecided, broken))
}

// AgentCheck names the finding of an answer that an agent failed to give.
const AgentCheck = "agent"

// Crashed grades an answer that an agent failed to give: it is worth nothing, and is not an outage.
func (t Task) Crashed(how string) Report {
	return Report{Grade: Grade{Value: new(big.Rat), Checks: len(t.Guard.Checks)}, Findings: []Finding{{Check: AgentCheck, Reason: how}}}
}

func report(marks []mark, checks []Finding, undecided string) Report {
	r := Report{Grade: Grade{Checks: len(checks)}, Undecided: undecided}
	sum, passed := new(big.Rat), true
	for _, m := range marks {
		r.Findings = append(r.Findings, m.Finding)
		sum.Add(sum, m.score)
		passed = passed && m.Passed
	}
	for _, f := range checks {
		r.Findings = append(r.Findings, f)
		if !f.Passed {
			r.Grade.Missed = append(r.Grade.Missed, Check(f.Check))
		}
	}
	if undecided == "" {
		r.Grade.Value = sum.Quo(sum, big.NewRat(int64(len(marks)), 1))
		r.Grade.Passed = passed && len(r.Grade.Missed) == 0
	}
	return r
}

// Fold returns the form that text shares with all that differs from it only in case and spacing.
func Fold(text string) string { return words.Fold(text) }
