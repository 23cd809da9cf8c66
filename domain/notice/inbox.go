package notice

import (
	"slices"

	"pawl/domain"
)

// InboxMachine is one person's inbox, under their name.
var InboxMachine = domain.NewMachine("inbox", map[string]domain.Event[Inbox]{
	"marked_read": MarkedRead{},
	"muted":       Muted{},
})

// Inbox is what a person has read, and what they would rather not see. It knows
// notices by their positions in the log. Its slices are replaced, never changed in place.
type Inbox struct {
	Through uint64   // all up to here are read
	Read    []uint64 // and these later ones, ascending
	Muted   []Kind
}

// Clone returns an independent copy.
func (s Inbox) Clone() Inbox { return s }

// HasRead reports whether the notice at a position has been read.
func (s *Inbox) HasRead(position uint64) bool {
	_, found := slices.BinarySearch(s.Read, position)
	return found || position <= s.Through
}

// MarkRead marks notices as read.
type MarkRead MarkedRead

// Decide implements domain.Command.
func (c MarkRead) Decide(s *Inbox, _ domain.Env) ([]domain.Event[Inbox], error) {
	if c.Positions = slices.DeleteFunc(slices.Clone(c.Positions), s.HasRead); len(c.Positions) == 0 && c.Through <= s.Through {
		return nil, nil
	}
	return []domain.Event[Inbox]{MarkedRead(c)}, nil
}

// MarkedRead records that notices were read.
type MarkedRead struct {
	Through   uint64   `json:"through,omitempty" doc:"Every notice up to this position"`
	Positions []uint64 `json:"positions,omitempty"`
}

// Apply implements domain.Event.
func (e MarkedRead) Apply(s *Inbox, _ domain.Env) {
	s.Through = max(s.Through, e.Through)
	later := slices.DeleteFunc(slices.Concat(s.Read, e.Positions), func(position uint64) bool { return position <= s.Through })
	s.Read = slices.Compact(slices.Sorted(slices.Values(later)))
}

// Mute replaces the kinds that a person does not want to see.
type Mute Muted

// Decide implements domain.Command.
func (c Mute) Decide(s *Inbox, _ domain.Env) ([]domain.Event[Inbox], error) {
	if c.Kinds == nil {
		return nil, domain.BadField("muted", "is required: send an empty list to hear of everything")
	}
	kinds, err := tidyKinds("muted", c.Kinds)
	if err != nil || slices.Equal(kinds, s.Muted) {
		return nil, err
	}
	return []domain.Event[Inbox]{Muted{append([]Kind{}, kinds...)}}, nil
}

// Muted records the kinds that a person does not want to see.
type Muted struct {
	Kinds []Kind `json:"muted"`
}

// Apply implements domain.Event.
func (e Muted) Apply(s *Inbox, _ domain.Env) { s.Muted = e.Kinds }
