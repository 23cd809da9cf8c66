package playbookfile

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"pawl/domain/playbook"
)

// values is all that front matter can say. Its JSON names are the keys.
type values struct {
	Name string `json:"name,omitempty"`
	playbook.Content
	playbook.Settings
}

// keySet holds the fields of a struct under their JSON names.
type keySet map[string]reflect.StructField

var (
	knownKeys   = keysOf(reflect.TypeFor[values]())
	contentKeys = keysOf(reflect.TypeFor[playbook.Content]())
)

func keysOf(structType reflect.Type) keySet {
	keys := make(keySet)
	for _, field := range reflect.VisibleFields(structType) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys[name] = field
		}
	}
	return keys
}

// suggest asks whether an unknown key was meant as a known one. It returns
// nothing if none is near.
func (k keySet) suggest(typed string) string {
	typed = fold(typed)
	suggestion, least := "", 0
	for _, key := range slices.Sorted(maps.Keys(k)) {
		known := fold(key)
		tolerance := max(1, len(known)/4)
		if len(typed) > len(known)+tolerance {
			continue
		}
		slips := levenshtein.ComputeDistance(typed, known)
		if slips == 2 && sameLetters(typed, known) {
			slips = 1 // two letters swapped
		}
		if slips <= tolerance && (suggestion == "" || slips < least) {
			suggestion, least = fmt.Sprintf("; did you mean %q?", key), slips
		}
	}
	return suggestion
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(key string) string { return separators.Replace(strings.ToLower(key)) }

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(strings.SplitSeq(a, "")), slices.Sorted(strings.SplitSeq(b, "")))
}
