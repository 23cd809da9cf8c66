package domain

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameLength is the most characters in the name of anything.
const MaxNameLength = 100

// CheckName refuses a name that could not stand in a URL path or a terminal.
// It allows spaces and any script, because files bring their own names.
// The @ is kept for NAME@environment.
func CheckName(field, name string) error {
	switch {
	case name == "":
		return BadField(field, "is required")
	case utf8.RuneCountInString(name) > MaxNameLength:
		return BadField(field, "is longer than %d characters", MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsAny(name, `/\@`) || strings.ContainsFunc(name, unprintable):
		return BadField(field, `%q may not contain /, \, @ or control characters`, name)
	case strings.TrimSpace(name) != name || strings.Trim(name, ".") == "":
		return BadField(field, "%q may not be only dots, or start or end with a space", name)
	}
	return nil
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }
