package workers

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"pawl/calls"
	"pawl/domain/errand"
	"pawl/domain/model"
	"pawl/handlers"
	"pawl/llm"
)

// runErrand carries a request to a helper as far as it will go.
func (w *Worker) runErrand(s shift, call handlers.Call, id string) error {
	job, err := handlers.OpenErrand.Do(s.stop, w.service, call, new(handlers.JobID(id)))
	if err != nil {
		return err
	}
	state, step := job.State, handlers.ErrandStep{ID: id, Lease: w.lease(), Job: job}
	for number, claim := range state.Claims {
		if !w.abandoned(claim) {
			return errNotYet
		}
		step.Outcomes = append(step.Outcomes, errand.Outcome{Call: number, Bill: claim.Forfeit(), Trouble: model.LostCall})
	}
	err = pump(w, s, job.Profile.Lanes(), func(ended []errand.Outcome, room int) (map[int]model.Claim, bool, error) {
		step.Outcomes, step.Room = append(step.Outcomes, ended...), room
		if state, err = record(s.ctx, w, handlers.AdvanceErrand, call, &step); err != nil {
			return nil, false, err
		}
		step.Outcomes = nil
		return state.Claims, state.Result != nil, nil
	}, func(number int) func() errand.Outcome {
		claimed := state
		return func() errand.Outcome { return w.callHelper(s.ctx, job, claimed, number) }
	})
	if err == nil && len(state.Result.Refused) > 0 {
		w.log.Info("proposals were refused", zap.String("request", id), zap.Strings("reasons", state.Result.Refused))
	}
	return err
}

func (w *Worker) callHelper(ctx context.Context, job handlers.ErrandJob, state *errand.State, number int) errand.Outcome {
	readings := calls.Readings{}
	for group := 0; number == state.Groups && group < state.Groups; group++ {
		if reply := state.Outcomes[group].Reply; reply != nil {
			readings[group], _ = job.Key.Open(reply.Data) // one that does not open counts as unread
		}
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTime)
	defer cancel()
	reply, bill, err := job.Helper.Call(ctx, w.client, job.Profile, number, readings)
	if w.meter.count(forHelper, bill, err); err == nil {
		return errand.Outcome{Call: number, Bill: bill, Reply: handlers.SealValue(job.Key, reply)}
	}
	return errand.Outcome{Call: number, Bill: bill, Trouble: "the model failed: " + err.Error(), Fatal: fatal(err, len(state.Outcomes) == 0)}
}

// fatal reports whether no later call can work either. An endpoint that never answers the very first is most likely not there.
func fatal(err error, first bool) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && (failure.Fatal || first && failure.Code == llm.CodeUnavailable)
}
