package handlers

import (
	"cmp"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/budget"
	"pawl/domain/errand"
	"pawl/domain/model"
	"pawl/eventstore"
)

func (tx *Tx) errand(id string) instance[errand.State] {
	return open(tx, errand.Machine, tx.Caller.Workspace, id)
}

// errandKind is what differs between the requests that helpers take.
type errandKind struct {
	purpose budget.Purpose
	blank   func() calls.Helper
	// deliver hands a complete request's work to whoever waits for it. The key is nil if there was trouble.
	deliver func(tx *Tx, id string, s *errand.State, key *eventstore.Key) (errand.Finish, error)
}

func kindOf(s *errand.State) errandKind {
	assistant := func() calls.Helper { return new(calls.Assistant) }
	return map[errand.Kind]errandKind{
		errand.Cases:    {budget.Evaluation, func() calls.Helper { return new(calls.Author) }, (*Tx).deliverCases},
		errand.Improve:  {budget.Improvement, assistant, (*Tx).deliverSuggestions},
		errand.Verify:   {budget.Improvement, assistant, (*Tx).deliverSuggestions},
		errand.Revise:   {budget.Improvement, assistant, (*Tx).deliverRevision},
		errand.Classify: {budget.Improvement, func() calls.Helper { return new(calls.Classifier) }, (*Tx).deliverDiagnoses},
		errand.Rehearse: {budget.Evaluation, func() calls.Helper { return new(calls.Rehearsal) }, (*Tx).deliverRehearsal},
		errand.Converse: {budget.Improvement, func() calls.Helper { return briefOf(nil) }, (*Tx).deliverReply},
		errand.Index:    {budget.Improvement, func() calls.Helper { return new(calls.Indexer) }, (*Tx).deliverVectors},
		errand.Draft:    {budget.Improvement, func() calls.Helper { return new(calls.Drafter) }, (*Tx).deliverDraft},
	}[s.Kind]
}

// priceErrand completes a request with its calls and their price, and refuses one that the budgets do not hold.
func (tx *Tx) priceErrand(request errand.Request, helper calls.Helper) (errand.Request, error) {
	profile, err := tx.pricedModel(request.Model)
	if err != nil {
		return request, err
	}
	var needed domain.Money
	request.Model, request.Sources, request.Seen = profile.Name, distinct(request.Sources), distinct(request.Seen)
	request.Groups, request.Writes = helper.Plan()
	request.Quote, needed = total(calls.Quotes(helper, *profile.Price))
	return request, tx.afford(request.Playbook, needed)
}

func (tx *Tx) startErrand(id string, request errand.Request, helper calls.Helper) error {
	request.Brief = *SealValue(tx.sealer(jobKey(id)), helper)
	return tx.errand(id).do(request)
}

// written reads the reply of a request's last call.
func (tx *Tx) written(s *errand.State, into any) error {
	return tx.unsealValue(*s.Outcomes[s.Groups].Reply, into)
}

// ErrandJob is a request as a worker takes it up.
type ErrandJob struct {
	State   *errand.State
	Helper  calls.Helper
	Profile model.Profile
	Quotes  []model.Quote
	Key     *eventstore.Key
	Trouble string // why there is no point in calling the helper
}

// OpenErrand reads what a request needs.
var OpenErrand = define(Spec{Name: "open_errand", Needs: access.Work, Reads: true}, func(tx *Tx, in *JobID) (job ErrandJob, err error) {
	job.State = tx.errand(string(*in)).state()
	job.Helper = kindOf(job.State).blank()
	if job.Key, err = tx.openJob(job.State.Brief, job.State.Sources, job.Helper); err == nil {
		job.Profile, err = tx.pricedModel(job.State.Model)
	}
	if rehearsal, ok := job.Helper.(*calls.Rehearsal); ok && err == nil {
		err = tx.equipRehearsal(job.State.Playbook, rehearsal)
	}
	if err == nil {
		job.Quotes = calls.Quotes(job.Helper, *job.Profile.Price)
	}
	job.Trouble, err = troubleWith(err)
	return job, err
})

// ErrandStep is a worker's outcomes so far, and how many more calls it has room for.
type ErrandStep struct {
	ID       string
	Outcomes []errand.Outcome
	Lease    Lease
	Room     int
	Job      ErrandJob
}

// AdvanceErrand records, settles, claims and reserves in one append, and delivers the work after the last call.
var AdvanceErrand = define(Spec{Name: "advance_errand", Needs: access.Work}, func(tx *Tx, in *ErrandStep) (*errand.State, error) {
	job, ended := tx.errand(in.ID), settlement{}
	kind, name, sessionID := kindOf(job.state()), job.state().Playbook, job.state().Session
	tx.about = name
	for _, outcome := range in.Outcomes {
		if claim, open := job.state().Claims[outcome.Call]; open {
			ended.add(claim, outcome.Bill)
		}
	}
	key, err := tx.keyOf(job.state().Brief)
	erased, err := troubleWith(err)
	stop := errand.Stop{Reason: cmp.Or(erased, tx.sessionStop(name, sessionID, in.ID), in.Job.Trouble)}
	if err = cmp.Or(err, job.do(errand.Record(in.Outcomes), stop), tx.settle(name, kind.purpose, ended)); err != nil {
		return nil, err
	}
	claims, err := tx.claimNext(name, in.Lease, job.state().Claims, job.state().Claimable(), in.Room, func(call int) domain.Money { return in.Job.Quotes[call].Ceiling })
	if domain.IsKind(err, domain.OverBudget) {
		err = job.do(errand.Stop{Reason: "the budget ran out: " + err.Error()})
	}
	if err = cmp.Or(err, job.do(errand.Claim(claims))); err != nil || job.state().Result != nil || !job.state().Complete() {
		return job.state(), cmp.Or(err, tx.sessionMoved(name, sessionID, in.ID, false))
	}
	trouble := job.state().Trouble()
	if trouble != "" {
		key = nil
	}
	finish, err := kind.deliver(tx, in.ID, job.state(), key)
	finish.Trouble = cmp.Or(trouble, finish.Trouble)
	if err = cmp.Or(err, job.do(finish)); err != nil {
		return nil, err
	}
	return job.state(), tx.sessionMoved(name, sessionID, in.ID, true)
})
