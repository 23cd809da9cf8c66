package calls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/domain/change"
	"pawl/domain/model"
	"pawl/domain/variant"
	"pawl/llm"
)

const mcpTimeout = time.Minute

// connect opens a session with each MCP server, and lists the tools that the playbook allows.
func connect(ctx context.Context, servers []model.Endpoint, bindings []variant.MCPServer, getenv func(string) string) (tools []tool, disconnect func(), err error) {
	var sessions []*mcp.ClientSession
	disconnect = func() {
		for _, session := range sessions {
			_ = session.Close() // nothing depends on a polite goodbye
		}
	}
	ctx, cancel := context.WithTimeout(ctx, mcpTimeout)
	defer cancel()
	for i, server := range servers {
		transport := &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: httpClient(getenv(server.KeyVariable)), DisableStandaloneSSE: true}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "pawl", Version: "1"}, nil).Connect(ctx, transport, nil)
		if err != nil {
			return nil, disconnect, unreachable(server)
		}
		sessions = append(sessions, session)
		allowed := bindings[i].Tools
		missing := slices.Clone(allowed)
		for offered, err := range session.Tools(ctx, nil) {
			if err != nil {
				return nil, disconnect, unreachable(server)
			}
			if len(allowed) == 0 || slices.Contains(allowed, offered.Name) {
				tools, missing = append(tools, remoteTool(server, session, offered, slices.Contains(bindings[i].Approval, offered.Name))), slices.DeleteFunc(missing, func(name string) bool { return name == offered.Name })
			}
		}
		if len(missing) > 0 {
			return nil, disconnect, fmt.Errorf("the MCP server %q has no tool named %q", server.Name, missing[0])
		}
	}
	return tools, disconnect, nil
}

// Offered lists all of an MCP server's tools, or none if it does not answer.
func Offered(ctx context.Context, server model.Endpoint, getenv func(string) string) (offered []change.RemoteTool) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	tools, disconnect, _ := connect(ctx, []model.Endpoint{server}, []variant.MCPServer{{}}, getenv)
	defer disconnect()
	for _, t := range tools {
		offered = append(offered, change.RemoteTool{Name: t.remoteName, Description: fmt.Sprintf("%.300s", t.Description), ReadOnly: t.run != nil})
	}
	return offered
}

// unreachable leaves out the server's own words, since the message is kept for good.
func unreachable(server model.Endpoint) error {
	return fmt.Errorf("the MCP server %q did not answer: check its URL and key", server.Name)
}

// remoteTool runs only what its server declares to be read-only, and that needs no approval.
func remoteTool(server model.Endpoint, session *mcp.ClientSession, offered *mcp.Tool, asks bool) tool {
	parameters, _ := offered.InputSchema.(map[string]any)
	t := tool{Name: notInToolNames.ReplaceAllString(offered.Name, "_"), Description: offered.Description, Parameters: parameters, remoteName: offered.Name}
	if asks || offered.Annotations == nil || !offered.Annotations.ReadOnlyHint {
		return t
	}
	t.run = func(ctx context.Context, _ *llm.Client, arguments json.RawMessage) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, mcpTimeout)
		defer cancel()
		object, _ := decode(arguments).(map[string]any)
		params := &mcp.CallToolParams{Name: offered.Name, Arguments: arguments}
		if object == nil {
			params.Arguments = map[string]any{}
		}
		result, err := session.CallTool(ctx, params)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
			return refusal.Message, nil // the model's mistake, which it may mend
		} else if err != nil {
			return "", unreachable(server)
		}
		text := textOf(result) // cut by bytes, which is what was reserved for
		return strings.ToValidUTF8(text[:min(len(text), maxResult)], ""), nil
	}
	return t
}

func textOf(result *mcp.CallToolResult) string {
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	if texts == nil && result.StructuredContent != nil {
		return quote(result.StructuredContent)
	}
	return strings.Join(texts, "\n")
}

// httpClient sends a bearer token, and follows no redirect that could carry it elsewhere.
func httpClient(token string) *http.Client {
	return &http.Client{Transport: bearer(token), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

var transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 1000, IdleConnTimeout: time.Second}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return transport.RoundTrip(r)
}
