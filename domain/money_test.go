package domain

import (
	"encoding/json"
	"math"
	"testing"
)

func TestParseMoney(t *testing.T) {
	for text, want := range map[string]Money{
		"0": 0, "$5": 5 * Dollar, "5.": 5 * Dollar, "010": 10 * Dollar, ".15": 15 * Dollar / 100, "1e-12": 1, "1.5E+3": 1500 * Dollar,
		"0.30000000000000004": 3 * Dollar / 10, "0.0000012000000000000002": 1_200_000, "9223372.036854775807": math.MaxInt64,
	} {
		if got, err := ParseMoney(text); got != want || err != nil {
			t.Errorf("ParseMoney(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "$", ".", "-1", "1/2", "0x10", "1_000", "1,5", "NaN", "1e99", "1e999999999", "9223372.036854775808"} {
		if got, err := ParseMoney(text); !IsKind(err, Invalid) {
			t.Errorf("ParseMoney(%q) = %d, %v; want a refusal", text, got, err)
		}
	}
}

func TestMoneyNeverReadsAsNothing(t *testing.T) {
	for amount, want := range map[Money]string{
		0: "$0.00", 1: "under $0.0001", Dollar / 10_000: "$0.0001", 12 * Dollar / 1000: "$0.0120", Dollar / 20: "$0.05", 1234 * Dollar / 1000: "$1.23",
	} {
		if got := amount.String(); got != want {
			t.Errorf("%d reads as %q, want %q", amount, got, want)
		}
	}
}

func TestPlusSaturates(t *testing.T) {
	if got := Money(math.MaxInt64 - 1).Plus(Dollar); got != math.MaxInt64 {
		t.Errorf("got %d", got)
	}
}

func FuzzParseMoney(f *testing.F) {
	for _, seed := range []string{"0", "100", "$0.15", "1e-12", "9223372.036854775807", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := ParseMoney(text)
		if err != nil {
			return
		}
		var read Money
		stored, err := json.Marshal(amount)
		if err != nil || json.Unmarshal(stored, &read) != nil || read != amount || amount < 0 {
			t.Errorf("%q is %d, is stored as %s and comes back as %d", text, amount, stored, read)
		}
	})
}
