package topic

import (
	"hash/fnv"
	"math"
	"slices"
)

const (
	// alikeByWords is the cosine from which two questions' keywords make them one topic.
	alikeByWords = 0.5
	// A topic is known by its first few questions, so that it cannot drift.
	examplesPerTopic = 8
	// MaxExamples is how many a playbook keeps. The oldest make way.
	MaxExamples = 5000
)

// Example is what sorting knows of a question.
type Example struct {
	Topic string
	Key   string // that the question is sealed under
	Words []uint64

	// The question's embedding, if it was searched by one.
	Model  string
	Vector []byte
}

// Hashed stands in for keywords, so that no one's words are kept in memory.
func Hashed(keywords []string) (words []uint64) {
	for _, keyword := range keywords {
		hash := fnv.New64a()
		hash.Write([]byte(keyword))
		words = append(words, hash.Sum64())
	}
	return words
}

// Likeness is 1 or more for two questions that share enough of their words.
func (e Example) Likeness(other Example) float64 {
	shared := 0
	for _, word := range e.Words {
		if slices.Contains(other.Words, word) {
			shared++
		}
	}
	if shared == 0 {
		return 0
	}
	return float64(shared) / math.Sqrt(float64(len(e.Words)*len(other.Words))) / alikeByWords
}

// Sorter finds a question's topic. Its choices are recorded, so it only needs to know the present.
type Sorter struct {
	examples []Example
	counts   map[string]int // by topic
}

// Learn keeps an example if there is room and it tells something new, and reports whether it did.
func (s *Sorter) Learn(e Example) bool {
	if s.counts[e.Topic] >= examplesPerTopic || slices.ContainsFunc(s.examples, func(known Example) bool {
		return known.Topic == e.Topic && known.Key == e.Key && slices.Equal(known.Words, e.Words)
	}) {
		return false
	}
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	if len(s.examples) == MaxExamples {
		s.drop(s.examples[0])
		s.examples = s.examples[1:]
	}
	s.examples = append(s.examples, e)
	s.counts[e.Topic]++
	return true
}

func (s *Sorter) drop(e Example) {
	if s.counts[e.Topic]--; s.counts[e.Topic] == 0 {
		delete(s.counts, e.Topic)
	}
}

// Forget drops the examples that were sealed under a key.
func (s *Sorter) Forget(key string) {
	s.examples = slices.DeleteFunc(s.examples, func(e Example) bool {
		if e.Key == key {
			s.drop(e)
		}
		return e.Key == key
	})
}

// Nearest returns the example with the greatest likeness, if that reaches 1.
func (s *Sorter) Nearest(likeness func(Example) float64) (nearest Example, found bool) {
	best := 0.0
	for _, e := range s.examples {
		if score := likeness(e); score >= 1 && score > best {
			nearest, best = e, score
		}
	}
	return nearest, best > 0
}
