package domain

import "fmt"

// Count writes a number with its noun, which must have a regular plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Percent writes a share for reading.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// MaxNote is the most bytes in a rationale or a reason.
const MaxNote = 16 << 10

// CheckNote refuses a rationale or a reason that is past its limit.
func CheckNote(field, note string) error {
	if len(note) > MaxNote {
		return BadField(field, "is longer than 16 KB")
	}
	return nil
}
