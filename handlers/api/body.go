package api

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"pawl/domain"
	"pawl/handlers"
)

// maxDepth is how deeply JSON may nest.
const maxDepth = 64

var errTooDeep = domain.TooLarge.Errorf("too_deep", "the JSON is nested more than %d deep", maxDepth)

// A client may cut text in the middle of a character, and that must not lose a run.
var lenientText = jsontext.AllowInvalidUTF8(true)

var decoding = json.JoinOptions(json.RejectUnknownMembers(true), lenientText)

// readBody reads a body, as it is into a *[]byte and otherwise as JSON. An optional one that is left out leaves the zero value.
func readBody(w http.ResponseWriter, r *http.Request, spec *handlers.Spec, into any) error {
	body, err := readAll(w, r, spec)
	if raw, ok := into.(*[]byte); ok || err != nil {
		if ok {
			*raw = body
		}
		return err
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	switch text := bytes.TrimSpace(body); {
	case len(text) == 0 || string(text) == "null":
		if spec.BodyOptional {
			return nil
		}
		return domain.Invalid.Errorf(codeBadJSON, "the body is empty, and this route needs one in JSON")
	case tooDeep(body):
		return errTooDeep
	}
	return explain(json.Unmarshal(body, into, decoding), body)
}

// readAll refuses a body that is past its limit as soon as that is known, which is mostly before any is read.
func readAll(w http.ResponseWriter, r *http.Request, spec *handlers.Spec) ([]byte, error) {
	limit, start := spec.MaxBody, []byte(nil)
	if spec.MaxItem > 0 && r.ContentLength > spec.MaxItem && r.ContentLength <= limit {
		if start, _ = io.ReadAll(io.LimitReader(r.Body, 64)); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
			limit = spec.MaxItem
		}
	}
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	body := bytes.NewBuffer(append(make([]byte, 0, max(0, r.ContentLength)+bytes.MinRead), start...))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge(limit)
	} else if err != nil {
		return nil, domain.Invalid.Errorf("incomplete_body", "the body did not arrive whole")
	}
	return body.Bytes(), nil
}

func tooLarge(limit int64) error {
	return domain.TooLarge.Errorf("too_large", "the body is too large: the limit here is %d MB", limit>>20)
}

func tooDeep(body []byte) bool {
	if bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) <= maxDepth {
		return false
	}
	for dec := jsontext.NewDecoder(bytes.NewBuffer(body), lenientText, jsontext.AllowDuplicateNames(true)); dec.StackDepth() <= maxDepth; {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// explain names the field or the line at which decoding failed.
func explain(err error, body []byte) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(body[:min(int(syntax.ByteOffset), len(body))], []byte("\n"))
		return domain.Invalid.Errorf(codeBadJSON, "the body is not valid JSON: %v", syntax.Err).OnLine(line)
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return domain.Invalid.Errorf(codeBadJSON, "the body is not valid JSON")
	}
	field := strings.ReplaceAll(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "/", ".")
	switch refusal := domain.Refusal(err); {
	case refusal != nil:
		return refusal.OnField(cmp.Or(field, refusal.Field))
	case errors.Is(err, json.ErrUnknownName):
		return domain.Invalid.Errorf("unknown_field", "there is no field %.100q", field).OnField(field)
	case field == "":
		return domain.Invalid.Errorf(codeBadJSON, "the body must be %s", inWords(wrong.GoType))
	}
	return domain.BadField(field, "must be %s", inWords(wrong.GoType))
}

func inWords(t reflect.Type) string {
	switch {
	case t == nil:
		return "of another type"
	case t == reflect.TypeFor[time.Time]():
		return "a time in RFC 3339, such as 2027-01-31T09:00:00Z"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}
