package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"pawl/handlers"
)

func (s *session) console() *cobra.Command {
	return s.command("console", "Print a link that signs your browser in to the console, once", "  pawl console", cobra.NoArgs, func([]string) error {
		link, err := call(s, handlers.IssueLink, handlers.Nothing{})
		return show(s, link, err, func(link handlers.Link) { s.say("%s%s", strings.TrimSuffix(s.client.URL, "/"), link.Path) })
	})
}
