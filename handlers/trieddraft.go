package handlers

import (
	"errors"

	"pawl/domain"
	"pawl/domain/evaluation"
	"pawl/domain/knowledge"
	"pawl/domain/resource"
)

// triedDraft is a check's own copy of a knowledge draft. It is sealed apart from the answers, so that those can outlive it.
type triedDraft struct {
	knowledge.Upload
	Base     string
	Mode     evaluation.DraftMode
	Revision int
}

func (tx *Tx) sealDraft(id string, d *triedDraft) *evaluation.Draft {
	if d == nil {
		return nil
	}
	return &evaluation.Draft{Mode: d.Mode, Revision: d.Revision, Text: *SealValue(tx.sealer(jobKey(id)+"/draft"), d)}
}

// openTried gives variants the draft that their plan tries, if it tries one.
func (tx *Tx) openTried(plan evaluation.Plan, v *variants) error {
	if plan.Draft == nil {
		return nil
	}
	v.passage = new(triedDraft)
	err := tx.unsealValue(plan.Draft.Text, v.passage)
	if errors.Is(err, domain.ErrErased) {
		return evaluation.ErrTokenDead
	}
	return err
}

func (v variants) gives(side int, mode evaluation.DraftMode) bool {
	return side == 1 && v.passage != nil && v.passage.Mode == mode
}

// overlayOf is the draft as its base would hold it, if a side's searches may find it.
func (v variants) overlayOf(side int) *knowledge.Overlay {
	if !v.gives(side, evaluation.Retrieval) {
		return nil
	}
	document, _ := v.passage.Read() // no draft is stored that cannot be read
	return &knowledge.Overlay{Base: v.passage.Base, Document: document}
}

// contextOf is the draft as a context file, if a side is simply given it.
func (v variants) contextOf(side int) []resource.Text {
	if !v.gives(side, evaluation.Injection) {
		return nil
	}
	return []resource.Text{{Kind: resource.ContextFile, Name: v.passage.Name, Body: v.passage.Text}}
}

// textsOf is the proposed skills and context files that a side has.
func (v variants) textsOf(side int) []resource.Text {
	if side == 0 && !v.SameTexts {
		return nil
	}
	return v.Texts
}
