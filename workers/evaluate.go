package workers

import (
	"context"
	"errors"

	"pawl/calls"
	"pawl/domain/evaluation"
	"pawl/handlers"
	"pawl/llm"
	"pawl/projections"
)

// outcome is the attempt at one slot.
type outcome struct {
	slot int
	calls.Attempt
}

// evaluate carries a check or a shadow test as far as it will go. Each turn
// records the answers that have come in and claims as many as there is room for.
func (w *Worker) evaluate(s shift, call handlers.Call, id string) error {
	job, err := handlers.OpenEvaluation.Do(s.stop, w.service, call, new(handlers.EvaluationID(id)))
	if err != nil {
		return err
	}
	plan := job.State.Plan
	step := handlers.Step{Lease: w.lease(), Stop: job.Trouble}
	step.Name, step.ID = plan.Playbook, id
	for slot, claim := range job.State.Claims {
		if !w.abandoned(claim) {
			return errNotYet
		}
		step.Answers = append(step.Answers, evaluation.Answer{Slot: slot, Bill: claim.Forfeit(), Trouble: lostCall})
	}
	lanes := 0
	if job.Trial != nil {
		lanes, step.Quote = job.Trial.Examiners[0].Model.Lanes(), job.Trial.Quote
	}
	lessons, outcomes := new(calls.Lessons), make(chan outcome, lanes)
	book := projections.Book{Workspace: call.Caller.Workspace, Name: plan.Playbook}
	if !plan.Compares() && job.State.Stopped == "" { // a cancelled check must not displace its successor's answers
		lessons = w.lessons.of(book, id)
	}

	for next, underWay := job.State.Next, 0; ; {
		if step.Room = lanes - underWay; s.stop.Err() != nil {
			step.Room = 0
		}
		state, err := record(s.ctx, w, handlers.AdvanceEvaluation, call, &step)
		if err != nil {
			return err
		}
		// Going by the state also picks up a claim whose acknowledgement was lost.
		for ; next < state.Next; next++ {
			if slot := next; state.Claims[slot].Worker == w.id {
				underWay++
				go func() { outcomes <- w.answer(s.ctx, job.Trial, slot) }()
			}
		}
		switch {
		case state.Finished:
			return w.dropUnwanted(s.ctx, call, book, id)
		case underWay == 0:
			return errNotYet
		}
		step.Answers = nil
		for more := true; more; more = len(outcomes) > 0 {
			o := <-outcomes
			if underWay--; !plan.Compares() {
				lessons.Add(o.Attempt)
			}
			step.Answers = append(step.Answers, o.kept(plan))
		}
	}
}

func (w *Worker) answer(ctx context.Context, trial *handlers.Trial, slot int) outcome {
	ctx, cancel := context.WithTimeout(ctx, leaseTime)
	defer cancel()
	examiner, sample := trial.Slot(slot)
	attempt := examiner.Answer(ctx, w.client, sample)
	purpose := forCheck
	if trial.Compares() {
		purpose = forShadowTest
	}
	w.meter.count(purpose, attempt.Bill, attempt.Err)
	return outcome{slot, attempt}
}

// kept is what is stored of an answer. A shadow test keeps only the names of the checks that failed.
func (o outcome) kept(plan evaluation.Plan) evaluation.Answer {
	answer := evaluation.Answer{Slot: o.slot, Grade: o.Grade, Bill: o.Bill, Trouble: o.Undecided, Failed: o.Err != nil}
	if failure, ok := errors.AsType[*llm.Error](o.Err); ok {
		// An endpoint that never answers the very first call is most likely not there.
		answer.Fatal = failure.Fatal || o.slot == 0 && failure.Code == llm.CodeUnavailable
	}
	for _, finding := range o.Findings {
		if finding.Passed {
			continue
		}
		fault := evaluation.Fault{Check: finding.Check}
		if !plan.Compares() {
			fault.Reason = finding.Reason
		}
		answer.Faults = append(answer.Faults, fault)
	}
	return answer
}
