// Package stats holds the statistical tests that Pawl decides by.
package stats

import (
	"math"
	"math/big"
	"strconv"
)

// Record is a count of outcomes, and of the wins among them.
type Record struct {
	Wins  int `json:"wins"`
	Total int `json:"total"`
}

// Rate is the share of wins. Total must be positive: no outcomes is no rate, not a rate of 0.
func (r Record) Rate() float64 { return float64(r.Wins) / float64(r.Total) }

// Interval is the 95% Wilson interval of the rate. Total must be positive.
func (r Record) Interval() (lower, upper float64) {
	return wilsonLower(r.Wins, r.Total), 1 - wilsonLower(r.losses(), r.Total)
}

func (r Record) losses() int { return r.Total - r.Wins }

// wilsonLower is arranged without a subtraction, so that no wins gives exactly 0.
func wilsonLower(wins, total int) float64 {
	const z = 1.959963984540054
	w, n := float64(wins), float64(total)
	return w * w / n / (w + z*z/2 + z*math.Sqrt(w*(n-w)/n+z*z/4))
}

// Exact returns the decimal that a person typed to get x, so 0.05 is 1/20 and
// not the nearest binary fraction. x must be finite.
func Exact(x float64) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	return exact
}
