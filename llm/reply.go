package llm

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"pawl/domain"
	"pawl/domain/model"
)

// Reply is a model's answer, and what it cost.
type Reply struct {
	Text      string
	ToolCalls []domain.ToolCall
	CutOff    bool // it reached the token limit
	Usage     model.Usage
	Bill      model.Bill
	Latency   time.Duration // of the last try, without the waits before it

	embeddings [][]float32
}

// read turns a response with at least one choice into a reply.
func (c call) read(response openai.ChatCompletionResponse) (Reply, *Error) {
	choice := response.Choices[0]
	text := cmp.Or(textOf(choice.Message), choice.Message.Refusal)
	written := len(text) + len(choice.Message.ReasoningContent)
	var toolCalls []domain.ToolCall
	for _, toolCall := range choice.Message.ToolCalls {
		function := toolCall.Function
		written += len(function.Name) + len(function.Arguments)
		toolCalls = append(toolCalls, domain.ToolCall{Name: function.Name, Arguments: asJSON(function.Arguments)})
	}

	reply := c.billed(c.usage(response.Usage, written))
	switch choice.FinishReason {
	case openai.FinishReasonContentFilter:
		return reply, c.filtered()
	case "error", "abort": // OpenRouter's and vLLM's
		return reply, c.errorf(CodeNoAnswer, "the endpoint failed partway through its answer; see its logs")
	default:
		reply.Text, reply.ToolCalls = stripThinking(text), toolCalls
		reply.CutOff = choice.FinishReason == openai.FinishReasonLength
		return reply, nil
	}
}

func (c call) billed(usage model.Usage) Reply {
	return Reply{Usage: usage, Bill: model.Bill{Calls: 1, Cost: c.profile.Price.Cost(usage), Estimated: usage.Estimated}}
}

// usage takes the counts that were reported, and estimates those that were not.
func (c call) usage(reported openai.Usage, writtenBytes int) model.Usage {
	usage := model.Usage{Input: reported.PromptTokens, Output: max(reported.CompletionTokens, 0)}
	if usage.Input > 0 && reported.TotalTokens > usage.Input {
		// Some providers count reasoning in the total only.
		usage.Output = max(usage.Output, reported.TotalTokens-usage.Input)
	}
	if usage.Input <= 0 {
		size := c.Size()
		if c.shape != nil {
			size += len(c.shape.json)
		}
		usage.Input, usage.Estimated = estimateTokens(size), true
	}
	if usage.Output == 0 && writtenBytes > 0 {
		usage.Output, usage.Estimated = min(estimateTokens(writtenBytes), c.maxTokens()), true
	}
	if details := reported.PromptTokensDetails; details != nil {
		usage.Cached = max(0, min(details.CachedTokens, usage.Input))
	}
	if details := reported.CompletionTokensDetails; details != nil {
		usage.Reasoning = max(0, min(details.ReasoningTokens, usage.Output))
	}
	return usage
}

func textOf(message openai.ChatCompletionMessage) string {
	parts := []string{message.Content}
	for _, part := range message.MultiContent {
		parts = append(parts, part.Text)
	}
	return strings.Join(parts, "")
}

// asJSON keeps malformed arguments as a JSON string, so the call can still be stored and marked wrong.
func asJSON(arguments string) json.RawMessage {
	switch {
	case arguments == "":
		return nil
	case json.Valid([]byte(arguments)):
		return json.RawMessage(arguments)
	}
	quoted, _ := json.Marshal(arguments)
	return quoted
}

// stripThinking removes a leading <think> block. One that never ends leaves no answer.
func stripThinking(text string) string {
	thought, ok := strings.CutPrefix(strings.TrimSpace(text), "<think>")
	if !ok {
		return text
	}
	_, answer, _ := strings.Cut(thought, "</think>")
	return strings.TrimSpace(answer)
}
