package handlers

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
)

// Trial is an evaluation's plan, with all that it takes to price it or carry it out.
type Trial struct {
	evaluation.Plan
	Samples   []dataset.Sample // by ascending number
	Examiners []calls.Examiner // one for each of Versions
}

// Slot returns who answers what in a slot.
func (t *Trial) Slot(slot int) (calls.Examiner, dataset.Sample) {
	number, side := t.Plan.Slot(slot)
	sample, _ := dataset.Find(t.Samples, number)
	return t.Examiners[side], sample
}

// Quote prices one slot.
func (t *Trial) Quote(slot int) model.Quote {
	examiner, sample := t.Slot(slot)
	return examiner.Quote(sample)
}

// equip opens a plan's samples, and finds the models for the content on each side.
func (tx *Tx) equip(plan evaluation.Plan, sides ...playbook.Content) (*Trial, error) {
	set, err := tx.existingDataset(plan.Dataset)
	if err != nil {
		return nil, err
	}
	t := &Trial{Plan: plan}
	if t.Samples, t.HeldOut, err = set.Samples(plan.DatasetVersion, tx.unseal); err != nil {
		return nil, err
	}
	if len(t.Samples) == 0 {
		return nil, domain.Conflict.Errorf("no_samples", "the dataset %q has no case with an expected answer, key points or rules to grade by", plan.Dataset)
	}
	for _, content := range sides {
		answering, err := tx.pricedModel(content.Model)
		judge, noJudge := tx.pricedModel(cmp.Or(plan.Judge, content.Model))
		examiner := calls.Examiner{Content: content, Mode: plan.Mode, Guard: plan.Guard, Model: answering, Judge: judge}
		if err = cmp.Or(err, noJudge, examiner.CheckVariables(t.Samples)); err != nil {
			return nil, err
		}
		t.Examiners = append(t.Examiners, examiner)
	}
	return t, nil
}

// plan draws up a check of the live version or, given a candidate's instructions, a shadow test against it.
func (tx *Tx) plan(name string, s *playbook.State, candidate *string) (*Trial, error) {
	live, err := s.Serving(playbook.Production)
	if err != nil {
		return nil, err
	}
	if s.Settings.Samples == "" {
		return nil, domain.Conflict.Errorf("no_samples", "the playbook names no samples to test on: import a dataset, and name it in the setting samples")
	}
	set, thresholds := tx.dataset(s.Settings.Samples).state(), s.Settings.Thresholds.InForce()
	plan := evaluation.Plan{
		Playbook: name, Versions: []int{live.Number}, Dataset: s.Settings.Samples, DatasetVersion: set.Version,
		Mode: set.Mode, Guard: s.Settings.Guard(), Judge: s.Settings.JudgeModel,
	}
	sides, tries := []playbook.Content{live.Content}, 1
	if candidate != nil {
		plan.Versions, tries = append(plan.Versions, len(s.Versions)+1), thresholds.Tries
		plan.Rule = comparison.Rule{MinGain: thresholds.MinGain, Significance: thresholds.Significance, Spread: thresholds.Significance}
		sides = append(sides, live.Content)
		sides[1].Instructions = *candidate
	}
	t, err := tx.equip(plan, sides...)
	if err != nil {
		return nil, err
	}
	for _, sample := range t.Samples {
		if candidate == nil || sample.Deciding() {
			t.Rounds = append(t.Rounds, slices.Repeat([]int{sample.Number()}, tries)...)
			if sample.Case().MustPass {
				t.MustPass = append(t.MustPass, sample.Number())
			}
		}
	}
	rand.Shuffle(len(t.Rounds), func(i, j int) { t.Rounds[i], t.Rounds[j] = t.Rounds[j], t.Rounds[i] })
	return t, nil
}

// price quotes a trial, and refuses it unless the budgets hold its likely cost,
// what comes before it, and the reservation of its dearest call.
func (tx *Tx) price(t *Trial, before domain.Money) (model.Quote, error) {
	var total model.Quote
	var margin domain.Money
	for slot := range t.Slots() {
		quote := t.Quote(slot)
		total, margin = total.Plus(quote), max(margin, quote.Ceiling-quote.Likely)
	}
	return total, tx.afford(t.Playbook, total.Likely.Plus(margin).Plus(before))
}
