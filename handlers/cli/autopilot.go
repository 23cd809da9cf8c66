package cli

import (
	"time"

	"github.com/spf13/cobra"

	"pawl/domain/comparison"
	"pawl/domain/playbook"
	"pawl/formats/report"
	"pawl/handlers"
)

// refresh is how often progress is read.
const refresh = 100 * time.Millisecond

func (s *session) pause() error {
	select {
	case <-time.After(refresh):
		return nil
	case <-s.ctx.Done():
		return errStoppedWaiting
	}
}

// await shows an evaluation's progress until it has finished, and returns the playbook as it then stands.
func (s *session) await(ref handlers.PlaybookRef, id, doing string) (handlers.Playbook, error) {
	err := s.track(doing, func(wait float64) (int, int, bool, error) {
		progress, err := call(s, handlers.GetEvaluation, handlers.EvaluationWait{PlaybookRef: ref, ID: id, Wait: wait})
		return progress.Graded, progress.Answers, progress.Finished, err
	})
	if err != nil {
		return handlers.Playbook{}, err
	}
	return call(s, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref})
}

// checked is a check, and the candidate that it led to.
type checked struct {
	Check     *playbook.Finding `json:"check"`
	Candidate *handlers.Version `json:"candidate,omitempty"`
}

func (s *session) check() *cobra.Command {
	var noWait bool
	c := s.command("check NAME", "Run the autopilot check now, and follow the rewrite and shadow test that it may lead to", "  pawl check support", cobra.ExactArgs(1), func(args []string) error {
		ref := handlers.PlaybookRef{Name: args[0]}
		started, err := call(s, handlers.CheckNow, handlers.CheckRequest{PlaybookRef: ref, Wait: new(0)})
		if err != nil || noWait {
			return show(s, started, err, func(handlers.Check) { s.say("The check has started.") })
		}
		result, err := s.followCheck(ref, started.Evaluation)
		if err := show(s, result, err, s.sayChecked); err != nil {
			return err
		}
		if candidate := result.Candidate; candidate == nil && result.Check.Health != playbook.Healthy || candidate != nil && undecided(*candidate) {
			return exit(exitInconclusive)
		}
		return nil
	})
	c.Long = c.Short + ".\n\nExits with 3 if the check or the test could not be decided, or a weak playbook got no candidate."
	c.Flags().BoolVar(&noWait, "no-wait", false, "start the check and return")
	return c
}

func (s *session) followCheck(ref handlers.PlaybookRef, id string) (checked, error) {
	p, err := s.await(ref, id, "Answering the samples")
	if p.Rewriting {
		s.note("It is weak. Writing a candidate...")
	}
	for err == nil && p.Rewriting {
		if err = s.pause(); err == nil {
			p, err = call(s, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref})
		}
	}
	if err != nil {
		return checked{}, err
	}
	result := checked{Check: p.LastCheck}
	for _, v := range p.Versions {
		if v.Origin == playbook.FromAutopilot && !v.CreatedAt.Before(p.LastCheck.At) {
			tested, err := s.followTest(ref, v.Version, v.Evaluation)
			result.Candidate = &tested
			return result, err
		}
	}
	return result, nil
}

func (s *session) followTest(ref handlers.PlaybookRef, version int, id string) (handlers.Version, error) {
	p, err := s.await(ref, id, "Shadow test")
	tested, _ := p.Find(version)
	return tested, err
}

func undecided(v handlers.Version) bool {
	return v.Comparison == nil || v.Comparison.Verdict == comparison.Inconclusive
}

func (s *session) sayChecked(result checked) {
	if s.say("%s", result.Check.Summary); result.Candidate != nil {
		s.say("")
		s.sayVersion(*result.Candidate)
	}
}

func (s *session) test() *cobra.Command {
	var in handlers.PlaybookWith[handlers.Candidate]
	c := s.command("test NAME FILE", "Shadow-test a file's instructions against the live ones; they go live only if proved better", "  pawl test support support-new.md -m 'Lists the refund rules'", cobra.ExactArgs(2), func(args []string) error {
		_, file, err := s.readPlaybook(args[1])
		if err != nil {
			return err
		}
		if in.Name, in.Body.Instructions = args[0], file.Content.Instructions; file.Header != "" {
			s.note("Only the instructions are tested. The front matter in %s is not used.", args[1])
		}
		started, err := paid(s, handlers.SubmitCandidate, &in, &in.Body.Confirmed)
		if err != nil {
			return err
		}
		s.note("Testing version %d on %d pairs of answers. Grading: %s", started.Version, started.Pairs, started.Grade)
		for _, hint := range started.Hints {
			s.note("hint: %s", hint)
		}
		tested, err := s.followTest(in.PlaybookRef, started.Version, started.Evaluation)
		switch err := show(s, tested, err, s.sayVersion); {
		case err != nil:
			return err
		case undecided(tested):
			return exit(exitInconclusive)
		case tested.State == playbook.Rejected:
			return exit(exitFailure)
		}
		return nil
	})
	c.Long = c.Short + ".\n\nExits with 0 if they are promoted, 1 if they are rejected, and 3 if the test could not be decided.\nOff a terminal and without --yes, it prints the price and exits with 2."
	c.Flags().StringVarP(&in.Body.Rationale, "message", "m", "", "what the new text changes, and why")
	yesFlag(c, &in.Body.Confirmed)
	return c
}

func (s *session) cancel() *cobra.Command {
	return s.command("cancel NAME [COMPARISON]", "Cancel the check or shadow test under way, or a comparison", "  pawl cancel support", cobra.RangeArgs(1, 2), func(args []string) error {
		if len(args) == 2 {
			result, err := call(s, handlers.CancelComparison, comparisonRef(args))
			return show(s, result, err, func(report.Comparison) { s.say("The comparison starts no more calls.") })
		}
		result, err := call(s, handlers.CancelEvaluation, handlers.PlaybookRef{Name: args[0]})
		return show(s, result, err, func(p handlers.Playbook) {
			s.say("%s: no check or test is under way. Version %d is live.", p.Name, p.Version)
		})
	})
}
