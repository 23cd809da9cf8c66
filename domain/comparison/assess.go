package comparison

import (
	"math"
	"slices"
)

// Assess gives the full verdict, where Decide only promotes or rejects. Repeats
// confirm fixes and breaks, and never enter the tests. cutShort says that the
// work was stopped, so that repeats which were owed may never have been asked.
func Assess(d Design, first, repeats []Pair, cutShort bool) Result {
	r := Decide(d, first)
	r.Fixed, r.Broken, r.Repeats = 0, 0, len(repeats)
	changes := Changes(first, repeats)
	for _, c := range changes {
		r.Fixed += count(c.Confirmed && !c.Broken)
		r.Broken += count(c.Confirmed && c.Broken)
		r.Unconfirmed += count(!c.Confirmed)
	}
	for _, p := range repeats {
		r.Undecided += count(!p.Incumbent.Decided()) + count(!p.Candidate.Decided())
	}
	r.CasesNeeded = casesNeeded(d.Rule, first)

	// At an extreme, the repeats that could not be had go the same way as the undecided
	// answers. A case with no grade was never asked again, and must not pass a gate for that.
	ungraded := map[int]bool{}
	for _, p := range first {
		ungraded[p.Case] = ungraded[p.Case] || !p.decided()
	}
	extreme := func(settled []Pair, broken bool) Verdict {
		return d.rank(settled, repeats, func(c Change) bool {
			return c.Confirmed || c.open() && c.Broken == broken && (cutShort || c.undecided > 0 || ungraded[c.Case])
		})
	}
	best := extreme(settle(first, d.bestCase), false)
	switch {
	case slices.ContainsFunc(first, func(p Pair) bool { return p.decided() && p.Incumbent.Checks != p.Candidate.Checks }):
		r.Verdict = Invalid
	case r.Wins+r.Losses+r.Ties == 0:
		r.Verdict = Inconclusive
	case (r.Undecided > 0 || cutShort) && best != extreme(settle(first, d.worstCase), true):
		r.Verdict = Inconclusive
	default:
		r.Verdict = best
	}
	return r
}

// rank is the verdict on pairs that are all decided.
func (d Design) rank(first, repeats []Pair, confirmed func(Change) bool) Verdict {
	if len(weigh(first).unmet(d.Rule)) == 0 {
		return Better
	}
	swapped := settle(first, func(p Pair) Pair { return Pair{Case: p.Case, Incumbent: p.Candidate, Candidate: p.Incumbent} })
	against := slices.DeleteFunc(weigh(swapped).unmet(d.Rule), func(condition string) bool { return condition == Safety })
	changes := Changes(first, repeats)
	has := func(wanted func(Change) bool) bool { return slices.ContainsFunc(changes, wanted) }
	switch {
	// A must-pass break counts unless a repeat has shown it to be noise.
	case len(against) == 0 || has(func(c Change) bool { return c.Broken && c.MustPass && !c.refuted }):
		return Worse
	case has(func(c Change) bool { return c.Broken && confirmed(c) }):
		return Regressions
	case has(confirmed):
		return Promising
	}
	return NoDifference
}

// casesNeeded estimates how many cases would prove the gain that was seen, four
// times in five. Being a normal approximation, it runs about a tenth low for pass-or-fail
// scores. It is 0 if that gain is too small for any number to.
func casesNeeded(rule Rule, pairs []Pair) int {
	gains, tries := map[int]float64{}, map[int]float64{}
	var order []int // so that the sums come out the same every time
	for _, p := range pairs {
		if p.decided() {
			if tries[p.Case]++; tries[p.Case] == 1 {
				order = append(order, p.Case)
			}
			gains[p.Case] += float(p.gain())
		}
	}
	var mean, square float64
	for _, number := range order {
		gain := gains[number] / tries[number]
		mean, square = mean+gain/float64(len(order)), square+gain*gain/float64(len(order))
	}
	if mean < rule.MinGain {
		return 0
	}
	// With no true gain, signs are flipped at random and the variance is the mean square.
	const luck, power = 1.645, 0.842 // normal quantiles, of 95% and 80%
	needed := math.Pow((luck*math.Sqrt(square)+power*math.Sqrt(max(0, square-mean*mean)))/mean, 2)
	return max(int(math.Ceil(needed)), len(order)+1, 5)
}

// Steadiness is how one variant did when it was asked everything twice.
type Steadiness struct {
	Asked    int  `json:"asked" doc:"Cases with both answers graded"`
	Varied   int  `json:"varied" doc:"Those that passed once and failed once"`
	Unsteady bool `json:"unsteady" doc:"At least two varied, and a fifth of those asked"`
}

// Steady measures steadiness from one pair for each case.
func Steady(pairs []Pair) Steadiness {
	var s Steadiness
	for _, p := range pairs {
		s.Asked += count(p.decided())
		s.Varied += count(p.decided() && p.extraPasses() != 0)
	}
	s.Unsteady = s.Varied >= 2 && 5*s.Varied >= s.Asked
	return s
}
