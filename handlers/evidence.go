package handlers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/errand"
	"pawl/domain/evidence"
	"pawl/domain/run"
	"pawl/domain/scoring"
)

// How much evidence one request reads.
const (
	evidenceAge      = 30 * 24 * time.Hour
	maxEvidenceRuns  = 2000
	maxEvidenceBytes = 4 << 20
	leastContrast    = 3 // runs that were rated up; there is one more for every four that went badly
)

const ratedDown = "rated down"

// dossier is evidence while it is gathered, and what must be known of where it came from.
type dossier struct {
	items   []evidence.Item
	results []calls.Results
	sources []string        // keys
	seen    []string        // hashes of questions and runs
	heldOut map[string]bool // hashes of the questions that it must say nothing of
	size    int
}

func (d *dossier) add(item evidence.Item, keys ...string) {
	d.items, d.size = append(d.items, item), d.size+item.Size()
	d.sources = append(d.sources, slices.DeleteFunc(keys, func(key string) bool { return key == "" })...)
}

// teaches reports whether anything in the dossier went badly.
func (d *dossier) teaches() bool {
	return slices.ContainsFunc(d.items, func(item evidence.Item) bool { return !item.Good })
}

func (d *dossier) request(kind errand.Kind, playbook, model string) errand.Request {
	return errand.Request{Kind: kind, Playbook: playbook, Model: model, Sources: d.sources, Seen: d.seen, Answers: len(d.items), Tested: len(d.results) > 0}
}

// runSearch says which runs may be evidence.
type runSearch struct {
	playbooks []string
	limit     int                // of those that went badly
	wanted    func(run.Run) bool // nil for all
}

// heldOutRuns returns the sorted hashes of the runs that have become held-out cases, in any dataset, since any may be used for a check.
func (tx *Tx) heldOutRuns() (hashes []string, err error) {
	sets, err := tx.service.Decisions.Datasets(tx.ctx, tx.Caller.Workspace, "", nil, math.MaxInt32)
	for _, set := range sets {
		if set.Holdout > 0 {
			hashes = append(hashes, tx.dataset(set.Name).state().HeldOutRuns()...)
		}
	}
	return distinct(hashes), err
}

// gatherRuns adds the runs that went badly, the commented ones first, and then a few that went well.
func (tx *Tx) gatherRuns(d *dossier, search runSearch) error {
	if search.limit < 0 || search.limit > maxEvidenceRuns {
		return domain.BadField("max_runs", "must be from 1 to %d", maxEvidenceRuns)
	}
	heldOut, err := tx.heldOutRuns()
	err, before := cmp.Or(err, tx.service.waitForRuns(tx.ctx, 0)), len(d.items)
	enough := before + cmp.Or(search.limit, maxEvidenceRuns)
	for _, interest := range []run.Interest{run.Criticised, run.Lost, run.Unfinished, run.Won} {
		if interest == run.Won {
			enough = len(d.items) + leastContrast + (len(d.items)-before)/4
		}
		searched := 0
		more := func() bool { return len(d.items) < enough && d.size < maxEvidenceBytes && searched < maxRunsSearched }
		for i := 0; i < len(search.playbooks) && err == nil && more(); i++ {
			err = tx.service.Runs.Notable(tx.ctx, tx.book(search.playbooks[i]), interest, tx.env.Now.Add(-evidenceAge), func(story run.Story) (bool, error) {
				r, err := tx.readRun(story)
				_, isCase := slices.BinarySearch(heldOut, tx.pseudonyms().Digest("run", r.ID))
				if searched++; err == nil && !r.Erased && !isCase && (search.wanted == nil || search.wanted(r.Run)) {
					tx.addRun(d, story, r.Run)
				}
				return more(), err
			})
		}
	}
	return err
}

func (tx *Tx) addRun(d *dossier, story run.Story, r run.Run) {
	item := evidence.Item{Run: r.ID, Playbook: r.Playbook, Good: story.Interest() == run.Won}
	question, history, plain := r.Input.Question()
	if item.Question, item.Comment, item.Earlier = question, r.Comment, transcribe(history); !plain {
		item.Question = string(r.Input.RawMessage)
	}
	switch item.Answer, item.Tools = *cmp.Or(r.Output, new("")), listCalls(r.ToolCalls); {
	case item.Good:
		item.Verdict = "rated up"
	case story.Interest() == run.Unfinished:
		item.Verdict = strings.ReplaceAll(r.Status, "_", " ")
	default:
		item.Verdict = ratedDown
	}
	d.add(item, story.Run.Key, cmp.Or(story.Rating, story.Run).Key)
	d.seen = append(d.seen, tx.pseudonyms().Digest("run", r.ID), tx.questionHash(item.Question))
}

// questionHash is what a dataset knows a question by.
func (tx *Tx) questionHash(question string) string {
	return tx.pseudonyms().Digest("input", scoring.Fold(question))
}

func transcribe(history []domain.Message) string {
	var text strings.Builder
	for _, turn := range history {
		fmt.Fprintf(&text, "%s: %s\n", turn.Role, turn.Content)
	}
	return text.String()
}

func listCalls(made []domain.ToolCall) string {
	if len(made) == 0 {
		return ""
	}
	text, _ := json.Marshal(made) // it was read from JSON
	return string(text)
}

// expectation says what a good answer to a case had to satisfy.
func expectation(c dataset.Case) []string {
	expected := slices.Clone(c.Expected)
	for _, point := range c.KeyPoints {
		expected = append(expected, "must mention: "+point)
	}
	for _, criterion := range c.Criteria {
		expected = append(expected, "must meet: "+criterion)
	}
	return expected
}
