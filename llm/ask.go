package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	openai "github.com/sashabaranov/go-openai"

	"pawl/domain"
	"pawl/domain/model"
)

// A quote is made without knowing the type that will be asked for, so it allows
// for the largest schema: sent twice, at no fewer than two bytes a token.
const (
	maxSchemaBytes = 4096
	maxShapeTokens = maxSchemaBytes
)

const shapeInstruction = "Reply with one JSON object and nothing else. It must match this JSON Schema:\n"

// Ask makes one call whose reply must be a T, a struct. The bill is valid even with an error.
//
// The model writes the fields in their order in T, so put reasons before verdicts.
// A field is required unless it is omitempty or omitzero. The tags doc, enum, minimum,
// maximum, minLength, maxLength, minItems and maxItems describe and limit it. The tags
// choices and upTo are enum and maxItems that are asked for and not enforced, and lenient lets a field be left out.
// Ask panics if T has no schema, or one over 4 KiB.
func Ask[T any](ctx context.Context, c *Client, p model.Profile, r Request) (T, model.Bill, error) {
	var answer, none T
	call := call{Request: r, profile: p, shape: shapeOf(reflect.TypeFor[T]())}
	reply, err := c.complete(ctx, call)
	if err != nil {
		return none, reply.Bill, err
	}
	if reply.CutOff {
		return none, reply.Bill, call.errorf(CodeCutOff, "the reply was cut off, with a limit of %d tokens", r.maxTokens())
	}
	if err := call.shape.decode(reply.Text, &answer); err != nil {
		return none, reply.Bill, call.errorf(CodeInvalid, "the reply %v", err)
	}
	return answer, reply.Bill, nil
}

// shape is a type's schema in the forms that asking for it needs.
type shape struct {
	schema    *schema
	json      json.RawMessage
	validator *jsonschema.Schema
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s, err := compile(schemaOf(t))
	if err != nil {
		panic(fmt.Sprintf("llm: cannot ask for a %v: %v", t, err))
	}
	shapes.Store(t, s)
	return s
}

func compile(schema *schema) (*shape, error) {
	text, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	if len(text) > maxSchemaBytes {
		return nil, fmt.Errorf("its schema has %d bytes, and quotes allow for %d", len(text), maxSchemaBytes)
	}
	var document any
	enforced, err := json.Marshal(schema.enforced())
	if err = errors.Join(err, json.Unmarshal(enforced, &document)); err != nil {
		return nil, err
	}
	const address = "urn:pawl:reply"
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(address, document); err != nil {
		return nil, err
	}
	validator, err := compiler.Compile(address)
	return &shape{schema: schema, json: text, validator: validator}, err
}

// describe adds the schema to the system message. An endpoint that enforces
// a response format does not always show it to the model, and some ignore it.
func (s *shape) describe(messages []domain.Message) []domain.Message {
	system := domain.Message{Role: openai.ChatMessageRoleSystem, Content: shapeInstruction + string(s.json)}
	if len(messages) > 0 && messages[0].Role == system.Role {
		system.Content = messages[0].Content + "\n\n" + system.Content
		messages = messages[1:]
	}
	return append([]domain.Message{system}, messages...)
}

func (s *shape) format() *openai.ChatCompletionResponseFormat {
	return &openai.ChatCompletionResponseFormat{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: s.json, Strict: s.schema.strict()},
	}
}

// decode fills answer from a reply. Its errors continue "the reply", and quote none of it.
func (s *shape) decode(text string, answer any) error {
	var value any
	if json.Unmarshal([]byte(unfence(text)), &value) != nil {
		return errors.New("is not JSON")
	}
	value = s.schema.tidy(value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](s.validator.Validate(value)); ok {
		return explain(invalid)
	}
	// Decoding what was checked, not the text, leaves no way round the check.
	checked, err := json.Marshal(value)
	if err != nil || json.Unmarshal(checked, answer) != nil {
		return errors.New("holds a value that does not fit its field")
	}
	return nil
}

// unfence returns what lies between the outermost code fences, if text is not JSON already.
// A reply with two fenced blocks is ambiguous, and stays invalid.
func unfence(text string) string {
	const fence = "```"
	_, fenced, _ := strings.Cut(text, fence)
	end := strings.LastIndex(fenced, fence)
	if end < 0 || json.Valid([]byte(text)) {
		return text
	}
	return strings.TrimLeft(fenced[:end], "jsonJSON")
}

// explain names one broken rule, in words that come from the schema alone.
func explain(invalid *jsonschema.ValidationError) error {
	for len(invalid.Causes) > 0 {
		invalid = invalid.Causes[0]
	}
	if required, ok := invalid.ErrorKind.(*kind.Required); ok {
		return fmt.Errorf("lacks %s", strings.Join(required.Missing, ", "))
	}
	_, field, ok := strings.Cut(invalid.SchemaURL, "#/properties/")
	if !ok {
		return errors.New("is not a JSON object")
	}
	field = strings.ReplaceAll(field, "/properties/", "/")
	return fmt.Errorf("breaks the %s rule of %s", strings.Join(invalid.ErrorKind.KeywordPath(), " "), field)
}
