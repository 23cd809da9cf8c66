package domain

import (
	"bytes"
	"encoding/json"
)

// SameJSON compares stored forms, in which nil and empty collections are the same.
func SameJSON(a, b any) bool {
	first, errFirst := json.Marshal(a)
	second, errSecond := json.Marshal(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}
