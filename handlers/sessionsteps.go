package handlers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/errand"
	"pawl/domain/evaluation"
	"pawl/domain/evidence"
	"pawl/domain/model"
	"pawl/domain/session"
	"pawl/domain/suggestion"
)

// headroom is how many times its likely cost a step is priced at, unless it cannot cost that much. In a
// check, it is the first pass, twice that in repeats, and asking once more. The bound in which every
// reply runs to its token limit is some fifty times the likely cost, and no use for setting a budget.
const headroom = 4

// order is paid work that has been priced, and how to start it.
type order struct {
	step    session.Step
	attempt int
	heldOut int
	jobs    []session.Job
	quote   model.Quote
	reads   []string
	hints   []string
	starts  []func() error
}

func (o *order) add(job session.Job, quote model.Quote, start func() error) {
	job.Estimate = min(quote.Ceiling, headroom*quote.Likely)
	o.jobs, o.quote, o.starts = append(o.jobs, job), o.quote.Plus(quote), append(o.starts, start)
}

func (o *order) start() (err error) {
	for _, start := range o.starts {
		err = cmp.Or(err, start())
	}
	return err
}

func (o *order) hold(division dataset.Division) {
	switch o.heldOut = len(division.HeldOut); {
	case division.Missing > 0:
		o.hints = append(o.hints, tooFewHeldOut("the dataset", division).Error())
	case o.heldOut == dataset.MinHeldOut:
		o.hints = append(o.hints, "with exactly five held-out questions, the best possible verdict is promising, which is not proved")
	}
}

func (s sitting) orderErrand(o *order, job session.Job, request errand.Request, helper calls.Helper) error {
	request.Session, request.Dataset = s.ID, s.Pin.Dataset
	request, err := s.tx.priceErrand(request, helper)
	job.ID = s.tx.newID()
	o.add(job, request.Quote, func() error { return s.tx.startErrand(job.ID, request, helper) })
	return err
}

// orderComparison prices a tryout: on a draw's held-out questions or, with none, on every question.
func (s sitting) orderComparison(o *order, job session.Job, t tryout, division *dataset.Division) error {
	request := ComparisonRequest{Fresh: job.Purpose == session.Measure && job.Attempt > 1} // so that noise in the baseline shows
	plan := s.tx.outlineTryout(s.name, s.Pin.Dataset, t, cmp.Or(division, new(dataset.Division)))
	plan.DatasetVersion, plan.Session = s.Pin.DatasetVersion, s.ID
	plan.Rule.Spread /= session.MaxAttempts // each attempt is another chance to be lucky
	if division == nil {
		plan.Question, plan.Aside = evaluation.Baseline, nil
	} else {
		// Training questions decide nothing. Only those that must pass are worth asking, to be warned by.
		request.only, plan.Aside = slices.Clone(division.HeldOut), new(evaluation.Aside)
		for _, training := range division.Training {
			if c := training.Case(); c.MustPass {
				request.only, plan.Aside.Training = append(request.only, c.Number), append(plan.Aside.Training, c.Number)
			}
		}
	}
	start, priced, err := s.tx.priceComparison(plan, t.variants, request)
	quote := s.measured(start.Quote, start.Plan.Slots()-len(start.Reused))
	quote.Ceiling, job.ID = max(quote.Likely, priced.AtMost.Ceiling.Plus(start.Quote.Ceiling)), s.tx.newID()
	o.add(job, quote, func() error { return s.tx.startComparison(job.ID, start, t.variants) })
	return err
}

// measured raises a quote for some answers to what the session's first ones really cost.
func (s sitting) measured(quote model.Quote, answers int) model.Quote {
	if id := s.Job(session.Baseline, 0).ID; id != "" {
		baseline := s.tx.evaluation(id).state()
		quote.Likely = max(quote.Likely, baseline.Bill.Cost/domain.Money(max(1, baseline.Graded()-baseline.Reused))*domain.Money(answers))
	}
	return quote
}

func (s sitting) helperModel() (model.Profile, error) {
	return s.tx.pricedModel(s.tx.writerModel(s.name, s.tx.dataset(s.Pin.Dataset).state().Helper.Model))
}

// orderUnderstanding prices sorting the bad conversations, and asking the playbook every question.
func (s sitting) orderUnderstanding(d *dossier) (*order, error) {
	profile, err := s.helperModel()
	division, failure := s.tx.drawFor(s.Pin, d.seen, s.ID, 1)
	t, _ := s.tryout(0, nil)
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	bad := slices.DeleteFunc(slices.Clone(d.items), func(item evidence.Item) bool { return item.Good })
	classifier := &calls.Classifier{Instructions: s.tx.composed(s.name, t.Sides[0]).Instructions, Evidence: evidence.Gather(bad)}
	classifier.Room = calls.RoomFor(profile, classifier.Instructions)
	o := &order{step: session.Understand, reads: []string{"sorts " + domain.Count(len(bad), "bad conversation")}}
	o.hold(division)
	if err = s.orderErrand(o, session.Job{Purpose: session.Classify}, d.request(errand.Classify, s.name, profile.Name), classifier); err != nil || division.Missing > 0 {
		return o, err
	}
	o.reads = append(o.reads, "puts "+domain.Count(len(division.Training)+len(division.HeldOut)+len(division.Excluded), "test question")+" to the playbook as it is")
	return o, s.orderComparison(o, session.Job{Purpose: session.Baseline}, t, nil)
}

// readyToWrite gathers an attempt's evidence, or says why the attempt cannot be made.
func (s sitting) readyToWrite(attempt int) (dataset.Division, *dossier, error) {
	division, err := s.draw(attempt)
	if err = cmp.Or(err, tooFewHeldOut(s.Pin.Dataset, division)); err != nil {
		if refusal := domain.Refusal(err); division.Missing > 0 {
			refusal.Message += ", and start a new session"
		}
		return division, nil, err
	}
	d, err := s.lessons(division)
	switch {
	case err != nil:
	case count(s.batch(), suggestion.Accepted) > 0:
		err = domain.Conflict.Errorf("batch_applied", "some of its changes are in the draft: undo them first, or finish")
	case !d.teaches():
		err = domain.Conflict.Errorf(session.NothingToLearn, "nothing that this attempt would read still fails")
	}
	return division, d, err
}

func (s sitting) orderChanges(attempt int, note string) (*order, error) {
	division, d, err := s.readyToWrite(attempt)
	profile, unpriced := s.helperModel()
	if err = cmp.Or(err, unpriced, domain.CheckNote("note", note)); err != nil {
		return nil, err
	}
	assistant := s.tx.assistantFor(errand.Improve, s.name, s.book)
	s.tx.avoid(assistant, d, s.name, s.tx.dataset(s.Pin.Dataset).state().Hashes(division.HeldOut))
	s.avoidEarlier(assistant, d, attempt)
	brief(assistant, profile, d, s.tx.dataset(s.Pin.Dataset).state().Helper.Instructions)
	o := &order{step: session.Changes, attempt: attempt, reads: []string{"writes changes from " + domain.Count(len(d.items), "answer")}}
	o.hold(division)
	err = s.orderErrand(o, session.Job{Purpose: session.Write, Attempt: attempt}, d.request(errand.Improve, s.name, profile.Name), assistant)
	// The note is added after pricing, so that writing one does not move the price that was agreed.
	assistant.Steer = cmp.Or(strings.TrimSpace(note), s.noteOf(attempt))
	if assistant.Steer == "" && s.readBefore(d, attempt) {
		o.hints = append(o.hints, "the helper would read nothing that an earlier attempt did not: without a note, expect much the same changes")
	}
	return o, err
}

// noteOf is the note that a person left for an attempt whose writing failed, unless it has been erased since.
func (s sitting) noteOf(attempt int) string {
	var earlier calls.Assistant
	if id := s.Job(session.Write, attempt).ID; id == "" || s.tx.unsealValue(s.tx.errand(id).state().Brief, &earlier) != nil {
		return ""
	}
	return earlier.Steer
}

// readBefore reports whether one earlier attempt's writer was shown all of this evidence.
func (s sitting) readBefore(d *dossier, attempt int) bool {
	return slices.ContainsFunc(s.Attempts[:attempt-1], func(earlier session.Attempt) bool {
		seen := distinct(s.tx.errand(s.Job(session.Write, earlier.Number).ID).state().Seen)
		return len(distinct(slices.Concat(seen, d.seen))) == len(seen)
	})
}

// avoidEarlier tells the writer of earlier attempts. Their edits are left out if they were written
// with the dataset in view, since what trained them may now be held out.
func (s sitting) avoidEarlier(a *calls.Assistant, d *dossier, attempt int) {
	for _, earlier := range s.Attempts[:attempt-1] {
		request := s.tx.errand(s.Job(session.Write, earlier.Number).ID).state()
		changes, erased := s.changes(earlier.Number, earlier.Chosen())
		if request.Tested || erased != nil {
			a.Avoid = append(a.Avoid, fmt.Sprintf("Attempt %d, which you may not see. Look for a cause that is easy to miss.", earlier.Number))
			continue
		}
		for _, c := range changes {
			a.Avoid, d.sources = append(a.Avoid, calls.Gist(c.Change)), append(d.sources, request.Brief.Key)
		}
	}
}

func (s sitting) orderCheck(attempt int) (*order, error) {
	division, err := s.draw(attempt)
	t, failure := s.tryout(attempt, s.Current().Chosen())
	if err = cmp.Or(err, tooFewHeldOut(s.Pin.Dataset, division), failure); err != nil {
		return nil, err
	}
	o := &order{step: session.Check, attempt: attempt}
	o.hold(division)
	o.reads = []string{fmt.Sprintf("tests %s on %s", domain.Count(len(s.Current().Chosen()), "change"), domain.Count(o.heldOut, "held-out question"))}
	job := s.Job(session.Measure, attempt)
	if job.ID == "" {
		return o, s.orderComparison(o, session.Job{Purpose: session.Measure, Attempt: attempt}, t, &division)
	}
	s.orderResumption(o, job)
	return o, nil
}

// orderResumption prices a test that failed by the answers that it still lacks, whatever the failure cost.
func (s sitting) orderResumption(o *order, job session.Job) {
	e := s.tx.evaluation(job.ID)
	was, lacking := e.state(), e.state().Slots()
	for _, answer := range was.Answers() {
		if was.Standing(answer).Decided() {
			lacking--
		}
	}
	share := func(whole domain.Money) domain.Money {
		return whole / domain.Money(max(1, was.Plan.Slots()-was.Reused)) * domain.Money(lacking)
	}
	quote := s.measured(model.Quote{Calls: lacking, Likely: share(was.Quote.Likely)}, lacking)
	quote.Ceiling, job.Ended, job.Spent = max(quote.Likely, headroom*share(was.Quote.Ceiling)), false, was.Bill.Cost
	o.add(job, quote, func() error { return e.do(evaluation.Resume{Retry: true}) })
}

// orderNext prices the step that a person could take now.
func (s sitting) orderNext(note string) (*order, error) {
	switch step, attempt, err := s.Next(); {
	case err != nil:
		return nil, err
	case step == session.Changes:
		return s.orderChanges(attempt, note)
	case step == session.Check:
		return s.orderCheck(attempt)
	}
	d := new(dossier)
	pinned, err := s.pinnedRuns()
	for _, r := range pinned {
		s.tx.addRun(d, r.story, r.Run)
		d.items[len(d.items)-1].Good = r.good
	}
	if err != nil {
		return nil, err
	}
	return s.orderUnderstanding(d)
}

// orderAttribution prices one comparison for each of an attempt's changes, on its base and its questions.
func (s sitting) orderAttribution(number int) (*order, error) {
	attempt, err := s.Attempt(number)
	division, failure := s.draw(number)
	if err = cmp.Or(s.CanExplore(), err, failure); err != nil {
		return nil, err
	}
	if len(attempt.Chosen()) < 2 {
		return nil, domain.Conflict.Errorf("one_change", "the attempt tested a single change, so that one did the work")
	}
	o := &order{step: "attribution", attempt: number, heldOut: len(division.HeldOut)}
	o.reads = []string{fmt.Sprintf("tests each of %s alone on %s", domain.Count(len(attempt.Chosen()), "change"), domain.Count(o.heldOut, "held-out question"))}
	for _, hunk := range attempt.Chosen() {
		t, err := s.tryout(number, []session.Hunk{hunk})
		if err == nil {
			t.labels[1] = fmt.Sprintf("%s + change %d", t.labels[0], hunk.ID)
			err = s.orderComparison(o, session.Job{Purpose: session.Attribution, Attempt: number, Hunk: hunk.ID}, t, &division)
		}
		if err != nil {
			return nil, err
		}
	}
	return o, nil
}
