package gateway

import (
	"cmp"
	"slices"

	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/sashabaranov/go-openai"
)

// answer is what a provider has said so far. Of several choices, the first is kept.
type answer struct {
	id      string
	text    []byte
	calls   []toolCall
	usage   openai.Usage
	written int // bytes in all choices, reasoning included

	billed   bool // the provider may charge for it
	begun    bool // it has a choice
	ended    bool
	failed   bool
	filtered bool
}

// completion is a plain reply or one chunk of a stream, as far as a run needs it.
type completion struct {
	ID      string `json:"id"`
	Choices []struct {
		Index        int     `json:"index"`
		Message      message `json:"message"`
		Delta        message `json:"delta"`
		FinishReason string  `json:"finish_reason"`
	} `json:"choices"`
	Usage *openai.Usage `json:"usage"`
	Error any           `json:"error"`
}

type message struct {
	Content          content    `json:"content"`
	Refusal          string     `json:"refusal"`
	Reasoning        string     `json:"reasoning"`
	ReasoningContent string     `json:"reasoning_content"`
	ToolCalls        []toolCall `json:"tool_calls"`
}

type toolCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// content is a string, or the text in a list of parts.
type content string

func (c *content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, (*string)(c))
	}
	var parts []struct {
		Text content `json:"text"`
	}
	err := json.UnmarshalDecode(dec, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

// lenient reads on past a field of a type that was not expected, so that a provider's oddity does not hide the usage.
var lenient = json.JoinOptions(asSent, jsontext.AllowDuplicateNames(true), jsonv1.ReportErrorsWithLegacySemantics(true))

// take adds a completion, or a chunk of one.
func (a *answer) take(data []byte) {
	var c completion
	_ = json.Unmarshal(data, &c, lenient) // what cannot be read is still passed on
	if a.failed = a.failed || c.Error != nil; a.id == "" {
		a.id = c.ID
	}
	if c.Usage != nil {
		a.usage = *c.Usage
	}
	for _, choice := range c.Choices {
		a.written += choice.Message.size() + choice.Delta.size()
		if choice.Index != 0 {
			continue
		}
		a.text = choice.Delta.appendText(choice.Message.appendText(a.text))
		a.calls = append(a.calls, choice.Message.ToolCalls...)
		for _, piece := range choice.Delta.ToolCalls {
			a.extend(piece)
		}
		a.begun, a.ended = true, a.ended || choice.FinishReason != ""
		a.failed = a.failed || choice.FinishReason == "error" || choice.FinishReason == "abort"
		a.filtered = a.filtered || choice.FinishReason == "content_filter"
	}
}

// extend adds a streamed piece to its tool call. Some providers number every call 0, and tell them apart by id.
func (a *answer) extend(piece toolCall) {
	for i, call := range slices.Backward(a.calls) {
		if call.Index == piece.Index && (piece.ID == "" || piece.ID == call.ID) {
			a.calls[i].Function.Name = cmp.Or(call.Function.Name, piece.Function.Name)
			a.calls[i].Function.Arguments += piece.Function.Arguments
			return
		}
	}
	a.calls = append(a.calls, piece)
}

func (m *message) appendText(text []byte) []byte {
	return append(append(text, m.Content...), m.Refusal...)
}

func (m *message) size() int {
	size := len(m.Content) + len(m.Refusal) + max(len(m.Reasoning), len(m.ReasoningContent))
	for _, call := range m.ToolCalls {
		size += len(call.Function.Name) + len(call.Function.Arguments)
	}
	return size
}
