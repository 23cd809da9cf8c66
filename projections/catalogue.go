package projections

import (
	"context"
	"slices"
	"sync"

	"pawl/domain/knowledge"
)

// catalogue is what a search needs of one base in memory: all but the text.
// It is replaced, never changed, and a later one serves earlier revisions too.
type catalogue struct {
	revision, indexed int
	documents         []listedDocument
	passages          []listedPassage // by ascending id
}

type listedDocument struct {
	knowledge.Heading
	id                              int64
	passages, terms, added, removed int
}

func (d *listedDocument) in(revision int) bool {
	return d.added <= revision && (d.removed == 0 || d.removed > revision)
}

type listedPassage struct {
	id       int64
	document int // an index of documents
	vector   knowledge.Vector
	norm     float64
}

// catalogues holds one for each base that has been searched.
type catalogues struct {
	bases sync.Map // of *catalogueSlot, by id
}

type catalogueSlot struct {
	sync.Mutex
	latest *catalogue
}

// at returns a catalogue that is at least as new as a view, and reads only what its last one lacks.
func (c *catalogues) at(ctx context.Context, view *database, base int64, revision, indexed int) (*catalogue, error) {
	held, _ := c.bases.LoadOrStore(base, &catalogueSlot{latest: new(catalogue)})
	slot := held.(*catalogueSlot)
	slot.Lock()
	defer slot.Unlock()
	was := slot.latest
	if was.revision >= revision {
		return was, nil
	}
	if was.indexed != indexed {
		was = new(catalogue)
	}
	next := &catalogue{revision: revision, indexed: indexed, documents: slices.Clone(was.documents), passages: slices.Clip(was.passages)}
	places := make(map[int64]int, len(was.documents))
	for i, d := range was.documents {
		places[d.id] = i
	}
	changed, err := collect(ctx, view, func(d *listedDocument) []any {
		return []any{&d.id, decoded{&d.Heading}, &d.terms, &d.added, &d.removed}
	},
		"SELECT id, heading, terms, added, removed FROM documents WHERE base = ?1 AND (added > ?2 OR removed > ?2) ORDER BY id", base, was.revision)
	if err != nil {
		return nil, err
	}
	var added []int64
	for _, d := range changed {
		if i, known := places[d.id]; known {
			next.documents[i].removed = d.removed
		} else {
			places[d.id], next.documents, added = len(next.documents), append(next.documents, d), append(added, d.id)
		}
	}
	const query = "SELECT id, document, vector FROM passages WHERE document IN (SELECT value FROM json_each(?)) ORDER BY document, id"
	err = view.each(ctx, query, []any{list(added)}, func(scan func(...any) error) error {
		var p listedPassage
		var document int64
		err := scan(&p.id, &document, (*[]byte)(&p.vector))
		p.document, p.norm = places[document], p.vector.Norm()
		next.documents[p.document].passages++
		next.passages = append(next.passages, p)
		return err
	})
	if err == nil {
		slot.latest = next
	}
	return next, err
}
