package llm

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
)

// quirks is a set of request fields that an endpoint does not accept.
type quirks uint32

const (
	noMaxTokens quirks = 1 << iota // it wants max_completion_tokens instead
	noTemperature
	noTopP
	noSchema
)

func (q quirks) has(quirk quirks) bool { return q&quirk != 0 }

// Providers agree on neither the shape nor the codes of an error, so its text is searched.
// Some quote the request back, so each phrase is one that a prompt is unlikely to hold.
var (
	saysNoQuota      = regexp.MustCompile(`insufficient_quota|billing_hard_limit|billing_not_active|credit balance is too low`)
	saysBadKey       = regexp.MustCompile(`invalid_api_key|api_key_invalid|incorrect api key provided`)
	saysUnknownModel = regexp.MustCompile(`model_not_found|deploymentnotfound|unknown_model|not a valid model id|invalid model (id|name)`)
	saysNoSuchModel  = regexp.MustCompile(`\bmodel .{0,200}(not found|does not exist)|no endpoints found for|not a chat model`)
	saysNoProvider   = regexp.MustCompile(`no endpoints found`)
	saysTooLong      = regexp.MustCompile(`context[ _](length|size|window)|maximum model length|prompt is too long`)
	saysFiltered     = regexp.MustCompile(`content_filter|content_policy|flagged`)
	saysUnsupported  = regexp.MustCompile(`unsupported|not support|deprecated`)
	saysSchema       = regexp.MustCompile(`response_format|json_schema`)
	namesField       = regexp.MustCompile(`\b(max_tokens|max_completion_tokens|temperature|top_p|parallel_tool_calls|tools)\b`)
)

// refused explains an error status, which is never billed.
func (c call) refused(status int, body []byte) result {
	const searched = 4 << 10
	text := bytes.ToLower(body[:min(len(body), searched)])
	err := c.diagnose(status, text)
	// Some servers answer a response format that they don't know with a 500.
	if err.Code == CodeRefused || status >= 500 && saysSchema.Match(text) {
		return result{err: err, learned: c.suspect(text)}
	}
	return result{err: err}
}

func (c call) diagnose(status int, text []byte) *Error {
	switch {
	case status == http.StatusPaymentRequired || saysNoQuota.Match(text):
		return c.fatalf(CodeQuota, "the account's quota or credit is used up; add more with the provider")
	case status == http.StatusTooManyRequests:
		return c.errorf(CodeUnavailable, "the endpoint is limiting the rate of calls; try later, or lower the profile's concurrency")
	case status == http.StatusUnauthorized || saysBadKey.Match(text):
		return c.badKey()
	case saysUnknownModel.Match(text), status == http.StatusNotFound && saysNoSuchModel.Match(text):
		return c.unknownModel()
	case status == http.StatusRequestEntityTooLarge || saysTooLong.Match(text):
		return c.errorf(CodeTooLong, "the prompt and a reply of %d tokens do not fit the model's context; shorten the input or lower the reply limit", c.maxTokens())
	case c.Inputs != nil && slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, status):
		return c.badEndpoint("there are no embeddings at the base URL (HTTP %d)", status)
	case status >= 500 || status == http.StatusRequestTimeout:
		return c.unavailable("the endpoint is failing with HTTP %d", status)
	case status < 400:
		return c.badEndpoint("the endpoint redirects, and a key is never sent on")
	case saysFiltered.Match(text):
		return c.filtered()
	case status == http.StatusForbidden:
		return c.badKey()
	case status == http.StatusNotFound && !saysNoProvider.Match(text), status == http.StatusMethodNotAllowed:
		return c.badEndpoint("there are no chat completions at the base URL (HTTP %d)", status)
	}
	if field := namesField.Find(text); field != nil {
		return c.errorf(CodeRefused, "the endpoint refused the request with HTTP %d; check the %s setting", status, field)
	}
	return c.errorf(CodeRefused, "the endpoint refused the request with HTTP %d; see its logs", status)
}

// suspect returns a field to do without on the next try. It is always one
// that was sent, so a call runs out of suspects.
func (c call) suspect(text []byte) quirks {
	unsupported := func(field string) bool {
		return saysUnsupported.Match(text) && bytes.Contains(text, []byte(field))
	}
	switch sampling := c.sampling(); {
	case !c.quirks.has(noMaxTokens) && unsupported("max_completion_tokens"):
		return noMaxTokens
	case sampling.Temperature != nil && unsupported("temperature"):
		return noTemperature
	case sampling.TopP != nil && unsupported("top_p"):
		return noTopP
	case c.shape != nil && !c.quirks.has(noSchema):
		return noSchema // refused in too many wordings to list, and free to rule out
	}
	return 0
}
