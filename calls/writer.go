package calls

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring/words"
	"pawl/domain/screen"
	"pawl/llm"
)

var briefTemplate = template.Must(template.New("brief").Funcs(template.FuncMap{"quote": quote, "clip": Excerpt}).Parse(prompt("brief")))

const (
	quoteWords = 5 // this many of an answer's words in a row are a quotation, and so is all of a shorter one
	labelWords = 2 // unless it is no longer than this
)

type rewritten struct {
	Diagnosis    string `json:"diagnosis" doc:"In a sentence or two, what the present instructions fail to tell the assistant"`
	Instructions string `json:"instructions" doc:"The complete new instructions"`
	Changes      string `json:"changes" doc:"In a sentence, what the new instructions change. Quote no question or answer"`
}

// Writer is one call that rewrites a weak playbook.
type Writer struct {
	brief    Brief
	profile  model.Profile
	request  llm.Request
	glossary *glossary // set if that is all the rewrite is
}

// NewWriter prepares the call. The profile must be priced.
func NewWriter(brief Brief, profile model.Profile) (*Writer, error) {
	if g := glossaryFor(brief.House+"\n"+brief.instructions(), brief.labels(), brief.visible()); g != nil && len(brief.failures()) == 0 {
		return &Writer{brief: brief, profile: profile, request: g.request(), glossary: g}, nil
	}
	var text strings.Builder
	err := briefTemplate.Execute(&text, brief.page())
	return &Writer{brief: brief, profile: profile, request: llm.Request{
		Messages:  briefing(prompt("writer"), text.String()),
		MaxTokens: llm.DefaultMaxTokens + len(brief.instructions())/3, // it must write out all that it keeps
	}}, err
}

// Quote prices the call.
func (w *Writer) Quote() model.Quote { return w.request.Quote(*w.profile.Price) }

// Write makes the call, and returns the candidate to submit.
func (w *Writer) Write(ctx context.Context, client *llm.Client) (playbook.Submit, model.Bill, error) {
	reply, bill, err := w.ask(ctx, client)
	if err != nil {
		return playbook.Submit{}, bill, err
	}
	// Models drop a file's last newline, which would show in every diff.
	if strings.HasSuffix(w.brief.instructions(), "\n") && !strings.HasSuffix(reply.Instructions, "\n") {
		reply.Instructions += "\n"
	}
	finding, changes := w.brief.finding(), Excerpt(strings.TrimSpace(reply.Changes))
	if !w.brief.mayKeep(changes) {
		changes = "see the diff."
	}
	return playbook.Submit{
		Origin: playbook.FromAutopilot, Instructions: reply.Instructions,
		Rationale: finding.Rationale(changes), Misses: finding.Misses,
	}, bill, nil
}

func (w *Writer) ask(ctx context.Context, client *llm.Client) (rewritten, model.Bill, error) {
	if w.glossary == nil {
		return llm.Ask[rewritten](ctx, client, w.profile, w.request)
	}
	passage, bill, err := w.glossary.write(ctx, client, w.profile)
	return rewritten{Instructions: strings.TrimSpace(w.brief.instructions() + "\n\n" + passage), Changes: "It lists the labels, and asks for one alone."}, bill, err
}

// mayKeep reports whether the writer's own words can go in a rationale. That is
// kept for good, so it may no more quote an answer than a sample.
func (b Brief) mayKeep(note string) bool {
	current, seen := b.instructions(), Specifics(b.Samples)
	said, known := spaced(words.Split(note)), spaced(words.Split(current))
	for _, attempt := range slices.AppendSeq(slices.Clone(b.Lessons.passes), maps.Values(b.Lessons.misses)) {
		answer := words.Split(Excerpt(attempt.text))
		length := min(quoteWords, len(answer))
		for i := 0; length > labelWords && i+length <= len(answer); i++ {
			if phrase := spaced(answer[i : i+length]); strings.Contains(said, phrase) && !strings.Contains(known, phrase) {
				return false
			}
		}
		seen = append(seen, screen.Case{Texts: []string{attempt.text}})
	}
	return screen.Check(screen.Proposal{Current: current, Proposed: current + "\n" + note, Cases: seen}) == nil
}

func spaced(tokens []string) string { return " " + strings.Join(tokens, " ") + " " }

// Specifics is what a proposed text may not copy from the samples.
func Specifics(samples []dataset.Sample) []screen.Case {
	cases := make([]screen.Case, len(samples))
	for i, sample := range samples {
		c := sample.Case()
		cases[i] = screen.Case{Label: fmt.Sprintf("sample %d", sample.Number()), Texts: asked(c), Expected: c.Expected}
	}
	return cases
}
