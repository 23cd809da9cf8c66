package test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"pawl/handlers"
	"pawl/test/harness"
)

func overMCP(c harness.Caller, method string, params object) harness.Response {
	return c.With("Content-Type", "application/json").With("Accept", "application/json, text/event-stream").
		Do("POST /mcp", object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

// useTool returns a tool's result, or its problem.
func useTool(t *testing.T, c harness.Caller, tool string, arguments object) harness.Response {
	t.Helper()
	reply := overMCP(c, "tools/call", object{"name": tool, "arguments": arguments}).OK()
	result := harness.JSON(t, tool, reply.Text("result.content.0.text"))
	if refused := result.At("code") != nil; refused != (reply.At("result.isError") == true) {
		t.Errorf("%s: isError does not fit %s", tool, reply.Body)
	}
	return result
}

func TestTheOfficialMCPClientDrivesASession(t *testing.T) {
	t.Parallel()
	typescript.require(t)
	program := filepath.Join(t.TempDir(), "pawl")
	execute(t, checkout, nil, "go", "build", "-o", program, "./cmd/pawl")
	for transport, program := range map[string]string{"http": "", "stdio": program} {
		t.Run(transport, func(t *testing.T) {
			p := improvable(t)
			listed, playbook := p.Get("/v1/playbooks").Body, p.Get(support).Body
			env := []string{"PAWL_URL=" + p.Server.URL, "PAWL_KEY=" + p.NewKey("editor").Key, "VIEWER_KEY=" + p.NewKey("viewer").Key, "PAWL_PROGRAM=" + program}
			harness.JSON(t, "the SDK", execute(t, "", env, "node", typescript.program("test/mcp_sdk"))).Has(object{
				"read_only": []string{"estimate_session", "estimate_step", "get", "list"},
				"listed":    json.RawMessage(listed), "playbook": json.RawMessage(playbook),
				"viewer_starts.code": "forbidden", "viewer_reads.code": "forbidden", "unconfirmed.code": "confirmation_required",
				"steps": []string{"changes", "check"}, "finished.status": "published", "finished.decided_by.name": "editor",
			})
			p.Get(support).Has(object{"version": 2})
		})
	}
}

func TestToolsAnswerEveryCallerAsHTTPDoes(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	book, session, comparison := object{"name": "support"}, object{"name": "support", "id": f.session}, object{"name": "support", "id": f.comparison}
	sessionPath, comparisonPath := improvements+"/"+f.session, support+"/comparisons/"+f.comparison
	type read struct {
		path      string
		arguments object
	}
	reads := map[string]map[string]read{
		"list": {
			"playbook": {"/v1/playbooks?limit=1", object{"limit": 1}}, "session": {improvements, book}, "open_session": {"/v1/improvements", nil},
			"session_evidence": {sessionPath + "/evidence", session}, "session_question": {sessionPath + "/questions", session}, "session_change": {sessionPath + "/changes", session},
			"comparison": {support + "/comparisons", book}, "compared_case": {comparisonPath + "/cases", comparison},
			"suggestion": {support + "/suggestions", book}, "suite": {support + "/suites", book}, "run": {support + "/runs", book},
			"dataset": {"/v1/datasets", nil}, "case": {"/v1/datasets/faq/cases", object{"name": "faq"}}, "knowledge_base": {"/v1/knowledge", nil},
		},
		"get": {
			"playbook": {support, book}, "live": {support + "/live", book}, "file": {support + "/file", book}, "draft": {support + "/draft", book},
			"version": {support + "/versions/1", object{"name": "support", "version": 1}}, "diff": {support + "/diff", book}, "why": {support + "/why", book},
			"win_rate": {support + "/win-rate", book}, "spend": {support + "/spend", book}, "session": {sessionPath, session}, "comparison": {comparisonPath, comparison},
			"suggestion": {support + "/suggestions/1", object{"name": "support", "id": "1"}}, "run": {"/v1/runs/run-1", object{"id": "run-1"}},
			"dataset": {"/v1/datasets/faq", object{"name": "faq"}}, "knowledge_base": {"/v1/knowledge/help", object{"name": "help"}},
		},
	}
	callers := []harness.Caller{f.Caller, f.NewKey("viewer"), f.NewKey("runtime"), f.NewKey("editor", "billing"), f.NewWorkspace("rival")}
	f.Unchanged(func() {
		for tool, kinds := range reads {
			for kind, r := range kinds {
				arguments := object{"type": kind}
				maps.Copy(arguments, r.arguments)
				f.Get(r.path)
				for i, c := range callers {
					want, got := c.Do("GET "+r.path, nil), useTool(t, c, tool, arguments)
					if want.Status == 403 {
						got.Has(object{"status": 403, "code": want.At("code")})
					} else if !sameJSON(got.Body, want.Body) {
						t.Errorf("caller %d: %s %s gave\n%.500s\nwant\n%.500s", i, tool, kind, got.Body, want.Body)
					}
				}
			}
		}
		for _, tool := range handlers.Tools[2:] {
			arguments := object{}
			for _, name := range tool.Schema()["required"].([]string) {
				arguments[name] = object{"name": "support", "id": f.session, "file": "Hi", "revision": 1, "content": object{}, "hunk_ids": []int{1}}[name]
			}
			for _, c := range callers[1:4] {
				useTool(t, c, tool.Name, arguments).Has(object{"status": 403})
			}
		}
	})
}

func sameJSON(a, b string) bool {
	canonical := func(text string) string {
		var value any
		if json.Unmarshal([]byte(text), &value) != nil {
			return text
		}
		encoded, _ := json.Marshal(value)
		return string(encoded)
	}
	return canonical(a) == canonical(b)
}

func TestToolsPushComparePublishAndRollBack(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	use := func(tool string, arguments object) harness.Response { return useTool(t, p.Caller, tool, arguments) }
	use("push_file", object{"name": "support", "file": bare}).Has(object{"live": 1})
	use("import_cases", object{"name": "faq", "file": questions(4), "grade": "contains"})
	use("edit_draft", object{"name": "support", "revision": use("get", object{"type": "draft", "name": "support"}).At("revision"), "content": object{"instructions": thorough, "vars": object{"shop": "Acme"}}})
	use("publish_draft", object{"name": "support", "rationale": nil}).Has(object{"live": 2})
	use("start_comparison", object{"name": "support", "dataset": "faq"}).Has(object{"code": "confirmation_required", "details.cases": 16})
	id := use("start_comparison", object{"name": "support", "dataset": "faq", "confirmed": true}).Text("id")
	use("get", object{"type": "comparison", "name": "support", "id": id, "wait": 60}).Has(object{"verdict": "better"})
	use("roll_back", object{"name": "support", "reason": "Too long"}).Has(object{"version": 1})
}

func TestMCPRefusesBadKeysAndArguments(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	key := p.Do("POST /v1/keys", object{"name": "brief", "role": "editor"}).OK()
	overMCP(p.As(key.Text("key")), "tools/list", nil).OK().Has(object{"result.tools.#": len(handlers.Tools)})
	p.Do("DELETE /v1/keys/"+key.Text("id"), nil).OK()
	p.Unchanged(func() {
		overMCP(p.As(key.Text("key")), "tools/list", nil).Refused(401, "key_revoked")
		overMCP(p.As(""), "tools/list", nil).Refused(401, "key_required")
		p.Do("POST /mcp", strings.Repeat("[", 100)).Refused(413, "too_deep")
		overMCP(p.Caller, "tools/call", object{"name": "issue_key"}).Holds("error.message")
		for field, arguments := range map[string]object{
			"type": {"type": "key"}, "name": {"type": "run"}, "limit": {"type": "playbook", "limit": -1}, "after": {"type": "playbook", "after": 3}, "asof": {"type": "playbook", "asof": "1"},
		} {
			useTool(t, p.Caller, "list", arguments).Has(object{"status": 422, "field": field})
		}
		useTool(t, p.Caller, "edit_draft", object{"name": "support", "revision": 1, "content": object{"prompt": "Hi"}}).Has(object{"field": "content"})
	})
}
