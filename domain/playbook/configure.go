package playbook

import "pawl/domain"

// Configure replaces the settings, without making a version.
type Configure struct {
	Settings Settings
}

// Decide implements domain.Command.
func (c Configure) Decide(s *State, _ domain.Env) ([]event, error) {
	if err := c.Settings.Validate(); err != nil || c.Settings.Equal(s.Settings) {
		return nil, err
	}
	var why string
	switch {
	case s.Settings.Autopilot && !c.Settings.Autopilot:
		why = "autopilot was turned off"
	case !s.Settings.testsAlike(c.Settings):
		why = "the samples, hard checks or thresholds changed"
	default:
		return []event{SettingsChanged(c)}, nil
	}
	return append(s.cancel(why, 0), SettingsChanged(c)), nil
}

// checksAlike reports whether sample answers that were clean under these settings still are under the other.
func (s Settings) checksAlike(other Settings) bool {
	return s.Samples == other.Samples && s.Agent == other.Agent && domain.SameJSON(s.Guard(), other.Guard())
}

func (s Settings) testsAlike(other Settings) bool {
	return s.checksAlike(other) && s.Thresholds.InForce() == other.Thresholds.InForce()
}

// SettingsChanged records the new settings.
type SettingsChanged struct {
	Settings Settings `json:"settings"`
}

// Apply implements domain.Event.
func (e SettingsChanged) Apply(s *State, env domain.Env) {
	if !s.Settings.checksAlike(e.Settings) {
		for i := range s.Versions {
			s.Versions[i].Clean = false
		}
	}
	switch was := s.Settings.Autopilot; {
	case !was && e.Settings.Autopilot:
		s.CheckFrom = env.Now
	case was && !e.Settings.Autopilot && s.Watch != nil:
		watch := *s.Watch
		watch.Automatic = false
		s.Watch = &watch
	}
	s.Settings = e.Settings
}
