package change

import (
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/variant"
)

// RemoteTool is a tool that an MCP server offers.
type RemoteTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	ReadOnly    bool   `json:"read_only,omitempty"`
}

func server(c *variant.Content, name string) *variant.MCPServer {
	if i := slices.IndexFunc(c.MCPServers, func(s variant.MCPServer) bool { return s.Name == name }); i >= 0 {
		return &c.MCPServers[i]
	}
	return nil
}

func splitTools(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", \n\t\"[]", r) })
}

func readTools(c variant.Content, name string) (string, bool) {
	if s := server(&c, name); s != nil {
		return strings.Join(s.Tools, ", "), true
	}
	return "", false
}

// writeTools only ever adds to the tools that ask, so an undo leaves them asking.
func writeTools(c *variant.Content, change Change) error {
	s := server(c, change.Target)
	s.Tools, s.Approval = splitTools(change.To), slices.Compact(slices.Sorted(slices.Values(append(s.Approval, change.Asks...))))
	return nil
}

func tidyTools(_, list string) (string, error) {
	tools := slices.Compact(slices.Sorted(slices.Values(splitTools(list))))
	if len(tools) == 0 { // which would allow every tool
		return "", domain.BadField("value", "must name at least one tool")
	}
	return strings.Join(tools, ", "), nil
}

func vetTools(c *Change, _ variant.Content, world World) *Refusal {
	had, offered := splitTools(c.From), world.Tools[c.Target]
	if same, _ := tidyTools("", c.From); c.To == same { // another order is no change
		c.To = c.From
	}
	for _, name := range splitTools(c.To) {
		i := slices.IndexFunc(offered, func(t RemoteTool) bool { return t.Name == name })
		switch {
		case slices.Contains(had, name):
		case i < 0 && len(offered) > 0:
			return &Refusal{NoSuchThing, "the server has no such tool"}
		case len(had) == 0: // all were allowed
		default:
			if c.Reach = append(c.Reach, "the tool "+name+" of "+c.Target); i < 0 || !offered[i].ReadOnly || offered[i].Description == "" {
				c.Asks = append(c.Asks, name)
			}
		}
	}
	return nil
}
