package playbook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"pawl/domain"
	"pawl/domain/stats"
)

// Production is the environment whose version is the live one.
const Production = "production"

// Environment points at one version.
type Environment struct {
	Version   int      `json:"version"`
	Following bool     `json:"following" doc:"Moves at each publish; otherwise it is pinned"`
	Guards    []string `json:"guards,omitempty" doc:"Suites that must pass before it moves"`
	Waiting   int      `json:"waiting,omitempty" doc:"The version that it will move to once they do"`
	Before    []int    `json:"-"` // where rollbacks lead, most recent last
}

// names lists the environments that are chosen, and do not serve a version yet.
func (s *State) names(version int, chosen func(string, Environment) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Environments)), func(name string) bool {
		return s.Environments[name].Version == version || !chosen(name, s.Environments[name])
	})
}

// point is the event that moves an environment, whatever guards it.
func (s *State) point(name string, version int) EnvironmentChanged {
	e := s.Environments[name]
	return EnvironmentChanged{Name: name, Version: version, Following: e.Following, Guards: e.Guards}
}

// moveAll returns the events that point the chosen environments at a version, or have it wait at those with guards.
func (s *State) moveAll(version int, outcome string, chosen func(string, Environment) bool) []event {
	var events []event
	for _, name := range s.names(version, chosen) {
		if len(s.Environments[name].Guards) > 0 {
			events = append(events, s.hold(name, version, outcome)...)
		} else {
			events = append(events, s.point(name, version))
		}
	}
	return events
}

// inStep chooses the environments that follow and serve the live version. One
// that is ahead of production holds a person's edit, and keeps it.
func (s *State) inStep(name string, e Environment) bool {
	return name != Production && e.Following && e.Version == s.Live()
}

// SetEnvironment creates an environment, promotes a version into it, pins or unpins it, or sets its guards.
type SetEnvironment struct {
	Name      string
	Version   int      // 0 to stay, or for a new environment to start at the live version
	Following *bool    // nil to stay; a new environment follows unless it is given a version
	Guards    []string // nil to stay
	WinRate   stats.Record
}

// Decide implements domain.Command.
func (c SetEnvironment) Decide(s *State, env domain.Env) ([]event, error) {
	if _, err := s.Serving(Production); err != nil {
		return nil, err
	}
	current, exists := s.Environments[c.Name]
	v, err := s.Version(cmp.Or(c.Version, current.Version, s.Live()))
	if err = cmp.Or(domain.CheckName("environment", c.Name), err); err != nil {
		return nil, err
	}
	changed := s.point(c.Name, v.Number)
	if changed.Following = current.Following || !exists && c.Version == 0; c.Following != nil {
		changed.Following = *c.Following
	}
	if c.Guards != nil {
		changed.Guards = slices.Compact(slices.Sorted(slices.Values(c.Guards)))
	}
	moves := exists && v.Number != current.Version
	if moves && c.Name == Production && !v.Status.CanBecome(Live) {
		return nil, domain.Conflict.Errorf("version_rejected", "version %d lost its shadow test and cannot go live; publish its text as your own edit if you still want it", v.Number)
	}
	how := "promoted by " + env.Actor.Name
	var events []event
	switch {
	case moves && len(changed.Guards) > 0:
		events, changed.Version = s.holdFor(changed, "It was "+how+"."), current.Version
	case moves && c.Name == Production:
		live := VersionWentLive{Version: v.Number, Outcome: fmt.Sprintf("Live: %s.", how), Watch: s.watch(v.Number, s.line(c.WinRate), false, env.Now)}
		events = s.replace(live, how)
	case !moves && c.Version != 0: // promoting what it serves ends any wait
		events = s.hold(c.Name, 0, "")
	}
	if changed.Version != current.Version || changed.Following != current.Following || !slices.Equal(changed.Guards, current.Guards) {
		events = append(events, changed)
	}
	return events, nil
}

// EnvironmentChanged records where an environment points.
type EnvironmentChanged struct {
	Name      string   `json:"environment"`
	Version   int      `json:"version"`
	Following bool     `json:"following"`
	Guards    []string `json:"guards,omitempty"`
	Back      bool     `json:"back,omitempty" doc:"It moved because of a rollback"`
}

// Apply implements domain.Event.
func (e EnvironmentChanged) Apply(s *State, _ domain.Env) {
	was := s.Environments[e.Name]
	before := slices.DeleteFunc(slices.Clone(was.Before), func(n int) bool { return n == e.Version })
	if !e.Back && was.Version != 0 && was.Version != e.Version {
		before = append(before, was.Version)
	}
	now := Environment{Version: e.Version, Following: e.Following, Guards: e.Guards, Before: before}
	if was.Version == e.Version { // any move, a rollback above all, ends a wait
		now.Waiting = was.Waiting
	}
	s.Environments[e.Name] = now
}

// RemoveEnvironment removes any environment but production.
type RemoveEnvironment EnvironmentRemoved

// Decide implements domain.Command.
func (c RemoveEnvironment) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Name == Production {
		return nil, domain.Conflict.Errorf("production_required", "production cannot be removed")
	}
	_, err := s.Serving(c.Name)
	if err = cmp.Or(domain.CheckName("environment", c.Name), err); err != nil {
		return nil, err
	}
	return []event{EnvironmentRemoved(c)}, nil
}

// EnvironmentRemoved records the end of an environment.
type EnvironmentRemoved struct {
	Name string `json:"environment"`
}

// Apply implements domain.Event.
func (e EnvironmentRemoved) Apply(s *State, _ domain.Env) { delete(s.Environments, e.Name) }
