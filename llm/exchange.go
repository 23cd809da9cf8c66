package llm

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
)

const maxResponseBytes = 16 << 20

// stage is how far an exchange got, which decides whether it may have been billed.
type stage int

const (
	unsent     stage = iota // the request could not be made
	connecting              // nothing has left this process
	sent                    // the endpoint may have the request
	answered                // the status is known, and for a success the whole body too
)

// exchange carries one request for go-openai. It adds what the library drops
// from the request, and keeps what the library loses of the response.
type exchange struct {
	transport http.RoundTripper
	sampling  sampling

	stage  stage
	status int
	header http.Header
	body   []byte
}

// Do implements openai.HTTPDoer.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	body, err := x.addSampling(request.Body)
	if err != nil {
		return nil, err
	}
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { x.stage = connecting },
		GotConn: func(httptrace.GotConnInfo) { x.stage = sent },
	})
	amended, err := http.NewRequestWithContext(ctx, request.Method, request.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	amended.Header = request.Header

	response, err := x.transport.RoundTrip(amended)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	x.status, x.header = response.StatusCode, response.Header
	x.body, err = io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err != nil && x.succeeded() {
		return nil, err
	}
	x.stage = answered
	return &http.Response{StatusCode: x.status, Header: x.header, Body: io.NopCloser(bytes.NewReader(x.body))}, nil
}

func (x *exchange) succeeded() bool { return x.status/100 == 2 }

// addSampling joins two JSON objects as text, which spares decoding the whole prompt.
func (x *exchange) addSampling(request io.Reader) ([]byte, error) {
	body, err := io.ReadAll(request)
	if err != nil || x.sampling == (sampling{}) {
		return body, err
	}
	fields, err := json.Marshal(x.sampling)
	if err != nil {
		return nil, err
	}
	return slices.Concat(fields[:len(fields)-1], []byte(","), body[1:]), nil
}
