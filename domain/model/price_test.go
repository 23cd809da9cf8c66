package model

import (
	"math"
	"testing"

	"pawl/domain"
)

func TestCost(t *testing.T) {
	const micro = domain.Dollar / 1_000_000 // one token, at $1 a million
	for _, test := range []struct {
		name, price string
		usage       Usage
		want        domain.Money
	}{
		{"only uncached input pays the full price", "1,0,0", Usage{Input: 17_903, Cached: 17_817}, 86 * micro},
		{"cached input pays its own", "10,0,1", Usage{Input: 17_903, Cached: 17_817}, (860 + 17_817) * micro},
		{"or else the input price, once", "1,0", Usage{Input: 17_903, Cached: 17_817}, 17_903 * micro},
		{"reasoning is part of the output", "0,1", Usage{Output: 1000, Reasoning: 900}, 1000 * micro},
		{"and may have its own price", "0,1,0,2", Usage{Output: 1000, Reasoning: 900}, 1900 * micro},
		{"a part is never more than its whole", "1,1,2,2", Usage{Input: 1, Cached: 5, Output: 1, Reasoning: 5}, 4 * micro},
		{"a negative count gives no credit", "1,1", Usage{Input: -5, Output: 1}, micro},
		{"a priced token is never free", "1e-12,0", Usage{Input: 1}, 1},
		{"a local model is", "0,0", Usage{Input: 1000, Output: 1000}, 0},
		{"an absurd bill saturates", "9000000,9000000", Usage{Input: math.MaxInt, Output: math.MaxInt}, math.MaxInt64},
	} {
		price, err := ParsePrice(test.price)
		if got := price.Cost(test.usage); got != test.want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", test.name, got, err, test.want)
		}
	}
}

func TestParsePriceRefuses(t *testing.T) {
	for _, text := range []string{"", "0.15", "0.15,", "free,free", "-1,1", "1,1,1,1,1"} {
		if _, err := ParsePrice(text); !domain.IsKind(err, domain.Invalid) {
			t.Errorf("%q: got %v, want a refusal", text, err)
		}
	}
}

// Whatever the price, a call costs no more than was reserved for it.
func FuzzParsePrice(f *testing.F) {
	f.Add("0.15,0.60", uint16(17_903), uint16(17_817), uint16(1000), uint16(900))
	f.Add("$1, $2, $3, $4", uint16(1), uint16(2), uint16(3), uint16(4))
	f.Add("1e-12,1e-12", uint16(2), uint16(1), uint16(2), uint16(1))
	f.Fuzz(func(t *testing.T, text string, input, cached, output, reasoning uint16) {
		price, err := ParsePrice(text)
		if err != nil {
			return
		}
		usage := Usage{Input: int(input), Cached: int(cached), Output: int(output), Reasoning: int(reasoning)}
		if cost, ceiling := price.Cost(usage), price.Ceiling(usage.Input, usage.Output); cost < 0 || cost > ceiling {
			t.Errorf("at %q, %+v costs %d, with a ceiling of %d", text, usage, cost, ceiling)
		}
	})
}
