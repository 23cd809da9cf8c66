package comparison

import "pawl/domain/scoring"

// Verdict is how a comparison ended.
type Verdict string

// The answers to "promote or reject?". Only Better promotes.
const (
	Better       Verdict = "better"
	NotProved    Verdict = "not_proved"
	Inconclusive Verdict = "inconclusive"
)

// The further verdicts of a full comparison.
const (
	Promising    Verdict = "promising"
	NoDifference Verdict = "no_difference"
	Regressions  Verdict = "regressions"
	Worse        Verdict = "worse"
	Invalid      Verdict = "invalid"
)

// Result is a verdict and the figures behind it. The figures are over the pairs
// in which both answers were decided; the verdict allows for the others too.
type Result struct {
	Verdict      Verdict  `json:"verdict" enum:"better,promising,no_difference,inconclusive,regressions,worse,not_proved,invalid"`
	Failed       []string `json:"failed" doc:"The unmet conditions, among gain, sign, safety, spread and must_pass"`
	Gain         float64  `json:"gain" doc:"The candidate's score less the incumbent's"`
	Wins         int      `json:"wins"`
	Losses       int      `json:"losses"`
	Ties         int      `json:"ties"`
	PValue       float64  `json:"p_value" doc:"Of the sign test over pairs"`
	SpreadP      float64  `json:"spread_p" doc:"Of the sign-flip test over cases"`
	Fixed        int      `json:"fixed" doc:"Cases on which the candidate passed more tries; in a full comparison, only those that repeats confirmed"`
	Broken       int      `json:"broken" doc:"Cases on which the candidate passed fewer tries, likewise"`
	Unconfirmed  int      `json:"unconfirmed,omitempty" doc:"Cases that differed, but that repeats did not confirm"`
	Undecided    int      `json:"undecided" doc:"Answers that could not be graded"`
	Unretrieved  int      `json:"unretrieved,omitempty" doc:"In a retrieval check, the answers that the verdict would rest on, and for which search did not return the draft"`
	Pairs        int      `json:"pairs" doc:"Pairs that were run"`
	Planned      int      `json:"planned"`
	Repeats      int      `json:"repeats,omitempty" doc:"Further pairs, asked to confirm differences"`
	CasesNeeded  int      `json:"cases_needed,omitempty" doc:"About how many cases would prove a gain of this size"`
	StoppedEarly bool     `json:"stopped_early"`
	Rule         Rule     `json:"rule"`
	Incumbent    Side     `json:"incumbent"`
	Candidate    Side     `json:"candidate"`
}

// Decide gives the verdict on pairs, which are in their shuffled order. Fewer
// pairs than planned means that the comparison stopped early, which never promotes.
func Decide(d Design, pairs []Pair) Result {
	var decided []Pair
	var incumbent, candidate []scoring.Grade
	undecided := 0
	for _, p := range pairs {
		undecided += count(!p.Incumbent.Decided()) + count(!p.Candidate.Decided())
		if p.decided() {
			decided = append(decided, p)
			incumbent, candidate = append(incumbent, p.Incumbent), append(candidate, p.Candidate)
		}
	}
	seen := weigh(decided)
	r := Result{
		Gain: float(seen.meanGain()), PValue: seen.signP, SpreadP: seen.spreadP,
		Wins: seen.wins, Losses: seen.losses, Ties: seen.pairs - seen.wins - seen.losses,
		Fixed: seen.fixed, Broken: seen.broken, Undecided: undecided,
		Pairs: len(pairs), Planned: d.Pairs, StoppedEarly: len(pairs) < d.Pairs,
		Rule: d.Rule, Incumbent: Summarise(incumbent), Candidate: Summarise(candidate),
	}

	// Every condition gets easier as the candidate's grades rise, so the two
	// extremes cover all that the undecided answers could have been.
	best, worst := seen, seen
	if undecided > 0 {
		best, worst = weigh(settle(pairs, d.bestCase)), weigh(settle(pairs, d.worstCase))
	}
	failsAtBest, failsAtWorst := best.unmet(d.Rule), worst.unmet(d.Rule)
	switch {
	case len(decided) == 0:
		r.Verdict, r.Failed = Inconclusive, failsAtWorst
	case len(failsAtBest) > 0:
		r.Verdict, r.Failed = NotProved, failsAtBest
	case r.StoppedEarly:
		// All was well so far, but the gain is owed over every planned pair.
		r.Verdict, r.Failed = NotProved, []string{Gain}
	case len(failsAtWorst) > 0:
		r.Verdict, r.Failed = Inconclusive, failsAtWorst
	default:
		r.Verdict, r.Failed = Better, []string{}
	}
	return r
}

func settle(pairs []Pair, extreme func(Pair) Pair) []Pair {
	settled := make([]Pair, len(pairs))
	for i, p := range pairs {
		settled[i] = extreme(p)
	}
	return settled
}
