package llm

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"unicode"

	openai "github.com/sashabaranov/go-openai"

	"pawl/domain"
	"pawl/domain/model"
)

// Settings are the fields of a Request that an endpoint accepts.
type Settings struct {
	Temperature, TopP              *float64
	MaxTokens, MaxCompletionTokens int
}

// Forward sends someone else's request, which body writes with r's settings in it, and returns the
// response whatever its status. It takes no lane and needs no price, and it only tries again to do without
// a setting that was refused. An error is an *Error, with CodeUnavailable if nothing was sent.
func (c *Client) Forward(ctx context.Context, p model.Profile, r Request, body func(Settings) []byte) (*http.Response, error) {
	call, endpoint := call{Request: r, profile: p, key: strings.TrimSpace(c.getenv(p.KeyVariable))}, c.endpoint(p)
	if strings.ContainsFunc(call.key, unicode.IsControl) {
		return nil, call.badKey()
	}
	for call.quirks = quirks(endpoint.quirks.Load()); ; {
		settings := Settings{Temperature: call.sampling().Temperature, TopP: call.sampling().TopP, MaxTokens: r.MaxTokens}
		if call.quirks.has(noMaxTokens) {
			settings.MaxTokens, settings.MaxCompletionTokens = 0, r.MaxTokens
		}
		response, err := call.post(ctx, c.transport, body(settings))
		if err != nil {
			return nil, err
		}
		if response.StatusCode/100 == 2 {
			endpoint.quirks.Or(uint32(call.quirks))
			return response, nil
		}
		refusal, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes)) // the status stands, even if the rest is cut
		_ = response.Body.Close()
		learned := call.refused(response.StatusCode, refusal).learned
		if call.quirks |= learned; learned == 0 || learned == noMaxTokens && r.MaxTokens == 0 {
			response.Body = io.NopCloser(bytes.NewReader(call.withoutKey(refusal)))
			return response, nil
		}
	}
}

func (c call) post(ctx context.Context, transport http.RoundTripper, body []byte) (*http.Response, error) {
	connected := false
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected = true }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(c.profile.BaseURL, "/")+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, c.badEndpoint("the base URL cannot be used")
	}
	if request.Header.Set("Content-Type", "application/json"); c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	switch response, err := transport.RoundTrip(request); {
	case err == nil:
		return response, nil
	case connected:
		return nil, c.errorf(c.lost(ctx).Code, "the call was sent, and no reply came in time; it may have been billed")
	default:
		return nil, c.unreachable(err)
	}
}

// withoutKey hides the key from a refusal that quotes it. A short one is a placeholder, and may be an ordinary word.
func (c call) withoutKey(text []byte) []byte {
	if len(c.key) < 12 {
		return text
	}
	return bytes.ReplaceAll(text, []byte(c.key), []byte("[the provider's key]"))
}

// Measure gives the usage of a forwarded call: what was reported, or else an estimate from the bytes read and written.
func Measure(reported openai.Usage, read func() int, written int) model.Usage {
	usage := call{MaxTokens: written}.usage(reported, written)
	if reported.PromptTokens <= 0 {
		usage.Input = estimateTokens(read())
	}
	return usage
}

// ToolCall is how a model's call of a function is kept.
func ToolCall(name, arguments string) domain.ToolCall {
	return domain.ToolCall{Name: name, Arguments: asJSON(arguments)}
}
