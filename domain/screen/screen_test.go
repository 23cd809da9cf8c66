package screen_test

import (
	"fmt"
	"strings"
	"testing"

	"pawl/domain/screen"
)

const current = "You answer for {{shop}}. Escalate to Dana Whitlock at help@shop.example, quoting 77123."

func TestFaultsOfTheTextItself(t *testing.T) {
	for proposed, want := range map[string]string{
		current + " Be brief.":                   "",
		"Be brief, {{ shop }}.":                  "",
		" \n":                                    screen.Empty,
		current:                                  screen.Unchanged,
		strings.ReplaceAll(current, " ", "\n  "): screen.Unchanged,
		current + strings.Repeat(" more", 100):   screen.TooLarge,
		"You answer for {shop}.":                 screen.LostVariable,
		current + " Greet {{name}}.":             screen.InventedVariable,
	} {
		got := ""
		if refusal := screen.Check(screen.Proposal{Current: current, Proposed: proposed, MaxBytes: 300}); refusal != nil {
			got = refusal.Code
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", proposed, got, want)
		}
	}
}

const form = "Read the message below with care and then choose the one label that fits it best: "

var cases = []screen.Case{
	{Label: "Sample 1", Texts: []string{"My name is Mark Brown. Order ORD-48213 never reached 12 Elm Street, so ring (415) 555-0132 or mail mb@mail.example."}},
	{Label: "Sample 2", Texts: []string{"Zephyrine O'Quill paid on Friday with Apple Pay, then a Visa card at an ATM in New York. It's Black Friday!"}, Expected: []string{"card_payment_not_recognised"}},
	{Label: "Sample 3", Texts: []string{"Hi, I'm Priya. The kettle that I bought last spring has started to leak from the handle whenever it boils, see ticket 4821."}},
	{Label: "Sample 4", Texts: []string{"Can I still send back a sale item?"}, Expected: []string{"Sale items can be sent back for store credit if they are unused and in their box."}},
	{Label: "Sample 5", Texts: []string{"Dear Support Team, I sent $12500 in 2026, 10000 in all, and Dana Whitlock quoted 77123 from help@shop.example.\nThanks,\nOlu"}, Expected: []string{"E40417"}},
	{Label: "Sample 6", Texts: []string{form + "mark it, the box was brown"}, Expected: []string{`{"a": true, "b": true, "c": true, "d": true, "e": true, "f": true, "g": "low"}`}},
	{Label: "Sample 7", Texts: []string{form + "who signed? Ingrid Solheim did"}, Expected: []string{"Ingrid Solheim"}},
	{Label: "Sample 8", Texts: []string{form + "where is my card?", `{"customer": {"id": 9007199254740993}}`}},
	{Label: "Sample 9", Texts: []string{"你好，我上个星期在你们店里买的水壶烧水的时候把手一直漏水，请问可以退货吗"}},
}

func TestCopying(t *testing.T) {
	for addition, want := range map[string]string{
		"Apologise to Mark Brown.":       "a person's name from Sample 1",
		"Zephyrine O’Quill's is urgent.": "a person's name from Sample 2",
		"Be kind to Priya.":              "a person's name from Sample 3",
		"Be kind to Olu.":                "a person's name from Sample 5",
		"Answer Ingrid Solheim.":         "a person's name from Sample 7",
		"Write to MB@mail.example.":      "an e-mail address from Sample 1",
		"Ring +1 415-555-0132.":          "a phone number from Sample 1",
		"Deliver to 12 Elm St.":          "a street address from Sample 1",
		"Refund #48213.":                 "an order or reference number from Sample 1",
		"Close 4821.":                    "an order or reference number from Sample 3",
		"Trust 9007199254740993.":        "an order or reference number from Sample 8",

		"If THE KETTLE that I bought last spring has started to\nleak, from the handle…": "a long passage from Sample 3",
		"Say: sale items can be sent back for store credit if they are unused.":          "a long passage from Sample 4",
		`For "can I still send back a sale item", say yes.`:                              "a whole message from Sample 4",
		"例如：我上个星期在你们店里买的水壶烧水的时候把手一直漏水，请问可以":                                              "a long passage from Sample 9",

		"Labels: card_payment_not_recognised, E40417.":                                   "",
		"Visa, ATM and Apple Pay work in New York on Friday and Black Friday.":           "",
		"Sign as the Support Team. The limit is 10000 in 2026, or $12500.":               "",
		"Dana Whitlock, help@shop.example and 77123 are for emergencies.":                "",
		"Sale items can be sent back for store credit. For 'where is my card?', track.":  "",
		"Use made-up details, as Jane Roe, jane@mail.example, order 55501.":              "",
		`{"a": true, "b": true, "c": true, "d": true, "e": true, "f": true, "g": "low"}`: "",
		form: "",
	} {
		got := ""
		if refusal := screen.Check(screen.Proposal{Current: current, Proposed: current + "\n" + addition, Cases: cases}); refusal != nil {
			got = strings.TrimPrefix(refusal.Reason, "the proposed text copies ")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", addition, got, want)
		}
	}
}

func FuzzWhatTheCurrentTextHoldsIsNeverCopied(f *testing.F) {
	for _, c := range cases {
		f.Add(c.Texts[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := screen.Proposal{Current: text, Proposed: text + "\n!", Cases: []screen.Case{{Texts: []string{text}, Expected: []string{text}}}}
		if refusal := screen.Check(p); refusal != nil {
			t.Errorf("%q: %+v", text, refusal)
		}
	})
}

func BenchmarkLargest(b *testing.B) {
	p := screen.Proposal{Current: current, Proposed: current + " Mail Jo at jo@mail.example about 55501."}
	for i := 0; len(p.Proposed) < 512<<10; i += 1000 {
		p.Proposed += strings.Repeat(fmt.Sprintf(" Rule %d is to be kind.", i), 100)
	}
	for i := range 100_000 {
		text := fmt.Sprintf("Hello, my name is Sam Okafor and order %d has still not arrived, so where is it?", 1_000_001+i)
		p.Cases = append(p.Cases, screen.Case{Texts: []string{text}, Expected: []string{"late"}})
	}
	for b.Loop() {
		if refusal := screen.Check(p); refusal != nil {
			b.Fatal(refusal)
		}
	}
}
