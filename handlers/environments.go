package handlers

import (
	"cmp"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/domain/suite"
)

// askSuites has the suites that run on publish owe a run for a new version that a person wrote.
func (tx *Tx) askSuites(name string, before, after *playbook.State) error {
	newest := len(after.Versions)
	if newest == len(before.Versions) || after.Versions[newest-1].Learned() {
		return nil
	}
	suites := tx.suites(name)
	for _, suiteName := range suites.state().Names() {
		saved := suites.state().Suites[suiteName]
		if serving, err := before.Serving(saved.Environment); saved.OnPublish && err == nil {
			if err := suites.do(suite.Ask{Name: suiteName, Trigger: suite.OnPublish, Incumbent: serving.Number, Candidate: newest}); err != nil {
				return err
			}
		}
	}
	return nil
}

// tendGuards moves each environment whose guards have all passed for exactly
// what waits there, and asks for the runs that are missing. A pass that rests
// on a person's grade counts only at the environment that is being moved by hand.
func (tx *Tx) tendGuards(name, byHand string) error {
	for _, environment := range tx.playbook(name).state().Held() {
		e := tx.playbook(name).state().Environments[environment]
		if e.Waiting == 0 { // moving an earlier one has settled it
			continue
		}
		admit, request := playbook.Admit{Environment: environment}, suite.Request{Trigger: suite.AsGuard, Incumbent: e.Version, Candidate: e.Waiting}
		for _, guard := range e.Guards {
			_, _, basis, err := tx.suitePlan(name, guard, request)
			run, known := tx.suites(name).state().Suites[guard].Latest(basis)
			// A person who asks again is also asking for an undecided run to be made again.
			if err == nil && (!known || environment == byHand && run.Status == suite.Inconclusive) {
				err = tx.suites(name).do(suite.Ask{Name: guard, Request: request})
			}
			if err != nil {
				return err
			}
			if run.Status == suite.Passed && (!run.Overruled || environment == byHand) {
				admit.Passes = append(admit.Passes, run.Comparison)
			}
		}
		if len(admit.Passes) == len(e.Guards) {
			admit.WinRate = tx.winRateIfKnown(name)
			if _, err := tx.change(name, admit); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayWeakenGuards keeps anyone who could not override a guard from getting round it.
func (tx *Tx) mayWeakenGuards() error {
	if !tx.Caller.Has(access.Manage) {
		return domain.Forbidden.Errorf("forbidden", "only an admin can override, remove or change a guard")
	}
	return nil
}

// EnvironmentRef addresses an environment.
type EnvironmentRef struct {
	PlaybookRef
	Environment string `path:"environment"`
}

// EnvironmentChange says where an environment should point.
type EnvironmentChange struct {
	EnvironmentRef
	Body struct {
		Version   int      `json:"version,omitempty" doc:"The version to promote into it. With guards, it waits until they pass"`
		Following *bool    `json:"following,omitempty" doc:"A new environment follows, unless it is given a version"`
		Guards    []string `json:"guards,omitzero" doc:"The suites that must pass before it moves. Only an admin can take one away"`
		Override  string   `json:"override,omitempty" doc:"An admin's reason for moving now, whatever the guards say"`
	}
}

// SetEnvironment creates, moves, pins, unpins or guards an environment.
var SetEnvironment = define(Spec{
	Name: "set_environment", Route: "PUT /v1/playbooks/{name}/environments/{environment}", Needs: access.Edit, BodyOptional: true,
	Summary: "Create an environment, promote a version into it, pin or unpin it, or set its guards",
}, func(tx *Tx, in *EnvironmentChange) (Playbook, error) {
	state, err := tx.existing(in.Name)
	if err != nil {
		return Playbook{}, err
	}
	change := in.Body
	dropped := func(guard string) bool { return change.Guards != nil && !slices.Contains(change.Guards, guard) }
	if change.Override != "" || slices.ContainsFunc(state.Environments[in.Environment].Guards, dropped) {
		err = tx.mayWeakenGuards()
	}
	if change.Override != "" && strings.TrimSpace(change.Override) == "" {
		err = cmp.Or[error](err, domain.BadField("override", "must give a reason"))
	}
	for _, guard := range change.Guards {
		_, missing := tx.suites(in.Name).state().Find(guard)
		err = cmp.Or(err, missing)
	}
	if err != nil {
		return Playbook{}, err
	}
	winRate := tx.winRateIfKnown(in.Name)
	commands := []domain.Command[playbook.State]{playbook.SetEnvironment{Name: in.Environment, Version: change.Version, Following: change.Following, Guards: change.Guards, WinRate: winRate}}
	if change.Override != "" {
		commands = append(commands, playbook.Admit{Environment: in.Environment, Override: change.Override, WinRate: winRate})
	}
	if _, err = tx.change(in.Name, commands...); err == nil && change.Version != 0 {
		err = tx.tendGuards(in.Name, in.Environment)
	}
	return describe(in.Name, tx.playbook(in.Name).state()), err
})

// RemoveEnvironment removes an environment.
var RemoveEnvironment = define(Spec{
	Name: "remove_environment", Route: "DELETE /v1/playbooks/{name}/environments/{environment}", Needs: access.Edit,
	Summary: "Remove an environment other than production",
}, func(tx *Tx, in *EnvironmentRef) (Playbook, error) {
	if len(tx.playbook(in.Name).state().Environments[in.Environment].Guards) > 0 {
		if err := tx.mayWeakenGuards(); err != nil {
			return Playbook{}, err
		}
	}
	return tx.amend(in.Name, playbook.RemoveEnvironment{Name: in.Environment})
})
