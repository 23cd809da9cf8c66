// Package llm calls chat and embedding models over the OpenAI protocol, and says what each call cost.
//
// A call that may have been billed is never repeated. One that surely was not
// is retried for as long as the trouble looks likely to pass.
package llm

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"pawl/domain/model"
)

const defaultTimeout = 10 * time.Minute

// Client calls models. It is safe for concurrent use, and a program needs only one.
type Client struct {
	// Wait passes the time between tries. A test may replace it before the first call.
	Wait func(context.Context, time.Duration) error

	getenv    func(string) string
	transport http.RoundTripper

	mu        sync.Mutex
	endpoints map[endpointKey]*endpoint
}

// endpoint is what the calls on one profile share.
type endpoint struct {
	lanes  chan struct{}
	quirks atomic.Uint32
}

// endpointKey holds the settings whose change makes an endpoint start afresh.
type endpointKey struct {
	name, baseURL, model string
	lanes                int
}

// New returns a client that reads each profile's key through getenv, at every call.
func New(getenv func(string) string) *Client {
	// Over HTTP/1, net/http resends a POST only if none of it was written.
	// Over HTTP/2 it also does so after some stream errors, which could bill twice.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &Client{
		Wait:      sleep,
		getenv:    getenv,
		endpoints: map[endpointKey]*endpoint{},
		// A bare transport follows no redirects, so a key goes only where its profile says.
		transport: &http.Transport{
			Protocols:           &protocols,
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 1000,
			WriteBufferSize:     16 << 10, // most prompts then leave in one write
			// vLLM and llama.cpp hang up after five idle seconds, and a call sent
			// just then could not be told from one that was cut off.
			IdleConnTimeout: 4 * time.Second,
		},
	}
}

// Chat makes one call. The reply's Bill is valid even with an error.
// The error is an *Error, or ctx's own if ctx ended first.
func (c *Client) Chat(ctx context.Context, p model.Profile, r Request) (Reply, error) {
	return c.complete(ctx, call{Request: r, profile: p})
}

// call is a request with all that is needed to send it.
type call struct {
	Request
	profile model.Profile
	shape   *shape // what the reply must look like, or nil for free text
	key     string
	quirks  quirks
}

func (c *Client) complete(ctx context.Context, call call) (Reply, error) {
	if call.profile.Price == nil {
		return Reply{}, call.unpriced()
	}
	// An empty key is still tried, because local servers need none.
	call.key = strings.TrimSpace(c.getenv(call.profile.KeyVariable))
	if strings.ContainsFunc(call.key, unicode.IsControl) {
		return Reply{}, call.badKey()
	}

	endpoint := c.endpoint(call.profile)
	select {
	case endpoint.lanes <- struct{}{}:
		defer func() { <-endpoint.lanes }()
	case <-ctx.Done():
		return Reply{}, ctx.Err()
	}

	timed, cancel := context.WithTimeout(ctx, call.timeout())
	defer cancel()
	reply, err := c.persist(timed, call, endpoint)
	if err != nil {
		return reply, cmp.Or(ctx.Err(), err)
	}
	return reply, nil
}

// persist tries until the call has an outcome. It keeps its lane while it
// waits, so an endpoint in trouble sees fewer calls rather than more.
func (c *Client) persist(ctx context.Context, call call, endpoint *endpoint) (Reply, error) {
	call.quirks = quirks(endpoint.quirks.Load())
	var backoff backoff
	for {
		result := call.try(ctx, c.transport)
		switch {
		case result.learned != 0:
			call.quirks |= result.learned
		case result.err == nil:
			// A quirk is only a guess until a call that allows for it succeeds.
			endpoint.quirks.Or(uint32(call.quirks))
			return result.reply, nil
		case result.err.Code != CodeUnavailable:
			return result.reply, result.err
		default:
			pause, ok := backoff.next(result.took, result.retryAfter)
			if !ok || c.Wait(ctx, pause) != nil {
				return Reply{}, result.err
			}
		}
	}
}

func (c *Client) endpoint(p model.Profile) *endpoint {
	key := endpointKey{p.Name, p.BaseURL, p.Model, p.Lanes()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoints[key] == nil {
		c.endpoints[key] = &endpoint{lanes: make(chan struct{}, p.Lanes())}
	}
	return c.endpoints[key]
}
