package handlers

import (
	"cmp"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/scoring"
	"pawl/projections"
)

// changeDataset gives a dataset commands, and ends the sessions that can then no longer rely on it.
func (tx *Tx) changeDataset(name string, commands ...domain.Command[dataset.State]) (projections.DatasetSummary, error) {
	if err := tx.dataset(name).do(commands...); err != nil {
		return projections.DatasetSummary{}, err
	}
	sessions, err := tx.service.Decisions.OpenSessions(tx.ctx, tx.Caller.Workspace)
	for _, open := range sessions {
		if open.Dataset == name {
			err = cmp.Or(err, tx.tendSession(open.Playbook))
		}
	}
	return projections.SummariseDataset(name, tx.dataset(name).state()), err
}

// DatasetSettings is a dataset's settings.
type DatasetSettings struct {
	DatasetRef
	Body struct {
		Grade   scoring.Mode `json:"grade,omitempty" enum:"auto,equals,contains,judge" doc:"As it is, by default"`
		Holdout *float64     `json:"holdout_share,omitempty" doc:"Of the cases added later, and of each attempt in a session; as it is, by default"`
		dataset.Helper
	}
}

// SetDatasetSettings changes how a dataset is graded, split and learned from.
var SetDatasetSettings = define(Spec{
	Name: "set_dataset_settings", Route: "PUT /v1/datasets/{name}/settings", Needs: access.Edit,
	Summary: "Set how a dataset is graded and split, and the model and instructions of the helpers that learn from it",
}, func(tx *Tx, in *DatasetSettings) (projections.DatasetSummary, error) {
	_, err := tx.existingDataset(in.Name)
	if in.Body.Model != "" && err == nil {
		_, err = tx.pricedModel(in.Body.Model)
	}
	if err != nil {
		return projections.DatasetSummary{}, err
	}
	return tx.changeDataset(in.Name, dataset.Revise{Mode: in.Body.Grade, Share: in.Body.Holdout}, dataset.SetHelper(in.Body.Helper))
})

// CaseRef addresses a case.
type CaseRef struct {
	DatasetRef
	Number int `path:"number"`
}

// RemoveCase removes a case.
var RemoveCase = define(Spec{
	Name: "remove_case", Route: "DELETE /v1/datasets/{name}/cases/{number}", Needs: access.Edit,
	Summary: "Make a version of the dataset without one case",
}, func(tx *Tx, in *CaseRef) (projections.DatasetSummary, error) {
	if _, err := tx.existingDataset(in.Name); err != nil {
		return projections.DatasetSummary{}, err
	}
	return tx.changeDataset(in.Name, dataset.Revise{Removed: []int{in.Number}})
})

// CaseEdit is a case's new text.
type CaseEdit struct {
	CaseRef
	Body dataset.Case
}

// EditCase replaces a case.
var EditCase = define(Spec{
	Name: "edit_case", Route: "PUT /v1/datasets/{name}/cases/{number}", Needs: access.Edit, MaxBody: maxContentBody,
	Summary: "Replace one case. It gets a new number, and stays on its side of the split",
}, func(tx *Tx, in *CaseEdit) (Change, error) {
	found, err := tx.cases(DatasetVersion{DatasetRef: in.DatasetRef}, max(0, in.Number-1), 1)
	if err == nil && (len(found) == 0 || found[0].Number != in.Number) {
		err = domain.NotFound.Errorf("case_not_found", "the dataset has no case %d", in.Number)
	} else if err == nil && strings.TrimSpace(in.Body.Input) == "" {
		err = domain.BadField("input", "is required")
	}
	if err = cmp.Or(err, in.Body.Validate()); err != nil {
		return Change{}, err
	}
	was := found[0]
	in.Body.Split, in.Body.Run = was.Split, was.Run
	if domain.SameJSON(in.Body, was.Case) {
		return Change{DatasetSummary: projections.SummariseDataset(in.Name, tx.dataset(in.Name).state()), Repeated: 1}, nil
	}
	edit := dataset.Import{Cases: []dataset.Case{in.Body}, Remove: []int{in.Number}}
	if was.Key != "" { // it is still a person's text
		key, err := tx.keyOf(domain.Sealed{Key: was.Key})
		if edit.Private = []dataset.Sealer{key}; err != nil {
			return Change{}, err
		}
	}
	return tx.addCases(in.Name, edit)
})
