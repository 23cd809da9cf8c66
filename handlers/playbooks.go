package handlers

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/domain/playbook"
	"pawl/projections"
)

// PlaybookRef addresses a playbook. The pipeline holds a key's scope against it.
type PlaybookRef struct {
	Name string `path:"name" doc:"The playbook"`
}

func (r PlaybookRef) playbookName() string { return r.Name }

func (tx *Tx) playbook(name string) instance[playbook.State] {
	return open(tx, playbook.Machine, tx.Caller.Workspace, name)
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

// change gives a playbook commands, stops the evaluations that it then no longer wants, and returns its new state.
func (tx *Tx) change(name string, commands ...domain.Command[playbook.State]) (*playbook.State, error) {
	book := tx.playbook(name)
	unwanted := map[string]bool{}
	for _, id := range book.state().Evaluations() {
		unwanted[id] = true
	}
	if err := book.do(commands...); err != nil {
		return nil, err
	}
	for _, id := range book.state().Evaluations() {
		delete(unwanted, id)
	}
	for id := range unwanted {
		if err := tx.evaluation(id).do(evaluation.Stop{Reason: "it was cancelled"}); err != nil {
			return nil, err
		}
	}
	return book.state(), nil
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
	items, err := tx.service.Decisions.Playbooks(tx.ctx, tx.Caller.Workspace, in.After, tx.Caller.Key.Playbooks, in.size()+1)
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
	return describe(in.Name, state), nil
})

// Served addresses what an environment serves.
type Served struct {
	PlaybookAsOf
	Environment string `query:"environment" doc:"production by default"`
}

// Live is what an agent needs in order to run a playbook.
type Live struct {
	Name     string `json:"name"`
	Version  int    `json:"version"`
	Autonomy int    `json:"autonomy" doc:"1 observe, 2 suggest, 3 a person approves each answer, 4 unattended"`
	playbook.Content
}

// GetLive serves a playbook. It is on every agent's request path, so its bytes are made once for each change.
var GetLive = define(Spec{
	Name: "get_live_playbook", Route: "GET /v1/playbooks/{name}/live", Needs: access.Serve,
	Summary: "Fetch the version that an environment serves; supports If-None-Match",
}, func(tx *Tx, in *Served) (Ready[Live], error) {
	state, snapshot, err := tx.recall(in.Name, in.When)
	if err != nil {
		return Ready[Live]{}, err
	}
	return projections.Memo(snapshot, in.Environment, func() (Ready[Live], error) {
		v, err := state.Serving(in.Environment)
		if err != nil {
			return Ready[Live]{}, err
		}
		autonomy, _ := state.Autonomy(v)
		body, err := json.Marshal(Live{Name: in.Name, Version: v.Number, Autonomy: autonomy, Content: v.Content})
		sum := sha256.Sum256(body)
		return Ready[Live]{Document{ContentType: "application/json", ETag: `"` + hex.EncodeToString(sum[:12]) + `"`, Body: body}}, err
	})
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

// EnvironmentRef addresses an environment.
type EnvironmentRef struct {
	PlaybookRef
	Environment string `path:"environment"`
}

// EnvironmentChange says where an environment should point.
type EnvironmentChange struct {
	EnvironmentRef
	Body struct {
		Version   int   `json:"version,omitempty" doc:"The version to promote into it"`
		Following *bool `json:"following,omitempty" doc:"A new environment follows, unless it is given a version"`
	}
}

// SetEnvironment creates, moves, pins or unpins an environment.
var SetEnvironment = define(Spec{
	Name: "set_environment", Route: "PUT /v1/playbooks/{name}/environments/{environment}", Needs: access.Edit, BodyOptional: true,
	Summary: "Create an environment, promote a version into it, or pin or unpin it",
}, func(tx *Tx, in *EnvironmentChange) (Playbook, error) {
	return tx.amend(in.Name, playbook.SetEnvironment{Name: in.Environment, Version: in.Body.Version, Following: in.Body.Following, WinRate: tx.winRateIfKnown(in.Name)})
})

// RemoveEnvironment removes an environment.
var RemoveEnvironment = define(Spec{
	Name: "remove_environment", Route: "DELETE /v1/playbooks/{name}/environments/{environment}", Needs: access.Edit,
	Summary: "Remove an environment other than production",
}, func(tx *Tx, in *EnvironmentRef) (Playbook, error) {
	return tx.amend(in.Name, playbook.RemoveEnvironment{Name: in.Environment})
})
