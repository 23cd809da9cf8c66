package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pawl/domain/evaluation"
)

// group is the cases that went the same way.
type group struct {
	heading
	Cases []entry
}

// heading names a group. Those of lower rank matter more to whoever decides.
type heading struct {
	rank    int
	Outcome Outcome
	Title   string
}

// varied stands for Broken and Fixed when both sides are the same version.
const varied Outcome = "varied"

// changed reports whether the sides differed. The short formats list only such groups.
func (h heading) changed() bool {
	return h.Outcome == Broken || h.Outcome == Fixed || h.Outcome == varied
}

func (r Report) heading(c Case) heading {
	switch repeated := r.Question != evaluation.Promote; {
	case c.Outcome == Undecided:
		return heading{5, Undecided, "Undecided"}
	case c.Outcome == Failed:
		return heading{6, Failed, "Failed on both sides"}
	case c.Outcome == Passed:
		return heading{7, Passed, "Passed on both sides"}
	case r.Question == evaluation.Steadiness:
		return heading{0, varied, "Varied"}
	case c.Outcome == Broken && c.MustPass:
		return heading{0, Broken, "Broken, and must pass"}
	case c.Outcome == Broken && !repeated:
		return heading{1, Broken, "Broken"}
	case c.Outcome == Broken && c.Confirmed:
		return heading{1, Broken, "Broken, confirmed by repeats"}
	case c.Outcome == Broken:
		return heading{2, Broken, "Broken, unconfirmed"}
	case !repeated:
		return heading{3, Fixed, "Fixed"}
	case c.Confirmed:
		return heading{3, Fixed, "Fixed, confirmed by repeats"}
	default:
		return heading{4, Fixed, "Fixed, unconfirmed"}
	}
}

func (r Report) groups(sides [2]string) []group {
	var byRank [8]group
	for _, c := range r.Cases {
		h := r.heading(c)
		e := entry{Case: c, Sides: sides}
		if h.Outcome == Broken && c.MustPass && r.Question != evaluation.Promote {
			e.Remark = "unconfirmed"
			if c.Confirmed {
				e.Remark = "confirmed"
			}
		} else if c.MustPass {
			e.Remark = "must pass"
		}
		if c.Part != "" {
			e.Remark = strings.TrimSuffix(strings.ReplaceAll(c.Part, "_", " ")+", "+e.Remark, ", ")
		}
		byRank[h.rank] = group{h, append(byRank[h.rank].Cases, e)}
	}
	groups := slices.DeleteFunc(byRank[:], func(g group) bool { return len(g.Cases) == 0 })
	for _, g := range groups {
		slices.SortStableFunc(g.Cases, func(a, b entry) int { return a.urgency() - b.urgency() })
	}
	return groups
}

// entry is a case in a group.
type entry struct {
	Case
	Sides  [2]string
	Remark string // what the group's title leaves unsaid
}

func (e entry) urgency() int {
	return slices.Index([]bool{e.MustPass && e.Confirmed, e.MustPass, true}, true)
}

func (e entry) label() string {
	if e.Remark == "" {
		return fmt.Sprintf("Case %d", e.Number)
	}
	return fmt.Sprintf("Case %d (%s)", e.Number, e.Remark)
}

// Question is the input, or what stands in for one that is gone.
func (e entry) Question() string {
	if e.Erased {
		return "(erased)"
	}
	return e.Input
}

var whyLabels = map[Outcome]string{Fixed: "Had failed", Undecided: "Why undecided"}

// story tells a case by one answer from each side.
func (e entry) story() []fact {
	incumbent, candidate := typical(e.Incumbent, e.Outcome == Broken), typical(e.Candidate, e.Outcome == Fixed)
	failing := candidate
	if candidate.Passed || e.Outcome == Undecided && incumbent.Trouble != "" {
		failing = incumbent
	}
	why := fact{cmp.Or(whyLabels[e.Outcome], "Why it failed"), failing.why()}
	if e.Erased {
		return stated([]fact{{"Question", e.Question()}, why})
	}
	return stated([]fact{
		{"Question", e.Input},
		{"Expected", strings.Join(e.Expected, " or ")},
		{e.Sides[0], incumbent.said()},
		{e.Sides[1], candidate.said()},
		why,
	})
}

// typical picks an answer that shows the outcome, since a side's tries may differ.
func typical(answers []Answer, passed bool) Answer {
	if len(answers) == 0 {
		return Answer{}
	}
	return answers[max(0, slices.IndexFunc(answers, func(a Answer) bool { return a.Score != nil && a.Passed == passed }))]
}

func (a Answer) said() string {
	var said strings.Builder
	said.WriteString(a.Text)
	for _, call := range a.ToolCalls {
		fmt.Fprintf(&said, "\n[calls %s %s]", call.Name, call.Arguments)
	}
	return cmp.Or(strings.TrimSpace(said.String()), "(no answer)")
}

func (a Answer) why() string {
	switch {
	case a.Passed:
		return ""
	case a.Overruled != nil:
		return sentences("failed by "+a.Overruled.By.Name, a.Overruled.Note)
	}
	reasons := []string{a.Trouble}
	for _, finding := range a.Findings {
		if !finding.Passed {
			reasons = append(reasons, cmp.Or(finding.Reason, finding.Check))
		}
	}
	return sentences(reasons...)
}
