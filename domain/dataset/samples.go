package dataset

import "slices"

// A shadow test is decided by held-out cases alone once there are this many.
const minHeldOut = 9

// Sample is a case that is put to a version. Only a dataset can make one, and
// never a Visible one from a run, so the writer cannot be handed a run.
type Sample struct {
	numbered Numbered
	visible  bool
	deciding bool
}

// Number is the sample's place in its dataset.
func (s Sample) Number() int { return s.numbered.Number }

// Case is the question, and what a good answer must satisfy.
func (s Sample) Case() Case { return s.numbered.Case }

// Key is set if the sample came from people's runs: what is derived from it belongs under that key too.
func (s Sample) Key() string { return s.numbered.Key }

// Visible reports whether the writer may learn from the sample.
func (s Sample) Visible() bool { return s.visible }

// Deciding reports whether the sample counts in a shadow test.
func (s Sample) Deciding() bool { return s.deciding }

// Samples returns the cases of a version that can be graded and came from no
// run. With too few held out, every one both teaches and decides.
func (s *State) Samples(version int, open Opener) (samples []Sample, heldOut bool, err error) {
	cases, err := s.Cases(Span{Version: version, Impersonal: true}, open)
	if err != nil {
		return nil, false, err
	}
	trained := map[string]bool{}
	for _, c := range cases {
		if c.Split == Train {
			trained[s.Entries[c.Number-1].Input] = true
		}
	}
	deciding := 0
	for _, c := range cases {
		if c.Run != "" || !c.Gradable() {
			continue
		}
		// A held-out case that repeats a training one would flatter the candidate.
		sample := Sample{numbered: c, visible: c.Split == Train, deciding: !trained[s.Entries[c.Number-1].Input]}
		if samples = append(samples, sample); sample.deciding {
			deciding++
		}
	}
	if deciding < minHeldOut {
		for i := range samples {
			samples[i].visible, samples[i].deciding = true, true
		}
	}
	return samples, deciding >= minHeldOut, nil
}

// Whole returns every case of a version that can be graded, whatever its side,
// and how many cannot. They all decide, and none teaches.
func (s *State) Whole(version int, open Opener) (samples []Sample, leftOut int, err error) {
	cases, err := s.Cases(Span{Version: version}, open)
	for _, c := range cases {
		if c.Gradable() {
			samples = append(samples, Sample{numbered: c, deciding: true})
		}
	}
	return samples, len(cases) - len(samples), err
}

// Find returns the sample with a number, among samples in their order.
func Find(samples []Sample, number int) (Sample, bool) {
	i, found := slices.BinarySearchFunc(samples, number, func(s Sample, number int) int { return s.Number() - number })
	if !found {
		return Sample{}, false
	}
	return samples[i], true
}
