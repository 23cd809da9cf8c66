package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/handlers"
	"pawl/handlers/api"
)

func (s *session) runs() *cobra.Command {
	return group("runs", "Import and export past runs with their ratings", s.runsImport(), s.runsExport())
}

func (s *session) runsImport() *cobra.Command {
	var in handlers.RunUpload
	c := s.command("import NAME FILE", "Add a playbook's past runs from a CSV, TSV, JSON, JSONL or xlsx file; those already there are skipped",
		"  pawl runs import support last-week.csv\n  pawl runs import support undated.xlsx --version 1", cobra.ExactArgs(2), func(args []string) (err error) {
			in.Name, in.Filename = args[0], filepath.Base(args[1])
			if in.Body, err = s.read(args[1], dataset.MaxImportBytes); err != nil {
				return err
			}
			result, err := call(s, handlers.ImportRuns, in)
			if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Code == "version_required" && s.hasOneVersion(in.PlaybookRef) {
				s.note("note: the file has no dates, so its runs go to version 1, the only one")
				in.Version = 1
				result, err = call(s, handlers.ImportRuns, in)
			}
			return show(s, result, about(args[1], err), func(r handlers.ImportedRuns) {
				var read []string
				for _, field := range slices.Sorted(maps.Keys(r.Read.Columns)) {
					read = append(read, fmt.Sprintf("%s from %q", field, r.Read.Columns[field]))
				}
				if len(r.Read.Variables) > 0 {
					read = append(read, "variables "+strings.Join(r.Read.Variables, ", "))
				}
				s.say("Read %s of %s: %s.\n%s: %d added, %d already there; %d of the rows are rated.",
					domain.Count(r.Rows, "row"), strings.ToUpper(r.Read.Format), strings.Join(read, ", "), in.Name, r.Added, r.Repeated, r.Rated)
				for _, note := range r.Read.Notes {
					s.note("note: %s", note)
				}
			})
		})
	c.Flags().StringVar(&in.Input, "input", "", "the column that holds the question")
	c.Flags().StringVar(&in.Output, "output", "", "the column that holds the answer")
	c.Flags().StringVar(&in.Rating, "rating", "", "the column that holds the rating")
	c.Flags().IntVar(&in.Version, "version", 0, "the version that gave these runs; needed if the file has no dates and the playbook has several")
	return c
}

func (s *session) hasOneVersion(ref handlers.PlaybookRef) bool {
	book, err := call(s, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref})
	return err == nil && book.Original != nil && len(book.Versions) == 0
}

func (s *session) runsExport() *cobra.Command {
	return s.command("export NAME", "Print a playbook's runs as JSONL, the last reported first", "  pawl runs export support > runs.jsonl", cobra.ExactArgs(1), func(args []string) error {
		query := handlers.PlaybookPage{Name: args[0]}
		lines := json.NewEncoder(s.Out)
		lines.SetEscapeHTML(false)
		return each(s, handlers.ListRuns, &query, &query.Paging, func(r handlers.StoredRun) error { return lines.Encode(r) })
	})
}
