// Package simulated is a stand-in for a chat model, for the demo and the tests.
// It speaks the OpenAI protocol and reacts to the instructions it is given,
// with seeded noise. Nothing measured on it is evidence about real models.
package simulated

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
)

// Model serves chat completions. The zero value is ready to use.
type Model struct {
	Seed uint64

	mu    sync.Mutex
	asked map[uint64]uint64 // how often each prompt has been sent
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []struct{ Content string }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Messages) < 2 {
		http.Error(w, `{"error": {"message": "a system message and a user message are needed"}}`, http.StatusBadRequest)
		return
	}
	system, user := request.Messages[0].Content, request.Messages[len(request.Messages)-1].Content
	text := m.Reply(system, user)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{
		Choices: []openai.ChatCompletionChoice{{Message: openai.ChatCompletionMessage{Role: "assistant", Content: text}, FinishReason: openai.FinishReasonStop}},
		Usage:   openai.Usage{PromptTokens: 1 + (len(system)+len(user))/4, CompletionTokens: 1 + len(text)/4},
	})
}

// Reply takes the part that the schema in the system message calls for, or else answers the user.
func (m *Model) Reply(system, user string) string {
	switch _, schema, _ := strings.Cut(system, "JSON Schema:"); {
	case strings.Contains(schema, `"rulings"`):
		return judge(user)
	case strings.Contains(schema, `"patterns"`):
		return readGroup(user)
	case strings.Contains(schema, `"findings"`):
		return verify(user)
	case strings.Contains(schema, `"new_skills"`):
		return improve(user)
	case strings.Contains(schema, `"body"`):
		return revise(user)
	case strings.Contains(schema, `"instructions"`):
		return write(user)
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
