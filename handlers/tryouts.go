package handlers

import (
	"cmp"
	"fmt"
	"slices"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/suite"
	"pawl/formats/report"
	"pawl/projections"
)

// variants is what the two sides of a tryout answer with.
type variants struct {
	Sides     []playbook.Content
	Texts     []resource.Text // skills and context files as only the candidate has them
	SameTexts bool            // the baseline has them too
	Draft     bool            // the baseline is not a version

	passage *triedDraft // what only the candidate is given, or can find
}

// tryout is a comparison of something that is not published, which held-out cases alone decide.
type tryout struct {
	variants
	labels  []string
	base    int
	sources []string // the keys of the text that the candidate came from
	seen    []string // hashes of what its writer read
}

func (t *tryout) cameFrom(tx *Tx, request string) {
	s := tx.errand(request).state()
	t.sources, t.seen = append(t.sources, s.Brief.Key), append(t.seen, s.Seen...)
}

// TryoutRequest asks for something to be tried before it is accepted.
type TryoutRequest struct {
	Dataset   string `json:"dataset,omitempty" doc:"By default, the playbook's samples"`
	Suite     string `json:"suite,omitempty" doc:"Instead, use this suite's dataset, and say what the suite would have said"`
	Tries     int    `json:"tries,omitempty" doc:"Answers to each case on each side; 1 by default"`
	Review    bool   `json:"review,omitempty" doc:"Send its confirmed breaks and judge errors to the review queue"`
	Confirmed bool   `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`
}

// target finds the dataset that a check is to use.
func (tx *Tx) target(name string, s *playbook.State, r TryoutRequest) (request ComparisonRequest, err error) {
	request = ComparisonRequest{Dataset: cmp.Or(r.Dataset, s.Settings.Samples), Question: evaluation.Verdict, Tries: r.Tries, Confirmed: r.Confirmed}
	if r.Suite != "" {
		var saved suite.Suite
		if saved, err = tx.suites(name).state().Find(r.Suite); r.Dataset != "" && r.Dataset != saved.Dataset {
			err = cmp.Or[error](err, domain.BadField("dataset", "cannot be given with a suite, which has its own"))
		}
		request.Dataset, request.Tries = saved.Dataset, cmp.Or(r.Tries, saved.Tries)
	}
	_, missing := tx.existingDataset(request.Dataset)
	return request, cmp.Or(err, request.validate(), tx.mayUse(s, request.Dataset), missing)
}

func tooFewHeldOut(datasetName string, d dataset.Division) error {
	if d.Missing == 0 {
		return nil
	}
	refusal := domain.Conflict.Errorf("missing_holdout", "%d held-out cases are needed to decide, and %s has %d that can be graded and copy no training case or evidence: add about %s",
		dataset.MinHeldOut, datasetName, len(d.HeldOut), domain.Count(d.Missing, "more case"))
	refusal.Details = map[string]int{"held_out": len(d.HeldOut), "missing": d.Missing}
	return refusal
}

// outlineTryout plans a tryout on cases that have been divided.
func (tx *Tx) outlineTryout(name, datasetName string, t tryout, division *dataset.Division) evaluation.Plan {
	plan := tx.outline(name, tx.playbook(name).state(), datasetName, slices.Repeat([]int{t.base}, len(t.Sides)), t.Sides)
	plan.Question = evaluation.Verdict
	plan.Tryout = evaluation.Tryout{Labels: t.labels, Sources: distinct(t.sources), Aside: &evaluation.Aside{Excluded: division.Excluded}, Quiet: true}
	for _, training := range division.Training {
		plan.Aside.Training = append(plan.Aside.Training, training.Case().Number)
	}
	return plan
}

// tryOut prices a check, and starts it if it is confirmed.
func (tx *Tx) tryOut(name string, t tryout, r TryoutRequest) (Priced, error) {
	request, err := tx.target(name, tx.playbook(name).state(), r)
	if err != nil {
		return Priced{}, err
	}
	set := tx.dataset(request.Dataset).state()
	division, err := set.Divide(set.Version, tx.unseal, t.seen, "")
	if err = cmp.Or(err, tooFewHeldOut(request.Dataset, division)); err != nil {
		return Priced{}, err
	}
	plan := tx.outlineTryout(name, request.Dataset, t, &division)
	if plan.Quiet, plan.LikeSuite = !r.Review, r.Suite; r.Suite != "" {
		plan.SuiteAt = tx.suites(name).pending().loaded
	}
	return tx.compare(plan, t.variants, request)
}

// summarise is a comparison as people read it, with what its suite would have said if it only borrowed one.
func (tx *Tx) summarise(id string, e *evaluation.State) report.Comparison {
	c := projections.SummariseComparison(id, e)
	if name := e.Plan.LikeSuite; name != "" && e.Result != nil {
		then := tx.suites(e.Plan.Playbook).at(projections.Moment{Position: &e.Plan.SuiteAt}).State.(*suite.State)
		status, reason := then.Suites[name].Judge(e.Whole())
		would := map[suite.Status]string{suite.Passed: "passed", suite.Failed: "failed", suite.Inconclusive: "been inconclusive"}[status]
		c.SuiteWould = fmt.Sprintf("The suite %s, which counts every case, would have %s. %s", name, would, reason)
	}
	return c
}
