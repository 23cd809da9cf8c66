package handlers

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/formats/report"
	"pawl/projections"
)

// ToReview is a case that waits for a person.
type ToReview struct {
	Playbook   string `json:"playbook"`
	Comparison string `json:"comparison"`
	report.Case
}

// ListReview reads a playbook's review queue.
var ListReview = define(Spec{
	Name: "list_review", Route: "GET /v1/playbooks/{name}/review", Needs: access.ViewRuns,
	Summary: "List the confirmed breaks, judge errors and referred cases that wait for a person",
}, func(tx *Tx, in *PlaybookPage) (Page[ToReview], error) {
	if _, err := tx.existing(in.Name); err != nil {
		return Page[ToReview]{}, err
	}
	return tx.reviewQueue(projections.ReviewFilter{Playbooks: []string{in.Name}}, in.Paging)
})

// DatasetPage asks for part of one of a dataset's lists.
type DatasetPage struct {
	DatasetRef
	Paging
}

// ListDatasetReview reads a dataset's review queue.
var ListDatasetReview = define(Spec{
	Name: "list_dataset_review", Route: "GET /v1/datasets/{name}/review", Needs: access.Read,
	Summary: "List the dataset's cases that wait for a person, in the playbooks whose runs you may view",
}, func(tx *Tx, in *DatasetPage) (Page[ToReview], error) {
	if _, err := tx.existingDataset(in.Name); err != nil {
		return Page[ToReview]{}, err
	}
	return tx.reviewQueue(projections.ReviewFilter{Playbooks: tx.Caller.Among(access.PlaybookKind, access.ViewRuns), Dataset: in.Name}, in.Paging)
})

func (tx *Tx) reviewQueue(filter projections.ReviewFilter, in Paging) (Page[ToReview], error) {
	from, number, _ := strings.Cut(in.After, "/")
	after, badCursor := Paging{After: number}.number()
	filter.Workspace = tx.Caller.Workspace
	ids, err := tx.service.Decisions.ToReview(tx.ctx, filter, from, in.size()+2)
	var items []ToReview
	for i := 0; i < len(ids) && len(items) <= in.size() && err == nil; i++ {
		if ids[i] != from {
			after = 0
		}
		var cases []report.Case
		cases, err = tx.readCases(tx.evaluation(ids[i]).state(), after, in.size()+1, func(c report.Case) bool { return c.Review != "" })
		for _, c := range cases {
			items = append(items, ToReview{tx.evaluation(ids[i]).state().Plan.Playbook, ids[i], c})
		}
	}
	return pageOf(items, in, func(last ToReview) string { return fmt.Sprintf("%s/%d", last.Comparison, last.Number) }), cmp.Or(badCursor, err)
}

// ComparedCase addresses one case of a comparison.
type ComparedCase struct {
	EvaluationRef
	Number int `path:"number" doc:"The case"`
}

// ReferCase sends a case to review.
var ReferCase = define(Spec{
	Name: "refer_case", Route: "POST /v1/playbooks/{name}/comparisons/{id}/cases/{number}/review", Needs: access.Evaluate, Also: withRuns,
	Summary: "Send a case to the review queue, where it waits until a person grades one of its answers",
}, func(tx *Tx, in *ComparedCase) (report.Comparison, error) {
	if _, err := tx.comparison(in.EvaluationRef); err != nil {
		return report.Comparison{}, err
	}
	e := tx.evaluation(in.ID)
	err := e.do(evaluation.Refer(in.Number))
	return tx.summarise(in.ID, e.state()), err
})

// AnswerRef addresses one answer of a comparison.
type AnswerRef struct {
	EvaluationRef
	Answer int `path:"answer"`
}

// AnswerGrade is a person's grade.
type AnswerGrade struct {
	AnswerRef
	Body struct {
		Passed *bool  `json:"passed" doc:"Giving the grade that it already has confirms it"`
		Note   string `json:"note,omitempty"`
	}
}

// OverruleGrade puts a person's grade in place of the scorers'.
var OverruleGrade = define(Spec{
	Name: "overrule_grade", Route: "PUT /v1/playbooks/{name}/comparisons/{id}/answers/{answer}/grade", Needs: access.Evaluate, Also: []access.Permission{access.ViewRuns},
	Summary: "Grade an answer yourself. The comparison and its suite are recomputed; no model is called and no environment moves",
}, func(tx *Tx, in *AnswerGrade) (report.Comparison, error) {
	_, err := tx.comparison(in.EvaluationRef)
	if in.Body.Passed == nil {
		err = cmp.Or[error](err, domain.BadField("passed", "is required"))
	}
	if err = cmp.Or(err, domain.CheckNote("note", in.Body.Note)); err != nil {
		return report.Comparison{}, err
	}
	overrule := evaluation.OverruleGrade{Slot: in.Answer, Passed: in.Body.Passed}
	if in.Body.Note != "" {
		overrule.Note = new(tx.sealer(jobKey(in.ID)).Seal([]byte(in.Body.Note)))
	}
	return tx.revise(in.EvaluationRef, overrule)
})

// WithdrawGrade withdraws a person's grade.
var WithdrawGrade = define(Spec{
	Name: "withdraw_grade", Route: "DELETE /v1/playbooks/{name}/comparisons/{id}/answers/{answer}/grade", Needs: access.Evaluate, Also: []access.Permission{access.ViewRuns},
	Summary: "Withdraw a person's grade, so that the scorers' counts again",
}, func(tx *Tx, in *AnswerRef) (report.Comparison, error) {
	return tx.revise(in.EvaluationRef, evaluation.OverruleGrade{Slot: in.Answer})
})
