package projections

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"pawl/domain"
	"pawl/domain/knowledge"
)

const (
	// SQLite puts forward this many passages, and they are then scored just as an overlay is.
	shortlist = 100
	// It looks among those that hold the rarest keywords, until these add up to so many.
	maxMatches = 3000
	// Each core takes at least this many vectors.
	minShare = 4096
)

// Search is a query of one revision of a base.
type Search struct {
	knowledge.Query
	Workspace, Base string
	Revision        int
	Vector          knowledge.Vector   // the question's; nil for full text
	Overlay         *knowledge.Overlay // ranked with the rest, and stored nowhere
}

// ErrReindexed refuses a search of vectors or terms that have been replaced.
var ErrReindexed = domain.Conflict.Errorf("knowledge_reindexed", "the knowledge base has been indexed afresh since this began: start again")

type candidate struct {
	id    int64 // of a passage; from overlayID up, of the overlay's
	score float64
}

// The overlay's passages lose a tie, as the newest would.
const overlayID = math.MaxInt64 / 2

func best(candidates []candidate, size int) []candidate {
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.score <= 0 })
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) })
	return candidates[:min(size, len(candidates))]
}

// searching is a search under way.
type searching struct {
	Search
	*catalogue
	view    *database
	base    int64
	allowed []bool // for each document
}

// Search returns the best passages, best first.
func (d *Decisions) Search(ctx context.Context, search Search) (hits []knowledge.Hit, err error) {
	err = d.db.consistent(ctx, func(view *database) error {
		s := searching{Search: search, view: view}
		var revision, indexed int
		err := view.each(ctx, "SELECT id, revision, indexed FROM bases WHERE workspace = ? AND name = ?", []any{s.Workspace, s.Base},
			func(scan func(...any) error) error { return scan(&s.base, &revision, &indexed) })
		if err == nil {
			s.catalogue, err = d.catalogues.at(ctx, view, s.base, revision, indexed)
		}
		if err == nil {
			hits, err = s.run(ctx)
		}
		return err
	})
	return hits, err
}

func (s *searching) run(ctx context.Context) (hits []knowledge.Hit, err error) {
	if s.indexed > s.Revision {
		return nil, ErrReindexed
	}
	allows := s.Filter()
	s.allowed = make([]bool, len(s.documents))
	for i := range s.documents {
		s.allowed[i] = s.documents[i].in(s.Revision) && allows(s.documents[i].Heading)
	}
	if s.Overlay == nil || !allows(s.Overlay.Heading) {
		s.Overlay = new(knowledge.Overlay)
	}
	var candidates []candidate
	if s.Vector != nil {
		candidates, err = s.byVector()
	} else {
		candidates, err = s.byText(ctx)
	}
	if err != nil {
		return nil, err
	}
	candidates = best(candidates, s.Size())
	var ids []int64
	for _, c := range candidates {
		ids = append(ids, c.id)
	}
	texts, err := s.texts(ctx, ids)
	for _, c := range candidates {
		var heading knowledge.Heading
		if c.id >= overlayID {
			heading, texts[c.id] = s.Overlay.Heading, s.Overlay.Passages[c.id-overlayID].Text
		} else {
			heading = s.documents[s.documentOf(c.id)].Heading
		}
		hits = append(hits, knowledge.Hit{
			Base: s.Base, Document: heading.Name, Title: heading.Title, Metadata: heading.Metadata,
			Text: texts[c.id], Score: math.Round(c.score*1e4) / 1e4, Overlay: c.id >= overlayID,
		})
	}
	return hits, err
}

func (s *searching) documentOf(passage int64) int {
	i, _ := slices.BinarySearchFunc(s.passages, passage, func(p listedPassage, id int64) int { return cmp.Compare(p.id, id) })
	return s.passages[i].document
}

func (s *searching) texts(ctx context.Context, ids []int64) (map[int64]string, error) {
	texts := map[int64]string{}
	return texts, s.view.each(ctx, "SELECT id, text FROM passages WHERE id IN (SELECT value FROM json_each(?))", []any{list(ids)}, func(scan func(...any) error) error {
		var id int64
		var text string
		err := scan(&id, &text)
		texts[id] = text
		return err
	})
}

// byVector compares the question with every passage, so it misses none.
func (s *searching) byVector() ([]candidate, error) {
	if len(s.passages) > 0 && len(s.passages[0].vector) != len(s.Vector) {
		return nil, knowledge.ModelChanged(s.Base)
	}
	var candidates []candidate
	for i, p := range s.Overlay.Passages {
		candidates = append(candidates, candidate{overlayID + int64(i), s.Vector.Cosine(p.Vector)})
	}
	var mu sync.Mutex
	var shares sync.WaitGroup
	probe, size := s.Vector.Probe(), s.Size()
	for share := range slices.Chunk(s.passages, max(minShare, len(s.passages)/runtime.GOMAXPROCS(0)+1)) {
		shares.Go(func() {
			var top []candidate
			for _, p := range share {
				if !s.allowed[p.document] {
					continue
				}
				if score := probe.Cosine(p.vector, p.norm); len(top) < size || score > top[size-1].score {
					top = best(append(top, candidate{p.id, score}), size)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			candidates = append(candidates, top...)
		})
	}
	shares.Wait()
	return candidates, nil
}

func (s *searching) byText(ctx context.Context) (candidates []candidate, err error) {
	corpus, err := s.corpus(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := s.nominate(ctx, corpus)
	if err != nil {
		return nil, err
	}
	// The index holds only the present, so what has been removed since is scored without its help.
	for _, p := range s.passages {
		if s.allowed[p.document] && s.documents[p.document].removed != 0 {
			ids = append(ids, p.id)
		}
	}
	texts, err := s.texts(ctx, ids)
	for i, p := range s.Overlay.Passages {
		texts[overlayID+int64(i)] = p.Text
	}
	for id, text := range texts {
		candidates = append(candidates, candidate{id, corpus.Score(text)})
	}
	return candidates, err
}

// corpus counts the overlay in, so that every score is what it would be if that were added.
func (s *searching) corpus(ctx context.Context) (knowledge.Corpus, error) {
	c := knowledge.Corpus{Keywords: knowledge.Keywords(s.Text)}
	c.Holding = make([]int, len(c.Keywords))
	for i := range s.documents {
		if d := &s.documents[i]; d.removed == 0 {
			c.Passages, c.Terms = c.Passages+d.passages, c.Terms+d.terms
		}
	}
	query := ofBase(s.base, "SELECT k.key, v.doc FROM json_each(?) k CROSS JOIN vocabulary# v ON v.term = k.value")
	err := s.view.each(ctx, query, []any{list(c.Keywords)}, func(scan func(...any) error) error {
		var i, holding int
		err := scan(&i, &holding)
		c.Holding[i] = holding
		return err
	})
	for _, p := range s.Overlay.Passages {
		c = c.With(p.Text)
	}
	return c, err
}

// nominate asks SQLite for the best allowed passages. It leaves out common
// keywords, which cost the most and count the least, unless too few are found without them.
func (s *searching) nominate(ctx context.Context, c knowledge.Corpus) (ids []int64, err error) {
	var rarest []int
	for i, holding := range c.Holding {
		if holding > 0 {
			rarest = append(rarest, i)
		}
	}
	slices.SortStableFunc(rarest, func(a, b int) int { return c.Holding[a] - c.Holding[b] })
	var phrases []string
	matches := 0
	for n, i := range rarest {
		phrases, matches = append(phrases, `"`+c.Keywords[i]+`"`), matches+c.Holding[i]
		if n+1 < len(rarest) && matches+c.Holding[rarest[n+1]] <= maxMatches {
			continue
		}
		if ids, err = s.match(ctx, strings.Join(phrases, " OR ")); err != nil || len(ids) >= s.Size() {
			break
		}
	}
	return ids, err
}

func (s *searching) match(ctx context.Context, expression string) (ids []int64, err error) {
	query := ofBase(s.base, "SELECT rowid FROM terms# WHERE terms# MATCH ? ORDER BY rank")
	err = s.view.each(ctx, query, []any{expression}, func(scan func(...any) error) error {
		var id int64
		if err := scan(&id); err != nil || !s.allowed[s.documentOf(id)] {
			return err
		}
		if ids = append(ids, id); len(ids) == shortlist {
			return errEnough
		}
		return nil
	})
	return ids, err
}
