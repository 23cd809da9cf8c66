package comparison_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pawl/domain/comparison"
	"pawl/domain/scoring"
)

// noise is a playbook on 100 cases, of which some pass only at a rate and the rest always do.
type noise struct {
	flaky    int
	rate     float64
	mustPass bool // of every case
}

func (n noise) String() string {
	return fmt.Sprintf("flaky=%d/rate=%v/must_pass=%t", n.flaky, n.rate, n.mustPass)
}

// unchanged compares the playbook with itself.
func (n noise) unchanged(random *rand.Rand) comparison.Result {
	answer := func(number int) scoring.Grade {
		if number < n.flaky && random.Float64() >= n.rate {
			return wrong
		}
		return right
	}
	return compare(100, func(number int) comparison.Pair {
		return comparison.Pair{Case: number, MustPass: n.mustPass, Incumbent: answer(number), Candidate: answer(number)}
	})
}

// compare asks each case once, and then every repeat that the product wants.
func compare(cases int, ask func(number int) comparison.Pair) comparison.Result {
	var first, repeats []comparison.Pair
	for number := range cases {
		first = append(first, ask(number))
	}
	for next := comparison.NextRepeats(first, nil); len(next) > 0; next = comparison.NextRepeats(first, repeats) {
		for _, number := range next {
			repeats = append(repeats, ask(number))
		}
	}
	return comparison.Assess(comparison.Design{Rule: usual, Pairs: cases}, first, repeats, false)
}

func TestAnUnchangedPlaybookRarelyFailsAGate(t *testing.T) {
	const trials = 400
	for _, n := range []noise{{flaky: 2, rate: 0.5}, {flaky: 10, rate: 0.8}, {flaky: 20, rate: 0.5}, {flaky: 100, rate: 0.9}} {
		random := rand.New(rand.NewPCG(5, 5))
		failed := 0
		for range trials {
			if v := n.unchanged(random).Verdict; v == comparison.Worse || v == comparison.Regressions {
				failed++
			}
		}
		if failed >= trials/20 {
			t.Errorf("%v: failed %d times in %d", n, failed, trials)
		}
	}
}

// BenchmarkUnchanged reports how often an unchanged playbook fails a gate, and what its repeats cost.
func BenchmarkUnchanged(b *testing.B) {
	for _, n := range []noise{
		{2, 0.5, false}, {10, 0.5, false}, {10, 0.8, false}, {20, 0.5, false}, {20, 0.8, false},
		{100, 0.9, false}, {100, 0.7, false}, {100, 0.5, false}, {20, 0.5, true},
	} {
		b.Run(n.String(), func(b *testing.B) {
			random := rand.New(rand.NewPCG(6, 6))
			verdicts, repeats := map[comparison.Verdict]float64{}, 0
			for b.Loop() {
				r := n.unchanged(random)
				verdicts[r.Verdict] += 100
				repeats += r.Repeats
			}
			b.ReportMetric(verdicts[comparison.Worse]/float64(b.N), "%worse")
			b.ReportMetric(verdicts[comparison.Regressions]/float64(b.N), "%regressions")
			b.ReportMetric(float64(repeats)/float64(b.N), "repeats")
		})
	}
}

// BenchmarkCasesNeeded reports how often a pass-or-fail gain is proved, one try a case.
func BenchmarkCasesNeeded(b *testing.B) {
	for _, row := range []struct {
		fixes, breaks float64 // shares of the cases
		cases         int
	}{{0.5, 0, 13}, {0.3, 0, 22}, {0.2, 0, 33}, {0.1, 0, 67}, {0.35, 0.05, 32}, {0.25, 0.05, 52}, {0.15, 0.05, 135}} {
		b.Run(fmt.Sprintf("fixes=%v/breaks=%v/cases=%d", row.fixes, row.breaks, row.cases), func(b *testing.B) {
			random, proved := rand.New(rand.NewPCG(7, 7)), 0.0
			for b.Loop() {
				letters := make([]byte, row.cases)
				for i := range letters {
					switch draw := random.Float64(); {
					case draw < row.fixes:
						letters[i] = 'w'
					case draw < row.fixes+row.breaks:
						letters[i] = 'l'
					default:
						letters[i] = 't'
					}
				}
				if comparison.Decide(comparison.Design{Rule: usual, Pairs: row.cases}, pairs(string(letters))).Verdict == comparison.Better {
					proved++
				}
			}
			b.ReportMetric(100*proved/float64(b.N), "%proved")
		})
	}
}
