package handlers

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/google/uuid"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/run"
	"pawl/formats/runfile"
)

// RunUpload is a file of past runs.
type RunUpload struct {
	PlaybookRef
	Filename string `query:"filename" doc:"Helps to tell the format"`
	Input    string `query:"input" doc:"The column that holds the question"`
	Output   string `query:"output" doc:"The column that holds the answer"`
	Rating   string `query:"rating" doc:"The column that holds the rating"`
	Version  int    `query:"version" doc:"The version that gave the runs which name none. Required if the file has no dates"`
	Body     []byte
}

// ImportedRuns says what an import of runs did.
type ImportedRuns struct {
	Rows     int             `json:"rows"`
	Added    int             `json:"added"`
	Repeated int             `json:"repeated" doc:"Rows that were already stored"`
	Rated    int             `json:"rated" doc:"Rows with a rating or an outcome"`
	Read     runfile.Reading `json:"read" doc:"How the file was understood"`
}

// ImportRuns stores a file of past runs, whole or not at all.
var ImportRuns = define(Spec{
	Name: "import_runs", Route: "POST /v1/playbooks/{name}/runs", Needs: access.Edit, Also: []access.Permission{access.Report}, MaxBody: dataset.MaxImportBytes,
	Summary: "Import past runs and ratings from a CSV, TSV, JSON, JSONL or xlsx file. Those already stored are skipped",
}, func(tx *Tx, in *RunUpload) (ImportedRuns, error) {
	_, err := tx.existing(in.Name)
	if err = cmp.Or(err, tx.service.syncRuns(tx.ctx)); err != nil {
		return ImportedRuns{}, err
	}
	reading, err := runfile.Read(in.Body, runfile.Options{Filename: in.Filename, Input: in.Input, Output: in.Output, Rating: in.Rating})
	if err != nil {
		return ImportedRuns{}, err
	}
	result := ImportedRuns{Rows: len(reading.Runs), Read: reading}
	var fresh []*run.Run
	rows := importedRows{copies: map[string]int{}, byID: map[string]*run.Run{}}
	for i := range reading.Runs {
		r := &reading.Runs[i]
		isNew, err := tx.admitRow(in, reading.Dated, r, rows)
		if refusal := domain.Refusal(err); refusal != nil {
			return ImportedRuns{}, refusal.OnLine(reading.Lines[i])
		} else if err != nil {
			return ImportedRuns{}, err
		}
		if isNew {
			fresh = append(fresh, r)
		}
		if r.Rating != "" || r.Outcome != "" {
			result.Rated++
		}
	}
	for _, r := range fresh {
		if err := tx.recordRun(r); err != nil {
			return ImportedRuns{}, err
		}
	}
	result.Added, result.Repeated = len(fresh), result.Rows-len(fresh)
	return result, nil
})

// importedRows is what an import has met so far.
type importedRows struct {
	copies map[string]int
	byID   map[string]*run.Run
}

// admitRow completes a row, and reports whether it is a run that is not stored yet.
func (tx *Tx) admitRow(in *RunUpload, dated bool, r *run.Run, rows importedRows) (bool, error) {
	if r.Playbook != "" && r.Playbook != in.Name {
		return false, domain.BadField("playbook", "is %.100q, and this import is for %q", r.Playbook, in.Name)
	}
	if r.Playbook, r.Version = in.Name, cmp.Or(r.Version, in.Version); !dated && r.Version == 0 {
		return false, domain.Invalid.Errorf("version_required", "the file has no dates, so say which version gave these runs, with --version or version=").OnField("version")
	}
	if r.ID == "" {
		// The id comes from the row, so that importing twice adds nothing, and yet two equal rows are two runs.
		text, _ := json.Marshal(r) // it has just been read from JSON or from text
		row := tx.pseudonyms().Digest("row", string(text))
		rows.copies[row]++
		r.ID = uuid.NewSHA1(uuid.Nil, []byte(row+strconv.Itoa(rows.copies[row]))).String()
	}
	if err := tx.completeRun(r); err != nil {
		return false, err
	}
	twin := rows.byID[r.ID]
	if rows.byID[r.ID] = r; twin == nil {
		story, err := tx.storyFor(r.ID, access.Report)
		if err != nil || story.Run == nil {
			return true, err
		}
		stored, err := tx.readRun(story)
		if err != nil || stored.Erased {
			return false, err
		}
		twin = &stored.Run
	}
	// Files often number their rows from 1, and a clash must not pass for a repeat.
	if !twin.SameExchange(r) {
		return false, domain.Conflict.Errorf("id_in_use", "the id %.100q belongs to another run: make the ids unique, or drop that column", r.ID).OnField("id")
	}
	return false, nil
}
