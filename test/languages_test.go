package test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pawl/test/harness"
)

var checkout, _ = filepath.Abs("..")

// language is how to run the programs under clients.
type language struct {
	name, interpreter, extension string
	env                          []string
	ready                        func() error // fails if what clients/check installs is missing
}

var (
	python = language{
		name: "python", interpreter: filepath.Join(checkout, "bin/venv/bin/python"), extension: ".py",
		env:   []string{"PYTHONPATH=" + filepath.Join(checkout, "clients/python/src"), "PYTHONDONTWRITEBYTECODE=1"},
		ready: sync.OnceValue(exec.Command(filepath.Join(checkout, "bin/venv/bin/pip"), "show", "openai").Run),
	}
	typescript = language{
		name: "typescript", interpreter: "node", extension: ".mjs",
		ready: sync.OnceValue(exec.Command("npm", "--prefix", checkout, "ls", "openai", "typescript", "@modelcontextprotocol/client").Run),
	}
	// compile keeps the tests from passing on an old build.
	compile = sync.OnceValues(exec.Command("npm", "--prefix", checkout, "run", "prepare").CombinedOutput)
)

// require skips a test if its language is not set up, except in CI.
func (l language) require(t *testing.T) {
	t.Helper()
	missing := t.Skipf
	if os.Getenv("CI") == "true" {
		missing = t.Fatalf
	}
	if err := l.ready(); err != nil {
		missing("%s or its packages are missing (%v): run clients/check to install the packages", l.name, err)
	}
}

func inEachLanguage(t *testing.T, test func(*testing.T, language)) {
	t.Parallel()
	for _, l := range []language{python, typescript} {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			l.require(t)
			if l.name == typescript.name {
				if output, err := compile(); err != nil {
					t.Fatalf("%v: %s", err, output)
				}
			}
			test(t, l)
		})
	}
}

func (l language) program(name string) string {
	return filepath.Join(checkout, "clients", l.name, name+l.extension)
}

// execute runs a command in a folder, and returns what it printed.
func execute(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var stderr strings.Builder
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir, process.Env, process.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := process.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(command, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

const agentKey = "only-for-the-test-agent"

// client is a running program that uses one of the clients.
type client struct {
	t       *testing.T
	actions io.Closer
	encoder *json.Encoder
	results *bufio.Reader
	wait    func() error
}

func (l language) start(t *testing.T, url, key string) *client {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	process := exec.CommandContext(ctx, l.interpreter, l.program("test/driver"))
	process.Env, process.Stderr = append(append(os.Environ(), l.env...), "PAWL_URL="+url, "PAWL_KEY="+key, "PAWL_AGENT_KEY="+agentKey), t.Output()
	stdin, _ := process.StdinPipe() // Start reports the error
	stdout, _ := process.StdoutPipe()
	c := &client{t, stdin, json.NewEncoder(stdin), bufio.NewReader(stdout), sync.OnceValue(process.Wait)}
	t.Cleanup(func() { cancel(); _ = c.wait() })
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *client) do(action string, arguments ...any) harness.Response {
	c.t.Helper()
	_ = c.encoder.Encode(append([]any{action}, arguments...)) // reading fails too
	result, err := c.results.ReadString('\n')
	if err != nil {
		c.t.Fatalf("%s: %v", action, err)
	}
	return harness.JSON(c.t, action, result)
}

// exit lets the program reach its end.
func (c *client) exit() {
	c.t.Helper()
	_ = c.actions.Close()
	if err := c.wait(); err != nil {
		c.t.Fatal(err)
	}
}
