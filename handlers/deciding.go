package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/advice"
	"pawl/domain/change"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/suggestion"
	"pawl/formats/playbookfile"
)

// Wording is a person's own words for a suggestion.
type Wording struct {
	Text *string `json:"edited_text,omitempty" doc:"For the passage or the value, or for a new skill's steps"`
	Name string  `json:"name,omitempty" doc:"For a new skill"`
}

func (w Wording) given() bool { return w != Wording{} }

func (w Wording) applyTo(s advice.Suggestion) (_ advice.Suggestion, err error) {
	switch {
	case s.Skill != nil:
		s.Skill = &advice.Skill{Name: cmp.Or(w.Name, s.Skill.Name), Description: s.Skill.Description, Body: *cmp.Or(w.Text, &s.Skill.Body)}
		if s.Change.Target = s.Skill.Name; strings.TrimSpace(s.Skill.Body) == "" {
			return s, domain.BadField("edited_text", "is empty, and a skill needs steps")
		}
		return s, domain.CheckName("name", s.Skill.Name)
	case w.Name != "":
		return s, domain.BadField("name", "is only for a new skill")
	case w.Text != nil:
		s.Change, err = s.Change.Reworded(*w.Text)
	}
	return s, err
}

// reworded returns a suggestion in a stored wording, if there is one.
func (tx *Tx) reworded(s advice.Suggestion, sealed *domain.Sealed) (advice.Suggestion, error) {
	var wording Wording
	if sealed != nil {
		if err := tx.unsealValue(*sealed, &wording); err != nil {
			return s, err
		}
	}
	return wording.applyTo(s)
}

// skillText is a proposed skill as it would be saved.
func skillText(skill advice.Skill) resource.Text {
	file := playbookfile.Format(playbookfile.File{Content: playbook.Content{Description: skill.Description, Instructions: skill.Body}})
	return resource.Text{Kind: resource.Skill, Name: skill.Name, Description: skill.Description, OnDemand: true, Body: string(file)}
}

// acceptance is all that accepting a suggestion would do.
type acceptance struct {
	applied
	content  playbook.Content
	newSkill bool
}

var errErasedSuggestion = domain.Conflict.Errorf("erased", "its text was erased with a person whose runs it came from")

// acceptance works out what accepting would do, or why the caller cannot. It gathers nothing.
func (d *desk) acceptance(number int, wording Wording) (a acceptance, err error) {
	item, err := d.batch.Find(number)
	if err = cmp.Or(err, item.Waits()); err != nil {
		return a, err
	}
	s, err := d.open(item)
	if errors.Is(err, domain.ErrErased) {
		return a, errErasedSuggestion
	} else if err == nil {
		s, err = wording.applyTo(s)
	}
	if err == nil && s.Skill != nil {
		s.Change.Target, a.newSkill = d.skillFor(item, *s.Skill)
	}
	if a.Change, a.Skill = s.Change, s.Skill; err != nil {
		return a, err
	}
	if a.content, a.Undo, err = a.Change.Apply(d.book.Draft.Content); err != nil {
		return a, err
	}
	switch id := resource.Skill.ID(a.Change.Target); {
	case s.Skill != nil:
		err = d.tx.onText(id).Require(access.EditSkills)
	case a.Change.Kind == change.Model:
		err = d.modelChecked()
	}
	return a, cmp.Or(err, d.tx.mayBindNew(d.book, a.content))
}

// skillFor names the skill that a suggestion binds: the one that it made before, if that
// is still as it would make it, and otherwise a new one under a name that is free.
func (d *desk) skillFor(item suggestion.Item, skill advice.Skill) (name string, isNew bool) {
	made := d.tx.resource(resource.Skill.ID(item.Skill)).state()
	if item.Skill != "" && strings.HasPrefix(item.Skill, skill.Name) && len(made.Versions) == 1 && made.Latest().Body == skillText(skill).Body {
		return item.Skill, false
	}
	name = skill.Name
	for n := 2; d.tx.resource(resource.Skill.ID(name)).state().Latest().Version > 0; n++ {
		name = fmt.Sprintf("%.90s-%d", skill.Name, n)
	}
	return name, true
}

func (tx *Tx) editDraft(name string, content playbook.Content) error {
	_, err := tx.change(name, playbook.EditDraft{Revision: tx.playbook(name).state().Draft.Revision, Content: content})
	return err
}

// accept writes a suggestion into the draft, and makes the skill that it proposes.
func (tx *Tx) accept(name string, number int, wording Wording) error {
	d := tx.desk(name)
	a, err := d.acceptance(number, wording)
	if err != nil {
		return err
	}
	accepted := suggestion.Accept{Number: number, Edited: wording.given()}
	if a.Skill != nil {
		accepted.Skill = a.Change.Target
	}
	if a.newSkill {
		text := skillText(*a.Skill)
		text.Name, text.Owner = accepted.Skill, tx.env.Actor.Name
		_, err = tx.saveResource(text)
	}
	key, erased := tx.keyOf(tx.errand(d.batch.Items[number-1].Request).state().Brief)
	if err = cmp.Or(err, erased); err != nil {
		return err
	}
	accepted.Applied = *SealValue(key, a.applied)
	return cmp.Or(tx.suggestions(name).do(accepted), tx.editDraft(name, a.content))
}

// undoing returns the draft as it would be with a decision taken back. It gathers nothing.
func (d *desk) undoing(number int) (playbook.Content, error) {
	content := d.book.Draft.Content
	if _, err := (suggestion.Undo{Number: number}).Decide(d.batch, d.tx.env); err != nil || d.batch.Items[number-1].Applied == nil {
		return content, err
	}
	var made applied
	err := d.tx.unsealValue(*d.batch.Items[number-1].Applied, &made)
	if err == nil {
		content, _, err = made.Undo.Apply(content)
	}
	switch {
	case errors.Is(err, domain.ErrErased):
		return content, errErasedSuggestion
	case errors.Is(err, change.ErrNoFit):
		return content, domain.Conflict.Errorf("edited_since", "the accepted text has been edited since, so it cannot be undone: edit the draft instead")
	}
	return content, cmp.Or(err, d.tx.mayBindNew(d.book, content))
}

// SuggestionWith addresses a suggestion, and brings a person's wording.
type SuggestionWith struct {
	SuggestionRef
	Body Wording
}

// decided describes a suggestion after a decision on it.
func (tx *Tx) decided(ref SuggestionRef, err error) (Suggestion, error) {
	if err == nil {
		err = tx.tendSession(ref.Name)
	}
	if err != nil {
		return Suggestion{}, err
	}
	return tx.describeSuggestion(ref)
}

// AcceptSuggestion writes a suggestion into the draft.
var AcceptSuggestion = define(Spec{
	Name: "accept_suggestion", Route: "POST /v1/playbooks/{name}/suggestions/{id}/accept", Needs: access.Edit, Also: withRuns, BodyOptional: true,
	Summary: "Write a suggestion into the draft, as it is or in your own words. For a skill or an idea, this also creates the skill",
}, func(tx *Tx, in *SuggestionWith) (Suggestion, error) {
	// Doing it again changes nothing, and is no error unless other words are asked for.
	d := tx.desk(in.Name)
	if item, _ := d.batch.Find(in.ID); item.Status == suggestion.Accepted {
		made, err := d.open(item)
		if asked, failure := in.Body.applyTo(made); cmp.Or(err, failure) == nil && domain.SameJSON(asked.Skill, made.Skill) && (made.Skill != nil || domain.SameJSON(asked, made)) {
			return tx.decided(in.SuggestionRef, nil)
		}
	}
	return tx.decided(in.SuggestionRef, tx.accept(in.Name, in.ID, in.Body))
})

// DismissSuggestion turns a suggestion down.
var DismissSuggestion = define(Spec{
	Name: "dismiss_suggestion", Route: "POST /v1/playbooks/{name}/suggestions/{id}/dismiss", Needs: access.Edit, Also: withRuns,
	Summary: "Turn a suggestion down. The same change is not offered again",
}, func(tx *Tx, in *SuggestionRef) (Suggestion, error) {
	return tx.decided(*in, tx.suggestions(in.Name).do(suggestion.Dismiss{Number: in.ID}))
})

// UndoSuggestion takes a decision back.
var UndoSuggestion = define(Spec{
	Name: "undo_suggestion", Route: "POST /v1/playbooks/{name}/suggestions/{id}/undo", Needs: access.Edit, Also: withRuns,
	Summary: "Take back an acceptance or a dismissal, so that the suggestion waits again",
}, func(tx *Tx, in *SuggestionRef) (Suggestion, error) {
	content, err := tx.desk(in.Name).undoing(in.ID)
	if err == nil {
		err = cmp.Or(tx.suggestions(in.Name).do(suggestion.Undo{Number: in.ID}), tx.editDraft(in.Name, content))
	}
	return tx.decided(*in, err)
})
