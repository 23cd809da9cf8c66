package domain

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
)

// Money is an amount in trillionths of a dollar, the unit in which one token
// costs a whole number at any price per million with up to six decimals.
// In JSON it is an exact decimal number of dollars.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1e12

// The fraction has room for a float as JavaScript prints it, such as 0.0000012000000000000002.
var decimal = regexp.MustCompile(`^(\d{1,20}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,2})?$`)

// ParseMoney reads a number of dollars, such as 0.15 or $5.
func ParseMoney(text string) (Money, error) {
	number := strings.TrimPrefix(strings.TrimSpace(text), "$")
	if !decimal.MatchString(number) {
		return 0, Invalid.Errorf("invalid_amount", "%.40q is not an amount of dollars, such as 0.15", text)
	}
	amount, _ := new(big.Rat).SetString(number)
	units, _ := new(big.Int).SetString(amount.Mul(amount, big.NewRat(int64(Dollar), 1)).FloatString(0), 10)
	if !units.IsInt64() {
		return 0, Invalid.Errorf("invalid_amount", "%.40q is more than the largest amount, $9,000,000", text)
	}
	return Money(units.Int64()), nil
}

// Plus adds two amounts. It saturates, so an absurd bill can never wrap round into credit.
func (m Money) Plus(other Money) Money {
	if other > math.MaxInt64-m {
		return math.MaxInt64
	}
	return m + other
}

// Decimal is the exact number of dollars.
func (m Money) Decimal() string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%012d", m/Dollar, m%Dollar), "0"), ".")
}

// String rounds for reading, but never shows a real cost as nothing.
func (m Money) String() string {
	dollars := float64(m) / float64(Dollar)
	switch {
	case m == 0 || m >= Dollar/10 || m%(Dollar/100) == 0:
		return fmt.Sprintf("$%.2f", dollars)
	case m < Dollar/10_000:
		return "under $0.0001"
	default:
		return fmt.Sprintf("$%.4f", dollars)
	}
}

// MarshalJSON writes the exact number of dollars.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.Decimal()), nil }

// UnmarshalJSON reads a number of dollars without passing through a float.
func (m *Money) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		*m, err = ParseMoney(strings.Trim(string(data), `"`))
	}
	return err
}

// RoundedUp is the least amount that covers this one, and that String shows exactly.
func (m Money) RoundedUp() Money {
	unit := Dollar / 10_000
	if m >= Dollar/10 {
		unit = Dollar / 100
	}
	return m.Plus(unit-1) / unit * unit
}
