package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/domain/suite"
	"pawl/formats/report"
	"pawl/handlers"
)

func (s *session) suite() *cobra.Command {
	return group("suite", "Save comparisons, run them, and guard environments with them", s.suiteSave(), s.suiteRun(), s.suiteList(), s.suiteHistory(), s.suiteGuard(), s.suiteRemove())
}

func suiteRef(args []string) handlers.SuiteRef {
	return handlers.SuiteRef{Name: args[0], Suite: args[1]}
}

func (s *session) suiteSave() *cobra.Command {
	var d suite.Definition
	var minimum, cost string
	c := s.command("save NAME SUITE DATASET", "Create or replace a playbook's suite", "  pawl suite save support regression faq --on-publish --min-pass-rate 90%", cobra.ExactArgs(3), func(args []string) error {
		rate, err := share("--min-pass-rate", cmp.Or(minimum, "0"))
		limit, badCost := domain.ParseMoney(cmp.Or(cost, "0"))
		if err = cmp.Or(err, badCost); err != nil {
			return err
		}
		d.Dataset, d.MinPassRate, d.MaxCost = args[2], *rate, limit
		saved, err := call(s, handlers.SaveSuite, handlers.SuiteWith[suite.Definition]{SuiteRef: suiteRef(args), Body: d})
		return show(s, saved, err, func(saved handlers.Suite) { s.say("The suite %s runs: %s.", saved.Name, triggers(saved)) })
	})
	f := c.Flags()
	f.StringVar(&d.Environment, "environment", "", "whose version is the incumbent; production by default")
	f.IntVar(&d.Tries, "tries", 0, "how often each side answers each case; once by default")
	f.IntVar(&d.BreaksAllowed, "breaks", 0, "how many confirmed breaks it allows")
	f.StringVar(&minimum, "min-pass-rate", "", "the share of answers that must pass, such as 0.9 or 90%")
	f.StringVar(&cost, "max-cost", "", "the most dollars that the mean answer may cost")
	f.Float64Var(&d.MaxLatencyMS, "max-latency", 0, "the most milliseconds that the mean answer may take")
	f.StringVar(&d.Schedule, "schedule", "", "run on this cron schedule, in UTC, such as '0 6 * * 1' or @daily")
	f.BoolVar(&d.OnPublish, "on-publish", false, "run whenever a version is published")
	f.BoolVar(&d.OnChange, "on-change", false, "run whenever a bound skill or context file changes")
	return c
}

func triggers(saved handlers.Suite) string {
	when := []string{"by hand"}
	if saved.Schedule != "" {
		when = append(when, "next at "+moment(saved.Next))
	}
	if saved.OnPublish {
		when = append(when, "on publish")
	}
	if saved.OnChange {
		when = append(when, "when a bound text changes")
	}
	for _, environment := range saved.Guards {
		when = append(when, "as a guard of "+environment)
	}
	return strings.Join(when, ", ")
}

func (s *session) suiteRuns(ref handlers.SuiteRef) (handlers.Page[suite.Run], error) {
	query := handlers.SuitePage{SuiteRef: ref}
	return all(s, handlers.ListSuiteRuns, &query, &query.Paging)
}

func (s *session) suiteRun() *cobra.Command {
	var in handlers.SuiteWith[handlers.SuiteRequest]
	var files reports
	c := s.command("run NAME SUITE", "Run a suite now, as a gate for a build", "  pawl suite run support regression --junit pawl.xml --yes", cobra.ExactArgs(2), func(args []string) error {
		in.SuiteRef = suiteRef(args)
		if err := files.check(); err != nil {
			return err
		}
		unseen := in.Body.Confirmed
		priced, err := paid(s, handlers.RunSuite, &in, &in.Body.Confirmed)
		if err != nil {
			return err
		} else if unseen {
			s.sayStarted(priced)
		}
		r, err := s.awaitReport(handlers.EvaluationRef{PlaybookRef: in.PlaybookRef, ID: priced.ID})
		runs, failure := s.suiteRuns(in.SuiteRef)
		if err = cmp.Or(err, failure); err != nil {
			return err
		}
		for _, run := range runs.Items {
			if run.Comparison == priced.ID {
				r.Gate = report.Gate{Status: string(run.Status), Reason: run.Reason}
			}
		}
		return s.deliver(r, files)
	})
	c.Long = c.Short + ".\n\nExits with 0 if it passed, 1 if it failed, and 3 if it was inconclusive."
	c.Flags().IntVar(&in.Body.Candidate, "version", 0, "the candidate; by default the version that waits, or else the serving one against the one before")
	yesFlag(c, &in.Body.Confirmed)
	files.flags(c)
	return c
}

func (s *session) suiteList() *cobra.Command {
	return s.command("list NAME", "List a playbook's suites", "  pawl suite list support", cobra.ExactArgs(1), func(args []string) error {
		query := handlers.PlaybookPage{Name: args[0]}
		page, err := all(s, handlers.ListSuites, &query, &query.Paging)
		return show(s, page, err, func(page handlers.Page[handlers.Suite]) {
			rows := [][]any{{"SUITE", "DATASET", "LAST RUN", "RUNS"}}
			for _, saved := range page.Items {
				rows = append(rows, []any{saved.Name, saved.Dataset, cmp.Or(saved.LastRun, &suite.Run{Status: "never"}).Status, triggers(saved)})
			}
			s.table(rows)
		})
	})
}

func (s *session) suiteHistory() *cobra.Command {
	return s.command("history NAME SUITE", "List a suite's runs, oldest first", "  pawl suite history support regression", cobra.ExactArgs(2), func(args []string) error {
		page, err := s.suiteRuns(suiteRef(args))
		return show(s, page, err, func(page handlers.Page[suite.Run]) {
			for _, run := range page.Items {
				status := string(run.Status)
				if run.Overruled {
					status += " on a person's grade"
				}
				s.say("%s  %s  v%d against v%d  (%s)  %s\n%s", moment(run.At), status, run.Candidate, run.Incumbent, run.Trigger, run.Comparison, indent(run.Reason))
			}
		})
	})
}

func (s *session) suiteGuard() *cobra.Command {
	var in handlers.EnvironmentChange
	c := s.command("guard NAME [SUITE...]", "Let an environment move only once these suites pass; with none, remove its guards", "  pawl suite guard support regression", cobra.MinimumNArgs(1), func(args []string) error {
		in.Name, in.Body.Guards = args[0], args[1:]
		result, err := call(s, handlers.SetEnvironment, in)
		return show(s, result, err, func(p handlers.Playbook) {
			s.say("%s: %s.", p.Name, environmentInWords(in.Environment, p.Environments[in.Environment]))
		})
	})
	c.Flags().StringVar(&in.Environment, "environment", playbook.Production, "the environment to guard")
	return c
}

func (s *session) suiteRemove() *cobra.Command {
	return s.command("remove NAME SUITE", "Remove a suite", "  pawl suite remove support regression", cobra.ExactArgs(2), func(args []string) error {
		result, err := call(s, handlers.RemoveSuite, suiteRef(args))
		return show(s, result, err, func(handlers.Nothing) { s.say("The suite is removed.") })
	})
}
