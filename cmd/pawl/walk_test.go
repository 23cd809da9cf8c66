//go:build linux || darwin

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var firstCommands = regexp.MustCompile(`(?m)^    pawl serve &\n((?:    pawl .*\n){0,3})    (pawl improve .*)\n\n`)

// The commands and the files are the page's own. Only the answers to the prompts are given here.
func TestGettingStarted(t *testing.T) {
	page, err := os.ReadFile("../../docs/getting-started.md")
	walk := firstCommands.FindSubmatch(page)
	if walk == nil {
		t.Fatalf("the page has no walk of five commands at most: %v", err)
	}
	script := fmt.Sprintf(`serve
%s
ttyin -stdin answers
exec %s
stdout '^Better'
stdout '^Its changes were published as version 2.'
exec pawl pull support
stdout 'About warranty: two years'

-- answers --
y
y

y
p
`, regexp.MustCompile(`(?m)^    `).ReplaceAll(walk[1], []byte("exec ")), walk[2])
	for _, name := range []string{"support.md", "questions.csv", "ratings.csv"} {
		content, err := os.ReadFile("../../docs/examples/" + name)
		if err != nil {
			t.Fatal(err)
		}
		script += fmt.Sprintf("-- %s --\n%s", name, content)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "walk.txtar"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	runScripts(t, dir)
}
