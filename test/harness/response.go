package harness

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Response is an answer, with checks that can be chained. A path into its JSON
// has dots between names and indexes, and # for a list's length: "versions.0.state", "items.#".
type Response struct {
	Status int
	Header http.Header
	Body   string

	t     testing.TB
	route string
}

// JSON gives any JSON text the checks of a response.
func JSON(t testing.TB, name, text string) Response { return Response{Body: text, t: t, route: name} }

// OK stops the test unless the request succeeded.
func (r Response) OK() Response {
	r.t.Helper()
	if r.Status/100 != 2 {
		r.t.Fatalf("%s: status %d: %.1000s", r.route, r.Status, r.Body)
	}
	return r
}

// Refused fails the test unless this is a whole RFC 9457 problem with that status and code.
func (r Response) Refused(status int, code string) Response {
	r.t.Helper()
	if r.Status != status || r.Header.Get("Content-Type") != "application/problem+json" {
		r.t.Errorf("%s: got %d %s, want the problem %d %s: %.1000s", r.route, r.Status, r.Header.Get("Content-Type"), status, code, r.Body)
		return r
	}
	return r.Has(Object{"status": status, "code": code}).Holds("type", "title", "detail")
}

// Has fails the test unless each path leads to its value.
func (r Response) Has(want Object) Response {
	r.t.Helper()
	for path, value := range want {
		encoded, _ := json.Marshal(value)
		if got, found := r.find(path); !found || !cmp.Equal(got, decode(string(encoded))) {
			r.t.Errorf("%s: %s is %v, want %s, in %.3000s", r.route, path, got, encoded, r.Body)
		}
	}
	return r
}

// Holds fails the test unless each path leads somewhere, if only to null.
func (r Response) Holds(paths ...string) Response {
	r.t.Helper()
	for _, path := range paths {
		if _, found := r.find(path); !found {
			r.t.Errorf("%s: there is no %s in %.3000s", r.route, path, r.Body)
		}
	}
	return r
}

// Says fails the test unless the text at a path contains a phrase.
func (r Response) Says(path, phrase string) Response {
	r.t.Helper()
	if text := r.Text(path); !strings.Contains(text, phrase) {
		r.t.Errorf("%s: %s is %q, which does not say %q", r.route, path, text, phrase)
	}
	return r
}

// At returns the value at a path, or nil.
func (r Response) At(path string) any {
	value, _ := r.find(path)
	return value
}

// Text returns the string at a path, or "".
func (r Response) Text(path string) string {
	text, _ := r.At(path).(string)
	return text
}

// Number returns the number at a path, or 0.
func (r Response) Number(path string) float64 {
	number, _ := r.At(path).(float64)
	return number
}

func (r Response) find(path string) (value any, found bool) {
	value = decode(r.Body)
	for step := range strings.SplitSeq(path, ".") {
		list, isList := value.([]any)
		switch i, err := strconv.Atoi(step); {
		case isList && step == "#":
			value = float64(len(list))
		case isList && err == nil && i < len(list):
			value = list[i]
		default:
			object, _ := value.(Object)
			if value, found = object[step]; !found {
				return nil, false
			}
		}
	}
	return value, true
}

// decode gives nil for a text that is not JSON, so that no path leads into it.
func decode(text string) (value any) {
	_ = json.Unmarshal([]byte(text), &value)
	return value
}
