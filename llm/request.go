package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"pawl/domain"
	"pawl/domain/model"
)

// DefaultMaxTokens limits a reply when the request does not, so every call has a ceiling.
const DefaultMaxTokens = 4096

const (
	bytesPerToken = 4   // typical of English; no text has more tokens than bytes
	likelyOutput  = 300 // tokens

	// Chat templates add text of their own, to the prompt and around each message and tool.
	promptOverhead  = 512
	messageOverhead = 16
)

// Tool is a function that the model may ask to have called.
type Tool struct {
	Name, Description string
	Parameters        map[string]any // a JSON Schema
}

// Turn is a reply that called tools, with each call's result filled in.
type Turn struct {
	Text  string
	Calls []domain.ToolCall
}

// Request is what to ask a model.
type Request struct {
	Messages          []domain.Message
	Turns             []Turn // they follow the messages
	Tools             []Tool
	Temperature, TopP *float64 // nil leaves it to the endpoint
	MaxTokens         int      // 0 means DefaultMaxTokens
	Expected          int      // tokens that the reply is likely to have beyond a short answer's
	ParallelToolCalls *bool
	Timeout           time.Duration // counted from when the call has a lane; 0 means 10 minutes
	Inputs            []string      // the texts to embed, in a request that has no messages
}

// Quote prices one call, whether by Chat, Ask or Embed.
func (r Request) Quote(price model.Price) model.Quote {
	if r.Inputs != nil {
		return r.quoteEmbedding(price)
	}
	size := r.Size()
	likely := model.Usage{Input: estimateTokens(size), Output: min(likelyOutput+r.Expected, r.maxTokens())}
	return model.Quote{
		Calls:   1,
		Likely:  price.Cost(likely),
		Ceiling: price.Ceiling(size+promptOverhead+maxShapeTokens, r.maxTokens()),
	}
}

// Size is the length of the prompt in bytes.
func (r Request) Size() int {
	size := messageOverhead * (len(r.Messages) + len(r.Tools))
	for _, message := range r.Messages {
		size += len(message.Content)
	}
	for _, turn := range r.Turns {
		size += messageOverhead + len(turn.Text)
		for _, call := range turn.Calls {
			size += 4*messageOverhead + len(call.Name) + len(call.Arguments) + len(call.Result)
		}
	}
	for _, tool := range r.Tools {
		text, _ := json.Marshal(tool) // a tool that can't be encoded is never sent, so costs nothing
		size += len(text)
	}
	return size
}

func estimateTokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

func (r Request) maxTokens() int { return cmp.Or(max(r.MaxTokens, 0), DefaultMaxTokens) }

func (r Request) timeout() time.Duration { return cmp.Or(r.Timeout, defaultTimeout) }

// body is the request in the form that the endpoint is known to accept, apart from its sampling.
func (c call) body() openai.ChatCompletionRequest {
	body := openai.ChatCompletionRequest{Model: c.profile.Model}
	messages := c.Messages
	if c.shape != nil {
		messages = c.shape.describe(messages)
	}
	for _, message := range messages {
		// go-openai leaves out empty content, and endpoints refuse a message that has none.
		body.Messages = append(body.Messages, openai.ChatCompletionMessage{Role: message.Role, Content: cmp.Or(message.Content, " ")})
	}
	for _, turn := range c.Turns {
		body.Messages = append(body.Messages, turn.messages(len(body.Messages))...)
	}
	for _, tool := range c.Tools {
		body.Tools = append(body.Tools, tool.definition())
	}
	if len(c.Tools) > 0 && c.ParallelToolCalls != nil {
		body.ParallelToolCalls = *c.ParallelToolCalls
	}
	if c.quirks.has(noMaxTokens) {
		body.MaxCompletionTokens = c.maxTokens()
	} else {
		body.MaxTokens = c.maxTokens() //nolint:staticcheck // some servers ignore its successor, and would have no limit
	}
	if c.shape != nil && !c.quirks.has(noSchema) {
		body.ResponseFormat = c.shape.format()
	}
	return body
}

// messages is the turn and its results, starting at an index of the conversation.
func (t Turn) messages(index int) []openai.ChatCompletionMessage {
	messages := []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleAssistant, Content: t.Text}}
	for i, call := range t.Calls {
		id := fmt.Sprintf("call%05d", index+i) // nine letters and digits, as the strictest endpoints demand
		arguments := string(call.Arguments)
		if !strings.HasPrefix(strings.TrimSpace(arguments), "{") {
			arguments = "{}" // an endpoint may refuse its own model's malformed arguments
		}
		messages[0].ToolCalls = append(messages[0].ToolCalls, openai.ToolCall{ID: id, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: arguments}})
		messages = append(messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleTool, ToolCallID: id, Content: cmp.Or(call.Result, " ")})
	}
	return messages
}

func (t Tool) definition() openai.Tool {
	if t.Parameters == nil {
		t.Parameters = map[string]any{"type": "object", "properties": map[string]any{}}
	}
	return openai.Tool{
		Type:     openai.ToolTypeFunction,
		Function: &openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Parameters},
	}
}

// sampling holds the fields that go-openai would drop when they are zero.
type sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
}

func (c call) sampling() (s sampling) {
	if !c.quirks.has(noTemperature) {
		s.Temperature = c.Temperature
	}
	if !c.quirks.has(noTopP) {
		s.TopP = c.TopP
	}
	return s
}
