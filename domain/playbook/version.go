package playbook

import (
	"fmt"
	"slices"
	"time"

	"pawl/domain"
)

// Status is a version's state, seen from production.
type Status string

// The states of a version.
const (
	Candidate  Status = "candidate"
	Live       Status = "live"
	Rejected   Status = "rejected"
	Retired    Status = "retired"
	RolledBack Status = "rolled_back"
)

// transitions is every change of state that a version can make.
var transitions = map[Status][]Status{
	Candidate:  {Live, Rejected, Retired},
	Live:       {Retired, RolledBack},
	Rejected:   {},
	Retired:    {Live},
	RolledBack: {Live}, // only ever by a person
}

// CanBecome reports whether a version may go from this state to the next.
func (s Status) CanBecome(next Status) bool { return slices.Contains(transitions[s], next) }

// Origin is where a version came from.
type Origin string

// The origins. A candidate that a person or an outside optimiser sent is FromSubmission.
const (
	FromFile       Origin = "file"
	FromDraft      Origin = "draft"
	FromSession    Origin = "session"
	FromAutopilot  Origin = "autopilot"
	FromSubmission Origin = "submitted"
	FromHouse      Origin = "house" // the empty addition that a workspace starts with
)

// Text is the part of a version that never changes.
type Text struct {
	Number    int     `json:"version"`
	Origin    Origin  `json:"origin" enum:"file,draft,session,autopilot,submitted,house"`
	Parent    int     `json:"parent,omitempty"`
	Rationale string  `json:"rationale"`
	Content   Content `json:"content"`
}

// Version is a numbered copy of a playbook, and what became of it.
type Version struct {
	Text
	Created    domain.Env
	Status     Status
	Outcome    string // a sentence that explains Status
	Misses     []Miss
	Evaluation string // its shadow test, if it was given one
	Test       *Test
	Line       Line // what it was held to when it last went live
	Automatic  bool // Pawl, and not a person, last put it live
	Confirmed  bool
	Clean      bool // its latest sample answers failed no hard check
}

// Learned reports whether the version came through a shadow test, and not from a person's edit.
func (v *Version) Learned() bool { return v.Evaluation != "" }

func (s *State) add(text Text, outcome string, env domain.Env) *Version {
	s.Versions = append(s.Versions, Version{Text: text, Created: env, Status: Candidate, Outcome: outcome})
	return s.version(text.Number)
}

func (s *State) mark(number int, status Status, outcome string) {
	v := s.version(number)
	if status == RolledBack || status == Retired && v.Status == Candidate && v.Learned() {
		s.release(number)
	}
	v.Status, v.Outcome = status, outcome
	if s.Testing == number {
		s.Testing = 0
	}
}

// succeed returns the events that put a version in the live one's place.
// Whatever was being learned about the old text no longer applies.
func (s *State) succeed(next VersionWentLive) []event {
	return slices.Concat(s.cancel(fmt.Sprintf("version %d went live meanwhile", next.Version), next.Version), s.dropHeld(next.Version), []event{next})
}

// replace is succeed for a live version that did nothing wrong.
func (s *State) replace(next VersionWentLive, by string) []event {
	if s.Live() == 0 {
		return s.succeed(next)
	}
	retired := VersionRetired{Version: s.Live(), Outcome: fmt.Sprintf("Replaced by version %d, %s.", next.Version, by)}
	return append([]event{retired}, s.succeed(next)...)
}

// VersionWentLive records that production serves a version, and how it is watched.
type VersionWentLive struct {
	Version int    `json:"version"`
	Outcome string `json:"outcome"`
	Watch   *Watch `json:"watch,omitempty"`
}

// Apply implements domain.Event.
func (e VersionWentLive) Apply(s *State, env domain.Env) {
	v := s.version(e.Version)
	s.mark(e.Version, Live, e.Outcome)
	s.Tenures = append(s.Tenures, Tenure{Version: e.Version, From: env.Now})
	s.Watch, s.Refusals = e.Watch, nil
	if e.Watch != nil {
		v.Line, v.Automatic = e.Watch.Line, e.Watch.Automatic
	}
	s.Draft.follow(v)
}

// VersionRetired records that a version was replaced.
type VersionRetired struct {
	Version int    `json:"version"`
	Outcome string `json:"outcome"`
}

// Apply implements domain.Event.
func (e VersionRetired) Apply(s *State, _ domain.Env) { s.mark(e.Version, Retired, e.Outcome) }

// mixed reports whether the win rate still covers runs of an earlier version.
func (s *State) mixed(now time.Time) bool {
	return len(s.Tenures) > 1 && now.Before(s.Tenures[len(s.Tenures)-1].From.Add(WinRateWindow))
}
