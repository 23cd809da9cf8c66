package handlers

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/formats/report"
)

// survey returns every case of a comparison by number, with its outcome and its answers, but no text yet.
func survey(e *evaluation.State) ([]report.Case, []evaluation.Answer) {
	answers, waiting, byNumber := e.Answers(), e.Waiting(), map[int]*report.Case{}
	for _, answer := range answers {
		number, side := e.Slot(answer.Slot)
		c := byNumber[number]
		if c == nil {
			_, mustPass := slices.BinarySearch(e.Plan.MustPass, number)
			c = &report.Case{Number: number, MustPass: mustPass, Part: e.Plan.Part(number), Outcome: report.Passed, Review: waiting[number]}
			byNumber[number] = c
		}
		grade := e.Standing(answer)
		shown := report.Answer{Number: answer.Slot, Repeat: answer.Slot >= e.Plan.Slots(), Reused: answer.Reused, Passed: grade.Passed}
		if grade.Decided() {
			score, _ := grade.Score().Float64()
			shown.Score = &score
		} else {
			shown.Trouble = cmp.Or(answer.Trouble, "it was not asked")
		}
		switch {
		case shown.Repeat:
		case !grade.Decided():
			c.Outcome = report.Undecided
		case !grade.Passed && c.Outcome == report.Passed:
			c.Outcome = report.Failed
		}
		list := []*[]report.Answer{&c.Incumbent, &c.Candidate}[side]
		*list = append(*list, shown)
	}
	for _, change := range e.Changes() {
		c := byNumber[change.Case]
		if c.Outcome, c.Confirmed = report.Fixed, change.Confirmed; change.Broken {
			c.Outcome = report.Broken
		}
	}
	cases := make([]report.Case, 0, len(byNumber))
	for _, number := range sortedKeys(byNumber) {
		cases = append(cases, *byNumber[number])
	}
	return cases, answers
}

// readCases returns up to limit of a comparison's wanted cases after a number, with their text.
func (tx *Tx) readCases(e *evaluation.State, after, limit int, wanted func(report.Case) bool) ([]report.Case, error) {
	cases, answers := survey(e)
	cases = slices.DeleteFunc(cases, func(c report.Case) bool { return c.Number <= after || !wanted(c) })
	if cases = cases[:min(len(cases), limit)]; len(cases) == 0 {
		return cases, nil
	}
	span := dataset.Span{Version: e.Plan.DatasetVersion, After: cases[0].Number - 1, Upto: cases[len(cases)-1].Number}
	texts, err := tx.dataset(e.Plan.Dataset).state().Cases(span, tx.unseal)
	for i := 0; i < len(cases) && err == nil; i++ {
		c := &cases[i]
		at, found := slices.BinarySearchFunc(texts, c.Number, func(n dataset.Numbered, number int) int { return n.Number - number })
		if c.Erased = !found; c.Erased {
			continue
		}
		c.Input, c.Expected = texts[at].Input, texts[at].Expected
		for _, side := range [][]report.Answer{c.Incumbent, c.Candidate} {
			for j := range side {
				err = cmp.Or(err, tx.readAnswer(&side[j], answers[side[j].Number].Text, e.Overrules))
			}
		}
	}
	return cases, err
}

func (tx *Tx) readAnswer(answer *report.Answer, sealed *domain.Sealed, overrules map[int]evaluation.Overrule) error {
	if sealed == nil {
		return nil
	}
	var transcript calls.Transcript
	text, err := tx.unseal(*sealed)
	if err == nil {
		err = json.Unmarshal(text, &transcript)
	}
	answer.Text, answer.ToolCalls, answer.Findings = transcript.Text, transcript.ToolCalls, transcript.Findings
	if overrule, overruled := overrules[answer.Number]; overruled {
		if answer.Overruled = (&report.Overrule{By: overrule.By, At: overrule.At}); overrule.Note != nil && err == nil {
			text, err = tx.unseal(*overrule.Note)
			answer.Overruled.Note = string(text)
		}
	}
	if errors.Is(err, domain.ErrErased) {
		return nil
	}
	return err
}

// CaseQuery picks cases of a comparison.
type CaseQuery struct {
	EvaluationRef
	Paging
	Outcome report.Outcome `query:"outcome" enum:"broken,fixed,undecided,failed,passed"`
}

// ListComparedCases reads a comparison's answers.
var ListComparedCases = define(Spec{
	Name: "list_compared_cases", Route: "GET /v1/playbooks/{name}/comparisons/{id}/cases", Needs: access.ViewRuns,
	Summary: "List a comparison's cases, with both sides' answers and the reasons for their grades",
}, func(tx *Tx, in *CaseQuery) (Page[report.Case], error) {
	after, badCursor := in.number()
	e, err := tx.comparison(in.EvaluationRef)
	if !slices.Contains([]report.Outcome{"", report.Broken, report.Fixed, report.Undecided, report.Failed, report.Passed}, in.Outcome) {
		err = domain.BadField("outcome", "must be broken, fixed, undecided, failed or passed")
	}
	if err = cmp.Or(err, badCursor); err != nil {
		return Page[report.Case]{}, err
	}
	cases, err := tx.readCases(e, after, in.size()+1, func(c report.Case) bool { return in.Outcome == "" || c.Outcome == in.Outcome })
	return pageOf(cases, in.Paging, func(last report.Case) string { return strconv.Itoa(last.Number) }), err
})

// ToReview is a case that waits for a person.
type ToReview struct {
	Comparison string `json:"comparison"`
	report.Case
}

// ListReview reads the review queue.
var ListReview = define(Spec{
	Name: "list_review", Route: "GET /v1/playbooks/{name}/review", Needs: access.ViewRuns,
	Summary: "List the confirmed breaks and judge errors that wait for a person",
}, func(tx *Tx, in *PlaybookPage) (Page[ToReview], error) {
	from, number, _ := strings.Cut(in.After, "/")
	after, badCursor := Paging{After: number}.number()
	_, missing := tx.existing(in.Name)
	ids, err := tx.service.Decisions.ToReview(tx.ctx, tx.book(in.Name), from, in.size()+2)
	var items []ToReview
	for i := 0; i < len(ids) && len(items) <= in.size() && err == nil; i++ {
		if ids[i] != from {
			after = 0
		}
		var cases []report.Case
		cases, err = tx.readCases(tx.evaluation(ids[i]).state(), after, in.size()+1, func(c report.Case) bool { return c.Review != "" })
		for _, c := range cases {
			items = append(items, ToReview{ids[i], c})
		}
	}
	return pageOf(items, in.Paging, func(last ToReview) string { return fmt.Sprintf("%s/%d", last.Comparison, last.Number) }), cmp.Or(missing, badCursor, err)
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
