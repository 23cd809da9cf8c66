package calls

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pawl/domain/dataset"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
	"pawl/domain/stats"
	"pawl/domain/variables"
)

// How much the writer is shown.
const (
	maxMisses   = 12
	maxPasses   = 3
	maxFailures = 4 // of tested candidates, and as many again of refused ones
	maxLabels   = 200
	maxExcerpt  = 1500 // characters of one question or answer
)

// Lessons are the answers of a check that the writer may see. They live only in memory.
type Lessons struct {
	misses map[int]Attempt // by sample number
	passes []Attempt
}

// Add keeps an attempt if the writer may see it, and might be shown it.
func (l *Lessons) Add(a Attempt) {
	switch {
	case !a.sample.Visible() || !a.Grade.Decided():
	case a.Grade.Passed && len(l.passes) < maxPasses:
		l.passes = append(l.passes, a)
	case !a.Grade.Passed && (len(l.misses) < 4*maxMisses || len(a.Grade.Missed) > 0 && len(l.misses) < 8*maxMisses):
		if l.misses == nil {
			l.misses = map[int]Attempt{}
		}
		l.misses[a.sample.Number()] = a
	}
}

// Brief is all that the writer is shown. None of its parts can hold a run.
type Brief struct {
	Playbook *playbook.State // one that owes a rewrite
	House    string          // the instructions that it adds to, if any
	Samples  []dataset.Sample
	Mode     scoring.Mode
	Lessons  Lessons // empty if the server has restarted since the check
}

// page is a Brief as its template reads it.
type page struct {
	House, Instructions, Summary string
	WinRate                      stats.Record
	Misses, Passes               []example
	Labels, Variables            []string
	Failures                     []string
	Guard                        scoring.Guard
}

type example struct {
	Case   dataset.Case
	Answer string
	Faults []string
}

func (b Brief) finding() playbook.Finding { return b.Playbook.Rewrite.Finding }

func (b Brief) instructions() string {
	return b.Playbook.Versions[b.finding().Version-1].Content.Instructions
}

func (b Brief) page() page {
	finding := b.finding()
	p := page{
		House: b.House, Instructions: b.instructions(), Summary: finding.Summary, WinRate: finding.WinRate, Guard: b.Playbook.Settings.Guard(),
		Misses: b.misses(), Labels: b.labels(), Failures: b.failures(),
	}
	for _, attempt := range b.Lessons.passes {
		// An import since the check may have put the sample among those that decide.
		if sample, _ := dataset.Find(b.Samples, attempt.sample.Number()); sample.Visible() {
			p.Passes = append(p.Passes, excerpt(sample, attempt.text))
		}
	}
	for _, name := range variables.In(p.Instructions) {
		p.Variables = append(p.Variables, "{{"+name+"}}")
	}
	return p
}

func excerpt(sample dataset.Sample, answer string) example {
	c := sample.Case()
	c.Input, c.Expected = Excerpt(c.Input), slices.Clone(c.Expected)
	for i, expected := range c.Expected {
		c.Expected[i] = Excerpt(expected)
	}
	return example{Case: c, Answer: Excerpt(answer)}
}

// Excerpt is as much of a text as a helper is shown.
func Excerpt(text string) string { return fmt.Sprintf("%.*s", maxExcerpt, text) }

func (b Brief) misses() []example {
	var examples []example
	shown := map[int]int{} // where each sample is among them
	for _, miss := range b.finding().Misses {
		attempt := b.Lessons.misses[miss.Sample]
		if _, ok := shown[miss.Sample]; !ok {
			sample, _ := dataset.Find(b.Samples, miss.Sample)
			if !sample.Visible() || len(examples) == maxMisses {
				continue
			}
			shown[miss.Sample], examples = len(examples), append(examples, excerpt(sample, attempt.text))
		}
		fault := miss.Reason
		for _, finding := range attempt.Findings {
			if finding.Check == miss.Check && finding.Reason == miss.Reason {
				fault = cmp.Or(finding.Detail, fault)
			}
		}
		e := &examples[shown[miss.Sample]]
		e.Faults = append(e.Faults, miss.Check+": "+Excerpt(fault))
	}
	return examples
}

func (b Brief) labels() []string { return Labels(b.Mode, b.visible()) }

func (b Brief) visible() (visible []dataset.Case) {
	for _, sample := range b.Samples {
		if sample.Visible() {
			visible = append(visible, sample.Case())
		}
	}
	return visible
}

// Labels lists the expected answers of a classification task, since a few misses show only a few of them.
func Labels(mode scoring.Mode, cases []dataset.Case) []string {
	if mode != scoring.Equals { // a sentence may then be right, and a support bot must not be made to answer in labels
		return nil
	}
	labels, answers := map[string]bool{}, 0
	for _, c := range cases {
		for _, expected := range c.Expected {
			if labels[expected], answers = true, answers+1; len(labels) > maxLabels || len(strings.Fields(expected)) > 5 {
				return nil
			}
		}
	}
	if 4*len(labels) > 3*answers { // answers that hardly repeat are not a closed set
		return nil
	}
	return slices.Sorted(maps.Keys(labels))
}

// failures says why the latest candidates did not last. It leaves out a
// person's reason for a rollback, which may speak of a run.
func (b Brief) failures() []string {
	var failures []string
	for i := range b.Playbook.Versions {
		v := &b.Playbook.Versions[i]
		if v.Parent != b.finding().Version || v.Test == nil {
			continue
		}
		fate := "It was rejected. " + v.Test.Sentence()
		if v.Promoted() {
			fate = "It won its test, but was withdrawn after going live."
		}
		failures = append(failures, fmt.Sprintf("Added to the instructions: %s %s", quote(added(b.instructions(), v.Content.Instructions)), fate))
	}
	failures = latest(failures)
	for _, refusal := range latest(b.Playbook.Refusals) {
		failures = append(failures, "It was refused without a test: "+refusal.Reason)
	}
	return failures
}

func latest[T any](all []T) []T { return all[max(0, len(all)-maxFailures):] }

// added is the start of the lines that only the new text has.
func added(old, next string) string {
	had := map[string]bool{}
	for line := range strings.Lines(old) {
		had[strings.TrimSpace(line)] = true
	}
	lines := slices.DeleteFunc(strings.Split(next, "\n"), func(line string) bool { return had[strings.TrimSpace(line)] })
	return fmt.Sprintf("%.*s", maxExcerpt/3, strings.Join(lines, "\n"))
}
