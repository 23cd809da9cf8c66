package handlers

import (
	"cmp"
	"maps"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/installation"
	"pawl/domain/model"
)

func (tx *Tx) installation() instance[installation.State] {
	return open(tx, installation.Machine, installation.Workspace, installation.ID)
}

// profiles is the registered models. The default from the server's environment stands unless one is registered under its name.
func (tx *Tx) profiles() map[string]model.Profile {
	profiles := map[string]model.Profile{}
	if p := tx.service.DefaultModel; p != nil {
		profiles[p.Name] = *p
	}
	maps.Copy(profiles, tx.installation().state().Models)
	return profiles
}

// model returns a profile, or says how to set it up.
func (tx *Tx) model(name string) (model.Profile, error) {
	name = cmp.Or(name, model.Default)
	profile, known := tx.profiles()[name]
	switch {
	case !known && name == model.Default:
		return profile, domain.Conflict.Errorf("model_not_set", "no model is set up: run Pawl with PAWL_MODEL, PAWL_MODEL_PRICE, OPENAI_API_KEY and, unless it is OpenAI's, OPENAI_BASE_URL")
	case !known:
		return profile, domain.Conflict.Errorf("model_not_set", "the playbook names the model profile %.100q, which is not registered: add it with PUT /v1/models/{name}, or leave it out to use the default", name)
	}
	return profile, nil
}

// pricedModel returns a profile that paid work may use.
func (tx *Tx) pricedModel(name string) (model.Profile, error) {
	profile, err := tx.model(name)
	if err == nil && profile.Price == nil {
		return profile, domain.Conflict.Errorf("model_unpriced", "the model profile %q has no price: give it one, for the default as PAWL_MODEL_PRICE=0.15,0.60 (dollars per million input and output tokens; 0,0 for a local model)", profile.Name)
	}
	return profile, err
}

// ListModels lists the model profiles.
var ListModels = define(Spec{
	Name: "list_models", Route: "GET /v1/models", Needs: access.Edit,
	Summary: "List the model profiles by name",
}, func(tx *Tx, in *Paging) (Page[model.Profile], error) {
	return cut(slices.SortedFunc(maps.Values(tx.profiles()), func(a, b model.Profile) int { return cmp.Compare(a.Name, b.Name) }), *in)
})

// ModelUpload is a model profile and its name.
type ModelUpload struct {
	Name string `path:"name" doc:"The profile"`
	Body model.Profile
}

// RegisterModel adds or replaces a model profile.
var RegisterModel = define(Spec{
	Name: "register_model", Route: "PUT /v1/models/{name}", Needs: access.Install,
	Summary: "Add or replace a model profile",
}, func(tx *Tx, in *ModelUpload) (model.Profile, error) {
	profile := in.Body
	profile.Name = in.Name
	return profile, tx.installation().do(installation.RegisterModel{Profile: profile})
})

func (tx *Tx) endpoint(kind model.EndpointKind, name string) (model.Endpoint, error) {
	endpoint, known := tx.installation().state().Endpoint(kind, name)
	if !known {
		return endpoint, domain.Conflict.Errorf("endpoint_not_registered", "%.100q is not registered: an installation admin can add it with PUT %s/{name}", name, endpointPaths[kind])
	}
	return endpoint, nil
}

var endpointPaths = map[model.EndpointKind]string{model.Agent: "/v1/agents", model.MCPServer: "/v1/mcp-servers"}

// EndpointUpload is an agent or an MCP server, and its name.
type EndpointUpload struct {
	Name string `path:"name"`
	Body model.Endpoint
}

// The registrations of each kind of endpoint.
var (
	RegisterAgent     = defineRegistration(model.Agent, "Add or replace an agent that tests may post cases to")
	RegisterMCPServer = defineRegistration(model.MCPServer, "Add or replace an MCP server, over streamable HTTP, that playbooks may bind")
)

func defineRegistration(kind model.EndpointKind, summary string) *Operation[EndpointUpload, model.Endpoint] {
	return define(Spec{Name: "register_" + string(kind), Route: "PUT " + endpointPaths[kind] + "/{name}", Needs: access.Install, Summary: summary},
		func(tx *Tx, in *EndpointUpload) (model.Endpoint, error) {
			endpoint := in.Body
			endpoint.Kind, endpoint.Name = kind, in.Name
			return endpoint, tx.installation().do(installation.RegisterEndpoint{Endpoint: endpoint})
		})
}

// ListEndpoints lists the agents and MCP servers.
var ListEndpoints = define(Spec{
	Name: "list_endpoints", Route: "GET /v1/endpoints", Needs: access.Edit,
	Summary: "List the registered agents and MCP servers",
}, func(tx *Tx, in *Paging) (Page[model.Endpoint], error) {
	return cut(tx.installation().state().Endpoints, *in)
})
