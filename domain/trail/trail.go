// Package trail is the state machine that vouches for a workspace's history. It
// records checkpoints, and everything that is removed on purpose before it is
// removed, so that an audit can tell an erasure from a loss.
//
//	keys_given_up, text_cut -> wiped
//
// The installation's own instance also holds the schedule and the retention setting.
package trail

import (
	"slices"
	"time"

	"pawl/domain"
)

// ID is the id of a workspace's only instance of the machine.
const ID = "trail"

// Machine is a workspace's audit trail.
var Machine = domain.NewMachine("trail", map[string]event{
	"checkpoint_taken": CheckpointTaken{},
	"round_ended":      RoundEnded{},
	"retention_set":    RetentionSet{},
	"text_cut":         TextCut{},
	"keys_given_up":    KeysGivenUp{},
	"wiped":            Wiped{},
})

type event = domain.Event[State]

// The work that a trail can owe.
const (
	RoundTask = "checkpoint"
	CutTask   = "cut"
	WipeTask  = "wipe"
)

// Interval is the time between rounds of checkpoints.
const Interval = time.Hour

// State is a trail. Its lists are replaced, never changed in place.
type State struct {
	Checkpoint Digest // the latest
	Owed       Wiped  // recorded as gone, and perhaps still on disk
	owedSince  time.Time

	NextRound  time.Time // zero until the first
	RetainDays int       // 0 for ever
	Cut        uint64    // the run log has no text up to here
	ages       []age     // of the run log since the cut, oldest first
}

// age says that the run log had reached a position by a time.
type age struct {
	position uint64
	at       time.Time
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.ages, s.Owed.Keys = slices.Clip(s.ages), slices.Clip(s.Owed.Keys)
	return s
}

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	var due []domain.Work
	if !s.NextRound.IsZero() {
		due = append(due, domain.Work{Task: RoundTask, At: s.NextRound})
	}
	if s.RetainDays > 0 && len(s.ages) > 0 {
		due = append(due, domain.Work{Task: CutTask, At: s.ages[0].at.Add(s.Retention())})
	}
	if s.Owed.Through > 0 || len(s.Owed.Keys) > 0 {
		due = append(due, domain.Work{Task: WipeTask, At: s.owedSince})
	}
	return due
}

// TakeCheckpoint records a digest, unless nothing has happened since the last.
type TakeCheckpoint CheckpointTaken

// Decide implements domain.Command.
func (c TakeCheckpoint) Decide(s *State, _ domain.Env) ([]event, error) {
	events, packs, err := c.Digest.Counts()
	// The last checkpoint is itself an event that it did not cover.
	if eventsThen, packsThen, none := s.Checkpoint.Counts(); err != nil || none == nil && events <= eventsThen+1 && packs <= packsThen {
		return nil, err
	}
	return []event{CheckpointTaken(c)}, nil
}

// CheckpointTaken records the digest of a workspace's history.
type CheckpointTaken struct {
	Digest     Digest `json:"digest" doc:"Kept somewhere else, it lets pawl audit verify find a cut-off tail"`
	Pseudonyms string `json:"pseudonyms,omitempty" doc:"The name and fingerprint of the key that pseudonyms are made with"`
}

// Apply implements domain.Event.
func (e CheckpointTaken) Apply(s *State, _ domain.Env) { s.Checkpoint = e.Digest }

// EndRound closes a round of checkpoints if one is due. The first begins the schedule.
type EndRound RoundEnded

// Decide implements domain.Command.
func (c EndRound) Decide(s *State, env domain.Env) ([]event, error) {
	if env.Now.Before(s.NextRound) {
		return nil, nil
	}
	return []event{RoundEnded{Runs: c.Runs, Next: env.Now.Add(Interval)}}, nil
}

// RoundEnded records when checkpoints are next due, and dates the run log for retention.
type RoundEnded struct {
	Runs uint64    `json:"runs" doc:"The position that the run log had reached"`
	Next time.Time `json:"next"`
}

// Apply implements domain.Event.
func (e RoundEnded) Apply(s *State, env domain.Env) {
	if s.NextRound = e.Next; e.Runs > s.Cut && (len(s.ages) == 0 || e.Runs > s.ages[len(s.ages)-1].position) {
		s.ages = append(s.ages, age{e.Runs, env.Now})
	}
}
