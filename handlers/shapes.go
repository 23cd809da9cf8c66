package handlers

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/domain"
	"pawl/projections"
)

// Nothing is the input or output of an operation that has none.
type Nothing struct{}

// With brings a body.
type With[B any] struct {
	Body B
}

const (
	mediaJSONLines = "application/jsonl"
	mediaMarkdown  = "text/markdown"
)

// Document is output that is already bytes.
type Document struct {
	ContentType string
	ETag        string
	Body        []byte
	// Write, if set, gives a body that is too long to hold, in place of Body.
	Write func(io.Writer) error
}

// Ready is a Document that holds the JSON of a T.
type Ready[T any] struct {
	Document
	value *T // for other operations, which must not change it
}

// Shape is a value of the type that the document holds.
func (Ready[T]) Shape() any { return new(T) }

// Raw returns the document, however it is wrapped.
func (d *Document) Raw() *Document { return d }

// Page is part of a list.
type Page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" doc:"Send it as after, for the next page; null on the last"`
}

// Paging asks for part of a list.
type Paging struct {
	After string `query:"after" doc:"The next of the page before"`
	Limit int    `query:"limit" doc:"100 by default, and 1000 at most"`
}

func (p Paging) size() int { return min(cmp.Or(p.Limit, 100), 1000) }

// number reads a cursor that counts.
func (p Paging) number() (int, error) {
	n, err := strconv.Atoi(cmp.Or(p.After, "0"))
	if err != nil || n < 0 {
		return 0, domain.BadField("after", "must be the next of an earlier page")
	}
	return n, nil
}

// pageOf makes a page from one more item than it holds, if there are that many.
func pageOf[T any](items []T, p Paging, cursor func(last T) string) Page[T] {
	if len(items) <= p.size() {
		return Page[T]{Items: append([]T{}, items...)}
	}
	return Page[T]{Items: items[:p.size()], Next: new(cursor(items[p.size()-1]))}
}

// cut makes a page of a whole list, to which items are only ever added at the end.
func cut[T any](items []T, p Paging) (Page[T], error) {
	from, err := p.number()
	return pageOf(items[min(from, len(items)):], p, func(T) string { return strconv.Itoa(from + p.size()) }), err
}

// When asks for something as it stood in the past.
type When struct {
	AsOf string `query:"as_of" doc:"A position, or a time in RFC 3339"`
}

func (a When) moment() (projections.Moment, error) {
	if a.AsOf == "" {
		return projections.Moment{}, nil
	}
	if position, err := strconv.ParseUint(a.AsOf, 10, 64); err == nil {
		return projections.Moment{Position: &position}, nil
	}
	// In a query, an offset's unescaped plus arrives as a space.
	if at, err := time.Parse(time.RFC3339, strings.Replace(a.AsOf, " ", "+", 1)); err == nil && !at.IsZero() {
		return projections.Moment{Time: at}, nil
	}
	return projections.Moment{}, domain.BadField("as_of", "must be a position, or a time such as 2027-01-31T09:00:00Z")
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
