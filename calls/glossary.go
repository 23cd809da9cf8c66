package calls

import (
	"fmt"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/advice"
	"pawl/domain/change"
	"pawl/domain/errand"
	"pawl/domain/evidence"
	"pawl/domain/scoring/words"
	"pawl/llm"
)

// examplesPerLabel is how many messages show what a label means.
const examplesPerLabel = 5

// unlisted returns the labels of a classification task whose instructions lack some of them, if nothing else calls for attention.
// The change is then known in advance, and the model is asked only what the labels mean. That is a far shorter
// brief, and no label can be dropped or misspelt.
func (a *Assistant) unlisted() []string {
	others := len(a.Avoid) > 0 || a.Note+a.Steer != "" || slices.ContainsFunc(a.Evidence, func(item evidence.Item) bool { return item.Run != "" && !item.Good })
	if a.Task != errand.Improve || len(a.Results) != 1 || len(a.parts()) > 0 || others {
		return nil
	}
	labels, told := a.Results[0].Labels, spaced(words.Split(a.House+"\n"+a.Content.Instructions))
	if !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(told, spaced(words.Split(label))) }) {
		return nil
	}
	return labels
}

func (a *Assistant) glossaryRequest(labels []string) llm.Request {
	var material strings.Builder
	fmt.Fprintf(&material, "<instructions>\n%s\n</instructions>\n", strings.TrimSpace(a.House+"\n"+a.Content.Instructions))
	for _, label := range labels {
		var examples []string
		for _, item := range a.Evidence {
			if slices.Contains(item.Expected, label) && len(examples) < examplesPerLabel {
				examples = append(examples, Excerpt(item.Question))
			}
		}
		fmt.Fprintf(&material, "\n%s: %s", quote(label), quote(append([]string{}, examples...)))
	}
	fmt.Fprintf(&material, "\n\nWrite %d entries: one for each label, in this order.", len(labels)) // a small model otherwise stops after the first
	return llm.Request{Messages: briefing(prompt("glossary"), material.String()), Expected: 40 * len(labels), MaxTokens: llm.DefaultMaxTokens + 60*len(labels)}
}

type glossary struct {
	Labels []struct {
		Label   string `json:"label"`
		Meaning string `json:"choose_when"`
	} `json:"labels"`
}

// proposal is the guide as a change, which is screened like any other.
func (g glossary) proposal(labels []string, read evidence.Set) advice.Proposal {
	meanings := map[string]string{}
	for _, entry := range g.Labels {
		meanings[strings.ToLower(strings.TrimSpace(entry.Label))] = strings.Join(strings.Fields(entry.Meaning), " ")
	}
	lines := []string{"Choose the one label that fits best:"}
	for _, label := range labels {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("- %s: %s", label, meanings[strings.ToLower(label)]), ": "))
	}
	p := advice.Proposal{
		Rationale: fmt.Sprintf("Every right answer is one of %s, and the instructions do not list them all.", domain.Count(len(labels), "label")),
		Kind:      string(change.Instructions), Value: strings.Join(lines, "\n") + "\nReply with that label only, spelled exactly as above, and no other word.",
		Effect: "Answers will be labels, and nothing else.",
	}
	for _, item := range read {
		if !item.Good && len(p.Evidence) < 3 {
			p.Evidence = append(p.Evidence, evidence.Citation{Label: item.Label, Quote: fmt.Sprintf("%.120s", item.Answer)})
		}
	}
	return p
}
