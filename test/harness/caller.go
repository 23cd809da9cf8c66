package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"pawl/handlers"
	"pawl/handlers/api"
)

// Object is a JSON object.
type Object = map[string]any

// Caller makes requests with one key.
type Caller struct {
	Key string

	t      testing.TB
	pawl   *Pawl
	header http.Header
}

// As returns a caller with another key, or with none.
func (c Caller) As(key string) Caller {
	c.Key = key
	return c
}

// In returns a caller that reports its failures to a subtest.
func (c Caller) In(t testing.TB) Caller {
	c.t = t
	return c
}

// With returns a caller that also sends a header.
func (c Caller) With(name, value string) Caller {
	header := http.Header{}
	maps.Copy(header, c.header)
	header.Set(name, value)
	c.header = header
	return c
}

// NewKey issues a key, limited to some playbooks if any are named, and returns its holder.
func (c Caller) NewKey(role string, playbooks ...string) Caller {
	c.t.Helper()
	return c.As(c.Do("POST /v1/keys", Object{"name": role, "role": role, "playbooks": playbooks}).OK().Text("key"))
}

// NewWorkspace creates a workspace, and returns its admin.
func (c Caller) NewWorkspace(name string) Caller {
	c.t.Helper()
	return c.As(c.Do("POST /v1/workspaces", Object{"name": name}).OK().Text("key"))
}

// Client is the caller as the CLI would connect.
func (c Caller) Client() api.Client { return api.Client{URL: c.pawl.Server.URL, Key: c.Key} }

// Call runs an operation through the typed client, and fails the test if it is refused.
func Call[In, Out any](c Caller, op *handlers.Operation[In, Out], in In) Out {
	c.t.Helper()
	out, err := api.Call(c.t.Context(), c.Client(), op, in)
	if err != nil {
		c.t.Fatalf("%s: %v", op.Name, err)
	}
	return out
}

// Open sends a request such as "PUT /v1/budget", and leaves the response's body
// to be read. A string or a reader is sent as it is, and any other body as JSON.
func (c Caller) Open(route string, body any) *http.Response {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.pawl.Server.URL+path, c.reader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	if maps.Copy(request.Header, c.header); c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := c.pawl.client.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	return response
}

func (c Caller) reader(body any) io.Reader {
	switch body := body.(type) {
	case nil:
		return nil
	case string:
		return strings.NewReader(body)
	case io.Reader:
		return body
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		c.t.Fatal(err)
	}
	return bytes.NewReader(encoded)
}

// Do is Open for a response that is read whole.
func (c Caller) Do(route string, body any) Response {
	c.t.Helper()
	response := c.Open(route, body)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(content), t: c.t, route: route}
}

// Get reads a path, and fails the test if that is refused.
func (c Caller) Get(path string) Response {
	c.t.Helper()
	return c.Do("GET "+path, nil).OK()
}
