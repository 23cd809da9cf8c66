package calls

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"pawl/domain/advice"
	"pawl/domain/change"
	"pawl/domain/dataset"
	"pawl/domain/errand"
	"pawl/domain/evidence"
	"pawl/domain/model"
	"pawl/domain/patch"
	"pawl/domain/resource"
	"pawl/domain/scoring/sensitive"
	"pawl/domain/variables"
	"pawl/domain/variant"
	"pawl/llm"
)

var materialTemplate = template.Must(template.New("material").Funcs(template.FuncMap{"quote": quote, "redact": sensitive.Redact}).Parse(prompt("material")))

// Assistant turns evidence into proposed changes. It has no tools, and changes nothing.
type Assistant struct {
	Task     errand.Kind     `json:"task"`
	Content  variant.Content `json:"content,omitzero"` // the draft
	House    string          `json:"house,omitempty"`
	World    change.World    `json:"world,omitzero"`
	Edited   []patch.Piece   `json:"edited,omitempty"` // to verify
	Text     resource.Text   `json:"text,omitzero"`    // to revise
	Evidence evidence.Set    `json:"evidence"`
	Results  []Results       `json:"results,omitempty"`
	Avoid    []string        `json:"avoid,omitempty"` // changes that were turned down, or did not help
	Note     string          `json:"note,omitempty"`  // from the person who asks
	Steer    string          `json:"steer,omitempty"` // from a person, for one attempt of a session
	Room     int             `json:"room"`            // bytes of evidence in one call

	split  sync.Once
	groups []evidence.Set
}

// Results is how a playbook did on one dataset's training cases.
type Results struct {
	Passed      string            `json:"passed"`
	Fixed       int               `json:"fixed_by_the_last_change,omitempty"`
	Broken      int               `json:"broken_by_the_last_change,omitempty"`
	ByTag       map[string]string `json:"passed_by_tag,omitempty"`
	ByCriterion map[string]string `json:"passed_by_criterion,omitempty"`
	// Labels are the answers of a classification task.
	Labels []string `json:"every_right_answer_is_one_of,omitempty"`
}

// Gist is the start of what a change puts in, to tell the assistant of it.
func Gist(c change.Change) string {
	before, after := c.Texts()
	return fmt.Sprintf("%s: %.200s -> %.400s", c.Title(), quote(before), quote(after))
}

// RoomFor is how many bytes of evidence fit in one call to a model, beside a text that every call holds.
func RoomFor(profile model.Profile, text string) int {
	const bytesPerToken, least = 2, 4 << 10 // which leaves half the window for the prompt and the reply
	return max(least, bytesPerToken*profile.Window()-len(text))
}

func (a *Assistant) parts() []evidence.Set {
	a.split.Do(func() {
		if groups := a.Evidence.Groups(a.Room); len(groups) > 1 {
			a.groups = groups
		}
	})
	return a.groups
}

// Plan implements Helper.
func (a *Assistant) Plan() (groups int, writes bool) { return len(a.parts()), true }

// pattern is what several items of one group have in common.
type pattern struct {
	Pattern  string              `json:"pattern" doc:"What goes wrong, or what good answers do, in general terms"`
	Count    int                 `json:"how_many" doc:"How many of the items show it"`
	Evidence []evidence.Citation `json:"evidence" upTo:"3"`
}

type reading struct {
	Patterns []pattern `json:"patterns" upTo:"5"`
}

// Request implements Helper.
func (a *Assistant) Request(call int, readings Readings) llm.Request {
	if g := a.glossary(); g != nil {
		return g.request()
	}
	page := struct {
		*Assistant
		Items                  evidence.Set
		Patterns, Setup        string
		Variables              []string
		Capabilities, Settings []string
		Writing                bool
	}{Assistant: a, Writing: call == len(a.parts()), Capabilities: change.Capabilities(), Settings: change.QualityOptions()}
	system := prompt(string(a.Task), "evidence")
	switch {
	case !page.Writing:
		page.Items, system = a.groups[call], prompt("reader", "evidence")
	case call == 0:
		page.Items = a.Evidence
	case readings == nil:
		page.Patterns = strings.Repeat(" ", a.Room)
	default:
		page.Patterns = a.patterns(readings)
	}
	if page.Writing && a.Task != errand.Revise {
		system += prompt("changes")
	}
	setup := a.Content
	setup.Instructions, setup.Extra = "", nil
	page.Setup = sensitive.Redact(strings.Replace(quote(setup), `"instructions":""`, `"instructions":"(above)"`, 1))
	for _, name := range variables.In(a.Content.Instructions + a.Text.Body) {
		page.Variables = append(page.Variables, "{{"+name+"}}")
	}
	var material strings.Builder
	_ = materialTemplate.Execute(&material, page) // it only reads fields
	request := llm.Request{Messages: briefing(system, material.String()), Expected: 300}
	if page.Writing {
		// A replacement writes out all that it keeps.
		request.MaxTokens, request.Expected = llm.DefaultMaxTokens+len(a.Text.Body)/3, 600+len(a.Text.Body)/4
	}
	return request
}

// patterns lists the groups' findings, the commonest first, for as long as there is room.
func (a *Assistant) patterns(readings Readings) string {
	var all []pattern
	for group := range a.groups {
		var read reading
		_ = json.Unmarshal(readings[group], &read) // an unread group has nothing
		all = append(all, read.Patterns...)
	}
	slices.SortStableFunc(all, func(x, y pattern) int { return cmp.Compare(y.Count, x.Count) })
	var text strings.Builder
	for _, p := range all {
		if line := quote(p) + "\n"; text.Len()+len(line) <= a.Room {
			text.WriteString(line)
		}
	}
	return text.String()
}

// Call implements Helper. The last one returns an advice.Report.
func (a *Assistant) Call(ctx context.Context, client *llm.Client, profile model.Profile, call int, readings Readings) (any, model.Bill, error) {
	request := a.Request(call, readings)
	if call < len(a.groups) {
		read, bill, err := llm.Ask[reading](ctx, client, profile, request)
		return read.checked(a.groups[call]), bill, err
	}
	desk := advice.Desk{Content: a.Content, Fixed: a.House, World: a.World}
	for group, items := range a.groups {
		if readings[group] != nil {
			desk.Evidence = append(desk.Evidence, items...)
		}
	}
	if call == 0 {
		desk.Evidence = a.Evidence
	}
	report := &advice.Report{Read: len(desk.Evidence)}
	if g := a.glossary(); g != nil {
		passage, bill, err := g.write(ctx, client, profile)
		desk.Suggest(report, []advice.Proposal{a.listing(passage)})
		return report, bill, err
	}
	switch a.Task { //nolint:exhaustive // the rest is improving
	case errand.Revise:
		reply, bill, err := llm.Ask[advice.Replacement](ctx, client, profile, request)
		desk.Replace(report, a.Text.Body, reply)
		return report, bill, err
	case errand.Verify:
		reply, bill, err := llm.Ask[verified](ctx, client, profile, request)
		desk.Find(report, a.Edited, reply.Findings)
		desk.Suggest(report, reply.Changes)
		return report, bill, err
	}
	reply, bill, err := llm.Ask[improved](ctx, client, profile, request)
	desk.Suggest(report, reply.Changes)
	desk.SuggestSkills(report, reply.Skills)
	return report, bill, err
}

// glossary is nil unless nothing else calls for attention.
func (a *Assistant) glossary() *glossary {
	if a.Task != errand.Improve || len(a.Results) != 1 || len(a.parts()) > 0 || len(a.Avoid) > 0 || a.Note+a.Steer != "" {
		return nil
	}
	var examples []dataset.Case
	for _, item := range a.Evidence {
		if examples = append(examples, dataset.Case{Input: item.Question, Expected: item.Expected}); item.Run != "" && !item.Good {
			return nil
		}
	}
	return glossaryFor(a.House+"\n"+a.Content.Instructions, a.Results[0].Labels, examples)
}

// listing proposes a glossary, with the first few failures as its evidence.
func (a *Assistant) listing(passage string) advice.Proposal {
	p := advice.Proposal{
		Kind: string(change.Instructions), Value: passage,
		Rationale: "Every right answer is one of a few labels, and the instructions do not list them all.", Effect: "Answers will be labels, and nothing else.",
	}
	for _, item := range a.Evidence {
		if !item.Good && len(p.Evidence) < 3 {
			p.Evidence = append(p.Evidence, evidence.Citation{Label: item.Label, Quote: fmt.Sprintf("%.120s", item.Answer)})
		}
	}
	return p
}

type improved struct {
	Changes []advice.Proposal  `json:"changes" upTo:"5"`
	Skills  []advice.Procedure `json:"new_skills" upTo:"1" lenient:"true" doc:"Usually empty"`
}

type verified struct {
	Findings []advice.Remark   `json:"findings" upTo:"8"`
	Changes  []advice.Proposal `json:"changes" upTo:"3" lenient:"true" doc:"Only to mend a risk or a removal"`
}

// checked keeps the patterns that a real quote supports, so that nothing invented reaches the call that writes.
func (r reading) checked(group evidence.Set) (kept reading) {
	for _, p := range r.Patterns {
		quotes := group.Check(p.Evidence).Quotes
		p = pattern{Pattern: Excerpt(p.Pattern), Count: min(max(p.Count, 1), len(group))}
		for _, q := range quotes {
			p.Evidence = append(p.Evidence, evidence.Citation{Label: q.Label, Quote: q.Text})
		}
		if len(quotes) > 0 {
			kept.Patterns = append(kept.Patterns, p)
		}
	}
	return kept
}
