// Package knowledge is the state machine of one knowledge base, and the
// calculations of search: passages, terms, vectors and their scores.
//
//	[job_started ->] revised -> [job_ended]        job_started -> job_ended        tuned
//
// A base holds only the list of its documents. The text and the vectors of each
// revision go to a shelf, a stream of its own, so that no decision has to read them.
package knowledge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"pawl/domain"
)

// Machine is a knowledge base.
var Machine = domain.NewMachine("knowledge", map[string]event{
	"revised":     Revised{},
	"tuned":       Tuned{},
	"job_started": JobStarted{},
	"job_ended":   JobEnded{},
})

type event = domain.Event[State]

// Embedding says where a base's vectors come from. It is zero in a base that is searched by full text.
type Embedding struct {
	Profile string `json:"profile"`
	Model   string `json:"model" doc:"The profile's model and a hash of its endpoint, when the vectors were made"`
}

// Entry is a document without its text.
type Entry struct {
	Heading
	Hash     string    `json:"hash"`
	Passages int       `json:"passages"`
	Created  int       `json:"created_in" doc:"The revision that added it; replacing it keeps that"`
	At       time.Time `json:"changed_at"`
}

// State is a base as it stands.
type State struct {
	Revision   int // 0 if there is no such base
	Embedding  Embedding
	Indexed    int // the revision at which it took that embedding; no earlier one can be searched
	Dimensions int // of its vectors, once it has had any
	MinScore   float64
	Documents  map[string]Entry
	Job        string // the request that is embedding passages for it, if one is
	Trouble    string // why the last one failed
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Documents = maps.Clone(s.Documents)
	return s
}

// The scores from which a passage is close to a question, unless its base says otherwise.
const (
	closeByText   = 0.2
	closeByVector = 0.4
)

// Close is the score from which a passage is close to a question.
func (s *State) Close() float64 {
	if s.Embedding.Profile == "" {
		return cmp.Or(s.MinScore, closeByText)
	}
	return cmp.Or(s.MinScore, closeByVector)
}

// Passages is how many the base holds.
func (s *State) Passages() (count int) {
	for _, entry := range s.Documents {
		count += entry.Passages
	}
	return count
}

// Changed leaves out the documents that the base already holds as they are.
func (s *State) Changed(documents []Document) []Document {
	return slices.DeleteFunc(slices.Clone(documents), func(d Document) bool { return s.Documents[d.Name].Hash == d.hash() })
}

// AddedSince names the documents that came after a revision.
func (s *State) AddedSince(revision int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Documents)), func(name string) bool { return s.Documents[name].Created <= revision })
}

// Find returns a document, or a refusal.
func (s *State) Find(name string) (Entry, error) {
	entry, found := s.Documents[name]
	if !found {
		return entry, NoDocument(name)
	}
	return entry, nil
}

// NoDocument refuses a name that a base does not hold.
func NoDocument(name string) error {
	return domain.NotFound.Errorf("document_not_found", "the knowledge base has no document named %.200q", name)
}

// Idle refuses a change while passages are being embedded, so that changes take effect in the order that they were made.
func (s *State) Idle() error {
	if s.Job != "" {
		return domain.Conflict.Errorf("knowledge_busy", "the knowledge base is still embedding an earlier change: wait for it, and try again")
	}
	return nil
}

// Revise makes the next revision. With an Embedding it creates or re-indexes the base, and brings every document.
type Revise struct {
	Embedding *Embedding `json:"embedding,omitempty" doc:"Present if the base is indexed afresh"`
	Documents []Document `json:"documents,omitempty" doc:"Each replaces any other of its name"`
	Removed   []string   `json:"removed,omitempty"`
}

// Decide implements domain.Command.
func (c Revise) Decide(s *State, env domain.Env) ([]event, error) {
	revised := Revised{Revision: s.Revision + 1, Embedding: c.Embedding, Removed: c.Removed}
	for _, name := range c.Removed {
		if _, err := s.Find(name); err != nil {
			return nil, err
		}
	}
	for _, d := range c.Documents {
		entry := Entry{Heading: d.Heading, Hash: d.hash(), Passages: len(d.Passages), Created: revised.Revision, At: env.Now}
		if was, held := s.Documents[d.Name]; held {
			if entry.Created = was.Created; was.Hash == entry.Hash {
				entry.At = was.At
			}
		}
		revised.Entries, revised.Dimensions = append(revised.Entries, entry), len(d.Passages[0].Vector)
	}
	if c.Embedding == nil && len(c.Documents)+len(c.Removed) == 0 {
		return nil, nil
	}
	return []event{revised}, s.Idle()
}

// Revised records a revision. Its text is on the shelf of the same number.
type Revised struct {
	Revision   int        `json:"revision"`
	Embedding  *Embedding `json:"embedding,omitempty" doc:"Present if the base is indexed afresh"`
	Dimensions int        `json:"dimensions,omitempty" doc:"Of the vectors that it brings"`
	Entries    []Entry    `json:"documents,omitempty"`
	Removed    []string   `json:"removed,omitempty"`
}

// Apply implements domain.Event.
func (e Revised) Apply(s *State, _ domain.Env) {
	if s.Revision, s.Trouble = e.Revision, ""; e.Embedding != nil {
		s.Embedding, s.Indexed, s.Dimensions, s.Documents = *e.Embedding, e.Revision, 0, map[string]Entry{}
	}
	s.Dimensions = cmp.Or(s.Dimensions, e.Dimensions)
	for _, name := range e.Removed {
		delete(s.Documents, name)
	}
	for _, entry := range e.Entries {
		s.Documents[entry.Name] = entry
	}
}

// Tune sets the score from which a passage is close.
type Tune Tuned

// Decide implements domain.Command.
func (c Tune) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case c.MinScore < 0 || c.MinScore >= 1:
		return nil, domain.BadField("min_score", "must be above 0 and below 1")
	case c.MinScore == s.MinScore:
		return nil, nil
	}
	return []event{Tuned(c)}, nil
}

// Tuned records that score.
type Tuned struct {
	MinScore float64 `json:"min_score" doc:"0 for the default"`
}

// Apply implements domain.Event.
func (e Tuned) Apply(s *State, _ domain.Env) { s.MinScore = e.MinScore }

// StartJob holds the base still while passages are embedded.
type StartJob JobStarted

// Decide implements domain.Command.
func (c StartJob) Decide(s *State, _ domain.Env) ([]event, error) {
	return []event{JobStarted(c)}, s.Idle()
}

// JobStarted records the request that embeds them.
type JobStarted struct {
	Request string `json:"request"`
}

// Apply implements domain.Event.
func (e JobStarted) Apply(s *State, _ domain.Env) { s.Job, s.Trouble = e.Request, "" }

// EndJob lets the base change again.
type EndJob JobEnded

// Decide implements domain.Command.
func (c EndJob) Decide(*State, domain.Env) ([]event, error) { return []event{JobEnded(c)}, nil }

// JobEnded records how the request went.
type JobEnded struct {
	Trouble string `json:"trouble,omitempty" doc:"Why the base was left as it was"`
}

// Apply implements domain.Event.
func (e JobEnded) Apply(s *State, _ domain.Env) { s.Job, s.Trouble = "", e.Trouble }
