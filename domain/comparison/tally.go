package comparison

import (
	"math/big"

	"pawl/domain/stats"
)

// totals are the running sums over decided pairs. They are a value: add returns new ones.
type totals struct {
	pairs, wins, losses int
	extraMisses         int      // the candidate's, less the incumbent's
	gain                *big.Rat // shared, and never changed in place
}

func noTotals() totals { return totals{gain: new(big.Rat)} }

func (t totals) add(p Pair, gain *big.Rat) totals {
	t.pairs++
	t.extraMisses += len(p.Candidate.Missed) - len(p.Incumbent.Missed)
	t.gain = new(big.Rat).Add(t.gain, gain)
	switch gain.Sign() {
	case 1:
		t.wins++
	case -1:
		t.losses++
	}
	return t
}

// Tally follows a comparison pair by pair, to stop paying for one that is lost.
// It can only ever reject: promotion takes every planned pair.
//
// Pairs must be added in an order that was shuffled beforehand, not as they
// finish, since quick answers may differ from slow ones. A Tally is a value:
// Add returns a new one.
type Tally struct {
	design   Design
	needed   *big.Rat // the sum of gains that promotion takes
	totals   totals
	bet      stats.Bet
	hopeless bool
}

// NewTally returns the tally of no pairs.
func NewTally(d Design) Tally {
	return Tally{
		design: d,
		needed: new(big.Rat).Mul(stats.Exact(d.Rule.MinGain), whole(d.Pairs)),
		totals: noTotals(),
		bet:    stats.NewBet(d.Pairs, d.Rule.MinGain),
	}
}

// Add counts the next pair. An undecided answer counts in the candidate's
// favour, so that an outage is never the reason to stop.
func (t Tally) Add(p Pair) Tally {
	p = t.design.bestCase(p)
	gain := p.gain()
	t.totals = t.totals.add(p, gain)
	t.bet = t.bet.Add(float(gain))
	t.hopeless = t.hopeless || t.bet.Won() || t.outOfReach()
	return t
}

// Len is how many pairs have been added.
func (t Tally) Len() int { return t.totals.pairs }

// Hopeless reports whether the remaining pairs are not worth running. Once true, it stays true.
func (t Tally) Hopeless() bool { return t.hopeless }

// outOfReach reports whether the candidate would fail even by winning every remaining pair outright.
func (t Tally) outOfReach() bool {
	left := max(0, t.design.Pairs-t.Len())
	return new(big.Rat).Add(t.totals.gain, whole(left)).Cmp(t.needed) < 0 ||
		stats.SignP(t.totals.wins+left, t.totals.losses) > t.design.Rule.Significance ||
		t.totals.extraMisses > left*t.design.Checks
}
