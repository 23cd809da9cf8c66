package playbook

import (
	"testing"

	"pawl/domain/comparison"
	"pawl/domain/scoring"
)

const rolledBack = "version_rolled_back version_went_live environment_changed"

func found(health Health) func(*State) bool {
	return func(s *State) bool { return s.LastCheck.Health == health && (s.Rewrite != nil) == (health == Weak) }
}

func missedHardCheck() FinishCheck {
	c := graded(unrated, 100)
	c.Grades[0].Checks, c.Grades[0].Missed = 3, []scoring.Check{scoring.NeverSay}
	return c
}

func TestCheck(t *testing.T) {
	const finished = "check_finished"
	changed := after(original, push("Be clear."))
	tell(t, []story{
		{name: "it needs autopilot", given: []command{push("Be brief.")}, when: check, refused: "autopilot_off"},
		{name: "one at a time", given: checking, when: StartCheck{Evaluation: "another"}},
		{name: "none during a shadow test", given: shadowed, when: check, refused: "test_in_progress"},
		{name: "exactly 70% is healthy", given: checking, when: graded(unrated, 60, 70, 80), then: finished, and: found(Healthy)},
		{name: "just under is weak", given: checking, when: graded(unrated, 69, 70, 70), then: finished, says: "69%, under 70%", and: found(Weak)},
		{name: "one failed hard check is weak", given: checking, when: missedHardCheck(), then: finished, and: found(Weak)},
		{name: "a provably low win rate is weak", given: checking, when: graded(rate(0, 12), 100), then: finished, and: found(Weak)},
		{name: "one that may be 25% is noise", given: checking, when: graded(rate(0, 11), 100), then: finished, and: found(Healthy)},
		{name: "one that mixes two versions is not used", given: after(changed, wait(29), check), when: graded(rate(0, 99), 100), then: finished, and: found(Healthy)},
		{name: "until 30 days have passed", given: after(changed, wait(30), check), when: graded(rate(0, 99), 100), then: finished, and: found(Weak)},
		{name: "an outage is not a wrong answer", given: checking, when: graded(unrated, 50, -1), then: finished, and: found(Inconclusive)},
		{name: "nor does it excuse wrong ones", given: checking, when: graded(unrated, 0, 0, -1), then: finished, and: found(Weak)},
		{name: "nothing graded", given: checking, when: graded(unrated, -1), then: finished, says: "the model is down", and: found(Inconclusive)},
		{name: "a cancelled check's result is dropped", given: after(checking, Cancel{}), when: graded(unrated, 0), and: found(Cancelled)},
		{name: "one that could not start is recorded", given: original, when: FinishCheck{Trouble: "no price"}, then: finished, and: found(Inconclusive)},
		{name: "but does not end one that did", given: checking, when: FinishCheck{Trouble: "no price"}},
		{name: "downtime leads to one check", given: after(original, wait(50), check), when: graded(unrated, 100), then: finished,
			and: func(s *State) bool { at, due := s.NextCheck(); return due && at.Equal(s.LastCheck.At.Add(days(7))) }},
	})
}

func TestRewrite(t *testing.T) {
	claimed := after(weak, ClaimRewrite{})
	tell(t, []story{
		{name: "a weak finding calls for one", given: weak, when: ClaimRewrite{}, then: "rewrite_claimed"},
		{name: "only one worker gets it", given: claimed, when: ClaimRewrite{}, refused: "not_due"},
		{name: "no check starts meanwhile", given: weak, when: check, refused: "rewrite_in_progress"},
		{name: "it can be cancelled before it is paid for", given: weak, when: Cancel{}, then: "rewrite_ended"},
		{name: "but not during the call", given: claimed, when: Cancel{}, refused: "rewrite_in_progress"},
		{name: "an edit makes its text useless", given: after(claimed, push("Be clear.")), when: ClaimRewrite{}, refused: "not_due",
			and: func(s *State) bool { return s.CanRewrite(s.Rewrite.Finding) != nil }},
		{name: "it ends once", given: after(claimed, EndRewrite{Trouble: "the writer failed"}), when: EndRewrite{}},
	})
}

func TestShadowTest(t *testing.T) {
	const refused = "candidate_refused"
	tell(t, []story{
		{name: "a candidate does not serve", given: original, when: submit("Be kind."), then: "candidate_submitted", versions: "live candidate"},
		{name: "one at a time", given: shadowed, when: submit("Be warm."), refused: "test_in_progress"},
		{name: "an unchanged text gets no number", given: original, when: submit("Be  brief.\n"), then: refused, says: "unchanged", versions: "live"},
		{name: "nor one that invents a variable", given: original, when: submit("Be {{mood}}."), then: refused, says: "invented_variable"},
		{name: "a rolled-back text is not proposed again", given: after(promoted, RollBack{}), when: submit("Be\nkind."), then: refused, says: "tried_before"},
		{name: "nor one that lost", given: after(shadowed, lose), when: submit("Be kind."), then: refused, says: "tried_before"},
		{name: "unless its test was inconclusive", given: after(shadowed, verdict(comparison.Inconclusive, unrated)), when: submit("Be kind."),
			then: "candidate_submitted", versions: "live rejected candidate"},
		{name: "proved better goes live", given: shadowed, when: win, then: "candidate_promoted " + replaced, versions: "retired live", says: "the writer had seen them"},
		{name: "not proved is rejected", given: shadowed, when: lose, then: "candidate_rejected", versions: "live rejected"},
		{name: "a verdict counts once", given: promoted, when: win},
		{name: "and not after the live version changed", given: after(shadowed, push("Be clear.")), when: win, versions: "retired retired live"},
	})
}

func TestAutonomy(t *testing.T) {
	level := func(want int) func(*State) bool {
		return func(s *State) bool {
			got, held := s.Autonomy(s.version(s.Live()))
			return got == want && (held == "") == (want == Unattended)
		}
	}
	clean := after(checking, graded(unrated, 100))
	tell(t, []story{
		{name: "held until checked", given: original, when: check, then: "check_started", and: level(Supervised)},
		{name: "a clean check lifts it", given: checking, when: graded(unrated, 100), then: "check_finished", and: level(Unattended)},
		{name: "a partial one does not", given: checking, when: graded(unrated, 100, 100, 100, -1), then: "check_finished", and: level(Supervised)},
		{name: "a miss drops it", given: after(clean, check), when: missedHardCheck(), then: "check_finished", and: level(Supervised)},
		{name: "so do new hard checks", given: clean, when: autopilot(func(s *Settings) { s.NeverSay = []string{"free"} }), then: "settings_changed", and: level(Supervised)},
		{name: "and an edit", given: after(clean, push("Be clear.")), when: wait(0), and: level(Supervised)},
		{name: "a promotion does not", given: after(clean, submit("Be kind."), win), when: wait(0), and: level(Unattended)},
	})
}

func TestWatch(t *testing.T) {
	var (
		dire, poor, fair = observe(rate(0, 40)), observe(rate(330, 1000)), observe(rate(4, 10)) // against a line of 40%
		month            = after(promoted, wait(30))
		succeeded        = []command{submit("Be warm."), win, dire}
	)
	tell(t, []story{
		{name: "the line is the win rate at promotion", given: after(shadowed, verdict(comparison.Better, rate(18, 30))), when: fair,
			and: func(s *State) bool { return s.Watch.Line == Line{Rate: 0.6, Base: rate(18, 30)} }},
		{name: "or 25% on fewer than 30 outcomes", given: after(shadowed, verdict(comparison.Better, rate(18, 29))), when: fair,
			and: func(s *State) bool { return s.Watch.Line == Line{Rate: 0.25} }},
		{name: "a plainly bad version goes at once", given: after(promoted, wait(1)), when: dire, then: rolledBack, versions: "live rolled_back",
			and: func(s *State) bool { return s.Watch.Version == 1 && s.Watch.Until.Sub(s.Watch.From) == days(30) }},
		{name: "a poor one gets its 30 days", given: after(promoted, wait(29)), when: poor},
		{name: "and then goes", given: month, when: poor, then: rolledBack},
		{name: "a fair one is confirmed", given: month, when: fair, then: "version_confirmed", says: "4 of 10 rated runs"},
		{name: "also on no runs, and says so", given: month, when: observe{}, then: "version_confirmed", says: "0 rated runs"},
		{name: "the watch is then over", given: after(month, fair), when: dire},
		{name: "a confirmed version that comes back is watched again", given: after(after(month, fair), succeeded...), when: dire,
			then: rolledBack, versions: "live rolled_back rolled_back"},
		{name: "but confirmed only once", given: after(after(after(month, fair), succeeded...), wait(30)), when: fair, then: "watch_ended",
			and: func(s *State) bool { return s.Watch == nil && s.version(2).Confirmed }},
		{name: "a person's edit is only flagged", given: after(original, push("Be rude.")), when: dire, then: "version_flagged", versions: "retired live"},
		{name: "so is a version that a person brought back", given: after(after(promoted, dire, SetEnvironment{Name: Production, Version: 2}), succeeded...), when: dire,
			then: "version_flagged", versions: "retired live rolled_back"},
		{name: "and any once autopilot is off", given: after(promoted, Configure{}), when: dire, then: "version_flagged"},
		{name: "another watch's count is ignored", given: promoted, when: Observe{Watch: Watch{Version: 1}, Outcomes: rate(0, 40)}},
	})
}
