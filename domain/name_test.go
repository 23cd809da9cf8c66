package domain

import (
	"strings"
	"testing"
)

func TestCheckName(t *testing.T) {
	for _, name := range []string{"support", "Support bot v1.2", "客服", ".hidden", strings.Repeat("é", MaxNameLength)} {
		if err := CheckName("name", name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	for _, name := range []string{"", "..", " a", "a ", "a/b", `a\b`, "a@staging", "a\nb", "\x1b[2J", "a\u202eb", "\xff", strings.Repeat("a", MaxNameLength+1)} {
		if refusal := Refusal(CheckName("name", name)); refusal == nil || refusal.Field != "name" {
			t.Errorf("%q: got %v, want a refusal of the field", name, refusal)
		}
	}
}
