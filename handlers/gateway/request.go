package gateway

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/handlers"
	"pawl/llm"
)

// asSent lets through text that was cut in the middle of a character, and leaves what it copies as it was written.
var asSent = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// object is a JSON object whose values are not decoded, so fields that Pawl does not know come through unharmed.
type object map[string]jsontext.Value

// request is what the caller sent.
type request struct {
	fields, metadata object
	chat             handlers.Chat
	person           string
	stream           bool
}

func parse(body []byte) (*request, error) {
	r := new(request)
	if json.Unmarshal(body, &r.fields, asSent) != nil {
		return nil, domain.Invalid.Errorf("invalid_json", "the body must be a JSON object that names each field once")
	}
	var model string
	if err := cmp.Or(
		r.fields.read("model", "a string", &model), r.fields.read("user", "a string", &r.person),
		r.fields.read("metadata", "an object", &r.metadata), r.fields.read("stream", "true or false", &r.stream),
	); err != nil {
		return nil, err
	}
	name, prefixed := strings.CutPrefix(model, "playbook/")
	var placed bool
	if r.chat.Name, r.chat.Environment, placed = strings.Cut(name, "@"); !prefixed && !placed || r.chat.Name == "" {
		return nil, domain.BadField("model", "must be playbook/NAME or playbook/NAME@environment: the playbook chooses the model")
	}
	if r.fields["messages"].Kind() != '[' {
		return nil, domain.BadField("messages", "is required, as an array")
	}
	r.chat.Values = make(map[string]string, len(r.metadata))
	for name, value := range r.metadata {
		switch value.Kind() {
		case '"':
			text, _ := jsontext.AppendUnquote(nil, value) // it only objects to a character that was cut
			r.chat.Values[name] = string(text)
		case '0', 't', 'f':
			r.chat.Values[name] = string(value)
		}
	}
	return r, run.CheckLabel("user", r.person)
}

func (o object) read(name, inWords string, into any) error {
	if value, given := o[name]; given && json.Unmarshal(value, into, asSent) != nil {
		return domain.BadField(name, "must be %s", inWords)
	}
	return nil
}

func (o object) set(name string, value any) {
	o[name], _ = json.Marshal(value, asSent) // nothing here can fail to be encoded
}

// encode joins the values as text, since they were all checked when they were read.
func (o object) encode() []byte {
	size := 2
	for name, value := range o {
		size += len(name) + len(value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for i, name := range slices.Sorted(maps.Keys(o)) {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name) // as in parse
		out = append(append(out, ':'), o[name]...)
	}
	return append(out, '}')
}

// forward is the request for the provider. The playbook's settings outrank the caller's, since they are what was tested.
func (r *request) forward(plan *handlers.ChatPlan, settings llm.Settings) []byte {
	fields := maps.Clone(r.fields)
	fields.set("model", plan.Profile.Model)
	fields["messages"] = prepend(plan.System, fields["messages"])
	if len(plan.Variables) > 0 {
		rest := maps.Clone(r.metadata)
		maps.DeleteFunc(rest, func(name string, _ jsontext.Value) bool { return slices.Contains(plan.Variables, name) })
		if fields["metadata"] = rest.encode(); len(rest) == 0 {
			delete(fields, "metadata")
		}
	}
	if settings.Temperature != nil {
		fields.set("temperature", settings.Temperature)
	}
	if settings.TopP != nil {
		fields.set("top_p", settings.TopP)
	}
	if plan.MaxTokens > 0 {
		limit := "max_tokens"
		if delete(fields, limit); settings.MaxCompletionTokens > 0 || fields["max_completion_tokens"] != nil {
			limit = "max_completion_tokens"
		}
		fields.set(limit, plan.MaxTokens)
	}
	if plan.ParallelToolCalls != nil && fields["tools"].Kind() == '[' { // OpenAI refuses it without tools
		fields.set("parallel_tool_calls", plan.ParallelToolCalls)
	}
	return fields.encode()
}

// prepend puts a system message before an array of others, in one allocation since it is most of the request.
func prepend(system string, messages jsontext.Value) jsontext.Value {
	out := append(make([]byte, 0, len(system)*9/8+len(messages)+32), `[{"role":"system","content":`...)
	out, _ = jsontext.AppendQuote(out, system) // as in parse
	out = append(out, '}')
	rest := bytes.TrimSpace(messages[1:])
	if rest[0] != ']' {
		out = append(out, ',')
	}
	return append(out, rest...)
}

// textSize is about how many bytes of the request the model reads. An inline image is not billed by its length.
func (r *request) textSize() (size int) {
	for _, field := range []string{"messages", "tools"} {
		dec := jsontext.NewDecoder(bytes.NewBuffer(r.fields[field]), asSent)
		for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
			if text := token.String(); !strings.HasPrefix(text, "data:") {
				size += len(text)
			}
		}
	}
	return size
}
