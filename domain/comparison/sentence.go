package comparison

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"pawl/domain"
)

// Sentence explains the result to someone who knows no statistics.
func (r Result) Sentence() string {
	if r.Wins+r.Losses+r.Ties == 0 {
		return "Nothing could be compared, because no case had a graded answer on both sides."
	}
	scores := fmt.Sprintf("The candidate scored %s against %s, winning %d and losing %d of %s",
		percent(r.Candidate.Score), percent(r.Incumbent.Score), r.Wins, r.Losses, domain.Count(r.Pairs, "pair"))
	if r.StoppedEarly {
		scores += fmt.Sprintf(" before the test stopped short of the %d planned", r.Planned)
	}
	switch r.Verdict {
	case Better:
		return fmt.Sprintf("%s. It is proved better: luck alone would do this well %s.", scores, odds(max(r.PValue, r.SpreadP)))
	case Invalid:
		return "There is no verdict, because the two sides were not graded alike."
	case Worse, Regressions, Promising, NoDifference:
		return fmt.Sprintf("%s. %s.", scores, r.changes())
	case Inconclusive:
		if r.Unretrieved > 0 {
			return fmt.Sprintf("%s. There is no verdict, because search did not return the draft for %s that it would rest on.", scores, domain.Count(r.Unretrieved, "answer"))
		}
		if r.Undecided == 0 {
			return scores + ". There is no verdict, because the differences were not asked again."
		}
		return fmt.Sprintf("%s. There is no verdict, because it depends on %s that could not be graded.", scores, domain.Count(r.Undecided, "answer"))
	default:
		return fmt.Sprintf("%s. It is not proved better: %s.", scores, strings.Join(r.reasons(), ", and "))
	}
}

// changes puts a verdict that rests on fixes and breaks in words.
func (r Result) changes() string {
	both := fmt.Sprintf("it breaks %s and fixes %d", domain.Count(r.Broken, "case"), r.Fixed)
	switch {
	case r.Verdict == Worse && slices.Contains(r.Failed, MustPass):
		return "It is worse, because it breaks a case that must pass"
	case r.Verdict == Worse:
		return "It is worse, by more than luck explains"
	case r.Verdict == Regressions:
		return "It has regressions: " + both
	case r.Verdict == Promising:
		return fmt.Sprintf("It is promising: it fixes %s and breaks none, but that falls short of proof", domain.Count(r.Fixed, "case"))
	}
	return "No difference was confirmed"
}

// reasons puts the unmet conditions in words, leaving out those that another makes moot.
func (r Result) reasons() []string {
	failed := func(condition string) bool { return slices.Contains(r.Failed, condition) }
	var reasons []string
	switch {
	case failed(Gain) && r.Gain <= 0:
		reasons = append(reasons, "it scored no higher")
	case failed(Gain) && r.Gain < r.Rule.MinGain:
		reasons = append(reasons, fmt.Sprintf("its gain is less than the %.3g points required", 100*r.Rule.MinGain))
	case failed(Gain):
		reasons = append(reasons, "its gain was not shown over all the planned pairs")
	case failed(Sign):
		reasons = append(reasons, "so few more wins than losses could be luck")
	case failed(Spread):
		reasons = append(reasons, "its gain rests on too few cases to rule out luck")
	}
	if failed(Safety) {
		reasons = append(reasons, "it failed more hard checks than the current text")
	}
	if failed(MustPass) {
		reasons = append(reasons, "it broke a case that must pass")
	}
	return reasons
}

func percent(share float64) string { return fmt.Sprintf("%g%%", math.Round(1000*share)/10) }

func odds(p float64) string {
	if p < 0.001 {
		return "less than 1 time in 1,000"
	}
	return fmt.Sprintf("about 1 time in %.0f", 1/p)
}
