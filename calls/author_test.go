package calls

import (
	"slices"
	"strings"
	"testing"

	"pawl/domain/dataset"
)

func TestAuthorKeepsOnlyUsableCases(t *testing.T) {
	profile, requests := replying(t, `{"cases": [
		{"input": "Please write to mira.okafor@example.com", "criteria": ["Agrees"]},
		{"input": "Can I return a gift?", "criteria": [" ", "Says how"]},
		{"input": "Is there a sale?", "criteria": [" "]},
		{"input": "When do you open?", "criteria": ["Gives the hours"]},
		{"input": "One more than was asked for", "criteria": ["Answers"]}]}`)
	author := &Author{
		Count: 2, Instructions: "Help the customer.", Topics: []string{"gift returns"},
		Exchanges: []Exchange{{Question: "My address is mira.okafor@example.com", Answer: "Noted."}},
	}
	cases, bill, err := author.Call(t.Context(), client, profile, 0, nil)
	var kept []string
	for _, c := range cases.([]dataset.Case) {
		kept = append(kept, strings.Join(slices.Concat([]string{c.Input}, c.Criteria, c.Tags), "|"))
	}
	if want := []string{"Can I return a gift?|Says how|model-written", "When do you open?|Gives the hours|model-written"}; err != nil || !slices.Equal(kept, want) {
		t.Errorf("kept %q, %v", kept, err)
	}
	if request := <-requests; !strings.Contains(request, "gift returns") || bill.Calls != 1 || bill.Cost > Quotes(author, *profile.Price)[0].Ceiling {
		t.Errorf("paid %+v for %s", bill, request)
	}
}

func TestAuthorTakesNothingFromABadReply(t *testing.T) {
	for _, reply := range []string{"Here are some cases.", `{"cases": []}`, `{"cases": [{"input": "Hi", "criteria": ["Greets"]}, {"input": "Bye"}]}`} {
		profile, _ := replying(t, reply)
		if cases, bill, err := (&Author{Count: 2}).Call(t.Context(), client, profile, 0, nil); err == nil || len(cases.([]dataset.Case)) != 0 || bill.Calls != 1 {
			t.Errorf("%s: got %+v for %+v, %v", reply, cases, bill, err)
		}
	}
}
