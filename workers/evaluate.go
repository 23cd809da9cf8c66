package workers

import (
	"context"

	"pawl/calls"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/handlers"
	"pawl/projections"
)

// outcome is the attempt at one slot, and what is kept of it.
type outcome struct {
	attempt calls.Attempt
	kept    evaluation.Answer
}

// evaluate carries a check or a comparison as far as it will go.
func (w *Worker) evaluate(s shift, call handlers.Call, id string) error {
	job, err := handlers.OpenEvaluation.Do(s.stop, w.service, call, new(handlers.JobID(id)))
	if err != nil {
		return err
	}
	plan := job.State.Plan
	step := handlers.Step{Lease: w.lease(), Stop: job.Trouble, Trial: job.Trial}
	step.Name, step.ID = plan.Playbook, id
	for slot, claim := range job.State.Claims {
		if !w.abandoned(claim) {
			return errNotYet
		}
		step.Answers = append(step.Answers, evaluation.Answer{Slot: slot, Bill: claim.Forfeit(), Trouble: model.LostCall})
	}
	lanes := 0
	for i := 0; job.Trial != nil && i < len(job.Trial.Examiners) && step.Stop == ""; i++ {
		examiner := &job.Trial.Examiners[i]
		disconnect, err := examiner.Connect(s.ctx, w.getenv)
		defer disconnect()
		if lanes = max(lanes, examiner.Lanes()); err != nil {
			step.Stop = err.Error()
		}
	}
	lessons, book := new(calls.Lessons), projections.Book{Workspace: call.Caller.Workspace, Name: plan.Playbook}
	if plan.Checks() && job.State.Stopped == "" { // a cancelled check must not displace its successor's answers
		lessons = w.lessons.of(book, id)
	}

	state := job.State
	err = pump(w, s, lanes, func(ended []outcome, room int) (map[int]model.Claim, bool, error) {
		for _, o := range ended {
			if step.Answers = append(step.Answers, o.kept); plan.Checks() {
				lessons.Add(o.attempt)
			}
		}
		step.Room = room
		if state, err = record(s.ctx, w, handlers.AdvanceEvaluation, call, &step); err != nil {
			return nil, false, err
		}
		step.Answers = nil
		return state.Claims, state.Finished, nil
	}, func(slot int) func() outcome {
		claimed := state
		return func() outcome { return w.answer(s.ctx, job, claimed, slot) }
	})
	if err != nil {
		return err
	}
	return w.dropUnwanted(s.ctx, call, book, id)
}

func (w *Worker) answer(ctx context.Context, job handlers.Assignment, state *evaluation.State, slot int) outcome {
	number, side := state.Slot(slot)
	sample, found := dataset.Find(job.Trial.Samples, number)
	if !found {
		return outcome{kept: evaluation.Answer{Slot: slot, Trouble: "a case has been erased"}}
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTime)
	defer cancel()
	examiner := job.Trial.Examiners[side]
	examiner.Guard, examiner.Probing = state.Guard(), !state.Answered()
	examiner.Token = job.Token(slot, state.Claims[slot])
	attempt := examiner.Answer(ctx, w.client, sample)
	w.meter.count(purposeOf(state.Plan), attempt.Bill, attempt.Err)

	kept := keep(attempt, state, slot)
	if state.Plan.Ordinary() && attempt.LatencyMS > 0 {
		kept.Text = handlers.SealValue(job.Keys[sample.Key()], attempt.Transcript())
	}
	return outcome{attempt, kept}
}

func purposeOf(plan evaluation.Plan) string {
	switch {
	case plan.Ordinary():
		return forComparison
	case plan.Compares():
		return forShadowTest
	}
	return forCheck
}

// keep is what is stored of an answer in the clear. Only a check, whose misses
// go to the writer, keeps more than the names of the checks that failed.
func keep(a calls.Attempt, state *evaluation.State, slot int) evaluation.Answer {
	answer := evaluation.Answer{
		Slot: slot, Grade: a.Grade, Bill: a.Bill, Cost: a.Cost, LatencyMS: a.LatencyMS, Overlay: a.Overlay,
		Trouble: a.Undecided, Failed: a.Err != nil, Fatal: fatal(a.Err, state.Probing()), Unjudged: a.LatencyMS > 0 && !a.Grade.Decided(), Sourceless: a.Sourceless,
	}
	for _, finding := range a.Findings {
		if finding.Passed {
			continue
		}
		fault := evaluation.Fault{Check: finding.Check}
		if state.Plan.Checks() {
			fault.Reason = finding.Reason
		}
		answer.Faults = append(answer.Faults, fault)
	}
	return answer
}
