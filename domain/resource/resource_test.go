package resource

import (
	"strings"
	"testing"

	"pawl/domain"
)

func TestSave(t *testing.T) {
	first := Text{Kind: Skill, Name: "refunds", Version: 1, Body: "Refund in 30 days."}
	for name, test := range map[string]struct {
		change  func(*Text)
		latest  int
		refused string
	}{
		"the same text":             {change: func(*Text) {}, latest: 1},
		"whatever version it names": {change: func(c *Text) { c.Version = 7 }, latest: 1},
		"a new body":                {change: func(c *Text) { c.Body = "Never refund." }, latest: 2},
		"a new way to load it":      {change: func(c *Text) { c.OnDemand = true }, latest: 2},
		"the largest body":          {change: func(c *Text) { c.Body = strings.Repeat("a", MaxBody) }, latest: 2},
		"one byte more":             {change: func(c *Text) { c.Body = strings.Repeat("a", MaxBody+1) }, refused: "too_large"},
		"a blank body":              {change: func(c *Text) { c.Body = " \n" }, refused: "invalid_field"},
		"another encoding":          {change: func(c *Text) { c.Body = "caf\xe9" }, refused: "invalid_encoding"},
	} {
		s, text := State{Versions: []Text{first}}, first
		test.change(&text)
		events, err := Save(text).Decide(&s, domain.Env{})
		if err != nil || test.refused != "" {
			if refusal := domain.Refusal(err); refusal == nil || refusal.Code != test.refused {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		for _, e := range events {
			e.Apply(&s, domain.Env{})
		}
		if text.Version = test.latest; s.Latest() != text || s.Versions[0] != first || len(s.Versions) != test.latest {
			t.Errorf("%s: the latest of %d versions is number %d", name, len(s.Versions), s.Latest().Version)
		}
	}
}

func TestAnIDHoldsOneSlash(t *testing.T) {
	if kind, name := Split(ContextFile.ID("prices")); kind != ContextFile || name != "prices" {
		t.Errorf("got %s %q", kind, name)
	}
	if _, err := (Save{Kind: Skill, Name: "a/b", Body: "Text."}).Decide(new(State), domain.Env{}); !domain.IsKind(err, domain.Invalid) {
		t.Errorf("a name with a slash: %v", err)
	}
}
