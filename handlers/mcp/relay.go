package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Relay serves the tools of the server at an endpoint on a pair of streams, until the input ends.
func Relay(ctx context.Context, endpoint, key string, in io.Reader, out io.Writer) error {
	connect := func(ctx context.Context) (*sdk.ClientSession, error) {
		transport := &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: bearer(key), CheckRedirect: stay}, DisableStandaloneSSE: true}
		return sdk.NewClient(identity, nil).Connect(ctx, transport, nil)
	}
	// Each call has a connection of its own, so that the relay outlives a restart of the server.
	forward := func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		upstream, err := connect(ctx)
		if err != nil {
			return nil, fmt.Errorf("reaching %s: %w", endpoint, err)
		}
		defer upstream.Close()
		return upstream.CallTool(ctx, &sdk.CallToolParams{Name: request.Params.Name, Arguments: request.Params.Arguments})
	}
	upstream, err := connect(ctx)
	if err != nil {
		return fmt.Errorf("reaching %s: %w", endpoint, err)
	}
	listed, err := upstream.ListTools(ctx, nil)
	if err = errors.Join(err, upstream.Close()); err != nil {
		return err
	}
	server := newServer()
	for _, tool := range listed.Tools {
		server.AddTool(tool, forward)
	}
	err = server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}, MaxLineLength: MaxMessage})
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return nil
	}
	return err
}

// bearer sends a key with every request.
type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

// stay follows no redirect, which would take the key along.
func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
