package screen

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"pawl/domain/scoring/words"
)

// labels returns, one to a line, the short expected answers that the task needs
// named. One that is only picked out of its own case, as a customer's name
// might be, is not a label.
func labels(cases []Case) string {
	found := map[string]bool{}
	for _, c := range cases {
		for _, expected := range c.Expected {
			if !found[expected] && words.Count(expected) <= 5 && !strings.ContainsAny(expected, "{[") && !c.says(expected) {
				found[expected] = true
			}
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(found)), "\n")
}

func (c Case) says(phrase string) bool {
	return slices.ContainsFunc(c.Texts, func(text string) bool { return words.Tokenise(text).Has(phrase) })
}

// prose returns the case's texts and answers. Of JSON it keeps only the values:
// the keys are a format, which a proposal is free to spell out.
func (c Case) prose() []string {
	var texts []string
	for _, text := range slices.Concat(c.Texts, c.Expected) {
		var value any = text
		if json.Valid([]byte(text)) {
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			_ = decoder.Decode(&value) // valid, so it cannot fail
		}
		texts = appendValues(texts, value)
	}
	return texts
}

func appendValues(texts []string, value any) []string {
	switch v := value.(type) {
	case string:
		return append(texts, words.Plain(v))
	case json.Number:
		return append(texts, string(v))
	case []any:
		for _, item := range v {
			texts = appendValues(texts, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			texts = appendValues(texts, v[key])
		}
	}
	return texts
}
