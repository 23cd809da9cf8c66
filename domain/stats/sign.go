package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// SignP is the one-sided sign test: the chance that a fair coin, tossed
// wins+losses times, does at least this well.
func SignP(wins, losses int) float64 {
	tosses := wins + losses
	if wins == 0 {
		return 1
	}
	if tosses > 50 {
		return mathext.RegIncBeta(float64(wins), float64(losses+1), 0.5)
	}
	// These counts fit a float exactly, so a p-value that equals its threshold passes.
	sum, ways := 0.0, 1.0
	for k := range losses + 1 {
		sum += ways
		ways = ways * float64(tosses-k) / float64(k+1)
	}
	return math.Ldexp(sum, -tosses)
}

// exactFlips is how many gains SignFlipP counts out exactly.
const exactFlips = 500

// SignFlipP is the sign-flip test: the chance that the gains, each given a
// random sign, add up to at least what they do.
//
// It is exact for up to 500 gains other than zero. Past that the largest 500
// are still counted exactly and the rest are taken as normal, so a few large
// gains cannot pass for many small ones.
func SignFlipP(gains []int) float64 {
	// A flip does at least as well when the sizes that it makes negative add
	// up to no more than those that really were.
	var sizes []int
	lost := 0
	for _, gain := range gains {
		if gain != 0 {
			sizes = append(sizes, max(gain, -gain))
			lost += max(0, -gain)
		}
	}
	slices.Sort(sizes)
	split := max(0, len(sizes)-exactFlips)
	restAtMost := normalSubsetSum(sizes[:split])
	p := 0.0
	for sum, chance := range subsetSums(sizes[split:]) {
		p += chance * restAtMost(lost-sum)
	}
	return min(p, 1)
}

// subsetSums returns the chance of each sum of a random subset of sizes.
func subsetSums(sizes []int) []float64 {
	ways := []float64{1}
	for _, size := range sizes {
		ways = append(ways, make([]float64, size)...)
		for sum := len(ways) - 1; sum >= size; sum-- {
			ways[sum] += ways[sum-size]
		}
	}
	for sum := range ways {
		ways[sum] = math.Ldexp(ways[sum], -len(sizes))
	}
	return ways
}

// normalSubsetSum approximates the chance that a random subset of sizes adds up
// to at most a limit. It corrects for continuity by the largest size, which errs
// towards a larger p-value.
func normalSubsetSum(sizes []int) func(limit int) float64 {
	var total, squares, largest float64
	for _, size := range sizes {
		x := float64(size)
		total, squares, largest = total+x, squares+x*x, max(largest, x)
	}
	return func(limit int) float64 {
		switch x := float64(limit); {
		case x < 0:
			return 0
		case x >= total:
			return 1
		default:
			return math.Erfc((total-largest-2*x)/math.Sqrt(2*squares)) / 2
		}
	}
}
