package handlers

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/advice"
	"pawl/domain/change"
	"pawl/domain/evidence"
	"pawl/domain/patch"
	"pawl/domain/playbook"
	"pawl/domain/suggestion"
)

// desk is a playbook's draft with its suggestions, as a Tx found them. It opens each request's report once.
type desk struct {
	tx      *Tx
	name    string
	book    *playbook.State
	batch   *suggestion.State
	reports map[string]advice.Report
}

func (tx *Tx) desk(name string) *desk {
	return &desk{tx: tx, name: name, book: tx.playbook(name).state(), batch: tx.suggestions(name).state(), reports: map[string]advice.Report{}}
}

func (d *desk) report(request string) (report advice.Report, err error) {
	report, known := d.reports[request]
	if !known {
		if report, err = d.tx.report(d.tx.errand(request).state()); err == nil {
			d.reports[request] = report
		}
	}
	return report, err
}

// applied is an accepted change as it was made.
type applied struct {
	Change, Undo change.Change
	Skill        *advice.Skill
}

// open reads a suggestion in the wording that it has now.
func (d *desk) open(item suggestion.Item) (advice.Suggestion, error) {
	report, err := d.report(item.Request)
	if err != nil {
		return advice.Suggestion{}, err
	}
	s, err := d.tx.reworded(report.Suggestions[item.Index], item.Wording)
	if item.Applied != nil && err == nil {
		var made applied
		err = d.tx.unsealValue(*item.Applied, &made)
		s.Change, s.Skill = made.Change, made.Skill
	}
	return s, err
}

// ProposedChange is a change as people read it.
type ProposedChange struct {
	Kind     change.Kind   `json:"kind"`
	Target   string        `json:"target,omitempty"`
	Title    string        `json:"title"`
	Before   string        `json:"before"`
	After    string        `json:"after"`
	Diff     []patch.Piece `json:"diff" doc:"Word by word, with the lines around a passage"`
	Line     int           `json:"line,omitempty" doc:"Where the passage is in the instructions"`
	Editable bool          `json:"editable" doc:"It can be accepted in other words"`

	Rationale string `json:"rationale"`
	evidence.Support
	Effect string `json:"expected_effect,omitempty"`

	AddsAccess   []string      `json:"adds_access,omitempty" doc:"Each thing that the agent could not reach before"`
	AsksApproval []string      `json:"asks_approval,omitempty" doc:"What will start to ask for approval"`
	Skill        *advice.Skill `json:"skill,omitempty"`
	SeenIn       int           `json:"seen_in,omitempty" doc:"For a skill: how many distinct answers show the procedure"`
	Cost         *RunCost      `json:"run_cost,omitempty" doc:"For a change of model"`
}

// describeChange shows a change among the instructions that it was made in, or would be.
func (tx *Tx) describeChange(name string, s advice.Suggestion, instructions string, made bool) ProposedChange {
	c := s.Change
	p := ProposedChange{
		Kind: c.Kind, Target: c.Target, Title: c.Title(), Editable: c.Editable() || s.Skill != nil, Rationale: s.Rationale,
		Support: tx.visible(s.Support), Effect: s.Effect, AddsAccess: c.Reach, AsksApproval: c.Asks, Skill: s.Skill,
	}
	if p.Before, p.After = s.Texts(); s.Skill != nil {
		p.SeenIn = s.Answers()
	}
	var above, below string
	if c.Edit != nil {
		above, below = strings.Trim(c.Edit.Before, "\x00"), strings.Trim(c.Edit.After, "\x00")
		if start, fits := c.Edit.Find(instructions); fits && !made {
			p.Line = 1 + strings.Count(instructions[:start], "\n")
			above, below = patch.Around(instructions, start, start+len(p.Before))
		}
	}
	if p.Diff = patch.Words(above+p.Before+below, above+p.After+below); c.Kind == change.Model {
		p.Cost = tx.runCost(name, c, instructions)
	}
	return p
}

// visible leaves out the quotes from whatever the caller may not read now.
func (tx *Tx) visible(support evidence.Support) evidence.Support {
	support.Quotes = slices.DeleteFunc(slices.Clone(support.Quotes), func(q evidence.Quote) bool {
		if q.Dataset != "" {
			return tx.mayUse(tx.playbook(tx.about).state(), q.Dataset) != nil
		}
		return !tx.Caller.On(access.Playbook(q.Playbook)).Has(access.ViewRuns)
	})
	return support
}

func (tx *Tx) visibleFindings(findings []advice.Finding) (shown []advice.Finding) {
	for _, finding := range findings {
		if finding.Support = tx.visible(finding.Support); finding.Kind != advice.Improves || len(finding.Quotes) > 0 {
			shown = append(shown, finding)
		}
	}
	return shown
}

// Suggestion is one proposed change, and how it stands.
type Suggestion struct {
	ID      int               `json:"id"`
	Request string            `json:"request"`
	Session string            `json:"session,omitempty"`
	Status  suggestion.Status `json:"status" enum:"waiting,accepted,dismissed,replaced"`
	Final   bool              `json:"final,omitempty" doc:"The playbook has been published since it was decided"`
	Idea    bool              `json:"idea,omitempty" doc:"A procedure seen in too few answers to be suggested. Accepting creates it as a skill"`
	*ProposedChange
	Erased bool `json:"erased,omitempty" doc:"Its text has been erased with one of its sources"`

	DecidedBy     *domain.Actor `json:"decided_by,omitempty"`
	DecidedAt     time.Time     `json:"decided_at,omitzero"`
	Fits          bool          `json:"fits" doc:"It waits, and what it changes is still in the draft"`
	AcceptBlocked string        `json:"accept_blocked,omitempty" doc:"Why the caller cannot accept it now"`
	UndoBlocked   string        `json:"undo_blocked,omitempty"`
}

func (d *desk) describe(item suggestion.Item) (Suggestion, error) {
	described := Suggestion{ID: item.Number, Request: item.Request, Session: item.Session, Status: item.Status, Final: item.Final, Idea: item.Idea, DecidedAt: item.Decided.Now}
	if !item.Decided.Now.IsZero() {
		described.DecidedBy = &item.Decided.Actor
	}
	s, err := d.open(item)
	if described.Erased = errors.Is(err, domain.ErrErased); err == nil {
		described.ProposedChange = new(d.tx.describeChange(d.name, s, d.book.Draft.Content.Instructions, item.Status == suggestion.Accepted))
		_, _, misfit := s.Change.Apply(d.book.Draft.Content)
		described.Fits = misfit == nil && item.Status == suggestion.Waiting
	} else if !described.Erased {
		return described, err
	}
	switch {
	case item.Status == suggestion.Waiting:
		_, err = d.acceptance(item.Number, Wording{})
		described.AcceptBlocked, err = blockedBy(cmp.Or(d.tx.Caller.Require(access.Edit), err))
	case item.Listed():
		_, err = d.undoing(item.Number)
		described.UndoBlocked, err = blockedBy(cmp.Or(d.tx.Caller.Require(access.Edit), err))
	default:
		err = nil
	}
	return described, err
}

// blockedBy turns a refusal into the reason for a disabled button.
func blockedBy(err error) (string, error) {
	if lasting(err) {
		return err.Error(), nil
	}
	return "", err
}

func (d *desk) describeAll(wanted func(suggestion.Item) bool) ([]Suggestion, error) {
	all := []Suggestion{}
	for _, item := range d.batch.Where(wanted) {
		described, err := d.describe(item)
		if all = append(all, described); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Review is what waits for a person, and what they have decided since the last publish.
type Review struct {
	Page[Suggestion]
	Findings []advice.Finding `json:"findings,omitempty"`
	Refused  []advice.Refused `json:"refused,omitempty"`
	Requests []string         `json:"requests,omitempty" doc:"The finished requests that these came from"`
	Running  string           `json:"running,omitempty" doc:"The request under way"`
	Check    *CheckStanding   `json:"check,omitempty" doc:"The latest"`
}

// ListSuggestions reads the review list.
var ListSuggestions = define(Spec{
	Name: "list_suggestions", Route: "GET /v1/playbooks/{name}/suggestions", Needs: access.Read, Also: withRuns,
	Summary: "List the suggestions that wait or can still be undone, with findings, refused proposals and the latest check",
}, func(tx *Tx, in *PlaybookPage) (Review, error) {
	if _, err := tx.existing(in.Name); err != nil {
		return Review{}, err
	}
	d := tx.desk(in.Name)
	review := Review{Requests: d.batch.Shown, Running: d.batch.Running, Check: d.standing()}
	for _, request := range d.batch.Shown {
		report, _ := d.report(request) // an erased one has nothing to show
		review.Findings, review.Refused = append(review.Findings, tx.visibleFindings(report.Findings)...), append(review.Refused, report.Refused...)
	}
	all, err := d.describeAll(suggestion.Item.Listed)
	if err == nil {
		review.Page, err = cut(all, in.Paging)
	}
	return review, err
})

// SuggestionRef addresses a suggestion.
type SuggestionRef struct {
	PlaybookRef
	ID int `path:"id"`
}

func (tx *Tx) describeSuggestion(ref SuggestionRef) (Suggestion, error) {
	d := tx.desk(ref.Name)
	item, err := d.batch.Find(ref.ID)
	if err != nil {
		return Suggestion{}, err
	}
	return d.describe(item)
}

// GetSuggestion reads one suggestion.
var GetSuggestion = define(Spec{
	Name: "get_suggestion", Route: "GET /v1/playbooks/{name}/suggestions/{id}", Needs: access.Read, Also: withRuns,
	Summary: "Read a suggestion, also one that has left the review list",
}, func(tx *Tx, in *SuggestionRef) (Suggestion, error) { return tx.describeSuggestion(*in) })
