package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/suite"
	"pawl/formats/report"
	"pawl/handlers"
	"pawl/handlers/api"
)

// errStoppedWaiting is an interrupt while the server works.
var errStoppedWaiting = errors.New("stopped waiting; the work goes on in the server")

// track shows a progress bar until read, which waits a moment for the end, says that it has come.
func (s *session) track(doing string, read func(wait float64) (done, of int, finished bool, err error)) error {
	bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(s.Err), progressbar.OptionSetVisibility(isTerminal(s.Err)),
		progressbar.OptionSetDescription(doing), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
	defer bar.Clear() //nolint:errcheck // progress is a courtesy
	for {
		done, of, finished, err := read(refresh.Seconds())
		if s.ctx.Err() != nil {
			return errStoppedWaiting
		} else if finished || err != nil {
			return err
		}
		bar.ChangeMax(of + 1) // there may be repeats to come, so it is never full
		_ = bar.Set(done)
	}
}

func (s *session) awaitComparison(ref handlers.EvaluationRef) (c report.Comparison, err error) {
	err = s.track("Comparing", func(wait float64) (int, int, bool, error) {
		c, err = call(s, handlers.GetComparison, handlers.EvaluationWait{EvaluationRef: ref, Wait: wait})
		return c.Graded, c.Answers, c.Finished, err
	})
	return c, err
}

// paid runs an operation that costs money. If the server asks for consent, it shows the price and asks for it.
func paid[In, Out any](s *session, op *handlers.Operation[In, Out], in *In, confirmed *bool) (Out, error) {
	out, err := call(s, op, *in)
	price, refused := errors.AsType[*api.Problem](err)
	if !refused || price.Code != "confirmation_required" {
		return out, err
	}
	quote, _, _ := strings.Cut(price.Detail, ": send confirmed")
	details, _ := price.Details.(map[string]any)
	hints, _ := details["hints"].([]any)
	for _, hint := range hints {
		s.note("hint: %v", hint)
	}
	if isTerminal(s.In) {
		*confirmed = strings.HasPrefix(strings.ToLower(s.ask("Price: "+quote+".\nGo ahead? [y/N]")), "y")
	} else if err := show(s, details, nil, func(map[string]any) { s.say("Price: %s.", quote) }); err != nil {
		return out, err
	}
	if !*confirmed {
		s.note("Nothing was started. Add --yes to accept the price.")
		return out, exit(exitBadInput)
	}
	return call(s, op, *in)
}

func yesFlag(c *cobra.Command, confirmed *bool) {
	c.Flags().BoolVarP(confirmed, "yes", "y", false, "accept the price without being asked")
}

// sayStarted repeats the price for someone who accepted it unseen.
func (s *session) sayStarted(priced handlers.Priced) {
	s.note("Price: %s.", priced.Price)
	for _, hint := range priced.Hints {
		s.note("hint: %s", hint)
	}
}

// reports are the files that a verdict is written to, beside standard output.
type reports struct {
	junit, markdown, html string
}

func (r *reports) flags(c *cobra.Command) {
	c.Flags().StringVar(&r.junit, "junit", "", "also write a JUnit XML report to this file")
	c.Flags().StringVar(&r.markdown, "markdown", "", "also write a Markdown summary, as for a pull request, to this file")
	c.Flags().StringVar(&r.html, "html", "", "also write a report with every answer to this HTML file")
}

// check finds a report that could not be written before anything is paid for.
func (r *reports) check() error {
	for _, path := range []string{r.junit, r.markdown, r.html} {
		folder, missing := os.Stat(filepath.Dir(path))
		if file, err := os.Stat(path); path != "" && (missing != nil || !folder.IsDir() || err == nil && file.IsDir()) {
			return domain.Invalid.Errorf("unwritable_file", "%s cannot be written: name a file in a folder that exists", path)
		}
	}
	return nil
}

// gateOf is what a verdict means for a build.
func gateOf(c report.Comparison) report.Gate {
	status := map[comparison.Verdict]suite.Status{
		comparison.Better: suite.Passed, comparison.Promising: suite.Passed, comparison.NoDifference: suite.Passed,
		comparison.Worse: suite.Failed, comparison.Regressions: suite.Failed, comparison.NotProved: suite.Failed,
		comparison.Inconclusive: suite.Inconclusive, comparison.Invalid: suite.Inconclusive,
	}[c.Verdict]
	if steady := c.Steadiness; steady != nil && steady.Asked > 0 {
		status = map[bool]suite.Status{false: suite.Passed, true: suite.Failed}[steady.Unsteady]
	}
	return report.Gate{Status: string(status), Reason: c.Summary}
}

// awaitReport waits for a comparison to finish, and reads all its cases.
func (s *session) awaitReport(ref handlers.EvaluationRef) (report.Report, error) {
	c, err := s.awaitComparison(ref)
	if err != nil {
		return report.Report{}, err
	}
	query := handlers.CaseQuery{EvaluationRef: ref}
	cases, err := all(s, handlers.ListComparedCases, &query, &query.Paging)
	r := report.Report{Comparison: c, Gate: gateOf(c), Cases: cases.Items}
	for side, version := range c.Versions {
		r.Names[side] = fmt.Sprintf("%s v%d", c.Playbook, version)
	}
	copy(r.Names[:], c.Labels)
	return r, err
}

// deliver prints a report, writes its files, and returns its gate as an exit status.
func (s *session) deliver(r report.Report, files reports) error {
	err := show(s, r, nil, func(r report.Report) { _ = report.Text(s.Out, r) })
	for _, file := range []struct {
		path  string
		write func(io.Writer, report.Report) error
	}{{files.junit, report.JUnit}, {files.markdown, report.Markdown}, {files.html, report.HTML}} {
		if file.path != "" && err == nil {
			var text bytes.Buffer
			err = errors.Join(file.write(&text, r), os.WriteFile(file.path, text.Bytes(), 0o666))
		}
	}
	if status := map[suite.Status]exit{suite.Failed: exitFailure, suite.Inconclusive: exitInconclusive}[suite.Status(r.Gate.Status)]; err == nil && status != 0 {
		return status
	}
	return err
}
