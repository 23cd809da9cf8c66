package playbook

import (
	"fmt"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/scoring"
	"pawl/domain/stats"
)

// Health is what a check concludes.
type Health string

// The conclusions. Only Weak leads to a candidate.
const (
	Healthy      Health = "healthy"
	Weak         Health = "weak"
	Inconclusive Health = "inconclusive"
	Cancelled    Health = "cancelled"
)

// Miss is one way in which an answer to a sample fell short. It holds none of the answer.
type Miss struct {
	Sample int    `json:"sample" doc:"The case's number in the dataset, from 1"`
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// Finding is the record of one check.
type Finding struct {
	Evaluation string           `json:"id,omitempty"`
	Version    int              `json:"version"`
	At         time.Time        `json:"at,omitzero"`
	Health     Health           `json:"finding" enum:"healthy,weak,inconclusive,cancelled"`
	Summary    string           `json:"summary"`
	Samples    *comparison.Side `json:"samples,omitempty" doc:"The live version's answers to the samples"`
	Misses     []Miss           `json:"misses,omitempty" doc:"Those that the writer may see"`
	WinRate    stats.Record     `json:"win_rate,omitzero"`
	Mixed      bool             `json:"win_rate_mixed,omitempty" doc:"The win rate still mixed two versions, so it was not used"`
	Thresholds Thresholds       `json:"thresholds,omitzero"`
	Trouble    string           `json:"trouble,omitempty" doc:"What kept answers from being graded"`
	model.Bill
}

// NextCheck is when the scheduled check falls due. It counts from the last
// check, so downtime leads to one check and not one for each week missed.
func (s *State) NextCheck() (time.Time, bool) {
	return s.CheckFrom.Add(days(s.Settings.Thresholds.InForce().CheckEveryDays)), s.CanCheck() == nil && s.Checking == nil
}

// CanCheck gives the reason why no check can start.
func (s *State) CanCheck() error {
	switch _, err := s.Serving(Production); {
	case err != nil:
		return err
	case !s.Settings.Autopilot:
		return domain.Conflict.Errorf("autopilot_off", "autopilot is off for this playbook: set autopilot: true and name its samples")
	case s.Rewrite != nil:
		return domain.Conflict.Errorf("rewrite_in_progress", "the last check found the playbook weak, and a candidate is being written")
	}
	return s.idle()
}

// StartCheck begins a check of the live version.
type StartCheck struct {
	Evaluation string
}

// Decide implements domain.Command.
func (c StartCheck) Decide(s *State, _ domain.Env) ([]event, error) {
	if err := s.CanCheck(); err != nil || s.Checking != nil {
		return nil, err
	}
	return []event{CheckStarted{Evaluation: c.Evaluation, Version: s.Live()}}, nil
}

// CheckStarted records that the live version is answering the samples.
type CheckStarted struct {
	Evaluation string `json:"evaluation"`
	Version    int    `json:"version"`
}

// Apply implements domain.Event.
func (e CheckStarted) Apply(s *State, _ domain.Env) { s.Checking = &e }

// FinishCheck concludes a check from the grades of the sample answers. With no
// evaluation, it records a scheduled check that could not start.
type FinishCheck struct {
	Evaluation string
	Grades     []scoring.Grade
	Misses     []Miss
	Trouble    string
	Bill       model.Bill
	WinRate    stats.Record
}

// Decide implements domain.Command.
func (c FinishCheck) Decide(s *State, env domain.Env) ([]event, error) {
	if !s.awaits(c.Evaluation) {
		return nil, nil
	}
	f := Finding{
		Evaluation: c.Evaluation, Version: s.Live(), Misses: c.Misses, Trouble: c.Trouble, Bill: c.Bill,
		WinRate: c.WinRate, Mixed: s.mixed(env.Now), Thresholds: s.Settings.Thresholds.InForce(),
	}
	if comparison.MeanValue(c.Grades) == nil {
		f.Health, f.Summary = Inconclusive, "No sample answer could be graded: "+c.Trouble+"."
		return []event{CheckFinished{f}}, nil
	}
	f.Samples = new(comparison.Summarise(c.Grades))
	worst, best := comparison.MeanValue(assume(c.Grades, 0)), comparison.MeanValue(assume(c.Grades, 1))
	minValue, undecided := stats.Exact(f.Thresholds.MinValue), len(c.Grades)-f.Samples.Answers

	var faults []string
	if !f.Mixed && provablyUnder(f.WinRate, f.Thresholds.WinRateFloor) {
		faults = append(faults, fmt.Sprintf("it won %d of %s, provably under %s", f.WinRate.Wins, domain.Count(f.WinRate.Total, "rated run"), domain.Percent(f.Thresholds.WinRateFloor)))
	}
	if f.Samples.Misses > 0 {
		faults = append(faults, "its sample answers failed "+domain.Count(f.Samples.Misses, "hard check"))
	}
	if best.Cmp(minValue) < 0 {
		shown := min(f.Samples.Value, f.Thresholds.MinValue-0.01) // never "70%, under 70%"
		faults = append(faults, fmt.Sprintf("the mean value of its sample answers is %s, under %s", domain.Percent(shown), domain.Percent(f.Thresholds.MinValue)))
	}
	switch {
	case len(faults) > 0:
		f.Health, f.Summary = Weak, fmt.Sprintf("Version %d is weak: %s.", f.Version, strings.Join(faults, "; "))
	case worst.Cmp(minValue) < 0:
		f.Health, f.Summary = Inconclusive, fmt.Sprintf("%d of %d sample answers could not be graded: %s.", undecided, len(c.Grades), c.Trouble)
	default:
		f.Health, f.Summary = Healthy, fmt.Sprintf("Version %d is healthy: the mean value of its sample answers is %s, and none failed a hard check.", f.Version, domain.Percent(f.Samples.Value))
	}
	return []event{CheckFinished{f}}, nil
}

// awaits reports whether an evaluation is the check under way or, given none, whether a check could start.
func (s *State) awaits(evaluation string) bool {
	if s.Checking != nil {
		return s.Checking.Evaluation == evaluation
	}
	return evaluation == "" && s.CanCheck() == nil
}

// assume gives every undecided answer one value, so that an outage never counts as a wrong answer.
func assume(grades []scoring.Grade, value float64) []scoring.Grade {
	assumed, stand := make([]scoring.Grade, len(grades)), scoring.Grade{Value: stats.Exact(value)}
	for i, grade := range grades {
		if assumed[i] = grade; !grade.Decided() {
			assumed[i] = stand
		}
	}
	return assumed
}

// CheckFinished records a check's finding, also when all is well.
type CheckFinished struct {
	Finding
}

// Apply implements domain.Event.
func (e CheckFinished) Apply(s *State, env domain.Env) {
	e.At = env.Now
	s.Checking, s.LastCheck, s.CheckFrom = nil, &e.Finding, env.Now
	// A check with ungraded answers can show a miss, but not that there is none.
	if e.Samples != nil && (e.Samples.Misses > 0 || e.Trouble == "") {
		s.version(e.Version).Clean = e.Samples.Misses == 0
	}
	if e.Health == Weak {
		s.Rewrite = &Rewrite{Finding: e.Finding}
	}
}
