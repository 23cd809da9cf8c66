package evaluation

import (
	"maps"
	"slices"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
)

// threeCases compares two versions on cases 1 to 3. Slots 0 to 5 are its first pass, and the candidate's are odd.
var threeCases = Plan{Question: Verdict, Versions: []int{1, 2}, Rounds: []int{1, 2, 3}, Rule: comparison.Usual, Baseline: "same"}

// answerer gives the answer in a slot, which stands for a case and a side.
type answerer func(slot, number, side int) Answer

func graded(slot int, passed bool) Answer {
	a := worth(slot, 0)
	if passed {
		a = worth(slot, 1)
	}
	a.Grade.Passed, a.Text, a.LatencyMS = passed, new(domain.Sealed), 1
	return a
}

func allPass(slot, _, _ int) Answer { return graded(slot, true) }

func breaksTwo(slot, number, side int) Answer { return graded(slot, number != 2 || side == 0) }

// except changes some slots of another answerer.
func except(rest answerer, answers ...Answer) answerer {
	return func(slot, number, side int) Answer {
		if i := slices.IndexFunc(answers, func(a Answer) bool { return a.Slot == slot }); i >= 0 {
			return answers[i]
		}
		return rest(slot, number, side)
	}
}

func badKey(slot int) Answer {
	return Answer{Slot: slot, Failed: true, Fatal: true, Trouble: "bad key"}
}

// work takes an evaluation to its end as a worker would, and returns the slots that it asked for.
func work(t *testing.T, s *State, answer answerer) (asked []int) {
	t.Helper()
	for ; !s.Complete(); do(t, s, PlanRepeats{}) {
		slot := s.Claimable()[0]
		number, side := s.Slot(slot)
		do(t, s, make(Claim, 1))
		do(t, s, Record{answer(slot, number, side)})
		asked = append(asked, slot)
	}
	do(t, s, Finish{})
	return asked
}

func finished(t *testing.T, plan Plan, answer answerer) *State {
	t.Helper()
	s := new(State)
	do(t, s, Start{Plan: plan})
	work(t, s, answer)
	return s
}

func TestOnlyAFullComparisonRepeats(t *testing.T) {
	for question, want := range map[Question][]int{Verdict: {1, 2, 3, 2, 2}, Promote: {1, 2, 3}, Steadiness: {1, 2, 3}} {
		plan := threeCases
		plan.Question = question
		if s := finished(t, plan, breaksTwo); !slices.Equal(s.Rounds, want) || (s.Steadiness != nil) != (question == Steadiness) {
			t.Errorf("%s: asked %v, and found %+v", question, s.Rounds, s.Findings)
		}
	}
}

func TestRepeatsDecideWhatWaitsForReview(t *testing.T) {
	for name, test := range map[string]struct {
		answer  answerer
		calls   int
		verdict comparison.Verdict
		waiting map[int]string
	}{
		"a break that holds":  {breaksTwo, 10, comparison.Regressions, map[int]string{2: ConfirmedBreak}},
		"one that was chance": {except(allPass, graded(3, false)), 8, comparison.NoDifference, nil},
		"a judge's error":     {except(allPass, Answer{Slot: 5, Unjudged: true}), 5, comparison.Inconclusive, map[int]string{3: JudgeError}},
	} {
		s := finished(t, threeCases, test.answer)
		if s.Bill.Calls != test.calls || s.Result.Verdict != test.verdict || !maps.Equal(s.Waiting(), test.waiting) || s.ToReview != len(test.waiting) {
			t.Errorf("%s: %s after %d calls, with %v waiting", name, s.Result.Verdict, s.Bill.Calls, s.Waiting())
		}
	}
}

func TestResume(t *testing.T) {
	billed := failed(1)
	billed.Bill.Calls = 1
	for name, test := range map[string]struct {
		given   answerer
		when    Resume
		asked   []int
		verdict comparison.Verdict
	}{
		"goes on from where it stopped":     {except(allPass, badKey(3)), Resume{}, []int{3, 4, 5}, comparison.NoDifference},
		"asks again what cost nothing":      {except(allPass, failed(1)), Resume{}, []int{1}, comparison.NoDifference},
		"leaves what may have been billed":  {except(allPass, billed), Resume{}, nil, comparison.Inconclusive},
		"unless a person asks":              {except(allPass, billed), Resume{Retry: true}, []int{1}, comparison.NoDifference},
		"has nothing to do after a success": {allPass, Resume{Retry: true}, nil, comparison.NoDifference},
	} {
		s := finished(t, threeCases, test.given)
		do(t, s, test.when)
		if asked := work(t, s, allPass); !slices.Equal(asked, test.asked) || s.Result.Verdict != test.verdict {
			t.Errorf("%s: asked %v, and found %s", name, asked, s.Result.Verdict)
		}
	}
}

func TestResumingTwiceAsksEachAnswerOnce(t *testing.T) {
	s := finished(t, threeCases, except(allPass, failed(1), failed(4)))
	do(t, s, Resume{})
	work(t, s, except(allPass, badKey(1)))
	do(t, s, Resume{})
	if asked := work(t, s, allPass); !slices.Equal(asked, []int{1, 4}) {
		t.Errorf("asked %v", asked)
	}
}

func TestOverruleAndWithdraw(t *testing.T) {
	s := finished(t, threeCases, breaksTwo)
	for _, step := range []struct {
		name     string
		passed   *bool
		verdict  comparison.Verdict
		toReview int
	}{
		{"agreeing", new(false), comparison.Regressions, 0},
		{"overruling", new(true), comparison.NoDifference, 0},
		{"withdrawing", nil, comparison.Regressions, 1},
	} {
		do(t, s, OverruleGrade{Slot: 3, Passed: step.passed})
		if s.Result.Verdict != step.verdict || s.ToReview != step.toReview || s.Due() != nil {
			t.Errorf("%s: %s, with %d to review and %v owed", step.name, s.Result.Verdict, s.ToReview, s.Due())
		}
		if unaided := s.Unaided(); (unaided == nil) != (step.passed == nil) || unaided != nil && unaided.Verdict != comparison.Regressions {
			t.Errorf("%s: unaided, it is %+v", step.name, unaided)
		}
	}
}

func TestOverruleRefusals(t *testing.T) {
	running := new(State)
	do(t, running, Start{Plan: threeCases})
	done := finished(t, threeCases, except(allPass, failed(1)))
	for _, test := range []struct {
		given *State
		slot  int
		want  domain.Kind
	}{{running, 0, domain.Conflict}, {done, -1, domain.NotFound}, {done, 6, domain.NotFound}, {done, 1, domain.NotFound}} {
		if _, err := (OverruleGrade{Slot: test.slot, Passed: new(true)}).Decide(test.given, domain.Env{}); !domain.IsKind(err, test.want) {
			t.Errorf("slot %d: %v", test.slot, err)
		}
	}
}

func TestWhatMayBeReused(t *testing.T) {
	earlier := finished(t, threeCases, except(breaksTwo, failed(4)))
	for name, test := range map[string]struct {
		baseline string
		rounds   []int
		age      time.Duration
		slots    []int
	}{
		"decided answers, in the new order": {"same", []int{3, 2, 1}, MaxReuseAge, []int{2, 4}},
		"each once, and never a repeat":     {"same", []int{2, 2}, 0, []int{0}},
		"nothing too old":                   {"same", []int{1}, MaxReuseAge + 1, nil},
		"nothing from another baseline":     {"other", []int{1}, 0, nil},
	} {
		var slots []int
		for _, a := range Reusable(Plan{Versions: []int{1, 2}, Baseline: test.baseline, Rounds: test.rounds}, []*State{earlier}, earlier.Started.Add(test.age)) {
			slots = append(slots, a.Slot)
		}
		if !slices.Equal(slots, test.slots) {
			t.Errorf("%s: got the slots %v", name, slots)
		}
	}
}

func TestReusedAnswersAreNotPaidForOrPassedOn(t *testing.T) {
	s := new(State)
	do(t, s, Start{Plan: threeCases, Reused: Reusable(threeCases, []*State{finished(t, threeCases, allPass)}, time.Time{})})
	if asked := work(t, s, breaksTwo); !slices.Equal(asked, []int{1, 3, 5, 6, 7, 8, 9}) || s.Bill.Calls != 7 || s.Reused != 3 || s.Result.Broken != 1 {
		t.Errorf("asked %v, reused %d, and found %+v", asked, s.Reused, s.Result)
	}
	// Passing them on would keep an answer alive past its 24 hours.
	if again := Reusable(threeCases, []*State{s}, time.Time{}); len(again) != 0 {
		t.Errorf("got %+v", again)
	}
}
