// Package domain holds what every state machine shares: the contracts of
// commands and events, errors, names and money. Nothing under it does I/O or
// reads a clock or a random source.
package domain

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// Command asks for a change. Decide returns the events that make it, none if
// nothing would change, or a refusal. It never changes the state.
type Command[S any] interface {
	Decide(state *S, env Env) ([]Event[S], error)
}

// Event is something that happened. Apply cannot fail and judges nothing, so a
// changed rule leaves history alone.
type Event[S any] interface {
	Apply(state *S, env Env)
}

// Env is when and by whom a command is given, or an event was caused.
type Env struct {
	Now   time.Time
	Actor Actor
}

// Actor is who or what acted.
type Actor struct {
	Name       string `json:"name"`
	Credential string `json:"credential,omitempty" doc:"The id of the key; absent when Pawl acted by itself"`
	Via        string `json:"via,omitempty" doc:"The Architect's credential, if it made the call and this person approved it"`
}

// Described names the actor, and whatever they acted through.
func (a Actor) Described() string {
	if a.Via == "" {
		return a.Name
	}
	return a.Name + " via " + a.Via
}

// Pawl is the actor of all due work.
var Pawl = Actor{Name: "pawl"}

// Work is something that a state owes, and when.
type Work struct {
	Task string
	At   time.Time
}

// Debtor is a state that can owe work.
type Debtor interface {
	Due() []Work
}

// Stream names one instance of a state machine.
type Stream struct {
	Workspace, Machine, ID string
}

// Machine is a state machine whose state is an S.
type Machine[S any] struct {
	*Definition
}

// Definition is a state machine as the store sees it, without its state's type.
type Definition struct {
	Name   string
	Events map[string]reflect.Type // by stored name
	// Empty returns the state before any event, ready for Apply.
	Empty func() any
	// Clone returns a state that Apply may change without affecting the original.
	Clone func(state any) any
	Apply func(state, event any, env Env)

	names map[reflect.Type]string
}

// NewMachine defines a state machine by the table of its events' stored names.
func NewMachine[S interface{ Clone() S }](name string, events map[string]Event[S]) Machine[S] {
	d := &Definition{
		Name:   name,
		Events: map[string]reflect.Type{},
		Empty:  func() any { return new((*new(S)).Clone()) },
		Clone:  func(state any) any { return new((*state.(*S)).Clone()) },
		Apply:  func(state, event any, env Env) { event.(Event[S]).Apply(state.(*S), env) },
		names:  map[reflect.Type]string{},
	}
	for short, event := range events {
		stored := name + "." + short
		d.Events[stored], d.names[reflect.TypeOf(event)] = reflect.TypeOf(event), stored
	}
	return Machine[S]{d}
}

// Encode returns an event's stored name and form.
func (d *Definition) Encode(event any) (name string, data []byte, err error) {
	name, ok := d.names[reflect.TypeOf(event)]
	if !ok {
		return "", nil, fmt.Errorf("%T is not in the event table of %s", event, d.Name)
	}
	data, err = json.Marshal(event)
	return name, data, err
}

// Decode is the inverse of Encode.
func (d *Definition) Decode(name string, data []byte) (any, error) {
	kind, ok := d.Events[name]
	if !ok {
		return nil, fmt.Errorf("this version of Pawl does not know the event type %s", name)
	}
	event := reflect.New(kind)
	if err := json.Unmarshal(data, event.Interface()); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", name, err)
	}
	return event.Elem().Interface(), nil
}
