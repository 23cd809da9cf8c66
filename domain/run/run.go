// Package run describes the answers that playbooks give in real use, and what
// people make of them. There are far too many to be a state machine each, so
// they are records in a log of their own.
package run

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/model"
)

// Limits of what can be reported.
const (
	MaxBytes      = 4 << 20
	MaxBatch      = 10_000
	MaxBatchBytes = 32 << 20
	maxLabel      = 256
	maxSkew       = 24 * time.Hour
)

// Run is one answer that a version gave.
type Run struct {
	ID           string                     `json:"id,omitempty" doc:"Sending the same id twice stores it once"`
	Playbook     string                     `json:"playbook"`
	Version      int                        `json:"version,omitzero" doc:"By default, the one that was live at its time"`
	HouseVersion int                        `json:"house_version,omitzero" doc:"Of the house playbook that the version adds to; by default, the one that was live at its time"`
	Input        Input                      `json:"input"`
	Vars         map[string]json.RawMessage `json:"vars,omitempty"`
	Output       *string                    `json:"output,omitzero" doc:"Required unless the run did not succeed, or only called tools"`
	ToolCalls    []domain.ToolCall          `json:"tool_calls,omitempty"`
	Skills       []string                   `json:"skills,omitempty" doc:"Those that it read"`
	ContextFiles []string                   `json:"context_files,omitempty" doc:"Those that it read"`
	Status       string                     `json:"status,omitempty" enum:"succeeded,failed,over_budget,blocked"`
	Tokens       model.Usage                `json:"tokens,omitzero"`
	Cost         *domain.Money              `json:"cost_usd,omitempty"`
	LatencyMS    float64                    `json:"latency_ms,omitzero"`
	At           time.Time                  `json:"at,omitzero" doc:"Now by default"`
	Person       string                     `json:"person,omitempty"`
	Conversation string                     `json:"conversation,omitempty"`
	CompletionID string                     `json:"completion_id,omitempty" doc:"The provider's id for the answer. It also addresses the last run that has it"`
	Engine       string                     `json:"engine,omitempty" doc:"A free label, such as a channel. It is stored in the clear"`
	Source       string                     `json:"source,omitempty" enum:"test_panel,delegate,judge,helper" doc:"Marks a run that counts in no statistic"`
	Rating       Rating                     `json:"rating,omitempty" enum:"up,down"`
	Comment      string                     `json:"comment,omitempty"`
	Outcome      Outcome                    `json:"outcome,omitempty" enum:"win,loss" doc:"Outranks the rating"`
}

// Input is text or a list of messages. It is kept as sent, so content parts and tool turns survive.
type Input struct {
	json.RawMessage
}

// Text returns an input that is plain text.
func Text(text string) Input {
	quoted, _ := json.Marshal(text) // a string always can be
	return Input{quoted}
}

// Question returns the last thing that the user said, and the turns before it, if the input is text or plain messages.
func (i Input) Question() (question string, history []domain.Message, ok bool) {
	if json.Unmarshal(i.RawMessage, &question) != nil {
		var turns []domain.Message
		if json.Unmarshal(i.RawMessage, &turns) != nil {
			return "", nil, false
		}
		turns = slices.DeleteFunc(turns, func(m domain.Message) bool { return m.Role != "user" && m.Role != "assistant" || m.Content == "" })
		for last, turn := range slices.Backward(turns) {
			if turn.Role == "user" {
				return turn.Content, turns[:last], true
			}
		}
	}
	return question, nil, question != ""
}

// SameExchange reports whether both runs are one playbook's same answer to the same input.
func (r *Run) SameExchange(other *Run) bool {
	var input, otherInput any
	return errors.Join(json.Unmarshal(r.Input.RawMessage, &input), json.Unmarshal(other.Input.RawMessage, &otherInput)) == nil &&
		r.Playbook == other.Playbook && reflect.DeepEqual(input, otherInput) && reflect.DeepEqual(r.Output, other.Output)
}

// Succeeded is the status of a run that gives none.
const Succeeded = "succeeded"

var (
	statuses = []string{"", Succeeded, "failed", "over_budget", "blocked"}
	sources  = []string{"", "test_panel", "delegate", "judge", "helper"}
)

// Validate refuses a run that could not be counted or read back.
func (r *Run) Validate(now time.Time) error {
	switch input := r.Input.RawMessage; {
	case r.Playbook == "":
		return domain.BadField("playbook", "is required")
	case len(input) == 0 || input[0] != '"' && input[0] != '[':
		return domain.BadField("input", "is required, as text or as a list of messages")
	case !slices.Contains(statuses, r.Status):
		return domain.BadField("status", "must be succeeded, failed, over_budget or blocked")
	case r.Output == nil && len(r.ToolCalls) == 0 && (r.Status == "" || r.Status == Succeeded):
		return domain.BadField("output", "is required")
	case !slices.Contains(sources, r.Source):
		return domain.BadField("source", "must be test_panel, delegate, judge or helper, or left out for real use")
	case r.At.After(now.Add(maxSkew)):
		return domain.BadField("at", "is in the future")
	case !r.At.IsZero() && r.At.Unix() < 0:
		return domain.BadField("at", "is before 1970")
	case r.LatencyMS < 0:
		return domain.BadField("latency_ms", "is negative")
	case min(r.Tokens.Input, r.Tokens.Cached, r.Tokens.Output, r.Tokens.Reasoning) < 0:
		return domain.BadField("tokens", "has a negative count")
	}
	for _, label := range [...][2]string{{"id", r.ID}, {"person", r.Person}, {"conversation", r.Conversation}, {"engine", r.Engine}, {"completion_id", r.CompletionID}} {
		if err := CheckLabel(label[0], label[1]); err != nil {
			return err
		}
	}
	if err := r.Rating.Validate(); err != nil {
		return err
	}
	return r.Outcome.Validate()
}

// CheckLabel refuses an id or a label that is past its limit.
func CheckLabel(field, label string) error {
	if len(label) > maxLabel {
		return domain.BadField(field, "is longer than %d bytes", maxLabel)
	}
	return nil
}

// Rating is a thumb, or empty for none.
type Rating string

// The ratings.
const (
	Up   Rating = "up"
	Down Rating = "down"
)

// Validate refuses anything but up, down or none.
func (r Rating) Validate() error {
	if r != "" && r != Up && r != Down {
		return domain.BadField("rating", "must be up or down")
	}
	return nil
}

// Outcome is what really came of a run, or empty if that is not known.
type Outcome string

// The outcomes.
const (
	Win  Outcome = "win"
	Loss Outcome = "loss"
)

// Validate refuses anything but win, loss or none.
func (o Outcome) Validate() error {
	if o != "" && o != Win && o != Loss {
		return domain.BadField("outcome", "must be win or loss")
	}
	return nil
}
