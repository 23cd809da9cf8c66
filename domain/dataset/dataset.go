// Package dataset is the state machine of one set of test cases. Their text is
// sealed; the state knows each only by keyed hashes and by its side of the split.
package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"pawl/domain"
	"pawl/domain/scoring"
)

// Machine is a dataset.
var Machine = domain.NewMachine("dataset", map[string]event{
	"revised":     Revised{},
	"cases_added": CasesAdded{},
	"helper_set":  HelperSet{},
})

type event = domain.Event[State]

// State is every case that a dataset has ever held. Case n is at index n-1, for good.
type State struct {
	Version int
	Mode    scoring.Mode
	Draw    Draw
	Helper  Helper
	Entries []Entry
	Chunks  []Chunk
}

// Chunk is the text of some consecutive cases, as a sealed JSON array.
type Chunk struct {
	Text       domain.Sealed
	Private    bool
	Version    int // the one that added them
	From, Upto int // their indices
}

// Entry is what is known of a case without opening it.
type Entry struct {
	Digest string `json:"digest" doc:"A keyed hash of the whole case"`
	Input  string `json:"input" doc:"A keyed hash of its input, ignoring case and spacing"`
	Run    string `json:"run,omitempty" doc:"A keyed hash of the run that it came from"`
	Split  Split  `json:"split" enum:"train,holdout"`
	// Removed is the version that dropped the case, or 0.
	Removed int `json:"-"`
}

// ties are the hashes that cases on one side have in common.
func (e Entry) ties() []string {
	if e.Run == "" {
		return []string{e.Input}
	}
	return []string{e.Input, e.Run}
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Entries, s.Chunks = slices.Clone(s.Entries), slices.Clip(s.Chunks)
	return s
}

// Count is how many cases are on each side.
func (s *State) Count() (train, holdout int) {
	for _, entry := range s.Entries {
		switch {
		case entry.Removed != 0:
		case entry.Split == Holdout:
			holdout++
		default:
			train++
		}
	}
	return train, holdout
}

// Opener decrypts sealed text.
type Opener func(domain.Sealed) ([]byte, error)

// Numbered is a case with its place in the dataset.
type Numbered struct {
	Number int `json:"number"`
	Case
	// Key is set if the case came from people's runs. It is the key, which an erasure can destroy, that its text is sealed under.
	Key string `json:"-"`
}

// Span picks cases of one version of a dataset.
type Span struct {
	Version int
	After   int // a case number
	Upto    int // likewise; 0 for no end
	Limit   int // 0 for all
	// Impersonal leaves out the cases that came from people's runs.
	Impersonal bool
}

// Cases returns cases in import order. It opens only the chunks that hold them.
func (s *State) Cases(span Span, open Opener) ([]Numbered, error) {
	var cases []Numbered
	for _, chunk := range s.Chunks {
		if chunk.Upto <= span.After || span.Upto > 0 && chunk.From >= span.Upto || chunk.Version > span.Version || chunk.Private && span.Impersonal {
			continue
		}
		text, err := open(chunk.Text)
		if chunk.Private && errors.Is(err, domain.ErrErased) {
			continue
		} else if err != nil {
			return nil, err
		}
		var opened []Case
		if err := json.Unmarshal(text, &opened); err != nil {
			return nil, fmt.Errorf("decoding cases: %w", err)
		}
		for i, c := range opened {
			entry, number := s.Entries[chunk.From+i], chunk.From+i+1
			if number <= span.After || span.Upto > 0 && number > span.Upto || entry.Removed != 0 && entry.Removed <= span.Version {
				continue
			}
			numbered := Numbered{Number: number, Case: c}
			if numbered.Split = entry.Split; chunk.Private {
				numbered.Key = chunk.Text.Key
			}
			if cases = append(cases, numbered); len(cases) == span.Limit {
				return cases, nil
			}
		}
	}
	return cases, nil
}

// Revised records a new version of the dataset. The cases it adds follow.
type Revised struct {
	Version int          `json:"version"`
	Mode    scoring.Mode `json:"grade" enum:"auto,equals,contains,judge"`
	Draw    Draw         `json:"draw"`
	Removed []int        `json:"removed,omitempty" doc:"Case numbers"`
}

// Apply implements domain.Event.
func (e Revised) Apply(s *State, _ domain.Env) {
	s.Version, s.Mode, s.Draw = e.Version, e.Mode, e.Draw
	for _, number := range e.Removed {
		s.Entries[number-1].Removed = e.Version
	}
}

// CasesAdded records some of a version's new cases.
type CasesAdded struct {
	Entries []Entry       `json:"cases"`
	Text    domain.Sealed `json:"text"`
	Private bool          `json:"private,omitempty" doc:"They came from people's runs, and are erased with them"`
}

// Apply implements domain.Event.
func (e CasesAdded) Apply(s *State, _ domain.Env) {
	s.Chunks = append(s.Chunks, Chunk{Text: e.Text, Private: e.Private, Version: s.Version, From: len(s.Entries), Upto: len(s.Entries) + len(e.Entries)})
	s.Entries = append(s.Entries, e.Entries...)
}
