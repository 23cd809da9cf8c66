package sensitive_test

import (
	"strings"
	"testing"

	"pawl/domain/scoring/sensitive"
)

func TestFind(t *testing.T) {
	filler := strings.Repeat("a1B2", 9) // so that no scanner takes this file for a leak
	for want, texts := range map[sensitive.Kind][]string{
		sensitive.Credential: {
			"Use sk-" + filler, "ghp_" + filler, "AKIA" + strings.ToUpper(filler[:16]), "Authorization: Bearer " + filler,
			"-----BEGIN RSA " + "PRIVATE KEY-----", "Your password is hunter22.", `{"api_key": "` + filler + `"}`,
			"postgres://app:s3cret@db/main",
		},
		sensitive.Email:    {"Write to jo.bloggs+shop@mail.example."},
		sensitive.Phone:    {"Call (415) 555-0132.", "415.555.0132", "1-800-555-0199", "+44 20 7946 0958", "+14155550132", "020 7946 0958"},
		sensitive.Card:     {"4111 1111 1111 1111", "card 378282246310005."},
		sensitive.Account:  {"GB82 WEST 1234 5698 7654 32"},
		sensitive.Identity: {"SSN 078-05-1120"},
		sensitive.Address:  {"at 221B Baker Street,", "350 W 5th Ave"},
		"": {
			"Your password is incorrect.", "The password is 8-character at least.", "api_key=YOUR_API_KEY", "sk-xxxxxxxxxxxxxxxxxxxx1",
			"Reset your password: https://acme.example/r1", "a risk-free task-based-approach-for-2026",
			"On 2026-03-05 at 10:30, $1,234,567.89", "Order 123-4567890-1234567", "4111 1111 1111 1112", "the card ending in 4242",
			"version 10.200.3000.1", "up +5 points", "100 200 3000", "It takes 5 Business Days",
		},
	} {
		for _, text := range texts {
			var got sensitive.Kind
			if items := sensitive.Find(text); len(items) > 0 {
				got = items[0].Kind
			}
			if got != want {
				t.Errorf("%q holds %q, want %q", text, got, want)
			}
		}
	}
}

func TestUnsupplied(t *testing.T) {
	items := sensitive.Find("Jo@Mail.example, +1 (415) 555-0132, 12 Elm St and al@mail.example")
	got := sensitive.Unsupplied(items, "I am jo@mail.example", `{"phone": "4155550132", "address": "12 elm street"}`)
	if len(items) != 4 || len(got) != 1 || got[0].Text != "al@mail.example" {
		t.Errorf("of %v, %v were not supplied", items, got)
	}
}

func FuzzFind(f *testing.F) {
	f.Add("jo@mail.example +44 20 7946 0958 4111111111111111 GB82WEST12345698765432 password: hunter22 12 Elm St")
	f.Fuzz(func(t *testing.T, text string) {
		if left := sensitive.Unsupplied(sensitive.Find(text), text); len(left) > 0 {
			t.Errorf("%q does not supply its own %v", text, left)
		}
	})
}
