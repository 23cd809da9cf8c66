// Package evaluation is the state machine of versions answering cases: one
// version in a check, two in a shadow test. It keeps grades, never answers.
//
//	started -> (answers_claimed -> answers_graded)* -> [stopped] -> finished
//
// The work is a list of rounds in a fixed order. In a round, each version
// answers one case once; each such answer has a numbered slot.
package evaluation

import (
	"maps"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

// Machine is an evaluation.
var Machine = domain.NewMachine("evaluation", map[string]event{
	"started":         Started{},
	"answers_claimed": AnswersClaimed{},
	"answers_graded":  AnswersGraded{},
	"stopped":         Stopped{},
	"finished":        Finished{},
})

type event = domain.Event[State]

// Task is the work that an unfinished evaluation owes.
const Task = "evaluate"

// Plan fixes everything that the result depends on.
type Plan struct {
	Playbook       string          `json:"playbook"`
	Versions       []int           `json:"versions" doc:"The incumbent, then the candidate if there is one"`
	Dataset        string          `json:"dataset"`
	DatasetVersion int             `json:"dataset_version"`
	Rounds         []int           `json:"rounds" doc:"The case number of each round, in the order that results are taken"`
	MustPass       []int           `json:"must_pass,omitempty" doc:"Case numbers, ascending"`
	HeldOut        bool            `json:"held_out" doc:"Whether the samples are split into those that teach and those that decide"`
	Mode           scoring.Mode    `json:"grade"`
	Guard          scoring.Guard   `json:"guard"`
	Rule           comparison.Rule `json:"rule,omitzero"`
	Judge          string          `json:"judge_model,omitempty"`
}

// Compares reports whether this is a shadow test, and not a check.
func (p Plan) Compares() bool { return len(p.Versions) == 2 }

// Slots is how many answers the plan asks for.
func (p Plan) Slots() int { return len(p.Rounds) * len(p.Versions) }

// Slot returns the case and the side, an index of Versions, that a slot stands for.
func (p Plan) Slot(slot int) (caseNumber, side int) {
	return p.Rounds[slot/len(p.Versions)], slot % len(p.Versions)
}

func (p Plan) design() comparison.Design {
	return comparison.Design{Rule: p.Rule, Pairs: len(p.Rounds), Checks: len(p.Guard.Checks)}
}

// window is how many rounds may be open at once. A shadow test keeps it small,
// since whatever is in flight when it stops early is wasted.
func (p Plan) window() int {
	if p.Compares() {
		return max(2, len(p.Rounds)/20)
	}
	return len(p.Rounds)
}

// State is an evaluation's progress.
type State struct {
	Plan     Plan
	Started  time.Time
	Next     int                 // the first slot that has not been claimed
	Claims   map[int]model.Claim // the calls under way, by slot
	Bill     model.Bill
	Trouble  string // why the latest undecided answer was
	Stopped  string // why the remaining slots will not be claimed
	Finished bool

	failures int            // calls that have failed in a row
	waiting  map[int]Answer // graded, but behind an open round
	taken    *history       // the answers of the complete rounds at the front
	rounds   int            // how many those are
	tally    comparison.Tally
}

// history is a list that clones share, so that a step costs the same however many came before.
type history struct {
	answer Answer
	before *history
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Claims, s.waiting = maps.Clone(s.Claims), maps.Clone(s.waiting)
	return s
}

// Exists reports whether the evaluation has started.
func (s *State) Exists() bool { return s.Plan.Versions != nil }

// Graded is how many answers have an outcome.
func (s *State) Graded() int { return s.Next - len(s.Claims) }

func (s *State) hopeless() bool { return s.Plan.Compares() && s.tally.Hopeless() }

// Claimable is how many slots, from Next on, may be claimed now.
func (s *State) Claimable() int {
	switch {
	case s.Stopped != "" || s.hopeless():
		return 0
	case s.Graded() == 0:
		return 1 - s.Next // the first call goes alone, so that a bad key costs one call
	}
	return min(s.Plan.Slots(), (s.rounds+s.Plan.window())*len(s.Plan.Versions)) - s.Next
}

// Complete reports whether no call is under way and none remains to be made.
func (s *State) Complete() bool { return len(s.Claims) == 0 && s.Claimable() == 0 }

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	if s.Finished {
		return nil
	}
	return []domain.Work{{Task: Task, At: s.Started}}
}

// Answers returns one answer for each slot. Those never given are undecided.
func (s *State) Answers() []Answer {
	answers := make([]Answer, s.Plan.Slots())
	for h := s.taken; h != nil; h = h.before {
		answers[h.answer.Slot] = h.answer
	}
	for slot, answer := range s.waiting {
		answers[slot] = answer
	}
	return answers
}

// Compare gives a shadow test's verdict.
func (s *State) Compare() comparison.Result {
	answers, pairs := s.Answers(), make([]comparison.Pair, len(s.Plan.Rounds))
	if s.hopeless() {
		pairs = pairs[:s.rounds]
	}
	for round := range pairs {
		pairs[round] = s.Plan.pair(round, answers[2*round], answers[2*round+1])
	}
	return comparison.Decide(s.Plan.design(), pairs)
}

func (p Plan) pair(round int, incumbent, candidate Answer) comparison.Pair {
	_, mustPass := slices.BinarySearch(p.MustPass, p.Rounds[round])
	return comparison.Pair{Case: p.Rounds[round], MustPass: mustPass, Incumbent: incumbent.Grade, Candidate: candidate.Grade}
}
