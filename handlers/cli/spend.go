package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/handlers"
)

func (s *session) spend() *cobra.Command {
	var in handlers.PlaybookInMonth
	var organisation bool
	c := s.command("spend [NAME]", "Show a month's cost of improvements, evaluations and real runs", "  pawl spend\n  pawl spend support --month 2027-01", cobra.MaximumNArgs(1), func(args []string) error {
		switch {
		case organisation && len(args) > 0:
			return domain.BadField("--organisation", "covers every playbook, so it takes no name")
		case organisation:
			spend, err := call(s, handlers.GetBudget, in.InMonth)
			return show(s, spend, err, func(spend handlers.Spend) { s.saySpend("The organisation", spend) })
		case len(args) > 0:
			in.Name = args[0]
			spend, err := call(s, handlers.GetSpend, in)
			return show(s, spend, err, func(spend handlers.Spend) { s.saySpend(in.Name, spend) })
		}
		spend, err := call(s, handlers.GetWorkspaceSpend, in.InMonth)
		return show(s, spend, err, func(spend handlers.WorkspaceSpend) {
			s.saySpend("The workspace", spend.Spend)
			s.say("Skills and context files have used %s of their %s.", spend.SkillsAndContext.Spent, spend.SkillsAndContext.Budget)
		})
	})
	c.Flags().StringVar(&in.Month, "month", "", "such as 2027-01; by default this month, in UTC")
	c.Flags().BoolVar(&organisation, "organisation", false, "all workspaces together, for an installation admin")
	return c
}

func (s *session) saySpend(whose string, spend handlers.Spend) {
	s.say("%s in %s%s", whose, spend.Month, estimated(spend.Estimated))
	s.table([][]any{{"Improvements", spend.Improvements}, {"Evaluations", spend.Evaluations}, {"Real runs", runCost(spend.Runs)}})
	if spend.Budget != nil {
		s.say("Improvements and evaluations have used %s of the budget of %s.", spend.Spent, spend.Budget)
	}
	if spend.Reserved > 0 {
		s.say("%s is reserved for calls under way.", spend.Reserved)
	}
}

func runCost(runs handlers.RunSpend) string {
	switch {
	case runs.Count == 0:
		return "none"
	case runs.Cost == nil:
		return fmt.Sprintf("unknown: %s reported no cost", domain.Count(runs.Count, "run"))
	case runs.WithoutCost > 0:
		return fmt.Sprintf("%s for %s; %d more reported no cost", runs.Cost, domain.Count(runs.Count-runs.WithoutCost, "run"), runs.WithoutCost)
	}
	return fmt.Sprintf("%s for %s", runs.Cost, domain.Count(runs.Count, "run"))
}
