package comparison_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"pawl/domain/comparison"
	"pawl/domain/scoring"
)

// world draws shadow tests with two tries a case and graded scores.
type world struct {
	cases       int
	gain        float64 // the candidate's true gain
	deviation   float64 // of a pair's gain
	correlation float64 // between the gains of a case's two tries
}

func (w world) draw(random *rand.Rand) []comparison.Pair {
	grade := func(score float64) scoring.Grade {
		return scoring.Grade{Value: big.NewRat(int64(math.Round(1000*min(max(score, 0), 1))), 1000)}
	}
	var all []comparison.Pair
	for c := range w.cases {
		shared := math.Sqrt(w.correlation) * random.NormFloat64()
		for range 2 {
			gain := w.gain + w.deviation*(shared+math.Sqrt(1-w.correlation)*random.NormFloat64())
			all = append(all, comparison.Pair{Case: c, Incumbent: grade(0.5 - gain/2), Candidate: grade(0.5 + gain/2)})
		}
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// promotes runs one shadow test as the product does, early stop included.
func promotes(rule comparison.Rule, all []comparison.Pair) bool {
	d := comparison.Design{Rule: rule, Pairs: len(all)}
	return comparison.Decide(d, all[:stopAt(d, all)]).Verdict == comparison.Better
}

// promotedWithin runs a shadow test for each attempt, which share the spread test's allowance, until one promotes.
func (w world) promotedWithin(attempts int, random *rand.Rand) bool {
	rule := usual
	rule.Spread /= float64(attempts)
	for range attempts {
		if promotes(rule, w.draw(random)) {
			return true
		}
	}
	return false
}

func TestAnEqualCandidateIsRarelyPromoted(t *testing.T) {
	const trials = 1000
	for _, w := range []world{
		{cases: 9, deviation: 0.16},
		{cases: 9, deviation: 0.16, correlation: 0.5},
		{cases: 9, deviation: 0.4, correlation: 0.9},
	} {
		for _, attempts := range []int{1, 3} {
			random := rand.New(rand.NewPCG(1, 1))
			promoted := 0
			for range trials {
				if w.promotedWithin(attempts, random) {
					promoted++
				}
			}
			if promoted > trials/20 {
				t.Errorf("%+v, in %d attempts: promoted %d times in %d", w, attempts, promoted, trials)
			}
		}
	}
}

// BenchmarkPromotion reports how often a candidate is promoted: by mistake
// where its gain is 0, and otherwise rightly.
func BenchmarkPromotion(b *testing.B) {
	run := func(name string, w world, attempts int) {
		b.Run(name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(2, 2))
			promoted := 0.0
			for b.Loop() {
				if w.promotedWithin(attempts, random) {
					promoted++
				}
			}
			b.ReportMetric(100*promoted/float64(b.N), "%promoted")
		})
	}
	for _, correlation := range []float64{0, 0.5, 0.9} {
		for _, attempts := range []int{1, 3} {
			name := fmt.Sprintf("equal/correlation=%v/attempts=%d", correlation, attempts)
			run(name, world{cases: 9, deviation: 0.16, correlation: correlation}, attempts)
		}
	}
	for _, gain := range []float64{0.07, 0.15} {
		for _, cases := range []int{9, 25, 50, 100} {
			run(fmt.Sprintf("gain=%v/cases=%d", gain, cases), world{cases: cases, gain: gain, deviation: 0.16}, 1)
		}
	}
}

// BenchmarkEarlyStop reports how many times fewer model calls the early stop
// makes than running every pair, and the points of power that it costs.
func BenchmarkEarlyStop(b *testing.B) {
	// Twenty candidates: 40% are equal, 25% worse, 20% a little better and 15% much better.
	gains := []float64{0, 0, 0, 0, 0, 0, 0, 0, -0.07, -0.07, -0.07, -0.07, -0.07, 0.07, 0.07, 0.07, 0.07, 0.15, 0.15, 0.15}
	for _, n := range []int{18, 50, 200} {
		b.Run(fmt.Sprintf("pairs=%d", n), func(b *testing.B) {
			random := rand.New(rand.NewPCG(3, 3))
			d := comparison.Design{Rule: usual, Pairs: n}
			inFlight := max(2, n/20)
			var serial, concurrent, better, lost int
			for i := 0; b.Loop(); i++ {
				w := world{cases: n / 2, gain: gains[i%len(gains)], deviation: 0.16}
				all := w.draw(random)
				ran := stopAt(d, all)
				serial += ran
				concurrent += min(n, ran+inFlight-1)
				if w.gain > 0 {
					better++
					if ran < n && comparison.Decide(d, all).Verdict == comparison.Better {
						lost++
					}
				}
			}
			b.ReportMetric(float64(n*b.N)/float64(serial), "x-fewer")
			b.ReportMetric(float64(n*b.N)/float64(concurrent), "x-fewer-concurrent")
			b.ReportMetric(100*float64(lost)/float64(max(better, 1)), "power-lost")
		})
	}
}

func BenchmarkDecideLargest(b *testing.B) {
	all := world{cases: 100_000, gain: 0.07, deviation: 0.16}.draw(rand.New(rand.NewPCG(4, 4)))
	for b.Loop() {
		promotes(usual, all)
	}
}
