package domain

import (
	"errors"
	"fmt"
)

// Kind is the class of a refusal. Adapters map it to a status or an exit code.
type Kind int

// The kinds of refusal.
const (
	Invalid Kind = iota + 1
	Unauthenticated
	Forbidden
	NotFound
	Conflict
	TooLarge
	OverBudget
	Upstream
	Unavailable
)

// Error is a refusal whose message is safe to show to the caller.
type Error struct {
	Kind    Kind
	Code    string // stable, for programs
	Message string
	Field   string // the field at fault, if one is
	Line    int    // the line at fault, from 1, if one is
	Details any    // what a program needs in order to try again, such as a price
}

// Errorf returns a refusal of this kind.
func (k Kind) Errorf(code, format string, args ...any) *Error {
	return &Error{Kind: k, Code: code, Message: fmt.Sprintf(format, args...)}
}

// BadField refuses the value of one field. The message continues the field's name.
func BadField(field, format string, args ...any) *Error {
	return Invalid.Errorf("invalid_field", "%s %s", field, fmt.Sprintf(format, args...)).OnField(field)
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	}
	return e.Message
}

// OnField returns a copy that names the field at fault.
func (e *Error) OnField(field string) *Error {
	located := *e
	located.Field = field
	return &located
}

// OnLine returns a copy that names the line at fault.
func (e *Error) OnLine(line int) *Error {
	located := *e
	located.Line = line
	return &located
}

// Refusal returns the refusal in err's chain, or nil if err is a fault or nil.
func Refusal(err error) *Error {
	refusal, _ := errors.AsType[*Error](err)
	return refusal
}

// IsKind reports whether err is a refusal of the given kind.
func IsKind(err error, kind Kind) bool {
	refusal := Refusal(err)
	return refusal != nil && refusal.Kind == kind
}
