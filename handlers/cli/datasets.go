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
	return group("dataset", "Import, list and export test cases", s.datasetImport(), s.datasetExport(), s.datasetList())
}

func (s *session) datasetImport() *cobra.Command {
	var in handlers.CaseUpload
	var holdout string
	c := s.command("import NAME FILE", "Add the cases in a CSV, TSV, JSON or JSONL file; those already there are skipped",
		"  pawl dataset import support-samples questions.csv\n  pawl dataset import intents tickets.csv --input text --expected label --grade equals", cobra.ExactArgs(2), func(args []string) (err error) {
			in.Name, in.Filename = args[0], filepath.Base(args[1])
			if in.Holdout, err = share(holdout); err != nil {
				return err
			}
			if in.Body, err = s.read(args[1], dataset.MaxImportBytes); err != nil {
				return err
			}
			result, err := s.importCases(in)
			if _, refused := errors.AsType[*api.Problem](err); refused {
				err = fmt.Errorf("%s: %w", args[1], err)
			}
			return show(s, result, err, s.sayImported)
		})
	c.Flags().StringVar(&in.Input, "input", "", "the column that holds the question")
	c.Flags().StringVar(&in.Expected, "expected", "", "the column that holds the right answer")
	c.Flags().StringVar((*string)(&in.Grade), "grade", "", "how an answer is matched with it: auto (the default), equals, contains or judge")
	c.Flags().StringVar(&holdout, "holdout", "", "the share of new cases to hold out, such as 0.3 or 30%; half by default")
	c.Flags().BoolVar(&in.Replace, "replace", false, "also remove the cases that the file lacks")
	return c
}

func share(text string) (*float64, error) {
	if text == "" {
		return nil, nil
	}
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return nil, domain.BadField("--holdout", "must be a share, such as 0.3 or 30%%")
	}
	if percent {
		value /= 100
	}
	return &value, nil
}

// importCases asks which columns are meant if the server cannot tell and there is someone to ask.
func (s *session) importCases(in handlers.CaseUpload) (handlers.Imported, error) {
	result, err := call(s, handlers.ImportCases, in)
	problem, refused := errors.AsType[*api.Problem](err)
	if !refused || problem.Code != "columns_unknown" || !isTerminal(s.In) {
		return result, err
	}
	s.note("%s", problem.Detail)
	in.Input = cmp.Or(s.ask("Which column holds the question?"), in.Input)
	in.Expected = cmp.Or(s.ask("Which holds the right answer, if any does?"), in.Expected)
	return call(s, handlers.ImportCases, in)
}

func (s *session) sayImported(r handlers.Imported) {
	read := fmt.Sprintf("Read %s of %s: input from %q", domain.Count(r.Rows, "row"), strings.ToUpper(r.Read.Format), r.Read.Input)
	if r.Read.Expected != "" {
		read += fmt.Sprintf(", expected from %q", r.Read.Expected)
	}
	if len(r.Read.Variables) > 0 {
		read += ", variables " + strings.Join(r.Read.Variables, ", ")
	}
	s.say("%s.\n%s: %d added, %d already there, %d removed. Version %d has %s: %d train, %d held out.\nGrading: %s",
		read, r.Name, r.Added, r.Repeated, r.Removed, r.Version, domain.Count(r.Cases, "case"), r.Train, r.Holdout, r.GradeNote)
	for _, note := range r.Read.Notes {
		s.note("note: %s", note)
	}
	if r.Ungraded > 0 {
		s.note("note: %d of the rows have nothing to grade an answer by, so checks and shadow tests will leave them out", r.Ungraded)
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
		page, err := all(s, handlers.ListDatasets)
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
