package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"pawl/domain/evaluation"
	"pawl/domain/patch"
	"pawl/domain/playbook"
	"pawl/domain/suggestion"
	"pawl/formats/report"
	"pawl/handlers"
	"pawl/projections"
)

type evals struct {
	book
	Review           *handlers.Review
	Waiting, Decided []handlers.Suggestion // grouped by kind
	ShowDecided      bool
	Running          *handlers.Request
	Comparisons      []report.Comparison
	Suites           []handlers.Suite
	ToReview         []handlers.ToReview
	Datasets         []projections.DatasetSummary
}

// FromSession reports whether the suggestions are a session's batch.
func (e evals) FromSession() bool {
	return slices.ContainsFunc(e.Review.Items, func(s handlers.Suggestion) bool { return s.Session != "" })
}

// GuardsWith is production's guards, and one more.
func (e evals) GuardsWith(suite string) []string {
	return append(slices.Clip(e.Environments[playbook.Production].Guards), suite)
}

// Kind names the group that a suggestion is shown in.
func (evals) Kind(s handlers.Suggestion) string {
	if s.Erased {
		return "Erased"
	}
	return lookOf(s.Kind).Label
}

var _ = define("/playbooks/{name}/evals", "playbooks", "playbook_evals", func(v *visit) evals {
	e := evals{book: v.book("evals"), Datasets: items(v, handlers.ListDatasets, everything)}
	e.Suites, e.ToReview = read(v, handlers.ListSuites, e.page(everything)).Items, items(v, handlers.ListReview, e.page(handlers.Paging{Limit: 10}))
	e.Comparisons = slices.DeleteFunc(read(v, handlers.ListComparisons, e.page(handlers.Paging{Limit: 15})).Items, func(c report.Comparison) bool { return c.Question == evaluation.Baseline })
	if e.Review = maybe(v, handlers.ListSuggestions, e.page(everything)); e.Review == nil {
		return e
	}
	slices.SortStableFunc(e.Review.Items, func(a, b handlers.Suggestion) int { return cmp.Compare(e.Kind(a), e.Kind(b)) })
	for _, s := range e.Review.Items {
		if s.Status == suggestion.Waiting {
			e.Waiting = append(e.Waiting, s)
		} else {
			e.Decided = append(e.Decided, s)
		}
	}
	if e.ShowDecided = len(e.Decided) > 0 && (v.query("show") == "decided" || len(e.Waiting) == 0); e.Review.Running != "" {
		e.Running = maybe(v, handlers.GetRequest, handlers.EvaluationWait{PlaybookRef: e.Ref, ID: e.Review.Running})
	}
	return e
})

type request struct {
	book
	Request  handlers.Request
	Check    *handlers.CheckStanding
	Datasets []projections.DatasetSummary
}

var _ = define("/playbooks/{name}/requests/{id}", "playbooks", "request_show", func(v *visit) request {
	r := request{book: v.book("evals"), Datasets: items(v, handlers.ListDatasets, everything)}
	r.Request = read(v, handlers.GetRequest, handlers.EvaluationWait{PlaybookRef: r.Ref, ID: v.PathValue("id")})
	r.Check = read(v, handlers.ListSuggestions, r.page(handlers.Paging{Limit: 1})).Check
	return r
})

type comparisonPage struct {
	book
	Comparison report.Comparison
	Sides      [2]string
	Cases      *handlers.Page[report.Case]
	Outcome    report.Outcome
}

func sidesOf(c report.Comparison) (sides [2]string) {
	for side, number := range c.Versions {
		sides[side] = fmt.Sprint("v", number)
	}
	copy(sides[:], c.Labels)
	return sides
}

var _ = define("/playbooks/{name}/comparisons/{id}", "playbooks", "comparison_show", func(v *visit) comparisonPage {
	p := comparisonPage{book: v.book("evals"), Outcome: report.Outcome(v.query("outcome"))}
	ref := handlers.EvaluationRef{PlaybookRef: p.Ref, ID: v.PathValue("id")}
	p.Comparison = read(v, handlers.GetComparison, handlers.EvaluationWait{EvaluationRef: ref})
	if p.Sides = sidesOf(p.Comparison); p.Comparison.Finished {
		p.Cases = maybe(v, handlers.ListComparedCases, handlers.CaseQuery{EvaluationRef: ref, Paging: v.paging(25), Outcome: p.Outcome, Urgent: true})
	}
	return p
})

// redrawDiff answers someone who is typing with the diff of their wording.
func (c *Console) redrawDiff(w http.ResponseWriter, r *http.Request) {
	var texts struct{ Before, After string }
	if _, err := c.authenticate(r); err != nil || json.NewDecoder(io.LimitReader(r.Body, 2<<20)).Decode(&texts) != nil { //nolint:musttag // the script sends these names
		http.Error(w, "Sign in, and send two texts.", http.StatusBadRequest)
		return
	}
	c.render(w, http.StatusOK, errorTemplate, "pieces", patch.Words(texts.Before, texts.After))
}
