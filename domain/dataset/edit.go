package dataset

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/scoring"
)

// Helper is how the helpers that learn from a dataset are set up.
type Helper struct {
	Model        string `json:"helper_model,omitempty" doc:"By default, the playbook's writer"`
	Instructions string `json:"helper_instructions,omitempty" doc:"Given to the helper that writes changes, beside its own"`
}

// SetHelper sets the helpers up. It makes no version, since it changes no case.
type SetHelper Helper

// Decide implements domain.Command.
func (c SetHelper) Decide(s *State, _ domain.Env) ([]event, error) {
	if err := domain.CheckNote("helper_instructions", c.Instructions); err != nil || Helper(c) == s.Helper {
		return nil, err
	}
	return []event{HelperSet{Helper(c)}}, nil
}

// HelperSet records how the helpers are set up.
type HelperSet struct {
	Helper
}

// Apply implements domain.Event.
func (e HelperSet) Apply(s *State, _ domain.Env) { s.Helper = e.Helper }

// Revise makes the next version with other grading, another share to hold out, or fewer cases.
type Revise struct {
	Mode    scoring.Mode // empty to keep
	Share   *float64     // of the cases added later; nil to keep
	Removed []int
}

func (c Revise) event(s *State) (Revised, error) {
	revised := Revised{Version: s.Version + 1, Mode: cmp.Or(c.Mode, s.Mode, scoring.Auto), Draw: s.Draw, Removed: c.Removed}
	if s.Version == 0 {
		revised.Draw.Share = 0.5
	}
	if c.Share != nil && *c.Share != revised.Draw.Share {
		revised.Draw = Draw{Share: *c.Share}
	}
	for _, number := range c.Removed {
		if number < 1 || number > len(s.Entries) || s.Entries[number-1].Removed != 0 {
			return revised, domain.NotFound.Errorf("case_not_found", "the dataset has no case %d", number)
		}
	}
	switch {
	case !slices.Contains(scoring.Modes, revised.Mode):
		return revised, domain.BadField("grade", "must be auto, equals, contains or judge")
	case !(revised.Draw.Share >= 0 && revised.Draw.Share <= 1): // NaN too
		return revised, domain.BadField("holdout", "must be a share from 0 to 1, such as 0.5")
	}
	return revised, nil
}

func (e Revised) changes(s *State) bool {
	return len(e.Removed) > 0 || e.Mode != s.Mode || e.Draw != s.Draw
}

// Decide implements domain.Command.
func (c Revise) Decide(s *State, _ domain.Env) ([]event, error) {
	revised, err := c.event(s)
	if err != nil || !revised.changes(s) {
		return nil, err
	}
	return []event{revised}, nil
}

// Keeps reports whether the dataset still holds every case of an earlier version.
func (s *State) Keeps(version int) bool {
	for _, chunk := range s.Chunks {
		if chunk.Version <= version && slices.ContainsFunc(s.Entries[chunk.From:chunk.Upto], func(e Entry) bool { return e.Removed > version }) {
			return false
		}
	}
	return true
}
