package schemas

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"pawl/handlers/api"
)

var update = flag.Bool("update", false, "write the files instead of checking them")

func TestTheFilesAreWhatTheCodeGenerates(t *testing.T) {
	files := map[string]any{"openapi.json": api.OpenAPI()}
	for name, schema := range api.EventSchemas() {
		files[filepath.Join("events", name+".json")] = schema
	}
	for path, value := range files {
		want, err := json.MarshalIndent(value, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		if want = append(want, '\n'); *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if have, _ := os.ReadFile(path); string(have) != string(want) {
			t.Errorf("%s is out of date: run go generate ./schemas", path)
		}
	}
	stored, _ := filepath.Glob("events/*.json")
	for _, path := range stored {
		if files[path] == nil {
			t.Errorf("%s describes an event that the code no longer knows, but stored history may hold", path)
		}
	}
}
