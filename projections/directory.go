package projections

import (
	"context"
	"encoding/json"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/installation"
	"pawl/domain/playbook"
	"pawl/domain/resource"
)

// The directory lists what there is, so that a listing loads no state.
const directorySchema = `
CREATE TABLE directory (machine TEXT, workspace TEXT, name TEXT, public INTEGER NOT NULL, summary TEXT NOT NULL, PRIMARY KEY (machine, workspace, name)) WITHOUT ROWID;
CREATE INDEX directory_public ON directory (name, workspace) WHERE public;
`

// PlaybookSummary is a playbook in a listing.
type PlaybookSummary struct {
	Name        string `json:"name"`
	Version     int    `json:"version" doc:"The live one; 0 before the first publish"`
	Description string `json:"description,omitempty"`
	Autopilot   bool   `json:"autopilot"`
	Public      bool   `json:"public"`
	Testing     int    `json:"testing,omitempty" doc:"The candidate in its shadow test"`

	ExtendsHouse bool `json:"extends_house,omitempty" doc:"The live version is an addition to the house playbook"`
}

// SummarisePlaybook returns a playbook's line in a listing.
func SummarisePlaybook(name string, s *playbook.State) PlaybookSummary {
	summary := PlaybookSummary{Name: name, Version: s.Live(), Autopilot: s.Settings.Autopilot, Public: s.Settings.Public, Testing: s.Testing}
	if live, err := s.Serving(playbook.Production); err == nil {
		summary.Description, summary.ExtendsHouse = live.Content.Description, live.Content.ExtendsHouse
	}
	return summary
}

// DatasetSummary is a dataset in a listing.
type DatasetSummary struct {
	Name    string  `json:"name"`
	Version int     `json:"version"`
	Cases   int     `json:"cases"`
	Train   int     `json:"train"`
	Holdout int     `json:"holdout"`
	Share   float64 `json:"holdout_share" doc:"Of the cases that are added next"`
	Grade   string  `json:"grade" enum:"auto,equals,contains,judge"`
	dataset.Helper
}

// SummariseDataset returns a dataset's line in a listing.
func SummariseDataset(name string, s *dataset.State) DatasetSummary {
	train, holdout := s.Count()
	return DatasetSummary{Name: name, Version: s.Version, Cases: train + holdout, Train: train, Holdout: holdout, Share: s.Draw.Share, Grade: string(s.Mode), Helper: s.Helper}
}

func projectDirectory(b *batch, stream domain.Stream, state any) {
	var summary any
	var public bool
	switch s := state.(type) {
	case *playbook.State:
		summary, public = SummarisePlaybook(stream.ID, s), s.Settings.Public
	case *dataset.State:
		summary = SummariseDataset(stream.ID, s)
	case *resource.State:
		text := s.Latest()
		text.Body = ""
		summary, stream.Machine, stream.ID = text, string(text.Kind), text.Name
	case *access.State:
	default:
		return
	}
	text, _ := json.Marshal(summary)
	b.exec("INSERT OR REPLACE INTO directory VALUES (?, ?, ?, ?, ?)", stream.Machine, stream.Workspace, stream.ID, public, string(text))
}

// decoded scans a column of JSON.
type decoded struct{ into any }

func (d decoded) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), d.into)
}

// summaries lists a kind of thing by name: those among some names, or all if that is nil.
func summaries[T any](ctx context.Context, d *Decisions, machine, workspace, after string, among []string, limit int) ([]T, error) {
	return collect(ctx, d.db, func(summary *T) []any { return []any{decoded{summary}} },
		`SELECT summary FROM directory WHERE machine = ?1 AND workspace = ?2 AND name > ?3
		AND (?6 OR name IN (SELECT value FROM json_each(?4))) ORDER BY name LIMIT ?5`, machine, workspace, after, list(among), limit, among == nil)
}

// Playbooks lists a workspace's playbooks by name.
func (d *Decisions) Playbooks(ctx context.Context, workspace, after string, among []string, limit int) ([]PlaybookSummary, error) {
	return summaries[PlaybookSummary](ctx, d, playbook.Machine.Name, workspace, after, among, limit)
}

// Datasets lists a workspace's datasets by name.
func (d *Decisions) Datasets(ctx context.Context, workspace, after string, among []string, limit int) ([]DatasetSummary, error) {
	return summaries[DatasetSummary](ctx, d, dataset.Machine.Name, workspace, after, among, limit)
}

// Resources lists a workspace's skills or context files by name.
func (d *Decisions) Resources(ctx context.Context, workspace string, kind resource.Kind, after string, among []string, limit int) ([]resource.Text, error) {
	return summaries[resource.Text](ctx, d, string(kind), workspace, after, among, limit)
}

// WithOwnPlaybook names the workspaces whose playbook of a name is not an addition to the house's.
func (d *Decisions) WithOwnPlaybook(ctx context.Context, name string) ([]string, error) {
	return collect(ctx, d.db, only[string], "SELECT workspace FROM directory WHERE machine = ? AND name = ? AND workspace != ? AND summary ->> 'extends_house' IS NULL ORDER BY workspace",
		playbook.Machine.Name, name, installation.Workspace)
}

// Book names a playbook across workspaces.
type Book struct {
	Workspace, Name string
}

// PublicPlaybooks lists the public playbooks of every workspace by name.
func (d *Decisions) PublicPlaybooks(ctx context.Context, offset, limit int) ([]Book, error) {
	return collect(ctx, d.db, func(b *Book) []any { return []any{&b.Workspace, &b.Name} },
		"SELECT workspace, name FROM directory WHERE public ORDER BY name, workspace LIMIT ? OFFSET ?", limit, offset)
}
