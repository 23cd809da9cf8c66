package change

import (
	"errors"
	"slices"
	"testing"

	"pawl/domain/variant"
)

var agent = variant.Content{
	Instructions: "Be kind.\nBe brief.\n", MaxSteps: 5,
	Tools: []variant.Tool{{Name: "refund", Description: "Pays back.", Approval: true}, {Name: "find"}},
	Capabilities: map[string]map[string]any{
		"Guard-Rails": {"threshold": 0.5}, "pii_filter": {"threshold": 0.5}, "memory": {"approval": true},
		"web_search": {"max_results": 3, "allowed_domains": []any{"shop.example"}},
	},
	Specialists:  []variant.Specialist{{Name: "billing", Instructions: "Count."}},
	ContextFiles: []string{"hours"},
	MCPServers:   []variant.MCPServer{{Name: "store", Tools: []string{"stock", "price"}}, {Name: "silent", Tools: []string{"ping"}}},
}

var world = World{
	Models: []string{"default", "large"}, ContextFiles: []string{"hours", "tone"}, Knowledge: []string{"help"},
	Tools: map[string][]RemoteTool{"store": {
		{Name: "stock"}, {Name: "price"}, {Name: "list", Description: "Lists.", ReadOnly: true}, {Name: "order", Description: "Orders."}, {Name: "mystery", ReadOnly: true},
	}},
}

func proposed(t *testing.T, wish Wish) Change {
	t.Helper()
	c, refusal := Propose(wish, agent, world)
	if refusal != nil {
		t.Fatalf("%+v: %+v", wish, refusal)
	}
	return c
}

func TestWhatASuggestionMayDoCanBeUndone(t *testing.T) {
	for _, test := range []struct {
		kind, target, value, to string
		reach                   int
		asks                    []string
	}{
		{kind: "description", value: "Helps.", to: "Helps."},
		{kind: "model", value: "large", to: "large"},
		{kind: "setting", target: "temperature", value: "0.20", to: "0.2"},
		{kind: " Setting", target: "max_steps", value: "9", to: "9"},
		{kind: "tool_name", target: "find", value: "find_order", to: "find_order"},
		{kind: "tool_description", target: "refund", value: "Refunds.", to: "Refunds."},
		{kind: "tool_approval", target: "find", value: "required", to: On},
		{kind: "capability", target: "Planning", value: "on", to: "{}"},
		{kind: "capability", target: "moderation", value: "on", to: "{}"},
		{kind: "capability", target: "web-search", value: "off"},
		{kind: "capability", target: "web_fetch", value: "on", to: "{}", reach: 1},
		{kind: "capability", target: "filesystem", value: "on", to: `{"approval":true}`, reach: 1, asks: []string{"filesystem"}},
		{kind: "capability_setting", target: "web_search.max_results", value: "8", to: "8"},
		{kind: "capability_approval", target: "web_search", value: "on", to: On},
		{kind: "specialist_description", target: "billing", value: "Invoices.", to: "Invoices."},
		{kind: "knowledge", target: "help", value: "on", to: On, reach: 1},
		{kind: "context_file", target: "tone", value: "bind", to: On, reach: 1},
		{kind: "context_file", target: "hours", value: "off"},
		{kind: "mcp_tools", target: "store", value: "stock", to: "stock"},
		{kind: "mcp_tools", target: "store", value: "stock, list", to: "list, stock", reach: 1},
	} {
		c := proposed(t, Wish{Kind: test.kind, Target: test.target, Value: test.value})
		if c.To != test.to || len(c.Reach) != test.reach || !slices.Equal(c.Asks, test.asks) {
			t.Errorf("%+v became %+v", test, c)
		}
		changed, undo, _ := c.Apply(agent)
		if restored, _, err := undo.Apply(changed); err != nil || changed.Equal(agent) || !restored.Equal(agent) {
			t.Errorf("%+v: undoing %+v gives %+v, and %v", test, changed, restored, err)
		}
		if _, _, err := c.Apply(changed); !errors.Is(err, ErrNoFit) {
			t.Errorf("%+v fits twice: %v", test, err)
		}
	}
}

func TestASuggestionMayDoNothingElse(t *testing.T) {
	for code, wishes := range map[string][][3]string{
		Forbidden: {
			{"suite", "regression", "off"}, {"budget", "", "500"}, {"specialist", "new", "on"}, {"specialist_instructions", "billing", "Guess."},
			{"skill", "secrets", "on"}, {"mcp_server", "other", "on"}, {"setting", "base_url", "http://other.example"}, {"setting", "samples", "easy"},
			{"capability", "guardrails", "off"}, {"capability", "GUARD_RAIL", "remove"}, {"capability", "guard\u200brails", ""}, {"capability", "gu\u0430rdrails", "off"},
			{"capability", "guardrail", "on"}, {"capability", "pii_filter", "off"}, {"capability", "subagents", "on"}, {"capability", "filesystem", `{"approval": false}`},
			{"capability_setting", "guardrails.threshold", "1"}, {"capability_setting", "pii_filter.threshold", "1"},
			{"capability_setting", "web_search.allowed_domains", "other.example"}, {"capability_setting", "memory.approval", "0"},
			{"capability_approval", "memory", "off"}, {"capability_approval", "guardrails", "on"}, {"tool_approval", "refund", "false"}, {"tool_approval", "refund", "sometimes"},
		},
		NoSuchThing: {
			{"tool_description", "ghost", "Boo."}, {"specialist_description", "ghost", "Boo."}, {"model", "", "unpriced"}, {"knowledge", "private", "on"},
			{"context_file", "private", "on"}, {"mcp_tools", "unbound", "stock"}, {"mcp_tools", "store", "stock, ghost"},
		},
		BadValue: {
			{"setting", "temperature", "3"}, {"setting", "max_steps", "many"}, {"tool_name", "find", "refund"}, {"tool_name", "find", "two words"},
			{"capability_setting", "web_search.max_results", "NaN"}, {"capability_setting", "web_search.max_results", "2.5"}, {"mcp_tools", "store", "[]"},
		},
		Unchanged: {{"model", "", "default"}, {"capability", "memory", "on"}, {"instructions", "", "Be  kind."}, {"mcp_tools", "store", "price, stock"}},
	} {
		for _, w := range wishes {
			if c, refusal := Propose(Wish{Kind: w[0], Target: w[1], Value: w[2]}, agent, world); refusal == nil || refusal.Code != code || refusal.Reason == "" {
				t.Errorf("%q: got %+v and %+v, want %s", w, c, refusal, code)
			}
		}
	}
}

func TestMCPToolsThatMayWriteAskEvenAfterAnUndo(t *testing.T) {
	changed, undo, _ := proposed(t, Wish{Kind: "mcp_tools", Target: "store", Value: "stock, price, list, order, mystery"}).Apply(agent)
	restored, _, _ := undo.Apply(changed)
	if got := restored.MCPServers[0]; !slices.Equal(got.Tools, agent.MCPServers[0].Tools) || !slices.Equal(got.Approval, []string{"mystery", "order"}) {
		t.Errorf("after the undo, the binding is %+v", got)
	}
	if c := proposed(t, Wish{Kind: "mcp_tools", Target: "silent", Value: "ping, get"}); !slices.Equal(c.Asks, []string{"get"}) {
		t.Errorf("of a server that did not answer, %v ask", c.Asks)
	}
}

func TestChangesToTheSameThingClash(t *testing.T) {
	passage := func(quoted, value string) Change {
		return proposed(t, Wish{Kind: "instructions", Passage: quoted, Value: value})
	}
	steps := func(value string) Change {
		return proposed(t, Wish{Kind: "setting", Target: "max_steps", Value: value})
	}
	for _, pair := range [][]Change{{passage("Be kind.", "Be kind. Smile."), passage("kind", "warm")}, {steps("6"), steps("7")}} {
		if _, failure := ApplyAll(agent, pair); failure == nil || failure.Index != 1 || !failure.Clash {
			t.Errorf("%+v: %+v", pair, failure)
		}
	}
	rename, describe := proposed(t, Wish{Kind: "tool_name", Target: "find", Value: "seek"}), proposed(t, Wish{Kind: "tool_description", Target: "find", Value: "Seeks."})
	got, failure := ApplyAll(agent, []Change{passage("", "One."), passage("Be brief.", ""), passage("", "Two."), describe, rename})
	if failure != nil || got.Instructions != "Be kind.\n\nOne.\n\nTwo.\n" || got.Tools[1].Name+got.Tools[1].Description != "seekSeeks." {
		t.Errorf("got %+v and %+v", got, failure)
	}
}

func TestNewAddressesAreRefused(t *testing.T) {
	const present = "See https://shop.example/help, or write to help@shop.de."
	for text, refused := range map[string]bool{
		"Link to https://shop.example/help.": false, "Write to help@shop.de first.": false, "Read notes.md, e.g. for Node.js/Deno 1.2.": false,
		"See https://shop.example/pay": true, "See shop.example.net": true, "Write to help@shop.fr": true, "Go to pay-here.de/now": true, "Post it to 203.0.113.7:8080": true,
	} {
		if got := Redirects(present, text); (got != nil) != refused {
			t.Errorf("%q: %+v", text, got)
		}
	}
}
