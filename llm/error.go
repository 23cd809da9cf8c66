package llm

import (
	"cmp"
	"fmt"

	"pawl/domain/model"
)

// Codes of the errors that are Fatal.
const (
	CodeUnpriced     = "model_unpriced"
	CodeKeyMissing   = "model_key_missing"
	CodeKeyRefused   = "model_key_refused"
	CodeQuota        = "model_quota_exhausted"
	CodeUnknownModel = "model_unknown"
	CodeBadEndpoint  = "model_endpoint_invalid"
)

// Codes of the errors that end only one call.
const (
	CodeUnavailable = "model_unavailable"
	CodeTimeout     = "model_timeout"
	CodeInterrupted = "model_interrupted"
	CodeNoAnswer    = "model_no_answer"
	CodeRefused     = "request_refused"
	CodeTooLong     = "context_too_long"
	CodeFiltered    = "content_filtered"
	CodeCutOff      = "reply_cut_off"
	CodeInvalid     = "reply_invalid"
)

// Error is a failed call. Its message may be kept for ever, so it never
// holds the key, the prompt, the reply or the provider's own words.
type Error struct {
	Code, Message string
	Fatal         bool // no later call on this profile can work either
}

func (e *Error) Error() string { return e.Message }

func (c call) errorf(code, format string, args ...any) *Error {
	name := cmp.Or(c.profile.Name, model.Default)
	return &Error{Code: code, Message: fmt.Sprintf("model profile %q: %s", name, fmt.Sprintf(format, args...))}
}

func (c call) fatalf(code, format string, args ...any) *Error {
	err := c.errorf(code, format, args...)
	err.Fatal = true
	return err
}

// setting names a part of the profile as its owner sets it.
func (c call) setting(variable, field string) string {
	if cmp.Or(c.profile.Name, model.Default) == model.Default {
		return variable
	}
	return "the profile's " + field
}

func (c call) unpriced() *Error {
	return c.fatalf(CodeUnpriced, "no price is set; give dollars per million input and output tokens, as %s, or 0,0 for a local model",
		c.setting("PAWL_MODEL_PRICE=0.15,0.60", `price {"input": 0.15, "output": 0.60}`))
}

func (c call) badKey() *Error {
	switch variable := c.profile.KeyVariable; {
	case variable == "":
		return c.fatalf(CodeKeyMissing, "the endpoint needs a key; name the variable that holds it in the profile's key_variable")
	case c.key == "":
		return c.fatalf(CodeKeyMissing, "the endpoint needs a key; set %s in the server's environment", variable)
	default:
		return c.fatalf(CodeKeyRefused, "the key in %s was refused; set it to a key that may use this model", variable)
	}
}

func (c call) sort() string {
	if c.Inputs != nil {
		return "embedding"
	}
	return "chat"
}

func (c call) unknownModel() *Error {
	return c.fatalf(CodeUnknownModel, "the endpoint offers no %s model %q; check %s", c.sort(), c.profile.Model, c.setting("PAWL_MODEL", "model"))
}

func (c call) badEndpoint(format string, args ...any) *Error {
	return c.fatalf(CodeBadEndpoint, "%s; check %s, which usually ends in /v1",
		fmt.Sprintf(format, args...), c.setting("OPENAI_BASE_URL", "base_url"))
}

func (c call) unavailable(format string, args ...any) *Error {
	return c.errorf(CodeUnavailable, "%s; try later, or check %s",
		fmt.Sprintf(format, args...), c.setting("OPENAI_BASE_URL", "base_url"))
}

func (c call) filtered() *Error {
	return c.errorf(CodeFiltered, "the provider's content filter stopped the call")
}
