package calls

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/variant"
)

func environment(key string) func(string) string {
	return func(name string) string { return map[string]string{"KEY": key}[name] }
}

// warehouse is an examiner bound to a real MCP server, and the count of the tools that the server ran.
func warehouse(t *testing.T, allowed ...string) (Examiner, *atomic.Int32) {
	t.Helper()
	type input struct {
		Item string `json:"item"`
	}
	ran := new(atomic.Int32)
	server := mcp.NewServer(&mcp.Implementation{Name: "warehouse", Version: "1"}, nil)
	for name, annotations := range map[string]*mcp.ToolAnnotations{"stock.get": {ReadOnlyHint: true}, "restock": {}, "unmarked": nil} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Annotations: annotations}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			ran.Add(1)
			text := "4 " + in.Item
			if in.Item == "everything" {
				text = strings.Repeat("é", maxResult)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			http.Error(w, "private words", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	return Examiner{
		Content: playbook.Content{Instructions: "Help.", MCPServers: []variant.MCPServer{{Name: "warehouse", Tools: allowed}}},
		Servers: []model.Endpoint{{Name: "warehouse", URL: listener.URL, KeyVariable: "KEY"}},
	}, ran
}

func TestOnlyAllowedReadOnlyMCPToolsRun(t *testing.T) {
	c := dataset.Case{Input: "Hello",
		ToolCalls: []domain.ToolCall{call("stock_get", `{"item":"hats"}`, "no hats")}}
	for name, test := range map[string]struct {
		allowed []string
		call    domain.ToolCall
		ran     int32
	}{
		"read-only":               {nil, call("stock_get", `{"item":"mugs"}`, "4 mugs"), 1},
		"recorded in the case":    {nil, call("stock_get", `{"item":"hats"}`, "no hats"), 0},
		"with a long result":      {nil, call("stock_get", `{"item":"everything"}`, "ééé"), 1},
		"with the wrong argument": {nil, call("stock_get", `{"item":7}`, "item"), 0},
		"one that writes":         {nil, call("restock", `{"item":"mugs"}`, notRun), 0},
		"one that does not say":   {nil, call("unmarked", `{"item":"mugs"}`, notRun), 0},
		"one that is not allowed": {[]string{"restock"}, call("stock_get", `{"item":"mugs"}`, "no tool of that name"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			e, ran := warehouse(t, test.allowed...)
			e.Model, _ = calling(t, test.call)
			disconnect, err := e.Connect(t.Context(), environment("right"))
			defer disconnect()
			if err != nil {
				t.Fatal(err)
			}
			r, err := e.loop(c).run(t.Context(), client)
			if err != nil || !strings.Contains(r.Text, test.call.Result) || len(r.Text) > maxResult || ran.Load() != test.ran {
				t.Errorf("%d ran, and the model saw %d bytes: %.80q, %v", ran.Load(), len(r.Text), r.Text, err)
			}
		})
	}
}

func TestConnectSaysWhatIsWrong(t *testing.T) {
	for key, want := range map[string]string{
		"wrong": `the MCP server "warehouse" did not answer: check its URL and key`,
		"right": `the MCP server "warehouse" has no tool named "teleport"`,
	} {
		e, _ := warehouse(t, "restock", "teleport")
		disconnect, err := e.Connect(t.Context(), environment(key))
		if disconnect(); err == nil || err.Error() != want {
			t.Errorf("with the %s key: %v", key, err)
		}
	}
}
