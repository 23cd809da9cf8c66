package playbook

import (
	"fmt"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/stats"
)

// WinRateWindow is how far back the win rate reaches.
const WinRateWindow = 30 * 24 * time.Hour

// A win rate on fewer outcomes than this is too noisy to hold a version to.
const minLineOutcomes = 30

// Line is the win rate that a version must not provably fall below.
type Line struct {
	Rate float64      `json:"rate"`
	Base stats.Record `json:"base,omitzero" doc:"The outcomes that the rate rests on; absent when it is the fixed floor"`
}

func (s *State) line(winRate stats.Record) Line {
	if winRate.Total < minLineOutcomes {
		return Line{Rate: s.Settings.Thresholds.InForce().WinRateFloor}
	}
	return Line{Rate: winRate.Rate(), Base: winRate}
}

// Watch is the trial period of the live version.
type Watch struct {
	Version   int       `json:"version"`
	From      time.Time `json:"from,omitzero" doc:"Runs before this do not count; absent when it has not been live before"`
	Until     time.Time `json:"until"`
	Line      Line      `json:"line"`
	Alarm     float64   `json:"alarm" doc:"The evidence that ends it early"`
	Automatic bool      `json:"automatic" doc:"Whether Pawl rolls back, or only notifies"`
}

// watch returns the watch on a version that goes live now.
func (s *State) watch(version int, line Line, automatic bool, now time.Time) *Watch {
	thresholds := s.Settings.Thresholds.InForce()
	watch := &Watch{Version: version, Until: now.Add(days(thresholds.WatchDays)), Line: line, Alarm: thresholds.RollbackEvidence, Automatic: automatic}
	if slices.ContainsFunc(s.Tenures, func(t Tenure) bool { return t.Version == version }) {
		watch.From = now
	}
	return watch
}

// Alarmed reports whether these outcomes show that the version is plainly bad.
func (w Watch) Alarmed(outcomes stats.Record) bool { return w.strength(outcomes) >= w.Alarm }

func (w Watch) strength(outcomes stats.Record) float64 {
	return stats.NewAlarm(w.Line.Base, w.Line.Rate).Evidence(outcomes)
}

// Same reports whether both are the same trial period.
func (w Watch) Same(other Watch) bool {
	return w.Version == other.Version && w.Until.Equal(other.Until)
}

// Evidence is what a verdict on a live version rests on.
type Evidence struct {
	Watch    Watch        `json:"watch"`
	Outcomes stats.Record `json:"outcomes" doc:"One for each conversation, and at most one a day for each person"`
	Strength float64      `json:"strength" doc:"To compare with the watch's alarm"`
}

// Observe judges the watched version by the outcomes of its own runs.
type Observe struct {
	Watch    Watch
	Outcomes stats.Record
}

// Decide implements domain.Command.
func (c Observe) Decide(s *State, env domain.Env) ([]event, error) {
	if s.Watch == nil || !s.Watch.Same(c.Watch) {
		return nil, nil
	}
	watch := *s.Watch
	evidence := Evidence{Watch: watch, Outcomes: c.Outcomes, Strength: watch.strength(c.Outcomes)}
	record := fmt.Sprintf("it won %d of %s", c.Outcomes.Wins, domain.Count(c.Outcomes.Total, "rated run"))
	line := domain.Percent(watch.Line.Rate)

	var fault string
	switch {
	case watch.Alarmed(c.Outcomes):
		fault = fmt.Sprintf("%s, so far below the line of %s that there was no need to wait", record, line)
	case env.Now.Before(watch.Until):
		return nil, nil
	case provablyUnder(c.Outcomes, watch.Line.Rate):
		fault = fmt.Sprintf("by the end of its watch %s, provably below the line of %s", record, line)
	case s.version(watch.Version).Confirmed:
		return []event{WatchEnded{Version: watch.Version, Evidence: evidence}}, nil
	case c.Outcomes.Total == 0:
		return []event{VersionConfirmed{Version: watch.Version, Evidence: evidence, Outcome: "Confirmed, but on 0 rated runs: nothing was reported against it, or for it."}}, nil
	default:
		return []event{VersionConfirmed{Version: watch.Version, Evidence: evidence, Outcome: fmt.Sprintf("Confirmed: %s, which is not provably below the line of %s.", record, line)}}, nil
	}
	if watch.Automatic && len(s.Environments[Production].Before) > 0 {
		return s.rollBack("Rolled back: "+fault+".", &evidence, env), nil
	}
	return []event{VersionFlagged{Version: watch.Version, Evidence: evidence, Outcome: "Live, but " + fault + ". Rolling it back is left to a person."}}, nil
}

// provablyUnder reports whether the whole interval lies under a rate. One that touches it is noise.
func provablyUnder(outcomes stats.Record, rate float64) bool {
	if outcomes.Total == 0 {
		return false
	}
	_, upper := outcomes.Interval()
	return upper < rate
}

// VersionConfirmed records that a version came through its watch.
type VersionConfirmed struct {
	Version  int      `json:"version"`
	Outcome  string   `json:"outcome"`
	Evidence Evidence `json:"evidence"`
}

// Apply implements domain.Event.
func (e VersionConfirmed) Apply(s *State, _ domain.Env) {
	v := s.version(e.Version)
	v.Confirmed, v.Outcome, s.Watch = true, e.Outcome, nil
}

// WatchEnded records that a version came through a later watch. It is confirmed only once.
type WatchEnded struct {
	Version  int      `json:"version"`
	Evidence Evidence `json:"evidence"`
}

// Apply implements domain.Event.
func (WatchEnded) Apply(s *State, _ domain.Env) { s.Watch = nil }

// VersionFlagged is the notice that a version which Pawl may not take back is doing badly.
type VersionFlagged struct {
	Version  int      `json:"version"`
	Outcome  string   `json:"outcome"`
	Evidence Evidence `json:"evidence"`
}

// Apply implements domain.Event.
func (e VersionFlagged) Apply(s *State, _ domain.Env) {
	s.version(e.Version).Outcome, s.Watch = e.Outcome, nil
}
