package suite

import (
	"strings"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
)

type command = domain.Command[State]

var (
	now     = time.Date(2027, 1, 4, 6, 2, 0, 0, time.UTC)
	gate    = Define{Name: "gate", Dataset: "cases"}
	request = Request{Trigger: OnPublish, Incumbent: 1, Candidate: 2}
	start   = Start{Name: "gate", Comparison: "c1", Basis: "basis", Request: request}
)

// do decides a command, and applies its events as they would be read back from the store.
func do(t *testing.T, s *State, at time.Time, c command) (names string) {
	t.Helper()
	events, err := c.Decide(s, domain.Env{Now: at})
	if err != nil {
		t.Fatalf("%T: %v", c, err)
	}
	for _, e := range events {
		name, data, err := Machine.Encode(e)
		if err != nil {
			t.Fatal(err)
		}
		stored, err := Machine.Decode(name, data)
		if err != nil {
			t.Fatal(err)
		}
		Machine.Apply(s, stored, domain.Env{Now: at})
		names += strings.TrimPrefix(name, "suite.")
	}
	return names
}

func given(t *testing.T, commands ...command) *State {
	t.Helper()
	s := new(State{}.Clone())
	for _, c := range commands {
		do(t, s, now, c)
	}
	return s
}

// result is a comparison of ten pairs, in which the candidate passed some of those that were decided.
func result(verdict comparison.Verdict, broken, passed, decided int) *comparison.Result {
	side := comparison.Side{Answers: decided, PassRate: float64(passed) / float64(max(decided, 1)), Cost: new(domain.Dollar), LatencyMS: 200}
	return &comparison.Result{Verdict: verdict, Broken: broken, Ties: decided, Pairs: 10, Planned: 10, Candidate: side}
}

func judged(r, unaided *comparison.Result) Judge {
	return Judge{Name: "gate", Comparison: "c1", Result: r, Unaided: unaided}
}

var (
	clean  = result(comparison.NoDifference, 0, 9, 10)
	broken = result(comparison.Regressions, 1, 9, 10)
)

func TestThreshold(t *testing.T) {
	unpriced := *clean
	unpriced.Candidate.Cost = nil
	for name, test := range map[string]struct {
		threshold Threshold
		result    *comparison.Result
		status    Status
		says      string
	}{
		"no breaks":                  {Threshold{}, clean, Passed, "No difference"},
		"one break":                  {Threshold{}, broken, Failed, "breaks 1 case, with 0 allowed"},
		"an allowed break":           {Threshold{BreaksAllowed: 1}, broken, Passed, "regressions"},
		"a break by a better one":    {Threshold{}, result(comparison.Better, 1, 9, 10), Failed, "breaks 1 case"},
		"worse is never allowed":     {Threshold{BreaksAllowed: 9}, result(comparison.Worse, 1, 9, 10), Failed, "worse"},
		"exactly at every limit":     {Threshold{MinPassRate: 0.9, MaxCost: domain.Dollar, MaxLatencyMS: 200}, clean, Passed, ""},
		"under the pass rate":        {Threshold{MinPassRate: 0.91}, clean, Failed, "passes 9 of 10"},
		"a pass rate in doubt":       {Threshold{MinPassRate: 0.9}, result(comparison.Better, 0, 8, 9), Inconclusive, "could not be graded"},
		"a sure failure amid doubt":  {Threshold{MinPassRate: 0.9}, result(comparison.Inconclusive, 0, 7, 9), Failed, "under the minimum"},
		"too dear":                   {Threshold{MaxCost: domain.Dollar / 2}, clean, Failed, "over the cap"},
		"a cap on an unknown cost":   {Threshold{MaxCost: domain.Dollar}, &unpriced, Inconclusive, "does not report"},
		"too slow":                   {Threshold{MaxLatencyMS: 199}, clean, Failed, "takes 200 ms"},
		"an outage is not a failure": {Threshold{MinPassRate: 1}, result(comparison.Inconclusive, 0, 0, 0), Inconclusive, "Nothing could be compared"},
		"sides graded differently":   {Threshold{}, result(comparison.Invalid, 1, 9, 10), Inconclusive, "not graded alike"},
	} {
		if status, reason := test.threshold.Judge(*test.result); status != test.status || !strings.Contains(reason, test.says) {
			t.Errorf("%s: %s: %s", name, status, reason)
		}
	}
}

func TestRuns(t *testing.T) {
	ask, byHand, lenient, troubled := Ask{Name: "gate", Request: request}, Ask{Name: "gate", Request: request}, gate, start
	byHand.Trigger, lenient.BreaksAllowed, troubled.Trouble = ByHand, 5, "no budget"
	for name, test := range map[string]struct {
		given     []command
		when      command
		then      string
		owes      bool
		status    Status
		overruled bool
	}{
		"saving it again changes nothing":    {when: gate},
		"a request is owed":                  {when: ask, then: "requested", owes: true},
		"once, whoever asks":                 {given: []command{ask}, when: byHand, owes: true},
		"starting pays it":                   {given: []command{byHand}, when: start, then: "started", status: Running},
		"so does failing to start":           {given: []command{ask}, when: troubled, then: "started", status: Inconclusive},
		"a run keeps its first threshold":    {given: []command{start, lenient}, when: judged(broken, nil), then: "judged", status: Failed},
		"the same judgement is kept once":    {given: []command{start, judged(clean, nil)}, when: judged(clean, nil), status: Passed},
		"a resumed run is running":           {given: []command{start, judged(clean, nil)}, when: judged(nil, nil), then: "judged", status: Running},
		"a pass that rests on a person":      {given: []command{start, judged(broken, nil)}, when: judged(clean, broken), then: "judged", status: Passed, overruled: true},
		"a pass that does not":               {given: []command{start}, when: judged(clean, clean), then: "judged", status: Passed},
		"a removed suite ignores its result": {given: []command{start, Remove{Name: "gate"}}, when: judged(clean, nil)},
	} {
		s := given(t, append([]command{gate}, test.given...)...)
		then := do(t, s, now, test.when)
		run, _ := s.Suites["gate"].Latest("basis")
		if then != test.then || (s.Due() != nil) != test.owes || run.Status != test.status || run.Overruled != test.overruled {
			t.Errorf("%s: got %q, owing %v, and %+v", name, then, s.Due(), run)
		}
	}
}

func TestDowntimeLeadsToOneScheduledRun(t *testing.T) {
	daily, run := gate, start
	daily.Schedule, run.Trigger = "@daily", OnSchedule
	s, midnight := given(t, daily), time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC)
	if due := s.Due(); len(due) != 1 || !due[0].At.Equal(midnight) {
		t.Fatalf("it owes %v", due)
	}
	do(t, s, now.AddDate(0, 0, 10), run)
	if due := s.Due(); len(due) != 1 || !due[0].At.Equal(midnight.AddDate(0, 0, 10)) {
		t.Errorf("it owes %v", due)
	}
}

func TestBadDefinitionsNameTheirField(t *testing.T) {
	for definition, field := range map[Definition]string{
		{}:                             "dataset",
		{Tries: 21}:                    "tries",
		{BreaksAllowed: -1}:            "breaks_allowed",
		{MinPassRate: 90}:              "min_pass_rate",
		{Schedule: "mondays"}:          "schedule",
		{Schedule: "0 0 30 2 *"}:       "schedule",
		{Schedule: "TZ=UTC 0 6 * * *"}: "schedule",
		{Schedule: "@every 5m"}:        "schedule",
		{Schedule: "0,5 6 * * *"}:      "schedule", // now falls between its two runs
	} {
		_, err := Define{Name: "gate", Definition: definition}.Decide(given(t), domain.Env{Now: now})
		if refusal := domain.Refusal(err); refusal == nil || refusal.Field != field {
			t.Errorf("%+v: %v", definition, err)
		}
	}
}
