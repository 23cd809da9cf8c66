package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	improvement "pawl/domain/session"
	"pawl/formats/report"
	"pawl/handlers"
	"pawl/handlers/api"
)

// walk takes a person through a session. Wherever it stops, running it again goes on from there.
type walk struct {
	*session
	ref      handlers.SessionRef
	now      handlers.Session
	budget   *domain.Money
	yes      bool
	again    bool
	guidance string
}

// errPaused ends a walk at a stop, with the session still open.
var errPaused = errors.New("paused")

func (s *session) improve() *cobra.Command {
	w := &walk{session: s}
	var opening handlers.Opening
	var budget string
	example := "  pawl improve support --dataset faq --budget 3\n  pawl improve support --again -m 'Look at the tone'"
	c := s.command("improve NAME", "Walk through an improvement session: understand, change, check, and decide", example, cobra.ExactArgs(1), func(args []string) error {
		if w.ref.Name = args[0]; budget != "" {
			amount, err := domain.ParseMoney(budget)
			if w.budget = &amount; err != nil {
				return err
			}
		}
		err := w.open(opening)
		for err == nil && !w.now.Finished {
			err = w.step()
		}
		if errors.Is(err, errPaused) {
			err = nil
		} else if err == nil {
			w.tell("\n%s", w.now.Summary)
		}
		if err = show(s, w.now, err, func(handlers.Session) {}); err == nil && w.now.Status == improvement.Failed {
			return exit(exitFailure)
		}
		return err
	})
	c.Long = c.Short + ".\n\nIt goes on with the playbook's open session, if there is one. --yes agrees to each price that fits the budget,\nand still leaves accepting the changes to you."
	c.Flags().StringVar(&opening.Dataset, "dataset", "", "the test questions; by default, the playbook's samples")
	c.Flags().StringVar(&opening.Suite, "suite", "", "instead, use this suite's dataset")
	c.Flags().IntVar(&opening.MaxRuns, "max-runs", 0, "read at most this many bad runs")
	c.Flags().StringVar(&budget, "budget", "", "the most dollars that the whole session may spend")
	c.Flags().BoolVar(&w.again, "again", false, "make another attempt, or retry a step that failed")
	c.Flags().StringVarP(&w.guidance, "note", "m", "", "guidance for the helper that writes the changes")
	yesFlag(c, &w.yes)
	return c
}

// tell is say, unless the result is to be JSON.
func (w *walk) tell(format string, args ...any) {
	if !w.json {
		w.say(format, args...)
	}
}

func (w *walk) agrees(question string) bool {
	return strings.HasPrefix(strings.ToLower(w.ask(question+" [y/N]")), "y")
}

// consent shows a price, and gets it agreed to.
func (w *walk) consent(e handlers.Estimate) error {
	for _, hint := range e.Hints {
		w.note("hint: %s", hint)
	}
	w.note("\nNext, %s. %s is left.", e.Price, e.Remaining)
	switch {
	case !e.Fits:
		w.note("That does not fit. Run this again with a higher --budget.")
	case w.yes || w.agrees("Go ahead?"):
		return nil
	case isTerminal(w.In):
		return errPaused
	default:
		w.note("Nothing more was started. Add --yes to accept the price.")
	}
	return exit(exitBadInput)
}

// open finds the playbook's open session, or starts one.
func (w *walk) open(opening handlers.Opening) (err error) {
	if w.ref, err = w.openSession(w.ref.Name); err == nil {
		w.now, err = call(w.session, handlers.GetSession, handlers.SessionQuery{SessionRef: w.ref})
		if err == nil && cmp.Or(opening.Dataset, w.now.Dataset) != w.now.Dataset {
			return domain.BadField("--dataset", "is not the open session's, which is %s: end that first, with pawl sessions cancel %s", w.now.Dataset, w.ref.Name)
		}
		if w.note("Going on with the session %s.", w.ref.ID); err == nil && w.budget != nil {
			w.now, err = call(w.session, handlers.SetSessionBudget, handlers.SessionWith[handlers.Budgeting]{SessionRef: w.ref, Body: handlers.Budgeting{Budget: w.budget}})
		}
		return err
	} else if !errors.Is(err, errNoSession) {
		return err
	}
	if opening.Budget = w.budget; w.budget == nil {
		return domain.BadField("--budget", "is needed to start a session: the most dollars that it may spend, such as 3")
	}
	in := handlers.PlaybookWith[handlers.Opening]{PlaybookRef: w.ref.PlaybookRef, Body: opening}
	prospect, err := call(w.session, handlers.EstimateSession, in)
	if err == nil {
		err = w.consent(prospect.Estimate)
	}
	if in.Body.Estimate = prospect.Estimate; err == nil {
		w.now, err = call(w.session, handlers.StartSession, in)
		w.ref.ID = w.now.ID
	}
	return err
}

func (w *walk) step() (err error) {
	switch {
	case w.now.Status == improvement.Queued || w.now.Status == improvement.Running:
		return w.track(strings.TrimSuffix(w.now.Summary, "."), func(wait float64) (done, of int, finished bool, err error) {
			w.now, err = call(w.session, handlers.GetSession, handlers.SessionQuery{SessionRef: w.ref, Wait: wait})
			for _, job := range w.now.Jobs {
				if !job.Finished {
					done, of = done+job.Done, of+job.Of
				}
			}
			return done, of, w.now.Status != improvement.Queued && w.now.Status != improvement.Running, err
		})
	case w.now.Status == improvement.Failed:
		if w.tell("\n%s", w.now.Summary); !w.again && !w.agrees("Retry it?") {
			w.note("To retry it: pawl improve %s --again", w.ref.Name)
			return errPaused
		}
		return w.pay()
	case w.now.Step == improvement.Understand:
		w.tell("\nUnderstand\n")
		if !w.json {
			w.sayUnderstanding(*w.now.Understanding)
		}
		if blocked := w.now.NextStepBlocked; blocked != nil {
			w.tell("\nNo changes can be written: %s.", blocked.Message)
			w.note("To end the session: pawl sessions discard %s", w.ref.Name)
			return errPaused
		}
		return w.pay()
	case w.now.Step == improvement.Changes:
		if err := w.choose(); err != nil {
			return err
		}
		return w.pay()
	}
	return w.decide()
}

// pay takes the next step at the price that is shown, and shows it again if that has moved.
func (w *walk) pay() error {
	estimate, err := call(w.session, handlers.EstimateStep, handlers.SessionWith[handlers.Budgeting]{SessionRef: w.ref})
	if err == nil {
		err = w.consent(estimate)
	}
	if err != nil {
		return err
	}
	next, err := call(w.session, handlers.ContinueSession, handlers.SessionWith[handlers.Continuation]{
		SessionRef: w.ref, Body: handlers.Continuation{Agreement: handlers.Agreement{Estimate: estimate, Confirmed: true}, Note: w.guidance},
	})
	if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Code == "price_moved" {
		return w.pay()
	} else if err == nil {
		// Both flags are for one step. Left set, they would start an attempt that nobody asked for.
		w.now, w.again, w.guidance = next, false, ""
	}
	return err
}

func (w *walk) choose() error {
	changes, err := call(w.session, handlers.ListSessionChanges, handlers.SessionPage{SessionRef: w.ref})
	if w.tell("\nChanges, attempt %d\n\n%s", changes.Round, w.now.Summary); !w.json {
		w.sayHunks(changes)
	}
	for err == nil && !w.yes && len(changes.Items) > 1 {
		answer := strings.FieldsFunc(w.ask("\nWhich should be tested? Give their numbers, or press Enter for those chosen:"), func(r rune) bool { return r == ' ' || r == ',' })
		if len(answer) == 0 {
			break
		}
		var selection handlers.Selection
		for _, word := range answer {
			id, _ := strconv.Atoi(word) // the server says that there is no change 0
			selection.Hunks = append(selection.Hunks, id)
		}
		if _, refused := call(w.session, handlers.ChooseChanges, handlers.SessionWith[handlers.Selection]{SessionRef: w.ref, Body: selection}); refused != nil {
			w.note("%v", refused)
			continue
		}
		break
	}
	return err
}

// decide shows the result, and offers what can be done with it.
func (w *walk) decide() (err error) {
	if last := w.now.Rounds[len(w.now.Rounds)-1]; !w.again && !w.json {
		w.say("\nResult, attempt %d\n", last.Number)
		if last.Comparison == nil || !strings.HasPrefix(w.now.Summary, last.Comparison.Summary) {
			w.say("%s\n", strings.TrimSpace(strings.TrimSuffix(w.now.Summary, cmp.Or(last.Comparison, new(report.Comparison)).Summary)))
		}
		if last.Comparison != nil {
			var r report.Report
			if r, err = w.awaitReport(comparisonRef([]string{w.ref.Name, last.Comparison.ID})); err != nil {
				return err
			}
			r.Gate, r.Next = report.Gate{}, ""
			_ = report.Text(w.Out, r)
		}
		for _, hint := range w.now.Hints {
			w.note("hint: %s", hint)
		}
	}
	var options, commands []string
	if w.now.FinishBlocked == "" {
		options = append(options, fmt.Sprintf("[p]ublish attempt %d", w.now.Selected), "[k]eep it as a draft")
		commands = append(commands, "pawl sessions finish %[1]s --publish")
	}
	if w.now.TryAgainBlocked == nil {
		options, commands = append(options, "[t]ry again"), append(commands, "pawl improve %[1]s --again")
	}
	answer := "t"
	if !w.again {
		answer = strings.ToLower(w.ask("\n" + strings.Join(append(options, "[d]iscard"), ", ") + ", or Enter to decide later:"))
	}
	switch w.again = false; fmt.Sprintf("%.1s", answer) {
	case "p", "k":
		w.now, err = call(w.session, handlers.FinishSession, handlers.SessionWith[handlers.Finishing]{SessionRef: w.ref, Body: handlers.Finishing{Confirmed: true, Publish: answer[0] == 'p'}})
	case "d":
		w.now, err = call(w.session, handlers.DiscardSession, w.ref)
	case "t":
		if w.guidance == "" && !w.yes {
			w.guidance = w.ask("What should it do differently? Press Enter to leave that to it:")
		}
		err = w.pay()
	default:
		w.note("\nThe session waits for your decision:\n    "+strings.Join(append(commands, "pawl sessions discard %[1]s"), "\n    "), w.ref.Name)
		return errPaused
	}
	return err
}
