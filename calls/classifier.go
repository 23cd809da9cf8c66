package calls

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pawl/domain/evidence"
	"pawl/domain/model"
	"pawl/domain/scoring/sensitive"
	"pawl/domain/session"
	"pawl/llm"
)

// maxSorted is how many conversations one call sorts, so that its reply is not cut off.
const maxSorted = 20

// Classifier sorts bad conversations by their cause.
type Classifier struct {
	Instructions string       `json:"instructions"`
	Topics       []string     `json:"topics,omitempty"` // those that are known already
	Evidence     evidence.Set `json:"evidence"`
	Room         int          `json:"room"`

	split  sync.Once
	groups []evidence.Set
}

// Diagnosis is why one conversation went badly.
type Diagnosis struct {
	Run   string        `json:"run"`
	Class session.Class `json:"class"`
	Cause string        `json:"cause"`
	Topic string        `json:"topic,omitempty"`
}

type sorted struct {
	Conversations []struct {
		Label   string `json:"label"`
		Trouble string `json:"what_went_wrong" lenient:"true"`
		Cause   string `json:"cause" choices:"playbook,knowledge,not_a_problem"`
		Topic   string `json:"missing_topic" lenient:"true" doc:"Empty unless the cause is knowledge"`
	} `json:"conversations" upTo:"20"`
}

// Plan implements Helper.
func (c *Classifier) Plan() (groups int, writes bool) {
	c.split.Do(func() {
		for _, group := range c.Evidence.Groups(c.Room) {
			c.groups = slices.AppendSeq(c.groups, slices.Chunk(group, maxSorted))
		}
	})
	return len(c.groups), false
}

// Request implements Helper.
func (c *Classifier) Request(call int, _ Readings) llm.Request {
	var material strings.Builder
	c.Plan()
	fmt.Fprintf(&material, "<instructions>\n%s\n</instructions>\n\n<evidence>\n", c.Instructions)
	for _, item := range c.groups[call] {
		fmt.Fprintln(&material, quote(item.Exchange))
	}
	if material.WriteString("</evidence>\n"); len(c.Topics) > 0 {
		fmt.Fprintf(&material, "\nKnown topics: %s\n", quote(c.Topics))
	}
	return llm.Request{Messages: briefing(prompt("classifier"), material.String()), Temperature: new(0.0), Expected: 50 * len(c.groups[call])}
}

// Call implements Helper. It returns a Diagnosis for each conversation of the group that the model gave a known cause.
func (c *Classifier) Call(ctx context.Context, client *llm.Client, profile model.Profile, call int, _ Readings) (any, model.Bill, error) {
	reply, bill, err := llm.Ask[sorted](ctx, client, profile, c.Request(call, nil))
	diagnoses := []Diagnosis{}
	for _, sorted := range reply.Conversations {
		item, read := c.groups[call].Find(sorted.Label)
		d := Diagnosis{Run: item.Run, Class: session.Class(strings.ToLower(strings.TrimSpace(sorted.Cause))), Cause: Excerpt(sensitive.Redact(sorted.Trouble))}
		if d.Class == session.MissingKnowledge {
			d.Topic = fmt.Sprintf("%.80s", sensitive.Redact(strings.Join(strings.Fields(sorted.Topic), " ")))
		}
		if read && slices.Contains([]session.Class{session.PlaybookProblem, session.MissingKnowledge, session.NotAProblem}, d.Class) {
			diagnoses = append(diagnoses, d)
		}
	}
	return diagnoses, bill, err
}
