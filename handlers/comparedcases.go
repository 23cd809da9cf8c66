package handlers

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"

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
		shown := report.Answer{Number: answer.Slot, Retrieved: answer.Overlay, Repeat: answer.Slot >= e.Plan.Slots(), Reused: answer.Reused, Passed: grade.Passed}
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
	cases = cases[:min(len(cases), limit)]
	return cases, tx.readTexts(e, cases, answers)
}

// readUrgent is readCases for the broken cases first, then the fixed, and so on. It skips a count of them.
func (tx *Tx) readUrgent(e *evaluation.State, skip, limit int, wanted func(report.Case) bool) (cases []report.Case, err error) {
	cases, answers := survey(e)
	cases = slices.DeleteFunc(cases, func(c report.Case) bool { return !wanted(c) })
	urgency := func(c report.Case) int {
		changed := c.Outcome == report.Broken || c.Outcome == report.Fixed
		return slices.Index(outcomes, c.Outcome) + map[bool]int{true: -len(outcomes)}[changed && c.Confirmed]
	}
	slices.SortStableFunc(cases, func(a, b report.Case) int { return urgency(a) - urgency(b) })
	cases = cases[min(len(cases), skip):min(len(cases), skip+limit)]
	for from, to := 0, 1; from < len(cases) && err == nil; to++ {
		if to == len(cases) || urgency(cases[to]) != urgency(cases[from]) {
			err, from = tx.readTexts(e, cases[from:to], answers), to
		}
	}
	return cases, err
}

var outcomes = []report.Outcome{report.Broken, report.Fixed, report.Undecided, report.Failed, report.Passed}

// readTexts fills in cases that are in the order of their numbers.
func (tx *Tx) readTexts(e *evaluation.State, cases []report.Case, answers []evaluation.Answer) error {
	if len(cases) == 0 {
		return nil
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
	return err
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
	Urgent  bool           `query:"urgent_first" doc:"Confirmed breaks, confirmed fixes and then the rest by outcome, instead of by number"`
}

// ListComparedCases reads a comparison's answers.
var ListComparedCases = define(Spec{
	Name: "list_compared_cases", Route: "GET /v1/playbooks/{name}/comparisons/{id}/cases", Needs: access.ViewRuns,
	Summary: "List a comparison's cases, with both sides' answers and the reasons for their grades",
}, func(tx *Tx, in *CaseQuery) (Page[report.Case], error) {
	after, badCursor := in.number()
	e, err := tx.comparison(in.EvaluationRef)
	if in.Outcome != "" && !slices.Contains(outcomes, in.Outcome) {
		err = domain.BadField("outcome", "must be broken, fixed, undecided, failed or passed")
	}
	if err = cmp.Or(err, badCursor); err != nil {
		return Page[report.Case]{}, err
	}
	wanted := func(c report.Case) bool { return in.Outcome == "" || c.Outcome == in.Outcome }
	if in.Urgent {
		cases, err := tx.readUrgent(e, min(after, math.MaxInt32), in.size()+1, wanted)
		return pageOf(cases, in.Paging, func(report.Case) string { return strconv.Itoa(after + in.size()) }), err
	}
	cases, err := tx.readCases(e, after, in.size()+1, wanted)
	return pageOf(cases, in.Paging, func(last report.Case) string { return strconv.Itoa(last.Number) }), err
})
