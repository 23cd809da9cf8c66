// Package variables finds and fills in the {{name}} variables of a playbook.
//
// A name is letters, digits and underscores, and does not start with a digit.
// Spaces may stand inside the braces. Every other use of braces is text, so
// prompts that hold JSON or another template language come through unharmed.
package variables

import (
	"regexp"
	"strings"
)

var (
	variable = regexp.MustCompile(`\{\{[ \t]*[\pL_][\pL\pM\p{Nd}_]*[ \t]*\}\}`)
	braced   = regexp.MustCompile(`\{+[^{}\n]+\}`)
)

// In returns the names of the variables in text, each once, in the order first seen.
func In(text string) []string {
	var names []string
	seen := map[string]bool{}
	for _, written := range variable.FindAllString(text, -1) {
		if name := nameOf(written); !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}

// Missing returns the variables in text that have no value. An empty value is a value.
func Missing(text string, values ...map[string]string) []string {
	var missing []string
	for _, name := range In(text) {
		if _, ok := lookUp(name, values); !ok {
			missing = append(missing, name)
		}
	}
	return missing
}

// Render fills in each variable from the first map that has it, and leaves the
// others as written. It makes one pass, so braces in a value stay text.
func Render(text string, values ...map[string]string) string {
	return variable.ReplaceAllStringFunc(text, func(written string) string {
		if value, ok := lookUp(nameOf(written), values); ok {
			return value
		}
		return written
	})
}

// Lookalikes returns the columns that text writes as {name}, which is plain
// text but was probably meant as a variable.
func Lookalikes(text string, columns []string) []string {
	single := map[string]bool{}
	for _, written := range braced.FindAllString(text, -1) {
		if !strings.HasPrefix(written, "{{") {
			single[nameOf(written)] = true
		}
	}
	var found []string
	for _, column := range columns {
		if single[column] {
			delete(single, column)
			found = append(found, column)
		}
	}
	return found
}

func nameOf(written string) string { return strings.Trim(written, "{} \t") }

func lookUp(name string, values []map[string]string) (string, bool) {
	for _, known := range values {
		if value, ok := known[name]; ok {
			return value, true
		}
	}
	return "", false
}
