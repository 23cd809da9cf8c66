package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/playbook"
	"pawl/formats/playbookfile"
	"pawl/formats/report"
	"pawl/handlers"
)

// bout is one comparison of files. It runs on a private server, so it is the same engine as every other.
type bout struct {
	paths [2]string
	files [2]playbookfile.File
	cases handlers.CaseUpload
	kit
	request       handlers.ComparisonRequest
	require       string
	resume, retry bool
	reports       reports
}

const gateHelp = "\n\nIt needs no server. The model comes from OPENAI_BASE_URL, OPENAI_API_KEY, PAWL_MODEL and PAWL_MODEL_PRICE.\n" +
	"Off a terminal and without --yes, it prints the price and exits with 2."

func (s *session) compare() *cobra.Command {
	b := new(bout)
	c := s.command("compare OLD NEW CASES", "Say whether a changed playbook file is safe to ship, from its answers to a file of cases",
		"  pawl compare old.md new.md questions.xlsx\n  pawl compare old.md new.md cases.csv --require better --junit pawl.xml --yes", cobra.ExactArgs(3), func(args []string) error {
			if b.request.Question = evaluation.Verdict; b.require == "better" {
				b.request.Question = evaluation.Promote
			} else if b.require != "" {
				return domain.BadField("--require", "can only be better")
			}
			if b.request.Tries < 1 {
				return domain.BadField("--tries", "must be at least 1")
			}
			return s.fight(b, args[0], args[1], args[2])
		})
	c.Long = c.Short + "." + gateHelp + "\nExits with 0 on better, promising or no_difference; 1 on worse, regressions or not_proved; 3 on inconclusive or invalid."
	c.Flags().IntVar(&b.request.Tries, "tries", 1, "how often each side answers each case")
	c.Flags().StringVar(&b.require, "require", "", "better: pass only if the new file is proved better, and stop early if it cannot be")
	b.flags(c)
	return c
}

func (s *session) steady() *cobra.Command {
	b := &bout{request: handlers.ComparisonRequest{Question: evaluation.Steadiness}}
	c := s.command("steady FILE CASES", "Ask a playbook file every case twice, to see how much its answers vary", "  pawl steady support.md questions.csv", cobra.ExactArgs(2), func(args []string) error {
		return s.fight(b, args[0], args[0], args[1])
	})
	c.Long = c.Short + "." + gateHelp + "\nExits with 1 if at least two cases, and a fifth of them all, went both ways."
	b.flags(c)
	return c
}

func (b *bout) flags(c *cobra.Command) {
	columnFlags(c, &b.cases)
	b.kit.flags(c)
	b.reports.flags(c)
	yesFlag(c, &b.request.Confirmed)
	c.Flags().BoolVar(&b.resume, "resume", false, "go on with the last run of the same files and options, without paying again for finished calls")
	c.Flags().BoolVar(&b.retry, "retry", false, "with --resume, also ask again the undecided answers that may have been billed")
}

func (s *session) fight(b *bout, old, next, cases string) (err error) {
	b.paths, b.cases.Name, b.cases.Filename = [2]string{old, next}, "cases", filepath.Base(cases)
	for side, path := range b.paths {
		if _, b.files[side], err = s.readPlaybook(path); err != nil {
			return err
		}
		_, warnings, _ := playbookfile.Parse(playbookfile.Format(b.files[side]))
		for _, warning := range warnings {
			s.note("%s: warning: %s", path, warning)
		}
	}
	if b.cases.Body, err = s.read(cases, dataset.MaxImportBytes); err != nil {
		return err
	}
	if b.retry && !b.resume {
		return domain.BadField("--retry", "only goes with --resume")
	}
	if err := cmp.Or(b.reports.check(), s.load(&b.kit)); err != nil {
		return err
	}
	// What is asked and how it is graded; not where the model is, or how fast it is asked.
	identity := []any{b.files, b.cases, b.request.Question, b.request.Tries, b.agent != "", b.texts, s.Getenv("PAWL_MODEL")}
	ring, err := s.openRing(identity, b.resume, map[string]string{"PAWL_MODEL_CONCURRENCY": strconv.Itoa(b.concurrency)})
	if err != nil {
		return err
	}
	defer ring.close()

	ref := handlers.EvaluationRef{Name: ringPlaybook}
	if err := s.register(&b.kit, b.files); err != nil {
		return err
	}
	if b.resume {
		ref.ID, err = s.resumeBout(ref, b)
	} else {
		ref.ID, err = s.startBout(ref.PlaybookRef, b, cases)
	}
	var result report.Report
	if ring.keep = ring.keep || ref.ID != ""; err == nil {
		result, err = s.awaitReport(ref)
	}
	if errors.Is(err, errStoppedWaiting) {
		s.note("Interrupted. Finishing the calls under way; run the same command with --resume to go on.")
		return exit(exitInconclusive)
	} else if err != nil {
		return err
	}
	if result.Trouble != "" {
		defer s.note("To go on without paying again for finished calls, add --resume; --retry also asks again those that were billed.")
	}
	return s.deliver(ofFiles(result, b.paths), b.reports)
}

// ofFiles leaves out the private server's own names, and its review queue, which nobody can reach.
func ofFiles(r report.Report, paths [2]string) report.Report {
	r.Names, r.Playbook, r.Dataset, r.ToReview = paths, "", "", 0
	for i := range r.Cases {
		r.Cases[i].Review = ""
	}
	return r
}

// startBout makes the two files the two versions of a playbook, and has them compared.
func (s *session) startBout(ref handlers.PlaybookRef, b *bout, casesPath string) (id string, err error) {
	imported, err := s.importCases(b.cases, casesPath)
	if err != nil {
		return "", err
	}
	s.note("%s\nGrading: %s", understood(imported), imported.GradeNote)
	s.sayNotes(imported)
	in := handlers.PlaybookWith[handlers.ComparisonRequest]{PlaybookRef: ref, Body: b.request}
	versions := [2]*int{&in.Body.Incumbent, &in.Body.Candidate}
	for side, file := range b.files {
		pushed, err := call(s, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref, Body: playbookfile.Format(playbookfile.File{Content: file.Content, Settings: b.settings(b.files)})})
		if *versions[side] = pushed.Version; err != nil {
			return "", err
		}
	}
	in.Body.Dataset = b.cases.Name
	unseen := in.Body.Confirmed
	priced, err := paid(s, handlers.StartComparison, &in, &in.Body.Confirmed)
	if err == nil && unseen {
		s.sayStarted(priced)
	}
	return priced.ID, err
}

// resumeBout lets the server finish what was interrupted, and then asks again what may be asked again.
func (s *session) resumeBout(ref handlers.EvaluationRef, b *bout) (string, error) {
	started, err := call(s, handlers.ListComparisons, handlers.PlaybookPage{PlaybookRef: ref.PlaybookRef})
	if err != nil || len(started.Items) == 0 {
		return "", errNothingToResume
	}
	ref.ID = started.Items[0].ID
	if _, err = s.awaitComparison(ref); err == nil {
		_, err = call(s, handlers.SetSettings, handlers.PlaybookWith[playbook.Settings]{PlaybookRef: ref.PlaybookRef, Body: b.settings(b.files)})
	}
	if err == nil {
		_, err = call(s, handlers.ResumeComparison, handlers.Resumption{EvaluationRef: ref, Body: evaluation.Resume{Retry: b.retry}})
	}
	return ref.ID, err
}
