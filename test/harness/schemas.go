package harness

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// EventChecker returns a function that holds a decoded event to its published schema, in a folder of them.
func EventChecker(t testing.TB, folder string) func(event Object) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*.json"))
	compiler, schemas := jsonschema.NewCompiler(), map[any]*jsonschema.Schema{}
	compiler.AssertFormat()
	for i := 0; i < len(paths) && err == nil; i++ {
		schemas[strings.TrimSuffix(filepath.Base(paths[i]), ".json")], err = compiler.Compile(paths[i])
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(event Object) {
		t.Helper()
		if schema := schemas[event["type"]]; schema == nil {
			t.Errorf("%s has no schema", event["type"])
		} else if err := schema.Validate(event); err != nil {
			t.Errorf("%s: %v", event["type"], err)
		}
	}
}
