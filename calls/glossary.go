package calls

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/scoring/words"
	"pawl/domain/screen"
	"pawl/llm"
)

// examplesPerLabel is how many messages show what a label means.
const examplesPerLabel = 5

// glossary is the first change to a classification task whose instructions lack some of its labels: to list them.
// That much is known in advance, so a model is asked only what the labels mean. The brief is far shorter, and no
// label can be dropped or misspelt.
type glossary struct {
	instructions string
	labels       []string
	examples     []dataset.Case
}

// glossaryFor returns nil if there are no labels, or the instructions name them all.
func glossaryFor(instructions string, labels []string, examples []dataset.Case) *glossary {
	told := spaced(words.Split(instructions))
	if !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(told, spaced(words.Split(label))) }) {
		return nil
	}
	return &glossary{strings.TrimSpace(instructions), labels, examples}
}

func (g *glossary) request() llm.Request {
	var material strings.Builder
	fmt.Fprintf(&material, "<instructions>\n%s\n</instructions>\n", g.instructions)
	for _, label := range g.labels {
		messages := []string{}
		for _, c := range g.examples {
			if slices.Contains(c.Expected, label) && len(messages) < examplesPerLabel {
				messages = append(messages, Excerpt(c.Input))
			}
		}
		fmt.Fprintf(&material, "\n%s: %s", quote(label), quote(messages))
	}
	fmt.Fprintf(&material, "\n\nWrite %d entries: one for each label, in this order.", len(g.labels)) // a small model otherwise stops after the first
	return llm.Request{Messages: briefing(prompt("glossary"), material.String()), Expected: 40 * len(g.labels), MaxTokens: llm.DefaultMaxTokens + 60*len(g.labels)}
}

type meanings struct {
	Labels []struct {
		Label   string `json:"label"`
		Meaning string `json:"choose_when"`
	} `json:"labels"`
}

// write makes the call, and returns the passage to add. It is screened like any other.
func (g *glossary) write(ctx context.Context, client *llm.Client, profile model.Profile) (string, model.Bill, error) {
	reply, bill, err := llm.Ask[meanings](ctx, client, profile, g.request())
	meant, examples := map[string]string{}, make([]screen.Case, len(g.examples))
	for i, c := range g.examples {
		examples[i] = screen.Case{Texts: asked(c), Expected: c.Expected}
	}
	for _, entry := range reply.Labels {
		label, meaning := strings.ToLower(strings.TrimSpace(entry.Label)), strings.Join(strings.Fields(entry.Meaning), " ")
		// A meaning that copies an example would have the whole list refused, and the list is most of the gain.
		if screen.Check(screen.Proposal{Current: g.instructions, Proposed: g.instructions + "\n" + meaning, Cases: examples}) == nil {
			meant[label] = cmp.Or(meant[label], meaning)
		}
	}
	lines := []string{"Choose the one label that fits best:"}
	for _, label := range g.labels {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("- %s: %s", label, meant[strings.ToLower(label)]), ": "))
	}
	return strings.Join(lines, "\n") + "\nReply with that label only, spelled exactly as above, and no other word.", bill, err
}
