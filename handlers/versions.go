package handlers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/comparison"
	"pawl/domain/playbook"
	"pawl/formats/playbookfile"
)

// Version is a version's story, without its content.
type Version struct {
	Version    int              `json:"version"`
	State      playbook.Status  `json:"state" enum:"candidate,live,rejected,retired,rolled_back"`
	Confirmed  bool             `json:"confirmed"`
	Origin     playbook.Origin  `json:"origin" enum:"file,draft,session,autopilot,submitted,house"`
	Parent     int              `json:"parent,omitempty"`
	CreatedAt  time.Time        `json:"created_at"`
	CreatedBy  domain.Actor     `json:"created_by"`
	Rationale  string           `json:"rationale"`
	Misses     []playbook.Miss  `json:"misses"`
	Outcome    string           `json:"outcome" doc:"A sentence that explains its state"`
	Evaluation string           `json:"evaluation,omitempty" doc:"Its shadow test"`
	Incumbent  *comparison.Side `json:"incumbent,omitempty"`
	Candidate  *comparison.Side `json:"candidate,omitempty"`
	Comparison *playbook.Test   `json:"comparison,omitempty"`
}

func describeVersion(v *playbook.Version) Version {
	described := Version{
		Version: v.Number, State: v.Status, Confirmed: v.Confirmed, Origin: v.Origin, Parent: v.Parent,
		CreatedAt: v.Created.Now, CreatedBy: v.Created.Actor, Rationale: v.Rationale,
		Misses: append([]playbook.Miss{}, v.Misses...), Outcome: v.Outcome, Evaluation: v.Evaluation, Comparison: v.Test,
	}
	if v.Test != nil {
		described.Incumbent, described.Candidate = &v.Test.Incumbent, &v.Test.Candidate
	}
	return described
}

// readable returns a version whose content the caller may see. A proposed text
// that has never served takes more than the right to read.
func (tx *Tx) readable(s *playbook.State, number int) (*playbook.Version, error) {
	v, err := s.Version(number)
	switch {
	case err != nil:
		return nil, err
	case v.Learned() && !slices.ContainsFunc(s.Tenures, func(t playbook.Tenure) bool { return t.Version == number }):
		return v, tx.Caller.Require(access.ViewRuns)
	}
	return v, tx.Caller.Require(access.Read)
}

// VersionRef addresses a version.
type VersionRef struct {
	PlaybookAsOf
	Version int `path:"version"`
}

// FullVersion is a version with its content.
type FullVersion struct {
	Version
	Content playbook.Content `json:"content"`
}

// GetVersion reads one version.
var GetVersion = define(Spec{
	Name: "get_version", Route: "GET /v1/playbooks/{name}/versions/{version}", Needs: access.Read,
	Summary: "Read a version, with its content",
}, func(tx *Tx, in *VersionRef) (FullVersion, error) {
	state, _, err := tx.recall(in.Name, in.When)
	if err != nil {
		return FullVersion{}, err
	}
	v, err := tx.readable(state, in.Version)
	if err != nil {
		return FullVersion{}, err
	}
	return FullVersion{Version: describeVersion(v), Content: v.Content}, nil
})

// VersionPair addresses two versions.
type VersionPair struct {
	PlaybookRef
	From int `query:"from" doc:"By default, the parent of to"`
	To   int `query:"to" doc:"By default, the newest"`
}

// Diff is the difference between two versions.
type Diff struct {
	From int    `json:"from" doc:"0 if it is the original that is shown"`
	To   int    `json:"to"`
	Diff string `json:"diff" doc:"A unified diff of the two as files; empty if they are the same"`
}

// DiffVersions compares two versions.
var DiffVersions = define(Spec{
	Name: "diff_versions", Route: "GET /v1/playbooks/{name}/diff", Needs: access.Read,
	Summary: "Compare the content of any two versions",
}, func(tx *Tx, in *VersionPair) (Diff, error) {
	state, err := tx.existing(in.Name)
	if err != nil {
		return Diff{}, err
	}
	to, err := tx.readable(state, cmp.Or(in.To, len(state.Versions)))
	if err != nil {
		return Diff{}, err
	}
	diff, before := Diff{From: cmp.Or(in.From, to.Parent), To: to.Number}, ""
	if diff.From != 0 {
		from, err := tx.readable(state, diff.From)
		if err != nil {
			return Diff{}, err
		}
		before = string(playbookfile.Format(playbookfile.File{Content: from.Content}))
	}
	after := string(playbookfile.Format(playbookfile.File{Content: to.Content}))
	diff.Diff = udiff.Unified(fmt.Sprintf("%s v%d", in.Name, diff.From), fmt.Sprintf("%s v%d", in.Name, diff.To), before, after)
	return diff, nil
})
