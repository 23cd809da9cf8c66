package test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pawl/test/harness"
)

const (
	chat = "POST /v1/chat/completions"

	plainReply = `{"id": "chatcmpl-1",  "novel": 1.10, "choices": [{"message": {"role": "assistant", "content": "Yes."}, "finish_reason": "stop"}],
		"usage": {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 200}}}`

	firstChunk = ": waking\r\n\r\ndata: " + `{"id":"chatcmpl-1","choices":[{"index":0,"delta":{"content":"Yes, "}}],"usage":null}` + "\n\n"
	lastChunk  = `data: {"id":"chatcmpl-1","choices":[{"index":0,"delta":{"content":"you can."},"finish_reason":"stop"}]}` + "\n\n"
	usageChunk = `data: {"id":"chatcmpl-1","choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":100}}` + "\n\n"
	done       = "data: [DONE]\n\n"
)

// provider answers a call that the gateway has forwarded.
type provider func(w http.ResponseWriter, r *http.Request, sent harness.Response)

// gateway starts a server with the playbook support, whose model is a function.
func gateway(t *testing.T, file string, answer provider, options ...func(*harness.Pawl)) *harness.Pawl {
	t.Helper()
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer(w, r, harness.JSON(t, "the provider's request", string(body)))
	}))
	t.Cleanup(endpoint.Close)
	p := harness.Start(t, append(options, func(p *harness.Pawl) { p.Env["OPENAI_BASE_URL"] = endpoint.URL })...)
	push(p.Caller, file)
	return p
}

func replying(body string) provider {
	return func(w http.ResponseWriter, _ *http.Request, _ harness.Response) { reply(w, body) }
}

func reply(w http.ResponseWriter, body string) {
	if w.Header().Set("Content-Type", "text/event-stream; charset=utf-8"); strings.HasPrefix(body, "{") {
		w.Header().Set("Content-Type", "application/json")
	}
	_, _ = io.WriteString(w, body)
	_ = http.NewResponseController(w).Flush()
}

// aChat is a request for support, with some fields added or replaced.
func aChat(fields object) object {
	request := object{"model": "playbook/support", "messages": []object{{"role": "user", "content": "Can I return it?"}}, "metadata": object{"shop": "Acme"}}
	maps.Copy(request, fields)
	return request
}

func runOf(p *harness.Pawl, header http.Header) harness.Response {
	return p.Get("/v1/runs/" + header.Get("Pawl-Run-Id"))
}

// eventually waits for what no decision announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func onlyRun(t *testing.T, p *harness.Pawl) harness.Response {
	t.Helper()
	eventually(t, "a run", func() bool { return p.Get(support+"/runs").Number("items.#") > 0 })
	return p.Get("/v1/runs/" + p.Get(support+"/runs").Has(object{"items.#": 1}).Text("items.0.id"))
}

func TestTheGatewayAddsThePlaybookAndChangesNothingElse(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, func(w http.ResponseWriter, r *http.Request, sent harness.Response) {
		sent.Has(object{
			"model": "simulated", "temperature": 0, "max_tokens": 50, "top_p": 0.5, "user": "ada", "metadata": object{"trace": "t1"},
			"messages": []object{{"role": "system", "content": "You answer questions for Acme.\n\n\n# hours\n\nWe open at nine."}, {"role": "user", "content": "Hi", "novel": true}},
		})
		if !strings.Contains(sent.Body, `"novel":{"n": 12345678901234567890, "s": "\u00e9"}`) || sent.At("parallel_tool_calls") != nil {
			t.Errorf("the provider was sent %s", sent.Body)
		}
		if headers := fmt.Sprint(r.Header); r.Header.Get("Authorization") != "Bearer "+harness.ModelKey || strings.Contains(headers, "pawl_") {
			t.Errorf("the provider was sent the headers %s", headers)
		}
		w.Header().Set("Set-Cookie", "account=1")
		reply(w, plainReply)
	})
	p.Do("PUT /v1/context-files/hours", "We open at nine.").OK()
	p.Do("PUT /v1/skills/refunds", "---\ndescription: Refunds\n---\nAsk for the receipt.").OK()
	push(p.Caller, "---\ntemperature: 0\nmax_tokens: 50\nparallel_tool_calls: false\ncontext_files: [hours]\nskills: [refunds]\n---\n"+thin)

	bot := p.NewKey("runtime", "support")
	answer := bot.With("Api-Key", bot.Key).Do(chat, `{"model": "playbook/support", "messages": [ {"role": "user", "content": "Hi", "novel": true} ], "user": "ada",
		"temperature": 1, "top_p": 0.5, "metadata": {"shop": "Acme", "trace": "t1"}, "novel": {"n": 12345678901234567890, "s": "\u00e9"}}`).OK()
	if answer.Body != plainReply || answer.Header.Get("Pawl-Version") != "2" || answer.Header.Get("Set-Cookie") != "" {
		t.Errorf("got %v %s", answer.Header, answer.Body)
	}
	runOf(p, answer.Header).Has(object{
		"version": 2, "status": "succeeded", "input.#": 1, "input.0.content": "Hi", "output": "Yes.", "person": "ada", "vars": object{"shop": "Acme"},
		"context_files": []string{"hours"}, "tokens": object{"input": 1000, "cached": 200, "output": 100}, "cost_usd": 0.00021,
	})
	p.Get("/openapi.json").Holds("paths./v1/chat/completions.post.responses.200.headers.Pawl-Run-Id")
}

func TestTheCompletionsIDRatesTheLastRunThatHadIt(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, replying(plainReply))
	bot := p.NewKey("runtime")
	first, second := bot.Do(chat, aChat(nil)).OK(), bot.Do(chat, aChat(nil)).OK()
	p.NewKey("runtime", "billing").Do("PUT /v1/runs/chatcmpl-1/rating", object{"rating": "down"}).Refused(403, "out_of_scope")
	bot.Do("PUT /v1/runs/chatcmpl-1/rating", object{"rating": "up", "comment": "Quick"}).OK()

	p.Get("/v1/runs/chatcmpl-1").Has(object{"id": second.Header.Get("Pawl-Run-Id"), "rating": "up", "comment": "Quick"})
	if rating := runOf(p, first.Header).At("rating"); rating != nil {
		t.Errorf("the earlier run is rated %v", rating)
	}
	p.Get(support + "/win-rate").Has(object{"wins": 1, "total": 1})
}

func TestTheGatewayServesTheEnvironmentThatTheModelNames(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, replying(plainReply))
	push(p.Caller, thorough)
	p.Do("PUT "+support+"/environments/staging", object{"version": 1}).OK()
	for model, version := range map[string]int{"playbook/support": 2, "playbook/support@staging": 1, "support@staging": 1} {
		runOf(p, p.Do(chat, aChat(object{"model": model})).OK().Header).Has(object{"version": version})
	}
}

func TestEachEndingOfAStreamIsRecordedAsItWas(t *testing.T) {
	t.Parallel()
	const tools = `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"find","arguments":"{\"q\""}},{"index":1,"id":"b","function":{"name":"wait"}}]}}]}

data: {"choices":[{"delta":{"reasoning":{},"tool_calls":[{"index":0,"function":{"arguments":": 1}"}}]},"finish_reason":"tool_calls"}]}

`
	for name, test := range map[string]struct {
		stream string
		cut    bool
		want   object
	}{
		"usage":      {firstChunk + lastChunk + usageChunk + done, false, object{"status": "succeeded", "output": "Yes, you can.", "tokens": object{"input": 1000, "output": 100}, "cost_usd": 0.00021}},
		"no usage":   {firstChunk + lastChunk + done, false, object{"status": "succeeded", "tokens.estimated": true, "tokens.output": 4}},
		"no marker":  {firstChunk + lastChunk, false, object{"status": "succeeded", "completion_id": "chatcmpl-1"}},
		"cut short":  {firstChunk + `data: {"cho`, true, object{"status": "failed", "output": "Yes, ", "tokens.estimated": true}},
		"unfinished": {firstChunk, false, object{"status": "failed", "output": "Yes, ", "tokens.estimated": true}},
		"error":      {firstChunk + `data: {"error":{"message":"overloaded"}}` + "\n\n" + done, false, object{"status": "failed"}},
		"filtered":   {firstChunk + strings.Replace(lastChunk, "stop", "content_filter", 1) + done, false, object{"status": "blocked"}},
		"tool calls": {tools + done, false, object{"status": "succeeded", "tool_calls": []object{{"name": "find", "arguments": object{"q": 1}}, {"name": "wait"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := gateway(t, thin, func(w http.ResponseWriter, _ *http.Request, _ harness.Response) {
				if reply(w, test.stream); test.cut {
					panic(http.ErrAbortHandler)
				}
			})
			response := p.Open(chat, aChat(object{"stream": true}))
			defer response.Body.Close()
			if got, err := io.ReadAll(response.Body); string(got) != test.stream || (err != nil) != test.cut {
				t.Errorf("got %q and the error %v", got, err)
			}
			if run := runOf(p, response.Header).Has(test.want); run.Number("cost_usd") <= 0 {
				t.Errorf("the run has no cost: %s", run.Body)
			}
		})
	}
}

// stalling sends one chunk, and no more until the gateway hangs up.
func stalling(w http.ResponseWriter, r *http.Request, _ harness.Response) {
	reply(w, firstChunk)
	<-r.Context().Done()
}

func TestAChunkIsNotHeldBackAndAHangUpStopsTheStream(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, stalling)
	response := p.Open(chat, aChat(object{"stream": true}))
	if _, err := bufio.NewReader(response.Body).ReadString('}'); err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if run := onlyRun(t, p).Has(object{"status": "failed", "output": "Yes, ", "tokens.estimated": true}); run.Number("cost_usd") <= 0 {
		t.Errorf("the run has no cost: %s", run.Body)
	}
}

func TestAStreamThatOutlastsTheServerLeavesARun(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, stalling)
	response := p.Open(chat, aChat(object{"stream": true}))
	defer response.Body.Close()
	p.Restart()
	runOf(p, response.Header).Has(object{"status": "failed", "tokens.estimated": true})
}

func TestAPlainCallRunsOnAfterAHangUpToLearnItsCost(t *testing.T) {
	t.Parallel()
	ctx, hangUp := context.WithCancel(t.Context())
	gone := make(chan struct{})
	p := gateway(t, thin, func(w http.ResponseWriter, _ *http.Request, _ harness.Response) {
		hangUp()
		<-gone
		reply(w, plainReply)
	})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, p.Server.URL+"/v1/chat/completions",
		strings.NewReader(`{"model": "playbook/support", "messages": [], "metadata": {"shop": 7}}`))
	request.Header.Set("Authorization", "Bearer "+p.Key)
	if response, err := http.DefaultClient.Do(request); err == nil {
		_ = response.Body.Close()
		t.Errorf("the call was answered with %s", response.Status)
	}
	close(gone)
	onlyRun(t, p).Has(object{"output": "Yes.", "cost_usd": 0.00021, "vars.shop": 7})
}

func TestTheProvidersRefusalComesThroughWithoutItsKey(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	p := gateway(t, thin, func(w http.ResponseWriter, _ *http.Request, _ harness.Response) {
		calls.Add(1)
		w.Header().Set("Retry-After", "7")
		http.Error(w, "Slow down, "+harness.ModelKey, http.StatusTooManyRequests)
	})
	answer := p.Do(chat, aChat(object{"stream": true}))
	if answer.Status != 429 || answer.Body != "Slow down, [the provider's key]\n" || answer.Header.Get("Retry-After") != "7" || calls.Load() != 1 {
		t.Errorf("after %d calls, got %d %v %s", calls.Load(), answer.Status, answer.Header, answer.Body)
	}
	if run := runOf(p, answer.Header).Has(object{"status": "failed"}); run.At("cost_usd") != nil {
		t.Errorf("a refusal has a cost: %s", run.Body)
	}
}

func TestAProviderThatNeverAnswersLeavesAFailedRunWithAnEstimate(t *testing.T) {
	t.Parallel()
	p := gateway(t, "---\ntimeout: 1\n---\n"+thin, func(_ http.ResponseWriter, r *http.Request, _ harness.Response) { <-r.Context().Done() })
	answer := p.Do(chat, aChat(nil)).Has(object{"error.type": "server_error", "error.code": "model_timeout"})
	runOf(p, answer.Header).Has(object{"status": "failed", "tokens.estimated": true}).Holds("cost_usd")
}

func TestTheGatewayDoesWithoutAPlaybookSettingThatTheModelRefuses(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	p := gateway(t, "---\nmax_tokens: 50\n---\n"+thin, func(w http.ResponseWriter, _ *http.Request, sent harness.Response) {
		if calls.Add(1); sent.At("max_tokens") != nil {
			http.Error(w, `{"error": {"message": "Unsupported parameter: use max_completion_tokens"}}`, http.StatusBadRequest)
			return
		}
		sent.Has(object{"max_completion_tokens": 50})
		reply(w, plainReply)
	})
	p.Do(chat, aChat(nil)).OK()
	if p.Do(chat, aChat(nil)).OK(); calls.Load() != 3 {
		t.Errorf("two answers took %d calls", calls.Load())
	}
}

func TestAnUnpricedModelAnswersAndItsCostIsUnknown(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, replying(plainReply), func(p *harness.Pawl) { delete(p.Env, "PAWL_MODEL_PRICE") })
	if run := runOf(p, p.Do(chat, aChat(nil)).OK().Header).Has(object{"tokens.input": 1000}); run.At("cost_usd") != nil {
		t.Errorf("the run has a cost: %s", run.Body)
	}
}

func TestAnImageTooLargeForARunStillLeavesOne(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, replying(firstChunk+lastChunk+done))
	image := object{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + strings.Repeat("A", 5<<20)}}
	answer := p.Do(chat, aChat(object{"stream": true, "messages": []object{{"role": "user", "content": []object{image}}}})).OK()
	if run := runOf(p, answer.Header).Has(object{"input": "[too large to keep]", "output": "Yes, you can."}); run.Number("tokens.input") > 100 {
		t.Errorf("the image was counted as text: %s", run.Body)
	}
}

func TestPawlsOwnRefusalsHaveOpenAIsShapeAndCostNothing(t *testing.T) {
	t.Parallel()
	p := gateway(t, thin, func(http.ResponseWriter, *http.Request, harness.Response) { t.Error("the model was called") })
	p.Do("PUT /v1/playbooks/odd/file", "---\nmodel: absent\n---\nAnswer.").OK()
	viewer, scoped, rival := p.NewKey("viewer"), p.NewKey("runtime", "billing"), p.NewWorkspace("rival")
	p.Unchanged(func() {
		for _, test := range []struct {
			response harness.Response
			status   int
			code     string
			param    any
		}{
			{p.As("").Do(chat, aChat(nil)), 401, "key_required", nil},
			{viewer.Do(chat, aChat(nil)), 403, "forbidden", nil},
			{scoped.Do(chat, aChat(nil)), 403, "out_of_scope", nil},
			{rival.Do(chat, aChat(nil)), 404, "playbook_not_found", nil},
			{p.Do("GET /v1/chat/completions", nil), 405, "method_not_allowed", nil},
			{p.Do(chat, "{"), 400, "invalid_json", nil},
			{p.Do(chat+"?dry_run=true", aChat(nil)), 400, "invalid_field", "dry_run"},
			{p.Do(chat, aChat(object{"model": "gpt-4o"})), 400, "invalid_field", "model"},
			{p.Do(chat, aChat(object{"model": "support@moon"})), 404, "environment_not_found", nil},
			{p.Do(chat, aChat(object{"model": "playbook/odd"})), 409, "model_not_set", nil},
			{p.Do(chat, aChat(object{"messages": "Hi"})), 400, "invalid_field", "messages"},
			{p.Do(chat, aChat(object{"user": strings.Repeat("a", 257)})), 400, "invalid_field", "user"},
			{p.Do(chat, aChat(object{"metadata": nil})).Says("error.message", "{{shop}}"), 400, "missing_variables", "metadata"},
		} {
			if test.response.Has(object{"error.type": "invalid_request_error", "error.code": test.code, "error.param": test.param}); test.response.Status != test.status {
				t.Errorf("%s has the status %d, want %d", test.code, test.response.Status, test.status)
			}
		}
	})
}
