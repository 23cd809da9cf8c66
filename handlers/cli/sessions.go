package cli

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/handlers"
)

func (s *session) sessions() *cobra.Command {
	return group("sessions", "Read improvement sessions, and decide them; pawl improve starts one",
		s.sessionsList(), s.sessionsShow(), s.sessionsFinish(), s.sessionsReword(), s.sessionsSelect(), s.sessionsAttribute(),
		s.sessionsEnd("discard", "End the open session, and dismiss its changes", handlers.DiscardSession),
		s.sessionsEnd("cancel", "End the open session, and stop its work", handlers.CancelSession))
}

var errNoSession = domain.Invalid.Errorf("no_session", "the playbook has no open session: start one with pawl improve")

// latestSession addresses a playbook's newest session, and reports whether it has finished.
func (s *session) latestSession(name string) (ref handlers.SessionRef, finished bool, err error) {
	ref.Name = name
	page, err := call(s, handlers.ListSessions, handlers.PlaybookPage{PlaybookRef: ref.PlaybookRef, Limit: 1})
	if err != nil || len(page.Items) == 0 {
		return ref, true, cmp.Or[error](err, errNoSession)
	}
	ref.ID = page.Items[0].ID
	return ref, page.Items[0].Finished, nil
}

func (s *session) openSession(name string) (handlers.SessionRef, error) {
	ref, finished, err := s.latestSession(name)
	if err == nil && finished {
		err = errNoSession
	}
	return ref, err
}

// onSession makes a command that does something to a playbook's open session.
func (s *session) onSession(use, short, example string, count int, do func(ref handlers.SessionRef, args []string) (handlers.Session, error)) *cobra.Command {
	return s.command(use, short, "  pawl sessions "+example, cobra.ExactArgs(count), func(args []string) error {
		ref, err := s.openSession(args[0])
		if err != nil {
			return err
		}
		now, err := do(ref, args[1:])
		return show(s, now, err, func(now handlers.Session) { s.say("%s", now.Summary) })
	})
}

func (s *session) sessionsEnd(verb, short string, op *handlers.Operation[handlers.SessionRef, handlers.Session]) *cobra.Command {
	return s.onSession(verb+" NAME", short, verb+" support", 1, func(ref handlers.SessionRef, _ []string) (handlers.Session, error) { return call(s, op, ref) })
}

func (s *session) sessionsFinish() *cobra.Command {
	finishing := handlers.Finishing{Confirmed: true}
	c := s.onSession("finish NAME", "Accept the open session's checked changes into the draft, and publish if asked", "finish support --publish", 1, func(ref handlers.SessionRef, _ []string) (handlers.Session, error) {
		return call(s, handlers.FinishSession, handlers.SessionWith[handlers.Finishing]{SessionRef: ref, Body: finishing})
	})
	c.Flags().BoolVar(&finishing.Publish, "publish", false, "also make them the next version")
	c.Flags().BoolVar(&finishing.AddSuite, "add-suite", false, "if the playbook has no suite, add one that runs at each publish")
	return c
}

func number(name, text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, domain.BadField(name, "must be a number, and is %q", text)
	}
	return n, nil
}

func (s *session) sessionsReword() *cobra.Command {
	return s.onSession("reword NAME CHANGE TEXT", "Test a change in your own words; with the text -, in the helper's again", "reword support 2 'Always give the order number.'", 3,
		func(ref handlers.SessionRef, args []string) (now handlers.Session, err error) {
			in := handlers.Rewording{SessionRef: ref}
			if in.Hunk, err = number("CHANGE", args[0]); err != nil {
				return now, err
			} else if args[1] != "-" {
				in.Body.Text = &args[1]
			}
			return call(s, handlers.RewordChange, in)
		})
}

func (s *session) sessionsSelect() *cobra.Command {
	var in handlers.RoundWith[handlers.Consent]
	c := s.onSession("select NAME ATTEMPT", "Make an attempt's changes the ones to accept", "select support 1", 2, func(ref handlers.SessionRef, args []string) (now handlers.Session, err error) {
		if in.Number, err = number("ATTEMPT", args[0]); err != nil {
			return now, err
		}
		in.SessionRef = ref
		return call(s, handlers.SelectAttempt, in)
	})
	c.Flags().BoolVarP(&in.Body.Confirmed, "yes", "y", false, "select it even if it did not help")
	return c
}

func (s *session) sessionsAttribute() *cobra.Command {
	w := &walk{session: s}
	c := s.command("attribute NAME ATTEMPT", "Find which of an attempt's changes did the work, by testing each alone", "  pawl sessions attribute support 1", cobra.ExactArgs(2), func(args []string) (err error) {
		in := handlers.RoundWith[handlers.Agreement]{Body: handlers.Agreement{Confirmed: true}}
		var noNumber error
		in.Number, noNumber = number("ATTEMPT", args[1])
		if in.SessionRef, err = s.openSession(args[0]); cmp.Or(noNumber, err) != nil {
			return cmp.Or(noNumber, err)
		}
		if in.Body.Estimate, err = call(s, handlers.EstimateAttribution, handlers.RoundWith[handlers.Budgeting]{SessionRef: in.SessionRef, Number: in.Number}); err != nil {
			return err
		}
		if err = w.consent(in.Body.Estimate); errors.Is(err, errPaused) {
			return nil
		} else if err == nil {
			w.now, err = call(s, handlers.Attribute, in)
		}
		if err != nil {
			return err
		}
		attributed := w.now.Rounds[in.Number-1].Attribution
		for i := 0; i < len(attributed) && err == nil; i++ {
			attributed[i].Comparison, err = s.awaitComparison(comparisonRef([]string{args[0], attributed[i].Comparison.ID}))
		}
		return show(s, attributed, err, s.sayAttribution)
	})
	yesFlag(c, &w.yes)
	return c
}

func (s *session) sayAttribution(attributed []handlers.Attributed) {
	rows := [][]any{{"CHANGE", "ALONE", "FIXED", "BROKEN"}}
	for _, a := range attributed {
		if c := a.Comparison; c.Result != nil {
			rows = append(rows, []any{a.Hunk, c.Verdict, c.Fixed, c.Broken})
		}
	}
	s.table(rows)
}

func (s *session) sessionsList() *cobra.Command {
	return s.command("list [NAME]", "List a playbook's sessions, newest first; with no name, all that are open", "  pawl sessions list support", cobra.MaximumNArgs(1), func(args []string) (err error) {
		var page handlers.Page[handlers.SessionSummary]
		if len(args) == 0 {
			page, err = every(s, handlers.ListOpenSessions)
		} else {
			query := handlers.PlaybookPage{Name: args[0]}
			page, err = all(s, handlers.ListSessions, &query, &query.Paging)
		}
		return show(s, page, err, func(page handlers.Page[handlers.SessionSummary]) {
			rows := [][]any{{"ID", "PLAYBOOK", "STARTED", "BY", "STATUS", "VERDICT", "COST"}}
			for _, item := range page.Items {
				verdict := "none"
				if item.Outcome != nil {
					verdict = string(item.Outcome.Verdict)
				}
				rows = append(rows, []any{item.ID, item.Playbook, moment(item.StartedAt), item.StartedBy.Name, item.Status, verdict, item.Cost})
			}
			s.table(rows)
		})
	})
}

func (s *session) sessionsShow() *cobra.Command {
	var query handlers.SessionQuery
	c := s.command("show NAME [SESSION]", "Show a session; by default, the playbook's newest", "  pawl sessions show support", cobra.RangeArgs(1, 2), func(args []string) (err error) {
		if query.Name = args[0]; len(args) == 2 {
			query.ID = args[1]
		} else if query.SessionRef, _, err = s.latestSession(args[0]); err != nil {
			return err
		}
		now, err := call(s, handlers.GetSession, query)
		return show(s, now, err, func(now handlers.Session) {
			s.say("Session %s is %s, and has spent %s of %s.\n%s\n", now.ID, now.Status, now.Cost, now.Budget, now.Summary)
			s.sayDrafts(now)
			var rows [][]any
			for _, m := range now.Timeline {
				rows = append(rows, []any{moment(m.At), m.By.Name, m.What})
			}
			s.table(rows)
		})
	})
	c.Flags().StringVar(&query.AsOf, "at", "", "show it as it stood at this position or time")
	return c
}

func (s *session) sayUnderstanding(u handlers.Understanding) {
	if s.say("%s", u.Summary); u.Trouble != "" {
		s.say("Trouble: %s.", u.Trouble)
	}
	const shown = 10
	for _, topic := range u.Topics[:min(shown, len(u.Topics))] {
		s.say("    Missing: %s (%s%s), topic %s", cmp.Or(topic.Title, "an erased topic"), domain.Count(topic.Conversations, "conversation"), map[bool]string{true: ", left for later"}[topic.Later], topic.ID)
	}
	if rest := len(u.Topics) - shown; rest > 0 {
		s.say("    and %d more", rest)
	}
}

func (s *session) sayHunks(changes handlers.SessionChanges) {
	for _, hunk := range changes.Items {
		if !hunk.Chosen {
			hunk.Title += " (not chosen)"
		}
		s.sayProposed(hunk.ID, hunk.ProposedChange)
	}
	s.sayReview(nil, nil, changes.Refused)
}
