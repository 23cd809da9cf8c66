package knowledge

import (
	"encoding/binary"
	"math"
	"slices"
)

// Vector is an embedding, as a signed byte for each dimension. That is a quarter
// of the size of floats, and hardly moves a cosine.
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

// Norm is the vector's length.
func (v Vector) Norm() float64 { return math.Sqrt(v.dot(v)) }

// Cosine is how alike two vectors of the same length are, up to 1.
func (v Vector) Cosine(w Vector) float64 { return v.dot(w) / (v.Norm() * w.Norm()) }

func (v Vector) dot(w Vector) float64 {
	sum := 0
	for i, x := range v {
		sum += int(int8(x)) * int(int8(w[i]))
	}
	return float64(sum)
}

// Probe is a vector made ready to be compared with many others. A search spends
// its time here, so each multiplication does two dimensions: the high half of
// (a + b<<32) * (y + x<<32) is ax + by, and the low half is too small to disturb it.
type Probe struct {
	pairs  [][4]int64 // for each eight dimensions
	rest   Vector
	offset int64 // what reading the other vector as unsigned adds
	norm   float64
}

// Probe prepares the vector.
func (v Vector) Probe() Probe {
	p := Probe{norm: v.Norm()}
	for p.rest = v; len(p.rest) >= 8; p.rest = p.rest[8:] {
		var pairs [4]int64
		for i := range pairs {
			x, y := int64(int8(p.rest[i])), int64(int8(p.rest[i+4]))
			pairs[i], p.offset = y+x<<32, p.offset+128*(x+y)
		}
		p.pairs = append(p.pairs, pairs)
	}
	return p
}

// Cosine is Vector.Cosine, for a vector whose norm is known.
func (p *Probe) Cosine(w Vector, norm float64) float64 {
	const unsigned, lanes = 0x8080808080808080, 0xff_000000ff
	var sum int64
	for i := range p.pairs {
		eight, pairs := binary.LittleEndian.Uint64(w[8*i:])^unsigned, &p.pairs[i]
		sum += int64(eight&lanes)*pairs[0] + int64(eight>>8&lanes)*pairs[1] + int64(eight>>16&lanes)*pairs[2] + int64(eight>>24&lanes)*pairs[3]
	}
	return (float64((sum+1<<31)>>32-p.offset) + p.rest.dot(w[8*len(p.pairs):])) / (p.norm * norm)
}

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
