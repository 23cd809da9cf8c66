package model

import (
	"cmp"

	"pawl/domain"
)

// EndpointKind says what an Endpoint is.
type EndpointKind string

// The kinds.
const (
	Agent     EndpointKind = "agent"
	MCPServer EndpointKind = "mcp_server"
)

// Endpoint is a user's own agent, or an MCP server, that Pawl may call in tests.
type Endpoint struct {
	Kind        EndpointKind `json:"kind" enum:"agent,mcp_server" required:"false"`
	Name        string       `json:"name" required:"false"`
	URL         string       `json:"url"`
	KeyVariable string       `json:"key_variable,omitempty" doc:"The server's environment variable that holds a bearer token for it"`
	Concurrency int          `json:"concurrency,omitempty" doc:"For an agent, the most calls at once in one test; 8 by default"`
}

// Lanes is how many calls may be under way at once.
func (e Endpoint) Lanes() int { return cmp.Or(e.Concurrency, defaultLanes) }

// Validate refuses an endpoint that could not be called, or that holds a secret.
func (e Endpoint) Validate() error {
	return cmp.Or(checkAddress("url", e.URL, "http://127.0.0.1:9000/answer", e.KeyVariable, e.Concurrency), domain.CheckName("name", e.Name))
}
