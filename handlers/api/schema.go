package api

import (
	"encoding/json"
	"math/big"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/domain/scoring"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/projections"
)

// The types whose JSON is not what their Go definition suggests have these stand in for them.
type (
	dollars       float64
	textOrList    string
	textOrTurns   string
	runOrRuns     string
	exactFraction string
)

func (dollars) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeNumber, Minimum: new(0.0), Description: "US dollars, exact"}
}

func (textOrList) Schema(huma.Registry) *huma.Schema {
	return oneOrList(&huma.Schema{Type: huma.TypeString}, &huma.Schema{Type: huma.TypeString})
}

func (textOrTurns) Schema(huma.Registry) *huma.Schema {
	either := oneOrList(&huma.Schema{Type: huma.TypeString}, &huma.Schema{Type: huma.TypeObject, Description: "A message"})
	either.OneOf = append(either.OneOf, &huma.Schema{Type: "null", Description: "Once erased"})
	return either
}

func (runOrRuns) Schema(r huma.Registry) *huma.Schema {
	one := r.Schema(reflect.TypeFor[run.Run](), true, "")
	return oneOrList(one, one)
}

func oneOrList(one, item *huma.Schema) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{one, {Type: huma.TypeArray, Items: item}}}
}

func newRegistry(prefix string) huma.Registry {
	registry := huma.NewMapRegistry(prefix, schemaName)
	for real, standIn := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[domain.Money]():       reflect.TypeFor[dollars](),
		reflect.TypeFor[scoring.Acceptable](): reflect.TypeFor[textOrList](),
		reflect.TypeFor[run.Input]():          reflect.TypeFor[textOrTurns](),
		reflect.TypeFor[handlers.RunBatch]():  reflect.TypeFor[runOrRuns](),
		reflect.TypeFor[big.Rat]():            reflect.TypeFor[exactFraction](),
		reflect.TypeFor[projections.Event]():  reflect.TypeFor[eventstore.Envelope](),
	} {
		registry.RegisterTypeAlias(real, standIn)
	}
	return registry
}

// schemaName puts its package before the name of a domain's or a format's type, since several have a Rule or a State.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, pkg := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if !strings.HasPrefix(t.PkgPath(), "pawl/domain/") && !strings.HasPrefix(t.PkgPath(), "pawl/formats/") || strings.EqualFold(name, pkg) && pkg != "playbook" {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

// EventSchemas returns the JSON Schema of each event type, as a whole CloudEvent.
func EventSchemas() map[string]any {
	schemas := map[string]any{}
	for _, machine := range projections.Machines {
		for name, event := range machine.Events {
			registry := newRegistry("#/$defs/")
			envelope := huma.SchemaFromType(registry, reflect.TypeFor[eventstore.Envelope]())
			envelope.Properties["type"].Enum = []any{name}
			envelope.Properties["data"] = registry.Schema(event, true, "")
			schemas[name] = map[string]any{
				"$schema": "https://json-schema.org/draft/2020-12/schema", "title": name, "type": "object",
				"properties": envelope.Properties, "required": envelope.Required, "$defs": openEnded(registry),
			}
		}
	}
	return schemas
}

// openEnded lets a subscriber's validation pass when a later Pawl adds a field.
func openEnded(registry huma.Registry) json.Marshaler {
	for _, schema := range registry.Map() {
		if schema.AdditionalProperties == false {
			schema.AdditionalProperties = nil
		}
	}
	return registry.(json.Marshaler)
}
