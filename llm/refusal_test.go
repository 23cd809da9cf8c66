package llm

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"pawl/domain/model"
)

func TestRefusalsAreNamedFreeAndNotRetried(t *testing.T) {
	for name, test := range map[string]struct {
		status       int
		body         string
		code, advice string
	}{
		"OpenAI key":         {401, `{"error":{"message":"Incorrect API key provided: sk-secret","code":"invalid_api_key"}}`, CodeKeyRefused, "TEST_KEY"},
		"forbidden":          {403, `secret`, CodeKeyRefused, "TEST_KEY"},
		"key within a 200":   {200, `{"error":{"code":401,"message":"secret"}}`, CodeKeyRefused, "TEST_KEY"},
		"OpenAI quota":       {429, `{"error":{"message":"secret","type":"insufficient_quota"}}`, CodeQuota, "quota"},
		"OpenRouter credit":  {402, `{"error":{"code":402,"message":"Insufficient credits"}}`, CodeQuota, "credit"},
		"OpenAI model":       {403, `{"error":{"message":"secret","code":"model_not_found"}}`, CodeUnknownModel, `"small"`},
		"Azure model":        {404, `{"error":{"code":"DeploymentNotFound","message":"secret"}}`, CodeUnknownModel, "PAWL_MODEL"},
		"vLLM model":         {404, `{"object":"error","message":"The model small does not exist."}`, CodeUnknownModel, "PAWL_MODEL"},
		"Ollama model":       {404, `{"error":{"message":"model \"small\" not found, try pulling it first"}}`, CodeUnknownModel, "PAWL_MODEL"},
		"OpenRouter model":   {400, `{"error":{"message":"small is not a valid model ID","code":400}}`, CodeUnknownModel, "PAWL_MODEL"},
		"wrong path":         {404, `404 page not found`, CodeBadEndpoint, "/v1"},
		"page naming a path": {404, `<p>The URL /model/chat/completions was not found</p>`, CodeBadEndpoint, "/v1"},
		"wrong method":       {405, ``, CodeBadEndpoint, "OPENAI_BASE_URL"},
		"web page":           {200, `<!doctype html>secret`, CodeBadEndpoint, "OPENAI_BASE_URL"},
		"OpenAI context":     {400, `{"error":{"message":"secret","code":"context_length_exceeded"}}`, CodeTooLong, "shorten"},
		"llama.cpp context":  {400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`, CodeTooLong, "shorten"},
		"vLLM context":       {400, `{"message":"'max_completion_tokens' is too large. This model's maximum context length is 8192"}`, CodeTooLong, "shorten"},
		"Azure filter":       {400, `{"error":{"message":"secret","code":"content_filter"}}`, CodeFiltered, "filter"},
		"OpenRouter filter":  {403, `{"error":{"code":403,"message":"Your input was flagged: secret"}}`, CodeFiltered, "filter"},
		"OpenRouter tools":   {404, `{"error":{"code":404,"message":"No endpoints found that support tool use"}}`, CodeRefused, "HTTP 404"},
		"value out of range": {400, `{"error":{"message":"temperature must be at most 1"}}`, CodeRefused, "temperature"},
		"prompt quoted back": {422, `{"detail":[{"input":"My secret model does not exist"}]}`, CodeRefused, "HTTP 422"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, responds(test.status, test.body))
			request := question
			request.Temperature = new(1.5)
			reply, err := r.chat(request)
			wantError(t, err, test.code, test.advice)
			wantBill(t, reply.Bill, model.Bill{})
			r.wantTries(t, 1)
		})
	}
}

const refusesMaxTokens = `{"error":{"message":"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}}`

func TestAReasoningModelIsLearnedOnce(t *testing.T) {
	r := newRig(t,
		responds(http.StatusBadRequest, refusesMaxTokens),
		responds(http.StatusBadRequest, `{"error":{"message":"Unsupported value: 'temperature' does not support 0 with this model."}}`),
		responds(http.StatusBadRequest, `{"error":{"message":"Unsupported parameter: 'top_p'"}}`),
		says("hello"))
	request := question
	request.Temperature, request.TopP = new(0.0), new(0.5)
	wantBill(t, r.mustChat(t, request).Bill, usualBill)
	r.mustChat(t, request)
	r.profile.Model = "another"
	r.mustChat(t, request)

	r.wantSent(t, `"max_tokens":4096`, true, false, false, false, false, true)
	r.wantSent(t, `"max_completion_tokens":4096`, false, true, true, true, true, false)
	r.wantSent(t, `"temperature"`, true, true, false, false, false, true)
	r.wantSent(t, `"top_p"`, true, true, true, false, false, true)
}

func TestAWellKnownReasoningModelNeedsNoRefusal(t *testing.T) {
	r := newRig(t, says("hello"))
	r.profile.Model = "o3-mini"
	r.mustChat(t, question)
	r.wantSent(t, `"max_completion_tokens":4096`, true)
}

func TestAGuessThatDidNotHelpIsForgotten(t *testing.T) {
	refuses := responds(http.StatusBadRequest, refusesMaxTokens)
	r := newRig(t, refuses, refuses, says("hello"))
	_, err := r.chat(question)
	wantError(t, err, CodeRefused, "max_tokens")
	r.mustChat(t, question)
	r.wantSent(t, `"max_tokens"`, true, false, true)
}

// canned is an endpoint that needs no network.
type canned struct {
	status int
	body   []byte
}

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: c.status, Body: io.NopCloser(bytes.NewReader(c.body))}, nil
}

func FuzzResponse(f *testing.F) {
	f.Add(uint16(200), []byte(refusesMaxTokens))
	f.Add(uint16(0), []byte(`{"error":{"code":429},"usage":{"prompt_tokens":1}}`))
	f.Add(uint16(0), []byte(`{"choices":[{"message":{"tool_calls":[{"function":{"arguments":"{"}}]}}],"usage":{"prompt_tokens":-1}}`))
	f.Fuzz(func(t *testing.T, status uint16, body []byte) {
		c := call{Request: question, profile: model.Profile{BaseURL: "http://127.0.0.1", Model: "small", Price: &testPrice}}
		got := c.try(t.Context(), canned{200 + int(status%400), body})
		repeated := got.learned != 0 || got.err != nil && got.err.Code == CodeUnavailable
		if bill := got.reply.Bill; bill.Cost < 0 || repeated && bill != (model.Bill{}) || got.err == nil && bill.Calls != 1 {
			t.Errorf("%+v", got)
		}
	})
}
