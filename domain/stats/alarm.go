package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Alarm weighs the evidence that a win rate has fallen well below a line. It may
// be read after every outcome: if outcomes are independent and the rate has not
// fallen, the evidence ever reaches E with a chance of about 1/E at most.
type Alarm struct {
	Base  Record  `json:"base" doc:"The outcomes that the line rests on"`
	Floor float64 `json:"floor" doc:"The line when it rests on no outcomes"`
}

// NewAlarm draws the line at the rate of base, allowing for how few outcomes
// that rests on. With no outcomes in base the line is floor, between 0 and 1.
func NewAlarm(base Record, floor float64) Alarm { return Alarm{Base: base, Floor: floor} }

// Evidence is how many times likelier the outcomes are if the rate has fallen
// to a quarter, a half or three quarters of the line than if it has held.
// It is always finite.
func (a Alarm) Evidence(since Record) float64 {
	line, held := a.Floor, logLikelihood(since, a.Floor)
	if a.Base.Total > 0 {
		wins, losses := float64(a.Base.Wins+1), float64(a.Base.losses()+1)
		line = wins / (wins + losses)
		held = mathext.Lbeta(wins+float64(since.Wins), losses+float64(since.losses())) - mathext.Lbeta(wins, losses)
	}
	sum := 0.0
	for _, share := range [...]float64{0.25, 0.5, 0.75} {
		sum += math.Exp(logLikelihood(since, share*line) - held)
	}
	return min(sum/3, math.MaxFloat64)
}

// logLikelihood keeps rate off 0 and 1, where a count of none would give NaN.
func logLikelihood(r Record, rate float64) float64 {
	rate = min(max(rate, 1e-15), 1-1e-15)
	return float64(r.Wins)*math.Log(rate) + float64(r.losses())*math.Log1p(-rate)
}
