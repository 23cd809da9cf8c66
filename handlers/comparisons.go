package handlers

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/comparison"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
	"pawl/formats/report"
)

// maxAnswers bounds a first pass: the largest import, two tries, two sides.
const maxAnswers = 400_000

// ComparisonRequest asks for two versions to answer a whole dataset.
type ComparisonRequest struct {
	Dataset   string              `json:"dataset,omitempty" doc:"By default, the playbook's samples"`
	Incumbent int                 `json:"incumbent,omitempty" doc:"By default the live version or, if that is the candidate, its parent"`
	Candidate int                 `json:"candidate,omitempty" doc:"By default, the newest version"`
	Question  evaluation.Question `json:"question,omitempty" enum:"verdict,promote,steadiness" doc:"verdict by default. Steadiness asks the candidate everything twice"`
	Tries     int                 `json:"tries,omitempty" doc:"Answers to each case on each side; 1 by default"`
	Grade     scoring.Mode        `json:"grade,omitempty" enum:"auto,equals,contains,judge" doc:"By default, the dataset's"`
	Agent     string              `json:"agent,omitempty" doc:"A registered agent to answer; by default, the playbook's"`
	Fresh     bool                `json:"fresh,omitempty" doc:"Reuse none of the incumbent's answers of the last 24 hours"`
	Confirmed bool                `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`

	only []int // the cases to ask; nil for all
}

// Priced is what a comparison reads and costs.
type Priced struct {
	ID       string      `json:"id,omitempty"`
	Playbook string      `json:"playbook"`
	Versions []int       `json:"versions"`
	Labels   []string    `json:"labels,omitempty" doc:"In a check of suggestions, each side's base and what it carries"`
	Dataset  string      `json:"dataset"`
	Cases    int         `json:"cases"`
	Reused   int         `json:"reused,omitempty" doc:"Answers that are not paid for again"`
	Grade    string      `json:"grade" doc:"How answers are matched"`
	Quote    model.Quote `json:"quote" doc:"Of the first pass"`
	AtMost   model.Quote `json:"at_most" doc:"With every repeat that the differences could take"`
	Price    string      `json:"price" doc:"All of this in words"`
	Hints    []string    `json:"hints,omitempty"`
}

// fingerprint stands for all that shapes one side's graded answer to a case.
func (tx *Tx) fingerprint(plan evaluation.Plan, sides []playbook.Content, side int) string {
	profile := func(name string) any {
		p := tx.profiles()[cmp.Or(name, model.Default)]
		return []any{p.BaseURL, p.Model, p.Price}
	}
	modelOf := func(side int) string { return tx.composedOn(plan.Playbook, plan.HouseVersion, sides[side]).Model }
	return digest(plan.Playbook, plan.Versions[side], plan.HouseVersion, plan.Bound[side], plan.Dataset, plan.Mode, plan.Guard, plan.Agent,
		profile(modelOf(side)), profile(cmp.Or(plan.Judge, modelOf(0))))
}

func digest(parts ...any) string {
	text, _ := json.Marshal(parts) // they are all stored as JSON elsewhere
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// compare prices an outlined comparison, and starts it if it is confirmed. If it fails, it has gathered nothing.
func (tx *Tx) compare(plan evaluation.Plan, v variants, request ComparisonRequest) (Priced, error) {
	start, priced, err := tx.priceComparison(plan, v, request)
	if err != nil || !request.Confirmed {
		return priced, cmp.Or(err, unconfirmed(priced, "%s", priced.Price))
	}
	priced.ID = tx.newID()
	return priced, tx.startComparison(priced.ID, start, v)
}

func (tx *Tx) startComparison(id string, start evaluation.Start, v variants) error {
	if start.Plan.Labels != nil {
		start.Plan.Variants = SealValue(tx.sealer(jobKey(id)), v)
		start.Plan.Draft = tx.sealDraft(id, v.passage)
	}
	return tx.evaluation(id).do(start)
}

func (tx *Tx) priceComparison(plan evaluation.Plan, v variants, request ComparisonRequest) (start evaluation.Start, _ Priced, _ error) {
	// Nobody knows when an agent has changed, and a draft has no number to be known by.
	if plan.Agent == "" && plan.Question != evaluation.Steadiness && !v.Draft {
		plan.Baseline = tx.fingerprint(plan, v.Sides, 0)
	}
	t, err := tx.equip(plan, v)
	if err != nil {
		return start, Priced{}, err
	}
	tries := cmp.Or(request.Tries, 1)
	if 2*tries*len(t.Samples) > maxAnswers {
		return start, Priced{}, domain.TooLarge.Errorf("too_large", "that is %d answers, and a comparison may ask for %d: use fewer tries", 2*tries*len(t.Samples), maxAnswers)
	}
	if only := distinct(request.only); len(only) > 0 {
		t.Samples = slices.DeleteFunc(t.Samples, func(s dataset.Sample) bool {
			_, asked := slices.BinarySearch(only, s.Number())
			return !asked
		})
	}
	t.deal(tries)
	if start.Plan = t.Plan; !request.Fresh && t.Baseline != "" {
		start.Reused = tx.reusable(t.Plan)
	}
	start.Quote, err = tx.price(t, 0, start.Reused...)
	return start, quoted(t, start), err
}

func (tx *Tx) reusable(plan evaluation.Plan) []evaluation.Answer {
	ids, err := tx.service.Decisions.OnBaseline(tx.ctx, tx.Caller.Workspace, plan.Baseline, tx.env.Now.Add(-evaluation.MaxReuseAge))
	tx.err = cmp.Or(tx.err, err)
	var earlier []*evaluation.State
	for _, id := range ids {
		earlier = append(earlier, tx.evaluation(id).state())
	}
	return evaluation.Reusable(plan, earlier, tx.env.Now)
}

func quoted(t *Trial, start evaluation.Start) Priced {
	p := Priced{Playbook: t.Playbook, Versions: t.Versions, Labels: t.Labels, Dataset: t.Dataset, Cases: len(t.Samples), Reused: len(start.Reused), Grade: t.Mode.Describe(), Quote: start.Quote, AtMost: start.Quote, Hints: t.hints()}
	p.Price = fmt.Sprintf("%s take up to %s, for about %s", domain.Count(p.Cases, "case"), domain.Count(p.Quote.Calls, "call"), p.Quote.Likely)
	if t.Question == evaluation.Verdict {
		var dearest model.Quote
		for _, sample := range t.Samples {
			pair := t.Quote(sample.Number(), 0).Plus(t.Quote(sample.Number(), 1))
			dearest = model.Quote{Calls: max(dearest.Calls, pair.Calls), Likely: max(dearest.Likely, pair.Likely), Ceiling: max(dearest.Ceiling, pair.Ceiling)}
		}
		for range 2 * len(t.Rounds) {
			p.AtMost = p.AtMost.Plus(dearest)
		}
		p.Price += ", and asking the differences again can add twice as many"
	}
	if p.Price += fmt.Sprintf("; %s at the very most", p.AtMost.Ceiling); t.Agent != "" {
		p.Price += ", beside what your agent costs"
	}
	return p
}

func (r ComparisonRequest) validate() error {
	switch {
	case r.Dataset == "":
		return domain.BadField("dataset", "is required, since the playbook names no samples")
	case !slices.Contains([]evaluation.Question{evaluation.Verdict, evaluation.Promote, evaluation.Steadiness}, r.Question):
		return domain.BadField("question", "must be verdict, promote or steadiness")
	case r.Tries < 0 || r.Tries > comparison.MaxTries || r.Tries > 1 && r.Question == evaluation.Steadiness:
		return domain.BadField("tries", "must be from 1 to %d, and 1 for steadiness", comparison.MaxTries)
	case r.Grade != "" && !slices.Contains(scoring.Modes, r.Grade):
		return domain.BadField("grade", "must be auto, equals, contains or judge")
	}
	return nil
}

// StartComparison compares two versions. It moves nothing, whatever it finds.
var StartComparison = define(Spec{
	Name: "start_comparison", Route: "POST /v1/playbooks/{name}/comparisons", Needs: access.Evaluate, Status: 202,
	Summary: "Have two versions answer every case of a dataset, for a verdict",
}, func(tx *Tx, in *PlaybookWith[ComparisonRequest]) (Priced, error) {
	state, err := tx.existing(in.Name)
	if err != nil {
		return Priced{}, err
	}
	r := in.Body
	r.Dataset, r.Question = cmp.Or(r.Dataset, state.Settings.Samples), cmp.Or(r.Question, evaluation.Verdict)
	candidate, err := state.Version(cmp.Or(r.Candidate, len(state.Versions)))
	if err = cmp.Or(err, r.validate(), tx.mayUse(state, r.Dataset)); err != nil {
		return Priced{}, err
	}
	versions := []int{cmp.Or(r.Incumbent, state.Live()), candidate.Number}
	if r.Question == evaluation.Steadiness {
		versions[0] = candidate.Number
	} else if r.Incumbent == 0 && candidate.Number == state.Live() {
		versions[0] = cmp.Or(candidate.Parent, candidate.Number)
	}
	sides, err := contents(state, versions)
	if err != nil {
		return Priced{}, err
	}
	plan := tx.outline(in.Name, state, r.Dataset, versions, sides)
	plan.Question, plan.Mode, plan.Agent = r.Question, cmp.Or(r.Grade, plan.Mode), cmp.Or(r.Agent, plan.Agent)
	return tx.compare(plan, variants{Sides: sides}, r)
})

// comparison returns one of a playbook's ordinary tests, or a refusal.
func (tx *Tx) comparison(ref EvaluationRef) (*evaluation.State, error) {
	if e := tx.evaluation(ref.ID).state(); e.Plan.Playbook == ref.Name && e.Plan.Ordinary() {
		return e, nil
	}
	return nil, domain.NotFound.Errorf("comparison_not_found", "the playbook has no comparison with the id %.100q", ref.ID)
}

// revise gives a comparison a command, and its suite the result, in one step. It moves no environment.
func (tx *Tx) revise(ref EvaluationRef, command domain.Command[evaluation.State]) (report.Comparison, error) {
	if _, err := tx.comparison(ref); err != nil {
		return report.Comparison{}, err
	}
	e := tx.evaluation(ref.ID)
	if err := e.do(command); err != nil {
		return report.Comparison{}, err
	}
	return tx.summarise(ref.ID, e.state()), cmp.Or(tx.judgeSuite(ref.ID, e.state()), tx.regraded(ref.ID, e.state().Plan))
}

// GetComparison reads a comparison.
var GetComparison = define(Spec{
	Name: "get_comparison", Route: "GET /v1/playbooks/{name}/comparisons/{id}", Needs: access.Read,
	Summary: "Read a comparison's progress and, once it has finished, its verdict",
}, func(tx *Tx, in *EvaluationWait) (report.Comparison, error) {
	if _, err := tx.comparison(in.EvaluationRef); err != nil {
		return report.Comparison{}, err
	}
	e := await(tx.evaluation(in.ID), in.Wait, func(e *evaluation.State) bool { return e.Finished })
	return tx.summarise(in.ID, e), nil
})

// ListComparisons lists a playbook's comparisons.
var ListComparisons = define(Spec{
	Name: "list_comparisons", Route: "GET /v1/playbooks/{name}/comparisons", Needs: access.Read,
	Summary: "List a playbook's comparisons, newest first",
}, func(tx *Tx, in *PlaybookPage) (Page[report.Comparison], error) {
	_, missing := tx.existing(in.Name)
	items, err := tx.service.Decisions.Comparisons(tx.ctx, tx.book(in.Name), in.After, in.size()+1)
	return pageOf(items, in.Paging, func(last report.Comparison) string { return last.ID }), cmp.Or(missing, err)
})

// CancelComparison stops a comparison.
var CancelComparison = define(Spec{
	Name: "cancel_comparison", Route: "POST /v1/playbooks/{name}/comparisons/{id}/cancel", Needs: access.Evaluate,
	Summary: "Stop a comparison. Its finished answers are kept, and it can be resumed",
}, func(tx *Tx, in *EvaluationRef) (report.Comparison, error) {
	return tx.revise(*in, evaluation.Stop{Reason: "it was cancelled"})
})

// Resumption asks for a comparison to go on.
type Resumption struct {
	EvaluationRef
	Body evaluation.Resume
}

// ResumeComparison goes on with a comparison.
var ResumeComparison = define(Spec{
	Name: "resume_comparison", Route: "POST /v1/playbooks/{name}/comparisons/{id}/resume", Needs: access.Evaluate, BodyOptional: true,
	Summary: "Go on with a stopped comparison, and ask its undecided answers again, without paying again for finished ones",
}, func(tx *Tx, in *Resumption) (report.Comparison, error) {
	if e, missing := tx.comparison(in.EvaluationRef); missing == nil {
		if err := tx.mayUseChosen(e.Plan.Dataset); err != nil {
			return report.Comparison{}, err
		}
	}
	if e, none := tx.comparison(in.EvaluationRef); none == nil && e.Plan.Session != "" {
		return report.Comparison{}, domain.Conflict.Errorf("session_pays", "this comparison is part of the session %s, and goes on only by retrying its step", e.Plan.Session)
	}
	return tx.revise(in.EvaluationRef, in.Body)
})
