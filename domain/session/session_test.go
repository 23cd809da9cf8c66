package session

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
)

type (
	command = domain.Command[State]
	story   []command
)

func (s story) and(more ...command) story { return slices.Concat(s, more) }

var (
	ref = Ref{Session: "s"}
	env = domain.Env{Now: time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC), Actor: domain.Actor{Name: "ada"}}

	start   = Start{Ref: ref, Budget: 3 * domain.Dollar, Jobs: []Job{{ID: "sort", Purpose: Classify, Estimate: domain.Dollar}}}
	wrote   = Deliver{Ref: ref, Hunks: []Hunk{{Chosen: true}, {Index: 1, Chosen: true}}}
	failure = Fail{Ref: ref, Reason: WorkFailed}

	started    = story{start}
	understood = started.and(found(PlaybookProblem))
	written    = understood.and(take(Write, 1), wrote)
	checking   = written.and(take(Measure, 1))
	helped     = checking.and(judge(comparison.Better, 6, 0))
	harmed     = checking.and(judge(comparison.Worse, 0, 6))
	unsure     = Judge{Ref: ref, Verdict: comparison.Inconclusive, CanRepeat: true}
)

func found(class Class) Conclude {
	return Conclude{Ref: ref, Classes: map[string]Class{"run": class}}
}

func take(purpose Purpose, attempt int) Take {
	return Take{Ref: ref, HeldOut: 10, Jobs: []Job{{ID: fmt.Sprint(purpose, attempt), Purpose: purpose, Attempt: attempt, Estimate: domain.Dollar}}}
}

func after(committed domain.Money, t Take) Take {
	t.Committed = committed
	return t
}

func judge(verdict comparison.Verdict, fixed, broken int) Judge {
	return Judge{Ref: ref, Outcome: Outcome{verdict, fixed, broken}}
}

func attempts(results ...Judge) story {
	s := understood
	for i, result := range results {
		s = s.and(take(Write, i+1), wrote, take(Measure, i+1), result)
	}
	return s
}

// do decides a command, applies its events as they would be read back, and names them or the refusal.
func do(t *testing.T, s *State, c command) string {
	t.Helper()
	events, err := c.Decide(s, env)
	if err != nil {
		return "refused " + domain.Refusal(err).Code
	}
	var names []string
	for _, e := range events {
		name, data, _ := Machine.Encode(e)
		stored, err := Machine.Decode(name, data)
		if err != nil {
			t.Fatal(err)
		}
		Machine.Apply(s, stored, env)
		names = append(names, strings.TrimPrefix(name, "session."))
	}
	return strings.Join(names, " ")
}

func given(t *testing.T, commands story) *State {
	t.Helper()
	s := new(State)
	for _, c := range commands {
		if outcome := do(t, s, c); strings.HasPrefix(outcome, "refused") {
			t.Fatalf("%T was %s", c, outcome)
		}
	}
	return s
}

func TestTransitions(t *testing.T) {
	same := judge(comparison.NoDifference, 0, 0)
	explore := Explore{Ref: ref, Purchase: take(Attribution, 1).Purchase}
	for name, test := range map[string]struct {
		given        story
		when         command
		then, stands string
	}{
		"a start":                  {nil, start, "started step_taken", "queued understand"},
		"a second start":           {understood, start, "refused session_open", "waiting understand"},
		"a start after an end":     {started.and(End{Ref: ref, Status: Cancelled}), start, "started step_taken", "queued understand"},
		"the first call":           {started, Progress{Ref: ref, Job: "sort"}, "step_began", "running understand"},
		"a problem":                {started, found(PlaybookProblem), "understood", "waiting understand"},
		"nothing sorted":           {started, found(Unclassified), "understood", "waiting understand"},
		"only knowledge":           {started, found(MissingKnowledge), "understood", "stopped understand knowledge_only"},
		"no problem":               {started, found(Covered), "understood", "stopped understand nothing_to_learn"},
		"no problem, and no test":  {started, Conclude{Ref: ref, Untested: true}, "understood", "waiting understand"},
		"writing from nothing":     {started.and(found(Covered)), take(Write, 1), "refused nothing_to_learn", "stopped understand nothing_to_learn"},
		"a step that just fits":    {understood, after(2*domain.Dollar, take(Write, 1)), "step_taken", "queued changes"},
		"a step that does not":     {understood, after(2*domain.Dollar+1, take(Write, 1)), "refused over_session_budget", "waiting understand"},
		"a step during a step":     {checking, take(Write, 2), "refused wrong_step", "queued check"},
		"a higher budget":          {written, SetBudget{ref, 9 * domain.Dollar}, "budget_set", "waiting changes"},
		"no changes":               {understood.and(take(Write, 1)), Deliver{Ref: ref}, "changes_written", "stopped result no_changes"},
		"a choice":                 {written, Choose{ref, []int{2}}, "changes_chosen", "waiting changes"},
		"the same choice":          {written, Choose{ref, []int{2, 1}}, "", "waiting changes"},
		"an unknown change":        {written, Choose{ref, []int{3}}, "refused change_not_found", "waiting changes"},
		"a late rewording":         {helped, Reword{ref, 1, new(domain.Sealed)}, "refused wrong_step", "ready result"},
		"promising":                {checking, judge(comparison.Promising, 2, 0), "measured", "ready result"},
		"regressions":              {checking, judge(comparison.Regressions, 2, 1), "measured", "stopped result regressions"},
		"inconclusive":             {checking, unsure, "asked_again", "queued check"},
		"inconclusive again":       {checking.and(unsure), unsure, "measured", "stopped result inconclusive"},
		"a failure":                {checking, failure, "step_failed", "failed check work_failed"},
		"a retry":                  {checking.and(failure), take(Measure, 1), "step_taken", "queued check"},
		"another attempt":          {harmed, take(Write, 2), "step_taken", "queued changes"},
		"a fourth attempt":         {attempts(same, same, same), take(Write, 4), "refused attempt_limit", "stopped result no_difference"},
		"selecting harm":           {harmed, Select{ref, 1, false}, "refused confirmation_required", "stopped result worse"},
		"insisting on it":          {harmed, Select{ref, 1, true}, "attempt_selected", "ready result"},
		"a regrade":                {helped, same, "measured", "stopped result no_difference"},
		"a regrade of another":     {attempts(judge(comparison.Better, 6, 0), same).and(Select{ref, 1, false}), judge(comparison.Worse, 0, 6), "measured", "ready result"},
		"two checks beside":        {helped.and(explore), explore, "refused check_running", "ready result"},
		"the end of one":           {helped.and(explore), Progress{ref, "attribution1", true}, "job_ended checks_finished", "ready result"},
		"a kept draft's publish":   {helped.and(End{Ref: ref, Status: Accepted}), End{Ref: ref, Status: Published}, "ended", "published result"},
		"an attempt not measured":  {helped, Select{ref, 2, true}, "refused attempt_not_found", "ready result"},
		"a session that never was": {helped, End{Ref: Ref{"other"}}, "refused session_not_found", "ready result"},
	} {
		t.Run(name, func(t *testing.T) {
			before := given(t, test.given)
			s := new(before.Clone())
			then, last := do(t, s, test.when), s.Sessions[len(s.Sessions)-1]
			if stands := strings.TrimSpace(fmt.Sprint(last.Status, " ", last.Step, " ", last.Reason)); then != test.then || stands != test.stands {
				t.Errorf("got %q and %q, want %q and %q", then, stands, test.then, test.stands)
			}
			if !reflect.DeepEqual(before, given(t, test.given)) {
				t.Error("the state that it was cloned from changed too")
			}
		})
	}
}

func TestAFinishedSessionTakesNoCommand(t *testing.T) {
	for _, status := range []Status{Accepted, Published, Rejected, Cancelled, Stale} {
		s := given(t, helped.and(End{Ref: ref, Status: status}))
		for _, c := range (story{
			take(Write, 2), SetBudget{Ref: ref}, Explore{Ref: ref}, Progress{ref, "measure1", true}, failure, found(Covered), wrote, unsure,
			Choose{ref, []int{1}}, Reword{Ref: ref, Hunk: 1}, Select{ref, 1, true}, SetAside{Ref: ref}, End{Ref: ref, Status: Cancelled},
		}) {
			if outcome := do(t, s, c); outcome != "" && outcome != "refused session_finished" {
				t.Errorf("when %s, %T gave %s", status, c, outcome)
			}
		}
	}
}

func TestOnlyASessionAtRestExpires(t *testing.T) {
	if due := given(t, written).Due(); len(due) != 1 || !due[0].At.Equal(env.Now.AddDate(0, 0, 7)) {
		t.Errorf("at a stop, it owes %v", due)
	}
	if due := append(given(t, checking).Due(), given(t, written.and(End{Ref: ref, Status: Stale})).Due()...); len(due) > 0 {
		t.Errorf("at work or finished, it owes %v", due)
	}
}

func TestRankingAndFutility(t *testing.T) {
	same := judge(comparison.NoDifference, 0, 0)
	fewer := take(Measure, 2)
	fewer.HeldOut = 5
	for name, test := range map[string]struct {
		given  story
		best   int
		futile bool
	}{
		"the verdict comes first":    {attempts(judge(comparison.Regressions, 9, 1), judge(comparison.Promising, 1, 0), same), 2, false},
		"then net fixes":             {attempts(judge(comparison.Regressions, 5, 4), judge(comparison.Regressions, 3, 1)), 2, false},
		"as a share of the held out": {attempts(judge(comparison.Promising, 3, 0)).and(take(Write, 2), wrote, fewer, judge(comparison.Promising, 2, 0)), 2, false},
		"one that changed nothing":   {attempts(same), 1, false},
		"two running":                {attempts(same, same), 1, true},
		"inconclusive twice":         {checking.and(unsure, unsure), 1, true},
	} {
		if s := given(t, test.given).Open(); s.Best() != test.best || s.Futile() != test.futile {
			t.Errorf("%s: the best is %d, and futile is %t", name, s.Best(), s.Futile())
		}
	}
}
