package test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"pawl/test/harness"
)

// watched is a server with a folder of playbook files.
type watched struct {
	*harness.Pawl
	t   *testing.T
	dir string
}

func watch(t *testing.T, files map[string]string) watched {
	t.Helper()
	w := watched{t: t, dir: t.TempDir()}
	for name, content := range files {
		w.save(name, content)
	}
	w.Pawl = harness.Start(t, func(p *harness.Pawl) { p.Config.Playbooks = w.dir })
	return w
}

func (w watched) save(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

func (w watched) awaitLive(name, instructions string) {
	w.t.Helper()
	w.Await(name+" to serve "+instructions, func() bool {
		return w.Do("GET /v1/playbooks/"+name+"/live", nil).Text("instructions") == instructions
	})
}

func TestTheWatchedFolderIsPushed(t *testing.T) {
	t.Parallel()
	w := watch(t, map[string]string{
		"support.md": "One", "triage/SKILL.md": "Sort", "broken.md": "---\nchecks: [\n---\nText",
		"README.md": "Not a playbook", ".support.md": "Nor this", "notes.pdf": "Nor this",
	})
	w.Get("/v1/playbooks").Has(object{"items.#": 2, "items.0.name": "support", "items.1.name": "triage"})

	w.save("support.md", "Two, longer")
	w.save("broken.md", "Mended")
	w.awaitLive("support", "Two, longer")
	w.awaitLive("broken", "Mended")

	w.Do("POST "+support+"/rollback", nil).OK()
	w.Unchanged(w.Restart)
}

func TestAFileTakesOverANameThatAnotherGivesUp(t *testing.T) {
	t.Parallel()
	w := watch(t, map[string]string{"a.md": "---\nname: support\n---\nFrom a", "b.md": "---\nname: support\n---\nFrom b", "c.md": "---\nname: support\n---\nFrom c"})
	w.Get(support + "/live").Has(object{"version": 1, "instructions": "From a"})

	w.save("a.md", "---\nname: sales\n---\nFrom a")
	w.awaitLive("support", "From b")
	if err := os.Remove(filepath.Join(w.dir, "b.md")); err != nil {
		t.Fatal(err)
	}
	w.awaitLive("support", "From c")
}
