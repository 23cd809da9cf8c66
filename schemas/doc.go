// Package schemas holds the generated OpenAPI description and the JSON Schema
// of every event. Its test fails when they drift from the code.
package schemas

//go:generate go test . -update
