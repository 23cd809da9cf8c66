package llm

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// schema is the part of JSON Schema that endpoints widely enforce. Unlike a
// library's, it has no references and keeps properties in order, which is the
// order in which a model writes them.
type schema struct {
	Type        string      `json:"type,omitempty"` // empty for any value
	Description string      `json:"description,omitempty"`
	Enum        []any       `json:"enum,omitempty"`
	Minimum     json.Number `json:"minimum,omitempty"`
	Maximum     json.Number `json:"maximum,omitempty"`
	MinLength   json.Number `json:"minLength,omitempty"`
	MaxLength   json.Number `json:"maxLength,omitempty"`
	MinItems    json.Number `json:"minItems,omitempty"`
	MaxItems    json.Number `json:"maxItems,omitempty"`
	Items       *schema     `json:"items,omitempty"`
	Properties  properties  `json:"properties,omitempty"`
	Required    []string    `json:"required,omitempty"`
	Additional  any         `json:"additionalProperties,omitempty"` // false for a struct, a schema for a map

	// A model is asked for more than its reply is held to, where one bad item should not cost all the others.
	choices bool // the enum is only asked for
	lenient bool // it is asked for, and may be left out
	upTo    bool // the most items is only asked for
}

type property struct {
	name   string
	schema *schema
}

type properties []property

// MarshalJSON writes an object whose members keep their order.
func (ps properties) MarshalJSON() ([]byte, error) {
	members := make([]string, len(ps))
	for i, p := range ps {
		value, err := json.Marshal(p.schema)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Sprintf("%q:%s", p.name, value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// schemaOf describes a type that does not contain itself.
func schemaOf(t reflect.Type) *schema {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()), t.Kind() == reflect.String:
		return &schema{Type: "string"}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), t.Kind() == reflect.Interface:
		return &schema{}
	case t.Kind() == reflect.Bool:
		return &schema{Type: "boolean"}
	case zero.CanInt(), zero.CanUint():
		return &schema{Type: "integer"}
	case zero.CanFloat():
		return &schema{Type: "number"}
	case t.Kind() == reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case t.Kind() == reflect.Map:
		return &schema{Type: "object", Additional: schemaOf(t.Elem())}
	case t.Kind() == reflect.Struct:
		s := &schema{Type: "object", Additional: false}
		s.addFields(t)
		return s
	}
	panic(fmt.Sprintf("llm: a %v has no JSON Schema", t))
}

func (s *schema) addFields(t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct:
			s.addFields(field.Type)
		case field.IsExported() && name != "-":
			name = cmp.Or(name, field.Name)
			s.Properties = append(s.Properties, property{name, fieldSchema(field)})
			if !strings.Contains(options, "omit") {
				s.Required = append(s.Required, name)
			}
		}
	}
}

func fieldSchema(field reflect.StructField) *schema {
	number := func(tag string) json.Number { return json.Number(field.Tag.Get(tag)) }
	s := schemaOf(field.Type)
	s.Description = field.Tag.Get("doc")
	s.MinItems, s.MaxItems, s.upTo = number("minItems"), cmp.Or(number("maxItems"), number("upTo")), number("upTo") != ""

	value := cmp.Or(s.Items, s) // on a list, the other limits are on each item
	value.Minimum, value.Maximum = number("minimum"), number("maximum")
	value.MinLength, value.MaxLength = number("minLength"), number("maxLength")
	s.lenient, value.choices = field.Tag.Get("lenient") != "", field.Tag.Get("choices") != ""
	if enum := cmp.Or(field.Tag.Get("enum"), field.Tag.Get("choices")); enum != "" {
		for choice := range strings.SplitSeq(enum, ",") {
			if value.Type == "string" {
				value.Enum = append(value.Enum, choice)
			} else {
				value.Enum = append(value.Enum, json.RawMessage(choice))
			}
		}
	}
	return s
}

// enforced is the schema that a reply is held to.
func (s *schema) enforced() *schema {
	held := *s
	if held.Properties, held.Required = nil, slices.Clone(s.Required); s.choices {
		held.Enum = nil
	}
	if s.upTo {
		held.MaxItems = ""
	}
	if s.Items != nil {
		held.Items = s.Items.enforced()
	}
	for _, p := range s.Properties {
		if held.Properties = append(held.Properties, property{p.name, p.schema.enforced()}); p.schema.lenient {
			held.Required = slices.DeleteFunc(held.Required, func(name string) bool { return name == p.name })
		}
	}
	return &held
}

// strict reports whether OpenAI can enforce s: every value has a type, and every object has fixed fields.
func (s *schema) strict() bool {
	switch s.Type {
	case "array":
		return s.Items.strict()
	case "object":
		return s.Additional == false && len(s.Required) == len(s.Properties) &&
			!slices.ContainsFunc(s.Properties, func(p property) bool { return !p.schema.strict() })
	}
	return s.Type != ""
}

// tidy forgives what changes no meaning: fields that were not asked for, null
// for a field that could be left out, and null for an empty list.
func (s *schema) tidy(value any) any {
	switch value := value.(type) {
	case nil:
		if s.Type == "array" {
			return []any{}
		}
	case []any:
		if s.Items != nil {
			for i, item := range value {
				value[i] = s.Items.tidy(item)
			}
		}
	case map[string]any:
		return s.tidyObject(value)
	}
	return value
}

func (s *schema) tidyObject(object map[string]any) map[string]any {
	if s.Additional == nil {
		return object
	}
	tidied := map[string]any{}
	if values, isMap := s.Additional.(*schema); isMap {
		for name, value := range object {
			tidied[name] = values.tidy(value)
		}
	}
	for _, p := range s.Properties {
		if value, ok := object[p.name]; ok && (value != nil || slices.Contains(s.Required, p.name) && !p.schema.lenient) {
			tidied[p.name] = p.schema.tidy(value)
		}
	}
	return tidied
}
