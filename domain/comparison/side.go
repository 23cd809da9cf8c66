package comparison

import (
	"math/big"

	"pawl/domain"
	"pawl/domain/scoring"
)

// Side sums up one variant's answers. Its means are over the decided ones.
type Side struct {
	Score    float64 `json:"score"`
	PassRate float64 `json:"pass_rate"`
	Value    float64 `json:"value"`
	Misses   int     `json:"misses" doc:"Failed hard checks"`
	Answers  int     `json:"answers" doc:"Decided answers"`

	Cost      *domain.Money `json:"cost_per_answer_usd,omitempty" doc:"Without the judge; absent if it is not known"`
	LatencyMS float64       `json:"latency_ms,omitempty" doc:"Per answer"`
}

// Summarise sums up grades. A miss counts even when the rest of its grade is undecided.
func Summarise(grades []scoring.Grade) Side {
	var side Side
	var score, value big.Rat
	passed := 0
	for _, g := range grades {
		side.Misses += len(g.Missed)
		if g.Decided() {
			side.Answers++
			passed += count(g.Passed)
			score.Add(&score, g.Score())
			value.Add(&value, g.Value)
		}
	}
	side.Score = float(mean(&score, side.Answers))
	side.Value = float(mean(&value, side.Answers))
	side.PassRate = float(mean(whole(passed), side.Answers))
	return side
}

// MeanValue is the exact mean value of the decided grades, or nil if there are none.
func MeanValue(grades []scoring.Grade) *big.Rat {
	var sum big.Rat
	decided := 0
	for _, g := range grades {
		if g.Decided() {
			decided++
			sum.Add(&sum, g.Value)
		}
	}
	if decided == 0 {
		return nil
	}
	return mean(&sum, decided)
}
