package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/handlers"
	"pawl/projections"
)

// standing is a playbook with its present figures.
type standing struct {
	handlers.Playbook
	WinRate *handlers.WinRate `json:"win_rate,omitempty"`
	Spend   *handlers.Spend   `json:"spend,omitempty"`
}

func (s *session) status() *cobra.Command {
	var ref handlers.PlaybookAsOf
	c := s.command("status [NAME]", "List the playbooks, or show where one stands", "  pawl status\n  pawl status support", cobra.MaximumNArgs(1), func(args []string) error {
		if len(args) == 0 {
			if ref.AsOf != "" {
				return domain.BadField("--as-of", "needs the name of a playbook")
			}
			page, err := every(s, either(s, handlers.ListPlaybooks, handlers.ListHousePlaybooks))
			return show(s, page, err, s.sayPlaybooks)
		}
		ref.Name = args[0]
		result, err := s.standing(ref)
		return show(s, result, err, s.sayStanding)
	})
	asOfFlag(c, &ref.When)
	return c
}

func (s *session) standing(ref handlers.PlaybookAsOf) (result standing, err error) {
	if result.Playbook, err = call(s, either(s, handlers.GetPlaybook, handlers.GetHousePlaybook), ref); err != nil || ref.AsOf != "" || s.house {
		return result, err
	}
	winRate, err := call(s, handlers.GetWinRate, ref.PlaybookRef)
	if err != nil {
		return result, err
	}
	spend, err := call(s, handlers.GetSpend, handlers.PlaybookInMonth{PlaybookRef: ref.PlaybookRef})
	result.WinRate, result.Spend = &winRate, &spend
	return result, err
}

func (s *session) sayPlaybooks(page handlers.Page[projections.PlaybookSummary]) {
	if len(page.Items) == 0 {
		s.note("There are no playbooks yet. Add one with: pawl push FILE")
		return
	}
	rows := [][]any{{"NAME", "LIVE", "AUTOPILOT"}}
	for _, p := range page.Items {
		autopilot := map[bool]string{true: "on", false: "off"}[p.Autopilot]
		if p.Testing != 0 {
			autopilot += fmt.Sprintf(", testing v%d", p.Testing)
		}
		live := fmt.Sprintf("v%d", p.Version)
		if p.ExtendsHouse {
			live = "house + " + live
		}
		rows = append(rows, []any{p.Name, live, autopilot})
	}
	s.table(rows)
}

func (s *session) sayStanding(p standing) {
	live, published := p.Find(p.Version)
	if !published {
		s.say("%s has a draft, and no version yet.", p.Name)
		return
	}
	s.say("%s: version %d is live\n", p.Name, p.Version)
	rows := [][]any{{"Why", live.Outcome}}
	row := func(label, format string, args ...any) {
		rows = append(rows, []any{label, fmt.Sprintf(format, args...)})
	}
	if p.WinRate != nil {
		row("Win rate", "%s", rateInWords(p.WinRate.Rate))
	}
	if p.Watch != nil {
		then := map[bool]string{true: "rolled back", false: "flagged"}[p.Watch.Automatic]
		row("Watch", "until %s; %s if it provably wins under %s", moment(p.Watch.Until), then, domain.Percent(p.Watch.Line.Rate))
	}
	row("Autopilot", "%s", autopilotInWords(p.Playbook))
	if p.LastCheck != nil {
		row("Last check", "%s: %s", moment(p.LastCheck.At), p.LastCheck.Summary)
	}
	if len(p.Versions) > 0 && p.Versions[0].Version != p.Version {
		row(fmt.Sprintf("Version %d", p.Versions[0].Version), "%s", p.Versions[0].Outcome)
	}
	row("Autonomy", "%s", strings.TrimSuffix(fmt.Sprintf("level %d: %s; %s", p.Autonomy, autonomyInWords[p.Autonomy], p.AutonomyHeld), "; "))
	var environments []string
	for _, name := range slices.Sorted(maps.Keys(p.Environments)) {
		environments = append(environments, environmentInWords(name, p.Environments[name]))
	}
	if row("Environments", "%s", strings.Join(environments, ", ")); p.Spend != nil {
		row("Spend", "%s of %s in %s%s", p.Spend.Spent, p.Spend.Budget, p.Spend.Month, estimated(p.Spend.Estimated))
	}
	s.table(rows)
}

var autonomyInWords = map[int]string{1: "the agent observes", 2: "the agent suggests", 3: "a person approves each answer", 4: "the agent acts unattended"}

func environmentInWords(name string, e playbook.Environment) string {
	how := map[bool]string{true: "following", false: "pinned"}[e.Following]
	if len(e.Guards) > 0 {
		how += "; guarded by " + strings.Join(e.Guards, " and ")
	}
	if e.Waiting != 0 {
		how += fmt.Sprintf("; v%d is waiting", e.Waiting)
	}
	return fmt.Sprintf("%s v%d (%s)", name, e.Version, how)
}

func estimated(is bool) string {
	if is {
		return " (partly estimated)"
	}
	return ""
}

func rateInWords(r handlers.Rate) string {
	if r.Rate == nil {
		return "no rated runs in the last 30 days"
	}
	return fmt.Sprintf("%s (likely %s to %s): %d of %s in 30 days", domain.Percent(*r.Rate), domain.Percent(*r.Lower), domain.Percent(*r.Upper), r.Wins, domain.Count(r.Total, "rated run"))
}

func autopilotInWords(p handlers.Playbook) string {
	on := "on, with the samples " + p.Settings.Samples
	switch {
	case !p.Autopilot:
		return "off"
	case p.Testing != 0:
		return fmt.Sprintf("%s; testing version %d now", on, p.Testing)
	case p.Rewriting:
		return on + "; writing a candidate now"
	case p.Checking != "":
		return on + "; checking now"
	}
	return on + "; next check " + moment(p.NextCheck)
}
