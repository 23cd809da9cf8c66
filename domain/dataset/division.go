package dataset

import (
	"math"
	"slices"
	"strings"
)

// MinHeldOut is the fewest held-out cases that can decide a check.
const MinHeldOut = 5

// Training is a case that a helper may learn from. Only a Division makes one, and never from a held-out case.
type Training struct {
	numbered Numbered
}

// Case is the question, and what a good answer must satisfy.
func (t Training) Case() Numbered { return t.numbered }

// Division sorts the gradable cases of one version. Of those that are held out it gives only the numbers.
type Division struct {
	Training []Training
	HeldOut  []int
	Excluded []int // held out, and copies of something that a helper may have read
	Missing  int   // about how many more cases would make MinHeldOut
}

// Divide sorts cases by their sides or, given a seed, by a draw of its own. seen
// holds the hashes of the questions and runs that a helper has been shown.
func (s *State) Divide(version int, open Opener, seen []string, seed string) (d Division, err error) {
	cases, err := s.Cases(Span{Version: version}, open)
	cases = slices.DeleteFunc(cases, func(c Numbered) bool { return !c.Gradable() })
	known := map[string]bool{}
	for _, hash := range seen {
		known[hash] = true
	}
	if seed != "" {
		s.redraw(cases, known, seed)
	}
	for _, c := range cases {
		if c.Split == Train {
			d.Training, known[s.Entries[c.Number-1].Input] = append(d.Training, Training{c}), true
		}
	}
	for _, c := range cases {
		switch entry := s.Entries[c.Number-1]; {
		case c.Split == Train:
		case entry.among(known):
			d.Excluded = append(d.Excluded, c.Number)
		default:
			// A draw counts each question once.
			d.HeldOut, known[entry.Input] = append(d.HeldOut, c.Number), seed != ""
		}
	}
	d.Missing = s.missing(len(d.HeldOut), len(cases), seed != "")
	return d, err
}

func (e Entry) among(hashes map[string]bool) bool {
	return slices.ContainsFunc(e.ties(), func(tie string) bool { return hashes[tie] })
}

// redraw holds out the dataset's share from among the cases that can measure, and all that are tied to those.
func (s *State) redraw(cases []Numbered, seen map[string]bool, seed string) {
	type ranked struct {
		Entry
		rank string
	}
	order := make([]ranked, len(cases))
	for i, c := range cases {
		order[i] = ranked{s.Entries[c.Number-1], rank(seed + s.Entries[c.Number-1].Input)}
	}
	slices.SortFunc(order, func(a, b ranked) int { return strings.Compare(a.rank, b.rank) })
	held, wanted := map[string]bool{}, s.toHold(len(cases))
	for _, entry := range order {
		if wanted > 0 && !entry.among(seen) && !entry.among(held) {
			wanted--
			for _, tie := range entry.ties() {
				held[tie] = true
			}
		}
	}
	for i, c := range cases {
		if cases[i].Split = Train; s.Entries[c.Number-1].among(held) {
			cases[i].Split = Holdout
		}
	}
}

func (s *State) toHold(cases int) int { return int(math.Round(s.Draw.Share * float64(cases))) }

func (s *State) missing(held, cases int, redrawn bool) (more int) {
	reached := func() int {
		if redrawn {
			return min(s.toHold(cases+more), held+more)
		}
		return held + s.toHold(s.Draw.Dealt+more) - s.Draw.Held
	}
	if held >= MinHeldOut || s.Draw.Share < 0.001 { // with no share, they must be added as held out
		return max(0, MinHeldOut-held)
	}
	for more = 1; reached() < MinHeldOut; {
		more++
	}
	return more
}

// HeldOutRuns returns the hashes of the runs that have become held-out cases.
func (s *State) HeldOutRuns() (hashes []string) {
	for _, entry := range s.Entries {
		if entry.Split == Holdout && entry.Run != "" && entry.Removed == 0 {
			hashes = append(hashes, entry.Run)
		}
	}
	return hashes
}

// Copies reports whether a case is one of some questions, or came from one of some runs, given their hashes.
func (s *State) Copies(number int, hashes []string) bool {
	return slices.ContainsFunc(s.Entries[number-1].ties(), func(tie string) bool { return slices.Contains(hashes, tie) })
}

// Hashes returns the hashes of some cases' questions.
func (s *State) Hashes(numbers []int) map[string]bool {
	hashes := map[string]bool{}
	for _, number := range numbers {
		hashes[s.Entries[number-1].Input] = true
	}
	return hashes
}
