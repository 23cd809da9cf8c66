package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sashabaranov/go-openai"

	"pawl/llm/simulated"
)

// ModelKey is the only key that the model accepts.
const ModelKey = "sk-only-for-the-simulated-model"

// Part is what a call asks the model to be.
type Part string

// The parts.
const (
	Answerer   Part = "answerer"
	Judge      Part = "judge"
	Writer     Part = "writer"
	Author     Part = "author"
	Embedder   Part = "embedder"
	Classifier Part = "classifier"
	Drafter    Part = "drafter"
	Reader     Part = "reader"
	Assistant  Part = "assistant"
)

// Prompt is one call to the model.
type Prompt struct {
	Part         Part
	System, User string
}

// Model is the simulated model, with the means to count, hold, fail and script its calls.
type Model struct {
	URL string

	t         testing.TB
	simulated simulated.Model

	mu      sync.Mutex
	prompts []Prompt
	called  chan struct{} // closed at the next call
	gate    chan struct{} // closed while calls may pass
	passes  int           // calls that may pass a shut gate
	answer  func(call int, prompt Prompt, w http.ResponseWriter) bool
	script  func(Prompt, string) string
}

// NewModel serves a model until the test ends.
func NewModel(t testing.TB) *Model {
	m := &Model{t: t, called: make(chan struct{}), gate: make(chan struct{})}
	close(m.gate)
	endpoint := httptest.NewServer(m)
	t.Cleanup(func() { m.Release(); endpoint.Close() })
	m.URL = endpoint.URL
	return m
}

// Env is the settings that make this the default model.
func (m *Model) Env() map[string]string {
	return map[string]string{"OPENAI_BASE_URL": m.URL, "OPENAI_API_KEY": ModelKey, "PAWL_MODEL": "simulated", "PAWL_MODEL_PRICE": "0.15,0.60"}
}

// Prompts returns the calls so far for one part, or for all if it is empty.
func (m *Model) Prompts(part Part) (prompts []Prompt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, prompt := range m.prompts {
		if part == "" || prompt.Part == part {
			prompts = append(prompts, prompt)
		}
	}
	return prompts
}

// Calls is how many calls have arrived, held and failed ones included.
func (m *Model) Calls() int { return len(m.Prompts("")) }

// AwaitCalls returns once that many calls have arrived in all.
func (m *Model) AwaitCalls(n int) {
	m.t.Helper()
	for timeout := time.After(patience); ; {
		m.mu.Lock()
		calls, called := len(m.prompts), m.called
		m.mu.Unlock()
		if calls >= n {
			return
		}
		select {
		case <-called:
		case <-timeout:
			m.t.Fatalf("the model had %d calls, and gave up waiting for %d", calls, n)
		}
	}
}

// HoldAfter answers n more calls, and keeps later ones waiting until Release.
func (m *Model) HoldAfter(n int) {
	m.Release()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gate, m.passes = make(chan struct{}), n
}

// Release answers the calls that are held, and holds no more.
func (m *Model) Release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.gate:
	default:
		close(m.gate)
	}
}

// Fail answers every call with an HTTP status, or as usual again if that is 0.
func (m *Model) Fail(status int) {
	m.Intercept(func(_ int, _ Prompt, w http.ResponseWriter) bool {
		if status != 0 {
			http.Error(w, `{"error": {"message": "the test asked for this"}}`, status)
		}
		return status != 0
	})
}

// Intercept offers each call, numbered from 1, to a function that reports whether it has answered it.
func (m *Model) Intercept(answer func(call int, prompt Prompt, w http.ResponseWriter) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer = answer
}

// Script has a function choose each reply, given the one that the simulated model would make.
func (m *Model) Script(reply func(prompt Prompt, usual string) string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = reply
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	prompt := promptOf(body)
	if strings.HasSuffix(r.URL.Path, "/embeddings") {
		prompt = Prompt{Part: Embedder, User: string(body)}
	}

	m.mu.Lock()
	m.prompts, m.passes = append(m.prompts, prompt), m.passes-1
	close(m.called)
	m.called = make(chan struct{})
	call, gate, held, answer, script := len(m.prompts), m.gate, m.passes < 0, m.answer, m.script
	m.mu.Unlock()
	if held {
		<-gate
	}

	switch {
	case r.Header.Get("Authorization") != "Bearer "+ModelKey:
		http.Error(w, `{"error": {"code": "invalid_api_key", "message": "Incorrect API key provided"}}`, http.StatusUnauthorized)
	case answer != nil && answer(call, prompt, w):
	case script == nil || prompt.Part == Embedder:
		r.Body = io.NopCloser(bytes.NewReader(body))
		m.simulated.ServeHTTP(w, r)
	default:
		text := script(prompt, m.simulated.Reply(prompt.System, prompt.User))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{
			Choices: []openai.ChatCompletionChoice{{Message: openai.ChatCompletionMessage{Role: "assistant", Content: text}, FinishReason: openai.FinishReasonStop}},
			Usage:   openai.Usage{PromptTokens: 1 + len(prompt.System+prompt.User)/4, CompletionTokens: 1 + len(text)/4},
		})
	}
}

func promptOf(body []byte) Prompt {
	var request struct{ Messages []struct{ Content string } }
	if json.Unmarshal(body, &request) != nil || len(request.Messages) == 0 {
		return Prompt{}
	}
	prompt := Prompt{Part: Answerer, System: request.Messages[0].Content, User: request.Messages[len(request.Messages)-1].Content}
	switch _, schema, _ := strings.Cut(prompt.System, "JSON Schema:"); {
	case strings.Contains(schema, `"rulings"`):
		prompt.Part = Judge
	case strings.Contains(schema, `"patterns"`):
		prompt.Part = Reader
	case strings.Contains(schema, `"conversations"`):
		prompt.Part = Classifier
	case strings.Contains(schema, `"rationale"`):
		prompt.Part = Assistant
	case strings.Contains(schema, `"instructions"`):
		prompt.Part = Writer
	case strings.Contains(schema, `"passage"`):
		prompt.Part = Drafter
	case strings.Contains(schema, `"cases"`):
		prompt.Part = Author
	}
	return prompt
}

// Fickle is a script that gets every other answer to each of some questions wrong.
func Fickle(questions ...string) func(Prompt, string) string {
	var mu sync.Mutex
	asked := map[string]int{}
	return func(prompt Prompt, usual string) string {
		mu.Lock()
		defer mu.Unlock()
		if asked[prompt.User]++; asked[prompt.User]%2 == 0 && slices.Contains(questions, prompt.User) {
			return "No idea."
		}
		return usual
	}
}
