package knowledge

import (
	"math"
	"slices"
)

// Vector is an embedding, as a signed byte for each dimension. That is a quarter
// of the size of floats, and moves a cosine only in its third decimal.
type Vector []byte

// Quantise makes a Vector. It is nil if the embedding has no direction.
func Quantise(embedding []float32) Vector {
	var largest float64
	for _, x := range embedding {
		largest = max(largest, math.Abs(float64(x)))
	}
	if largest == 0 || math.IsNaN(largest) || math.IsInf(largest, 0) {
		return nil
	}
	v := make(Vector, len(embedding))
	for i, x := range embedding {
		v[i] = byte(int8(math.Round(127 * float64(x) / largest)))
	}
	return v
}

// Dot is the product with a vector of the same length.
func (v Vector) Dot(w Vector) float64 {
	var a, b int
	times := func(x, y byte) int { return int(int8(x)) * int(int8(y)) }
	for ; len(v) >= 8 && len(w) >= 8; v, w = v[8:], w[8:] { // unrolled, since a search spends its time here
		a += times(v[0], w[0]) + times(v[1], w[1]) + times(v[2], w[2]) + times(v[3], w[3])
		b += times(v[4], w[4]) + times(v[5], w[5]) + times(v[6], w[6]) + times(v[7], w[7])
	}
	for i := range v {
		a += times(v[i], w[i])
	}
	return float64(a + b)
}

// Norm is the vector's length.
func (v Vector) Norm() float64 { return math.Sqrt(v.Dot(v)) }

// Cosine is how alike two vectors of the same length are, up to 1.
func (v Vector) Cosine(w Vector) float64 { return v.Dot(w) / (v.Norm() * w.Norm()) }

// Corpus is what full-text ranking knows of a base, for one question.
type Corpus struct {
	Passages, Terms int
	Keywords        []string // in order
	Holding         []int    // how many passages hold each
}

// Score is a passage's BM25, as a share of the most that any passage could score.
func (c Corpus) Score(text string) float64 {
	const k1, b = 1.2, 0.75
	terms, counts := Terms(text), make([]float64, len(c.Keywords))
	for _, term := range terms {
		if i, wanted := slices.BinarySearch(c.Keywords, term); wanted {
			counts[i]++
		}
	}
	length := 1.0
	if c.Terms > 0 {
		length = float64(len(terms)*c.Passages) / float64(c.Terms)
	}
	var score, most float64
	for i, count := range counts {
		rarity := math.Log(float64(c.Passages+1) / (float64(min(max(c.Holding[i], 1), c.Passages)) + 0.5))
		score, most = score+rarity*count/(count+k1*(1-b+b*length)), most+rarity
	}
	if score == 0 {
		return 0
	}
	return score / most
}

// With is the corpus with one more passage.
func (c Corpus) With(text string) Corpus {
	terms := Terms(text)
	c.Passages, c.Terms, c.Holding = c.Passages+1, c.Terms+len(terms), slices.Clone(c.Holding)
	for i, keyword := range c.Keywords {
		if slices.Contains(terms, keyword) {
			c.Holding[i]++
		}
	}
	return c
}
