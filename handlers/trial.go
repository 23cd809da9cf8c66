package handlers

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/comparison"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/variables"
)

// Trial is an evaluation's plan, with all that it takes to price it or carry it out.
type Trial struct {
	evaluation.Plan
	Samples   []dataset.Sample // by ascending number
	Examiners []calls.Examiner // one for each of Versions
}

// Quote prices one side's answer to a case. A case that has been erased is not asked.
func (t *Trial) Quote(caseNumber, side int) model.Quote {
	if sample, found := dataset.Find(t.Samples, caseNumber); found {
		return t.Examiners[side].Quote(sample)
	}
	return model.Quote{}
}

// outline starts a plan from the playbook's settings and the present state of all that the sides bind.
func (tx *Tx) outline(name string, s *playbook.State, datasetName string, versions []int, sides []playbook.Content) evaluation.Plan {
	set, thresholds := tx.dataset(datasetName).state(), s.Settings.Thresholds.InForce()
	plan := evaluation.Plan{
		Playbook: name, Versions: versions, HouseVersion: tx.houseVersion(name, sides...), Dataset: datasetName, DatasetVersion: set.Version,
		Mode: set.Mode, Guard: s.Settings.Guard(), Judge: s.Settings.JudgeModel, Agent: s.Settings.Agent,
	}
	if plan.Compares() {
		plan.Rule = comparison.Rule{MinGain: thresholds.MinGain, Significance: thresholds.Significance, Spread: thresholds.Significance}
	}
	for _, content := range sides {
		bound := map[string]int{}
		for _, id := range content.Bindings() {
			bound[id] = tx.resource(id).state().Latest().Version
		}
		for _, name := range content.Knowledge {
			bound[string(access.Knowledge(name))] = tx.base(name).state().Revision
		}
		plan.Bound = append(plan.Bound, bound)
	}
	return plan
}

func contents(s *playbook.State, versions []int) (sides []playbook.Content, err error) {
	for _, number := range versions {
		v, err := s.Version(number)
		if err != nil {
			return nil, err
		}
		sides = append(sides, v.Content)
	}
	return sides, nil
}

// equip opens a plan's cases, and finds who answers and judges each side.
func (tx *Tx) equip(plan evaluation.Plan, v variants) (*Trial, error) {
	sides := v.Sides
	set, err := tx.existingDataset(plan.Dataset)
	if err != nil {
		return nil, err
	}
	t := &Trial{Plan: plan}
	if plan.Ordinary() {
		t.Samples, t.LeftOut, err = set.Whole(plan.DatasetVersion, tx.unseal)
	} else {
		t.Samples, t.HeldOut, err = set.Samples(plan.DatasetVersion, tx.unseal)
	}
	if err != nil {
		return nil, err
	}
	if len(t.Samples) == 0 {
		return nil, domain.Conflict.Errorf("no_samples", "the dataset %q has no case with an expected answer, key points, rules or criteria to grade by", plan.Dataset)
	}
	for side, content := range sides {
		examiner, err := tx.examiner(plan, side, content, v.textsOf(side))
		examiner.Bound, examiner.TriesSearch = append(examiner.Bound, v.contextOf(side)...), v.gives(1, evaluation.Retrieval)
		if err == nil {
			examiner.Library, err = tx.libraryOf(plan, side, content, v.overlayOf(side))
		}
		if err == nil && slices.ContainsFunc(t.Samples, examiner.MayJudge) {
			// One judge reads both sides, whichever models they answer with.
			examiner.Judge, err = tx.pricedModel(cmp.Or(plan.Judge, tx.composedOn(plan.Playbook, plan.HouseVersion, sides[0]).Model))
		}
		if err = cmp.Or(err, examiner.CheckVariables(t.Samples)); err != nil {
			return nil, err
		}
		t.Examiners = append(t.Examiners, examiner)
	}
	return t, nil
}

func (tx *Tx) examiner(plan evaluation.Plan, side int, content playbook.Content, proposed []resource.Text) (e calls.Examiner, err error) {
	content = tx.composedOn(plan.Playbook, plan.HouseVersion, content)
	e = calls.Examiner{Playbook: plan.Playbook, Version: plan.Versions[side], Content: content, Mode: plan.Mode, Guard: plan.Guard}
	for _, id := range content.Bindings() {
		if i := slices.IndexFunc(proposed, func(text resource.Text) bool { return text.Kind.ID(text.Name) == id }); i >= 0 {
			e.Bound = append(e.Bound, proposed[i])
		} else if version := plan.Bound[side][id]; version > 0 && tx.resource(id).state().Latest().Version >= version {
			e.Bound = append(e.Bound, tx.resource(id).state().Versions[version-1])
		} else if plan.Agent == "" { // an agent may have its own
			return e, noResource(id)
		}
	}
	if plan.Agent != "" {
		agent, err := tx.endpoint(model.Agent, plan.Agent)
		e.Agent = &agent
		return e, err
	}
	for _, binding := range content.MCPServers {
		server, err := tx.endpoint(model.MCPServer, binding.Name)
		if err != nil {
			return e, err
		}
		e.Servers = append(e.Servers, server)
	}
	e.Model, err = tx.pricedModel(content.Model)
	return e, err
}

// libraryOf readies the bases that a side binds. An agent may have some of them for itself.
func (tx *Tx) libraryOf(plan evaluation.Plan, side int, content playbook.Content, overlay *knowledge.Overlay) (calls.Library, error) {
	names := content.Knowledge
	if plan.Agent != "" {
		names = tx.basesOf(content)
	}
	if overlay != nil && !slices.Contains(names, overlay.Base) {
		return nil, domain.Conflict.Errorf("knowledge_not_bound", "the playbook binds no knowledge base named %.100q, so no search could find the passage", overlay.Base)
	}
	return tx.library(names, plan.Bound[side], overlay)
}

// deal gives each case that counts its rounds, in a shuffled order.
func (t *Trial) deal(tries int) {
	for _, sample := range t.Samples {
		if !t.Compares() || sample.Deciding() {
			t.Rounds = append(t.Rounds, slices.Repeat([]int{sample.Number()}, tries)...)
			if sample.Case().MustPass {
				t.MustPass = append(t.MustPass, sample.Number())
			}
		}
	}
	rand.Shuffle(len(t.Rounds), func(i, j int) { t.Rounds[i], t.Rounds[j] = t.Rounds[j], t.Rounds[i] })
}

// Fewer cases than this cannot differ often enough to rule out luck.
const fewestToProve = 5

// hints points out what is likely a mistake, before it is paid for.
func (t *Trial) hints() (hints []string) {
	columns, cases := map[string]bool{}, 0
	for _, sample := range t.Samples {
		for name := range sample.Case().Vars {
			columns[name] = true
		}
		if sample.Deciding() {
			cases++
		}
	}
	for _, e := range t.Examiners {
		for _, name := range variables.Lookalikes(e.Content.Instructions, sortedKeys(columns)) {
			if hint := fmt.Sprintf("{%s} is sent as it stands; write {{%s}} to fill it from that column", name, name); !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
	}
	if cases < fewestToProve && t.Question != evaluation.Steadiness {
		hints = append(hints, fmt.Sprintf("nothing can be proved better on fewer than %d cases, and this has %d", fewestToProve, cases))
	}
	return hints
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
	versions, sides, tries := []int{live.Number}, []playbook.Content{live.Content}, 1
	if candidate != nil {
		versions, sides, tries = append(versions, len(s.Versions)+1), append(sides, live.Content), s.Settings.Thresholds.InForce().Tries
		sides[1].Instructions = *candidate
	}
	t, err := tx.equip(tx.outline(name, s, s.Settings.Samples, versions, sides), variants{Sides: sides})
	if err == nil {
		t.deal(tries)
	}
	return t, err
}

// price quotes a trial's first pass, less the reused answers. It refuses it unless the
// budgets hold its likely cost, what comes before it, and the reservation of its dearest call.
func (tx *Tx) price(t *Trial, before domain.Money, reused ...evaluation.Answer) (model.Quote, error) {
	var quotes []model.Quote
	for slot := range t.Slots() {
		if len(reused) > 0 && reused[0].Slot == slot {
			reused = reused[1:]
			continue
		}
		quotes = append(quotes, t.Quote(t.Rounds[slot/len(t.Versions)], slot%len(t.Versions)))
	}
	sum, needed := total(quotes)
	return sum, tx.afford(t.Playbook, needed.Plus(before))
}

// unconfirmed refuses paid work that has not been agreed to, and says what it would read and cost.
func unconfirmed(details any, format string, args ...any) error {
	price := domain.Conflict.Errorf("confirmation_required", format+": send confirmed: true to start it", args...).OnField("confirmed")
	price.Details = details
	return price
}
