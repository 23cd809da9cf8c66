package handlers

import (
	"bytes"
	"cmp"
	"strconv"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/scoring"
	"pawl/formats/casefile"
	"pawl/projections"
)

func (tx *Tx) dataset(name string) instance[dataset.State] {
	return open(tx, dataset.Machine, tx.Caller.Workspace, name)
}

func (tx *Tx) existingDataset(name string) (*dataset.State, error) {
	if state := tx.dataset(name).state(); state.Version > 0 {
		return state, nil
	}
	return nil, domain.NotFound.Errorf("dataset_not_found", "there is no dataset named %.100q", name)
}

// DatasetRef addresses a dataset.
type DatasetRef struct {
	Name string `path:"name" doc:"The dataset"`
}

func (r DatasetRef) datasetName() string { return r.Name }

// CaseUpload is a file of cases.
type CaseUpload struct {
	DatasetRef
	Filename string       `query:"filename" doc:"Helps to tell the format"`
	Input    string       `query:"input" doc:"The column that holds the question"`
	Expected string       `query:"expected" doc:"The column that holds the right answer"`
	Grade    scoring.Mode `query:"grade" enum:"auto,equals,contains,judge"`
	Holdout  *float64     `query:"holdout" doc:"The share of new cases to hold out; 0.5 by default"`
	Replace  bool         `query:"replace" doc:"Also remove the cases that the file lacks"`
	Body     []byte
}

// Change says how a dataset changed.
type Change struct {
	projections.DatasetSummary
	Added    int `json:"added"`
	Repeated int `json:"repeated" doc:"Those that it already held, or that came twice"`
	Removed  int `json:"removed"`
}

func (tx *Tx) addCases(name string, add dataset.Import) (Change, error) {
	if err := domain.CheckName("name", name); err != nil {
		return Change{}, err
	}
	set := tx.dataset(name)
	before := set.state()
	add.Digest, add.Seal = tx.pseudonyms().Digest, tx.sealer("dataset/"+name).Seal
	if _, err := tx.changeDataset(name, add); err != nil {
		return Change{}, err
	}
	result := Change{DatasetSummary: projections.SummariseDataset(name, set.state()), Added: len(set.state().Entries) - len(before.Entries)}
	result.Repeated, result.Removed = len(add.Cases)-result.Added, projections.SummariseDataset(name, before).Cases+result.Added-result.Cases
	return result, nil
}

// Imported says what an import did.
type Imported struct {
	Change
	Rows      int              `json:"rows"`
	Ungraded  int              `json:"ungraded" doc:"Rows with nothing to grade an answer by"`
	Read      casefile.Reading `json:"read" doc:"How the file was understood"`
	Preview   []dataset.Case   `json:"preview" doc:"The first few rows, as they were read"`
	GradeNote string           `json:"grade_note"`
}

// ImportCases adds a file's cases to a dataset.
var ImportCases = define(Spec{
	Name: "import_cases", Route: "POST /v1/datasets/{name}/cases", Needs: access.Edit, MaxBody: dataset.MaxImportBytes,
	Summary: "Import a CSV, TSV, JSON, JSONL or xlsx file of cases, creating the dataset if need be",
}, func(tx *Tx, in *CaseUpload) (Imported, error) {
	reading, err := casefile.Read(in.Body, casefile.Options{Filename: in.Filename, Input: in.Input, Expected: in.Expected})
	if err != nil {
		return Imported{}, err
	}
	result := Imported{Rows: len(reading.Cases), Read: reading, Preview: reading.Cases[:min(len(reading.Cases), 3)]}
	for i, c := range reading.Cases {
		if refusal := domain.Refusal(c.Validate()); refusal != nil {
			return Imported{}, refusal.OnLine(reading.Lines[i])
		}
		if !c.Gradable() {
			result.Ungraded++
		}
	}
	result.Change, err = tx.addCases(in.Name, dataset.Import{Cases: reading.Cases, Mode: in.Grade, Share: in.Holdout, Replace: in.Replace})
	result.GradeNote = scoring.Mode(result.Grade).Describe()
	return result, err
})

// ListDatasets lists datasets.
var ListDatasets = define(Spec{
	Name: "list_datasets", Route: "GET /v1/datasets", Needs: access.Read, Filters: true,
	Summary: "List the datasets by name",
}, func(tx *Tx, in *Paging) (Page[projections.DatasetSummary], error) {
	among, err := tx.listable(access.DatasetKind)
	if err != nil {
		return Page[projections.DatasetSummary]{}, err
	}
	items, err := tx.service.Decisions.Datasets(tx.ctx, tx.Caller.Workspace, in.After, among, in.size()+1)
	return pageOf(items, *in, func(last projections.DatasetSummary) string { return last.Name }), err
})

// GetDataset describes a dataset.
var GetDataset = define(Spec{
	Name: "get_dataset", Route: "GET /v1/datasets/{name}", Needs: access.Read,
	Summary: "Read a dataset's size, split and way of grading",
}, func(tx *Tx, in *DatasetRef) (projections.DatasetSummary, error) {
	state, err := tx.existingDataset(in.Name)
	if err != nil {
		return projections.DatasetSummary{}, err
	}
	return projections.SummariseDataset(in.Name, state), nil
})

// DatasetVersion addresses one version of a dataset.
type DatasetVersion struct {
	DatasetRef
	Version int `query:"version" doc:"The newest by default"`
}

// cases returns up to limit of a version's cases, after a case number.
func (tx *Tx) cases(in DatasetVersion, after, limit int) ([]dataset.Numbered, error) {
	state, err := tx.existingDataset(in.Name)
	switch {
	case err != nil:
		return nil, err
	case in.Version > state.Version:
		return nil, domain.NotFound.Errorf("version_not_found", "the dataset has %s", domain.Count(state.Version, "version"))
	}
	return state.Cases(dataset.Span{Version: cmp.Or(in.Version, state.Version), After: after, Limit: limit, Impersonal: !tx.Caller.Has(access.ViewRuns)}, tx.unseal)
}

// CasePage asks for part of a dataset.
type CasePage struct {
	DatasetVersion
	Paging
}

// ListCases lists a dataset's cases.
var ListCases = define(Spec{
	Name: "list_cases", Route: "GET /v1/datasets/{name}/cases", Needs: access.Read,
	Summary: "List the cases in import order, with the numbers that misses refer to",
}, func(tx *Tx, in *CasePage) (Page[dataset.Numbered], error) {
	after, err := in.number()
	if err != nil {
		return Page[dataset.Numbered]{}, err
	}
	cases, err := tx.cases(in.DatasetVersion, after, in.size()+1)
	return pageOf(cases, in.Paging, func(last dataset.Numbered) string { return strconv.Itoa(last.Number) }), err
})

// ExportCases returns a dataset as JSONL.
var ExportCases = define(Spec{
	Name: "export_cases", Route: "GET /v1/datasets/{name}/export", Media: mediaJSONLines, Needs: access.Read,
	Summary: "Export the cases as JSONL, in import order",
}, func(tx *Tx, in *DatasetVersion) (Document, error) {
	numbered, err := tx.cases(*in, 0, 0)
	if err != nil {
		return Document{}, err
	}
	cases := make([]dataset.Case, 0, len(numbered))
	for _, c := range numbered {
		cases = append(cases, c.Case)
	}
	var lines bytes.Buffer
	err = casefile.Write(&lines, cases)
	return Document{ContentType: mediaJSONLines, Body: lines.Bytes()}, err
})
