package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/handlers"
)

// proposalCommands are the commands by which the assistant improves one kind of text. parent is the command that holds them.
func proposalCommands[K handlers.TextKind](s *session, parent, sample string, ops handlers.Revisions[K]) []*cobra.Command {
	example := func(rest string) string { return "  pawl " + parent + " " + strings.ReplaceAll(rest, "NAME", sample) }
	showProposal := func(name string) error {
		proposal, err := call(s, ops.Proposal, handlers.TextRef[K]{Name: name})
		return show(s, proposal, err, func(p handlers.Proposal) {
			s.sayProposal(p)
			s.note("\nNext: pawl %[1]s check %[2]s, pawl %[1]s apply %[2]s %[3]d, or pawl %[1]s discard %[2]s %[3]d", parent, name, p.Revision)
		})
	}

	var asking handlers.TextWith[K, handlers.Asking]
	improve := s.command("improve NAME", "Have the assistant propose a new text, from the runs that used this one", example("improve NAME"), cobra.ExactArgs(1), func(args []string) error {
		asking.Name = args[0]
		request, err := askAssistant(s, ops.Improve, &asking, &asking.Body.Confirmed, func(id string, wait float64) (handlers.Request, error) {
			return call(s, ops.Request, handlers.TextWait[K]{TextRef: asking.TextRef, ID: id, Wait: wait})
		})
		err = show(s, request, err, func(r handlers.Request) {
			s.say("%s It cost %s.", r.Summary, r.Cost)
			s.sayReview(nil, nil, r.Refused)
		})
		if err == nil && request.Recorded > 0 && !s.json {
			return showProposal(args[0])
		}
		return failed(request, err)
	})
	askingFlags(improve, &asking.Body)

	var trying handlers.TextWith[K, handlers.ProposalCheck]
	var files reports
	check := s.command("check NAME", "Test the proposed text on a playbook that binds it", example("check NAME --playbook support"), cobra.ExactArgs(1), func(args []string) error {
		trying.Name = args[0]
		return tryOut(s, ops.Check, &trying, &trying.Body.Confirmed, files)
	})
	check.Flags().StringVar(&trying.Body.Playbook, "playbook", "", "the playbook; needed only if several bind it")
	tryoutFlags(check, &trying.Body.TryoutRequest, &files)

	settle := func(verb, short string, op *handlers.Operation[handlers.TextWith[K, handlers.ProposalRevision], handlers.Settled]) *cobra.Command {
		return s.command(verb+" NAME REVISION", short, example(verb+" NAME 1"), cobra.ExactArgs(2), func(args []string) (err error) {
			in := handlers.TextWith[K, handlers.ProposalRevision]{Name: args[0]}
			if in.Body.Revision, err = strconv.Atoi(args[1]); err != nil {
				return domain.BadField("REVISION", "must be the number that the proposal shows")
			}
			settled, err := call(s, op, in)
			return show(s, settled, err, func(result handlers.Settled) {
				s.say("%s is at version %d.", args[0], result.Version)
				s.sayImpact(result.Impact)
			})
		})
	}
	return []*cobra.Command{
		improve, check,
		s.command("proposal NAME", "Show the proposed text, and all that applying it would affect", example("proposal NAME"), cobra.ExactArgs(1), func(args []string) error { return showProposal(args[0]) }),
		settle("apply", "Make the proposed text live for every playbook that binds it", ops.Apply),
		settle("discard", "Throw the proposed text away", ops.Discard),
	}
}

func (s *session) sayProposal(p handlers.Proposal) {
	s.say("\nRevision %d, in place of version %d", p.Revision, p.Base)
	if !p.Erased {
		s.sayDiff(p.Diff)
		s.say("\n%s", indent("Why: "+p.Rationale))
	}
	s.saySupport(p.Support)
	if s.sayImpact(p.Impact); p.ApplyBlocked != "" {
		s.say("It cannot be applied: %s.", p.ApplyBlocked)
	}
}

func (s *session) sayImpact(impacts []handlers.Impact) {
	if len(impacts) == 0 {
		return
	}
	rows := [][]any{{"PLAYBOOK", "SERVED IN", "SUITES THAT RUN", "GUARDS THAT ONLY SEE IT AT THE NEXT PROMOTION"}}
	for _, i := range impacts {
		rows = append(rows, []any{i.Playbook, strings.Join(i.Environments, ", "), cmp.Or(strings.Join(i.Suites, ", "), "none"), cmp.Or(strings.Join(i.Guards, ", "), "none")})
	}
	s.say("")
	s.table(rows)
}
