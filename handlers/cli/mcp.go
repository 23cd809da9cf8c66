package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/handlers/mcp"
)

func (s *session) mcp() *cobra.Command {
	example := "  pawl mcp\n  PAWL_KEY=$(pawl keys create assistant --role editor) pawl mcp"
	c := s.command("mcp", "Offer the server's tools to an MCP client, on standard input and output", example, cobra.NoArgs, func([]string) error {
		// A missing server or a wrong key is explained here as in any other command.
		if _, err := call(s, handlers.ListPlaybooks, handlers.Paging{Limit: 1}); err != nil {
			return err
		}
		return mcp.Relay(s.ctx, strings.TrimRight(s.client.URL, "/")+api.MCPPath, s.client.Key, s.In, s.Out)
	})
	c.Flag("json").Hidden = true // it prints no result
	return c
}
