package casefile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/formats/internal/naming"
	"pawl/formats/table"
)

var roles = map[string]string{
	"user": "user", "human": "user",
	"assistant": "assistant", "ai": "assistant", "gpt": "assistant", "model": "assistant", "bot": "assistant",
	"system": "system", "developer": "system",
	"tool": "tool", "function": "tool",
}

// turn is a chat message as OpenAI (role, content), LangChain and Ragas (type,
// content) or ShareGPT (from, value) write it.
type turn struct {
	Role    string         `json:"role"`
	Type    string         `json:"type"`
	From    string         `json:"from"`
	Content jsontext.Value `json:"content"`
	Value   string         `json:"value"`
	Data    struct {
		Content string `json:"content"`
	} `json:"data"`
	ToolCalls []struct {
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

func (t turn) speaker() string { return cmp.Or(t.Role, t.Type, t.From) }
func (t turn) role() string    { return roles[naming.Fold(t.speaker())] }

// conversation reports whether a cell is a list of chat messages.
func (r *reader) conversation(cell table.Cell) (turns []turn, ok bool) {
	if !r.Holds(cell, '[') || json.Unmarshal([]byte(cell.Text), &turns, asTyped) != nil {
		return nil, false
	}
	return turns, slices.ContainsFunc(turns, func(t turn) bool { return t.role() != "" })
}

// fillConversation asks the last user turn, and expects what the assistant did next.
func (r *reader) fillConversation(c *dataset.Case, turns []turn) error {
	if err := checkRoles(turns); err != nil {
		return err
	}
	asked := lastOf(turns, "user")
	if asked < 0 {
		asked = lastOf(turns, "system") // some evals put the whole question there
	}
	if asked < 0 {
		return errors.New("has no message from the user")
	}
	c.Input = r.text(turns[asked])
	r.addHistory(c, turns[:asked])
	replies := turns[asked+1:]
	for _, reply := range replies {
		for _, call := range reply.ToolCalls {
			arguments := []byte(cmp.Or(call.Function.Arguments, "{}"))
			if call.Function.Name == "" || !jsontext.Value(arguments).IsValid() {
				return errors.New("has a tool call without a function name and JSON arguments")
			}
			c.ToolCalls = append(c.ToolCalls, domain.ToolCall{Name: call.Function.Name, Arguments: arguments})
		}
	}
	if last := lastOf(replies, "assistant"); last >= 0 {
		r.reply = r.text(replies[last])
	}
	return nil
}

func checkRoles(turns []turn) error {
	if i := lastOf(turns, ""); i >= 0 {
		return fmt.Errorf("has a message whose role is %.40q, not user, assistant, system or tool", turns[i].speaker())
	}
	return nil
}

func lastOf(turns []turn, role string) int {
	for i, t := range slices.Backward(turns) {
		if t.role() == role {
			return i
		}
	}
	return -1
}

// chatHistory passes on any history that is not chat messages.
func (r *reader) chatHistory(otherwise filler) filler {
	return func(c *dataset.Case, cell table.Cell) error {
		turns, ok := r.conversation(cell)
		if !ok && cell.Text != "[]" {
			return otherwise(c, cell)
		}
		r.addHistory(c, turns)
		return checkRoles(turns)
	}
}

func (r *reader) addHistory(c *dataset.Case, turns []turn) {
	for _, t := range turns {
		if t.role() == "system" {
			r.note("system messages are left out, since the playbook takes their place")
			continue
		}
		if t.role() == "tool" || len(t.ToolCalls) > 0 {
			r.note("tool calls and results in earlier turns are left out")
		}
		if text := r.text(t); text != "" && t.role() != "tool" {
			c.History = append(c.History, domain.Message{Role: t.role(), Content: text})
		}
	}
}

func (r *reader) text(t turn) string {
	if len(t.Content) == 0 {
		return cmp.Or(t.Value, t.Data.Content)
	}
	var parts []struct {
		Text string `json:"text"`
	}
	if json.Unmarshal(t.Content, &parts) != nil {
		return table.Text(t.Content)
	}
	var texts []string
	for _, part := range parts {
		if part.Text == "" {
			r.note("parts of a message that are not text, such as images, are left out")
		} else {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}
