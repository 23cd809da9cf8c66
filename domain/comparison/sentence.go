package comparison

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Sentence explains the result to someone who knows no statistics.
func (r Result) Sentence() string {
	if r.Wins+r.Losses+r.Ties == 0 {
		return "Nothing could be compared, because no case had a graded answer on both sides."
	}
	scores := fmt.Sprintf("The candidate scored %s against %s, winning %d and losing %d of %s",
		percent(r.Candidate.Score), percent(r.Incumbent.Score), r.Wins, r.Losses, plural(r.Pairs, "pair"))
	if r.StoppedEarly {
		scores += fmt.Sprintf(" before the test stopped short of the %d planned", r.Planned)
	}
	switch r.Verdict {
	case Better:
		return fmt.Sprintf("%s. It is proved better: luck alone would do this well %s.", scores, odds(max(r.PValue, r.SpreadP)))
	case Inconclusive:
		return fmt.Sprintf("%s. There is no verdict, because it depends on %s that could not be graded.", scores, plural(r.Undecided, "answer"))
	default:
		return fmt.Sprintf("%s. It is not proved better: %s.", scores, strings.Join(r.reasons(), ", and "))
	}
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

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
