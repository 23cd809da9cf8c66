package cli

import (
	"github.com/spf13/cobra"

	"pawl/handlers"
)

// housed gives a command the flag that turns it to the house playbooks.
func (s *session) housed(c *cobra.Command) *cobra.Command {
	c.Flags().BoolVar(&s.house, "house", false, "the house playbook, which every workspace runs; for an installation admin")
	return c
}

// either picks an operation or, with that flag, its twin for the house.
func either[In, Out any](s *session, own, house *handlers.Operation[In, Out]) *handlers.Operation[In, Out] {
	if s.house {
		return house
	}
	return own
}
