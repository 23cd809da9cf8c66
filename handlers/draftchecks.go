package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/advice"
	"pawl/domain/change"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/suggestion"
)

// carry writes suggestions into the draft, without accepting them. It names one that cannot be by its number.
func (tx *Tx) carry(draft playbook.Content, suggestions []advice.Suggestion, numbers []int) (content playbook.Content, texts []resource.Text, err error) {
	changes := make([]change.Change, len(suggestions))
	for i, s := range suggestions {
		if changes[i] = s.Change; s.Skill != nil {
			texts = append(texts, skillText(*s.Skill))
		}
	}
	content, failure := change.ApplyAll(draft, changes)
	switch {
	case failure == nil:
		return content, texts, nil
	case failure.Clash:
		return content, nil, domain.Conflict.Errorf("suggestions_clash", "suggestion %d clashes with an earlier one: drop one of them", numbers[failure.Index])
	}
	return content, nil, domain.Conflict.Errorf("no_longer_fits", "suggestion %d no longer fits the draft: dismiss it", numbers[failure.Index])
}

// pending is the draft with everything that waits.
func (d *desk) pending() (content playbook.Content, texts []resource.Text, numbers []int, err error) {
	var waiting []advice.Suggestion
	for _, item := range d.batch.Where(suggestion.Item.Pending) {
		s, err := d.open(item)
		if errors.Is(err, domain.ErrErased) {
			err = domain.Conflict.Errorf("erased", "suggestion %d has been erased: dismiss it", item.Number)
		}
		if err != nil {
			return content, nil, nil, err
		}
		waiting, numbers = append(waiting, s), append(numbers, item.Number)
	}
	content, texts, err = d.tx.carry(d.book.Draft.Content, waiting, numbers)
	return content, texts, numbers, err
}

// differs reports whether the draft is more than some content and some accepted suggestions.
func (d *desk) differs(base playbook.Content, accepted []int) bool {
	for _, number := range accepted {
		s, err := d.open(d.batch.Items[number-1])
		if err == nil {
			base, _, err = s.Change.Apply(base)
		}
		if err != nil {
			return true
		}
	}
	return !base.Equal(d.book.Draft.Content)
}

// basis stands for some content and all that it binds, which texts may stand in for.
func (tx *Tx) basis(content playbook.Content, texts []resource.Text) string {
	bodies := map[string]string{}
	for _, id := range content.Bindings() {
		bodies[id] = tx.resource(id).state().Latest().Body
	}
	for _, name := range content.Knowledge {
		bodies[string(access.Knowledge(name))] = fmt.Sprint(tx.base(name).state().Revision)
	}
	for _, text := range texts {
		bodies[text.Kind.ID(text.Name)] = text.Body
	}
	return tx.pseudonyms().Digest("content", digest(content, bodies))
}

func carrying(base string, suggestions int) string {
	if suggestions == 0 {
		return base
	}
	return base + " + " + domain.Count(suggestions, "suggestion")
}

// CheckSuggestions tests what waits.
var CheckSuggestions = define(Spec{
	Name: "check_suggestions", Route: "POST /v1/playbooks/{name}/suggestions/check", Needs: access.Edit, Also: []access.Permission{access.Evaluate}, Status: 202, BodyOptional: true,
	Summary: "Compare the latest published version with and without the suggestions. Only held-out cases decide, and nothing is accepted",
}, func(tx *Tx, in *PlaybookWith[TryoutRequest]) (Priced, error) {
	state, err := tx.existing(in.Name)
	if err != nil {
		return Priced{}, err
	}
	d := tx.desk(in.Name)
	published, err := state.Version(max(1, state.Published()))
	candidate, texts, waiting, failure := d.pending()
	if err = cmp.Or(err, failure); err != nil {
		return Priced{}, err
	}
	base, carried := fmt.Sprint("v", published.Number), slices.Concat(d.batch.InDraft, waiting)
	t := tryout{Sides: []playbook.Content{published.Content, candidate}, Texts: texts, base: published.Number, labels: []string{base, carrying(base, len(carried))}}
	for _, number := range carried {
		t.cameFrom(tx, d.batch.Items[number-1].Request)
	}
	switch edited := d.differs(published.Content, d.batch.InDraft); {
	case edited && len(waiting) > 0:
		t.Sides[0], t.Draft, t.labels, carried = state.Draft.Content, true, []string{"the draft", carrying("the draft", len(waiting))}, waiting
	case edited:
		t.labels[1] = "the draft"
	case candidate.Equal(published.Content):
		return Priced{}, domain.Conflict.Errorf("nothing_to_check", "no suggestion is waiting, and the draft is the same as version %d", published.Number)
	}
	// Text that a person has accepted is the playbook's, whatever becomes of its sources.
	t.sources = t.sources[len(d.batch.InDraft):]
	priced, err := tx.tryOut(in.Name, t, in.Body)
	if err != nil {
		return priced, err
	}
	return priced, tx.suggestions(in.Name).do(suggestion.NoteCheck{Comparison: priced.ID, Base: t.base, AgainstDraft: t.Draft, Suggestions: carried, Basis: tx.basis(candidate, texts)})
})

// CheckStanding is the latest check of a playbook's suggestions, and what it still says.
type CheckStanding struct {
	Comparison  string             `json:"comparison"`
	Labels      []string           `json:"labels"`
	Suggestions []int              `json:"suggestions" doc:"Those that it measured"`
	Verdict     comparison.Verdict `json:"verdict,omitempty" doc:"Absent while it runs"`
	Summary     string             `json:"summary,omitempty"`
	Current     bool               `json:"current" doc:"It tested exactly the draft with all that waits"`
	TestsDraft  bool               `json:"tests_draft" doc:"It tested exactly the draft, against the latest published version"`
}

func (d *desk) standing() *CheckStanding {
	check := d.batch.Check
	if check == nil || check.Base != d.book.Published() {
		return nil
	}
	e := d.tx.evaluation(check.Comparison).state()
	s := &CheckStanding{Comparison: check.Comparison, Labels: e.Plan.Labels, Suggestions: check.Suggestions}
	if e.Result != nil {
		s.Verdict, s.Summary = e.Result.Verdict, e.Result.Sentence()
	}
	content, texts, _, misfit := d.pending()
	s.Current, s.TestsDraft = misfit == nil && d.tx.basis(content, texts) == check.Basis, !check.AgainstDraft && d.tx.basis(d.book.Draft.Content, nil) == check.Basis
	return s
}

// Words says how the draft was tested, for someone who publishes it.
func (s *CheckStanding) Words() string {
	switch {
	case s == nil:
		return ""
	case !s.TestsDraft:
		return "Its latest check was not of exactly this text."
	case s.Verdict == "":
		return "Its check had not finished."
	}
	return fmt.Sprintf("Its check's verdict was %s.", s.Verdict)
}

// modelChecked refuses a change of model until a check has run cleanly on it.
func (d *desk) modelChecked() error {
	refuse := func(why string) error {
		return domain.Conflict.Errorf("model_unchecked", "another model can answer anything differently, so it needs a clean check of the draft with all that waits, and %s", why)
	}
	s := d.standing()
	if s == nil {
		return refuse("none has run")
	}
	switch e := d.tx.evaluation(s.Comparison).state(); {
	case !s.Current:
		return refuse("the last one is out of date")
	case e.Result == nil:
		return refuse("that is still running")
	case e.Stopped != "" || e.Whole().Verdict == comparison.Invalid || e.Whole().Undecided > 0:
		return refuse("the last one left answers ungraded")
	case e.Whole().Broken > 0 || e.Result.Verdict == comparison.Worse:
		return refuse("the last one broke cases")
	case e.Crashed():
		return refuse("the agent crashed in the last one")
	}
	return nil
}

// RunCost is what a run costs on the present model and on a suggested one.
type RunCost struct {
	Before *domain.Money `json:"before_usd" nullable:"true" doc:"Null if the model has no price"`
	After  *domain.Money `json:"after_usd" nullable:"true"`
	Runs   int           `json:"runs" doc:"The recent runs whose tokens these come from"`
	Rough  bool          `json:"rough" doc:"There were fewer than five"`
}

func (tx *Tx) runCost(name string, c change.Change, instructions string) *RunCost {
	const recent, enough, shortExchange = 50, 5, 300
	stories, _, err := tx.service.Runs.Latest(tx.ctx, tx.book(name), math.MaxInt64, recent)
	var usages []model.Usage
	for _, story := range stories {
		r, failure := tx.readRun(story)
		if err = cmp.Or(err, failure); r.Source == "" && r.Tokens.Input > 0 {
			usages = append(usages, r.Tokens)
		}
	}
	cost := &RunCost{Runs: len(usages), Rough: len(usages) < enough}
	if tx.err = cmp.Or(tx.err, err); len(usages) == 0 {
		usages = []model.Usage{{Input: len(instructions)/4 + shortExchange, Output: shortExchange}}
	}
	mean := func(profileName string) *domain.Money {
		profile, unpriced := tx.pricedModel(profileName)
		if unpriced != nil {
			return nil
		}
		var sum domain.Money
		for _, usage := range usages {
			sum = sum.Plus(profile.Price.Cost(usage))
		}
		return new(sum / domain.Money(len(usages)))
	}
	cost.Before, cost.After = mean(c.From), mean(c.To)
	return cost
}
