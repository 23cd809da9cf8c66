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
	Version   int   `json:"version"`
	Following bool  `json:"following" doc:"Moves at each publish; otherwise it is pinned"`
	Before    []int `json:"-"` // where rollbacks lead, most recent last
}

// moveAll returns the events that point the chosen environments at a version.
func (s *State) moveAll(version int, chosen func(string, Environment) bool) []event {
	var events []event
	for _, name := range slices.Sorted(maps.Keys(s.Environments)) {
		if e := s.Environments[name]; chosen(name, e) && e.Version != version {
			events = append(events, EnvironmentChanged{Name: name, Version: version, Following: e.Following})
		}
	}
	return events
}

// SetEnvironment creates an environment, promotes a version into it, or pins or unpins it.
type SetEnvironment struct {
	Name      string
	Version   int   // 0 to stay, or for a new environment to start at the live version
	Following *bool // nil to stay; a new environment follows unless it is given a version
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
	changed := EnvironmentChanged{Name: c.Name, Version: v.Number, Following: current.Following || !exists && c.Version == 0}
	if c.Following != nil {
		changed.Following = *c.Following
	}
	switch {
	case v.Number == current.Version && changed.Following == current.Following:
		return nil, nil
	case c.Name != Production || v.Number == s.Live():
		return []event{changed}, nil
	case !v.Status.CanBecome(Live):
		return nil, domain.Conflict.Errorf("version_rejected", "version %d lost its shadow test and cannot go live; publish its text as your own edit if you still want it", v.Number)
	}
	how := "promoted by " + env.Actor.Name
	live := VersionWentLive{Version: v.Number, Outcome: fmt.Sprintf("Live: %s.", how), Watch: s.watch(v.Number, s.line(c.WinRate), false, env.Now)}
	return append(s.replace(live, how), changed), nil
}

// EnvironmentChanged records where an environment points.
type EnvironmentChanged struct {
	Name      string `json:"environment"`
	Version   int    `json:"version"`
	Following bool   `json:"following"`
	Back      bool   `json:"back,omitempty" doc:"It moved because of a rollback"`
}

// Apply implements domain.Event.
func (e EnvironmentChanged) Apply(s *State, _ domain.Env) {
	was := s.Environments[e.Name]
	before := slices.DeleteFunc(slices.Clone(was.Before), func(n int) bool { return n == e.Version })
	if !e.Back && was.Version != 0 && was.Version != e.Version {
		before = append(before, was.Version)
	}
	s.Environments[e.Name] = Environment{Version: e.Version, Following: e.Following, Before: before}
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
