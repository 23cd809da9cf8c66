package comparison_test

import (
	"encoding/json"
	"math/big"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pawl/domain/comparison"
	"pawl/domain/scoring"
	"pawl/domain/stats"
)

var (
	usual = comparison.Rule{MinGain: 0.05, Significance: 0.05, Spread: 0.05}

	right     = scoring.Grade{Value: big.NewRat(1, 1), Passed: true}
	wrong     = scoring.Grade{Value: new(big.Rat)}
	undecided = scoring.Grade{}
)

// pairs reads one case per letter: a win, a loss, a tie, a loss on a case that
// must pass (!), and an undecided incumbent, candidate or both.
func pairs(letters string) []comparison.Pair {
	kinds := map[rune][2]scoring.Grade{
		'w': {wrong, right}, 'l': {right, wrong}, 't': {right, right}, '!': {right, wrong},
		'i': {undecided, right}, 'c': {right, undecided}, 'b': {undecided, undecided},
	}
	var all []comparison.Pair
	for i, letter := range letters {
		all = append(all, comparison.Pair{Case: i, MustPass: letter == '!', Incumbent: kinds[letter][0], Candidate: kinds[letter][1]})
	}
	return all
}

func TestDecide(t *testing.T) {
	for _, test := range []struct {
		pairs    string
		planned  int
		verdict  comparison.Verdict
		failed   []string
		sentence string
	}{
		{"wwwwwt", 6, comparison.Better, []string{},
			"The candidate scored 100% against 16.7%, winning 5 and losing 0 of 6 pairs. It is proved better: luck alone would do this well about 1 time in 32."},
		{"wwwwwwwwwwb", 11, comparison.Better, []string{},
			"The candidate scored 100% against 0%, winning 10 and losing 0 of 11 pairs. It is proved better: luck alone would do this well less than 1 time in 1,000."},
		{"wwwwt", 5, comparison.NotProved, []string{"sign", "spread"},
			"The candidate scored 100% against 20%, winning 4 and losing 0 of 5 pairs. It is not proved better: so few more wins than losses could be luck."},
		{"wwwwwwwww!", 10, comparison.NotProved, []string{"must_pass"},
			"The candidate scored 90% against 10%, winning 9 and losing 1 of 10 pairs. It is not proved better: it broke a case that must pass."},
		{"lllb", 4, comparison.NotProved, []string{"gain", "sign", "spread"},
			"The candidate scored 0% against 100%, winning 0 and losing 3 of 4 pairs. It is not proved better: it scored no higher."},
		{"wwwwww", 18, comparison.NotProved, []string{"gain"},
			"The candidate scored 100% against 0%, winning 6 and losing 0 of 6 pairs before the test stopped short of the 18 planned. It is not proved better: its gain was not shown over all the planned pairs."},
		{"wwwwwc", 6, comparison.Inconclusive, []string{"sign", "spread"},
			"The candidate scored 100% against 0%, winning 5 and losing 0 of 6 pairs. There is no verdict, because it depends on 1 answer that could not be graded."},
		{"ic", 2, comparison.Inconclusive, []string{"gain", "sign", "spread"},
			"Nothing could be compared, because no case had a graded answer on both sides."},
		{"", 0, comparison.Inconclusive, []string{"gain", "sign", "spread"},
			"Nothing could be compared, because no case had a graded answer on both sides."},
	} {
		t.Run(test.pairs, func(t *testing.T) {
			got := comparison.Decide(comparison.Design{Rule: usual, Pairs: test.planned}, pairs(test.pairs))
			if got.Verdict != test.verdict || !cmp.Equal(got.Failed, test.failed) || got.Sentence() != test.sentence {
				t.Errorf("got %s %q: %s", got.Verdict, got.Failed, got.Sentence())
			}
			data, err := json.Marshal(got)
			var stored comparison.Result
			if err != nil || json.Unmarshal(data, &stored) != nil || !cmp.Equal(got, stored) {
				t.Errorf("the result did not survive JSON: %s, %v", data, err)
			}
		})
	}
}

func TestTriesOfACaseAreCountedTogether(t *testing.T) {
	all := pairs("ww" + "wt" + "w!" + "lt")
	for i := range all {
		all[i].Case = i / 2
	}
	got := comparison.Decide(comparison.Design{Rule: usual, Pairs: len(all)}, all)
	if got.Fixed != 2 || got.Broken != 1 || slices.Contains(got.Failed, comparison.MustPass) {
		t.Errorf("got %d fixed and %d broken, failing %q", got.Fixed, got.Broken, got.Failed)
	}
}

func TestSummarise(t *testing.T) {
	missed := []scoring.Check{scoring.Safety}
	grades := []scoring.Grade{
		{Value: big.NewRat(1, 1), Passed: true, Checks: 2},
		{Value: big.NewRat(1, 2), Checks: 2, Missed: missed},
		{Checks: 2, Missed: missed},
	}
	want := comparison.Side{Score: 0.75, PassRate: 0.5, Value: 0.75, Misses: 2, Answers: 2}
	if got := comparison.Summarise(grades); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if all, none := comparison.MeanValue(grades), comparison.MeanValue(grades[2:]); all.RatString() != "3/4" || none != nil {
		t.Errorf("the mean values are %v and %v, want 3/4 and nil", all, none)
	}
}

type referenceGrade struct {
	Checks map[scoring.Check]bool
	Value  float64
}

func (r referenceGrade) grade() scoring.Grade {
	missed := slices.DeleteFunc(slices.Clone(scoring.Checks), func(c scoring.Check) bool { return r.Checks[c] })
	return scoring.Grade{Value: stats.Exact(r.Value), Checks: len(r.Checks), Missed: missed}
}

type referenceResult struct {
	Failed             []string
	Gain               float64
	Wins, Losses, Ties int
	SignP              float64 `json:"sign_p"`
	SpreadP            float64 `json:"spread_p"`
	ProvedBetter       bool    `json:"proved_better"`
	IncumbentScore     float64 `json:"incumbent_score"`
	CandidateScore     float64 `json:"candidate_score"`
	IncumbentMisses    int     `json:"incumbent_misses"`
	CandidateMisses    int     `json:"candidate_misses"`
}

func TestDecideMatchesReference(t *testing.T) {
	var reference struct {
		Decisions []struct {
			Name  string
			Pairs []struct {
				Case                 string
				Incumbent, Candidate referenceGrade
			}
			Expected referenceResult
		}
	}
	data, err := os.ReadFile("../stats/testdata/statistics.json")
	if err != nil || json.Unmarshal(data, &reference) != nil || len(reference.Decisions) == 0 {
		t.Fatal("no reference decisions: ", err)
	}
	for _, decision := range reference.Decisions {
		var all []comparison.Pair
		var names []string
		for _, p := range decision.Pairs {
			names = append(names, p.Case)
			all = append(all, comparison.Pair{Case: slices.Index(names, p.Case), Incumbent: p.Incumbent.grade(), Candidate: p.Candidate.grade()})
		}
		r := comparison.Decide(comparison.Design{Rule: usual, Pairs: len(all), Checks: 3}, all)
		got := referenceResult{
			r.Failed, r.Gain, r.Wins, r.Losses, r.Ties, r.PValue, r.SpreadP, r.Verdict == comparison.Better,
			r.Incumbent.Score, r.Candidate.Score, r.Incumbent.Misses, r.Candidate.Misses,
		}
		if diff := cmp.Diff(decision.Expected, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", decision.Name, diff)
		}
	}
}
