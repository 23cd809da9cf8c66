package playbook

import (
	"fmt"
	"math"

	"pawl/domain"
	"pawl/domain/comparison"
)

// Recheck holds a promotion to the result that its shadow test's grades give when they are counted again.
func (e CandidatePromoted) Recheck(recount *comparison.Result) error {
	// Processors round differently, and an audit may run on another.
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
	switch recorded := e.Test.Result; {
	case recount == nil:
		return fmt.Errorf("version %d was promoted with no finished shadow test", e.Version)
	case recount.Verdict != comparison.Better:
		return fmt.Errorf("version %d was promoted, but its grades give the verdict %s", e.Version, recount.Verdict)
	case recount.Wins != recorded.Wins || recount.Losses != recorded.Losses || recount.Ties != recorded.Ties ||
		!near(recount.Gain, recorded.Gain) || !near(recount.PValue, recorded.PValue):
		return fmt.Errorf("version %d was promoted on figures that its grades do not give", e.Version)
	}
	return nil
}

// Recheck decides a rollback again, on the state before it. A person needs no evidence.
func (e VersionRolledBack) Recheck(s *State, env domain.Env) error {
	if e.Version != s.Live() {
		return fmt.Errorf("version %d was rolled back while version %d was live", e.Version, s.Live())
	}
	if e.Evidence == nil {
		return nil
	}
	events, err := Observe{Watch: e.Evidence.Watch, Outcomes: e.Evidence.Outcomes}.Decide(s, env)
	if err == nil && len(events) > 0 {
		if again, ok := events[0].(VersionRolledBack); ok && again.Restored == e.Restored {
			return nil
		}
	}
	return fmt.Errorf("version %d was rolled back, but %d wins in %d do not call for that", e.Version, e.Evidence.Outcomes.Wins, e.Evidence.Outcomes.Total)
}
