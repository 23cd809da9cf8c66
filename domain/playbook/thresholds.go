package playbook

import (
	"cmp"
	"time"

	"pawl/domain"
)

// Thresholds are the figures that autopilot decides by. A playbook may tighten
// each one; zero means the default.
type Thresholds struct {
	CheckEveryDays   int     `json:"check_every_days,omitempty" doc:"7, or fewer"`
	WinRateFloor     float64 `json:"win_rate_floor,omitempty" doc:"0.25, or higher"`
	MinValue         float64 `json:"min_value,omitempty" doc:"The mean value that sample answers must reach: 0.7, or higher"`
	Tries            int     `json:"tries,omitempty" doc:"Answers per sample in a shadow test: 2, or more"`
	MinGain          float64 `json:"min_gain,omitempty" doc:"0.05, or higher"`
	Significance     float64 `json:"significance,omitempty" doc:"0.05, or lower"`
	WatchDays        int     `json:"watch_days,omitempty" doc:"30, or more"`
	RollbackEvidence float64 `json:"rollback_evidence,omitempty" doc:"40, or lower"`
}

// InForce fills in the defaults. Decisions record the result.
func (t Thresholds) InForce() Thresholds {
	return Thresholds{
		CheckEveryDays:   cmp.Or(t.CheckEveryDays, 7),
		WinRateFloor:     cmp.Or(t.WinRateFloor, 0.25),
		MinValue:         cmp.Or(t.MinValue, 0.7),
		Tries:            cmp.Or(t.Tries, 2),
		MinGain:          cmp.Or(t.MinGain, 0.05),
		Significance:     cmp.Or(t.Significance, 0.05),
		WatchDays:        cmp.Or(t.WatchDays, 30),
		RollbackEvidence: cmp.Or(t.RollbackEvidence, 40),
	}
}

func (t Thresholds) validate() error {
	t, usual := t.InForce(), Thresholds{}.InForce()
	for _, bound := range []struct {
		field            string
		value, low, high float64
	}{
		{"check_every_days", float64(t.CheckEveryDays), 1, float64(usual.CheckEveryDays)},
		{"win_rate_floor", t.WinRateFloor, usual.WinRateFloor, 0.99},
		{"min_value", t.MinValue, usual.MinValue, 1},
		{"tries", float64(t.Tries), float64(usual.Tries), 10},
		{"min_gain", t.MinGain, usual.MinGain, 0.99},
		{"significance", t.Significance, 0.0001, usual.Significance},
		{"watch_days", float64(t.WatchDays), float64(usual.WatchDays), 365},
		{"rollback_evidence", t.RollbackEvidence, 10, usual.RollbackEvidence},
	} {
		if bound.value < bound.low || bound.value > bound.high {
			return domain.BadField("thresholds."+bound.field, "can only be tightened: it must be from %g to %g", bound.low, bound.high)
		}
	}
	return nil
}

func days(n int) time.Duration { return time.Duration(n) * 24 * time.Hour }
