// Package variant holds the content of a playbook, whether it is a version, a
// draft, or one of those with suggestions written in.
package variant

import (
	"encoding/json"
	"strings"

	"pawl/domain"
)

// MaxInstructions is the size limit of a playbook's instructions, in bytes.
const MaxInstructions = 512 << 10

// Content is what a version fixes: everything that shapes an answer.
// It is never changed in place, so copies may share its slices and maps.
type Content struct {
	ExtendsHouse bool `json:"extends_house,omitempty" doc:"This is a workspace's addition to the house playbook of the same name"`

	Description  string            `json:"description,omitempty"`
	Instructions string            `json:"instructions"`
	Vars         map[string]string `json:"vars,omitempty" doc:"Defaults for the variables in the instructions"`

	Model             string   `json:"model,omitempty" doc:"The model profile that answers"`
	Temperature       *float64 `json:"temperature,omitempty"`
	TopP              *float64 `json:"top_p,omitempty"`
	MaxTokens         int      `json:"max_tokens,omitempty"`
	TimeoutSeconds    float64  `json:"timeout,omitempty" doc:"In seconds"`
	ParallelToolCalls *bool    `json:"parallel_tool_calls,omitempty"`
	MaxSteps          int      `json:"max_steps,omitempty"`

	Tools        []Tool                    `json:"tools,omitempty"`
	Capabilities map[string]map[string]any `json:"capabilities,omitempty" doc:"Each capability with its settings"`
	Specialists  []Specialist              `json:"specialists,omitempty"`
	Skills       []string                  `json:"skills,omitempty"`
	ContextFiles []string                  `json:"context_files,omitempty"`
	Knowledge    []string                  `json:"knowledge,omitempty"`
	MCPServers   []MCPServer               `json:"mcp_servers,omitempty"`

	Extra map[string]json.RawMessage `json:"extra,omitempty" doc:"Front matter that Pawl keeps but does not read"`
}

// Tool is a function that the agent may call.
type Tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Parameters  map[string]any `json:"parameters,omitempty" doc:"A JSON Schema"`
	// Writes is nil when the tool does not say, which is treated as writing.
	Writes   *bool `json:"writes,omitempty"`
	Approval bool  `json:"approval,omitempty" doc:"Whether a person must approve each call"`
}

// Specialist is an inline agent that the playbook's agent may hand work to.
type Specialist struct {
	Name         string `json:"name"`
	Description  string `json:"description,omitempty"`
	Instructions string `json:"instructions"`
}

// MCPServer binds a registered MCP server and says which of its tools are allowed.
type MCPServer struct {
	Name     string   `json:"name"`
	Tools    []string `json:"tools,omitempty" doc:"All of them, if there are none"`
	Approval []string `json:"approval,omitempty" doc:"The tools whose every call a person must approve"`
}

// Equal reports whether both would be stored alike.
func (c Content) Equal(other Content) bool {
	return c.Instructions == other.Instructions && domain.SameJSON(c, other)
}

// Validate refuses content that could not be served or sent to a model.
func (c Content) Validate() error {
	switch {
	case strings.TrimSpace(c.Instructions) == "" && !c.ExtendsHouse:
		return domain.BadField("instructions", "are empty")
	case len(c.Instructions) > MaxInstructions:
		return domain.TooLarge.Errorf("too_large", "the instructions are %d bytes; the limit is 512 KB", len(c.Instructions)).OnField("instructions")
	case c.Temperature != nil && (*c.Temperature < 0 || *c.Temperature > 2):
		return domain.BadField("temperature", "must be from 0 to 2")
	case c.TopP != nil && (*c.TopP <= 0 || *c.TopP > 1):
		return domain.BadField("top_p", "must be above 0 and at most 1")
	case c.MaxTokens < 0 || c.MaxTokens > 1_000_000:
		return domain.BadField("max_tokens", "must be from 1 to 1,000,000")
	case c.TimeoutSeconds < 0 || c.TimeoutSeconds > 1800:
		return domain.BadField("timeout", "must be from 1 to 1800 seconds")
	case c.MaxSteps < 0 || c.MaxSteps > 1000:
		return domain.BadField("max_steps", "must be from 1 to 1000")
	}
	if err := uniqueNames("tools", c.Tools, func(t Tool) string { return t.Name }); err != nil {
		return err
	}
	if err := uniqueNames("specialists", c.Specialists, func(s Specialist) string { return s.Name }); err != nil {
		return err
	}
	return uniqueNames("mcp_servers", c.MCPServers, func(s MCPServer) string { return s.Name })
}

func uniqueNames[T any](field string, items []T, nameOf func(T) string) error {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		name := nameOf(item)
		if name == "" {
			return domain.BadField(field, "has an entry with no name")
		}
		if seen[name] {
			return domain.BadField(field, "names %q twice", name)
		}
		seen[name] = true
	}
	return nil
}

// Clone returns a copy that may be changed in place.
func (c Content) Clone() (clone Content) {
	text, _ := json.Marshal(c) // it is stored in this form
	_ = json.Unmarshal(text, &clone)
	return clone
}

// Bindings lists the skills and context files, as KIND/NAME.
func (c Content) Bindings() (ids []string) {
	for _, name := range c.Skills {
		ids = append(ids, "skill/"+name)
	}
	for _, name := range c.ContextFiles {
		ids = append(ids, "context_file/"+name)
	}
	return ids
}

// Dependencies is Bindings, and then the knowledge bases.
func (c Content) Dependencies() []string {
	ids := c.Bindings()
	for _, name := range c.Knowledge {
		ids = append(ids, "knowledge/"+name)
	}
	return ids
}
