package handlers

import (
	"cmp"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/projections"
)

// startCheck begins a check of the live version, or joins the one under way.
func (tx *Tx) startCheck(name string) (Check, error) {
	state, err := tx.existing(name)
	if err != nil {
		return Check{}, err
	}
	if err := state.CanCheck(); err != nil {
		return Check{}, err
	}
	if state.Checking != nil {
		return Check{Evaluation: state.Checking.Evaluation, Running: true}, nil
	}
	trial, err := tx.plan(name, state, nil)
	if err != nil {
		return Check{}, err
	}
	quote, err := tx.price(trial, 0)
	if err != nil {
		return Check{}, err
	}
	id := tx.newID()
	if _, err := tx.change(name, playbook.StartCheck{Evaluation: id}); err != nil {
		return Check{}, err
	}
	return Check{Evaluation: id, Running: true, Quote: quote}, tx.evaluation(id).do(evaluation.Start{Plan: trial.Plan, Quote: quote})
}

// CheckRequest asks for a check.
type CheckRequest struct {
	PlaybookRef
	Wait *int `query:"wait" doc:"Seconds to wait for the finding: 10 by default, 60 at most"`
	Body struct {
		Confirmed bool `json:"confirmed,omitempty" doc:"Not needed: turning autopilot on was the consent"`
	}
}

// Check is a check, which may still be running.
type Check struct {
	Evaluation string      `json:"evaluation"`
	Running    bool        `json:"running"`
	Quote      model.Quote `json:"quote,omitzero" doc:"The price of the sample answers; absent if a check was already under way"`
	*playbook.Finding
}

// CheckNow runs the autopilot check.
var CheckNow = define(Spec{
	Name: "check_playbook", Route: "POST /v1/playbooks/{name}/check", Needs: access.Evaluate, BodyOptional: true,
	Summary: "Run the autopilot check now. If it finds the playbook weak, a candidate is written and tested",
}, func(tx *Tx, in *CheckRequest) (Check, error) {
	if err := tx.mayUseSamples(in.Name); err != nil {
		return Check{}, err
	}
	return tx.startCheck(in.Name)
}).then(func(tx *Tx, in *CheckRequest, check Check) (Check, error) {
	if tx.DryRun {
		return check, nil
	}
	over := func(s *playbook.State) bool { return s.Checking == nil || s.Checking.Evaluation != check.Evaluation }
	state := await(tx.playbook(in.Name), float64(*cmp.Or(in.Wait, new(10))), over)
	if check.Running = !over(state); state.LastCheck != nil && state.LastCheck.Evaluation == check.Evaluation {
		check.Finding = state.LastCheck
	}
	if f := check.Finding; f != nil && f.Health == playbook.Inconclusive && f.Samples == nil {
		return check, domain.Upstream.Errorf("model_failed", "no sample answer could be graded: %s", f.Trouble)
	}
	return check, nil
})

// lasting reports whether an error is a refusal that trying again soon would not change.
func lasting(err error) bool {
	return domain.Refusal(err) != nil && !domain.IsKind(err, domain.Unavailable)
}

// StartDueCheck begins the scheduled check. One that cannot start is recorded with the reason.
var StartDueCheck = define(Spec{Name: "start_due_check", Needs: access.Work}, func(tx *Tx, in *PlaybookRef) (Nothing, error) {
	if at, scheduled := tx.playbook(in.Name).state().NextCheck(); !scheduled || at.After(tx.env.Now) {
		return Nothing{}, nil
	}
	_, err := tx.startCheck(in.Name)
	if lasting(err) {
		_, err = tx.change(in.Name, playbook.FinishCheck{Trouble: err.Error()})
	}
	return Nothing{}, err
})

// Votes is the count of a watched version's outcomes so far.
type Votes struct {
	PlaybookRef
	Watch playbook.Watch
	Count projections.Count
}

// WatchVersion brings a count up to date, and gives the verdict on the live version if it is time for one.
var WatchVersion = define(Spec{Name: "watch_version", Needs: access.Work}, func(tx *Tx, in *Votes) (Votes, error) {
	votes, watch := *in, tx.playbook(in.Name).state().Watch
	if watch == nil {
		return Votes{}, nil
	}
	if !watch.Same(votes.Watch) {
		votes.Watch, votes.Count = *watch, projections.Count{}
	}
	if !tx.env.Now.Before(watch.Until) {
		if err := tx.service.syncRuns(tx.ctx); err != nil {
			return votes, err
		}
	}
	var err error
	if votes.Count, err = tx.service.Runs.CountVotes(tx.ctx, tx.book(in.Name), watch.Version, watch.From, votes.Count, watch.Alarmed); err != nil {
		return votes, err
	}
	_, err = tx.change(in.Name, playbook.Observe{Watch: *watch, Outcomes: votes.Count.Record})
	return votes, err
})
