package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pawl/test/harness"
)

type object = harness.Object

// desk is a user's folder, with old.md, new.md and cases.jsonl in it, a model, and no server.
type desk struct {
	t     *testing.T
	dir   string
	env   map[string]string
	model *harness.Model
}

// newDesk has a case for each letter of cases. Each file knows the answers to its own letters.
func newDesk(t *testing.T, old, next, cases string) *desk {
	t.Helper()
	d := &desk{t: t, dir: t.TempDir(), model: harness.NewModel(t)}
	d.env = d.model.Env()
	d.env["HOME"], d.env["GORACE"] = d.dir, "atexit_sleep_ms=0"
	d.write("old.md", "Answer.\n"+knowing(old))
	d.write("new.md", "Answer well.\n"+knowing(next))
	d.write("cases.jsonl", asking(cases, ""))
	return d
}

func knowing(letters string) string {
	var lines strings.Builder
	for _, letter := range letters {
		fmt.Fprintf(&lines, "- About item%c: shelf %c\n", letter, letter)
	}
	return lines.String()
}

// asking gives each case some more fields. It is graded by a rule, so only answers are paid for.
func asking(letters, fields string) string {
	var lines strings.Builder
	for _, letter := range letters {
		fmt.Fprintf(&lines, `{"input": "Where is item%c?", "key_points": ["shelf %c"]%s}`+"\n", letter, letter, fields)
	}
	return lines.String()
}

func (d *desk) write(name, text string) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) read(name string) string {
	d.t.Helper()
	text, err := os.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		d.t.Fatal(err)
	}
	return string(text)
}

func (d *desk) command(line string) *exec.Cmd {
	c := exec.CommandContext(d.t.Context(), "pawl", strings.Fields(line)...)
	c.Dir = d.dir
	for name, value := range d.env {
		c.Env = append(c.Env, name+"="+value)
	}
	return c
}

// run runs a command line that must exit with a status.
func (d *desk) run(status int, line string) (stdout, stderr string) {
	d.t.Helper()
	var out, messages strings.Builder
	c := d.command(line)
	c.Stdout, c.Stderr = &out, &messages
	if err := c.Run(); c.ProcessState.ExitCode() != status {
		d.t.Fatalf("pawl %s: got %v, want exit status %d\n%.3000s\n%s", line, err, status, &out, &messages)
	}
	return out.String(), messages.String()
}

const compareFiles = "compare old.md new.md cases.jsonl "

// compare accepts the price, and returns the report.
func (d *desk) compare(status int, flags string) harness.Response {
	d.t.Helper()
	stdout, _ := d.run(status, compareFiles+"--yes --json "+flags)
	return harness.JSON(d.t, "compare "+flags, stdout)
}

func (d *desk) wantCalls(n int) {
	d.t.Helper()
	if calls := d.model.Calls(); calls != n {
		d.t.Errorf("the model had %d calls, want %d", calls, n)
	}
}

// bill has every call report this usage.
func (d *desk) bill(usage object) {
	d.model.Intercept(func(_ int, _ harness.Prompt, w http.ResponseWriter) bool {
		choice := object{"message": object{"role": "assistant", "content": "shelf a"}, "finish_reason": "stop"}
		return json.NewEncoder(w).Encode(object{"choices": []object{choice}, "usage": usage}) == nil
	})
}

func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func omits(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q should not be in:\n%s", phrase, text)
		}
	}
}
