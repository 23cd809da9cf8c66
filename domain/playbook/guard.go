package playbook

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/stats"
)

// hold returns the events that keep a version waiting at a guarded environment, or with 0 end the wait.
func (s *State) hold(name string, version int, outcome string) []event {
	return s.holdFor(s.point(name, version), outcome)
}

func (s *State) holdFor(move EnvironmentChanged, outcome string) []event {
	if s.Environments[move.Name].Waiting == move.Version {
		return nil
	}
	held := VersionHeld{Environment: move.Name, Version: move.Version}
	if move.Name != Production {
		return []event{held}
	}
	if move.Version > len(s.Versions) || move.Version > 0 && s.version(move.Version).Status == Candidate {
		held.Outcome = fmt.Sprintf("%s It waits for production's guards: %s.", outcome, strings.Join(move.Guards, ", "))
	}
	if move.Version > len(s.Versions) { // publishing has retired every candidate
		return []event{held}
	}
	return append(s.dropHeld(move.Version), held)
}

// dropHeld retires a candidate that won its shadow test and waits at production,
// when something else is about to take its place or the live version's.
func (s *State) dropHeld(keep int) []event {
	waiting := s.Environments[Production].Waiting
	if waiting == 0 || waiting == keep || s.version(waiting).Status != Candidate || !s.version(waiting).Learned() {
		return nil
	}
	return []event{VersionRetired{Version: waiting, Outcome: "It was passed over while it waited for production's guards."}}
}

// VersionHeld records that an environment will move to a version once its guards pass.
type VersionHeld struct {
	Environment string `json:"environment"`
	Version     int    `json:"version"`
	Outcome     string `json:"outcome,omitempty"`
}

// Apply implements domain.Event.
func (e VersionHeld) Apply(s *State, _ domain.Env) {
	environment := s.Environments[e.Environment]
	environment.Waiting = e.Version
	if s.Environments[e.Environment] = environment; e.Outcome != "" {
		s.mark(e.Version, Candidate, e.Outcome)
	}
}

// Held lists the environments at which a version waits.
func (s *State) Held() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Environments)), func(name string) bool { return s.Environments[name].Waiting == 0 })
}

// release stops every environment from waiting for a version that can no longer be wanted there.
func (s *State) release(version int) {
	for name, environment := range s.Environments {
		if environment.Waiting == version {
			environment.Waiting = 0
			s.Environments[name] = environment
		}
	}
}

// Admit moves an environment to the version that waits there. Whoever gives the
// command has found that the guards passed, or has an admin's reason to override them.
type Admit struct {
	Environment string
	Passes      []string // the comparisons that passed
	Override    string
	WinRate     stats.Record
}

// Decide implements domain.Command.
func (c Admit) Decide(s *State, env domain.Env) ([]event, error) {
	environment := s.Environments[c.Environment]
	if err := domain.CheckNote("override", c.Override); err != nil || environment.Waiting == 0 {
		return nil, err
	}
	v := s.version(environment.Waiting)
	events := []event{VersionAdmitted{Environment: c.Environment, Version: v.Number, Passes: c.Passes, Override: c.Override}}
	how := "which passed production's guards"
	if c.Override != "" {
		how = fmt.Sprintf("for which %s overrode production's guards: %s", env.Actor.Name, strings.TrimSuffix(c.Override, "."))
	}
	if c.Environment == Production {
		// Pawl takes back only what it promoted, and not what a person forced through.
		automatic := v.Status == Candidate && v.Promoted() && c.Override == ""
		live := VersionWentLive{Version: v.Number, Outcome: fmt.Sprintf("Live: version %d, %s.", v.Number, how), Watch: s.watch(v.Number, s.line(c.WinRate), automatic, env.Now)}
		if automatic {
			live.Outcome = "Promoted, and it passed production's guards. " + v.Test.Sentence()
			events = append(events, s.moveAll(v.Number, "", s.inStep)...)
		}
		events = append(events, s.replace(live, how)...)
	}
	return append(events, s.point(c.Environment, v.Number)), nil
}

// VersionAdmitted records on what a guarded environment moved.
type VersionAdmitted struct {
	Environment string   `json:"environment"`
	Version     int      `json:"version"`
	Passes      []string `json:"comparisons,omitempty"`
	Override    string   `json:"override,omitempty" doc:"An admin's reason for moving without them"`
}

// Apply implements domain.Event.
func (VersionAdmitted) Apply(*State, domain.Env) {}
