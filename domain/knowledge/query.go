package knowledge

import (
	"cmp"
	"slices"
	"strings"

	"pawl/domain"
)

// The limits of a search.
const (
	MaxQuery     = 2000 // bytes
	defaultLimit = 5
	maxLimit     = 50
	maxAllowed   = 1000
)

// Query is a question, and which passages may answer it.
type Query struct {
	Text      string            `json:"query"`
	Documents []string          `json:"documents,omitzero" doc:"Search only these. An empty list allows none"`
	Metadata  map[string]string `json:"metadata,omitempty" doc:"Search only documents that have all of these values"`
	Limit     int               `json:"limit,omitempty" doc:"The most passages to return; 5 by default, and 50 at most"`
}

// Validate refuses a query that could not be run.
func (q Query) Validate() error {
	switch {
	case strings.TrimSpace(q.Text) == "" || len(q.Text) > MaxQuery:
		return domain.BadField("query", "must be from 1 to %d bytes", MaxQuery)
	case q.Limit < 0 || q.Limit > maxLimit:
		return domain.BadField("limit", "must be from 1 to %d", maxLimit)
	case len(q.Documents) > maxAllowed:
		return domain.BadField("documents", "may name at most %d", maxAllowed)
	}
	return nil
}

// Size is how many passages are wanted.
func (q Query) Size() int { return cmp.Or(q.Limit, defaultLimit) }

// Filter returns the test of whether a document may be searched.
func (q Query) Filter() func(Heading) bool {
	allowed := map[string]bool{}
	for _, name := range q.Documents {
		allowed[name] = true
	}
	return func(h Heading) bool {
		for key, wanted := range q.Metadata {
			if value, has := h.Metadata[key]; !has || value != wanted {
				return false
			}
		}
		return q.Documents == nil || allowed[h.Name]
	}
}

// Overlay is one more document, which only the searches of one side of one test may find.
// Its passages are embedded together with each question, so that no vector of theirs is ever stored.
type Overlay struct {
	Base string
	Document
}

// Hit is a passage that was found.
type Hit struct {
	Base     string            `json:"base"`
	Document string            `json:"document"`
	Title    string            `json:"title,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Text     string            `json:"text"`
	Score    float64           `json:"score" doc:"Up to 1. Scores from different bases cannot be compared"`
	Close    bool              `json:"close" doc:"It reaches its base's min_score"`
	Overlay  bool              `json:"-"` // an agent under test must not be able to tell
}

// Merge takes the best of each base in turn, the close ones first.
func Merge(bases [][]Hit, size int) []Hit {
	hits := []Hit{}
	for _, wanted := range []bool{true, false} {
		for rank := range size {
			for _, ranked := range bases {
				if rank < len(ranked) && ranked[rank].Close == wanted {
					hits = append(hits, ranked[rank])
				}
			}
		}
	}
	return hits[:min(size, len(hits))]
}

// HasOverlay reports whether a search returned its overlay.
func HasOverlay(hits []Hit) bool {
	return slices.ContainsFunc(hits, func(h Hit) bool { return h.Overlay })
}

// ModelChanged refuses to compare vectors that two models made.
func ModelChanged(base string) error {
	return domain.Conflict.Errorf("embedding_model_changed", "the embedding model is no longer the one that indexed the knowledge base %q: restore it, or run pawl knowledge index --again", base)
}
