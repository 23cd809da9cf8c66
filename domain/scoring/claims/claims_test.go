package claims_test

import (
	"slices"
	"testing"

	"pawl/domain/scoring/claims"
)

func untraced(answer, source string) []string {
	var texts []string
	read := claims.NewSource(source)
	for _, claim := range claims.In(answer) {
		if !read.Supports(claim) {
			texts = append(texts, string(claim.Kind)+" "+claim.Text)
		}
	}
	return texts
}

func TestTracedInAnySpelling(t *testing.T) {
	for _, test := range [][2]string{
		{"Up to 1,000 items", "limit: 1000"},
		{"It costs $5.00.", "a $5 fee"},
		{"It costs 5 dollars", "a $5 fee"},
		{"It costs $19.90", `{"price":19.9}`},
		{"Das kostet 1.000,50 €", "€1,000.50"},
		{"$5k or 1.5 million", "$5,000 or 1500000"},
		{"sizes 100 and 200", `{"sizes":[100,200]}`},
		{"a 30-day window, 24 hours", "within thirty days or twenty-four hours"},
		{"3–5 business days", "3 to 5 days"},
		{"15 percent off", "15% off"},
		{"from 9am to 5:00 PM", "open 09:00-17:00"},
		{"on March 5th, 2026", "2026-03-05T10:00:00Z"},
		{"on the 5th of March", "Mar. 5, 2026"},
		{"in March 2026, on the 5th", "05/03/2026"},
		{"on 3/5/26", "5 March 2026"},
		{"on 2026-03-05", "2026年3月5日"},
		{"from 1 July 2026", "It starts on 1 July\n2026."},
		{"$10,000 from 8:30 am", "$10 000 from 8.30am"},
		{"up to 5 may be returned", "at most 5"},
		{"order #W2378156", `{"id":"W2378156"}`},
		{"order 48213", "https://acme.example/orders/48213"},
		{"See [returns](https://www.acme.example/returns/).", "at acme.example/returns"},
		{"See **acme.com**!", `{"url":"https:\/\/acme.com\/help"}`},
		{"See acme.com or write to help24@acme.com", "help24@acme.com"},
		{"It says “we don’t charge for returns.”", "We don't charge for returns, ever"},
		{`It says "items must be unused … in their box"`, "Items must be unused and still in their box."},
		{"请在３０天内退货", "30 days"},
	} {
		if got := untraced(test[0], test[1]); got != nil {
			t.Errorf("%q against %q: no source for %q", test[0], test[1], got)
		}
	}
}

func TestNotClaims(t *testing.T) {
	for _, answer := range []string{
		"1. Open the app\n2) Tap pay\n  - 3. Wait\n### 4. Done\n**5.** Relax\n5.1. Really",
		"Do this: 1. open it 2. close it. Or (1) ask, (2) wait [3].",
		"**Step 1:** open it. Then repeat step 2.",
		"Turn on 2FA for your B2B MP3 shop with GPT-4, one of our best.",
		`Tap "Forgot password" on the 'very first page you see'.`,
		`"Card has not arrived".`,
		`{"reply": "we will look into it", "steps": ["open the app now", "1. Go\n2. Stop \u2019"]}`,
		"Here:\n```python\nprint(\"hello there my friend\")\n```",
		`Here it is: {"a long key name": "she said \"not a real quote\""}`,
		"Open notes.txt in Node.js, e.g. today.Then stop.",
	} {
		if got := untraced(answer, ""); got != nil {
			t.Errorf("%q claims %q", answer, got)
		}
	}
}

func TestUntraced(t *testing.T) {
	const source = "1. Returns take 30 days.\n2. The fee is $5, from 5 March 2026.\n3. See https://acme.example/returns before 9am."
	for answer, want := range map[string][]string{
		"It takes 130 days, or 3 days.":    {"number 130 days", "number 3 days"},
		"The fee is $30, €5 or $5.50.":     {"price $30", "price €5", "price $5.50"},
		"It takes 30 minutes.":             {"number 30 minutes"},
		"1. Pay 99 now\n2. Pay 99 later":   {"number 99"},
		"42.":                              {"number 42"},
		"The limit is 1. Sorry.":           {"number 1"},
		"From March 6, 2026 or 2027-03-05": {"date March 6, 2026", "date 2027-03-05"},
		"Before 9pm":                       {"number 9pm"},
		"Your order is A12345.":            {"number 12345"},
		`{"refund": 75}`:                   {"number 75"},
		"See https://acme.example/return.": {"URL https://acme.example/return"},
		"See acme-refunds.com":             {"URL acme-refunds.com"},
		`We say "no questions asked".`:     {"quotation no questions asked"},
	} {
		if got := untraced(answer, source); !slices.Equal(got, want) {
			t.Errorf("%q: no source for %q, want %q", answer, got, want)
		}
	}
}

func FuzzATextBearsOutItsOwnFigures(f *testing.F) {
	f.Add("1. On 5 May 2026, 3/4/25 at 9:30pm pay $1,000.50 or 5k: “a b c” https://a.com/1?x#y \\u2019")
	f.Fuzz(func(t *testing.T, text string) {
		source := claims.NewSource(text)
		for _, claim := range claims.In(text) {
			// Code is cut out of a quotation, so one may not match its own text.
			if !source.Supports(claim) && claim.Kind != claims.Quotation {
				t.Errorf("%q does not bear out its own %q", text, claim.Text)
			}
		}
	})
}
