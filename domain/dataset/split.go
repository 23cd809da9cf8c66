package dataset

import (
	"crypto/sha256"
	"math"
	"slices"
	"strings"
)

// Draw deals new cases to the two sides. It counts what it has dealt since the
// share was set, so the share also holds for cases that arrive one at a time.
type Draw struct {
	Share float64 `json:"holdout_share"`
	Dealt int     `json:"dealt"`
	Held  int     `json:"held_out"`
}

// rank orders cases by their text alone, because real files come sorted by label.
func rank(input string) string {
	sum := sha256.Sum256([]byte(input))
	return string(sum[:8])
}

// assign gives every newcomer a side. Cases that are tied, directly or through
// others, share one: first the side of an earlier case, then the side that the
// file gave, and only then a drawn one.
func (d *Draw) assign(newcomers []newcomer, earlier []Entry) {
	ranked, tied := make([]*newcomer, len(newcomers)), map[string][]*newcomer{}
	for i := range newcomers {
		ranked[i] = &newcomers[i]
		for _, tie := range newcomers[i].ties() {
			tied[tie] = append(tied[tie], ranked[i])
		}
	}
	slices.SortFunc(ranked, func(a, b *newcomer) int { return strings.Compare(a.rank, b.rank) })

	placed := make(map[*newcomer]bool, len(newcomers))
	place := func(entry Entry, side Split) (count int) {
		for ties := entry.ties(); len(ties) > 0; ties = ties[1:] {
			for _, n := range tied[ties[0]] {
				if !placed[n] {
					n.Split, placed[n], count = side, true, count+1
					ties = append(ties, n.ties()...)
				}
			}
			delete(tied, ties[0])
		}
		return count
	}
	for _, entry := range earlier {
		place(entry, entry.Split)
	}
	// Where the file contradicts itself, text that may have been learned from stays in training.
	for _, side := range []Split{Train, Holdout} {
		for _, n := range ranked {
			if n.Split == side {
				place(n.Entry, side)
			}
		}
	}
	d.Dealt += len(newcomers) - len(placed)
	for _, n := range ranked {
		if d.Held < int(math.Round(d.Share*float64(d.Dealt))) {
			d.Held += place(n.Entry, Holdout)
		} else {
			place(n.Entry, Train)
		}
	}
}
