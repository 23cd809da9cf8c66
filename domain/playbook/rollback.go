package playbook

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/domain"
)

// RollBack points an environment at the version it served before. It needs no
// model, budget or win rate, so nothing can hold it up.
type RollBack struct {
	Reason      string `json:"reason,omitempty"`
	Environment string `json:"environment,omitempty" doc:"production by default"`
	Version     int    `json:"version,omitempty" doc:"The version to withdraw. Refused if another is serving, so that a repeat cannot go back twice"`
}

// Decide implements domain.Command.
func (c RollBack) Decide(s *State, env domain.Env) ([]event, error) {
	name := cmp.Or(c.Environment, Production)
	serving, err := s.Serving(name)
	if err = cmp.Or(err, domain.CheckNote("reason", c.Reason)); err != nil {
		return nil, err
	}
	from := s.Environments[name]
	switch {
	case c.Version != 0 && c.Version != serving.Number:
		return nil, domain.Conflict.Errorf("version_not_serving", "%s serves version %d, not %d", name, serving.Number, c.Version).OnField("version")
	case len(from.Before) == 0:
		return nil, domain.Conflict.Errorf("nothing_to_restore", "%s has no earlier version to go back to", name)
	case name != Production:
		return []event{s.back(name, from.Before[len(from.Before)-1])}, nil
	}
	outcome := "Rolled back by " + env.Actor.Name
	if reason := strings.TrimSpace(c.Reason); reason != "" {
		outcome += ": " + strings.TrimSuffix(reason, ".")
	}
	return s.rollBack(outcome+".", nil, env), nil
}

// rollBack returns the events that withdraw the live version and restore the one it replaced.
func (s *State) rollBack(outcome string, evidence *Evidence, env domain.Env) []event {
	before := s.Environments[Production].Before
	withdrawn, restored := s.Live(), s.version(before[len(before)-1])
	live := VersionWentLive{
		Version: restored.Number,
		Outcome: fmt.Sprintf("Live again, since version %d was rolled back.", withdrawn),
		Watch:   s.watch(restored.Number, restored.Line, evidence != nil && restored.Automatic, env.Now),
	}
	events := []event{VersionRolledBack{Version: withdrawn, Restored: restored.Number, Outcome: outcome, Evidence: evidence}}
	events = append(events, s.succeed(live)...)
	for _, name := range append(s.names(restored.Number, s.inStep), Production) {
		events = append(events, s.back(name, restored.Number))
	}
	return events
}

// back is the move of a rollback, which no guard can block.
func (s *State) back(name string, version int) event {
	move := s.point(name, version)
	move.Back = true
	return move
}

// VersionRolledBack records that the live version was withdrawn.
type VersionRolledBack struct {
	Version  int       `json:"version"`
	Restored int       `json:"restored"`
	Outcome  string    `json:"outcome"`
	Evidence *Evidence `json:"evidence,omitempty" doc:"Absent when a person decided"`
}

// Apply implements domain.Event.
func (e VersionRolledBack) Apply(s *State, _ domain.Env) { s.mark(e.Version, RolledBack, e.Outcome) }
