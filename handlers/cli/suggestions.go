package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/advice"
	"pawl/domain/evidence"
	"pawl/domain/patch"
	"pawl/domain/suggestion"
	"pawl/handlers"
)

func (s *session) suggestions() *cobra.Command {
	return group("suggestions", "Ask the assistant for changes to a playbook, check them, and decide each one",
		s.suggestionsAsk("improve", "Have the assistant suggest changes, from bad runs and failed training cases", handlers.ImprovePlaybook),
		s.suggestionsAsk("verify", "Have the assistant say what your edits to the draft improve, risk and remove", handlers.VerifyDraft),
		s.suggestionsList(), s.suggestionsCheck(), s.suggestionsAccept(),
		s.suggestionsDecide("dismiss", "Turn suggestions down; the same changes are not offered again", handlers.DismissSuggestion),
		s.suggestionsDecide("undo", "Take decisions back, so that the suggestions wait again", handlers.UndoSuggestion))
}

func askingFlags(c *cobra.Command, asking *handlers.Asking) {
	c.Flags().StringVar(&asking.Model, "model", "", "the model profile that reads and writes")
	c.Flags().StringVarP(&asking.Note, "note", "m", "", "what it should look at")
	c.Flags().IntVar(&asking.MaxRuns, "max-runs", 0, "read at most this many bad runs")
	yesFlag(c, &asking.Confirmed)
}

// askAssistant starts a request once its price is accepted, and waits for it.
func askAssistant[In any](s *session, op *handlers.Operation[In, handlers.Request], in *In, confirmed *bool, read func(id string, wait float64) (handlers.Request, error)) (handlers.Request, error) {
	unseen := *confirmed
	request, err := paid(s, op, in, confirmed)
	if err != nil {
		return request, err
	} else if unseen {
		s.note("Price: %s.", request.Price)
	}
	id := request.ID
	err = s.track("Reading", func(wait float64) (int, int, bool, error) {
		request, err = read(id, wait)
		return request.Answered, request.Quote.Calls, request.Finished, err
	})
	return request, err
}

// failed turns a request that came to nothing into an exit status.
func failed(request handlers.Request, err error) error {
	if err == nil && request.Trouble != "" {
		return exit(exitFailure)
	}
	return err
}

func (s *session) suggestionsAsk(verb, short string, op *handlers.Operation[handlers.PlaybookWith[handlers.PlaybookAsking], handlers.Request]) *cobra.Command {
	var in handlers.PlaybookWith[handlers.PlaybookAsking]
	c := s.command(verb+" NAME", short, "  pawl suggestions "+verb+" support", cobra.ExactArgs(1), func(args []string) error {
		in.Name = args[0]
		request, err := askAssistant(s, op, &in, &in.Body.Confirmed, func(id string, wait float64) (handlers.Request, error) {
			return call(s, handlers.GetRequest, handlers.EvaluationWait{EvaluationRef: comparisonRef([]string{in.Name, id}), Wait: wait})
		})
		return failed(request, show(s, request, err, func(r handlers.Request) {
			s.say("%s It cost %s.", r.Summary, r.Cost)
			if s.sayReview(r.Suggestions, r.Findings, r.Refused); r.Recorded > 0 {
				s.note("\nNext: pawl suggestions check %[1]s, or pawl suggestions accept %[1]s %d", in.Name, r.Suggestions[0].ID)
			}
		}))
	})
	c.Flags().StringVar(&in.Body.Dataset, "dataset", "", "learn from this dataset's training cases only")
	askingFlags(c, &in.Body.Asking)
	return c
}

func (s *session) sayReview(suggestions []handlers.Suggestion, findings []advice.Finding, refused []advice.Refused) {
	for _, f := range findings {
		s.say("\nThe edit %s: %s", f.Kind, f.Text)
		s.sayDiff([]patch.Piece{f.Line})
		s.saySupport(f.Support)
	}
	for _, item := range suggestions {
		s.saySuggestion(item)
	}
	if len(refused) > 0 {
		s.say("\nRefused:")
	}
	for _, r := range refused {
		s.say("    %s: %s", strings.TrimSpace(r.Kind+" "+r.Target), r.Reason)
	}
}

func (s *session) saySuggestion(item handlers.Suggestion) {
	switch {
	case item.Erased:
		s.say("\n%d. Erased with a person whose runs it came from (%s)", item.ID, item.Status)
	case item.Status != suggestion.Waiting:
		s.say("\n%d. %s (%s)", item.ID, item.Title, item.Status)
	default:
		s.sayProposed(item.ID, *item.ProposedChange)
		if item.Idea {
			s.say("    Only an idea: %s showed this procedure.", domain.Count(item.SeenIn, "answer"))
		}
		if item.AcceptBlocked != "" {
			s.say("    Cannot be accepted now: %s.", item.AcceptBlocked)
		}
	}
}

func (s *session) sayProposed(number int, c handlers.ProposedChange) {
	if c.Line > 0 {
		c.Title += fmt.Sprint(", line ", c.Line)
	}
	s.say("\n%d. %s", number, c.Title)
	s.sayDiff(c.Diff)
	price := func(cost *domain.Money) string {
		if cost == nil {
			return "an unknown amount"
		}
		return cost.String()
	}
	var cost string
	if c.Cost != nil {
		cost = fmt.Sprintf("%s now, and %s with it%s", price(c.Cost.Before), price(c.Cost.After), map[bool]string{true: " (rough: few recent runs report tokens)"}[c.Cost.Rough])
	}
	s.say("")
	for _, fact := range [][2]string{
		{"Why", c.Rationale}, {"Expected", c.Effect}, {"Adds access to", strings.Join(c.AddsAccess, ", ")}, {"Will ask for approval", strings.Join(c.AsksApproval, ", ")}, {"A run costs", cost},
	} {
		if fact[1] != "" {
			s.say("%s", indent(fact[0]+": "+fact[1]))
		}
	}
	s.saySupport(c.Support)
}

func (s *session) saySupport(support evidence.Support) {
	for _, q := range support.Quotes {
		s.say("    %s, which asked %.80q: %q", q.Label, q.Question, q.Text)
	}
	if support.Dropped > 0 {
		s.say("    %s failed the check and cannot be shown.", domain.Count(support.Dropped, "quote"))
	}
}

func (s *session) readReview(name string) (handlers.Review, error) {
	return call(s, handlers.ListSuggestions, handlers.PlaybookPage{Name: name, Limit: 1000})
}

func (s *session) suggestionsList() *cobra.Command {
	return s.command("list NAME", "Show the suggestions that wait, and those that can still be undone", "  pawl suggestions list support", cobra.ExactArgs(1), func(args []string) error {
		review, err := s.readReview(args[0])
		return show(s, review, err, func(r handlers.Review) {
			if len(r.Items)+len(r.Findings)+len(r.Refused) == 0 {
				s.note("Nothing waits. To ask for suggestions: pawl suggestions improve %s", args[0])
			} else {
				s.say("%s for %s.", domain.Count(len(r.Items), "suggestion"), args[0])
			}
			if s.sayReview(r.Items, r.Findings, r.Refused); r.Check != nil {
				s.say("\nCheck of %s%s: %s", r.Check.Labels[1], map[bool]string{false: " (out of date)"}[r.Check.Current], cmp.Or(r.Check.Summary, "still running."))
			}
			if r.Running != "" {
				s.note("The assistant is at work on another request.")
			}
		})
	})
}

func tryoutFlags(c *cobra.Command, r *handlers.TryoutRequest, files *reports) {
	c.Flags().StringVar(&r.Dataset, "dataset", "", "the cases to answer; by default, the playbook's samples")
	c.Flags().StringVar(&r.Suite, "suite", "", "use this suite's dataset, and say what the suite would have said")
	c.Flags().IntVar(&r.Tries, "tries", 0, "answers to each case on each side")
	c.Flags().BoolVar(&r.Review, "review", false, "send confirmed breaks and judge errors to the review queue")
	yesFlag(c, &r.Confirmed)
	files.flags(c)
}

// tryOut starts a check once its price is accepted, and delivers its verdict.
func tryOut[In any](s *session, op *handlers.Operation[In, handlers.Priced], in *In, confirmed *bool, files reports) error {
	if err := files.check(); err != nil {
		return err
	}
	unseen := *confirmed
	priced, err := paid(s, op, in, confirmed)
	if err != nil {
		return err
	} else if unseen {
		s.sayStarted(priced)
	}
	r, err := s.awaitReport(comparisonRef([]string{priced.Playbook, priced.ID}))
	if err != nil {
		return err
	}
	return s.deliver(r, files)
}

func (s *session) suggestionsCheck() *cobra.Command {
	var in handlers.PlaybookWith[handlers.TryoutRequest]
	var files reports
	c := s.command("check NAME", "Test the suggestions on held-out cases, accepting nothing", "  pawl suggestions check support --dataset faq", cobra.ExactArgs(1), func(args []string) error {
		in.Name = args[0]
		return tryOut(s, handlers.CheckSuggestions, &in, &in.Body.Confirmed, files)
	})
	tryoutFlags(c, &in.Body, &files)
	return c
}

// decideEach makes one decision on each of the suggestions that the arguments number.
func (s *session) decideEach(args []string, decide func(handlers.SuggestionRef) (handlers.Suggestion, error)) error {
	var refs []handlers.SuggestionRef
	for _, arg := range args[1:] {
		number, err := strconv.Atoi(arg)
		if refs = append(refs, handlers.SuggestionRef{Name: args[0], ID: number}); err != nil {
			return domain.Invalid.Errorf("invalid_number", "%q is not the number of a suggestion", arg)
		}
	}
	var decided handlers.Page[handlers.Suggestion]
	for _, ref := range refs {
		item, err := decide(ref)
		if decided.Items = append(decided.Items, item); err != nil {
			return fmt.Errorf("suggestion %d: %w", ref.ID, err)
		} else if !s.json {
			s.say("Suggestion %d is %s.", item.ID, item.Status)
		}
	}
	return show(s, decided, nil, func(handlers.Page[handlers.Suggestion]) {})
}

func (s *session) suggestionsDecide(verb, short string, op *handlers.Operation[handlers.SuggestionRef, handlers.Suggestion]) *cobra.Command {
	return s.command(verb+" NAME NUMBER...", short, "  pawl suggestions "+verb+" support 2", cobra.MinimumNArgs(2), func(args []string) error {
		return s.decideEach(args, func(ref handlers.SuggestionRef) (handlers.Suggestion, error) { return call(s, op, ref) })
	})
}

func (s *session) suggestionsAccept() *cobra.Command {
	var wording handlers.Wording
	var text string
	var c *cobra.Command
	c = s.command("accept NAME NUMBER...", "Write suggestions into the draft", "  pawl suggestions accept support 1 3\n  pawl suggestions accept support 2 --text 'Always give the order number.'", cobra.MinimumNArgs(2), func(args []string) error {
		if c.Flags().Changed("text") {
			wording.Text = &text
		}
		if wording != (handlers.Wording{}) && len(args) > 2 {
			return domain.BadField("--text", "and --name are for one suggestion at a time")
		}
		err := s.decideEach(args, func(ref handlers.SuggestionRef) (handlers.Suggestion, error) {
			return call(s, handlers.AcceptSuggestion, handlers.SuggestionWith{SuggestionRef: ref, Body: wording})
		})
		if err == nil {
			s.note("The draft serves nobody until you run: pawl publish %s", args[0])
		}
		return err
	})
	c.Flags().StringVar(&text, "text", "", "your own wording of the passage or value")
	c.Flags().StringVar(&wording.Name, "name", "", "another name for a new skill")
	return c
}
