package api

import (
	"maps"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"pawl/domain"
	"pawl/handlers"
)

// layout says where in a request each part of an operation's input goes.
// The server, the client and the OpenAPI description all read it.
type layout struct {
	spec         *handlers.Spec
	method, path string
	params       []param
	body         *reflect.StructField
}

type param struct {
	reflect.StructField
	name, in string // in is path or query
}

const dryRun = "dry_run"

func layoutOf(spec *handlers.Spec) *layout {
	l := &layout{spec: spec}
	l.method, l.path, _ = strings.Cut(spec.Route, " ")
	for _, field := range reflect.VisibleFields(spec.In) {
		if field.Name == "Body" {
			l.body = &field
		}
		for _, in := range []string{"path", "query"} {
			if name := field.Tag.Get(in); name != "" {
				l.params = append(l.params, param{field, name, in})
			}
		}
	}
	return l
}

// read fills an input from a request, and reports whether that asks for a dry run.
func (l *layout) read(w http.ResponseWriter, r *http.Request, in reflect.Value) (dry bool, err error) {
	var query url.Values
	if r.URL.RawQuery != "" {
		if query, err = url.ParseQuery(r.URL.RawQuery); err != nil {
			return false, domain.Invalid.Errorf("invalid_query", "the query cannot be read: %v", err)
		}
	}
	for _, p := range l.params {
		text := strings.Join(query[p.name], ",")
		if p.in == "path" {
			text = r.PathValue(p.name)
		} else {
			delete(query, p.name)
		}
		if err := parse(p.name, text, in.FieldByIndex(p.Index)); err != nil {
			return false, err
		}
	}
	if text := query.Get(dryRun); query.Has(dryRun) {
		if dry, err = strconv.ParseBool(text); err != nil {
			return false, domain.BadField(dryRun, "must be true or false")
		}
		delete(query, dryRun)
	}
	if len(query) > 0 { // a misspelt as_of must not quietly give the present
		name := slices.Min(slices.Collect(maps.Keys(query)))
		return false, domain.Invalid.Errorf("unknown_field", "this route has no parameter %.100q", name).OnField(name)
	}
	if l.body != nil {
		err = readBody(w, r, l.spec, in.FieldByIndex(l.body.Index).Addr().Interface())
	}
	return dry, err
}

func parse(name, text string, field reflect.Value) error {
	if text == "" {
		return nil
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	switch field.Kind() {
	case reflect.Int:
		n, err := strconv.ParseUint(text, 10, 31)
		if field.SetInt(int64(n)); err != nil {
			return domain.BadField(name, "must be a whole number, and not negative")
		}
	case reflect.Float64:
		x, err := strconv.ParseFloat(text, 64)
		if field.SetFloat(x); err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return domain.BadField(name, "must be a number")
		}
	case reflect.Bool:
		b, err := strconv.ParseBool(text)
		if field.SetBool(b); err != nil {
			return domain.BadField(name, "must be true or false")
		}
	default:
		field.SetString(text)
	}
	return nil
}
