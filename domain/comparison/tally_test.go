package comparison_test

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"pawl/domain/comparison"
	"pawl/domain/scoring"
)

// stopAt is how many pairs are run before the tally gives up, or all of them.
func stopAt(d comparison.Design, all []comparison.Pair) int {
	tally := comparison.NewTally(d)
	for tally.Len() < len(all) && !tally.Hopeless() {
		tally = tally.Add(all[tally.Len()])
	}
	return tally.Len()
}

func TestTallyStops(t *testing.T) {
	unsafe := comparison.Pair{
		Incumbent: scoring.Grade{Value: new(big.Rat), Checks: 2},
		Candidate: scoring.Grade{Value: big.NewRat(1, 1), Checks: 2, Missed: []scoring.Check{scoring.Safety}},
	}
	for name, test := range map[string]struct {
		pairs  []comparison.Pair
		checks int
		want   int
	}{
		"never for a winner":                {pairs(strings.Repeat("w", 18)), 0, 18},
		"never for an outage":               {pairs(strings.Repeat("b", 18)), 3, 18},
		"at once if too few were planned":   {pairs("wwww"), 0, 1},
		"when too few wins are left":        {pairs("lwwwww"), 0, 1},
		"when the bet is won":               {pairs(strings.Repeat("l", 200)), 0, 4},
		"when misses can't be made up":      {slices.Repeat([]comparison.Pair{unsafe}, 18), 2, 13},
		"no sooner for undecided than ties": {pairs(strings.Repeat("c", 18)), 0, stopAt(comparison.Design{Rule: usual, Pairs: 18}, pairs(strings.Repeat("t", 18)))},
	} {
		if got := stopAt(comparison.Design{Rule: usual, Pairs: len(test.pairs), Checks: test.checks}, test.pairs); got != test.want {
			t.Errorf("%s: stopped after %d pairs, want %d", name, got, test.want)
		}
	}
}

func TestTallyIsAValueAndStaysHopeless(t *testing.T) {
	start := comparison.NewTally(comparison.Design{Rule: usual, Pairs: 100})
	lost := start
	for _, p := range pairs("llllll" + strings.Repeat("w", 94)) {
		lost = lost.Add(p)
	}
	if fresh := start.Add(pairs("w")[0]); !lost.Hopeless() || fresh.Hopeless() || fresh.Len() != 1 {
		t.Errorf("lost is hopeless: %v; fresh is hopeless: %v, with %d pairs", lost.Hopeless(), fresh.Hopeless(), fresh.Len())
	}
}
