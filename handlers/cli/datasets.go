package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/projections"
)

func (s *session) dataset() *cobra.Command {
	return group("dataset", "Import, write, list and export test cases", s.datasetImport(), s.datasetExport(), s.datasetList(), s.datasetFromRuns(), s.datasetWrite(), s.datasetSettings())
}

func (s *session) datasetImport() *cobra.Command {
	var in handlers.CaseUpload
	var holdout string
	c := s.command("import NAME FILE", "Add the cases in a CSV, TSV, JSON, JSONL or xlsx file; those already there are skipped",
		"  pawl dataset import support-samples questions.csv\n  pawl dataset import intents tickets.csv --input text --expected label --grade equals", cobra.ExactArgs(2), func(args []string) (err error) {
			in.Name, in.Filename = args[0], filepath.Base(args[1])
			if in.Holdout, err = share("--holdout", holdout); err != nil {
				return err
			}
			if in.Body, err = s.read(args[1], dataset.MaxImportBytes); err != nil {
				return err
			}
			result, err := s.importCases(in, args[1])
			return show(s, result, err, s.sayImported)
		})
	columnFlags(c, &in)
	c.Flags().StringVar(&holdout, "holdout", "", "the share of new cases to hold out, such as 0.3 or 30%; half by default")
	c.Flags().BoolVar(&in.Replace, "replace", false, "also remove the cases that the file lacks")
	return c
}

func columnFlags(c *cobra.Command, in *handlers.CaseUpload) {
	c.Flags().StringVar(&in.Input, "input", "", "the column that holds the question")
	c.Flags().StringVar(&in.Expected, "expected", "", "the column that holds the right answer")
	c.Flags().StringVar((*string)(&in.Grade), "grade", "", "how an answer is matched with it: auto (the default), equals, contains or judge")
}

func share(flag, text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return nil, domain.BadField(flag, "must be a share, such as 0.3 or 30%%")
	}
	if percent {
		value /= 100
	}
	return &value, nil
}

// importCases asks which columns are meant if the server cannot tell and there is someone to ask.
func (s *session) importCases(in handlers.CaseUpload, path string) (handlers.Imported, error) {
	result, err := call(s, handlers.ImportCases, in)
	problem, refused := errors.AsType[*api.Problem](err)
	if !refused || problem.Code != "columns_unknown" || !isTerminal(s.In) {
		return result, about(path, err)
	}
	s.note("%s", problem.Detail)
	in.Input = cmp.Or(s.ask("Which column holds the question?"), in.Input)
	in.Expected = cmp.Or(s.ask("Which holds the right answer, if any does?"), in.Expected)
	result, err = call(s, handlers.ImportCases, in)
	return result, about(path, err)
}

// understood says how a file was read.
func understood(r handlers.Imported) string {
	read := fmt.Sprintf("Read %s of %s: input from %q", domain.Count(r.Rows, "row"), strings.ToUpper(r.Read.Format), r.Read.Input)
	if r.Read.Expected != "" {
		read += fmt.Sprintf(", expected from %q", r.Read.Expected)
	}
	if len(r.Read.Variables) > 0 {
		read += ", variables " + strings.Join(r.Read.Variables, ", ")
	}
	return read + "."
}

func (s *session) sayChange(c handlers.Change) {
	s.say("%s: %d added, %d already there, %d removed. Version %d has %s: %d train, %d held out.",
		c.Name, c.Added, c.Repeated, c.Removed, c.Version, domain.Count(c.Cases, "case"), c.Train, c.Holdout)
}

func (s *session) sayImported(r handlers.Imported) {
	s.say("%s", understood(r))
	s.sayChange(r.Change)
	s.say("Grading: %s", r.GradeNote)
	s.sayNotes(r)
}

func (s *session) sayNotes(r handlers.Imported) {
	for _, note := range r.Read.Notes {
		s.note("note: %s", note)
	}
	if r.Ungraded > 0 {
		s.note("note: %d of the rows have nothing to grade an answer by, so tests will leave them out", r.Ungraded)
	}
}

func (s *session) datasetExport() *cobra.Command {
	var in handlers.DatasetVersion
	c := s.command("export NAME", "Print the cases as JSONL, in import order", "  pawl dataset export support-samples > cases.jsonl", cobra.ExactArgs(1), func(args []string) error {
		in.Name = args[0]
		return s.copy(call(s, handlers.ExportCases, in))
	})
	c.Flags().IntVar(&in.Version, "version", 0, "this version of the dataset, instead of the newest")
	return c
}

func (s *session) datasetList() *cobra.Command {
	return s.command("list", "List the datasets", "  pawl dataset list", cobra.NoArgs, func([]string) error {
		page, err := every(s, handlers.ListDatasets)
		return show(s, page, err, func(page handlers.Page[projections.DatasetSummary]) {
			if len(page.Items) == 0 {
				s.note("There are no datasets yet. Add one with: pawl dataset import NAME FILE")
				return
			}
			rows := [][]any{{"NAME", "VERSION", "CASES", "HELD OUT", "GRADE"}}
			for _, d := range page.Items {
				rows = append(rows, []any{d.Name, d.Version, d.Cases, d.Holdout, d.Grade})
			}
			s.table(rows)
		})
	})
}

func (s *session) datasetSettings() *cobra.Command {
	var in handlers.DatasetSettings
	var holdout string
	var c *cobra.Command
	c = s.command("settings NAME", "Show or change how a dataset is graded, split and learned from",
		"  pawl dataset settings faq --holdout 40% --helper-instructions 'Keep the playbook short.'", cobra.ExactArgs(1), func(args []string) (err error) {
			in.Name = args[0]
			if in.Body.Holdout, err = share("--holdout", holdout); err != nil {
				return err
			}
			now, err := call(s, handlers.GetDataset, in.DatasetRef)
			if !c.Flags().Changed("helper-model") {
				in.Body.Model = now.Model
			}
			if !c.Flags().Changed("helper-instructions") {
				in.Body.Instructions = now.Instructions
			}
			if err == nil && (in.Body.Helper != now.Helper || in.Body.Grade != "" || holdout != "") {
				now, err = call(s, handlers.SetDatasetSettings, in)
			}
			return show(s, now, err, func(d projections.DatasetSummary) {
				s.table([][]any{
					{"Grade", d.Grade}, {"Held out", fmt.Sprintf("%.4g%%", 100*d.Share)},
					{"Helper's model", cmp.Or(d.Model, "the playbook's writer")}, {"Helper's instructions", cmp.Or(d.Instructions, "none")},
				})
			})
		})
	c.Flags().StringVar((*string)(&in.Body.Grade), "grade", "", "how an answer is matched: auto, equals, contains or judge")
	c.Flags().StringVar(&holdout, "holdout", "", "the share to hold out of new cases, and in each attempt of a session")
	c.Flags().StringVar(&in.Body.Model, "helper-model", "", "the model that sorts evidence and writes changes")
	c.Flags().StringVar(&in.Body.Instructions, "helper-instructions", "", "what the helper that writes changes is always told")
	return c
}

func (s *session) datasetFromRuns() *cobra.Command {
	var in handlers.RunChoice
	c := s.command("from-runs NAME [RUN...]", "Make cases of rated runs: up gives an acceptable answer, and down a counter-example",
		"  pawl dataset from-runs seen --playbook support\n  pawl dataset from-runs seen chat-81-3", cobra.MinimumNArgs(1), func(args []string) error {
			in.Name, in.Body.Runs = args[0], args[1:]
			result, err := call(s, handlers.AddCasesFromRuns, in)
			return show(s, result, err, s.sayChange)
		})
	c.Flags().StringVar(&in.Body.Playbook, "playbook", "", "take this playbook's latest 500 rated runs")
	return c
}

func (s *session) datasetWrite() *cobra.Command {
	var in handlers.PlaybookWith[handlers.CaseRequest]
	c := s.command("write NAME PLAYBOOK", "Have a model write cases, from a playbook's rated runs and from topics that the dataset lacks",
		"  pawl dataset write faq support --count 20 --topic 'gift cards'", cobra.ExactArgs(2), func(args []string) error {
			in.Body.Dataset, in.Name = args[0], args[1]
			result, err := paid(s, handlers.WriteCases, &in, &in.Body.Confirmed)
			for ref := (handlers.EvaluationRef{PlaybookRef: in.PlaybookRef, ID: result.ID}); err == nil && !result.Done; {
				result, err = call(s, handlers.GetWriting, handlers.EvaluationWait{EvaluationRef: ref, Wait: 30})
			}
			if err == nil && result.Trouble != "" {
				err = fmt.Errorf("no cases were written: %s", result.Trouble)
			}
			return show(s, result, err, func(w handlers.Writing) {
				s.say("%s: %d added, tagged model-written, for %s. Read them with: pawl dataset export %s", w.Dataset, w.Added, w.Cost, w.Dataset)
			})
		})
	c.Flags().IntVar(&in.Body.Count, "count", 10, "how many to write; 50 at most")
	c.Flags().StringArrayVar(&in.Body.Topics, "topic", nil, "something that they should cover; may be repeated")
	c.Flags().BoolVar(&in.Body.NoRuns, "no-runs", false, "show the model no rated runs, so that the cases can serve as autopilot's samples")
	yesFlag(c, &in.Body.Confirmed)
	return c
}
