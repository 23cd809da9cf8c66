// Package evaluation is the state machine of versions answering cases: one
// version in a check, and two in every kind of comparison.
//
//	started -> (answers_claimed -> answers_graded -> [repeats_planned])* -> [stopped] -> finished
//	finished -> resumed -> ...        finished -> grade_overruled | case_referred
//
// The work is a list of rounds in a fixed order: the first pass, and then any
// repeats. In a round each version answers one case once, in a numbered slot.
package evaluation

import (
	"maps"
	"slices"
	"sort"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

// Machine is an evaluation.
var Machine = domain.NewMachine("evaluation", map[string]event{
	"started":         Started{},
	"answers_reused":  AnswersReused{},
	"answers_claimed": AnswersClaimed{},
	"answers_graded":  AnswersGraded{},
	"search_begun":    SearchBegun{},
	"search_ended":    SearchEnded{},
	"repeats_planned": RepeatsPlanned{},
	"stopped":         Stopped{},
	"finished":        Finished{},
	"resumed":         Resumed{},
	"grade_overruled": GradeOverruled{},
	"voided":          Voided{},
	"draft_dropped":   DraftDropped{},
	"case_referred":   CaseReferred{},
})

type event = domain.Event[State]

// Task is the work that an unfinished evaluation owes.
const Task = "evaluate"

// State is an evaluation's progress.
type State struct {
	Plan       Plan
	Quote      model.Quote // of the first pass, less what was reused
	Started    time.Time
	By         domain.Actor        // who started it, or last resumed it
	Rounds     []int               // the plan's, and then the repeats
	Claims     map[int]model.Claim // the calls under way, by slot
	Searches   map[int]Searches    // an agent's, for those calls
	Bill       model.Bill
	Reused     int
	Sourceless bool   // the agent reports no sources, so claims are not traced on either side
	Trouble    string // why the latest undecided answer was
	Stopped    string // why the remaining slots will not be claimed
	Finished   bool
	Findings                    // set once it has finished
	Overrules  map[int]Overrule // by slot; replaced, never changed in place
	Void       bool             // the knowledge draft that it tried has changed
	Dropped    bool             // its copy of that draft is gone
	Referred   []int            // the cases that people sent to review

	queue    []int    // the slots still to be claimed, ascending; never changed in place
	log      *history // every answer, newest first
	probed   bool     // a call has come back since it started or resumed
	answered bool
	failures int // calls that have failed in a row

	// The early stop reads complete rounds in their planned order.
	tally   comparison.Tally
	waiting map[int]scoring.Grade // graded, but behind an open round
}

// history is a list that clones share, so that a step costs the same however many came before.
type history struct {
	answer Answer
	before *history
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Claims, s.waiting, s.Rounds = maps.Clone(s.Claims), maps.Clone(s.waiting), slices.Clip(s.Rounds)
	s.Searches = maps.Clone(s.Searches)
	return s
}

// Exists reports whether the evaluation has started.
func (s *State) Exists() bool { return s.Plan.Versions != nil }

// Slots is how many answers are asked for so far, repeats included.
func (s *State) Slots() int { return len(s.Rounds) * len(s.Plan.Versions) }

// Slot returns the case and the side, an index of the plan's Versions, that a slot stands for.
func (s *State) Slot(slot int) (caseNumber, side int) {
	return s.Rounds[slot/len(s.Plan.Versions)], slot % len(s.Plan.Versions)
}

// Graded is how many answers have an outcome.
func (s *State) Graded() int { return s.Slots() - len(s.queue) - len(s.Claims) }

// GradedBySide is how many answers of the first pass have an outcome, on each side.
func (s *State) GradedBySide() (graded [2]int) {
	for side := range s.Plan.Versions {
		graded[side] = len(s.Plan.Rounds)
	}
	for _, slot := range slices.AppendSeq(slices.Clip(s.queue), maps.Keys(s.Claims)) {
		if slot < s.Plan.Slots() {
			graded[slot%len(s.Plan.Versions)]--
		}
	}
	return graded
}

// Probing reports whether no call has come back yet. The first goes alone, so that a bad key costs one call.
func (s *State) Probing() bool { return !s.probed }

// Answered reports whether any answer has been given. The first shows whether an agent reports sources.
func (s *State) Answered() bool { return s.answered }

func (s *State) hopeless() bool { return s.Plan.stopsEarly() && s.tally.Hopeless() }

// Claimable lists the slots that may be claimed now. Where there is an early
// stop few rounds are open at once, since what is in flight at the stop is wasted.
func (s *State) Claimable() []int {
	switch alone := s.Probing() || s.Plan.Agent != "" && !s.answered; {
	case s.Stopped != "" || s.hopeless() || alone && len(s.Claims) > 0:
		return nil
	case alone:
		return s.queue[:min(1, len(s.queue))]
	case s.Plan.stopsEarly():
		return s.queue[:sort.SearchInts(s.queue, 2*(s.tally.Len()+max(2, len(s.Rounds)/20)))]
	}
	return s.queue
}

// Complete reports whether no call is under way and none remains to be made.
func (s *State) Complete() bool { return len(s.Claims) == 0 && len(s.Claimable()) == 0 }

// Due implements domain.Debtor.
func (s *State) Due() (work []domain.Work) {
	if !s.Finished {
		work = append(work, domain.Work{Task: Task, At: s.Started})
	}
	if s.owesDrop() {
		work = append(work, domain.Work{Task: DropTask, At: s.Started})
	}
	return work
}

// Answers returns one answer for each slot, as it was graded. Those never given are undecided.
func (s *State) Answers() []Answer {
	answers, seen := make([]Answer, s.Slots()), make([]bool, s.Slots())
	for slot := range answers {
		answers[slot].Slot = slot
	}
	for h := s.log; h != nil; h = h.before {
		if slot := h.answer.Slot; !seen[slot] {
			answers[slot], seen[slot] = h.answer, true
		}
	}
	return answers
}

// Guard is the hard checks that answers take.
func (s *State) Guard() scoring.Guard {
	if s.Sourceless {
		return s.Plan.Guard.Without(scoring.ClaimSource)
	}
	return s.Plan.Guard
}

func (s *State) design() comparison.Design {
	return comparison.Design{Rule: s.Plan.Rule, Pairs: len(s.Plan.Rounds), Checks: len(s.Guard().Checks)}
}

func (s *State) pair(round int, incumbent, candidate scoring.Grade) comparison.Pair {
	return comparison.Pair{Case: s.Rounds[round], MustPass: s.Plan.mustPass(s.Rounds[round]), Incumbent: incumbent, Candidate: candidate}
}
