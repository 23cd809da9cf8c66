package calls

import (
	"slices"
	"strings"
	"testing"

	"pawl/domain/advice"
	"pawl/domain/dataset"
	"pawl/domain/errand"
	"pawl/domain/evidence"
	"pawl/domain/scoring"
	"pawl/domain/variant"
	"pawl/llm"
)

func classifying(instructions string, items ...evidence.Item) *Assistant {
	failed := evidence.Item{Question: "Where is the card of Marcell Ozuna?", Answer: "It is on its way.", Expected: []string{"card_arrival"}}
	return &Assistant{
		Task: errand.Improve, Content: variant.Content{Instructions: instructions}, Room: 1 << 20,
		Evidence: evidence.Gather(append(items, failed)), Results: []Results{{Labels: []string{"card_arrival", "top_up"}}},
	}
}

func TestEveryLabelIsListedAsSpelledWhateverTheModelSays(t *testing.T) {
	profile, _ := replying(t, `{"labels": [{"label": "Card_Arrival", "choose_when": "A card\nis late."}, {"label": "top_up", "choose_when": "It speaks of Marcell Ozuna."}, {"label": "invented", "choose_when": "Never."}]}`)
	result, _, err := classifying("Name the intent.").Call(t.Context(), llm.New(func(string) string { return "" }), profile, 0, nil)
	suggestions := result.(*advice.Report).Suggestions
	if err != nil || len(suggestions) != 1 || len(suggestions[0].Quotes) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if _, text := suggestions[0].Change.Texts(); !strings.Contains(text, "\n- card_arrival: A card is late.\n- top_up\nReply") {
		t.Errorf("it adds %q", text)
	}
}

func TestOtherWorkGetsTheWholeBrief(t *testing.T) {
	for name, a := range map[string]*Assistant{
		"the labels are listed": classifying("Say card_arrival or top_up."),
		"a person complained":   classifying("Name the intent.", evidence.Item{Run: "1", Comment: "Rude."}),
	} {
		if a.glossary() != nil {
			t.Errorf("only a glossary is asked for, though %s", name)
		}
	}
}

func TestShortAnswersAreLabelsOnlyIfNothingMoreMayBeSaid(t *testing.T) {
	cases := slices.Repeat([]dataset.Case{{Expected: scoring.Acceptable{"two years"}}}, 4)
	if Labels(scoring.Equals, cases) == nil || Labels(scoring.Contains, cases) != nil || Labels(scoring.Auto, cases) != nil {
		t.Error("the way of grading was not heeded")
	}
}
