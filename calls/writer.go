package calls

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/screen"
	"pawl/llm"
)

var (
	//go:embed prompts/writer.txt
	writerPrompt string
	//go:embed prompts/brief.txt
	briefText     string
	briefTemplate = template.Must(template.New("brief").Funcs(template.FuncMap{"quote": quote}).Parse(briefText))
)

type rewritten struct {
	Diagnosis    string `json:"diagnosis" doc:"In a sentence or two, what the present instructions fail to tell the assistant"`
	Instructions string `json:"instructions" doc:"The complete new instructions"`
	Changes      string `json:"changes" doc:"In a sentence, what the new instructions change. Quote no question or answer"`
}

// Writer is one call that rewrites a weak playbook.
type Writer struct {
	brief   Brief
	profile model.Profile
	request llm.Request
}

// NewWriter prepares the call. The profile must be priced.
func NewWriter(brief Brief, profile model.Profile) (*Writer, error) {
	var text strings.Builder
	err := briefTemplate.Execute(&text, brief.page())
	return &Writer{brief: brief, profile: profile, request: llm.Request{
		Messages:  []domain.Message{{Role: "system", Content: writerPrompt}, {Role: "user", Content: text.String()}},
		MaxTokens: llm.DefaultMaxTokens + len(brief.instructions())/3, // it must write out all that it keeps
	}}, err
}

// Quote prices the call.
func (w *Writer) Quote() model.Quote { return w.request.Quote(*w.profile.Price) }

// Write makes the call, and returns the candidate to submit.
func (w *Writer) Write(ctx context.Context, client *llm.Client) (playbook.Submit, model.Bill, error) {
	reply, bill, err := llm.Ask[rewritten](ctx, client, w.profile, w.request)
	if err != nil {
		return playbook.Submit{}, bill, err
	}
	finding, current := w.brief.finding(), w.brief.instructions()

	// The rationale is kept for good, so it may no more quote an answer than a sample.
	seen := Specifics(w.brief.Samples)
	for _, attempt := range w.brief.Lessons.misses {
		seen = append(seen, screen.Case{Texts: []string{attempt.text}})
	}
	for _, attempt := range w.brief.Lessons.passes {
		seen = append(seen, screen.Case{Texts: []string{attempt.text}})
	}
	changes := fmt.Sprintf("%.*s", maxExcerpt, strings.TrimSpace(reply.Changes))
	if screen.Check(screen.Proposal{Current: current, Proposed: current + "\n" + changes, MaxBytes: 2 * playbook.MaxInstructions, Cases: seen}) != nil {
		changes = "see the diff."
	}
	return playbook.Submit{
		Origin: playbook.FromAutopilot, Instructions: reply.Instructions,
		Rationale: finding.Rationale(changes), Misses: finding.Misses,
	}, bill, nil
}

// Specifics is what a proposed text may not copy from the samples.
func Specifics(samples []dataset.Sample) []screen.Case {
	cases := make([]screen.Case, len(samples))
	for i, sample := range samples {
		c := sample.Case()
		cases[i] = screen.Case{Label: fmt.Sprintf("sample %d", sample.Number()), Texts: asked(c), Expected: c.Expected}
	}
	return cases
}
