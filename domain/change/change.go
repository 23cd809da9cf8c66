// Package change is everything that a suggestion can do to a playbook. Its table
// of slots is an allow-list: what has no slot cannot be changed, whatever a model asks.
package change

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/patch"
	"pawl/domain/variant"
)

// Change rewrites one passage of the instructions, or moves one slot from a value to another.
type Change struct {
	Kind   Kind        `json:"kind"`
	Target string      `json:"target,omitempty" doc:"The tool, setting, capability or other thing, by name"`
	Edit   *patch.Edit `json:"edit,omitempty"`
	From   string      `json:"from,omitempty"`
	To     string      `json:"to,omitempty"`
	// Asks are the things that start to ask for approval with this change.
	Asks []string `json:"asks,omitempty"`
	// Reach names each thing that the agent could not reach before.
	Reach []string `json:"reach,omitempty"`
}

// ErrNoFit refuses a change whose passage or starting value is no longer there.
var ErrNoFit = domain.Conflict.Errorf("no_longer_fits", "what it changes has been changed by hand since, so it no longer fits")

// Apply returns the changed content, and the change that undoes this one.
func (c Change) Apply(content variant.Content) (variant.Content, Change, error) {
	undo := Change{Kind: c.Kind, Target: c.Target, From: c.To, To: c.From}
	if c.Edit != nil {
		instructions, back, fits := c.Edit.Apply(content.Instructions)
		if !fits {
			return content, undo, ErrNoFit
		}
		content.Instructions, undo.Edit = instructions, &back
		return content, undo, content.Validate()
	}
	if value, exists := slots[c.Kind].read(content, c.Target); !exists || value != c.From {
		return content, undo, ErrNoFit
	}
	if c.Kind == ToolName {
		undo.Target = c.To
	}
	changed := content.Clone()
	if err := slots[c.Kind].write(&changed, c); err != nil {
		return content, undo, err
	}
	return changed, undo, changed.Validate()
}

// Editable reports whether a person can give the change their own wording.
func (c Change) Editable() bool { return c.Edit != nil || slots[c.Kind].worded }

// Reworded returns the change with a person's wording of that passage or value.
func (c Change) Reworded(text string) (Change, error) {
	switch {
	case !c.Editable():
		return c, domain.Conflict.Errorf("not_editable", "this change is not text, so it can only be accepted as it is or dismissed").OnField("edited_text")
	case c.Edit != nil:
		c.Edit = new(c.Edit.Reworded(text))
		return c, nil
	}
	var err error
	c.To, err = slots[c.Kind].tidied(c.Target, text)
	return c, err
}

// Texts returns what the change takes out and what it puts in.
func (c Change) Texts() (before, after string) {
	if c.Edit != nil {
		return c.Edit.Passage, c.Edit.With
	}
	return c.From, c.To
}

// Title says what the change is about.
func (c Change) Title() string {
	return strings.ReplaceAll(slots[c.Kind].title, "%s", c.Target)
}

// Identity is the same for changes that do the same, however they are spaced.
func (c Change) Identity() string {
	before, after := c.Texts()
	if c.Edit == nil {
		before = ""
	} else {
		before += fmt.Sprint(" #", c.Edit.Index)
	}
	text, _ := json.Marshal([]any{c.Kind, c.Target, strings.Fields(before), strings.Fields(after)}) // they are strings
	return string(text)
}

// Clashes reports whether two changes cannot both be made to some content.
func (c Change) Clashes(other Change, content variant.Content) bool {
	if c.Edit != nil || other.Edit != nil {
		return c.Edit != nil && other.Edit != nil && c.Edit.Overlaps(*other.Edit, content.Instructions)
	}
	return c.Kind == other.Kind && c.Target == other.Target
}

// Failure says which of several changes could not be made.
type Failure struct {
	Index int
	Clash bool // it fits by itself
	Err   error
}

// ApplyAll makes several changes in turn.
func ApplyAll(content variant.Content, changes []Change) (variant.Content, *Failure) {
	changed := content
	for i, c := range changes {
		if _, _, err := c.Apply(content); err != nil {
			return content, &Failure{Index: i, Err: err}
		}
		var err error
		changed, _, err = c.Apply(changed)
		for _, earlier := range changes[:i] {
			if c.Clashes(earlier, content) {
				err = cmp.Or[error](err, ErrNoFit)
			}
		}
		if err != nil {
			return content, &Failure{Index: i, Clash: true, Err: err}
		}
	}
	return changed, nil
}
