package projections

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/evaluation"
	"pawl/domain/scoring"
	"pawl/formats/report"
)

const comparisonsSchema = `
CREATE TABLE comparisons (
	workspace TEXT NOT NULL, id TEXT NOT NULL, playbook TEXT NOT NULL,
	started INTEGER NOT NULL, baseline TEXT NOT NULL, to_review INTEGER NOT NULL, summary TEXT NOT NULL, UNIQUE (workspace, id));
CREATE INDEX comparisons_by_playbook ON comparisons (workspace, playbook, started, id);
CREATE INDEX comparisons_by_baseline ON comparisons (workspace, baseline, started);
CREATE INDEX comparisons_to_review ON comparisons (workspace, id, playbook) WHERE to_review;
`

// A mean value under this on both sides more likely means the wrong way of grading than two bad texts.
const nearZero = 0.05

// SummariseComparison returns a comparison as people read it.
func SummariseComparison(id string, e *evaluation.State) report.Comparison {
	plan := e.Plan
	c := report.Comparison{
		ID: id, Playbook: plan.Playbook, Question: plan.Question, Suite: plan.Suite, Session: plan.Session, Versions: plan.Versions, Labels: plan.Labels, Dataset: plan.Dataset, Started: e.Started,
		Grade: plan.Mode.Describe(), Checks: append([]scoring.Check{}, e.Guard().Checks...),
		FirstPass: len(plan.Rounds), GradedBySide: e.GradedBySide(),
		Answers: e.Slots(), Graded: e.Graded(), Reused: e.Reused, Finished: e.Finished, Bill: e.Bill,
		Result: e.Result, Steadiness: e.Steadiness, Overruled: len(e.Overrules), ToReview: e.ToReview, Trouble: e.Stopped,
	}
	if plan.Aside != nil {
		c.Split = &report.Split{HeldOut: plan.DecidingCases(), Training: len(plan.Aside.Training), Excluded: len(plan.Aside.Excluded)}
	}
	warn := func(when bool, format string, args ...any) {
		if when {
			c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(plan.LeftOut > 0, "Left out, with nothing to grade an answer by: %s.", domain.Count(plan.LeftOut, "case"))
	warn(len(c.Checks) < len(plan.Guard.Checks), "The agent reports no sources, so claim_source is off on both sides.")
	warn(e.BrokenAside > 0, "Broken, though they do not decide the verdict: %s.", domain.Count(e.BrokenAside, "training or excluded case"))
	warn(plan.Draft != nil && plan.Draft.Mode == evaluation.Injection, "The draft was given as context, so this assumes that search will find it.")
	if side := e.Baseline; side != nil {
		c.Summary = fmt.Sprintf("The playbook as it is passes %s of %s.", domain.Percent(side.PassRate), domain.Count(side.Answers, "answer"))
	}
	r := e.Result
	if r == nil {
		return c
	}
	if r.Undecided > 0 {
		c.Trouble = cmp.Or(e.Stopped, e.Trouble)
	}
	warn(r.Undecided > 0, "Could not be graded, and count for neither side: %s.", domain.Count(r.Undecided, "answer"))
	warn(r.Candidate.Answers > 0 && max(r.Incumbent.Value, r.Candidate.Value) < nearZero,
		"Both sides score near zero. Check that the grading fits the answers: it is %s, and contains and judge are the most forgiving.", plan.Mode)
	c.Summary, c.Luck, c.Next = r.Sentence(), r.Luck(), r.Advice()
	if e.Void {
		c.Result = new(*r)
		c.Verdict, c.Summary, c.Luck, c.Next = comparison.Inconclusive, "There is no verdict, because the draft has changed since it was checked.", "", "Check the draft again as it now stands."
	}
	if s := e.Steadiness; s != nil && s.Asked > 0 {
		c.Summary, c.Luck, c.Next = fmt.Sprintf("Asked twice, %d of %s went both ways.", s.Varied, domain.Count(s.Asked, "case")), "", "It is steady enough to compare with one try."
		if warn(s.Unsteady, "This version is unsteady, so a single answer says little about it."); s.Unsteady {
			c.Next = "Lower its temperature, make the instructions more exact, or compare with more tries."
		}
	}
	return c
}

func projectComparison(b *batch, stream domain.Stream, state any) {
	if s, ok := state.(*evaluation.State); ok && s.Plan.Ordinary() {
		summary, _ := json.Marshal(SummariseComparison(stream.ID, s))
		b.exec("INSERT INTO comparisons VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET to_review = ?6, summary = ?7",
			stream.Workspace, stream.ID, s.Plan.Playbook, s.Started.UnixNano(), s.Plan.Baseline, s.ToReview, string(summary))
	}
}

// Comparisons lists a playbook's comparisons that started before another, newest first.
func (d *Decisions) Comparisons(ctx context.Context, book Book, before string, limit int) ([]report.Comparison, error) {
	return collect(ctx, d.db, func(c *report.Comparison) []any { return []any{decoded{c}} }, `
		SELECT summary FROM comparisons WHERE workspace = ?1 AND playbook = ?2
		AND (?3 = '' OR (started, id) < (SELECT started, id FROM comparisons WHERE workspace = ?1 AND id = ?3))
		ORDER BY started DESC, id DESC LIMIT ?4`, book.Workspace, book.Name, before, limit)
}

// OnBaseline lists the first few comparisons on a baseline since a time. Those are the ones that paid for their answers.
func (d *Decisions) OnBaseline(ctx context.Context, workspace, baseline string, since time.Time) ([]string, error) {
	return collect(ctx, d.db, only[string], "SELECT id FROM comparisons WHERE workspace = ? AND baseline = ? AND started >= ? ORDER BY started LIMIT 8", workspace, baseline, since.UnixNano())
}

// ReviewFilter picks comparisons that have cases waiting for a person.
type ReviewFilter struct {
	Workspace string
	Playbooks []string // nil for all
	Dataset   string   // empty for all
}

// ToReview lists such comparisons, by id from one on.
func (d *Decisions) ToReview(ctx context.Context, filter ReviewFilter, from string, limit int) ([]string, error) {
	return collect(ctx, d.db, only[string], `SELECT id FROM comparisons INDEXED BY comparisons_to_review WHERE workspace = ?1 AND to_review AND id >= ?2
		AND (?3 OR playbook IN (SELECT value FROM json_each(?4))) AND (?5 = '' OR summary ->> 'dataset' = ?5) ORDER BY id LIMIT ?6`,
		filter.Workspace, from, filter.Playbooks == nil, list(filter.Playbooks), filter.Dataset, limit)
}
