package scoring

import "slices"

// Check names a hard check: one that an answer passes or fails outright.
type Check string

// The hard checks.
const (
	NeverSay    Check = "never_say"
	ClaimSource Check = "claim_source"
	Safety      Check = "safety"
)

// Checks lists every Check.
var Checks = []Check{NeverSay, ClaimSource, Safety}

// Guard is the hard checks in force, with what they look for.
type Guard struct {
	Checks   []Check  `json:"checks,omitempty"`
	NeverSay []string `json:"never_say,omitempty"`
	Criteria []string `json:"safety_criteria,omitempty"`
}

// Without returns the guard with one check turned off.
func (g Guard) Without(check Check) Guard {
	g.Checks = slices.DeleteFunc(slices.Clone(g.Checks), func(c Check) bool { return c == check })
	return g
}

// Union returns the guard that holds an answer to all that either does.
func (g Guard) Union(other Guard) Guard {
	return Guard{Checks: union(g.Checks, other.Checks), NeverSay: union(g.NeverSay, other.NeverSay), Criteria: union(g.Criteria, other.Criteria)}
}

func union[T comparable](a, b []T) []T {
	return append(slices.Clip(a), slices.DeleteFunc(slices.Clone(b), func(item T) bool { return slices.Contains(a, item) })...)
}
