// Package notice holds the state machines of notifications: a notice and its
// deliveries, a person's inbox, and the installation's webhooks.
//
//	raised -> (delivery_claimed -> delivery_ended)*
package notice

import (
	"slices"
	"strings"
	"time"

	"pawl/domain"
)

// Machine is one notice. Each has a stream of its own, so raising one never makes a decision wait or conflict.
var Machine = domain.NewMachine("notice", map[string]event{
	"raised":           Raised{},
	"delivery_claimed": DeliveryClaimed{},
	"delivery_ended":   DeliveryEnded{},
})

type event = domain.Event[State]

// Kind is what a notice is about.
type Kind string

// The kinds.
const (
	SessionStopped   Kind = "session_stopped"
	SessionEnded     Kind = "session_ended"
	SessionChecked   Kind = "session_checked"
	Promoted         Kind = "promoted"
	Confirmed        Kind = "confirmed"
	Flagged          Kind = "flagged"
	RolledBack       Kind = "rolled_back"
	SuitePassed      Kind = "suite_passed"
	SuiteFailed      Kind = "suite_failed"
	TextApplied      Kind = "text_applied"
	TestFinished     Kind = "test_finished"
	TestFailed       Kind = "test_failed"
	QuestionsWritten Kind = "questions_written"
	QuestionsFailed  Kind = "questions_failed"

	// Ping tries one webhook, and reaches no inbox.
	Ping Kind = "ping"
)

// Choice is a kind that people and webhooks can take or leave.
type Choice struct {
	Kind Kind   `json:"kind"`
	When string `json:"when"`
}

// Choices is every such kind.
var Choices = []Choice{
	{SessionStopped, "A session waits for you, or its step failed"},
	{SessionEnded, "A session ended"},
	{SessionChecked, "A session's attribution or knowledge check finished"},
	{Promoted, "A version was promoted"},
	{Confirmed, "A version came through its watch"},
	{Flagged, "A version is doing badly, and Pawl may not take it back"},
	{RolledBack, "A version was rolled back"},
	{SuitePassed, "A suite passed"},
	{SuiteFailed, "A suite failed, or gave no verdict"},
	{TextApplied, "A change was applied to a skill or context file that a playbook uses"},
	{TestFinished, "A test that was started by hand finished"},
	{TestFailed, "A test that was started by hand could not finish"},
	{QuestionsWritten, "Test questions were written"},
	{QuestionsFailed, "Test questions could not be written"},
}

// tidyKinds sorts kinds, and refuses an unknown one.
func tidyKinds(field string, kinds []Kind) ([]Kind, error) {
	var known []string
	for _, choice := range Choices {
		known = append(known, string(choice.Kind))
	}
	for _, kind := range kinds {
		if !slices.Contains(known, string(kind)) {
			return nil, domain.BadField(field, "has %.100q, which is none of %s", kind, strings.Join(known, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds))), nil
}

// Notice is something that people should hear of. It is stored in the clear and
// sent to other systems, so it holds nothing that a run or a model said.
type Notice struct {
	Kind      Kind     `json:"kind"`
	Title     string   `json:"title"`
	Text      string   `json:"text,omitempty"`
	Link      string   `json:"link" doc:"A path in the console"`
	To        string   `json:"to,omitempty" doc:"The one person whose inbox it reaches; absent for all who have the right to it"`
	Playbooks []string `json:"playbooks,omitempty" doc:"Those that it concerns"`
	Version   int      `json:"version,omitempty"`
	Session   string   `json:"session,omitempty"`
	Dataset   string   `json:"dataset,omitempty"`

	NextStepBlocked *Obstacle `json:"next_step_blocked,omitempty"`
	TryAgainBlocked *Obstacle `json:"try_again_blocked,omitempty"`
}

// Obstacle is why a session could not go on when it stopped.
type Obstacle struct {
	Reason  string `json:"reason" doc:"Such as nothing_to_learn, missing_holdout or attempt_limit"`
	Missing int    `json:"missing,omitempty" doc:"How many questions to add before a new session"`
	Message string `json:"message"`
}

// State is a notice, and how far it has come with each webhook.
type State struct {
	Notice
	At         time.Time
	Deliveries []Delivery
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Deliveries = slices.Clone(s.Deliveries)
	return s
}

// maxText is the most characters in a notice's text. A person's reason for a rollback can be far longer.
const maxText = 600

// Raise makes a notice.
type Raise Raised

// Decide implements domain.Command.
func (c Raise) Decide(*State, domain.Env) ([]event, error) {
	if text := []rune(c.Text); len(text) > maxText {
		c.Text = string(text[:maxText-1]) + "…"
	}
	return []event{Raised(c)}, nil
}

// Raised records a notice, in the same append as what it tells of.
type Raised struct {
	Notice
	Webhooks []string `json:"webhooks,omitempty" doc:"The ids of those that are owed it"`
}

// Apply implements domain.Event.
func (e Raised) Apply(s *State, env domain.Env) {
	*s = State{Notice: e.Notice, At: env.Now}
	for _, id := range e.Webhooks {
		s.Deliveries = append(s.Deliveries, Delivery{Webhook: id, Status: Pending, Next: env.Now})
	}
}
