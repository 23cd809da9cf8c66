// Package report holds the result of a comparison as people and programs read
// it, and writes it as text, Markdown, JUnit XML and a single HTML file.
package report

import (
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

// Comparison is a comparison's progress and, once it has finished, its verdict.
type Comparison struct {
	ID       string              `json:"id"`
	Playbook string              `json:"playbook"`
	Question evaluation.Question `json:"question" enum:"verdict,promote,steadiness,baseline"`
	Suite    string              `json:"suite,omitempty"`
	Session  string              `json:"session,omitempty"`
	Versions []int               `json:"versions" doc:"The incumbent and the candidate"`
	Labels   []string            `json:"labels,omitempty" doc:"In a check of suggestions, each side's base and what it carries"`
	Dataset  string              `json:"dataset"`
	Split    *Split              `json:"split,omitempty" doc:"Present if only held-out cases decide"`
	Started  time.Time           `json:"started_at"`
	Grade    string              `json:"grade" doc:"How answers are matched"`
	Checks   []scoring.Check     `json:"checks" doc:"The hard checks that both sides take"`

	Answers      int    `json:"answers" doc:"How many are asked for so far"`
	Graded       int    `json:"graded"`
	Reused       int    `json:"reused,omitempty" doc:"The incumbent's answers that were taken from earlier comparisons"`
	FirstPass    int    `json:"first_pass" doc:"How many answers each side gives before any is asked again"`
	GradedBySide [2]int `json:"graded_by_side" doc:"Of the first pass"`
	Finished     bool   `json:"finished"`
	model.Bill

	*comparison.Result
	Steadiness *comparison.Steadiness `json:"steadiness,omitempty"`
	Summary    string                 `json:"summary,omitempty" doc:"The verdict in plain words"`
	Luck       string                 `json:"luck,omitempty" doc:"Whether it could be luck"`
	Next       string                 `json:"next_step,omitempty"`
	SuiteWould string                 `json:"suite_would_say,omitempty" doc:"In a check on a suite's dataset, what that suite would have said"`
	Trouble    string                 `json:"trouble,omitempty" doc:"What stopped it, or kept answers from being graded"`
	Warnings   []string               `json:"warnings,omitempty"`
	Overruled  int                    `json:"overruled,omitempty" doc:"Grades that people have given"`
	ToReview   int                    `json:"to_review,omitempty" doc:"Cases that wait for a person"`
}

// Split counts the cases of a check by their part in it.
type Split struct {
	HeldOut  int `json:"held_out"`
	Training int `json:"training"`
	Excluded int `json:"excluded" doc:"Held out, but copies of training cases or of evidence"`
}

// Outcome is how a case went on the two sides.
type Outcome string

// The outcomes. With several tries, a case on which the sides passed equally often has Passed if every try did.
const (
	Broken    Outcome = "broken"
	Fixed     Outcome = "fixed"
	Undecided Outcome = "undecided"
	Failed    Outcome = "failed" // on both sides
	Passed    Outcome = "passed" // on both sides
)

// Case is one case of a comparison, with all its answers.
type Case struct {
	Number    int                `json:"number"`
	Input     string             `json:"input"`
	Expected  scoring.Acceptable `json:"expected,omitempty"`
	MustPass  bool               `json:"must_pass,omitempty"`
	Part      string             `json:"part,omitempty" enum:"held_out,training,excluded" doc:"In a check of suggestions, where only held-out cases decide"`
	Outcome   Outcome            `json:"outcome" enum:"broken,fixed,undecided,failed,passed"`
	Confirmed bool               `json:"confirmed,omitempty" doc:"Repeats confirmed the fix or the break"`
	Review    string             `json:"review,omitempty" enum:"confirmed_break,judge_error,referred" doc:"Why it waits for a person"`
	Erased    bool               `json:"erased,omitempty" doc:"It came from the run of a person who has been erased"`
	Incumbent []Answer           `json:"incumbent" doc:"The first pass, and then the repeats"`
	Candidate []Answer           `json:"candidate"`
}

// Answer is one answer, and the grade that counts.
type Answer struct {
	Number    int               `json:"answer" doc:"Names it to a review"`
	Repeat    bool              `json:"repeat,omitempty"`
	Reused    bool              `json:"reused,omitempty"`
	Retrieved bool              `json:"draft_returned,omitempty" doc:"In a retrieval check, a search for it returned the draft"`
	Passed    bool              `json:"passed"`
	Score     *float64          `json:"score" doc:"Null if it is undecided"`
	Trouble   string            `json:"trouble,omitempty" doc:"Why it is undecided"`
	Text      string            `json:"text"`
	ToolCalls []domain.ToolCall `json:"tool_calls,omitempty"`
	Findings  []scoring.Finding `json:"findings,omitempty" doc:"What each scorer and hard check made of it"`
	Overruled *Overrule         `json:"overruled,omitempty"`
}

// Overrule is who graded an answer in the scorers' place.
type Overrule struct {
	By   domain.Actor `json:"by"`
	At   time.Time    `json:"at"`
	Note string       `json:"note,omitempty"`
}

// Report is a finished comparison with its cases, in the order of their numbers.
type Report struct {
	Comparison
	Names [2]string `json:"names" doc:"What to call the incumbent and the candidate, such as their files"`
	Gate  Gate      `json:"gate"`
	Cases []Case    `json:"cases"`
}

// Gate is what the report means for a build: by its verdict, or by a suite's threshold.
type Gate struct {
	Status string `json:"status" enum:"passed,failed,inconclusive"`
	Reason string `json:"reason"`
}
