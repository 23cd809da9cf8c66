package comparison

import (
	"maps"
	"slices"
)

// fewestShared is how many cases comparisons must have in common before their baselines can be told apart from chance.
const fewestShared = 5

// Noise is how far the grading of several comparisons on one baseline can be trusted.
type Noise struct {
	Noisy    bool  `json:"noisy"`
	Cases    []int `json:"cases,omitempty" doc:"Those on which one text was graded both ways"`
	Shared   int   `json:"shared" doc:"Cases that more than one attempt asked"`
	Compared bool  `json:"compared" doc:"There were five of those, so the unchanged playbook's scores could be compared"`
}

// FindNoise reads all the pairs, repeats included, of each comparison.
func FindNoise(comparisons [][]Pair) Noise {
	bothWays, drifted, baseline, shared := map[int]bool{}, map[int]bool{}, map[int]bool{}, map[int]bool{}
	for _, pairs := range comparisons {
		first := map[int]Pair{}
		for _, p := range pairs {
			if earlier, asked := first[p.Case]; !asked && p.decided() {
				first[p.Case] = p
			} else if p.decided() && (earlier.Incumbent.Passed != p.Incumbent.Passed || earlier.Candidate.Passed != p.Candidate.Passed) {
				bothWays[p.Case] = true
			}
		}
		for number, p := range first {
			if passed, asked := baseline[number]; !asked {
				baseline[number] = p.Incumbent.Passed
			} else if shared[number] = true; passed != p.Incumbent.Passed {
				drifted[number] = true
			}
		}
	}
	n := Noise{Shared: len(shared), Compared: len(shared) >= fewestShared}
	if n.Compared {
		maps.Copy(bothWays, drifted)
	}
	n.Noisy, n.Cases = len(bothWays) > 0, slices.Sorted(maps.Keys(bothWays))
	return n
}
