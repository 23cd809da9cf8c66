package handlers

import (
	"cmp"
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/evaluation"
	"pawl/domain/playbook"
	"pawl/domain/suite"
)

func (tx *Tx) suites(name string) instance[suite.State] {
	return open(tx, suite.Machine, tx.Caller.Workspace, name)
}

// suitePlan outlines one run of a suite, and returns the basis on which a pass would count.
func (tx *Tx) suitePlan(name, suiteName string, request suite.Request) (plan evaluation.Plan, sides []playbook.Content, basis string, err error) {
	state, saved := tx.playbook(name).state(), tx.suites(name).state().Suites[suiteName]
	versions := []int{request.Incumbent, request.Candidate}
	if sides, err = contents(state, versions); err != nil {
		return plan, nil, "", err
	}
	plan = tx.outline(name, state, saved.Dataset, versions, sides)
	if plan.Question, plan.Suite = evaluation.Verdict, suiteName; request.Changed != "" {
		plan.Bound[0][request.Changed] = request.Earlier
	}
	return plan, sides, digest(tx.fingerprint(plan, sides, 0), tx.fingerprint(plan, sides, 1), plan.DatasetVersion, plan.Rule, saved.Tries, saved.Threshold), nil
}

// runSuite starts one run. One that nobody asked for by hand, and that cannot start, is recorded with the reason.
func (tx *Tx) runSuite(name, suiteName string, request suite.Request, confirmed bool) (Priced, error) {
	plan, sides, basis, err := tx.suitePlan(name, suiteName, request)
	var priced Priced
	if err == nil {
		priced, err = tx.compare(plan, variants{Sides: sides}, ComparisonRequest{Tries: tx.suites(name).state().Suites[suiteName].Tries, Confirmed: confirmed})
	}
	start := suite.Start{Name: suiteName, Comparison: priced.ID, Basis: basis, Request: request}
	if lasting(err) && request.Trigger != suite.ByHand {
		start.Trouble, err = err.Error(), nil
	}
	if err != nil {
		return priced, err
	}
	return priced, tx.suites(name).do(start)
}

// usualRequest compares what an environment serves with what waits for it or,
// if nothing does, with what it served before.
func usualRequest(s *playbook.State, saved suite.Suite, trigger suite.Trigger) suite.Request {
	e := s.Environments[cmp.Or(saved.Environment, playbook.Production)]
	request := suite.Request{Trigger: trigger, Incumbent: e.Version, Candidate: e.Waiting}
	if newest := len(s.Versions); e.Waiting == 0 && newest > e.Version && s.Versions[newest-1].Status == playbook.Candidate && !s.Versions[newest-1].Learned() {
		request.Candidate = newest
	}
	if request.Candidate == 0 || trigger == suite.OnSchedule {
		if request.Candidate = e.Version; len(e.Before) > 0 {
			request.Incumbent = e.Before[len(e.Before)-1]
		}
	}
	return request
}

// judgeSuite holds a comparison's present result to its suite's threshold, if it has a suite.
func (tx *Tx) judgeSuite(id string, e *evaluation.State) error {
	if e.Plan.Suite == "" {
		return nil
	}
	return tx.suites(e.Plan.Playbook).do(suite.Judge{Name: e.Plan.Suite, Comparison: id, Result: e.Result, Unaided: e.Unaided(), Trouble: cmp.Or(e.Stopped, e.Trouble)})
}

// StartDueSuites starts one run for each suite that owes any.
var StartDueSuites = define(Spec{Name: "start_due_suites", Needs: access.Work}, func(tx *Tx, in *PlaybookRef) (Nothing, error) {
	suites := tx.suites(in.Name).state()
	for _, suiteName := range suites.Names() {
		var err error
		switch saved := suites.Suites[suiteName]; {
		case len(saved.Owed) > 0:
			_, err = tx.runSuite(in.Name, suiteName, saved.Owed[0], true)
		case !saved.Next.IsZero() && !saved.Next.After(tx.env.Now):
			_, err = tx.runSuite(in.Name, suiteName, usualRequest(tx.playbook(in.Name).state(), saved, suite.OnSchedule), true)
		}
		if err != nil {
			return Nothing{}, err
		}
	}
	return Nothing{}, nil
})

// Suite is a saved comparison.
type Suite struct {
	Name string `json:"name"`
	suite.Definition
	Next    time.Time  `json:"next_at,omitzero"`
	Guards  []string   `json:"guards,omitempty" doc:"The environments that it guards"`
	LastRun *suite.Run `json:"last_run,omitempty"`
}

func (tx *Tx) describeSuite(name, suiteName string) Suite {
	saved, environments := tx.suites(name).state().Suites[suiteName], tx.playbook(name).state().Environments
	described := Suite{Name: suiteName, Definition: saved.Definition, Next: saved.Next}
	for _, environment := range sortedKeys(environments) {
		if slices.Contains(environments[environment].Guards, suiteName) {
			described.Guards = append(described.Guards, environment)
		}
	}
	if len(saved.History) > 0 {
		described.LastRun = &saved.History[len(saved.History)-1]
	}
	return described
}

// SuiteRef addresses a suite.
type SuiteRef struct {
	PlaybookRef
	Suite string `path:"suite"`
}

// SuiteWith addresses a suite, and brings a body.
type SuiteWith[B any] struct {
	SuiteRef
	Body B
}

func (tx *Tx) existingSuite(ref SuiteRef) (suite.Suite, error) {
	if _, err := tx.existing(ref.Name); err != nil {
		return suite.Suite{}, err
	}
	return tx.suites(ref.Name).state().Find(ref.Suite)
}

// SaveSuite creates or replaces a suite.
var SaveSuite = define(Spec{
	Name: "save_suite", Route: "PUT /v1/playbooks/{name}/suites/{suite}", Needs: access.Evaluate,
	Summary: "Create or replace a suite. Its triggers, and guarding with it, consent to the playbook's monthly budget",
}, func(tx *Tx, in *SuiteWith[suite.Definition]) (Suite, error) {
	state, err := tx.existing(in.Name)
	if err != nil {
		return Suite{}, err
	}
	_, noEnvironment := state.Serving(in.Body.Environment)
	if err := cmp.Or(tx.mayUse(state, in.Body.Dataset), noEnvironment); err != nil {
		return Suite{}, err
	}
	if was := tx.describeSuite(in.Name, in.Suite); len(was.Guards) > 0 && was.Definition != in.Body {
		if err := tx.mayWeakenGuards(); err != nil {
			return Suite{}, err
		}
	}
	_, noDataset := tx.existingDataset(in.Body.Dataset)
	if err := cmp.Or(tx.suites(in.Name).do(suite.Define{Name: in.Suite, Definition: in.Body}), noDataset); err != nil {
		return Suite{}, err
	}
	return tx.describeSuite(in.Name, in.Suite), tx.tendGuards(in.Name, "")
})

// RemoveSuite removes a suite.
var RemoveSuite = define(Spec{
	Name: "remove_suite", Route: "DELETE /v1/playbooks/{name}/suites/{suite}", Needs: access.Evaluate, Status: 204,
	Summary: "Remove a suite that guards nothing. Its comparisons stay",
}, func(tx *Tx, in *SuiteRef) (Nothing, error) {
	if _, err := tx.existingSuite(*in); err != nil {
		return Nothing{}, err
	}
	if guards := tx.describeSuite(in.Name, in.Suite).Guards; len(guards) > 0 {
		return Nothing{}, domain.Conflict.Errorf("suite_guards", "this suite guards %s: take it off that environment first", guards[0])
	}
	return Nothing{}, tx.suites(in.Name).do(suite.Remove{Name: in.Suite})
})

// ListSuites lists a playbook's suites.
var ListSuites = define(Spec{
	Name: "list_suites", Route: "GET /v1/playbooks/{name}/suites", Needs: access.Read,
	Summary: "List a playbook's suites by name, each with its last run",
}, func(tx *Tx, in *PlaybookPage) (Page[Suite], error) {
	var suites []Suite
	for _, suiteName := range tx.suites(in.Name).state().Names() {
		suites = append(suites, tx.describeSuite(in.Name, suiteName))
	}
	_, missing := tx.existing(in.Name)
	page, err := cut(suites, in.Paging)
	return page, cmp.Or(missing, err)
})

// SuitePage asks for part of a suite's history.
type SuitePage struct {
	SuiteRef
	Paging
}

// ListSuiteRuns reads a suite's history.
var ListSuiteRuns = define(Spec{
	Name: "list_suite_runs", Route: "GET /v1/playbooks/{name}/suites/{suite}/runs", Needs: access.Read,
	Summary: "List a suite's runs, oldest first, each with its result and the reason",
}, func(tx *Tx, in *SuitePage) (Page[suite.Run], error) {
	saved, missing := tx.existingSuite(in.SuiteRef)
	page, err := cut(saved.History, in.Paging)
	return page, cmp.Or(missing, err)
})

// SuiteRequest asks for a run of a suite.
type SuiteRequest struct {
	Candidate int  `json:"candidate,omitempty" doc:"By default the version that waits for the suite's environment; if none does, the serving one against the one before"`
	Confirmed bool `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`
}

// RunSuite runs a suite by hand.
var RunSuite = define(Spec{
	Name: "run_suite", Route: "POST /v1/playbooks/{name}/suites/{suite}/runs", Needs: access.Evaluate, Status: 202, BodyOptional: true,
	Summary: "Run a suite now",
}, func(tx *Tx, in *SuiteWith[SuiteRequest]) (Priced, error) {
	saved, err := tx.existingSuite(in.SuiteRef)
	if err != nil {
		return Priced{}, err
	}
	state := tx.playbook(in.Name).state()
	serving, err := state.Serving(saved.Environment)
	if err = cmp.Or(err, tx.mayUseChosen(saved.Dataset)); err != nil {
		return Priced{}, err
	}
	request := usualRequest(state, saved, suite.ByHand)
	if in.Body.Candidate != 0 {
		request.Incumbent, request.Candidate = serving.Number, in.Body.Candidate
	}
	return tx.runSuite(in.Name, in.Suite, request, in.Body.Confirmed)
})
