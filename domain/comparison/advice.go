package comparison

import (
	"fmt"
	"slices"
)

// Luck says whether the difference could be chance. Where the verdict rests on breaks, it speaks of those.
func (r Result) Luck() string {
	switch p := max(r.PValue, r.SpreadP); {
	case r.Verdict == Worse && !slices.Contains(r.Failed, MustPass):
		return "Not likely: the fall is too wide to be chance."
	case r.Verdict == Worse && r.Gain > -r.Rule.MinGain:
		return "Not likely: a must-pass case failed every time it was asked."
	case r.Verdict == Worse:
		return "Not likely: either the fall is too wide to be chance, or a must-pass case failed every time it was asked."
	case r.Verdict == Regressions:
		return "Not the confirmed breaks: each failed again every time it was asked."
	case r.Wins+r.Losses == 0:
		return "No pair of answers scored differently."
	case r.Gain <= 0 && (r.Verdict == NoDifference || r.Verdict == Promising):
		return "Yes: the candidate scored no higher, but no break held up when it was asked again."
	case r.Gain <= 0:
		return "There is no gain to explain: the candidate scored no higher."
	case p <= r.Rule.Significance:
		return fmt.Sprintf("Not likely: an equal candidate would gain this much %s.", odds(p))
	case p > 0.4:
		return "Yes: an equal candidate would often gain this much."
	default:
		return fmt.Sprintf("Yes: an equal candidate would gain this much %s.", odds(p))
	}
}

// Advice says what to do next.
func (r Result) Advice() string {
	more := "Its gain is too small for more cases to prove."
	switch {
	case slices.Contains(r.Failed, Safety):
		more = "It fails more hard checks, so look at those answers first."
	case r.CasesNeeded > 0:
		more = fmt.Sprintf("If the gain is real, about %d cases like these would prove it.", r.CasesNeeded)
	}
	switch r.Verdict {
	case Better:
		if r.Broken > 0 {
			return "Ship it, once you have read the cases that it breaks."
		}
		return "Ship it."
	case Promising:
		return "It looks safe to ship, but is not proved better. " + more
	case NoDifference:
		if r.Gain > 0 {
			return "These cases show no harm. " + more
		}
		return "These cases show no gain and no confirmed harm. If the change should matter, add cases that it affects."
	case Regressions:
		return "Read the broken cases, and mend the candidate or accept them before you ship."
	case Worse:
		return "Do not ship it. Start with the broken cases."
	case Inconclusive:
		if r.Unretrieved > 0 {
			return "Word the draft as people ask, see that the search's filters allow it, and check it again."
		}
		return "Remove what kept answers from being graded, and ask those again."
	case Invalid:
		return "Run it again with the same checks on both sides."
	default:
		return "Keep the current text. " + more
	}
}
