package simulated

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
)

var (
	asksForPlaybook = regexp.MustCompile(`(?i)\b(draft|create|write|make|new)\b.*\b(playbook|agent|bot)\b`)
	asksToGoOn      = regexp.MustCompile(`(?i)\b(continue|go on|go ahead|next step)\b`)
	givesName       = regexp.MustCompile(`(?i)\b(?:called|named) "?([a-z0-9][a-z0-9-]*)`)
	givesPurpose    = regexp.MustCompile(`(?is)\b(?:that|which|to|for) (.*)`)
)

func isArchitect(tools []openai.Tool) bool {
	return slices.ContainsFunc(tools, func(t openai.Tool) bool { return t.Function != nil && t.Function.Name == "estimate_step" })
}

// sessionRead holds the fields that it reads of any tool's result.
type sessionRead struct {
	ID, Playbook, Summary, Status, Price string
	Items                                []sessionRead
}

// converse drafts a playbook, explains the open session, or takes that session's next step.
func converse(messages []openai.ChatCompletionMessage) (string, []openai.ToolCall) {
	var asked, last, result string
	var session sessionRead
	for _, m := range messages {
		switch {
		case m.Role == openai.ChatMessageRoleUser:
			asked, last, result = m.Content, "", ""
		case len(m.ToolCalls) > 0:
			last = m.ToolCalls[0].Function.Name
		case m.Role == openai.ChatMessageRoleTool:
			result = m.Content
			_ = json.Unmarshal([]byte(result[max(0, strings.IndexByte(result, '{')):]), &session) // each result adds to what it knows
		}
	}
	if len(session.Items) > 0 {
		session.ID, session.Playbook = session.Items[0].ID, session.Items[0].Playbook
	}
	ref := object{"name": session.Playbook, "id": session.ID}
	link := fmt.Sprintf("You can carry on in the wizard: /playbooks/%s/improve/%s", session.Playbook, session.ID)
	switch refusal, refused := strings.CutPrefix(result, "Refused: "); {
	case refused && last != "estimate_step":
		return "That could not be done: " + refusal + ".", nil
	case last == "" && asksForPlaybook.MatchString(asked):
		return "Here is a first draft. Add your own policies to it before you publish.", use("edit_draft", draftPlaybook(asked))
	case last == "":
		return "", use("list", object{"type": "open_session"})
	case last == "edit_draft":
		return "The draft is saved, and serves nobody until you publish it. Try it at /playbooks/" + draftPlaybook(asked)["name"].(string) + "/test", nil
	case session.ID == "":
		return "No session is open. I am the simulated model, so I can only draft a playbook from a description, and explain or continue a session.", nil
	case last == "list" && asksToGoOn.MatchString(asked):
		ref["why"] = "You asked me to take the session's next step."
		return "", use("continue_session", ref)
	case last == "list" || last == "continue_session":
		ref["type"], ref["wait"] = "session", 60
		return "", use("get", ref)
	case last == "get" && session.Status == "waiting":
		return "", use("estimate_step", ref)
	case session.Price != "":
		return fmt.Sprintf("%s In the next step %s. %s", session.Summary, session.Price, link), nil
	}
	return session.Summary + " " + link, nil
}

func draftPlaybook(description string) object {
	match := func(pattern *regexp.Regexp) string { return append(pattern.FindStringSubmatch(description), "", "")[1] }
	purpose := strings.TrimRight(cmp.Or(match(givesPurpose), description), ". \n")
	return object{
		"name": strings.ToLower(cmp.Or(match(givesName), "assistant")), "revision": 0, "why": "You asked for a playbook that does this.",
		"content": object{"instructions": "You are an assistant that " + purpose + ".\n\n- Answer in a few plain sentences.\n- Ask one question if the request is unclear.\n- If you do not know, say so and offer to fetch a person.\n"},
	}
}

func use(tool string, arguments object) []openai.ToolCall {
	return []openai.ToolCall{{ID: tool, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: tool, Arguments: encode(arguments)}}}
}
