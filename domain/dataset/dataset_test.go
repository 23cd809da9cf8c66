package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pawl/domain"
	"pawl/domain/scoring"
)

func open(sealed domain.Sealed) ([]byte, error) { return sealed.Data, nil }

// imported returns the state after some imports.
func imported(t *testing.T, imports ...Import) *State {
	t.Helper()
	s := new(State)
	for _, c := range imports {
		c.Digest = func(kind, text string) string { return kind + text }
		c.Seal = func(text []byte) domain.Sealed { return domain.Sealed{Data: text} }
		events, err := c.Decide(s, domain.Env{})
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range events {
			e.Apply(s, domain.Env{})
		}
	}
	return s
}

func questions(from, upto int) (cases []Case) {
	for i := from; i < upto; i++ {
		cases = append(cases, Case{Input: fmt.Sprint("question ", i), Expected: []string{"yes"}})
	}
	return cases
}

// sides gives each input of a version its side.
func sides(t *testing.T, s *State, version int) map[string]Split {
	t.Helper()
	cases, err := s.Cases(Span{Version: version}, open)
	if err != nil {
		t.Fatal(err)
	}
	sides := map[string]Split{}
	for _, c := range cases {
		sides[c.Input] = c.Split
	}
	return sides
}

func TestImport(t *testing.T) {
	ten := Import{Cases: questions(0, 10)}
	var singly []Import
	for _, c := range ten.Cases {
		singly = append(singly, Import{Cases: []Case{c}, Share: new(0.3)})
	}
	for name, test := range map[string]struct {
		imports                 []Import
		version, train, holdout int
	}{
		"half by default":               {[]Import{ten}, 1, 5, 5},
		"an exact share, across chunks": {[]Import{{Cases: questions(0, 2500), Share: new(0.2)}}, 1, 2000, 500},
		"also one case at a time":       {singly, 10, 7, 3},
		"a new share is for new cases":  {[]Import{ten, {Cases: questions(0, 14), Share: new(0.0)}}, 2, 9, 5},
		"twice adds nothing":            {[]Import{ten, ten}, 1, 5, 5},
		"nor does a repeated row":       {[]Import{{Cases: slices.Repeat(ten.Cases, 2)}}, 1, 5, 5},
		"a new mode is a new version":   {[]Import{ten, {Cases: ten.Cases, Mode: scoring.Equals}}, 2, 5, 5},
		"replacing drops the others":    {[]Import{ten, {Cases: questions(10, 14), Replace: true}}, 2, 2, 2},
	} {
		s := imported(t, test.imports...)
		if train, holdout := s.Count(); s.Version != test.version || train != test.train || holdout != test.holdout || len(sides(t, s, s.Version)) != train+holdout {
			t.Errorf("%s: version %d has %d to train on and %d held out", name, s.Version, train, holdout)
		}
	}
}

func TestImportRefuses(t *testing.T) {
	one := questions(0, 1)
	for _, c := range []Import{{}, {Cases: one, Mode: "vibes"}, {Cases: one, Share: new(1.5)}, {Cases: one, Share: new(math.NaN())}} {
		if _, err := c.Decide(new(State), domain.Env{}); !domain.IsKind(err, domain.Invalid) {
			t.Errorf("%+v: got %v, want a refusal", c, err)
		}
	}
}

func TestSplitIgnoresRowOrder(t *testing.T) {
	cases := append(questions(0, 40), Case{Input: "twin", Split: Holdout}, Case{Input: "TWIN", Split: Train})
	for range 2 {
		forwards := sides(t, imported(t, Import{Cases: cases}), 1)
		slices.Reverse(cases)
		if backwards := sides(t, imported(t, Import{Cases: cases}), 1); !maps.Equal(forwards, backwards) || backwards["twin"] != Train {
			t.Errorf("got %v, then %v", forwards, backwards)
		}
	}
}

func TestTiedCasesShareASide(t *testing.T) {
	var first, later []Case
	for _, c := range questions(0, 20) {
		first = append(first, c, Case{Input: strings.ToUpper(c.Input), Run: c.Input}, Case{Input: "after " + c.Input, Run: c.Input})
		later = append(later, Case{Input: "  " + c.Input})
	}
	side := sides(t, imported(t, Import{Cases: first}, Import{Cases: later, Share: new(1.0)}), 2)
	for _, c := range questions(0, 20) {
		for _, tied := range []string{strings.ToUpper(c.Input), "after " + c.Input, "  " + c.Input} {
			if side[tied] != side[c.Input] {
				t.Errorf("%q and %q are on different sides", tied, c.Input)
			}
		}
	}
}

func TestSidesLastAcrossVersions(t *testing.T) {
	s := imported(t, Import{Cases: questions(0, 20)}, Import{Cases: questions(15, 30), Replace: true}, Import{Cases: questions(0, 20), Replace: true, Share: new(1.0)})
	if first, last := sides(t, s, 1), sides(t, s, 3); len(first) != 20 || len(sides(t, s, 2)) != 15 || !maps.Equal(first, last) {
		t.Errorf("got %v, then %v", first, last)
	}
}

func TestSamples(t *testing.T) {
	fromRun := questions(1, 2)
	fromRun[0].Run = "run-1"
	for name, test := range map[string]struct {
		cases             []Case
		visible, deciding int
		heldOut           bool
	}{
		"nine held out decide alone":  {questions(0, 18), 9, 9, true},
		"with eight, all do both":     {questions(0, 16), 16, 16, false},
		"one case":                    {questions(0, 1), 1, 1, false},
		"never from a run":            {append(questions(0, 1), fromRun...), 1, 1, false},
		"nor one that nothing grades": {append(questions(0, 1), Case{Input: "hello"}), 1, 1, false},
	} {
		samples, heldOut, err := imported(t, Import{Cases: test.cases}).Samples(1, open)
		visible := slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return !s.Visible() })
		deciding := slices.DeleteFunc(samples, func(s Sample) bool { return !s.Deciding() })
		if err != nil || len(visible) != test.visible || len(deciding) != test.deciding || heldOut != test.heldOut {
			t.Errorf("%s: %d teach and %d decide; held out: %t; %v", name, len(visible), len(deciding), heldOut, err)
		}
	}
}
