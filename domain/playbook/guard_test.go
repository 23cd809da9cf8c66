package playbook

import "testing"

func TestGuards(t *testing.T) {
	guard := SetEnvironment{Name: Production, Guards: []string{"gate"}}
	admit := Admit{Environment: Production, Passes: []string{"c1"}}
	guarded := after(original, guard)
	pushed := after(guarded, push("Be kind."))
	won := after(guarded, submit("Be kind."), win)
	at := func(name string, serving, waiting int) func(*State) bool {
		return func(s *State) bool {
			return s.Environments[name].Version == serving && s.Environments[name].Waiting == waiting
		}
	}
	const admitted = "version_admitted version_retired version_went_live environment_changed"
	tell(t, []story{
		{name: "a push waits", given: guarded, when: push("Be kind."),
			then: "version_published version_held file_pushed", versions: "live candidate", says: "guards: gate", and: at(Production, 1, 2)},
		{name: "a winner waits", given: after(guarded, submit("Be kind.")), when: win,
			then: "candidate_promoted version_held", versions: "live candidate", and: at(Production, 1, 2)},
		{name: "a promotion by hand waits", given: after(original, pin, push("Be kind."), guard), when: SetEnvironment{Name: Production, Version: 2},
			then: "version_held", and: at(Production, 1, 2)},
		{name: "a newer push takes its place", given: pushed, when: push("Be bold."),
			then: "version_published version_retired version_held file_pushed", versions: "live retired candidate", and: at(Production, 1, 3)},
		{name: "passing lets it in", given: pushed, when: admit,
			then: admitted, versions: "retired live", says: `"comparisons":["c1"]`, and: at(Production, 2, 0)},
		{name: "Pawl may take back a winner that passed", given: won, when: admit,
			then: admitted, and: func(s *State) bool { return s.Live() == 2 && s.version(2).Automatic }},
		{name: "but not one that was forced through", given: won, when: Admit{Environment: Production, Override: "Urgent."},
			then: admitted, says: "ana overrode production's guards: Urgent.", and: func(s *State) bool { return s.Live() == 2 && !s.version(2).Automatic }},
		{name: "nothing is admitted twice", given: after(pushed, admit), when: admit, and: at(Production, 2, 0)},
		{name: "promoting what it serves ends the wait", given: won, when: SetEnvironment{Name: Production, Version: 1},
			then: "version_retired version_held", versions: "live retired", and: at(Production, 1, 0)},
		{name: "a rollback is never held, and ends the wait", given: after(pushed, admit, push("Be bold.")), when: RollBack{},
			then: "version_rolled_back version_went_live environment_changed", and: at(Production, 1, 0)},
		{name: "a guard on staging does not hold production", given: after(original, SetEnvironment{Name: "staging", Guards: []string{"gate"}}), when: push("Be kind."),
			then: "version_published version_retired version_went_live environment_changed version_held file_pushed", versions: "retired live", and: at("staging", 1, 2)},
	})
}
