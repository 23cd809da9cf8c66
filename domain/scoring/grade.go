// Package scoring grades one answer: quality scorers give it a value from 0 to
// 1, and hard checks pass or fail it. All arithmetic is exact.
package scoring

import "math/big"

// Grade is what is kept of a graded answer. It holds none of the answer's text.
type Grade struct {
	// Value is the mean of the quality scores, or nil if the answer is undecided.
	// It is shared, and never changed in place.
	Value  *big.Rat `json:"value,omitempty" doc:"An exact fraction; absent when undecided"`
	Passed bool     `json:"passed,omitempty" doc:"Every scorer and hard check passed"`
	Checks int      `json:"checks,omitempty" doc:"How many hard checks were run"`
	Missed []Check  `json:"missed,omitempty" doc:"The hard checks that failed"`
}

// Decided reports whether the answer could be graded at all.
func (g Grade) Decided() bool { return g.Value != nil }

// Score is the mean of the value and the share of hard checks passed, or the
// value alone when no hard check ran. The grade must be decided.
func (g Grade) Score() *big.Rat {
	if g.Checks == 0 {
		return g.Value
	}
	score := big.NewRat(int64(g.Checks-len(g.Missed)), int64(g.Checks))
	return score.Mul(score.Add(score, g.Value), big.NewRat(1, 2))
}
