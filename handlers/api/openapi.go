package api

import (
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pawl/domain/access"
	"pawl/handlers"
)

// OpenAPI describes every route.
func OpenAPI() *huma.OpenAPI {
	registry := newRegistry("#/components/schemas/")
	description := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Pawl", Version: "1", License: &huma.License{Name: "MIT", Identifier: "MIT"}},
		Components: &huma.Components{
			Schemas:         registry,
			SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
		},
	}
	document := reflect.TypeFor[handlers.Document]()
	plumbing := []*handlers.Spec{
		{Name: "get_health", Route: "GET /healthz", Summary: "Whether the process is up", Needs: access.Anyone, Out: reflect.TypeFor[health]()},
		{Name: "get_readiness", Route: "GET /readyz", Summary: "Whether it can store, and its read models are current", Needs: access.Anyone, Out: reflect.TypeFor[health]()},
		{Name: "get_metrics", Route: "GET /metrics", Summary: "Prometheus metrics", Needs: access.Read, Media: "text/plain", Out: document},
		{Name: "get_openapi", Route: "GET /openapi.json", Summary: "This description", Needs: access.Serve, Out: reflect.TypeFor[map[string]any]()},
	}
	for _, spec := range plumbing {
		spec.In, spec.Status, spec.Reads = reflect.TypeFor[handlers.Nothing](), http.StatusOK, true
	}
	for _, spec := range append(plumbing, handlers.Catalogue...) {
		if spec.Route != "" {
			description.AddOperation(layoutOf(spec).describe(registry))
		}
	}
	description.AddOperation(describeChat(registry))
	return description
}

func (l *layout) describe(registry huma.Registry) *huma.Operation {
	spec := l.spec
	op := &huma.Operation{
		OperationID: spec.Name, Method: l.method, Path: l.path, Summary: spec.Summary,
		Responses: map[string]*huma.Response{
			strconv.Itoa(spec.Status): {Description: http.StatusText(spec.Status), Content: l.output(registry)},
			"default":                 {Description: "A refusal", Content: media("application/problem+json", registry.Schema(reflect.TypeFor[Problem](), true, ""))},
		},
	}
	if spec.Needs != access.Anyone {
		op.Security, op.Description = []map[string][]string{{"key": {}}}, fmt.Sprintf("Needs the permission `%s`.", spec.Needs)
	}
	for _, permission := range spec.Also {
		op.Description += fmt.Sprintf(" Also needs `%s`.", permission)
	}
	for _, p := range l.params {
		schema := huma.SchemaFromField(registry, p.StructField, "")
		op.Parameters = append(op.Parameters, &huma.Param{Name: p.name, In: p.in, Required: p.in == "path", Description: schema.Description, Schema: schema})
		schema.Description, schema.Nullable = "", false
	}
	if !spec.Reads {
		op.Parameters = append(op.Parameters,
			&huma.Param{Name: dryRun, In: "query", Description: "Decide, and store nothing", Schema: &huma.Schema{Type: huma.TypeBoolean}},
			&huma.Param{Name: "Idempotency-Key", In: "header", Description: "A repeat returns the first result", Schema: &huma.Schema{Type: huma.TypeString}})
	}
	if l.body != nil {
		op.RequestBody = &huma.RequestBody{Required: !spec.BodyOptional, Description: fmt.Sprintf("At most %d MB", spec.MaxBody>>20)}
		if l.body.Type == reflect.TypeFor[[]byte]() {
			op.RequestBody.Content = media("text/plain", &huma.Schema{Type: huma.TypeString})
		} else {
			op.RequestBody.Content = media("application/json", registry.Schema(l.body.Type, true, strings.ReplaceAll(spec.In.Name(), "[", "")+"Body"))
		}
	}
	return op
}

func (l *layout) output(registry huma.Registry) map[string]*huma.MediaType {
	out := reflect.New(l.spec.Out).Interface()
	if ready, ok := out.(interface{ Shape() any }); ok {
		out = ready.Shape()
	}
	switch out.(type) {
	case *handlers.Nothing:
		return nil
	case *handlers.Document:
		return media(l.spec.Media, &huma.Schema{Type: huma.TypeString})
	}
	content := media("application/json", registry.Schema(reflect.TypeOf(out).Elem(), true, ""))
	if l.spec == &handlers.ListEvents.Spec {
		content[eventStream] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Description: "Each id is a position, and each data a CloudEvent"}}
	}
	return content
}

func media(contentType string, schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{contentType: {Schema: schema}}
}
