package handlers

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/budget"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
	"pawl/eventstore"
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

// EvaluationWait addresses work that may still be running.
type EvaluationWait struct {
	EvaluationRef
	Wait float64 `query:"wait" doc:"Seconds to wait for it to finish; 60 at most"`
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
}, func(tx *Tx, in *EvaluationWait) (Progress, error) {
	e := tx.evaluation(in.ID).state()
	if e.Plan.Playbook != in.Name {
		return Progress{}, domain.NotFound.Errorf("evaluation_not_found", "the playbook has no evaluation with the id %.100q", in.ID)
	}
	e = await(tx.evaluation(in.ID), in.Wait, func(e *evaluation.State) bool { return e.Finished })
	return Progress{Versions: e.Plan.Versions, Answers: e.Slots(), Graded: e.Graded(), Finished: e.Finished, Stopped: e.Stopped, Bill: e.Bill}, nil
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
	// Keys has, for an ordinary test, the key to seal answers under for each sample's Key.
	Keys map[string]dataset.Sealer
	// Token makes what an agent is sent with one answer's case.
	Token func(slot int, claim model.Claim) string
}

// JobID addresses an evaluation or a request to a helper, for a worker that does not know its playbook yet.
type JobID string

// OpenEvaluation reads what an evaluation needs.
var OpenEvaluation = define(Spec{Name: "open_evaluation", Needs: access.Work, Reads: true}, func(tx *Tx, in *JobID) (a Assignment, err error) {
	a.State = tx.evaluation(string(*in)).state()
	plan := a.State.Plan
	var v variants
	var key *eventstore.Key
	if plan.Variants != nil {
		key, err = tx.openJob(*plan.Variants, plan.Sources, &v)
		err = cmp.Or(err, tx.openTried(plan, &v))
	} else if v.Sides, err = contents(tx.playbook(plan.Playbook).state(), plan.Versions); plan.Ordinary() {
		key = tx.key(jobKey(string(*in)))
	}
	if err == nil {
		a.Trial, err = tx.equip(plan, v)
	}
	if err == nil {
		a.Token, err = tx.tokens(string(*in), plan)
	}
	if a.Trouble, err = troubleWith(err); a.Trial == nil || !plan.Ordinary() {
		return a, err
	}
	// An answer to a person's question may repeat it, so it is erased with them.
	a.Keys = map[string]dataset.Sealer{"": key}
	for _, sample := range a.Trial.Samples {
		if a.Keys[sample.Key()] == nil {
			if a.Keys[sample.Key()], err = tx.keyOf(domain.Sealed{Key: sample.Key()}); err != nil {
				return a, err
			}
		}
	}
	return a, nil
})

// Step is a worker's outcomes so far, and how many more calls it has room for.
type Step struct {
	EvaluationRef
	Answers []evaluation.Answer
	Stop    string // a reason to give up
	Lease   Lease
	Room    int
	Trial   *Trial
}

// AdvanceEvaluation records, settles, claims and reserves in one append, and gives the verdict after the last answer.
var AdvanceEvaluation = define(Spec{Name: "advance_evaluation", Needs: access.Work}, func(tx *Tx, in *Step) (*evaluation.State, error) {
	e, ended, purpose := tx.evaluation(in.ID), settlement{}, budget.Improvement
	if plan := e.state().Plan; plan.Ordinary() && plan.Labels == nil {
		purpose = budget.Evaluation
	}
	answers := slices.Clone(in.Answers)
	for i, answer := range answers {
		if claim, open := e.state().Claims[answer.Slot]; open {
			answers[i] = e.state().WithSearches(answer)
			ended.add(claim, answers[i].Bill)
		}
	}
	sessionID := e.state().Plan.Session
	stop := evaluation.Stop{Reason: cmp.Or(tx.sessionStop(in.Name, sessionID, in.ID), in.Stop)}
	if err := cmp.Or(e.do(evaluation.Record(answers), stop, evaluation.PlanRepeats{}), tx.settle(in.Name, purpose, ended)); err != nil {
		return nil, err
	}
	claims, err := tx.claimNext(in.Name, in.Lease, e.state().Claims, e.state().Claimable(), in.Room, func(slot int) domain.Money {
		return in.Trial.Quote(e.state().Slot(slot)).Ceiling
	})
	if domain.IsKind(err, domain.OverBudget) {
		err = e.do(evaluation.Stop{Reason: "the budget ran out: " + err.Error()})
	}
	if err = cmp.Or(err, e.do(evaluation.Claim(claims))); err != nil {
		return nil, err
	}
	if e.state().Finished || !e.state().Complete() {
		return e.state(), tx.sessionMoved(in.Name, sessionID, in.ID, false)
	}
	if err := e.do(evaluation.Finish{}); err != nil {
		return nil, err
	}
	err = tx.conclude(in.ID, e.state()) // which may have it asked again
	return e.state(), err
})

// conclude gives a finished evaluation's result to its session or suite, or to its playbook's autopilot.
func (tx *Tx) conclude(id string, e *evaluation.State) error {
	if e.Plan.Session != "" {
		return tx.sessionMoved(e.Plan.Playbook, e.Plan.Session, id, true)
	}
	if e.Plan.Ordinary() {
		if err := tx.judgeSuite(id, e); err != nil || e.Plan.Suite == "" {
			return err
		}
		return tx.tendGuards(e.Plan.Playbook, "")
	}
	winRate, err := tx.winRate(e.Plan.Playbook)
	if err != nil {
		return err
	}
	trouble := cmp.Or(e.Stopped, e.Trouble)
	if e.Plan.Compares() {
		test := playbook.Test{Result: *e.Result, Bill: e.Bill, HeldOut: e.Plan.HeldOut, Trouble: trouble}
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
