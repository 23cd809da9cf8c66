package playbookfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"pawl/domain"
)

// frontMatter is what was read from between the fences.
type frontMatter struct {
	root     *yaml.Node
	values   values
	warnings []string
}

func readFrontMatter(source []byte) (*frontMatter, error) {
	root, err := parseYAML(source)
	if err != nil {
		return nil, err
	}
	matter := &frontMatter{root: root}
	for key, value := range entries(root) {
		if err := matter.read(key, value); err != nil {
			return nil, err
		}
	}
	return matter, nil
}

func (m *frontMatter) read(key, value *yaml.Node) error {
	field, known := knownKeys[key.Value]
	switch {
	case borrowed(key.Value, value):
	case key.Value == "instructions":
		m.warn(key, `"instructions" is kept but not used: the instructions are the text below the front matter`)
	case !known:
		if suggestion := knownKeys.suggest(key.Value); suggestion != "" {
			m.warn(key, "%q is kept but not used%s", key.Value, suggestion)
		}
	default:
		// Other formats have keys named like those of the content. None has Pawl's
		// settings, and a setting that was passed over could turn a check off.
		_, shared := contentKeys[key.Value]
		refusal := m.set(field, key, value)
		if refusal == nil {
			return nil
		}
		if refusal.Code != wrongShape || !shared {
			return refusal
		}
		m.warn(key, "%q is kept but not used: %s", key.Value, refusal.Message)
	}
	return m.keep(key, value)
}

// borrowed reports whether an entry is in the form that .prompty or agent
// files give it, and so is not a slip for the key of Pawl's that it resembles.
func borrowed(key string, value *yaml.Node) bool {
	switch key {
	case "model":
		return value.Kind == yaml.MappingNode
	case "tools":
		return value.Tag == "!!str"
	case "sample":
		return value.Kind == yaml.MappingNode || strings.HasPrefix(value.Value, "${")
	}
	return false
}

func (m *frontMatter) set(field reflect.StructField, key, value *yaml.Node) *domain.Error {
	if isNull(value) {
		return nil
	}
	data, refusal := appendJSON(nil, value, field.Type, key.Value)
	if refusal != nil {
		return refusal
	}
	target := reflect.ValueOf(&m.values).Elem().FieldByIndex(field.Index)
	if err := json.Unmarshal(data, target.Addr().Interface()); err != nil {
		return domain.BadField(key.Value, "can't be read: %v", err).OnLine(key.Line)
	}
	if field.Type.Kind() == reflect.Slice && strings.Contains(value.Value, ",") {
		m.warn(key, "%q is read as one item, commas included; write [a, b] for several", key.Value)
	}
	return nil
}

// keep holds on to an entry that Pawl does not read.
func (m *frontMatter) keep(key, value *yaml.Node) error {
	data, refusal := appendJSON(nil, value, anyType, key.Value)
	if refusal != nil {
		return refusal
	}
	if m.values.Extra == nil {
		m.values.Extra = make(map[string]json.RawMessage)
	}
	m.values.Extra[key.Value] = data
	return nil
}

func (m *frontMatter) warn(key *yaml.Node, format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf("line %d: %s", key.Line, fmt.Sprintf(format, args...)))
}

// lineOf finds a dotted field. For one that is missing, it is the line of what should hold it.
func (m *frontMatter) lineOf(field string) int {
	node, line := m.root, m.root.Line
	for name := range strings.SplitSeq(field, ".") {
		for key, value := range entries(node) {
			if key.Value == name {
				node, line = value, key.Line
				break
			}
		}
	}
	return line
}
