package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/formats/report"
	"pawl/handlers"
)

func comparisonRef(args []string) handlers.EvaluationRef {
	return handlers.EvaluationRef{Name: args[0], ID: args[1]}
}

func (s *session) review() *cobra.Command {
	return group("review", "Read comparisons on the server, and overrule their grades", s.reviewList(), s.reviewShow(), s.reviewGrade())
}

func (s *session) reviewList() *cobra.Command {
	return s.command("list NAME", "List the confirmed breaks and judge errors that wait for a person", "  pawl review list support", cobra.ExactArgs(1), func(args []string) error {
		query := handlers.PlaybookPage{Name: args[0]}
		page, err := all(s, handlers.ListReview, &query, &query.Paging)
		return show(s, page, err, func(page handlers.Page[handlers.ToReview]) {
			for _, item := range page.Items {
				s.say("Case %d of comparison %s: %s\n%s", item.Number, item.Comparison, strings.ReplaceAll(item.Review, "_", " "), indent("Asked: "+item.Input))
				if len(item.Expected) > 0 {
					s.say("%s", indent("Expected: "+strings.Join(item.Expected, " or ")))
				}
				s.sayAnswers("Incumbent", item.Incumbent)
				s.sayAnswers("Candidate", item.Candidate)
			}
			if len(page.Items) == 0 {
				s.note("Nothing waits for review.")
			} else {
				s.note("To settle one: pawl review grade %s COMPARISON ANSWER pass|fail", args[0])
			}
		})
	})
}

func (s *session) sayAnswers(side string, answers []report.Answer) {
	for _, answer := range answers {
		if answer.Repeat && answer.Score != nil {
			continue
		}
		var grade strings.Builder
		grade.WriteString(map[bool]string{true: "passed", false: "failed"}[answer.Passed])
		for _, finding := range answer.Findings {
			if !finding.Passed && !answer.Passed {
				grade.WriteString("; " + finding.Reason)
			}
		}
		s.say("%s", indent(fmt.Sprintf("%s, answer %d (%s): %s", side, answer.Number, cmp.Or(answer.Trouble, grade.String()), answer.Text)))
	}
}

func (s *session) reviewShow() *cobra.Command {
	var files reports
	c := s.command("show NAME COMPARISON", "Print a comparison's verdict, waiting for it if need be", "  pawl review show support 01990c3e-5b1a-7c55-9d0e-3f6f1b2a4c7d --html report.html", cobra.ExactArgs(2), func(args []string) error {
		if err := files.check(); err != nil {
			return err
		}
		r, err := s.awaitReport(comparisonRef(args))
		if err != nil {
			return err
		}
		return s.deliver(r, files)
	})
	c.Long = c.Short + ".\n\nExits as pawl compare does."
	files.flags(c)
	return c
}

func (s *session) reviewGrade() *cobra.Command {
	var in handlers.AnswerGrade
	c := s.command("grade NAME COMPARISON ANSWER pass|fail|withdraw", "Grade an answer yourself, or withdraw your grade; no model is called",
		"  pawl review grade support 01990c3e-5b1a-7c55-9d0e-3f6f1b2a4c7d 7 pass -m 'Same meaning'", cobra.ExactArgs(4), func(args []string) (err error) {
			in.EvaluationRef = comparisonRef(args)
			if in.Answer, err = strconv.Atoi(args[2]); err != nil {
				return domain.BadField("ANSWER", "must be the number that pawl review list shows")
			}
			var result report.Comparison
			switch args[3] {
			case "pass", "fail":
				in.Body.Passed = new(args[3] == "pass")
				result, err = call(s, handlers.OverruleGrade, in)
			case "withdraw":
				result, err = call(s, handlers.WithdrawGrade, in.AnswerRef)
			default:
				return domain.Invalid.Errorf("invalid_grade", "%q is not pass, fail or withdraw", args[3])
			}
			return show(s, result, err, func(c report.Comparison) { s.say("The verdict is now %s. %s", c.Verdict, c.Summary) })
		})
	c.Flags().StringVarP(&in.Body.Note, "message", "m", "", "a note on why")
	return c
}
