package calls

import (
	"context"
	"slices"

	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/llm"
)

// passagesPerCall keeps a reply to a few megabytes, even from the widest models.
const passagesPerCall = 64

// Indexer is the helper that embeds the passages of a base's next revision.
type Indexer struct {
	Base    string
	Model   string // the identity that the profile must keep
	DraftOf string // the playbook whose knowledge draft it embeds, if it does
	knowledge.Revise
}

// Passages is all that it embeds, in the order of its calls.
func (x *Indexer) Passages() (passages []*knowledge.Passage) {
	for _, document := range x.Documents {
		for i := range document.Passages {
			passages = append(passages, &document.Passages[i])
		}
	}
	return passages
}

// Plan implements Helper.
func (x *Indexer) Plan() (groups int, writes bool) {
	return (len(x.Passages()) + passagesPerCall - 1) / passagesPerCall, false
}

// Request implements Helper.
func (x *Indexer) Request(call int, _ Readings) (r llm.Request) {
	skip := call * passagesPerCall
	for _, document := range x.Documents {
		from := min(skip, len(document.Passages))
		for _, p := range document.Passages[from:min(len(document.Passages), from+passagesPerCall-len(r.Inputs))] {
			r.Inputs = append(r.Inputs, p.Text)
		}
		skip -= from
	}
	return r
}

// Call implements Helper. What is kept is a vector for each passage.
func (x *Indexer) Call(ctx context.Context, client *llm.Client, profile model.Profile, call int, _ Readings) (any, model.Bill, error) {
	if profile.Identity() != x.Model {
		return nil, model.Bill{}, knowledge.ModelChanged(x.Base)
	}
	return embedTexts(ctx, client, profile, x.Request(call, nil))
}

func embedTexts(ctx context.Context, client *llm.Client, profile model.Profile, request llm.Request) ([]knowledge.Vector, model.Bill, error) {
	embeddings, bill, err := client.Embed(ctx, profile, request)
	vectors := make([]knowledge.Vector, len(embeddings))
	for i, embedding := range embeddings {
		vectors[i] = knowledge.Quantise(embedding)
	}
	if slices.ContainsFunc(vectors, func(v knowledge.Vector) bool { return v == nil }) {
		return nil, bill, &llm.Error{Code: llm.CodeInvalid, Message: "an embedding is all zeros: check that the model is one for embeddings"}
	}
	return vectors, bill, err
}
