// Package resource is the state machine of one skill or context file: versioned
// text that playbooks bind by name. A change reaches them all at their next run.
package resource

import (
	"slices"
	"strings"
	"unicode/utf8"

	"pawl/domain"
)

// MaxBody is the size limit of a skill or a context file, in bytes.
const MaxBody = 512 << 10

// Machine is a skill or a context file.
var Machine = domain.NewMachine("resource", map[string]event{
	"saved":    Saved{},
	"shared":   Shared{},
	"asked":    Asked{},
	"proposed": Proposed{},
	"settled":  Settled{},
})

type event = domain.Event[State]

// Kind tells skills from context files.
type Kind string

// The kinds.
const (
	Skill       Kind = "skill"
	ContextFile Kind = "context_file"
)

// ID names the instance of the machine. No name holds a slash.
func (k Kind) ID(name string) string { return string(k) + "/" + name }

// String is the kind in words.
func (k Kind) String() string { return strings.ReplaceAll(string(k), "_", " ") }

// Split is the inverse of Kind.ID.
func Split(id string) (Kind, string) {
	kind, name, _ := strings.Cut(id, "/")
	return Kind(kind), name
}

// Text is one version.
type Text struct {
	Kind        Kind   `json:"kind" enum:"skill,context_file"`
	Name        string `json:"name"`
	Version     int    `json:"version"`
	Description string `json:"description,omitempty"`
	OnDemand    bool   `json:"on_demand" doc:"The agent reads it when it needs it. Otherwise it follows the instructions"`
	Owner       string `json:"private_to,omitempty" doc:"Whose private skill it is; absent once it is shared"`
	Body        string `json:"body,omitempty"`
}

// State is every version, oldest first, and the assistant's work on the next.
type State struct {
	Versions []Text
	Running  string // the request under way
	Proposal *Proposal

	revisions int
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Versions = slices.Clip(s.Versions)
	return s
}

// Latest is the newest version. Its number is 0 if there is none.
func (s *State) Latest() Text {
	if len(s.Versions) == 0 {
		return Text{}
	}
	return s.Versions[len(s.Versions)-1]
}

// Save makes the next version, unless the text is the same. Its Version is ignored, and so is its Owner after the first.
type Save Text

// Decide implements domain.Command.
func (c Save) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Version = len(s.Versions); c.Version > 0 {
		c.Owner = s.Latest().Owner
	}
	switch {
	case strings.TrimSpace(c.Body) == "":
		return nil, domain.BadField("body", "is empty")
	case len(c.Body) > MaxBody:
		return nil, domain.TooLarge.Errorf("too_large", "the text is %d bytes; the limit is 512 KB", len(c.Body))
	case !utf8.ValidString(c.Body) || !utf8.ValidString(c.Description):
		return nil, domain.Invalid.Errorf("invalid_encoding", "the text is not UTF-8: save it as that")
	case Text(c) == s.Latest():
		return nil, nil
	}
	c.Version++
	return []event{Saved{Text(c)}}, domain.CheckName("name", c.Name)
}

// Saved records a new version.
type Saved struct {
	Text
}

// Apply implements domain.Event.
func (e Saved) Apply(s *State, _ domain.Env) { s.Versions = append(s.Versions, e.Text) }

// Share opens a private skill to the whole workspace.
type Share struct{}

// Decide implements domain.Command.
func (Share) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Latest().Owner == "" {
		return nil, nil
	}
	return []event{Shared{}}, nil
}

// Shared records that a skill is no longer private.
type Shared struct{}

// Apply implements domain.Event.
func (Shared) Apply(s *State, _ domain.Env) {
	s.Versions = slices.Clone(s.Versions) // earlier states share the array
	for i := range s.Versions {
		s.Versions[i].Owner = ""
	}
}
