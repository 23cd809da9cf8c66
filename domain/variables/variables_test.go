package variables_test

import (
	"slices"
	"testing"

	"pawl/domain/variables"
)

func TestIn(t *testing.T) {
	for text, want := range map[string][]string{
		"{{shop}} and {{ city }} and {{shop}}":      {"shop", "city"},
		`{"shop":{{shop}}}`:                         {"shop"},
		"{{_id2}} {{prénom}} {{名前}}":                {"_id2", "prénom", "名前"},
		`{} {{}} {shop} {{"a": 1}} {"a": {"b": 1}}`: nil,
		"{{item.id}} {{name | upper}} {{f(x)}}":     nil,
		"{% if shop %} {{#each}} {{2}} {{a b}}":     nil,
		"{{shop} {{\nshop}} {{shop":                 nil,
	} {
		if got := variables.In(text); !slices.Equal(got, want) {
			t.Errorf("In(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestRender(t *testing.T) {
	given := map[string]string{"shop": "Acme", "note": "{{shop}} $1", "title": ""}
	defaults := map[string]string{"shop": "the shop", "city": "Leeds", "title": "Dr"}
	for text, want := range map[string]string{
		"{{shop}} in {{ city }}": "Acme in Leeds",
		"{{note}}":               "{{shop}} $1",
		"[{{title}}]":            "[]",
		"{{ unknown }} {shop}":   "{{ unknown }} {shop}",
		`{"shop":{{shop}}}`:      `{"shop":Acme}`,
	} {
		if got := variables.Render(text, given, nil, defaults); got != want {
			t.Errorf("Render(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMissing(t *testing.T) {
	got := variables.Missing("{{d}} {{a}} {{b}} {{c}} {{d}}", map[string]string{"a": ""}, map[string]string{"b": "2"})
	if want := []string{"d", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLookalikes(t *testing.T) {
	text := `{shop} {{city}} {{ town }} {order id} {other} {"plan": {plan}} {shop}`
	got := variables.Lookalikes(text, []string{"shop", "city", "town", "order id", "plan", "absent"})
	if want := []string{"shop", "order id", "plan"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRender(f *testing.F) {
	f.Add("{{a}} {{{ b }}} {c} {{d.e}} \xff")
	f.Fuzz(func(t *testing.T, text string) {
		if got := variables.Render(text); got != text {
			t.Errorf("with no values, %q became %q", text, got)
		}
		values := map[string]string{}
		for _, name := range variables.In(text) {
			values[name] = "?"
		}
		if left := variables.In(variables.Render(text, values)); left != nil {
			t.Errorf("%q were not filled in", left)
		}
	})
}
