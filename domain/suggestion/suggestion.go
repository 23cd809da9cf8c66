// Package suggestion is the state machine of the suggestions for one playbook,
// and of what people decide about them. Their text comes from people's runs, so
// it stays sealed in the request that wrote it.
//
//	waiting <-> accepted
//	waiting <-> dismissed        publishing makes both final
//	waiting  -> replaced
package suggestion

import (
	"slices"

	"pawl/domain"
)

// Machine is one playbook's suggestions.
var Machine = domain.NewMachine("suggestion", map[string]event{
	"asked":     Asked{},
	"offered":   Offered{},
	"accepted":  WasAccepted{},
	"dismissed": WasDismissed{},
	"undone":    Undone{},
	"checked":   Checked{},
	"closed":    Closed{},
})

type event = domain.Event[State]

// Status is how a suggestion stands.
type Status string

// The statuses.
const (
	Waiting   Status = "waiting"
	Accepted  Status = "accepted"
	Dismissed Status = "dismissed"
	Replaced  Status = "replaced"
)

// State is every suggestion that a playbook has had. Number n is at index n-1.
type State struct {
	Items   []Item
	Running string   // the request under way
	Shown   []string // the requests whose findings and refusals are in the review list
	InDraft []int    // the suggestions accepted since the last publish, in that order
	Check   *Checked // the latest
}

// Entry is what is known of a suggestion without opening it.
type Entry struct {
	Index       int            `json:"index" doc:"Its place in its request's report"`
	Fingerprint string         `json:"fingerprint" doc:"A keyed hash of what it does"`
	Idea        bool           `json:"idea,omitempty" doc:"A procedure seen too seldom to be suggested as a skill"`
	Session     string         `json:"session,omitempty"`
	Wording     *domain.Sealed `json:"wording,omitempty" doc:"A person's, in which its session tested it"`
}

// Item is one suggestion.
type Item struct {
	Entry
	Number  int
	Request string
	Status  Status
	Final   bool
	Decided domain.Env
	Applied *domain.Sealed // while it is accepted
	Skill   string         // the skill that accepting it made; it outlasts an undo
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Items, s.Shown, s.InDraft = slices.Clone(s.Items), slices.Clip(s.Shown), slices.Clone(s.InDraft)
	return s
}

// Find returns a suggestion by number, or a refusal.
func (s *State) Find(number int) (Item, error) {
	if number < 1 || number > len(s.Items) {
		return Item{}, domain.NotFound.Errorf("suggestion_not_found", "the playbook has no suggestion %d", number)
	}
	return s.Items[number-1], nil
}

// Where lists the suggestions that pass a test.
func (s *State) Where(wanted func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(s.Items), func(item Item) bool { return !wanted(item) })
}

// Listed reports whether the suggestion is in the review list.
func (i Item) Listed() bool { return !i.Final && i.Status != Replaced }

// Pending reports whether the suggestion is part of what a check tests.
func (i Item) Pending() bool { return i.Status == Waiting && !i.Idea }

// Has reports whether a suggestion that does the same has a status.
func (s *State) Has(fingerprint string, status Status) bool {
	return slices.ContainsFunc(s.Items, func(item Item) bool { return item.Fingerprint == fingerprint && item.Status == status })
}

// Ask notes a request to the assistant. There is one at a time, so a second click pays nothing.
type Ask Asked

// Decide implements domain.Command.
func (c Ask) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Running != "" {
		return nil, domain.Conflict.Errorf("assistant_busy", "the assistant is still working on request %s", s.Running)
	}
	return []event{Asked(c)}, nil
}

// Asked records that the assistant is at work.
type Asked struct {
	Request string `json:"request"`
}

// Apply implements domain.Event.
func (e Asked) Apply(s *State, _ domain.Env) { s.Running = e.Request }

// Offer adds a request's suggestions to the waiting batch, or swaps the batch for them.
type Offer Offered

// Decide implements domain.Command.
func (c Offer) Decide(*State, domain.Env) ([]event, error) { return []event{Offered(c)}, nil }

// Offered records the end of a request, and the suggestions that now wait.
type Offered struct {
	Request string  `json:"request"`
	Entries []Entry `json:"suggestions,omitempty"`
	Swap    bool    `json:"swap,omitempty" doc:"Those that waited before are replaced"`
}

// Apply implements domain.Event.
func (e Offered) Apply(s *State, _ domain.Env) {
	if s.Running == e.Request {
		s.Running = ""
	}
	if e.Swap {
		for _, item := range s.Where(func(item Item) bool { return item.Status == Waiting }) {
			s.Items[item.Number-1].Status = Replaced
		}
		s.Shown = nil
	}
	s.Shown = append(s.Shown, e.Request)
	for _, entry := range e.Entries {
		s.Items = append(s.Items, Item{Entry: entry, Number: len(s.Items) + 1, Request: e.Request, Status: Waiting})
	}
}

// NoteCheck records the start of a check.
type NoteCheck Checked

// Decide implements domain.Command.
func (c NoteCheck) Decide(*State, domain.Env) ([]event, error) { return []event{Checked(c)}, nil }

// Checked records what a check tests.
type Checked struct {
	Comparison   string `json:"comparison"`
	Base         int    `json:"base" doc:"The latest published version"`
	AgainstDraft bool   `json:"against_draft,omitempty" doc:"The baseline was the draft, so it says nothing of publishing"`
	Suggestions  []int  `json:"suggestions"`
	Basis        string `json:"basis" doc:"A keyed hash of the candidate, with all that it binds"`
}

// Apply implements domain.Event.
func (e Checked) Apply(s *State, _ domain.Env) { s.Check = &e }
