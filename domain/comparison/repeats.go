package comparison

import (
	"cmp"
	"slices"
)

// How many agreeing repeats confirm a change: a few while every repeat has
// agreed, and more once the answers have shown that they vary.
const (
	steadyRepeats = 2
	noisyRepeats  = 5
	// A case is not asked again after this many of its repeats could not be graded.
	maxUndecidedRepeats = 2
)

// Change is a case whose outcome differs between the sides.
type Change struct {
	Case      int
	MustPass  bool
	Broken    bool // otherwise it is fixed
	Confirmed bool

	agreed, undecided int
	refuted           bool
}

// open reports whether further repeats could still confirm the change.
func (c Change) open() bool { return !c.Confirmed && !c.refuted }

func (p Pair) extraPasses() int { return count(p.Candidate.Passed) - count(p.Incumbent.Passed) }

// Changes finds the cases that differ in the first pass, and weighs their
// repeats. They come in the order of their need: must-pass breaks, breaks, fixes.
func Changes(first, repeats []Pair) []Change {
	extra, mustPass := map[int]int{}, map[int]bool{}
	for _, p := range first {
		if p.decided() {
			extra[p.Case] += p.extraPasses()
			mustPass[p.Case] = p.MustPass
		}
	}
	byCase := map[int]*Change{}
	for number, passes := range extra {
		if passes != 0 {
			byCase[number] = &Change{Case: number, MustPass: mustPass[number], Broken: passes < 0}
		}
	}
	needed := steadyRepeats
	for _, p := range repeats {
		switch c := byCase[p.Case]; {
		case c == nil || c.refuted:
		case !p.decided():
			c.undecided++
		case p.extraPasses() != 0 && p.extraPasses() < 0 == c.Broken:
			c.agreed++
		default:
			c.refuted, needed = true, noisyRepeats
		}
	}
	changes := make([]Change, 0, len(byCase))
	for _, c := range byCase {
		c.Confirmed = !c.refuted && c.agreed >= needed
		changes = append(changes, *c)
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(count(b.Broken)-count(a.Broken), count(b.MustPass)-count(a.MustPass), a.Case-b.Case)
	})
	return changes
}

// NextRepeats lists the cases to ask once more on both sides. All repeats
// together take at most twice the calls of the first pass. When that is too
// few for every change, they go to those that can be seen through.
func NextRepeats(first, repeats []Pair) []int {
	changes := Changes(first, repeats)
	needed := steadyRepeats
	if slices.ContainsFunc(changes, func(c Change) bool { return c.refuted }) {
		needed = noisyRepeats
	}
	var cases []int
	left := 2*len(first) - len(repeats)
	for _, c := range changes {
		if owed := needed - c.agreed; c.open() && c.undecided < maxUndecidedRepeats && owed <= left {
			cases, left = append(cases, c.Case), left-owed
		}
	}
	return cases
}
