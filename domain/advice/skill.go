package advice

import (
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/change"
	"pawl/domain/evidence"
)

// AnswersForSkill is how many distinct answers must show a procedure before it is suggested as a skill.
const AnswersForSkill = 3

// Skill is a reusable procedure.
type Skill struct {
	Name        string `json:"name" doc:"Lower case, with hyphens"`
	Description string `json:"description" doc:"When to use it"`
	Body        string `json:"body" doc:"The steps"`
}

// Procedure is a skill as a model proposes it.
type Procedure struct {
	Grounds
	Skill
}

// Idea reports whether the suggestion is a procedure that too few answers show.
func (s Suggestion) Idea() bool { return s.Skill != nil && s.Answers() < AnswersForSkill }

// Texts returns what the suggestion takes out and what it puts in.
func (s Suggestion) Texts() (before, after string) {
	if s.Skill != nil {
		return "", s.Skill.Body
	}
	return s.Change.Texts()
}

// SuggestSkills adds the procedures that hold to a report, and lists the others.
func (d Desk) SuggestSkills(r *Report, procedures []Procedure) {
	for _, p := range procedures[:min(len(procedures), MaxProposals)] {
		skill := Skill{Name: strings.TrimSpace(p.Name), Description: strings.Join(strings.Fields(p.Description), " "), Body: strings.TrimSpace(p.Body) + "\n"}
		s := d.suggestion(change.Change{Kind: change.Skill, Target: skill.Name, To: change.On}, p.Grounds, "")
		s.Skill = &skill
		refusal := d.screen(d.Content.Instructions, strings.Join([]string{d.Content.Instructions, skill.Name, skill.Description, skill.Body}, "\n"))
		switch badName := domain.CheckName("its name", skill.Name); {
		case badName != nil || skill.Body == "\n":
			refusal = &change.Refusal{Code: change.BadValue, Reason: "a skill needs a plain name, and steps"}
		case slices.Contains(d.Content.Skills, skill.Name) || slices.ContainsFunc(r.Suggestions, func(other Suggestion) bool { return other.Change.Identity() == s.Change.Identity() }):
			refusal = &change.Refusal{Code: change.Unchanged, Reason: "the playbook already has a skill of that name"}
		case refusal == nil && s.Answers() == 0:
			refusal = &change.Refusal{Code: "no_evidence", Reason: "no answer that was read shows this procedure"}
		}
		if refusal != nil {
			r.Refuse(string(change.Skill), skill.Name, *refusal)
		} else {
			r.Suggestions = append(r.Suggestions, s)
		}
	}
}

// Replacement is a whole new text for a skill or a context file, as a model writes it.
type Replacement struct {
	Grounds
	Body string `json:"body" doc:"The complete new text"`
}

// Rewrite is a replacement that can be put to a person.
type Rewrite struct {
	Rationale string `json:"rationale"`
	evidence.Support
	Body string `json:"body"`
}

// Replace gives a report the replacement for a text, or lists it with the reason why not.
func (d Desk) Replace(r *Report, current string, p Replacement) {
	body := strings.TrimSpace(p.Body) + current[len(strings.TrimRight(current, "\r\n")):]
	if refusal := d.screen(current, body); refusal != nil {
		r.Refuse("text", "", *refusal)
		return
	}
	r.Rewrite = &Rewrite{Rationale: d.words(p.Rationale), Support: d.Evidence.Check(p.Evidence), Body: body}
}
