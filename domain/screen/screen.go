// Package screen refuses a proposed text that is not worth paying to test, or
// that has copied the cases it was written from instead of learning from them.
package screen

import (
	"fmt"
	"slices"
	"strings"

	"pawl/domain/scoring/words"
	"pawl/domain/variables"
)

// Case is a test case or a conversation that the text's writer may have seen.
type Case struct {
	Label    string   // names it in a reason, as "Sample 3"
	Texts    []string // what was asked and said
	Expected []string // the acceptable answers
}

// Proposal is a text that is meant to replace the current one.
type Proposal struct {
	Current, Proposed string
	MaxBytes          int // 0 for no cap
	Cases             []Case
}

// Refusal says why a proposal may not be tested. It is stored, so it holds no text from a case.
type Refusal struct {
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// The codes of refusals.
const (
	Empty            = "empty"
	Unchanged        = "unchanged"
	TooLarge         = "too_large"
	LostVariable     = "lost_variable"
	InventedVariable = "invented_variable"
	Copied           = "copied"
)

// Check returns the first fault in a proposal, or nil if it may be tested.
func Check(p Proposal) *Refusal {
	proposed := strings.Fields(p.Proposed)
	switch {
	case len(proposed) == 0:
		return &Refusal{Empty, "the proposed text is empty"}
	case slices.Equal(proposed, strings.Fields(p.Current)):
		return &Refusal{Unchanged, "the proposed text is the same as the current one, spacing aside"}
	case p.MaxBytes > 0 && len(p.Proposed) > p.MaxBytes:
		return &Refusal{TooLarge, fmt.Sprintf("the proposed text is %d bytes; the cap is %d", len(p.Proposed), p.MaxBytes)}
	}
	if lost := variables.Missing(p.Current, variablesOf(p.Proposed)); len(lost) > 0 {
		return &Refusal{LostVariable, fmt.Sprintf("the proposed text loses the variable {{%.60s}}", lost[0])}
	}
	if invented := variables.Missing(p.Proposed, variablesOf(p.Current)); len(invented) > 0 {
		return &Refusal{InventedVariable, fmt.Sprintf("the proposed text invents the variable {{%.60s}}", invented[0])}
	}
	return copied(p)
}

func variablesOf(text string) map[string]string {
	names := map[string]string{}
	for _, name := range variables.In(text) {
		names[name] = ""
	}
	return names
}

// A detector names the kind of specific that the proposal copies from a case's text, or returns "".
type detector func(text string) (kind string)

func copied(p Proposal) *Refusal {
	if len(p.Cases) == 0 {
		return nil
	}
	proposed, known := words.Plain(p.Proposed), words.Plain(p.Current+"\n"+labels(p.Cases))
	texts := make([][]string, len(p.Cases))
	for i, c := range p.Cases {
		texts[i] = c.prose()
	}
	for _, detect := range []detector{
		personalData(proposed, known),
		references(proposed, known),
		names(proposed, known, texts),
		passages(proposed, known, texts),
	} {
		for i, c := range p.Cases {
			for _, text := range texts[i] {
				if kind := detect(text); kind != "" {
					return &Refusal{Copied, fmt.Sprintf("the proposed text copies %s from %s", kind, c.Label)}
				}
			}
		}
	}
	return nil
}
