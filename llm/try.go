package llm

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"pawl/domain/model"
)

// result is the outcome of one try. A try with a bill never has learned set
// and is never CodeUnavailable, the two outcomes that lead to another try.
type result struct {
	reply      Reply
	err        *Error
	learned    quirks // not yet allowed for, and perhaps the reason for a refusal
	retryAfter time.Duration
	took       time.Duration
}

// try sends the call once.
func (c call) try(ctx context.Context, transport http.RoundTripper) result {
	x := &exchange{transport: transport, sampling: c.sampling()}
	config := openai.DefaultConfig(c.key)
	config.BaseURL, config.HTTPClient = c.profile.BaseURL, x

	send, start := c.chat, time.Now()
	if c.Inputs != nil {
		send = c.embed
	}
	read, err := send(ctx, openai.NewClientWithConfig(config), x)
	took := time.Since(start)

	var r result
	switch {
	case x.stage == unsent:
		r = c.unsent(ctx, err)
	case x.stage == connecting:
		r.err = c.unreachable(err)
	case x.stage == sent:
		r = result{reply: c.atCeiling(), err: c.lost(ctx)}
	case !x.succeeded():
		r = c.refused(x.status, x.body)
	default:
		r = read()
	}
	r.took, r.reply.Latency = took, took
	r.retryAfter = parseRetryAfter(x.header.Get("Retry-After"), time.Now())
	return r
}

// chat sends the call, and returns how to read a success.
func (c call) chat(ctx context.Context, client *openai.Client, x *exchange) (func() result, error) {
	response, err := client.CreateChatCompletion(ctx, c.body())
	return func() (r result) {
		if err != nil || len(response.Choices) == 0 {
			return c.unanswered(x.body, response)
		}
		r.reply, r.err = c.read(response)
		return r
	}, err
}

// atCeiling is the reply to a call whose cost will never be known.
func (c call) atCeiling() Reply {
	return Reply{Bill: model.Bill{Calls: 1, Cost: c.Quote(*c.profile.Price).Ceiling, Estimated: true}}
}

// unsent explains a request that go-openai or net/http would not make.
func (c call) unsent(ctx context.Context, err error) result {
	switch {
	case errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated):
		return result{learned: noMaxTokens}
	case errors.Is(err, openai.ErrChatCompletionInvalidModel):
		return result{err: c.unknownModel()}
	case errors.Is(err, openai.ErrReasoningToolsRequireResponses):
		return result{err: c.errorf(CodeRefused, "this model takes no tools in chat completions; use another model")}
	case ctx.Err() != nil:
		return result{err: c.unavailable("the time ran out before the call was sent")}
	case !isHTTP(c.profile.BaseURL):
		return result{err: c.badEndpoint("the base URL is not an http or https URL")}
	}
	return result{err: c.errorf(CodeRefused, "the request cannot be written as JSON; check its tools and sampling settings")}
}

func isHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// unreachable explains a failure to connect.
func (c call) unreachable(err error) *Error {
	switch {
	case is[*tls.CertificateVerificationError](err):
		return c.fatalf(CodeBadEndpoint, "the endpoint's certificate is not trusted; check the base URL, or name its authority in SSL_CERT_FILE")
	case is[tls.RecordHeaderError](err):
		return c.badEndpoint("the endpoint does not speak https")
	case is[*net.DNSError](err): // not fatal: a container's name vanishes while it restarts
		return c.unavailable("the endpoint's host name does not resolve")
	}
	return c.unavailable("the endpoint does not accept connections")
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// lost explains a call that was sent and never answered in full.
func (c call) lost(ctx context.Context) *Error {
	const charged = "the call may have been billed, so it is charged at its ceiling and not repeated"
	if ctx.Err() != nil {
		return c.errorf(CodeTimeout, "no reply came within %v; %s", c.timeout(), charged)
	}
	return c.errorf(CodeInterrupted, "the connection was cut; %s", charged)
}

// unanswered explains a success status whose body holds no completion.
func (c call) unanswered(body []byte, response openai.ChatCompletionResponse) result {
	reply := c.atCeiling()
	switch status := statusWithin(body); {
	case response.Usage.PromptTokens > 0:
		reply = c.billed(c.usage(response.Usage, 0))
	case status/100 == 4:
		return c.refused(status, body)
	case isForeign(body):
		return result{err: c.badEndpoint("the reply is not a chat completion")}
	}
	return result{reply: reply, err: c.errorf(CodeNoAnswer, "the endpoint accepted the call but gave no answer; see its logs")}
}

// statusWithin finds the real status of an error that came with a 200, as OpenRouter's can.
func statusWithin(body []byte) int {
	var envelope struct{ Error struct{ Code int } }
	if json.Unmarshal(body, &envelope) != nil {
		return 0
	}
	return envelope.Error.Code
}

// isForeign reports whether a body came from something other than a model, such as a web page.
func isForeign(body []byte) bool {
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte(`{"error":"Unexpected endpoint`)) { // LM Studio's 404
		return true
	}
	return len(body) > 0 && body[0] != '{' && !bytes.HasPrefix(body, []byte("data:"))
}
