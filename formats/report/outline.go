package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/evaluation"
)

// outline is what every format says, in its order. Nothing in it is escaped yet.
type outline struct {
	Headline, Summary string
	Sides             [2]string // what the incumbent and the candidate are called throughout
	Subject           []fact
	Figures           []figure
	Groups            []group
	Facts             []fact
}

type fact struct{ Label, Text string }

// figure is one row of the table.
type figure struct{ Label, Incumbent, Candidate string }

var headlines = map[comparison.Verdict]string{
	comparison.Better:       "Better",
	comparison.Promising:    "Promising",
	comparison.NoDifference: "No difference",
	comparison.Inconclusive: "Inconclusive",
	comparison.Regressions:  "Regressions",
	comparison.Worse:        "Worse",
	comparison.NotProved:    "Not proved better",
	comparison.Invalid:      "Invalid",
}

const unknown = "unknown"

func (r Report) outline() outline {
	o := outline{Headline: "No verdict", Summary: r.Summary, Sides: [2]string{"Current", "Candidate"}}
	o.Subject = []fact{{"Playbook", r.Playbook}, {o.Sides[0], r.Names[0]}, {o.Sides[1], r.Names[1]}}
	if r.Result != nil {
		o.Headline = cmp.Or(headlines[r.Verdict], o.Headline)
		o.Figures = figures(r.Incumbent, r.Candidate)
	}
	if r.Question == evaluation.Steadiness {
		o.Headline, o.Summary, o.Sides = cmp.Or(r.Summary, "Steadiness"), "", [2]string{"First try", "Second try"}
		o.Subject = []fact{{"Playbook", r.Playbook}, {"Asked twice", r.Names[0]}}
	}
	o.Subject = stated(append(o.Subject, fact{"Suite", r.Suite}, fact{"Dataset", r.Dataset}))
	o.Groups, o.Facts = r.groups(o.Sides), r.facts()
	return o
}

func figures(incumbent, candidate comparison.Side) []figure {
	row := func(label string, show func(comparison.Side) string) figure {
		return figure{label, show(incumbent), show(candidate)}
	}
	return []figure{
		row("Score", func(s comparison.Side) string { return share(s.Score, s.Answers) }),
		row("Pass rate", func(s comparison.Side) string { return share(s.PassRate, s.Answers) }),
		row("Failed hard checks", func(s comparison.Side) string { return fmt.Sprint(s.Misses) }),
		row("Cost per answer", cost),
		row("Latency per answer", latency),
	}
}

func share(mean float64, answers int) string {
	if answers == 0 {
		return unknown
	}
	return fmt.Sprintf("%g%%", math.Round(1000*mean)/10)
}

func cost(s comparison.Side) string {
	if s.Cost == nil {
		return unknown
	}
	return s.Cost.String()
}

func latency(s comparison.Side) string {
	switch took := time.Duration(s.LatencyMS * float64(time.Millisecond)); {
	case took <= 0:
		return unknown
	case took < time.Millisecond:
		return "under 1 ms"
	case took < time.Second:
		return fmt.Sprintf("%d ms", took.Milliseconds())
	default:
		return fmt.Sprintf("%.1f s", took.Seconds())
	}
}

const maxWarnings = 10

func (r Report) facts() []fact {
	facts := []fact{{"Could it be luck?", r.Luck}}
	for _, warning := range r.Warnings[:min(len(r.Warnings), maxWarnings)] {
		facts = append(facts, fact{"Warning", warning})
	}
	if rest := len(r.Warnings) - maxWarnings; rest > 0 {
		facts = append(facts, fact{"Warning", fmt.Sprintf("And %d more.", rest)})
	}
	return stated(append(facts,
		fact{"Cases", r.split()},
		fact{"Suite", r.SuiteWould},
		fact{"Trouble", r.Trouble},
		fact{"Review", r.review()},
		fact{"Grading", r.grading()},
		fact{"Spent", r.spent()},
		fact{"Gate", r.gate()},
		fact{"Next step", r.Next},
	))
}

func (r Report) split() string {
	if r.Split == nil {
		return ""
	}
	text := fmt.Sprintf("Only the %d held out decide; %d more are training cases", r.Split.HeldOut, r.Split.Training)
	if r.Split.Excluded > 0 {
		text += fmt.Sprintf(", and %d are excluded as copies of those or of evidence", r.Split.Excluded)
	}
	return text + "."
}

// gate gives its reason only where that is not the summary again.
func (r Report) gate() string {
	if r.Gate.Reason == r.Summary {
		return sentences(r.Gate.Status)
	}
	return sentences(r.Gate.Status, r.Gate.Reason)
}

func (r Report) review() string {
	var waiting, overruled string
	if r.ToReview > 0 {
		waiting = domain.Count(r.ToReview, "case") + " waiting for a person"
	}
	if r.Overruled > 0 {
		overruled = domain.Count(r.Overruled, "grade") + " given by people"
	}
	return sentences(waiting, overruled)
}

func (r Report) grading() string {
	if len(r.Checks) == 0 {
		return sentences(r.Grade)
	}
	checks := make([]string, len(r.Checks))
	for i, check := range r.Checks {
		checks[i] = string(check)
	}
	return sentences(r.Grade, "hard checks: "+strings.Join(checks, ", "))
}

// spent never passes off a total that lacks the answers' cost as the whole of it.
func (r Report) spent() string {
	total := r.Cost.String()
	if r.Estimated {
		total += " (estimated)"
	}
	switch priced := r.Result != nil && r.Incumbent.Cost != nil && r.Candidate.Cost != nil; {
	case r.Cost == 0 && (!priced || r.Estimated):
		total = "cost " + unknown
	case !priced && r.Result != nil:
		total += " plus the answers of unknown cost"
	}
	var reused string
	if r.Reused > 0 {
		reused = domain.Count(r.Reused, "answer") + " reused from earlier comparisons"
	}
	return sentences(domain.Count(r.Calls, "call")+", "+total, reused)
}
