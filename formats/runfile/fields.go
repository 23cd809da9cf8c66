package runfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/formats/internal/naming"
	"pawl/formats/table"
)

// A filler puts one cell into a run. Its error continues the column's name.
type filler func(*run.Run, table.Cell) error

var (
	outcomes = map[string]run.Outcome{"win": run.Win, "won": run.Win, "loss": run.Loss, "lost": run.Loss}
	statuses = map[string]string{
		"succeeded": run.Succeeded, "success": run.Succeeded, "ok": run.Succeeded, "completed": run.Succeeded,
		"failed": "failed", "failure": "failed", "error": "failed", "overbudget": "over_budget", "blocked": "blocked",
	}
	sources = map[string]string{"testpanel": "test_panel", "delegate": "delegate", "judge": "judge", "helper": "helper"}
)

// plan decides once, for each column, where its cells go.
func (r *reader) plan() []filler {
	fillers := make([]filler, len(r.Columns))
	for i, name := range naming.VariableNames(r.Columns) {
		fillers[i] = variable(name)
		for field, column := range r.chosen {
			if naming.Same(r.Columns[i], column) {
				fillers[i] = func(to *run.Run, cell table.Cell) error { return r.fill(to, field, cell) }
			}
		}
	}
	return fillers
}

func variable(name string) filler {
	return func(to *run.Run, cell table.Cell) error {
		if to.Vars == nil {
			to.Vars = make(map[string]json.RawMessage)
		}
		if cell.Nested {
			to.Vars[name] = json.RawMessage(cell.Text)
		} else {
			to.Vars[name] = run.Text(cell.Text).RawMessage
		}
		return nil
	}
}

// fill sets the fields that hold any text.
func (r *reader) fill(to *run.Run, field string, cell table.Cell) error {
	switch field {
	case "input":
		return r.fillInput(to, cell)
	case "output":
		to.Output = &cell.Text
	case "id":
		to.ID = cell.Text
	case "playbook":
		to.Playbook = cell.Text
	case "comment":
		to.Comment = cell.Text
	case "person":
		to.Person = cell.Text
	case "conversation":
		to.Conversation = cell.Text
	case "engine":
		to.Engine = cell.Text
	default:
		if text := strings.TrimSpace(cell.Text); text != "" {
			if needed, ok := r.parse(to, field, text); !ok {
				return fmt.Errorf("must be %s, not %.60q; rename the column if it is a variable", needed, text)
			}
		}
	}
	return nil
}

// parse sets the fields that have a form, and says what that form is.
func (r *reader) parse(to *run.Run, field, text string) (needed string, ok bool) {
	const exported = "JSON in the form that an export gives it"
	switch field {
	case "at":
		to.At, ok = parseTime(text, r.dayFirst)
		return "a date such as 2026-01-31 or 2026-01-31 14:30 +01:00", ok
	case "rating":
		to.Rating, ok = parseRating(text)
		return "up or down, 1 or 0, yes or no, a thumb or blank", ok
	case "outcome":
		to.Outcome, ok = outcomes[naming.Fold(text)]
		return "win or loss", ok
	case "status":
		to.Status, ok = statuses[naming.Fold(text)]
		return "succeeded, failed, over_budget or blocked", ok
	case "source":
		to.Source, ok = sources[naming.Fold(text)]
		return "test_panel, delegate, judge or helper", ok
	case "version", "house_version":
		version, err := strconv.Atoi(strings.TrimSuffix(strings.TrimLeft(text, "vV"), ".0"))
		if field == "version" {
			to.Version = version
		} else {
			to.HouseVersion = version
		}
		return "the number of a version", err == nil && version > 0
	case "cost_usd":
		cost, err := domain.ParseMoney(text)
		to.Cost = &cost
		return "an amount of dollars, such as 0.15", err == nil
	case "latency_ms":
		latency, err := strconv.ParseFloat(text, 64)
		to.LatencyMS = latency
		return "a number of milliseconds", err == nil && latency >= 0 && !math.IsInf(latency, 0)
	case "vars":
		return exported, text[0] == '{' && decode(text, &to.Vars)
	case "tool_calls":
		return exported, decode(text, &to.ToolCalls)
	case "skills":
		return exported, decode(text, &to.Skills)
	case "context_files":
		return exported, decode(text, &to.ContextFiles)
	case "tokens":
		return exported, decode(text, &to.Tokens)
	default: // erased, whose true rows are gone
		return "true or false", strings.EqualFold(text, "false")
	}
}

// decode refuses a key that the target has no place for, since it would be lost unseen.
func decode(text string, target any) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target) == nil && decoder.InputOffset() == int64(len(text))
}

func (r *reader) fillInput(to *run.Run, cell table.Cell) error {
	switch {
	case to.Input.RawMessage != nil:
		return errors.New("is a second input in this row")
	case r.Holds(cell, '[') && (cell.Nested || isConversation(cell.Text)):
		to.Input.RawMessage = json.RawMessage(cell.Text)
	default:
		to.Input = run.Text(cell.Text)
	}
	return nil
}

// isConversation tells chat messages from any other list that was typed as a question.
func isConversation(list string) bool {
	type message struct{ Role string }
	var messages []message
	return json.Unmarshal([]byte(list), &messages) == nil && len(messages) > 0 && !slices.Contains(messages, message{})
}
