package calls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/llm"
)

const (
	searchTool = "search_knowledge"
	// MaxSearches is how often one answer in a test may search. All of them are reserved for.
	MaxSearches = 20
	// maxFound bounds the bytes that a search adds to the prompt.
	maxFound = 8 << 10
	// Somebody is waiting for a question's embedding.
	queryTimeout = 30 * time.Second
)

// Base is one revision of a knowledge base, ready to be searched.
type Base struct {
	Name    string
	Profile *model.Profile // priced; nil for full text
	Close   float64
	Overlay *knowledge.Overlay
	Find    func(context.Context, knowledge.Query, knowledge.Vector, *knowledge.Overlay) ([]knowledge.Hit, error)
}

func (b Base) request(question string) llm.Request {
	r := llm.Request{Inputs: []string{question}, Timeout: queryTimeout}
	for i := 0; b.Overlay != nil && i < len(b.Overlay.Passages); i++ {
		r.Inputs = append(r.Inputs, b.Overlay.Passages[i].Text)
	}
	return r
}

// Library is the bases of one search. The built-in runner and the user's own agent both search through it.
type Library []Base

// Quote prices one search.
func (l Library) Quote() (quote model.Quote) {
	const likelyQuery = 100
	for _, b := range l {
		if b.Profile != nil {
			priced := func(size int) model.Quote { return b.request(strings.Repeat(" ", size)).Quote(*b.Profile.Price) }
			quote = quote.Plus(model.Quote{Calls: 1, Likely: priced(likelyQuery).Likely, Ceiling: priced(knowledge.MaxQuery).Ceiling})
		}
	}
	return quote
}

// quoteAnswer expects one search of an answer, and allows for all that it may make.
func (l Library) quoteAnswer() model.Quote {
	one := l.Quote()
	quote := one
	for range MaxSearches - 1 {
		quote.Ceiling = quote.Ceiling.Plus(one.Ceiling)
	}
	return quote
}

// Found is the outcome of a search.
type Found struct {
	Hits []knowledge.Hit
	Bill model.Bill // valid even after an error

	// The question's embedding, and the base that asked for it, if any did.
	Vector knowledge.Vector
	By     Base
}

// Search fails as a whole if any base cannot be searched.
func (l Library) Search(ctx context.Context, client *llm.Client, query knowledge.Query) (found Found, err error) {
	ranked := make([][]knowledge.Hit, len(l))
	for i, b := range l {
		var vector knowledge.Vector
		if b.Profile != nil {
			vectors, bill, err := embedTexts(ctx, client, *b.Profile, b.request(query.Text))
			if found.Bill = found.Bill.Plus(bill); err != nil {
				return found, err
			}
			if vector, found.Vector, found.By = vectors[0], vectors[0], b; len(vectors) > 1 {
				b.Overlay = new(*b.Overlay)
				b.Overlay.Passages = slices.Clone(b.Overlay.Passages)
				for j := range b.Overlay.Passages {
					b.Overlay.Passages[j].Vector = vectors[1+j]
				}
			}
		}
		if ranked[i], err = b.Find(ctx, query, vector, b.Overlay); err != nil {
			return found, err
		}
		for j := range ranked[i] {
			ranked[i][j].Close = ranked[i][j].Score >= b.Close
		}
	}
	found.Hits = knowledge.Merge(ranked, query.Size())
	return found, nil
}

// reach embeds one word for each base that has a model. If that fails, no answer is worth paying for.
func (l Library) reach(ctx context.Context, client *llm.Client) (total model.Bill, _ error) {
	for _, b := range l {
		if b.Profile == nil {
			continue
		}
		_, bill, err := embedTexts(ctx, client, *b.Profile, llm.Request{Inputs: []string{"test"}, Timeout: queryTimeout})
		total = total.Plus(bill)
		if failure, ok := errors.AsType[*llm.Error](err); ok {
			return total, &llm.Error{Code: failure.Code, Message: "the embedding model cannot be reached: " + failure.Message, Fatal: true}
		} else if err != nil {
			return total, err
		}
	}
	return total, nil
}

// searcher is the tool. Its results, like any tool's, are sources that claims may be traced to.
func (l *loop) searcher(library Library) tool {
	searches := 0
	return tool{
		Name: searchTool, Description: "Search the knowledge base for passages that answer a question.", Parameters: oneString("query"),
		live: true,
		run: func(ctx context.Context, client *llm.Client, arguments json.RawMessage) (string, error) {
			query := knowledge.Query{Text: knowledge.Clip(argument(arguments, "query"), knowledge.MaxQuery)}
			if query.Validate() != nil {
				return "Give a query to search for.", nil
			}
			if searches++; searches > MaxSearches {
				return "", errors.New("the answer made too many searches")
			}
			start := time.Now()
			found, err := library.Search(ctx, client, query)
			l.reply.bill, l.reply.Latency = l.reply.bill.Plus(found.Bill), l.reply.Latency+time.Since(start)
			if err != nil {
				return "", fmt.Errorf("a search failed: %w", err)
			}
			l.reply.overlay = l.reply.overlay || knowledge.HasOverlay(found.Hits)
			return passages(found.Hits), nil
		},
	}
}

func passages(hits []knowledge.Hit) string {
	if len(hits) == 0 {
		return "Nothing was found."
	}
	var parts []string
	for _, hit := range hits {
		parts = append(parts, fmt.Sprintf("From %s:\n%s", hit.Document, hit.Text))
	}
	return strings.Join(parts, "\n\n")
}
