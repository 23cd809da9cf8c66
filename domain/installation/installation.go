// Package installation is the state machine of what all workspaces share: the
// list of them, the model profiles and the organisation's budget.
package installation

import (
	"maps"
	"reflect"
	"regexp"
	"slices"

	"pawl/domain"
	"pawl/domain/model"
)

// Where the machine's only instance lives, and the workspace that every installation has.
const (
	Workspace        = "_" // no workspace can be given this name
	ID               = "settings"
	DefaultWorkspace = "default"
)

// Machine is the installation.
var Machine = domain.NewMachine("installation", map[string]event{
	"workspace_created":   WorkspaceCreated{},
	"endpoint_registered": EndpointRegistered{},
	"model_registered":    ModelRegistered{},
	"budget_set":          BudgetSet{},
})

type event = domain.Event[State]

// State is the installation's settings.
type State struct {
	Workspaces []string
	Models     map[string]model.Profile
	Endpoints  []model.Endpoint
	Budget     *domain.Money // nil for no limit beyond each playbook's own
}

// Clone returns an independent copy.
func (s State) Clone() State {
	models := map[string]model.Profile{}
	maps.Copy(models, s.Models)
	return State{Workspaces: slices.Clone(s.Workspaces), Models: models, Endpoints: slices.Clone(s.Endpoints), Budget: s.Budget}
}

// A workspace's name is a token of every subject that holds its events.
var workspaceName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}$`)

// CreateWorkspace adds a workspace.
type CreateWorkspace WorkspaceCreated

// Decide implements domain.Command.
func (c CreateWorkspace) Decide(s *State, _ domain.Env) ([]event, error) {
	switch {
	case !workspaceName.MatchString(c.Name):
		return nil, domain.BadField("name", "must be up to 63 lower-case letters, digits and hyphens")
	case c.Name == DefaultWorkspace || slices.Contains(s.Workspaces, c.Name):
		return nil, domain.Conflict.Errorf("workspace_exists", "there is already a workspace named %q", c.Name)
	}
	return []event{WorkspaceCreated(c)}, nil
}

// WorkspaceCreated records a new workspace.
type WorkspaceCreated struct {
	Name string `json:"name"`
}

// Apply implements domain.Event.
func (e WorkspaceCreated) Apply(s *State, _ domain.Env) { s.Workspaces = append(s.Workspaces, e.Name) }

// RegisterModel adds or replaces a model profile.
type RegisterModel ModelRegistered

// Decide implements domain.Command.
func (c RegisterModel) Decide(s *State, _ domain.Env) ([]event, error) {
	if err := c.Validate(); err != nil || reflect.DeepEqual(s.Models[c.Name], c.Profile) {
		return nil, err
	}
	return []event{ModelRegistered(c)}, nil
}

// ModelRegistered records a model profile.
type ModelRegistered struct {
	model.Profile
}

// Apply implements domain.Event.
func (e ModelRegistered) Apply(s *State, _ domain.Env) { s.Models[e.Name] = e.Profile }

// Endpoint finds a registered agent or MCP server.
func (s *State) Endpoint(kind model.EndpointKind, name string) (model.Endpoint, bool) {
	for _, endpoint := range s.Endpoints {
		if endpoint.Kind == kind && endpoint.Name == name {
			return endpoint, true
		}
	}
	return model.Endpoint{}, false
}

// RegisterEndpoint adds or replaces an agent or an MCP server.
type RegisterEndpoint EndpointRegistered

// Decide implements domain.Command.
func (c RegisterEndpoint) Decide(s *State, _ domain.Env) ([]event, error) {
	if err := c.Validate(); err != nil || slices.Contains(s.Endpoints, c.Endpoint) {
		return nil, err
	}
	return []event{EndpointRegistered(c)}, nil
}

// EndpointRegistered records an agent or an MCP server that Pawl may call.
type EndpointRegistered struct {
	model.Endpoint
}

// Apply implements domain.Event.
func (e EndpointRegistered) Apply(s *State, _ domain.Env) {
	s.Endpoints = append(slices.DeleteFunc(s.Endpoints, func(old model.Endpoint) bool { return old.Kind == e.Kind && old.Name == e.Name }), e.Endpoint)
}

// SetBudget limits what all playbooks together may spend in a month.
type SetBudget BudgetSet

// Decide implements domain.Command.
func (c SetBudget) Decide(s *State, _ domain.Env) ([]event, error) {
	if reflect.DeepEqual(s.Budget, c.Monthly) {
		return nil, nil
	}
	return []event{BudgetSet(c)}, nil
}

// BudgetSet records the organisation's monthly budget.
type BudgetSet struct {
	Monthly *domain.Money `json:"monthly_budget_usd" nullable:"true" doc:"Null for no limit"`
}

// Apply implements domain.Event.
func (e BudgetSet) Apply(s *State, _ domain.Env) { s.Budget = e.Monthly }
