package table

import (
	"bytes"
	"iter"

	"encoding/json/jsontext"

	"pawl/domain"
)

// span is a valid JSON value and the offset in the file at which it starts.
type span struct {
	value jsontext.Value
	at    int
}

// skipValue validates the next value and holds it to the limits.
func skipValue(decoder *jsontext.Decoder) error {
	for {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() == 0 {
			return err
		}
		if decoder.StackDepth() > maxDepth {
			return domain.TooLarge.Errorf("too_deep", "the JSON is nested more than %d deep", maxDepth)
		}
		if kind, tokens := decoder.StackIndex(decoder.StackDepth()); kind == '{' && tokens > 2*maxKeys {
			return domain.TooLarge.Errorf("too_large", "a JSON object has more than %d keys", maxKeys)
		}
	}
}

// Text is a valid JSON value as a cell holds it: a string without its quotes,
// null as nothing, and all else as it was spelled, less the spacing.
func Text(value jsontext.Value) string {
	var text jsontext.Value
	switch value.Kind() {
	case 'n':
	case '"':
		text, _ = jsontext.AppendUnquote(nil, value)
	default:
		text = value.Clone()
		_ = text.Compact()
	}
	return string(text)
}

// items yields the items of a list, or else the value itself.
func (s span) items() iter.Seq[span] {
	return func(yield func(span) bool) {
		if s.value.Kind() != '[' {
			yield(s)
			return
		}
		for decoder := s.open(); decoder.PeekKind() != ']'; {
			if !yield(s.next(decoder)) {
				return
			}
		}
	}
}

// members yields the members of an object, and nothing for any other value.
func (s span) members() iter.Seq2[string, span] {
	return func(yield func(string, span) bool) {
		if s.value.Kind() != '{' {
			return
		}
		for decoder := s.open(); decoder.PeekKind() != '}'; {
			if name := Text(s.next(decoder).value); !yield(name, s.next(decoder)) {
				return
			}
		}
	}
}

func (s span) hasKey(wanted func(string) bool) bool {
	for name := range s.members() {
		if wanted(name) {
			return true
		}
	}
	return false
}

// open steps inside a list or an object. The value is valid, so no read can fail.
func (s span) open() *jsontext.Decoder {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(s.value), jsontext.AllowDuplicateNames(true))
	_, _ = decoder.ReadToken()
	return decoder
}

func (s span) next(decoder *jsontext.Decoder) span {
	value, _ := decoder.ReadValue()
	end := int(decoder.InputOffset())
	start := end - len(value)
	return span{s.value[start:end], s.at + start}
}
