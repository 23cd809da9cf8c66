package model

import (
	"math"
	"math/bits"
	"strings"

	"pawl/domain"
)

// Price is what a million tokens of each kind cost.
type Price struct {
	Input       domain.Money  `json:"input"`
	Output      domain.Money  `json:"output"`
	CachedInput *domain.Money `json:"cached_input,omitempty" doc:"The input price by default"`
	Reasoning   *domain.Money `json:"reasoning,omitempty" doc:"The output price by default"`
}

// ParsePrice reads "input,output", optionally followed by the prices of cached
// input and of reasoning.
func ParsePrice(text string) (Price, error) {
	parts := strings.Split(text, ",")
	if len(parts) < 2 || len(parts) > 4 {
		return Price{}, domain.Invalid.Errorf("invalid_price",
			"%.40q is not a price: give dollars per million input and output tokens, as 0.15,0.60", text)
	}
	var amounts [4]*domain.Money
	for i, part := range parts {
		amount, err := domain.ParseMoney(part)
		if err != nil {
			return Price{}, err
		}
		amounts[i] = &amount
	}
	return Price{Input: *amounts[0], Output: *amounts[1], CachedInput: amounts[2], Reasoning: amounts[3]}, nil
}

// Usage counts a call's tokens as providers report them: the cached ones are
// part of Input, and the reasoning ones part of Output.
type Usage struct {
	Input     int  `json:"input,omitempty" minimum:"0"`
	Cached    int  `json:"cached,omitempty" minimum:"0"`
	Output    int  `json:"output,omitempty" minimum:"0"`
	Reasoning int  `json:"reasoning,omitempty" minimum:"0"`
	Estimated bool `json:"estimated,omitempty" doc:"The provider reported no usage"`
}

// Cost bills each token once, at the price of its kind.
func (p Price) Cost(u Usage) domain.Money {
	cached := max(0, min(u.Cached, u.Input))
	reasoning := max(0, min(u.Reasoning, u.Output))
	return bill(
		charge{u.Input - cached, p.Input}, charge{cached, orElse(p.CachedInput, p.Input)},
		charge{u.Output - reasoning, p.Output}, charge{reasoning, orElse(p.Reasoning, p.Output)},
	)
}

// Ceiling is the most that a call within these token counts can cost.
func (p Price) Ceiling(input, output int) domain.Money {
	return bill(charge{input, max(p.Input, orElse(p.CachedInput, 0))}, charge{output, max(p.Output, orElse(p.Reasoning, 0))})
}

func orElse(price *domain.Money, usual domain.Money) domain.Money {
	if price == nil {
		return usual
	}
	return *price
}

type charge struct {
	tokens     int
	perMillion domain.Money
}

// bill sums in 128 bits and rounds up once, so a priced token is never free and a cost never passes its ceiling.
func bill(charges ...charge) domain.Money {
	const million = 1_000_000
	var high, low, carry uint64
	for _, c := range charges {
		h, l := bits.Mul64(uint64(max(c.tokens, 0)), uint64(c.perMillion))
		low, carry = bits.Add64(low, l, 0)
		if high += h + carry; high >= million/4 {
			return math.MaxInt64
		}
	}
	cost, remainder := bits.Div64(high, low, million)
	return domain.Money(cost + min(remainder, 1))
}

// Quote is the price of work that has not been done yet.
type Quote struct {
	Calls   int          `json:"calls"`
	Likely  domain.Money `json:"likely_usd"`
	Ceiling domain.Money `json:"ceiling_usd"`
}

// Plus is the price of both pieces of work.
func (q Quote) Plus(other Quote) Quote {
	return Quote{Calls: q.Calls + other.Calls, Likely: q.Likely.Plus(other.Likely), Ceiling: q.Ceiling.Plus(other.Ceiling)}
}

// Bill is what work has cost.
type Bill struct {
	Calls     int          `json:"calls"`
	Cost      domain.Money `json:"cost_usd"`
	Estimated bool         `json:"cost_estimated,omitempty" doc:"Some usage was not reported"`
}

// Plus is the cost of both pieces of work.
func (b Bill) Plus(other Bill) Bill {
	return Bill{Calls: b.Calls + other.Calls, Cost: b.Cost.Plus(other.Cost), Estimated: b.Estimated || other.Estimated}
}
