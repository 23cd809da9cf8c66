// Package simulated is a stand-in for a chat model, for the demo and the tests.
// It speaks the OpenAI protocol and reacts to the instructions it is given,
// with seeded noise. Nothing measured on it is evidence about real models.
package simulated

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
)

// Model serves chat completions and embeddings. The zero value is ready to use.
type Model struct {
	Seed uint64

	mu    sync.Mutex
	asked map[uint64]uint64 // how often each prompt has been sent
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/embeddings") {
		serveEmbeddings(w, r)
		return
	}
	var request struct {
		Messages []openai.ChatCompletionMessage
		Tools    []openai.Tool
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Messages) < 2 {
		http.Error(w, `{"error": {"message": "a system message and a user message are needed"}}`, http.StatusBadRequest)
		return
	}
	system, user, calls := research(request.Messages, request.Tools)
	var text string
	if isArchitect(request.Tools) {
		text, calls = converse(request.Messages)
	} else if calls == nil {
		text = m.Reply(system, user)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{
		Choices: []openai.ChatCompletionChoice{{Message: openai.ChatCompletionMessage{Role: "assistant", Content: text, ToolCalls: calls}, FinishReason: openai.FinishReasonStop}},
		Usage:   openai.Usage{PromptTokens: 1 + (len(system)+len(user))/4, CompletionTokens: 1 + len(text)/4},
	})
}

// research has the model search once if it can, and then take what it found as part of its instructions.
func research(messages []openai.ChatCompletionMessage, tools []openai.Tool) (system, user string, calls []openai.ToolCall) {
	const search = "search_knowledge"
	system, last := messages[0].Content, messages[len(messages)-1]
	switch {
	case !slices.ContainsFunc(tools, func(t openai.Tool) bool { return t.Function != nil && t.Function.Name == search }):
		return system, last.Content, nil
	case last.Role == openai.ChatMessageRoleTool && len(messages) > 3:
		return system + "\n" + last.Content, messages[len(messages)-3].Content, nil
	}
	arguments, _ := json.Marshal(map[string]string{"query": last.Content})
	return system, last.Content, []openai.ToolCall{{ID: "search", Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: search, Arguments: string(arguments)}}}
}

// Reply takes the part that the schema in the system message calls for, or else answers the user.
func (m *Model) Reply(system, user string) string {
	switch _, schema, _ := strings.Cut(system, "JSON Schema:"); {
	case strings.Contains(schema, `"rulings"`):
		return judge(user)
	case strings.Contains(schema, `"choose_when"`):
		return `{"labels": []}` // it has no idea what they mean
	case strings.Contains(schema, `"patterns"`):
		return readGroup(user)
	case strings.Contains(schema, `"conversations"`):
		return classify(user)
	case strings.Contains(schema, `"findings"`):
		return verify(user)
	case strings.Contains(schema, `"new_skills"`):
		return improve(user)
	case strings.Contains(schema, `"body"`):
		return revise(user)
	case strings.Contains(schema, `"instructions"`):
		return write(user)
	case strings.Contains(schema, `"passage"`):
		return draft(user)
	case strings.Contains(schema, `"cases"`):
		return author(user)
	}
	return answer(system, user, m.noise(system+user))
}

// noise depends on the prompt and on how often it has been sent, and not on the order of other calls.
func (m *Model) noise(prompt string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(prompt))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.asked == nil {
		m.asked = map[uint64]uint64{}
	}
	m.asked[hash.Sum64()]++
	return rand.New(rand.NewPCG(m.Seed^hash.Sum64(), m.asked[hash.Sum64()]))
}
