// Package advice stands between the assistant's model and the people who read
// its proposals. Whatever the model replies, only what passes here is recorded.
package advice

import (
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/change"
	"pawl/domain/evidence"
	"pawl/domain/scoring/sensitive"
	"pawl/domain/screen"
	"pawl/domain/variant"
)

// MaxProposals is the most that one request can record.
const MaxProposals = 20

// Grounds is why a model proposes something.
type Grounds struct {
	Rationale string              `json:"rationale" doc:"The pattern behind the failures, and why this fixes it"`
	Evidence  []evidence.Citation `json:"evidence" lenient:"true" upTo:"4"`
}

// Proposal is a change as a model writes it. The quotes come last: a small model that has just copied some takes them for the passage.
type Proposal struct {
	Rationale string `json:"rationale" doc:"The pattern behind the failures, and why this fixes it"`
	change.Wish
	Effect   string              `json:"expected_effect" lenient:"true" doc:"In a sentence, what will get better"`
	Evidence []evidence.Citation `json:"evidence" lenient:"true" upTo:"4"`
}

// Suggestion is a proposal that can be put to a person.
type Suggestion struct {
	Change    change.Change `json:"change"`
	Rationale string        `json:"rationale"`
	evidence.Support
	Effect string `json:"expected_effect,omitempty"`
	Skill  *Skill `json:"skill,omitempty"`
}

// Refused is a proposal that could not be recorded.
type Refused struct {
	Kind   string `json:"kind"`
	Target string `json:"target,omitempty"`
	change.Refusal
}

// Report is all that came of a request.
type Report struct {
	Read        int          `json:"read"`
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	Findings    []Finding    `json:"findings,omitempty"`
	Rewrite     *Rewrite     `json:"rewrite,omitempty"`
	Refused     []Refused    `json:"refused,omitempty"`
}

// Refuse lists a proposal with its reason.
func (r *Report) Refuse(kind, target string, refusal change.Refusal) {
	brief := func(text string) string { return fmt.Sprintf("%.100s", sensitive.Redact(text)) }
	r.Refused = append(r.Refused, Refused{Kind: brief(kind), Target: brief(target), Refusal: refusal})
}

// Desk holds what proposals are checked against.
type Desk struct {
	Content  variant.Content
	Fixed    string // further instructions that apply, and cannot be changed
	World    change.World
	Evidence evidence.Set // only what was really read
}

// Suggest adds the proposals that hold to a report, and lists the others.
func (d Desk) Suggest(r *Report, proposals []Proposal) {
	seen := map[string]bool{}
	for i, p := range proposals {
		if i >= MaxProposals {
			r.Refuse(p.Kind, p.Target, change.Refusal{Code: "too_many", Reason: fmt.Sprintf("a request records at most %d changes", MaxProposals)})
			continue
		}
		c, refusal := change.Propose(p.Wish, d.Content, d.World)
		if refusal == nil {
			refusal = d.screenChange(c)
		}
		if refusal == nil && seen[c.Identity()] {
			refusal = &Repeated
		}
		if refusal != nil {
			r.Refuse(p.Kind, p.Target, *refusal)
			continue
		}
		seen[c.Identity()] = true
		r.Suggestions = append(r.Suggestions, d.suggestion(c, Grounds{p.Rationale, p.Evidence}, p.Effect))
	}
}

// Repeated refuses a change that is already on offer.
var Repeated = change.Refusal{Code: "repeated", Reason: "the same change is already waiting"}

func (d Desk) suggestion(c change.Change, grounds Grounds, effect string) Suggestion {
	s := Suggestion{Change: c, Rationale: d.words(grounds.Rationale), Support: d.Evidence.Check(grounds.Evidence), Effect: d.words(effect)}
	if _, named := d.Evidence.Relabel(effect); named > 0 {
		s.Effect = fmt.Sprintf("It should improve answers like the %s that it comes from.", domain.Count(named, "source answer"))
	}
	return s
}

const maxWords = 2000 // characters of a rationale or a finding

func (d Desk) words(text string) string {
	text, _ = d.Evidence.Relabel(text)
	return fmt.Sprintf("%.*s", maxWords, text)
}

func (d Desk) screenChange(c change.Change) *change.Refusal {
	if c.Edit != nil {
		changed, _, _ := c.Apply(d.Content) // it was just fitted
		return d.screen(d.Content.Instructions, changed.Instructions)
	}
	if !c.Editable() || c.Kind == change.Setting || c.Kind == change.CapabilitySetting {
		return nil
	}
	return d.screen(d.Content.Instructions+"\n"+c.From, d.Content.Instructions+"\n"+c.To)
}

// screen refuses a text that loses a variable, copies its evidence, or points somewhere new.
func (d Desk) screen(current, proposed string) *change.Refusal {
	size := variant.MaxInstructions + len(d.Fixed) + 1
	current, proposed = d.Fixed+"\n"+current, d.Fixed+"\n"+proposed
	if refusal := screen.Check(screen.Proposal{Current: current, Proposed: proposed, MaxBytes: size, Cases: d.Evidence.Specifics()}); refusal != nil {
		return &change.Refusal{Code: refusal.Code, Reason: refusal.Reason}
	}
	if strings.Count(sensitive.Redact(proposed), sensitive.Masked) > strings.Count(sensitive.Redact(current), sensitive.Masked) {
		return &change.Refusal{Code: change.Forbidden, Reason: "it brings in a credential"}
	}
	return change.Redirects(current, proposed)
}
