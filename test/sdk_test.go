package test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/test/harness"
)

// imitateOpenAI calls a tool if it is offered one, and repeats a tool's result.
func imitateOpenAI(w http.ResponseWriter, _ *http.Request, sent harness.Response) {
	sent.Has(object{"messages.0.content": "You answer questions for Acme.\n"})
	chunk := func(delta, finish string) string {
		return fmt.Sprintf(`data: {"id":"chatcmpl-tools","object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n", delta, finish)
	}
	switch streamed, tools := sent.At("stream") == true, sent.At("tools") != nil; {
	case streamed && tools:
		reply(w, chunk(`{"role":"assistant","tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":"policy","arguments":"{\"of\":"}}]}`, "null")+
			chunk(`{"tool_calls":[{"index":0,"function":{"arguments":"\"shoes\"}"}}]}`, `"tool_calls"`)+done)
	case streamed:
		reply(w, strings.ReplaceAll(firstChunk+lastChunk+usageChunk+done, "chatcmpl-1", "chatcmpl-streamed"))
	case tools:
		reply(w, `{"choices":[{"message":{"role":"assistant","content":null,
			"tool_calls":[{"id":"c1","type":"function","function":{"name":"policy","arguments":"{\"of\":\"shoes\"}"}}]},"finish_reason":"tool_calls"}]}`)
	case sent.Text("messages.3.tool_call_id") == "c1":
		reply(w, strings.Replace(plainReply, "Yes.", sent.Text("messages.3.content"), 1))
	default:
		reply(w, plainReply)
	}
}

func TestTheOfficialSDKWorksThroughTheGateway(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		p := gateway(t, thin, imitateOpenAI)
		env := []string{"OPENAI_BASE_URL=" + p.Server.URL + "/v1", "OPENAI_API_KEY=" + p.NewKey("runtime").Key}
		seen := harness.JSON(t, "the SDK", execute(t, "", env, l.interpreter, l.program("test/openai_sdk"))).Has(object{
			"plain": "Yes.", "streamed": "Yes, you can.", "streamed_tokens": 100, "call": `{"of":"shoes"}`,
			"after_tool": "30 days", "streamed_call": `{"of":"shoes"}`, "refusal": "playbook_not_found",
		})
		p.Get("/v1/runs/" + seen.Text("run")).Has(object{"output": "Yes.", "person": "ada"})
		p.Get("/v1/runs/" + seen.Text("streamed_id")).Has(object{"output": "Yes, you can.", "cost_usd": 0.00021})
		calls := []object{{"name": "policy", "arguments": object{"of": "shoes"}}}
		p.Get(support + "/runs").Has(object{"items.#": 5, "items.0.tool_calls": calls, "items.1.input.#": 3, "items.2.tool_calls": calls})
	})
}

// repository commits the checkout's files as they now stand to a new repository, so that edits are tested too.
func repository(t *testing.T) string {
	dir := t.TempDir()
	execute(t, dir, nil, "git", "init", "--quiet")
	execute(t, dir, nil, "git", "--work-tree", checkout, "add", "--all")
	execute(t, dir, nil, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "--quiet", "--message", "Copy")
	execute(t, dir, nil, "git", "checkout", "--quiet", ".")
	return dir
}

// install makes a project in an empty folder that depends on a client, and returns its interpreter.
func (l language) install(t *testing.T, project, repository string, built bool) string {
	source := "git+file://" + repository
	if l.name == python.name {
		pip, interpreter := filepath.Join(checkout, "bin/venv/bin/pip"), filepath.Join(project, "venv/bin/python")
		if source += "#subdirectory=clients/python"; built {
			execute(t, project, nil, pip, "wheel", filepath.Join(repository, "clients/python"))
			source = "pawl_client-0.1.0-py3-none-any.whl"
		}
		execute(t, project, nil, l.interpreter, "-m", "venv", "--without-pip", "venv")
		execute(t, project, nil, pip, "--python", interpreter, "install", source)
		return interpreter
	}
	if built {
		if err := os.Symlink(filepath.Join(checkout, "node_modules"), filepath.Join(repository, "node_modules")); err != nil {
			t.Fatal(err)
		}
		execute(t, repository, nil, "npm", "pack", "--pack-destination", project)
		source = "./pawl-client-0.1.0.tgz"
	}
	execute(t, project, nil, "npm", "init", "--yes")
	execute(t, project, nil, "npm", "install", "--prefer-offline", "--no-audit", source)
	return l.interpreter
}

func TestAnInstalledClientRunsItsExample(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		example, err := os.ReadFile(l.program("example"))
		if lines := strings.Count(string(example), "\n"); err != nil || lines > 20 {
			t.Fatalf("the example has %d lines: %v", lines, err)
		}
		repository := repository(t)
		for name, built := range map[string]bool{"from a package": true, "from git": false} {
			t.Run(name, func(t *testing.T) {
				project := t.TempDir()
				interpreter := l.install(t, project, repository, built)
				if err := os.WriteFile(filepath.Join(project, "example"+l.extension), example, 0o600); err != nil {
					t.Fatal(err)
				}
				p := harness.Start(t)
				push(p.Caller, "You work at {{shop}}.")
				answer := execute(t, project, []string{"PAWL_URL=" + p.Server.URL, "PAWL_KEY=" + p.NewKey("runtime").Key}, interpreter, "example"+l.extension)
				p.Get(support+"/runs").Has(object{"items.#": 1, "items.0.output": strings.TrimSpace(answer), "items.0.version": 1, "items.0.rating": "up"}).
					Says("items.0.output", "You work at Acme.")
			})
		}
	})
}
