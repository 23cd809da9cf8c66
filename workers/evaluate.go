package workers

import (
	"context"
	"encoding/json"
	"errors"

	"pawl/calls"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/handlers"
	"pawl/llm"
	"pawl/projections"
)

// outcome is the attempt at one slot, and what is kept of it.
type outcome struct {
	attempt calls.Attempt
	kept    evaluation.Answer
}

// evaluate carries a check or a comparison as far as it will go. Each turn
// records the answers that have come in and claims as many as there is room for.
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
		step.Answers = append(step.Answers, evaluation.Answer{Slot: slot, Bill: claim.Forfeit(), Trouble: lostCall})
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
	if !plan.Compares() && job.State.Stopped == "" { // a cancelled check must not displace its successor's answers
		lessons = w.lessons.of(book, id)
	}

	for underWay, outcomes := map[int]bool{}, make(chan outcome, lanes); ; {
		if step.Room = lanes - len(underWay); s.stop.Err() != nil {
			step.Room = 0
		}
		state, err := record(s.ctx, w, handlers.AdvanceEvaluation, call, &step)
		if err != nil {
			return err
		}
		// Going by the state also picks up a claim whose acknowledgement was lost.
		for slot, claim := range state.Claims {
			if claim.Worker == w.id && !underWay[slot] {
				underWay[slot] = true
				go func() { outcomes <- w.answer(s.ctx, job, state, slot) }()
			}
		}
		switch {
		case len(underWay) > 0:
		case state.Finished:
			return w.dropUnwanted(s.ctx, call, book, id)
		default:
			return errNotYet
		}
		step.Answers = nil
		for more := true; more; more = len(outcomes) > 0 {
			o := <-outcomes
			if delete(underWay, o.kept.Slot); !plan.Compares() {
				lessons.Add(o.attempt)
			}
			step.Answers = append(step.Answers, o.kept)
		}
	}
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
	attempt := examiner.Answer(ctx, w.client, sample)
	w.meter.count(purposeOf(state.Plan), attempt.Bill, attempt.Err)

	kept := keep(attempt, state, slot)
	if state.Plan.Ordinary() && attempt.LatencyMS > 0 {
		transcript, _ := json.Marshal(attempt.Transcript()) // its JSON has been read from a reply
		kept.Text = new(job.Keys[sample.Key()].Seal(transcript))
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
		Slot: slot, Grade: a.Grade, Bill: a.Bill, Cost: a.Cost, LatencyMS: a.LatencyMS,
		Trouble: a.Undecided, Failed: a.Err != nil, Unjudged: a.LatencyMS > 0 && !a.Grade.Decided(), Sourceless: a.Sourceless,
	}
	if failure, ok := errors.AsType[*llm.Error](a.Err); ok {
		// An endpoint that never answers the very first call is most likely not there.
		answer.Fatal = failure.Fatal || state.Probing() && failure.Code == llm.CodeUnavailable
	}
	for _, finding := range a.Findings {
		if finding.Passed {
			continue
		}
		fault := evaluation.Fault{Check: finding.Check}
		if !state.Plan.Compares() {
			fault.Reason = finding.Reason
		}
		answer.Faults = append(answer.Faults, fault)
	}
	return answer
}
