package handlers

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"pawl/domain"
)

// fileArgument holds a body that is not JSON.
const fileArgument = "file"

// form lays an operation's input out flat, under the names that HTTP gives its parameters and the fields of its body.
type form struct {
	spec      *Spec
	arguments map[string]argument
}

type argument struct {
	reflect.StructField // its Index leads from the whole input
	required, inBody    bool
}

func formOf(spec *Spec) form {
	f := form{spec, map[string]argument{}}
	for _, field := range reflect.VisibleFields(spec.In) {
		switch name := cmp.Or(field.Tag.Get("path"), field.Tag.Get("query")); {
		case name != "":
			f.arguments[name] = argument{StructField: field, required: field.Tag.Get("path") != ""}
		case field.Name != "Body":
		case field.Type.Kind() == reflect.Slice:
			f.arguments[fileArgument] = argument{StructField: field, required: true, inBody: true}
		default:
			f.addBody(field)
		}
	}
	return f
}

// addBody adds a struct's fields as JSON sees them, which includes those that Go's own names hide.
func (f form) addBody(body reflect.StructField) {
	for field := range body.Type.Fields() {
		field.Index = slices.Concat(body.Index, field.Index)
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			f.arguments[name] = argument{StructField: field, required: options == "", inBody: true}
		} else if field.Anonymous {
			f.addBody(field)
		}
	}
}

// only keeps the route's own parameters, and some other arguments.
func (f form) only(names []string) form {
	kept := form{f.spec, map[string]argument{}}
	for name, a := range f.arguments {
		if a.Tag.Get("path") != "" {
			kept.arguments[name] = a
		}
	}
	for _, name := range names {
		if kept.arguments[name] = f.arguments[name]; f.arguments[name].Type == nil {
			panic(fmt.Sprintf("%s has no field %s", f.spec.Name, name))
		}
	}
	return kept
}

func (f form) required() []string {
	return slices.DeleteFunc(sortedKeys(f.arguments), func(name string) bool { return !f.arguments[name].required })
}

// fill returns a pointer to the operation's input. It refuses what HTTP would.
func (f form) fill(given arguments) (any, error) {
	in := reflect.New(f.spec.In)
	for _, name := range sortedKeys(given) {
		a, known := f.arguments[name]
		switch {
		case !known:
			return nil, domain.Invalid.Errorf("unknown_field", "there is no argument %.100q here, only %s", name, strings.Join(sortedKeys(f.arguments), ", ")).OnField(name)
		case int64(len(given[name])) > f.spec.MaxBody:
			return nil, domain.TooLarge.Errorf("too_large", "%s is too large: the limit here is %d MB", name, f.spec.MaxBody>>20).OnField(name)
		}
		if err := a.set(name, in.Elem().FieldByIndex(a.Index), given[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range f.required() {
		if given[name] == nil || string(given[name]) == `""` {
			return nil, domain.BadField(name, "is required")
		}
	}
	return in.Interface(), nil
}

func (a argument) isFile() bool { return a.Type == reflect.TypeFor[[]byte]() }

func (a argument) set(name string, field reflect.Value, value []byte) error {
	var file string
	into := field.Addr().Interface()
	if a.isFile() {
		into = &file
	} else if a.Tag.Get("path") != "" && field.CanInt() {
		value = bytes.Trim(value, `"`) // get takes every id as a string, and a suggestion's is a number
	}
	err := json.Unmarshal(value, into, json.RejectUnknownMembers(true))
	switch refusal := domain.Refusal(err); {
	case refusal != nil:
		return refusal.OnField(name)
	case err != nil && field.Kind() == reflect.Struct:
		return domain.BadField(name, "does not have the right fields: %.200s", err)
	case err != nil:
		return domain.BadField(name, "must be of the type %s", a.schema()["type"])
	case !a.inBody && field.CanInt() && field.Int()>>31 != 0:
		return domain.BadField(name, "must be a whole number, and not negative")
	case a.isFile():
		field.SetBytes([]byte(file))
	}
	return nil
}

// read is the inverse of fill.
func (f form) read(in any) arguments {
	given := arguments{}
	for name, a := range f.arguments {
		field := reflect.ValueOf(in).Elem().FieldByIndex(a.Index)
		if field.IsZero() && !a.required {
			continue
		}
		value := field.Interface()
		if a.isFile() {
			value = string(field.Bytes())
		}
		encoded, _ := documentOf(value) // it was read from JSON
		given[name] = encoded.Body
	}
	return given
}

func (a argument) schema() map[string]any {
	schema := schemaOfType(a.Type)
	if doc := a.Tag.Get("doc"); doc != "" {
		schema["description"] = doc
	}
	if choices := a.Tag.Get("enum"); choices != "" {
		schema["enum"] = strings.Split(choices, ",")
	}
	return schema
}

// schemaOfType leaves an object's fields out: a model reads the schemas with every call, and pays for them.
func schemaOfType(t reflect.Type) map[string]any {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOfType(t.Elem())
	case t == reflect.TypeFor[domain.Money](), t.Kind() == reflect.Float64:
		return map[string]any{"type": "number"}
	case t == reflect.TypeFor[[]byte](), t.Kind() == reflect.String:
		return map[string]any{"type": "string"}
	case t.Kind() == reflect.Slice:
		return map[string]any{"type": "array", "items": schemaOfType(t.Elem())}
	case t.Kind() == reflect.Int:
		return map[string]any{"type": "integer"}
	case t.Kind() == reflect.Bool:
		return map[string]any{"type": "boolean"}
	}
	return map[string]any{"type": "object"}
}
