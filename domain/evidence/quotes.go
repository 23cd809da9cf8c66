package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on the quotes behind one proposal.
const (
	MaxQuotes      = 12
	MaxQuoteLength = 600 // characters
	maxQuestion    = 300 // characters of the question that is shown beside a quote
)

// Citation is a quote as a model gives it.
type Citation struct {
	Label string `json:"label" doc:"Such as Conversation 1"`
	Quote string `json:"quote" doc:"A few words, copied exactly from it"`
}

// Quote is a citation whose exact text is in the item that it names.
type Quote struct {
	Label string `json:"label"`
	Source
	Question string `json:"question" doc:"The start of what was asked"`
	Text     string `json:"quote"`
	InAnswer bool   `json:"in_answer,omitempty" doc:"It is from the answer itself"`
}

// Support is the quotes that survived the check, and what became of the others.
type Support struct {
	Quotes  []Quote        `json:"evidence"`
	Dropped int            `json:"dropped_quotes"`
	Why     map[string]int `json:"dropped_because,omitempty" doc:"Counts of not_there, not_read, too_long and too_many"`
}

// Check keeps the citations that are really in the set.
func (s Set) Check(citations []Citation) Support {
	support := Support{Quotes: []Quote{}, Why: map[string]int{}}
	for _, citation := range citations {
		text := strings.TrimSpace(citation.Quote)
		item, read := s.Find(citation.Label)
		where := slices.IndexFunc(item.texts(), func(said *string) bool { return text != "" && strings.Contains(*said, text) })
		quote := Quote{Label: item.Label, Source: item.Source, Question: fmt.Sprintf("%.*s", maxQuestion, item.Question), Text: text, InAnswer: where == 0}
		var why string
		switch {
		case !read:
			why = "not_read"
		case where < 0:
			why = "not_there"
		case utf8.RuneCountInString(text) > MaxQuoteLength:
			why = "too_long"
		case slices.Contains(support.Quotes, quote):
			continue
		case len(support.Quotes) == MaxQuotes:
			why = "too_many"
		default:
			support.Quotes = append(support.Quotes, quote)
			continue
		}
		support.Dropped++
		support.Why[why]++
	}
	return support
}

// Answers counts the distinct answers that are quoted themselves, and not just through a comment.
func (s Support) Answers() int {
	quoted := map[string]bool{}
	for _, quote := range s.Quotes {
		if quote.InAnswer {
			quoted[quote.Label] = true
		}
	}
	return len(quoted)
}
