package handlers

import (
	"cmp"
	"fmt"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/budget"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
)

// Candidate is a proposed text.
type Candidate struct {
	Instructions string `json:"instructions"`
	Rationale    string `json:"rationale,omitempty"`
	Confirmed    bool   `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`
}

// ShadowTest is what a shadow test reads and costs.
type ShadowTest struct {
	Version    int         `json:"version,omitempty" doc:"The candidate's number"`
	Evaluation string      `json:"evaluation,omitempty"`
	Dataset    string      `json:"dataset"`
	Pairs      int         `json:"pairs"`
	HeldOut    bool        `json:"held_out" doc:"Only held-out cases decide"`
	Grade      string      `json:"grade" doc:"How answers are matched"`
	Quote      model.Quote `json:"quote"`
	Hints      []string    `json:"hints,omitempty"`

	Refused *playbook.CandidateRefused `json:"refused,omitempty" hidden:"true"`
}

// submit screens a text and, if it passes, starts its shadow test. It gathers
// nothing unless it can do one or the other.
func (tx *Tx) submit(name string, state *playbook.State, submit playbook.Submit) (ShadowTest, error) {
	// A variable that the text invents is for the screen to refuse, so the plan is first drawn up without it.
	live, err := tx.plan(name, state, nil)
	if err != nil {
		return ShadowTest{}, err
	}
	submit.Evaluation, submit.Specifics = tx.newID(), calls.Specifics(live.Samples)
	events, err := submit.Decide(state, tx.env)
	if err != nil {
		return ShadowTest{}, err
	}
	if refused, ok := events[0].(playbook.CandidateRefused); ok {
		_, err := tx.change(name, submit)
		return ShadowTest{Refused: &refused}, err
	}
	trial, err := tx.plan(name, state, &submit.Instructions)
	if err != nil {
		return ShadowTest{}, err
	}
	test := ShadowTest{Version: trial.Versions[1], Evaluation: submit.Evaluation, Dataset: trial.Dataset, Pairs: len(trial.Rounds), HeldOut: trial.HeldOut, Grade: trial.Mode.Describe(), Hints: trial.hints()}
	if test.Quote, err = tx.price(trial, 0); err != nil {
		return ShadowTest{}, err
	}
	if _, err := tx.change(name, submit); err != nil {
		return ShadowTest{}, err
	}
	return test, tx.evaluation(test.Evaluation).do(evaluation.Start{Plan: trial.Plan, Quote: test.Quote})
}

func (t ShadowTest) refusal() error {
	if t.Refused == nil {
		return nil
	}
	return domain.Invalid.Errorf("candidate_"+t.Refused.Code, "the candidate was refused without a test: %s", t.Refused.Reason).OnField("instructions")
}

// SubmitCandidate starts a shadow test of a person's or an outside optimiser's text.
var SubmitCandidate = define(Spec{
	Name: "submit_candidate", Route: "POST /v1/playbooks/{name}/candidates", Needs: access.Evaluate, Status: 202, MaxBody: maxContentBody,
	Summary: "Shadow-test new instructions on the samples. They go live only if proved better",
}, func(tx *Tx, in *PlaybookWith[Candidate]) (ShadowTest, error) {
	state, err := tx.existing(in.Name)
	if err = cmp.Or(err, domain.CheckNote("rationale", in.Body.Rationale), tx.mayUseSamples(in.Name)); err != nil {
		return ShadowTest{}, err
	}
	test, err := tx.submit(in.Name, state, playbook.Submit{Origin: playbook.FromSubmission, Instructions: in.Body.Instructions, Rationale: in.Body.Rationale})
	if err != nil || in.Body.Confirmed {
		return test, err
	}
	test.Version, test.Evaluation = 0, ""
	return test, cmp.Or(test.refusal(), unconfirmed(test, "this test makes up to %d model calls on the dataset %q, for about %s and at most %s",
		test.Quote.Calls, test.Dataset, test.Quote.Likely, test.Quote.Ceiling))
}).then(func(_ *Tx, _ *PlaybookWith[Candidate], test ShadowTest) (ShadowTest, error) {
	return test, test.refusal()
})

// Commission is what a worker needs in order to brief the writer.
type Commission struct {
	Playbook *playbook.State
	House    string // the instructions that it adds to, if any
	Samples  []dataset.Sample
	Mode     scoring.Mode
	Writer   model.Profile
	Trouble  string // why there is no point in calling it
	trial    *Trial
}

// OpenRewrite reads what a rewrite needs.
var OpenRewrite = define(Spec{Name: "open_rewrite", Needs: access.Work, Reads: true}, func(tx *Tx, in *PlaybookRef) (Commission, error) {
	c := Commission{Playbook: tx.playbook(in.Name).state(), House: tx.houseText(in.Name)}
	if c.Playbook.Rewrite == nil {
		return c, nil
	}
	content := c.Playbook.Versions[c.Playbook.Live()-1].Content
	var noWriter, noTrial error
	c.Writer, noWriter = tx.pricedModel(cmp.Or(c.Playbook.Settings.WriterModel, tx.composed(in.Name, content).Model))
	c.trial, noTrial = tx.plan(in.Name, c.Playbook, &content.Instructions)
	switch err := cmp.Or(c.Playbook.CanRewrite(c.Playbook.Rewrite.Finding), noWriter, noTrial); {
	case lasting(err):
		c.Trouble = err.Error()
	case err != nil:
		return c, err
	default:
		c.Samples, c.Mode = c.trial.Samples, c.trial.Mode
	}
	return c, nil
})

// RewriteClaim asks for the right to call the writer.
type RewriteClaim struct {
	PlaybookRef
	Commission Commission
	Lease      Lease
	Quote      model.Quote
}

// owes reports whether the playbook still owes the commission's rewrite, under the given claim or none.
func (c Commission) owes(now *playbook.State, claim *model.Claim) bool {
	rewrite := now.Rewrite
	return rewrite != nil && rewrite.Finding.Evaluation == c.Playbook.Rewrite.Finding.Evaluation && rewrite.Claim.Same(claim)
}

// ClaimRewrite returns the right to call the writer, or nil. A candidate that could not then be tested is not written.
var ClaimRewrite = define(Spec{Name: "claim_rewrite", Needs: access.Work}, func(tx *Tx, in *RewriteClaim) (*model.Claim, error) {
	if !in.Commission.owes(tx.playbook(in.Name).state(), nil) {
		return nil, nil
	}
	var claims []model.Claim
	_, err := tx.price(in.Commission.trial, in.Quote.Likely)
	if err == nil {
		claims, err = tx.claim(in.Name, in.Lease, []domain.Money{in.Quote.Ceiling})
	}
	if lasting(err) {
		_, err = tx.change(in.Name, playbook.EndRewrite{Trouble: err.Error()})
	}
	if err != nil || len(claims) == 0 {
		return nil, err
	}
	_, err = tx.change(in.Name, playbook.ClaimRewrite{Claim: claims[0]})
	return &claims[0], err
})

// RewriteResult is how a rewrite ended: with a candidate, or with trouble.
type RewriteResult struct {
	PlaybookRef
	Commission Commission
	Chore
	Candidate playbook.Submit
}

// FinishRewrite settles the writer's call and starts the shadow test of its text. Repeating it does nothing.
var FinishRewrite = define(Spec{Name: "finish_rewrite", Needs: access.Work}, func(tx *Tx, in *RewriteResult) (Nothing, error) {
	state := tx.playbook(in.Name).state()
	if !in.Commission.owes(state, in.Claim) {
		return Nothing{}, nil
	}
	if err := tx.settleChore(in.Name, budget.Improvement, in.Chore); err != nil {
		return Nothing{}, err
	}
	end := playbook.EndRewrite{Trouble: in.Trouble, Bill: in.Bill}
	if end.Trouble == "" {
		var test ShadowTest
		err := state.CanRewrite(state.Rewrite.Finding)
		if err == nil {
			test, err = tx.submit(in.Name, state, in.Candidate)
		}
		if err = cmp.Or(err, test.refusal()); lasting(err) {
			end.Trouble = err.Error()
		} else if err != nil {
			return Nothing{}, fmt.Errorf("starting the shadow test: %w", err)
		}
	}
	_, err := tx.change(in.Name, end)
	return Nothing{}, err
})
