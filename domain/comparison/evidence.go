package comparison

import (
	"math/big"

	"pawl/domain/stats"
)

// evidence is what a list of decided pairs shows.
type evidence struct {
	totals
	signP, spreadP float64
	fixed, broken  int // cases on which the candidate passed more tries, or fewer
	brokeMustPass  bool
}

// caseTotals sum the tries of one case, which are not independent of each other.
type caseTotals struct {
	gain        big.Rat
	extraPasses int
	mustPass    bool
}

func weigh(pairs []Pair) evidence {
	e := evidence{totals: noTotals()}
	cases := map[int]*caseTotals{}
	for _, p := range pairs {
		c := cases[p.Case]
		if c == nil {
			c = new(caseTotals)
			cases[p.Case] = c
		}
		gain := p.gain()
		e.totals = e.add(p, gain)
		c.gain.Add(&c.gain, gain)
		c.extraPasses += p.extraPasses()
		c.mustPass = c.mustPass || p.MustPass
	}
	gains := make([]int, 0, len(cases))
	for _, c := range cases {
		gains = append(gains, hundredths(&c.gain))
		e.fixed += count(c.extraPasses > 0)
		e.broken += count(c.extraPasses < 0)
		e.brokeMustPass = e.brokeMustPass || c.mustPass && c.extraPasses < 0
	}
	e.signP, e.spreadP = stats.SignP(e.wins, e.losses), stats.SignFlipP(gains)
	return e
}

func (e evidence) meanGain() *big.Rat { return mean(e.gain, e.pairs) }

// unmet names the conditions of the rule that the evidence does not meet. It is never nil.
func (e evidence) unmet(rule Rule) []string {
	failed := []string{}
	require := func(condition string, met bool) {
		if !met {
			failed = append(failed, condition)
		}
	}
	require(Gain, e.meanGain().Cmp(stats.Exact(rule.MinGain)) >= 0)
	require(Sign, e.signP <= rule.Significance)
	require(Safety, e.extraMisses <= 0)
	require(Spread, e.spreadP <= rule.Spread)
	require(MustPass, !e.brokeMustPass)
	return failed
}

// hundredths rounds 100x to a whole number, halves away from zero.
func hundredths(x *big.Rat) int {
	shifted := new(big.Rat).Mul(x, whole(100))
	shifted.Add(shifted, big.NewRat(int64(x.Sign()), 2))
	return int(new(big.Int).Quo(shifted.Num(), shifted.Denom()).Int64())
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
