// Package comparison decides whether a candidate is proved better than the
// incumbent, from the grades of their answers to the same cases.
package comparison

import (
	"math/big"

	"pawl/domain/scoring"
)

// Rule holds the figures that a candidate must meet.
type Rule struct {
	MinGain      float64 `json:"min_gain" doc:"The least gain in score"`
	Significance float64 `json:"significance" doc:"The largest p-value of the sign test over pairs"`
	Spread       float64 `json:"spread" doc:"The largest p-value of the sign-flip test over cases"`
}

// Usual is the rule where nothing tightens it.
var Usual = Rule{MinGain: 0.05, Significance: 0.05, Spread: 0.05}

// MaxTries is the most times that a case may be asked in a first pass.
const MaxTries = 20

// The conditions of promotion, as Result.Failed names them.
const (
	Gain     = "gain"
	Sign     = "sign"
	Safety   = "safety"
	Spread   = "spread"
	MustPass = "must_pass"
)

// Design is what is fixed before the first answer is seen.
type Design struct {
	Rule   Rule `json:"rule"`
	Pairs  int  `json:"pairs" doc:"How many pairs are planned"`
	Checks int  `json:"checks" doc:"How many hard checks each answer takes"`
}

// Pair is one try of one case on both sides.
type Pair struct {
	Case      int           `json:"case"`
	MustPass  bool          `json:"must_pass,omitempty"`
	Incumbent scoring.Grade `json:"incumbent"`
	Candidate scoring.Grade `json:"candidate"`
}

func (p Pair) decided() bool { return p.Incumbent.Decided() && p.Candidate.Decided() }

// bestCase settles the undecided answers in the candidate's favour.
func (d Design) bestCase(p Pair) Pair {
	p.Incumbent, p.Candidate = d.lowest(p.Incumbent), d.highest(p.Candidate)
	return p
}

// worstCase settles the undecided answers in the incumbent's favour.
func (d Design) worstCase(p Pair) Pair {
	p.Incumbent, p.Candidate = d.highest(p.Incumbent), d.lowest(p.Candidate)
	return p
}

// highest is the best that a grade could have been. A miss that was seen stands.
func (d Design) highest(g scoring.Grade) scoring.Grade {
	if g.Decided() {
		return g
	}
	return scoring.Grade{Value: big.NewRat(1, 1), Passed: len(g.Missed) == 0, Checks: d.Checks, Missed: g.Missed}
}

// lowest is the worst that a grade could have been. Only the number of its misses means anything.
func (d Design) lowest(g scoring.Grade) scoring.Grade {
	if g.Decided() {
		return g
	}
	return scoring.Grade{Value: new(big.Rat), Checks: d.Checks, Missed: make([]scoring.Check, d.Checks)}
}

// gain is how much higher the candidate scored. The pair must be decided.
func (p Pair) gain() *big.Rat { return new(big.Rat).Sub(p.Candidate.Score(), p.Incumbent.Score()) }

func float(x *big.Rat) float64 {
	f, _ := x.Float64()
	return f
}

func whole(n int) *big.Rat { return big.NewRat(int64(n), 1) }

func mean(sum *big.Rat, n int) *big.Rat { return new(big.Rat).Quo(sum, whole(max(n, 1))) }
