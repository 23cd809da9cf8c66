package comparison_test

import (
	"strings"
	"testing"

	"pawl/domain/comparison"
)

// scripted compares one case for each word. Its letters, read as in pairs, are
// the case's first try and then its repeats; the last letter goes on for ever.
func scripted(script string) comparison.Result {
	words, asked := strings.Fields(script), map[int]int{}
	return compare(len(words), func(number int) comparison.Pair {
		word := words[number]
		p := pairs(word)[min(asked[number], len(word)-1)]
		p.Case, p.MustPass = number, word[0] == '!'
		asked[number]++
		return p
	})
}

func TestEveryVerdict(t *testing.T) {
	type counts struct{ fixed, broken, unconfirmed, repeats int }
	for _, test := range []struct {
		name, script string
		verdict      comparison.Verdict
		counts       counts
		says         string
	}{
		{"five fixes are proof", "w w w w w t", comparison.Better, counts{5, 0, 0, 10}, "proved better"},
		{"proof outranks a break", "w w w w w w w w w l", comparison.Better, counts{9, 1, 0, 20}, "read the cases that it breaks"},
		{"repeats never add to the proof", "w w w w t", comparison.Promising, counts{4, 0, 0, 8}, "fixes 4 cases and breaks none"},
		{"nothing differs", "t t t", comparison.NoDifference, counts{}, "no gain and no confirmed harm"},
		{"a break that does not repeat", "lt t t", comparison.NoDifference, counts{0, 0, 1, 1}, "No difference was confirmed"},
		{"a break that turns round", "llw t t", comparison.NoDifference, counts{0, 0, 1, 2}, "No difference was confirmed"},
		{"one break outweighs three fixes", "w w w l", comparison.Regressions, counts{3, 1, 0, 8}, "breaks 1 case and fixes 3"},
		{"two repeats confirm while all agree", "lllt t t", comparison.Regressions, counts{0, 1, 0, 2}, "breaks 1 case"},
		{"noise elsewhere raises that to five", "lllllt wt t t", comparison.NoDifference, counts{0, 0, 2, 6}, "No difference"},
		{"five confirm despite noise", "l wt t t", comparison.Regressions, counts{0, 1, 1, 6}, "breaks 1 case"},
		{"the repeats that are left go to breaks", "w l wt t", comparison.Regressions, counts{0, 1, 2, 7}, "breaks 1 case and fixes 0"},
		{"five breaks are proof", "l l l l l t", comparison.Worse, counts{0, 5, 0, 10}, "by more than luck explains"},
		{"ten fixes cannot hide a must-pass break", "w w w w w w w w w w !", comparison.Worse, counts{10, 1, 0, 22}, "a case that must pass"},
		{"a must-pass break that was noise", "!t t t", comparison.NoDifference, counts{0, 0, 1, 1}, "No difference"},
		{"nothing was graded", "b i c", comparison.Inconclusive, counts{}, "Nothing could be compared"},
		{"an ungraded answer may hide a break", "t t t c", comparison.Inconclusive, counts{}, "1 answer that could not be graded"},
		{"so may ungraded repeats", "lc t t", comparison.Inconclusive, counts{0, 0, 1, 2}, "2 answers that could not be graded"},
		{"an ungraded answer cannot undo a break", "l t t c", comparison.Regressions, counts{0, 1, 0, 2}, "breaks 1 case"},
		{"nor ample proof", "w w w w w w w w c", comparison.Better, counts{8, 0, 0, 16}, "Ship it."},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := scripted(test.script)
			got, words := counts{r.Fixed, r.Broken, r.Unconfirmed, r.Repeats}, r.Sentence()+" "+r.Advice()
			if r.Verdict != test.verdict || got != test.counts || !strings.Contains(words, test.says) {
				t.Errorf("got %s, %+v: %s", r.Verdict, got, words)
			}
		})
	}
}

func TestSidesGradedDifferentlyAreInvalid(t *testing.T) {
	first := pairs("wwwwww")
	first[3].Incumbent.Checks = 1
	if r := comparison.Assess(comparison.Design{Rule: usual, Pairs: 6}, first, nil, false); r.Verdict != comparison.Invalid {
		t.Errorf("got %s", r.Verdict)
	}
}

func TestStoppingBeforeTheRepeatsDoesNotExcuseABreak(t *testing.T) {
	r := comparison.Assess(comparison.Design{Rule: usual, Pairs: 3}, pairs("ltt"), nil, true)
	if r.Verdict != comparison.Inconclusive || !strings.Contains(r.Sentence(), "were not asked again") {
		t.Errorf("got %s: %s", r.Verdict, r.Sentence())
	}
}

func TestLuckSpeaksOfWhatTheVerdictRestsOn(t *testing.T) {
	for script, want := range map[string]string{
		"w w w l":               "Not the confirmed breaks: each failed again every time it was asked.",
		"w l":                   "Not the confirmed breaks: each failed again every time it was asked.",
		"w w w w w w w w w w !": "Not likely: a must-pass case failed every time it was asked.",
		"l l l l l":             "Not likely: the fall is too wide to be chance.",
		"w w w w w":             "Not likely: an equal candidate would gain this much about 1 time in 32.",
		"w w t":                 "Yes: an equal candidate would gain this much about 1 time in 4.",
		"lt t":                  "Yes: the candidate scored no higher, but no break held up when it was asked again.",
		"t t":                   "No pair of answers scored differently.",
	} {
		if got := scripted(script).Luck(); got != want {
			t.Errorf("%s: %s", script, got)
		}
	}
	if got := comparison.Decide(comparison.Design{Rule: usual, Pairs: 3}, pairs("llt")).Luck(); strings.Contains(got, "again") {
		t.Errorf("nothing was asked again, and it says: %s", got)
	}
}

func TestCasesNeeded(t *testing.T) {
	for letters, want := range map[string]int{
		"wt": 11, "wwwttttttt": 19, "wtttt": 29, "wttttttttt": 60,
		"wl": 0, "w" + strings.Repeat("t", 20): 0,
	} {
		if got := comparison.Assess(comparison.Design{Rule: usual, Pairs: len(letters)}, pairs(letters), nil, false).CasesNeeded; got != want {
			t.Errorf("%s: got %d, want %d", letters, got, want)
		}
	}
}

func TestSteady(t *testing.T) {
	for letters, want := range map[string]comparison.Steadiness{
		"wt":          {Asked: 2, Varied: 1},
		"wlttttttttb": {Asked: 10, Varied: 2, Unsteady: true},
		"wlttttttttt": {Asked: 11, Varied: 2},
	} {
		if got := comparison.Steady(pairs(letters)); got != want {
			t.Errorf("%s: got %+v", letters, got)
		}
	}
}
