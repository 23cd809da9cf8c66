package playbook

import (
	"strings"
	"testing"
	"time"

	"pawl/domain/variant"
)

const replaced = "version_retired version_went_live environment_changed"

func TestDrafts(t *testing.T) {
	drafted := []command{edit(0, "Be brief.")}
	tell(t, []story{
		{name: "a first edit creates the playbook and serves nothing", when: edit(0, "Be brief."), then: "draft_edited",
			and: func(s *State) bool { return s.Exists() && s.Live() == 0 }},
		{name: "a stale edit is a conflict", given: drafted, when: edit(0, "Be kind."), refused: "stale_draft"},
		{name: "an edit that changes nothing", given: drafted, when: edit(1, "Be brief.")},
		{name: "instructions are required", when: edit(0, " \n"), refused: "invalid_field"},
		{name: "instructions have a limit", when: edit(0, strings.Repeat("x", variant.MaxInstructions+1)), refused: "too_large"},
		{name: "the first publish creates production, following", given: drafted, when: Publish{},
			then: "version_published version_went_live environment_changed", versions: "live",
			and: func(s *State) bool { return s.Environments[Production].Following && !s.Draft.Edited }},
		{name: "publishing twice makes one version", given: after(drafted, Publish{}), when: Publish{}, versions: "live"},
		{name: "a draft that changed after its review", given: after(drafted, edit(1, "Be rude.")), when: Publish{Revision: 1}, refused: "stale_draft"},
		{name: "a version records where it came from", given: after(original, edit(1, "Be kind.")), when: Publish{Rationale: "Kinder."},
			then: "version_published " + replaced, says: `"version":2,"origin":"draft","parent":1,"rationale":"Kinder."`},
		{name: "an untouched draft follows a promotion", given: promoted, when: edit(1, "Be rude."), refused: "stale_draft",
			and: func(s *State) bool { return s.Draft.Content.Instructions == "Be kind." }},
	})
}

func TestPush(t *testing.T) {
	const pushed = "version_published " + replaced + " file_pushed"
	tell(t, []story{
		{name: "a changed file goes live", given: original, when: push("Be clear."), then: pushed, versions: "retired live"},
		{name: "the same file again", given: original, when: push("Be brief.")},
		{name: "a deploy script does not undo what was learned", given: promoted, when: push("Be brief."), versions: "retired live"},
		{name: "nor a rollback", given: after(original, push("Be rude."), RollBack{}), when: push("Be rude."), versions: "live rolled_back"},
		{name: "the live text is no change", given: promoted, when: push("Be kind."), then: "file_pushed", versions: "retired live"},
		{name: "an edit retires a learned version", given: promoted, when: push("Be clear."), then: pushed, versions: "retired retired live"},
		{name: "an edit cancels the shadow test", given: shadowed, when: push("Be clear."),
			then: "version_published version_retired " + replaced + " file_pushed", versions: "retired retired live",
			and: func(s *State) bool { return len(s.Evaluations()) == 0 }},
		{name: "an edit cancels the check", given: checking, when: push("Be clear."), says: `"finding":"cancelled"`,
			then: "version_published version_retired check_finished version_went_live environment_changed file_pushed"},
		{name: "an edited draft is kept", given: after(original, edit(1, "Be bold.")), when: push("Be clear."), then: pushed,
			and: func(s *State) bool { return s.Draft.Content.Instructions == "Be bold." && s.Draft.Revision == 2 }},
	})
}

func TestSettings(t *testing.T) {
	tell(t, []story{
		{name: "settings make no version, and leave a test alone", given: shadowed, when: autopilot(func(s *Settings) { s.Public = true }),
			then: "settings_changed", versions: "live candidate"},
		{name: "so does spelling out a default", given: shadowed, when: autopilot(func(s *Settings) { s.Thresholds.Tries = 2 }), then: "settings_changed"},
		{name: "other samples cancel it", given: shadowed, when: autopilot(func(s *Settings) { s.Samples = "others" }),
			then: "version_retired settings_changed", versions: "live retired"},
		{name: "the same settings again", given: original, when: autopilot(func(*Settings) {})},
		{name: "autopilot needs samples", when: Configure{Settings{Autopilot: true}}, refused: "invalid_field"},
		{name: "a threshold cannot be loosened", when: autopilot(func(s *Settings) { s.Thresholds.Significance = 0.2 }), refused: "invalid_field"},
	})
}

func TestEnvironments(t *testing.T) {
	staged := after(original, pin, SetEnvironment{Name: "staging"})
	waiting := after(staged, push("Be clear."))
	tell(t, []story{
		{name: "a publish moves only those that follow", given: staged, when: push("Be clear."),
			then: "version_published environment_changed file_pushed", versions: "live candidate",
			and: func(s *State) bool { return s.Environments["staging"].Version == 2 }},
		{name: "a pinned one moves when promoted", given: waiting, when: SetEnvironment{Name: Production, Version: 2}, then: replaced, versions: "retired live"},
		{name: "a newer edit retires one that waits", given: waiting, when: push("Be bold."),
			then: "version_published version_retired environment_changed file_pushed", versions: "live retired candidate"},
		{name: "a promotion leaves a staged edit where it is", given: after(waiting, submit("Be kind.")), when: win,
			then: "candidate_promoted " + replaced, and: func(s *State) bool { return s.Environments["staging"].Version == 2 }},
		{name: "a rejected version cannot go live", given: after(shadowed, lose), when: SetEnvironment{Name: Production, Version: 2}, refused: "version_rejected"},
		{name: "a person can bring back what was rolled back", given: after(promoted, RollBack{}), when: SetEnvironment{Name: Production, Version: 2},
			then: replaced, versions: "retired live"},
		{name: "an unknown version", given: original, when: SetEnvironment{Name: "staging", Version: 2}, refused: "version_not_found"},
		{name: "staging can be removed", given: staged, when: RemoveEnvironment{Name: "staging"}, then: "environment_removed"},
		{name: "production cannot", given: staged, when: RemoveEnvironment{Name: Production}, refused: "production_required"},
		{name: "nor can what is not there", given: staged, when: RemoveEnvironment{Name: "qa"}, refused: "environment_not_found"},
	})
}

func TestRollBack(t *testing.T) {
	three := after(original, SetEnvironment{Name: "staging"}, push("Be clear."), push("Be rude."))
	tell(t, []story{
		{name: "following environments go back too", given: three, when: RollBack{Reason: "Too rude."},
			then: rolledBack + " environment_changed", versions: "retired live rolled_back", says: "Rolled back by ana: Too rude."},
		{name: "a second one goes further back, not forth", given: after(three, RollBack{}), when: RollBack{},
			then: rolledBack + " environment_changed", versions: "live rolled_back rolled_back"},
		{name: "unless it names the version", given: after(three, RollBack{Version: 3}), when: RollBack{Version: 3}, refused: "version_not_serving"},
		{name: "staging goes back alone", given: three, when: RollBack{Environment: "staging"}, then: "environment_changed", versions: "retired retired live"},
		{name: "a shadow test does not hold it up", given: after(promoted, submit("Be warm.")), when: RollBack{},
			then: "version_rolled_back " + replaced, versions: "live rolled_back retired"},
		{name: "the original has nothing before it", given: original, when: RollBack{}, refused: "nothing_to_restore"},
	})
}

func TestLiveAt(t *testing.T) {
	b := newBook()
	start := b.now
	for _, c := range after(original, wait(1), push("Be clear."), wait(1), RollBack{}) {
		if _, err := b.do(c); err != nil {
			t.Fatal(err)
		}
	}
	for since, want := range map[time.Duration]int{-days(9): 1, days(1) - 1: 1, days(1): 2, days(2) - 1: 2, days(2): 1} {
		if got := b.LiveAt(start.Add(since)); got != want {
			t.Errorf("after %v: got version %d, want %d", since, got, want)
		}
	}
}
