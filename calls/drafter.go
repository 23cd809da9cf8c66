package calls

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"pawl/domain/evidence"
	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/domain/scoring/sensitive"
	"pawl/domain/screen"
	"pawl/llm"
)

// Drafter writes a passage for a topic that a knowledge base lacks.
type Drafter struct {
	Instructions string
	Questions    []string
	Passages     []Reference
	Provenance   Provenance // which the model is not shown
}

// Reference is a passage that a draft may take facts from.
type Reference struct {
	Document, Hash, Text string
}

// Provenance says what a draft was written from, cited or not. It is sealed with the draft, and so erased with it.
type Provenance struct {
	Seen     []string // keyed hashes of the questions, and of their runs
	Complete bool     // otherwise some question is known only in part, and a copy of it could not be told
}

// Drafted is what is kept of the reply.
type Drafted struct {
	knowledge.Upload
	Sources []Cited
	Dropped int    // quotes that were not there
	Guesses int    // figures that no source gave, and that are now blanks
	Refusal string // why it cannot be kept, if it cannot
}

// Cited is a quote that is really in a document.
type Cited struct {
	Document, Hash, Quote string
}

type draftReply struct {
	Title   string `json:"title" minLength:"1"`
	Passage string `json:"passage" minLength:"1"`
	Sources []struct {
		Label string `json:"label" doc:"Such as Passage 1"`
		Quote string `json:"quote" doc:"A few words, copied exactly from it"`
	} `json:"sources" lenient:"true"`
}

func passageLabel(i int) string { return fmt.Sprint("Passage ", i+1) }

// Plan implements Helper.
func (*Drafter) Plan() (groups int, writes bool) { return 0, true }

// Request implements Helper.
func (d *Drafter) Request(int, Readings) llm.Request {
	passages := []map[string]string{}
	for i, p := range d.Passages {
		passages = append(passages, map[string]string{"label": passageLabel(i), "text": p.Text})
	}
	material := map[string]any{"instructions": d.Instructions, "questions": d.Questions, "passages": passages}
	return llm.Request{Messages: briefing(prompt("drafter"), quote(material)), Expected: 400}
}

// Call implements Helper. It returns a Drafted.
func (d *Drafter) Call(ctx context.Context, client *llm.Client, profile model.Profile, call int, _ Readings) (any, model.Bill, error) {
	reply, bill, err := llm.Ask[draftReply](ctx, client, profile, d.Request(call, nil))
	if err != nil {
		return nil, bill, err
	}
	known, read, byLabel := d.Instructions, evidence.Set{}, map[string]Reference{}
	for i, p := range d.Passages {
		known, byLabel[passageLabel(i)] = known+"\n"+p.Text, p
		read = append(read, evidence.Item{Label: passageLabel(i), Answer: p.Text})
	}
	var citations []evidence.Citation
	for _, source := range reply.Sources {
		citations = append(citations, evidence.Citation(source))
	}
	support := read.Check(citations)
	drafted, title := Drafted{Dropped: support.Dropped}, strings.Join(strings.Fields(strings.TrimLeft(reply.Title, "# ")), " ")
	for _, q := range support.Quotes {
		drafted.Sources = append(drafted.Sources, Cited{Document: byLabel[q.Label].Document, Hash: byLabel[q.Label].Hash, Quote: q.Text})
	}
	drafted.Text, drafted.Guesses = knowledge.BlankGuesses(sensitive.Redact("# "+title+"\n\n"+strings.TrimSpace(reply.Passage)+"\n"), known)
	heading, _, _ := strings.Cut(drafted.Text, "\n")
	drafted.Name = knowledge.NameFor(heading)
	if refusal := d.screen(drafted.Upload, known); refusal != "" {
		return Drafted{Refusal: refusal}, bill, nil
	}
	return drafted, bill, nil
}

// screen keeps people's specifics out of a text that is meant to be stored in the clear.
func (d *Drafter) screen(draft knowledge.Upload, known string) string {
	var asked []screen.Case
	for i, question := range d.Questions {
		asked = append(asked, screen.Case{Label: fmt.Sprint("question ", i+1), Texts: []string{question}})
	}
	_, unreadable := draft.Read()
	switch refusal := cmp.Or(screen.Check(screen.Proposal{Current: known, Proposed: known + "\n" + draft.Text, Cases: asked}), new(screen.Refusal)); {
	case refusal.Code != "":
		return refusal.Reason
	case len(draft.Text) > knowledge.MaxDraft:
		return fmt.Sprintf("the model wrote %d bytes, and a draft may hold %d", len(draft.Text), knowledge.MaxDraft)
	case unreadable != nil:
		return "the model wrote no text that could be searched"
	}
	return ""
}
