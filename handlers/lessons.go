package handlers

import (
	"cmp"
	"fmt"
	"slices"

	"pawl/calls"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/evidence"
	"pawl/domain/playbook"
	"pawl/domain/stats"
	"pawl/formats/report"
)

const (
	maxFailedTests    = 100 // of one dataset
	maxLessonDatasets = 3
	maxRates          = 30 // tags, or criteria
)

// latestTests returns, by dataset, the latest comparison of the last 30 days that the caller may learn from.
func (tx *Tx) latestTests(name string, s *playbook.State, only string) (map[string]string, error) {
	recent, err := tx.service.Decisions.Comparisons(tx.ctx, tx.book(name), "", 50)
	tests := map[string]string{}
	for _, c := range recent {
		usable := c.Finished && c.Graded > 0 && tx.env.Now.Sub(c.Started) <= evidenceAge && cmp.Or(only, c.Dataset) == c.Dataset
		if usable && tests[c.Dataset] == "" && len(tests) < maxLessonDatasets && tx.mayUse(s, c.Dataset) == nil {
			tests[c.Dataset] = c.ID
		}
	}
	return tests, err
}

// sideOf picks the side of a comparison that answered with a version as it was published or, failing that, the newer.
func sideOf(plan evaluation.Plan, version int) int {
	if plan.Labels != nil || plan.Versions[0] == version && plan.Versions[len(plan.Versions)-1] != version {
		return 0
	}
	return len(plan.Versions) - 1
}

// gatherTests adds what one side of a comparison shows of some training cases. No other case is opened.
func (tx *Tx) gatherTests(d *dossier, e *evaluation.State, side int, training []dataset.Training) error {
	surveyed, answers := survey(e)
	var results calls.Results
	var overall stats.Record
	byTag, byCriterion, failed, cases := map[string]stats.Record{}, map[string]stats.Record{}, 0, []dataset.Case{}
	for _, t := range training {
		c := t.Case()
		cases = append(cases, c.Case)
		at, asked := slices.BinarySearchFunc(surveyed, c.Number, func(s report.Case, number int) int { return s.Number - number })
		if !asked {
			continue
		}
		outcome := surveyed[at]
		answer, verdict := [][]report.Answer{outcome.Incumbent, outcome.Candidate}[side][0], "failed"
		if answer.Score == nil {
			continue
		}
		overall = tallied(overall, answer.Passed)
		for _, tag := range c.Tags {
			byTag[tag] = tallied(byTag[tag], answer.Passed)
		}
		for _, criterion := range c.Criteria {
			byCriterion[criterion] = tallied(byCriterion[criterion], answer.Passed)
		}
		if outcome.Confirmed && outcome.Outcome == report.Fixed {
			results.Fixed++
		} else if outcome.Confirmed && outcome.Outcome == report.Broken {
			results.Broken++
			answer, verdict = outcome.Candidate[0], "passed before, and was broken by the last change that was tested"
		}
		if answer.Passed || failed == maxFailedTests {
			continue
		}
		sealed := answers[answer.Number].Text
		if err := tx.readAnswer(&answer, sealed, e.Overrules); err != nil {
			return err
		}
		if sealed != nil && answer.Findings != nil { // which an erased one lacks
			failed++
			d.add(testItem(e.Plan.Dataset, c, answer, verdict), c.Key, sealed.Key)
			d.seen = append(d.seen, tx.questionHash(c.Input))
		}
	}
	if overall.Total > 0 {
		results.Passed, results.ByTag, results.ByCriterion, results.Labels = rate(overall), rates(byTag), rates(byCriterion), calls.Labels(e.Plan.Mode, cases)
		d.results = append(d.results, results)
		for _, t := range training { // its tags, criteria and labels may be among those
			d.sources = append(d.sources, t.Case().Key)
		}
		d.sources = slices.DeleteFunc(d.sources, func(key string) bool { return key == "" })
	}
	return nil
}

func testItem(datasetName string, c dataset.Numbered, answer report.Answer, verdict string) evidence.Item {
	item := evidence.Item{Dataset: datasetName, Case: c.Number,
		Verdict: verdict, Earlier: transcribe(c.History), Question: c.Input, Answer: answer.Text, Tools: listCalls(answer.ToolCalls), Expected: expectation(c.Case)}
	for _, finding := range answer.Findings {
		if !finding.Passed && (finding.Check != "match" || len(c.Expected) == 0) { // which would only repeat what is expected
			item.Faults = append(item.Faults, finding.Check+": "+finding.Reason)
		}
	}
	if answer.Overruled != nil {
		item.Comment = answer.Overruled.Note
	}
	return item
}

func tallied(r stats.Record, passed bool) stats.Record {
	if r.Total++; passed {
		r.Wins++
	}
	return r
}

func rate(r stats.Record) string { return fmt.Sprintf("%d of %d", r.Wins, r.Total) }

// rates keeps those with the most failures.
func rates(records map[string]stats.Record) map[string]string {
	names, kept := sortedKeys(records), map[string]string{}
	slices.SortStableFunc(names, func(a, b string) int { return records[b].Total - records[b].Wins - records[a].Total + records[a].Wins })
	for _, name := range names[:min(len(names), maxRates)] {
		kept[calls.Excerpt(name)] = rate(records[name])
	}
	return kept
}
