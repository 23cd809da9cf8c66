package handlers

import (
	"cmp"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/domain/playbook"
	"pawl/domain/suggestion"
	"pawl/projections"
)

// PlaybookRef addresses a playbook. The pipeline holds the caller's rights against it.
type PlaybookRef struct {
	Name string `path:"name" doc:"The playbook"`
}

func (r PlaybookRef) playbookName() string { return r.Name }

func (tx *Tx) playbook(name string) instance[playbook.State] {
	book := open(tx, playbook.Machine, tx.Caller.Workspace, name)
	book.prologue = emptyAddition
	return book
}

func noPlaybook(name string) *domain.Error {
	return domain.NotFound.Errorf("playbook_not_found", "there is no playbook named %.100q", name)
}

// existing returns a playbook's state, or a refusal.
func (tx *Tx) existing(name string) (*playbook.State, error) {
	if state := tx.playbook(name).state(); state.Exists() {
		return state, nil
	}
	return nil, noPlaybook(name)
}

// recall returns a playbook as it stood, or a refusal.
func (tx *Tx) recall(name string, when When) (*playbook.State, *projections.Snapshot, error) {
	moment, err := when.moment()
	if err != nil {
		return nil, nil, err
	}
	snapshot := tx.playbook(name).at(moment)
	if state := snapshot.State.(*playbook.State); state.Exists() {
		return state, snapshot, nil
	}
	refusal := noPlaybook(name)
	if when.AsOf != "" {
		refusal.Message += " as of " + when.AsOf
	}
	return nil, nil, refusal
}

// change gives a playbook commands and returns its new state. It stops the
// evaluations that are then no longer wanted, and sets off the suites that are.
func (tx *Tx) change(name string, commands ...domain.Command[playbook.State]) (*playbook.State, error) {
	book := tx.playbook(name)
	before := book.state()
	if err := book.do(commands...); err != nil {
		return nil, err
	}
	after := book.state()
	err := tx.fitsHouse(name, after)
	if after.Settings.Samples != before.Settings.Samples {
		err = cmp.Or(err, tx.mayUse(before, after.Settings.Samples))
	}
	for _, id := range before.Evaluations() {
		if !slices.Contains(after.Evaluations(), id) {
			err = cmp.Or(err, tx.evaluation(id).do(evaluation.Stop{Reason: "it was cancelled"}))
		}
	}
	if newest := len(after.Versions); newest > len(before.Versions) && !after.Versions[newest-1].Learned() {
		err = cmp.Or(err, tx.suggestions(name).do(suggestion.Close{Version: newest}), tx.creditSessions(name, after.Versions[newest-1]))
	}
	if err == nil && after != before {
		err = cmp.Or(tx.askSuites(name, before, after), tx.tendGuards(name, ""), tx.tendSession(name))
	}
	return book.state(), err
}

// amend is change for a playbook that must exist, and returns it as a reader would see it.
func (tx *Tx) amend(name string, command domain.Command[playbook.State]) (Playbook, error) {
	if _, err := tx.existing(name); err != nil {
		return Playbook{}, err
	}
	state, err := tx.change(name, command)
	if err != nil {
		return Playbook{}, err
	}
	return describe(name, state), nil
}

// Playbook is where a playbook stands, and how it got there. It never holds the instructions.
type Playbook struct {
	projections.PlaybookSummary
	WhyChanged   *string                         `json:"why_changed" doc:"The live version's rationale; null for the original"`
	Versions     []Version                       `json:"versions" doc:"All but the original, newest first"`
	Original     *Version                        `json:"original,omitempty"`
	Environments map[string]playbook.Environment `json:"environments"`
	Settings     playbook.Settings               `json:"settings"`
	Autonomy     int                             `json:"autonomy,omitempty" doc:"The level that is served"`
	AutonomyHeld string                          `json:"autonomy_held,omitempty" doc:"Why that is below the level in the settings"`

	Suggestions int `json:"waiting_suggestions,omitempty"`

	Checking  string                      `json:"checking,omitempty" doc:"The evaluation of the check under way"`
	Rewriting bool                        `json:"rewriting,omitempty"`
	LastCheck *playbook.Finding           `json:"last_check,omitempty"`
	NextCheck time.Time                   `json:"next_check_at,omitzero"`
	Refusals  []playbook.CandidateRefused `json:"refused_candidates,omitempty" doc:"Since the live version went live"`
	Watch     *playbook.Watch             `json:"watch,omitempty"`
}

// Find returns one of the versions, the original included.
func (p Playbook) Find(number int) (Version, bool) {
	switch newest := len(p.Versions) + 1; {
	case p.Original == nil || number < 1 || number > newest:
		return Version{}, false
	case number == 1:
		return *p.Original, true
	default:
		return p.Versions[newest-number], true
	}
}

func describe(name string, s *playbook.State) Playbook {
	p := Playbook{
		PlaybookSummary: projections.SummarisePlaybook(name, s), Versions: []Version{}, Environments: s.Environments, Settings: s.Settings,
		Rewriting: s.Rewrite != nil, LastCheck: s.LastCheck, Refusals: s.Refusals, Watch: s.Watch,
	}
	for i := len(s.Versions) - 1; i > 0; i-- {
		p.Versions = append(p.Versions, describeVersion(&s.Versions[i]))
	}
	if live, err := s.Serving(playbook.Production); err == nil {
		p.Original = new(describeVersion(&s.Versions[0]))
		if p.Autonomy, p.AutonomyHeld = s.Autonomy(live); live.Number > 1 {
			p.WhyChanged = &live.Rationale
		}
	}
	if s.Checking != nil {
		p.Checking = s.Checking.Evaluation
	}
	if at, scheduled := s.NextCheck(); scheduled {
		p.NextCheck = at
	}
	return p
}

// ListPlaybooks lists playbooks.
var ListPlaybooks = define(Spec{
	Name: "list_playbooks", Route: "GET /v1/playbooks", Needs: access.Serve, Filters: true,
	Summary: "List the playbooks by name",
}, func(tx *Tx, in *Paging) (Page[projections.PlaybookSummary], error) {
	items, err := tx.playbooks(in.After, tx.Caller.Among(access.PlaybookKind, access.Serve), in.size()+1)
	return pageOf(items, *in, func(last projections.PlaybookSummary) string { return last.Name }), err
})

// PlaybookAsOf addresses a playbook now or in the past.
type PlaybookAsOf struct {
	PlaybookRef
	When
}

// GetPlaybook describes a playbook.
var GetPlaybook = define(Spec{
	Name: "get_playbook", Route: "GET /v1/playbooks/{name}", Needs: access.Read,
	Summary: "Read a playbook's state and history, now or as it stood",
}, func(tx *Tx, in *PlaybookAsOf) (Playbook, error) {
	state, _, err := tx.recall(in.Name, in.When)
	if err != nil {
		return Playbook{}, err
	}
	described := describe(in.Name, state)
	tx.moment, err = in.moment()
	described.Suggestions = len(tx.suggestions(in.Name).state().Where(suggestion.Item.Pending))
	return described, err
})

// PlaybookWith addresses a playbook, and brings a body.
type PlaybookWith[B any] struct {
	PlaybookRef
	Body B
}

// SetSettings replaces a playbook's settings.
var SetSettings = define(Spec{
	Name: "set_settings", Route: "PUT /v1/playbooks/{name}/settings", Needs: access.Edit,
	Summary: "Replace the settings, without making a version. Turning autopilot on consents to its monthly budget",
}, func(tx *Tx, in *PlaybookWith[playbook.Settings]) (Playbook, error) {
	return tx.amend(in.Name, playbook.Configure{Settings: in.Body})
})

// RollBack withdraws the serving version.
var RollBack = define(Spec{
	Name: "roll_back", Route: "POST /v1/playbooks/{name}/rollback", Needs: access.Edit, BodyOptional: true,
	Summary: "Put back the version that was served before, at once",
}, func(tx *Tx, in *PlaybookWith[playbook.RollBack]) (Playbook, error) {
	return tx.amend(in.Name, in.Body)
})
