package words_test

import (
	"testing"

	"pawl/domain/scoring/words"
)

func TestFold(t *testing.T) {
	for text, want := range map[string]string{
		"  Where IS\n\tmy  card? ":   "where is my card?",
		"It’s “STRASSE”\u00a0Straße": `it's "strasse" strasse`,
		"ＡＢＣ\u3000Cafe\u0301\u200b":  "abc café",
	} {
		if got := words.Fold(text); got != want {
			t.Errorf("Fold(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"yes", " Yes.\n", true},
		{"yes", "**Yes!**", true},
		{"yes", "“yes”.", true},
		{"card_arrival", "`Card_Arrival`", true},
		{"red, green", "red,green", true},
		{"can't", "Can’t", true},
		{"是", "是。", true},
		{"card_arrival", "Card arrival.", false},
		{"12", "1 2", false},
		{"5", "-5", false},
		{"5", ".5", false},
		{"7", "007", false},
		{"1.1", "1.10", false},
		{"A", "A*", false},
		{"C", "C++", false},
		{"?", "!", false},
		{"?", "", false},
	} {
		if got := words.Equal(test.a, test.b); got != test.want {
			t.Errorf("Equal(%q, %q) = %v", test.a, test.b, got)
		}
	}
}

func TestHas(t *testing.T) {
	for _, test := range []struct {
		text, phrase string
		want         bool
	}{
		{"It is GUARANTEED.", "guaranteed", true},
		{"It is _guaranteed_", "guaranteed", true},
		{"It is guaran\u200bteed", "guaranteed", true},
		{"within **30**\ndays", "30 days", true},
		{"a money-back offer", "money back", true},
		{"Acme's policy", "acme", true},
		{"we can’t", "can't", true},
		{"up to $1,000.00 a day", "$1000", true},
		{"sizes 1,2,3", "2", true},
		{"Bring a receipt, please", "Bring a receipt.", true},
		{"我们保证退款", "保证", true},
		{"请在30天内退货", "30天", true},
		{"환불은 가능합니다", "환불", true},
		{"It is unguaranteed", "guaranteed", false},
		{"I don't know", "no", false},
		{"we can't", "can", false},
		{"within 130 days", "30 days", false},
		{"请在130天内退货", "30天", false},
		{"5.5 or 5,000", "5", false},
		{"5 degrees", "-5", false},
		{"written in C", "C++", false},
		{"card_arrival_late", "card_arrival", false},
		{"anything", " ", false},
	} {
		if got := words.Tokenise(test.text).Has(test.phrase); got != test.want {
			t.Errorf("%q has %q: %v", test.text, test.phrase, got)
		}
	}
}

func TestCount(t *testing.T) {
	for text, want := range map[string]int{"": 0, "yes - it's fine": 3, "card_arrival": 1, "我们保证退款": 3} {
		if got := words.Count(text); got != want {
			t.Errorf("Count(%q) = %d, want %d", text, got, want)
		}
	}
}

func FuzzTokenise(f *testing.F) {
	f.Add("**It’s** 1,000.00 a-day_ 保证 \xff'")
	f.Fuzz(func(t *testing.T, text string) {
		if len(words.Split(text)) > 0 && !words.Tokenise("so "+text+" then").Has(text) {
			t.Errorf("%q is not found in a sentence that holds it", text)
		}
		if !words.Equal(text, " "+text+"\n") {
			t.Errorf("%q changes with the space around it", text)
		}
	})
}
