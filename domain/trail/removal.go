package trail

import (
	"slices"
	"time"

	"pawl/domain"
)

const maxRetainDays = 36_500

// Retention is how long text is kept, if RetainDays is set.
func (s *State) Retention() time.Duration { return time.Duration(s.RetainDays) * 24 * time.Hour }

// Expired is the position up to which the run log's text is past its age.
func (s *State) Expired(now time.Time) uint64 {
	position := s.Cut
	for _, a := range s.ages {
		if s.RetainDays == 0 || now.Before(a.at.Add(s.Retention())) {
			break
		}
		position = a.position
	}
	return position
}

// SetRetention changes how long the text of runs and tests is kept.
type SetRetention struct {
	Days *int `json:"days" doc:"0 keeps text for ever"`
}

// Decide implements domain.Command.
func (c SetRetention) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case c.Days == nil || *c.Days < 0 || *c.Days > maxRetainDays:
		return nil, domain.BadField("days", "must be from 1 to %d, or 0 to keep text for ever", maxRetainDays)
	case *c.Days == s.RetainDays:
		return nil, nil
	}
	return []event{RetentionSet{Days: *c.Days}}, nil
}

// RetentionSet records how long the text of runs and tests is kept.
type RetentionSet struct {
	Days int `json:"days" doc:"0 keeps text for ever"`
}

// Apply implements domain.Event.
func (e RetentionSet) Apply(s *State, _ domain.Env) { s.RetainDays = e.Days }

// CutText gives up the text of the run log as far as a position.
type CutText TextCut

// Decide implements domain.Command.
func (c CutText) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Through <= s.Cut {
		return nil, nil
	}
	return []event{TextCut(c)}, nil
}

// TextCut records that runs lose their text, and what is left of them.
type TextCut struct {
	Through uint64  `json:"through" doc:"A position of the run log"`
	Remains Remains `json:"remains,omitempty" doc:"A hash of the workspace's packs since its last cut, without their text"`
	Whole   bool    `json:"whole,omitempty" doc:"Every workspace has recorded its part, so the text can go"`
}

// Apply implements domain.Event.
func (e TextCut) Apply(s *State, env domain.Env) {
	s.Cut = e.Through
	for len(s.ages) > 0 && s.ages[0].position <= e.Through {
		s.ages = s.ages[1:]
	}
	if e.Whole {
		s.Owed.Through, s.owedSince = e.Through, env.Now
	}
}

// GiveUpKeys dooms encryption keys.
type GiveUpKeys KeysGivenUp

// Decide implements domain.Command.
func (c GiveUpKeys) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Keys = without(c.Keys, s.Owed.Keys); len(c.Keys) == 0 {
		return nil, nil
	}
	return []event{KeysGivenUp(c)}, nil
}

// The reasons for giving up a key.
const (
	ForErasure   = "erasure"
	ForRetention = "retention"
)

// KeysGivenUp records keys that are about to be destroyed.
type KeysGivenUp struct {
	Keys   []string `json:"keys" doc:"Their names and fingerprints"`
	Reason string   `json:"reason" enum:"erasure,retention"`
}

// Apply implements domain.Event.
func (e KeysGivenUp) Apply(s *State, env domain.Env) {
	s.Owed.Keys, s.owedSince = append(s.Owed.Keys, e.Keys...), env.Now
}

// FinishWipe notes what has left the disk.
type FinishWipe Wiped

// Decide implements domain.Command.
func (c FinishWipe) Decide(s *State, _ domain.Env) ([]event, error) {
	if len(without(s.Owed.Keys, c.Keys)) == len(s.Owed.Keys) && (c.Through == 0 || c.Through != s.Owed.Through) {
		return nil, nil
	}
	return []event{Wiped(c)}, nil
}

// Wiped records that keys or text which were given up have left the disk.
type Wiped struct {
	Keys    []string `json:"keys,omitempty"`
	Through uint64   `json:"through,omitempty" doc:"A position of the run log"`
}

// Apply implements domain.Event.
func (e Wiped) Apply(s *State, _ domain.Env) {
	if s.Owed.Keys = without(s.Owed.Keys, e.Keys); e.Through >= s.Owed.Through {
		s.Owed.Through = 0
	}
}

func without(keys, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, found := slices.BinarySearch(others, key)
		return found
	})
}
