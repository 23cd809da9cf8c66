// Package playbook is the state machine of one playbook: its draft, versions
// and environments, and the autopilot loop that checks, rewrites, tests,
// promotes and watches it.
package playbook

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"pawl/domain"
	"pawl/domain/variant"
)

// Machine is a playbook.
var Machine = domain.NewMachine("playbook", map[string]event{
	"settings_changed":    SettingsChanged{},
	"file_pushed":         FilePushed{},
	"draft_edited":        DraftEdited{},
	"version_published":   VersionPublished{},
	"version_went_live":   VersionWentLive{},
	"version_retired":     VersionRetired{},
	"version_rolled_back": VersionRolledBack{},
	"version_confirmed":   VersionConfirmed{},
	"watch_ended":         WatchEnded{},
	"version_flagged":     VersionFlagged{},
	"environment_changed": EnvironmentChanged{},
	"environment_removed": EnvironmentRemoved{},
	"version_held":        VersionHeld{},
	"version_admitted":    VersionAdmitted{},
	"check_started":       CheckStarted{},
	"check_finished":      CheckFinished{},
	"rewrite_claimed":     RewriteClaimed{},
	"rewrite_ended":       RewriteEnded{},
	"candidate_submitted": CandidateSubmitted{},
	"candidate_refused":   CandidateRefused{},
	"candidate_promoted":  CandidatePromoted{},
	"candidate_rejected":  CandidateRejected{},
})

type event = domain.Event[State]

// Content is what a version fixes.
type Content = variant.Content

// The work that a playbook can owe.
const (
	CheckTask   = "check"
	RewriteTask = "rewrite"
	WatchTask   = "watch"
)

// State is a playbook. What its pointers lead to is replaced, never changed in place.
type State struct {
	Settings     Settings
	Draft        Draft
	Versions     []Version // version n is at index n-1
	Environments map[string]Environment
	Tenures      []Tenure // who was live when, oldest first
	LastPush     FilePushed

	Checking  *CheckStarted
	LastCheck *Finding
	CheckFrom time.Time // the start of the wait for the next scheduled check
	Rewrite   *Rewrite
	Refusals  []CandidateRefused // since the live version went live
	Testing   int                // the candidate in its shadow test, or 0
	Watch     *Watch
}

// Tenure is the start of one version's time as the live one.
type Tenure struct {
	Version int
	From    time.Time
}

// Clone returns an independent copy.
func (s State) Clone() State {
	environments := map[string]Environment{}
	maps.Copy(environments, s.Environments)
	s.Environments = environments
	s.Versions = slices.Clone(s.Versions)
	s.Tenures = slices.Clip(s.Tenures)
	s.Refusals = slices.Clip(s.Refusals)
	return s
}

// Exists reports whether the playbook has a draft or a version.
func (s *State) Exists() bool { return s.Draft.Revision > 0 }

// Live is the number of the version that production serves, or 0 before the first publish.
func (s *State) Live() int { return s.Environments[Production].Version }

// Published is the latest version that serves, or that a person published and that waits to. It is 0 before the first publish.
func (s *State) Published() int {
	for _, v := range slices.Backward(s.Versions) {
		if v.Status == Live || v.Status == Candidate && !v.Learned() {
			return v.Number
		}
	}
	return 0
}

// LiveAt is the version that was live at a time. What came before the first
// publish belongs to the original.
func (s *State) LiveAt(at time.Time) int {
	later := sort.Search(len(s.Tenures), func(i int) bool { return s.Tenures[i].From.After(at) })
	return s.Tenures[max(0, later-1)].Version
}

// Version returns a version by number, or a refusal.
func (s *State) Version(number int) (*Version, error) {
	if number < 1 || number > len(s.Versions) {
		return nil, domain.NotFound.Errorf("version_not_found", "there is no version %d: the playbook has %s", number, domain.Count(len(s.Versions), "version"))
	}
	return s.version(number), nil
}

func (s *State) version(number int) *Version { return &s.Versions[number-1] }

// Serving returns the version that an environment points at, by default production.
func (s *State) Serving(environment string) (*Version, error) {
	if s.Live() == 0 {
		return nil, domain.NotFound.Errorf("not_published", "the playbook has only a draft: publish it first")
	}
	found, ok := s.Environments[cmp.Or(environment, Production)]
	if !ok {
		return nil, domain.NotFound.Errorf("environment_not_found", "the playbook has no environment named %.100q", environment)
	}
	return s.version(found.Version), nil
}

// Autonomy is the level that an agent running a version must obey, and why it
// is below the level asked for, if it is.
func (s *State) Autonomy(v *Version) (level int, held string) {
	asked := cmp.Or(s.Settings.Autonomy, Supervised)
	switch {
	case asked < Unattended:
		return asked, ""
	case !s.Settings.Autopilot:
		return Supervised, "level 4 needs autopilot"
	case !v.Clean:
		return Supervised, "level 4 needs this version's sample answers to be checked, with no failed hard check"
	}
	return Unattended, ""
}

// Evaluations lists the evaluations whose results the playbook still wants.
func (s *State) Evaluations() []string {
	var ids []string
	if s.Checking != nil {
		ids = append(ids, s.Checking.Evaluation)
	}
	if s.Testing != 0 {
		ids = append(ids, s.version(s.Testing).Evaluation)
	}
	return ids
}

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	var due []domain.Work
	if at, ok := s.NextCheck(); ok {
		due = append(due, domain.Work{Task: CheckTask, At: at})
	}
	if s.Rewrite != nil {
		due = append(due, domain.Work{Task: RewriteTask, At: s.Rewrite.Finding.At})
	}
	if s.Watch != nil {
		due = append(due, domain.Work{Task: WatchTask, At: s.Watch.Until})
	}
	return due
}
