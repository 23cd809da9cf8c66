// Package suite is the state machine of one playbook's suites: saved
// comparisons, the runs that they owe, and their history.
//
//	[requested ->] started -> judged -> judged again, after a resume or an overruled grade
package suite

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"pawl/domain"
)

// Machine is a playbook's suites.
var Machine = domain.NewMachine("suite", map[string]event{
	"defined":   Defined{},
	"removed":   Removed{},
	"requested": Requested{},
	"started":   Started{},
	"judged":    Judged{},
})

type event = domain.Event[State]

// Task is the work of starting a run that is owed.
const Task = "suite"

// State is a playbook's suites, by name.
type State struct {
	Suites map[string]Suite
}

// Suite is one saved comparison. Its slices are replaced, never changed in place.
type Suite struct {
	Definition
	Next    time.Time // of the scheduled run; zero if there is none
	Owed    []Request
	History []Run // oldest first
}

// Clone returns an independent copy.
func (s State) Clone() State {
	suites := map[string]Suite{}
	maps.Copy(suites, s.Suites)
	return State{Suites: suites}
}

// Names lists the suites in order.
func (s *State) Names() []string { return slices.Sorted(maps.Keys(s.Suites)) }

// Find returns a suite, or a refusal.
func (s *State) Find(name string) (Suite, error) {
	suite, ok := s.Suites[name]
	if !ok {
		return suite, domain.NotFound.Errorf("suite_not_found", "the playbook has no suite named %.100q", name)
	}
	return suite, nil
}

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	var times []time.Time
	for _, suite := range s.Suites {
		if len(suite.Owed) > 0 {
			times = append(times, time.Unix(0, 0))
		} else if !suite.Next.IsZero() {
			times = append(times, suite.Next)
		}
	}
	if len(times) == 0 {
		return nil
	}
	return []domain.Work{{Task: Task, At: slices.MinFunc(times, time.Time.Compare)}}
}

// Define saves a suite. One with triggers may spend the playbook's monthly budget.
type Define struct {
	Name string
	Definition
}

// Decide implements domain.Command.
func (c Define) Decide(s *State, env domain.Env) ([]event, error) {
	if err := cmp.Or(domain.CheckName("suite", c.Name), c.validate(env.Now)); err != nil || s.Suites[c.Name].Definition == c.Definition {
		return nil, err
	}
	return []event{Defined{Name: c.Name, Definition: c.Definition, Next: c.next(env.Now)}}, nil
}

// Defined records a suite as it now stands.
type Defined struct {
	Name string `json:"suite"`
	Definition
	Next time.Time `json:"next_at,omitzero"`
}

// Apply implements domain.Event.
func (e Defined) Apply(s *State, _ domain.Env) {
	suite := s.Suites[e.Name]
	suite.Definition, suite.Next = e.Definition, e.Next
	s.Suites[e.Name] = suite
}

// Remove deletes a suite. Its comparisons stay.
type Remove Removed

// Decide implements domain.Command.
func (c Remove) Decide(s *State, _ domain.Env) ([]event, error) {
	_, err := s.Find(c.Name)
	return []event{Removed(c)}, err
}

// Removed records the end of a suite.
type Removed struct {
	Name string `json:"suite"`
}

// Apply implements domain.Event.
func (e Removed) Apply(s *State, _ domain.Env) { delete(s.Suites, e.Name) }
