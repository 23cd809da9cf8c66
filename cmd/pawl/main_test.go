package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"pawl/handlers/cli"
	"pawl/llm/simulated"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"pawl": main}) }

func TestTranscripts(t *testing.T) { runScripts(t, "testdata") }

func runScripts(t *testing.T, dir string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			model := httptest.NewServer(new(simulated.Model))
			env.Defer(model.Close)
			refusing := httptest.NewServer(http.NotFoundHandler())
			env.Defer(refusing.Close)
			env.Setenv("REFUSING_URL", refusing.URL)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
			env.Setenv("OPENAI_BASE_URL", model.URL)
			env.Setenv("PAWL_MODEL", "simulated")
			env.Setenv("PAWL_MODEL_PRICE", "0.15,0.60")
			// Until a script serves, its commands must not find a real server at the default address.
			env.Setenv("PAWL_URL", "127.0.0.1:0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"serve": serve, "exits": exits, "keep": keep, "isjson": isJSON},
	})
}

func pawl(ts *testscript.TestScript, args ...string) *exec.Cmd {
	c := exec.Command("pawl", args...) //nolint:noctx // a script has no context
	for _, name := range []string{"HOME", "GORACE", "OPENAI_BASE_URL", "PAWL_MODEL", "PAWL_MODEL_PRICE"} {
		c.Env = append(c.Env, name+"="+ts.Getenv(name))
	}
	return c
}

// serve [FLAG...] starts a server in place of the script's last one, and points PAWL_URL at it.
// What it prints goes to the file serve.out.
func serve(ts *testscript.TestScript, _ bool, flags []string) {
	if stop, serving := servers.LoadAndDelete(ts); serving {
		stop.(func())()
	}
	out, err := os.Create(ts.MkAbs("serve.out"))
	ts.Check(err)
	defer out.Close()
	server := pawl(ts, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	server.Dir, server.Stdout = ts.MkAbs("."), out
	stderr, err := server.StderrPipe()
	ts.Check(err)
	ts.Check(server.Start())
	stop := sync.OnceFunc(func() {
		_ = server.Process.Signal(os.Interrupt)
		_, _ = io.Copy(io.Discard, stderr)
		ts.Check(server.Wait())
	})
	servers.Store(ts, stop)
	ts.Defer(stop)
	for lines := bufio.NewScanner(stderr); lines.Scan(); ts.Logf("%s", lines.Text()) {
		var line struct{ URL string }
		if json.Unmarshal(lines.Bytes(), &line) == nil && line.URL != "" {
			ts.Setenv("PAWL_URL", line.URL)
			return
		}
	}
	ts.Fatalf("the server did not start")
}

// servers holds, by script, the function that stops its server.
var servers sync.Map

// exits STATUS COMMAND... runs a command that must fail with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// keep VARIABLE FILE PATTERN sets a variable to the pattern's first match, or to its last group if it has any.
func keep(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("%s has no %s", args[1], args[2])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

// isjson wants the last output to be one JSON value and nothing else.
func isJSON(ts *testscript.TestScript, _ bool, _ []string) {
	if !json.Valid([]byte(ts.ReadFile("stdout"))) {
		ts.Fatalf("the output is not JSON")
	}
}

var listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`)

// helpOf starts the program only for the commands that it adds itself, since a hundred starts are slow under the race detector.
func helpOf(t *testing.T, path []string) ([]byte, error) {
	var help bytes.Buffer
	args := append(slices.Clip(path), "--help")
	if len(path) > 0 && cli.Run(t.Context(), args, cli.Terminal{Out: &help, Err: io.Discard, Getenv: func(string) string { return "" }}) == 0 {
		return help.Bytes(), nil
	}
	c := exec.CommandContext(t.Context(), "pawl", args...)
	c.Env = []string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	return c.Output()
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	var visit func(path ...string)
	visit = func(path ...string) {
		help, err := helpOf(t, path)
		_, examples, _ := strings.Cut(string(help), "Examples:\n")
		if name := strings.Join(append([]string{"pawl"}, path...), " "); err != nil || !strings.Contains(examples, "  "+name+" ") && !strings.Contains(examples, "  "+name+"\n") {
			t.Errorf("%s --help has no example: %v\n%s", name, err, help)
		}
		listed := listedCommand.FindAllStringSubmatch(string(help), -1)
		if len(path) == 0 && len(listed) == 0 {
			t.Errorf("no commands are listed in:\n%s", help)
		}
		for _, match := range listed {
			if match[1] != "help" && match[1] != "completion" { // cobra's own
				visit(append(slices.Clip(path), match[1])...)
			}
		}
	}
	visit()
}
