package calls

import (
	"strings"
	"testing"

	"pawl/domain"
	"pawl/domain/model"
	"pawl/llm"
)

func TestAReplyNeverOutgrowsItsQuote(t *testing.T) {
	price, err := model.ParsePrice("1,4")
	if err != nil {
		t.Fatal(err)
	}
	var a Architect
	for range 100 {
		a.Recall(llm.Turn{Text: strings.Repeat("Earlier. ", 500)})
		a.Hear(strings.Repeat("More. ", 500))
	}
	if size := (llm.Request{Messages: a.Messages}).Size(); size > maxArchitectHistory || a.Messages[0].Role != "user" {
		t.Errorf("the history has %d bytes, and begins with the %s", size, a.Messages[0].Role)
	}
	const calls = 6
	quoted := a.QuoteReply(price, calls)
	read := domain.ToolCall{Name: "list", Result: Shorten(strings.Repeat("é", 1<<20))}
	var reserved domain.Money
	for range calls {
		a.Recall(llm.Turn{Calls: []domain.ToolCall{read, read, read}})
		request := a.Request(0, nil)
		if reserved += request.Quote(price).Ceiling; len(request.Turns) == 0 {
			t.Fatal("the latest results were left out")
		}
	}
	if reserved > quoted.Ceiling {
		t.Errorf("it could cost %s, and was quoted at %s", reserved, quoted.Ceiling)
	}
}
