package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/handlers"
)

func (s *session) history() *cobra.Command {
	var ref handlers.PlaybookAsOf
	c := s.command("history NAME", "Show every version: why it was written, and what became of it", "  pawl history support\n  pawl history support --as-of 2027-01-31T09:00:00Z", cobra.ExactArgs(1), func(args []string) error {
		ref.Name = args[0]
		result, err := call(s, either(s, handlers.GetPlaybook, handlers.GetHousePlaybook), ref)
		return show(s, result, err, func(p handlers.Playbook) {
			for _, v := range p.Versions {
				s.sayVersion(v)
				s.say("")
			}
			if p.Original != nil {
				s.sayVersion(*p.Original)
			}
		})
	})
	asOfFlag(c, &ref.When)
	return c
}

func (s *session) sayVersion(v handlers.Version) {
	state := strings.ReplaceAll(string(v.State), "_", " ")
	if v.Confirmed {
		state += ", confirmed"
	}
	s.say("v%d  %s  (%s, %s, %s)\n%s", v.Version, state, v.Origin, v.CreatedBy.Name, moment(v.CreatedAt), indent(v.Outcome))
	if c := v.Comparison; c != nil {
		s.say("    Shadow test against v%d: score %.2f to %.2f; %d better, %d worse, %d tied; p = %.2g; %s for %s%s",
			v.Parent, c.Incumbent.Score, c.Candidate.Score, c.Wins, c.Losses, c.Ties, c.PValue, domain.Count(c.Calls, "call"), c.Cost, estimated(c.Estimated))
	}
	// A writer's rationale lists every miss between its first line and its last.
	lines := strings.Split(v.Rationale, "\n")
	if hidden := len(v.Misses) - 3; hidden > 1 && len(lines) > len(v.Misses)+1 {
		lines = append(append(lines[:4:4], "- and "+strconv.Itoa(hidden)+" more; see --json"), lines[len(v.Misses)+1:]...)
	}
	s.say("%s", indent("Why: "+strings.Join(lines, "\n")))
}

func versionNumber(text string) (int, error) {
	number, err := strconv.Atoi(strings.TrimLeft(text, "vV"))
	if err != nil || number < 1 {
		return 0, domain.Invalid.Errorf("invalid_version", "%q is not a version: give a number, such as 2 or v2", text)
	}
	return number, nil
}

func (s *session) diff() *cobra.Command {
	return s.command("diff NAME [[FROM] TO]", "Show what changed between two versions; by default, the newest and its parent", "  pawl diff support\n  pawl diff support 1 3", cobra.RangeArgs(1, 3), func(args []string) (err error) {
		var pair handlers.VersionPair
		pair.Name = args[0]
		for _, arg := range args[1:] {
			pair.From = pair.To
			if pair.To, err = versionNumber(arg); err != nil {
				return err
			}
		}
		result, err := call(s, handlers.DiffVersions, pair)
		return show(s, result, err, func(d handlers.Diff) {
			if d.Diff == "" {
				s.note("Versions %d and %d are the same.", d.From, d.To)
			} else {
				s.say("%s", strings.TrimSuffix(d.Diff, "\n"))
			}
		})
	})
}

func (s *session) sayServing(environment string) func(handlers.Playbook) {
	return func(p handlers.Playbook) {
		s.say("%s: %s serves version %d.", p.Name, environment, p.Environments[environment].Version)
		if e := p.Environments[environment]; e.Waiting != 0 {
			s.say("Version %d waits for its guards: see pawl suite history %s %s", e.Waiting, p.Name, e.Guards[0])
		}
	}
}

func (s *session) rollback() *cobra.Command {
	var in handlers.PlaybookWith[playbook.RollBack]
	c := s.command("rollback NAME", "Put back the version that was served before", "  pawl rollback support --reason 'It promises refunds'", cobra.ExactArgs(1), func(args []string) error {
		in.Name = args[0]
		result, err := call(s, either(s, handlers.RollBack, handlers.RollBackHouse), in)
		return show(s, result, err, s.sayServing(in.Body.Environment))
	})
	c.Flags().StringVarP(&in.Body.Reason, "reason", "m", "", "why, for the history")
	c.Flags().StringVar(&in.Body.Environment, "environment", playbook.Production, "the environment to move")
	return c
}

func (s *session) promote() *cobra.Command {
	var in handlers.EnvironmentChange
	var pin, follow bool
	c := s.command("promote NAME VERSION", "Point an environment at a version; if it has guards, once they pass", "  pawl promote support 4 --environment staging\n  pawl promote support 4 --pin", cobra.ExactArgs(2), func(args []string) (err error) {
		in.Name = args[0]
		if in.Body.Version, err = versionNumber(args[1]); err != nil {
			return err
		}
		if pin && follow {
			return domain.BadField("--pin", "and --follow are opposites")
		} else if pin || follow {
			in.Body.Following = &follow
		}
		result, err := call(s, handlers.SetEnvironment, in)
		return show(s, result, err, s.sayServing(in.Environment))
	})
	c.Flags().StringVar(&in.Environment, "environment", playbook.Production, "the environment to move, or to create")
	c.Flags().StringVar(&in.Body.Override, "override", "", "an admin's reason for moving it now, whatever its guards say")
	c.Flags().BoolVar(&pin, "pin", false, "from now on, move it only when a version is promoted")
	c.Flags().BoolVar(&follow, "follow", false, "from now on, move it at each publish")
	return c
}
