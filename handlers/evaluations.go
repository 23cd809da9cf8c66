package handlers

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
)

// A finding keeps the misses of at most this many samples.
const maxMissedSamples = 20

func (tx *Tx) evaluation(id string) instance[evaluation.State] {
	return open(tx, evaluation.Machine, tx.Caller.Workspace, id)
}

// EvaluationRef addresses a check or a shadow test.
type EvaluationRef struct {
	PlaybookRef
	ID string `path:"id"`
}

// Progress is how far an evaluation has come.
type Progress struct {
	Versions []int  `json:"versions" doc:"One in a check; the incumbent and the candidate in a shadow test"`
	Answers  int    `json:"answers" doc:"How many are planned"`
	Graded   int    `json:"graded"`
	Finished bool   `json:"finished"`
	Stopped  string `json:"stopped,omitempty" doc:"Why it was given up"`
	model.Bill
}

// GetEvaluation reads the progress of a check or a shadow test.
var GetEvaluation = define(Spec{
	Name: "get_evaluation", Route: "GET /v1/playbooks/{name}/evaluations/{id}", Needs: access.Read,
	Summary: "Read the progress and cost of a check or a shadow test",
}, func(tx *Tx, in *EvaluationRef) (Progress, error) {
	e := tx.evaluation(in.ID).state()
	if e.Plan.Playbook != in.Name {
		return Progress{}, domain.NotFound.Errorf("evaluation_not_found", "the playbook has no evaluation with the id %.100q", in.ID)
	}
	return Progress{Versions: e.Plan.Versions, Answers: e.Plan.Slots(), Graded: e.Graded(), Finished: e.Finished, Stopped: e.Stopped, Bill: e.Bill}, nil
})

// CancelEvaluation gives up a check or a shadow test.
var CancelEvaluation = define(Spec{
	Name: "cancel_evaluation", Route: "POST /v1/playbooks/{name}/cancel", Needs: access.Evaluate,
	Summary: "Cancel the check or shadow test under way. What it has cost stays charged",
}, func(tx *Tx, in *PlaybookRef) (Playbook, error) {
	return tx.amend(in.Name, playbook.Cancel{})
})

// Assignment is an evaluation as a worker takes it up.
type Assignment struct {
	State   *evaluation.State
	Trial   *Trial
	Trouble string // why it cannot go on, if there is no Trial
}

// EvaluationID addresses an evaluation for a worker, which does not know its playbook yet.
type EvaluationID string

// OpenEvaluation reads what an evaluation needs.
var OpenEvaluation = define(Spec{Name: "open_evaluation", Needs: access.Work, Reads: true}, func(tx *Tx, in *EvaluationID) (a Assignment, err error) {
	a.State = tx.evaluation(string(*in)).state()
	book := tx.playbook(a.State.Plan.Playbook).state()
	var sides []playbook.Content
	for _, number := range a.State.Plan.Versions {
		v, err := book.Version(number)
		if err != nil {
			return a, err
		}
		sides = append(sides, v.Content)
	}
	if a.Trial, err = tx.equip(a.State.Plan, sides...); lasting(err) {
		a.Trouble, err = err.Error(), nil
	}
	return a, err
})

// Step is a worker's outcomes so far, and how many more calls it has room for.
type Step struct {
	EvaluationRef
	Answers []evaluation.Answer
	Stop    string // a reason to give up
	Lease   Lease
	Room    int
	Quote   func(slot int) model.Quote
}

// AdvanceEvaluation records, settles, claims and reserves in one append, and gives the verdict after the last answer.
var AdvanceEvaluation = define(Spec{Name: "advance_evaluation", Needs: access.Work}, func(tx *Tx, in *Step) (*evaluation.State, error) {
	e, ended := tx.evaluation(in.ID), settlement{}
	for _, answer := range in.Answers {
		if claim, open := e.state().Claims[answer.Slot]; open {
			ended.add(claim, answer.Bill)
		}
	}
	if err := cmp.Or(e.do(evaluation.Record(in.Answers)), tx.settle(in.Name, ended)); err != nil {
		return nil, err
	}
	claims, err := tx.claim(in.Name, in.Lease, in.ceilings(e.state()))
	stop := in.Stop
	if domain.IsKind(err, domain.OverBudget) {
		stop, err = "the budget ran out: "+err.Error(), nil
	}
	if err = cmp.Or(err, e.do(evaluation.Claim(claims), evaluation.Stop{Reason: stop})); err != nil {
		return nil, err
	}
	if e.state().Finished || !e.state().Complete() {
		return e.state(), nil
	}
	if err := e.do(evaluation.Finish{}); err != nil {
		return nil, err
	}
	return e.state(), tx.conclude(in.ID, e.state())
})

// ceilings prices the slots that the worker could take. It takes none while another worker is on the job.
func (in *Step) ceilings(e *evaluation.State) []domain.Money {
	for _, claim := range e.Claims {
		if claim.Worker != in.Lease.Worker {
			return nil
		}
	}
	ceilings := make([]domain.Money, min(in.Room, e.Claimable()))
	for i := range ceilings {
		ceilings[i] = in.Quote(e.Next + i).Ceiling
	}
	return ceilings
}

// conclude gives a finished evaluation's result to its playbook.
func (tx *Tx) conclude(id string, e *evaluation.State) error {
	_, winRate, err := tx.outcomes(tx.ctx, tx.book(e.Plan.Playbook))
	if err != nil {
		return err
	}
	trouble := cmp.Or(e.Stopped, e.Trouble)
	if e.Plan.Compares() {
		test := playbook.Test{Result: e.Compare(), Bill: e.Bill, HeldOut: e.Plan.HeldOut, Trouble: trouble}
		_, err = tx.change(e.Plan.Playbook, playbook.FinishTest{Evaluation: id, Test: test, WinRate: winRate})
		return err
	}
	answers := e.Answers()
	grades := make([]scoring.Grade, len(answers))
	for i, answer := range answers {
		grades[i] = answer.Grade
	}
	_, err = tx.change(e.Plan.Playbook, playbook.FinishCheck{Evaluation: id, Grades: grades, Misses: tx.misses(e.Plan, answers), Trouble: trouble, Bill: e.Bill, WinRate: winRate})
	return err
}

// misses returns the misses that the writer may see, failed hard checks first and then by sample.
func (tx *Tx) misses(plan evaluation.Plan, answers []evaluation.Answer) []playbook.Miss {
	entries := tx.dataset(plan.Dataset).state().Entries
	answers = slices.DeleteFunc(answers, func(a evaluation.Answer) bool {
		return len(a.Faults) == 0 || tx.err != nil || plan.HeldOut && entries[plan.Rounds[a.Slot]-1].Split == dataset.Holdout
	})
	slices.SortFunc(answers, func(a, b evaluation.Answer) int {
		return cmp.Or(len(b.Grade.Missed)-len(a.Grade.Missed), plan.Rounds[a.Slot]-plan.Rounds[b.Slot])
	})
	var misses []playbook.Miss
	for _, answer := range answers[:min(len(answers), maxMissedSamples)] {
		for _, fault := range answer.Faults {
			misses = append(misses, playbook.Miss{Sample: plan.Rounds[answer.Slot], Check: fault.Check, Reason: fault.Reason})
		}
	}
	return misses
}
