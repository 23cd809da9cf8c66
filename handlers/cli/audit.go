package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"pawl/audit"
	"pawl/domain"
	"pawl/domain/trail"
	"pawl/handlers"
	"pawl/handlers/api"
)

// Store says where a history is, for a command that reads it without a server.
type Store struct {
	Data, NATSURL, ESDBURL string
}

func (s *session) audit() *cobra.Command {
	return group("audit", "Explain, verify and export the history", s.why(), s.verify(), s.exportHistory())
}

func (s *session) why() *cobra.Command {
	var in handlers.PlaybookAsOf
	c := s.command("why NAME", "Say which version was live, who or what chose it, and on what evidence", "  pawl audit why support\n  pawl audit why support --at 2027-01-31T09:00:00Z", cobra.ExactArgs(1), func(args []string) error {
		in.Name = args[0]
		why, err := call(s, handlers.ExplainLive, in)
		return show(s, why, err, s.sayWhy)
	})
	c.Flags().StringVar(&in.AsOf, "at", "", "a time in RFC 3339, or a position; by default now")
	return c
}

func (s *session) sayWhy(why handlers.Why) {
	v := why.Version
	s.say("Version %d of %s, live since %s (position %d), was %s by %s.", v.Version, why.Playbook, moment(why.Since), why.Position, why.How, why.By.Described())
	s.say("%s", indent(why.Reason))
	if back := why.Rollback; back != nil {
		s.say("Version %d was withdrawn:\n%s", back.Version, indent(back.Outcome))
	}
	if admission := why.Admission; admission != nil {
		for _, id := range admission.Passes {
			s.say("It passed a guard in the comparison %s.", id)
		}
	}
	s.say("It was written on %s by %s (%s):\n%s", moment(v.CreatedAt), v.CreatedBy.Described(), v.Origin, indent(v.Rationale))
	if test := v.Comparison; test != nil {
		s.say("In its shadow test %s against version %d, it won %d pairs, lost %d and tied %d: a score of %.2f against %.2f, p = %.2g.",
			v.Evaluation, v.Parent, test.Wins, test.Losses, test.Ties, test.Candidate.Score, test.Incumbent.Score, test.PValue)
	} else {
		s.say("It had no shadow test.")
	}
}

func (s *session) verify() *cobra.Command {
	var witnesses handlers.Witnesses
	var store Store
	example := "  pawl audit verify\n  pawl audit verify --digest \"$(cat noted.txt)\"\n  pawl audit verify history.jsonl\n  pawl audit verify --data ~/.pawl/data"
	c := s.command("verify [FILE]", "Check the history of the server, of an export or backup, or of a data folder; exit 1 on damage", example, cobra.MaximumNArgs(1), func(args []string) (err error) {
		var report audit.Report
		switch stored := store.Data != "" || store.NATSURL != ""; {
		case len(args) > 0 && stored:
			return domain.BadField("FILE", "cannot be given together with --data or --nats-url")
		case store.ESDBURL != "" && !stored, witnesses.Mirror && (stored || len(args) > 0):
			return domain.Invalid.Errorf("invalid_flags", "--mirror is for a running server, and --esdb-url goes with --data or --nats-url")
		case len(args) > 0:
			report, err = s.verifyFile(args[0], witnesses.Digest)
		case stored:
			report, err = s.Inspect(s.ctx, store, witnesses.Digest)
		default:
			report, err = call(s, handlers.VerifyHistory, witnesses)
			if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == "projection_stopped" {
				err = fmt.Errorf("%w\nFor a full report, stop the server and run this with --data", err)
			}
		}
		return s.showReport(report, err)
	})
	f := c.Flags()
	f.StringVar(&witnesses.Digest, "digest", "", "a digest noted earlier, which the history must still lead through")
	f.BoolVar(&witnesses.Mirror, "mirror", false, "also compare with the server's EventStoreDB mirror")
	f.StringVar(&store.Data, "data", "", "read this data folder, which no server may be using")
	f.StringVar(&store.NATSURL, "nats-url", "", "read the history on this NATS server or cluster")
	f.StringVar(&store.ESDBURL, "esdb-url", "", "with either of those, also compare with the mirror there")
	return c
}

func (s *session) verifyFile(path, digest string) (audit.Report, error) {
	from := s.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return audit.Report{}, domain.Invalid.Errorf("unreadable_file", "%v", err)
		}
		defer file.Close()
		from = file
	}
	return audit.Verify(audit.FromFile(from), audit.Witnesses{Digest: trail.Digest(digest)})
}

func (s *session) showReport(report audit.Report, err error) error {
	if err = show(s, report, err, s.sayReport); err == nil && !report.Intact {
		return exit(exitFailure)
	}
	return err
}

func (s *session) sayReport(r audit.Report) {
	scope := "every workspace"
	if r.Workspace != "" {
		scope = "the workspace " + r.Workspace
	}
	s.say("Checked %s, %s of runs and %s of %s.", domain.Count(int(r.Events), "event"), domain.Count(int(r.Packs), "pack"), domain.Count(r.Checkpoints, "checkpoint"), scope)
	s.say("Worked out %s and %s again.", domain.Count(r.Promotions, "promotion"), domain.Count(r.Rollbacks, "rollback"))
	if r.Mirrored != nil {
		s.say("Compared %s with the mirror.", domain.Count(*r.Mirrored, "event"))
	}
	if r.Intact {
		s.say("The history is intact. Keep this digest somewhere else, and give it to a later audit with --digest:\n%s", r.Digest)
		return
	}
	s.say("The history is damaged:")
	for _, f := range r.Findings {
		switch {
		case f.Subject != "":
			s.say("  %s: position %d, %s: %s", f.Code, f.Position, f.Subject, f.Detail)
		case f.Position != 0:
			s.say("  %s: position %d: %s", f.Code, f.Position, f.Detail)
		default:
			s.say("  %s: %s", f.Code, f.Detail)
		}
	}
}

func (s *session) exportHistory() *cobra.Command {
	return s.command("export", "Print the history as JSONL, which verifies offline", "  pawl audit export > history.jsonl", cobra.NoArgs, func([]string) error {
		return s.download(handlers.ExportHistory, s.Out)
	})
}

func (s *session) download(op *handlers.Operation[handlers.Nothing, handlers.Document], to io.Writer) error {
	body, err := api.Download(s.ctx, s.client, op, handlers.Nothing{})
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err = io.Copy(to, body); errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the server stopped before the end, and its log says why: try again")
	}
	return err
}

func (s *session) backup() *cobra.Command {
	return s.command("backup FILE", "Save the running server's whole history and its encryption keys to a new file, and verify it", "  pawl backup pawl-monday.jsonl", cobra.ExactArgs(1), func(args []string) error {
		file, err := os.OpenFile(args[0], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return domain.Invalid.Errorf("unwritable_file", "%v", err)
		}
		if err := errors.Join(s.download(handlers.BackUp, file), file.Sync(), file.Close()); err != nil {
			return errors.Join(err, os.Remove(args[0]))
		}
		s.note("Saved %s. It holds the keys to people's text, so guard it as you do the server.", args[0])
		return s.showReport(s.verifyFile(args[0], ""))
	})
}

func (s *session) retention() *cobra.Command {
	var yes bool
	c := s.command("retention [DAYS]", "Show or set how long the text of runs and tests is kept; 0 is for ever", "  pawl retention\n  pawl retention 90 --yes", cobra.MaximumNArgs(1), func(args []string) error {
		setting, err := call(s, handlers.GetRetention, handlers.Nothing{})
		if err == nil && len(args) > 0 {
			days, malformed := strconv.Atoi(args[0])
			switch {
			case malformed != nil:
				return domain.BadField("DAYS", "must be a whole number")
			case days > 0 && !yes && s.ask(fmt.Sprintf("Remove text older than %s for good, in every workspace? [y/N]", domain.Count(days, "day"))) != "y":
				return domain.Invalid.Errorf("confirmation_required", "this removes text for good, in every workspace: confirm it with --yes")
			}
			setting, err = call(s, handlers.SetRetention, handlers.With[trail.SetRetention]{Body: trail.SetRetention{Days: &days}})
		}
		return show(s, setting, err, func(r handlers.Retention) {
			if r.Days == 0 {
				s.say("The text of runs and tests is kept for ever.")
			} else {
				s.say("The text of runs and tests is kept for %s.", domain.Count(r.Days, "day"))
			}
		})
	})
	c.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return c
}
