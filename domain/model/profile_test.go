package model

import (
	"strings"
	"testing"

	"pawl/domain"
)

func TestProfileNeverHoldsOrRepeatsASecret(t *testing.T) {
	const url = "https://models.example/v1"
	if err := (Profile{Name: "judge", BaseURL: url, Model: "m", KeyVariable: "JUDGE_KEY"}).Validate(); err != nil {
		t.Error(err)
	}
	for _, p := range []Profile{{BaseURL: "https://me:secret@models.example"}, {BaseURL: url + "?key=secret"}, {BaseURL: "secret"}, {BaseURL: url, KeyVariable: "sk-secret"}} {
		p.Name, p.Model = "judge", "m"
		if err := p.Validate(); !domain.IsKind(err, domain.Invalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v", p, err)
		}
	}
}
