// Package imports tests that the code's layers depend on each other one way only.
package imports

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pawl/projections"
)

// layers says which of the module's packages each folder may import. The longest match decides.
var layers = map[string][]string{
	"cmd":           {"cmd/...", "audit", "handlers/...", "workers", "projections", "eventstore", "llm", "domain/..."},
	"cmd/pawl/demo": {"cmd/pawl/app", "handlers/...", "llm/simulated", "domain/..."},
	"workers":       {"handlers", "projections", "eventstore", "calls", "llm", "formats/...", "domain/..."},
	"handlers/cli":  {"handlers/api", "handlers/mcp", "handlers", "audit", "projections", "formats/...", "domain/..."},
	"handlers/mcp":  {"handlers"},
	"handlers/api":  {"handlers/mcp", "handlers", "projections", "eventstore", "domain/..."},
	"audit":         {"projections", "eventstore", "domain/..."},
	"handlers":      {"audit", "projections", "eventstore", "calls", "llm", "formats/...", "domain/..."},
	"projections":   {"eventstore", "formats/report", "domain/..."},
	"eventstore":    {"domain/..."},
	"calls":         {"llm", "domain/..."},
	"formats":       {"formats/...", "domain/..."},
	"llm":           {"domain", "domain/model"},
	"domain":        {"domain/..."},
	"schemas":       {},

	"handlers/console": {"handlers", "audit", "projections", "eventstore", "formats/...", "domain/..."},
	"handlers/gateway": {"handlers", "llm", "domain/..."},
}

// source is a file of the program. Tests are left out.
type source struct {
	name, dir string
	syntax    *ast.File
	imports   []string
}

func sources(t *testing.T) (all []source) {
	t.Helper()
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "test" || name == ".git" || entry.Name() == "testdata" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		s := source{name: name, dir: path.Dir(name)}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		if s.syntax, err = parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution); err != nil {
			return err
		}
		for _, spec := range s.syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			s.imports = append(s.imports, imported)
		}
		all = append(all, s)
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d files: %v", len(all), err)
	}
	return all
}

// matches reports whether a path is one of some patterns, in which /... stands for a whole tree.
func matches(path string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		root, tree := strings.CutSuffix(pattern, "/...")
		return path == root || tree && strings.HasPrefix(path, root+"/")
	})
}

func TestImportsRunOneWay(t *testing.T) {
	for _, s := range sources(t) {
		layer := s.dir
		for layers[layer] == nil && layer != "." {
			layer = path.Dir(layer)
		}
		for _, imported := range s.imports {
			if own, ok := strings.CutPrefix(imported, "pawl/"); ok && !matches(own, layers[layer]...) {
				t.Errorf("%s imports %s, and may only import %v", s.name, imported, layers[layer])
			}
		}
	}
}

func TestOnlyTheEventStoreKnowsOfNATS(t *testing.T) {
	for _, s := range sources(t) {
		for _, imported := range s.imports {
			if matches(imported, "github.com/nats-io/...", "github.com/synadia-io/...") && !matches(s.dir, "eventstore/...", "examples/...") {
				t.Errorf("%s imports %s", s.name, imported)
			}
		}
	}
}

func TestTheDomainDoesNoIOAndReadsNoClockOrRandomSource(t *testing.T) {
	impure := []string{"os/...", "net/...", "syscall", "log/...", "database/...", "crypto/rand", "math/rand/...", "github.com/google/uuid"}
	clock := []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"}
	for _, s := range sources(t) {
		if !matches(s.dir, "domain/...") {
			continue
		}
		for _, imported := range s.imports {
			if matches(imported, impure...) && !matches(imported, "net/url", "net/mail") {
				t.Errorf("%s imports %s", s.name, imported)
			}
		}
		for node := range ast.Preorder(s.syntax) {
			if use, ok := node.(*ast.SelectorExpr); ok && slices.Contains(clock, use.Sel.Name) {
				if from, ok := use.X.(*ast.Ident); ok && from.Name == "time" {
					t.Errorf("%s uses time.%s", s.name, use.Sel.Name)
				}
			}
		}
	}
}

func TestStateMachinesDoNotImportEachOther(t *testing.T) {
	machines := map[string]bool{}
	for _, machine := range projections.Machines {
		for _, event := range machine.Events {
			machines[event.PkgPath()] = true
		}
	}
	// A calculation that imported one would bring it into any other that used it.
	for _, s := range sources(t) {
		for _, imported := range s.imports {
			if matches(s.dir, "domain/...") && machines[imported] {
				t.Errorf("%s imports %s", s.name, imported)
			}
		}
	}
}
