package knowledge

import (
	"strconv"

	"pawl/domain"
)

// ShelfMachine holds the text and the vectors of one revision of a base. It is written once.
var ShelfMachine = domain.NewMachine("shelf", map[string]domain.Event[Shelf]{"filled": Filled{}})

// ShelfID names the instance of the machine.
func ShelfID(base string, revision int) string { return base + "/" + strconv.Itoa(revision) }

// Shelf is what one revision changed.
type Shelf struct {
	Base     string `json:"base"`
	Revision int    `json:"revision"`
	Revise
}

// Clone returns a copy. No event changes what it shares.
func (s Shelf) Clone() Shelf { return s }

// Fill stores a revision.
type Fill Shelf

// Decide implements domain.Command.
func (c Fill) Decide(*Shelf, domain.Env) ([]domain.Event[Shelf], error) {
	return []domain.Event[Shelf]{Filled(c)}, nil
}

// Filled records passages with their vectors, so that a replay calls no model.
type Filled Shelf

// Apply implements domain.Event.
func (e Filled) Apply(s *Shelf, _ domain.Env) { *s = Shelf(e) }
