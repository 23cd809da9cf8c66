package handlers

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/formats/playbookfile"
)

// outlook is what a call would do and cost, in Pawl's words and never a model's.
type outlook struct{ effect, price string }

const free = "Free."

// preview decides a call without storing it. It first sets in the input all that a person's approval
// stands for, whatever a model put there: the consent, the price, and the revision or version that is meant.
type preview func(tx *Tx, in any) (outlook, error)

func previewing[In any](typed func(*Tx, *In) (outlook, error)) preview {
	return func(tx *Tx, in any) (outlook, error) { return typed(tx, in.(*In)) }
}

// dryRun runs another operation for the same caller, and stores nothing.
func dryRun[In, Out any](tx *Tx, op *Operation[In, Out], in In) (Out, error) {
	return op.Do(tx.ctx, tx.service, Call{Caller: tx.Caller, DryRun: true, opened: tx.opened}, &in)
}

// priceOfPublishing owns up to the paid work that a new version can set off.
func (tx *Tx) priceOfPublishing(name string) string {
	if suites := tx.suites(name).state().Names(); len(suites) > 0 {
		return fmt.Sprintf("Free itself. A new version can start the playbook's suites (%s), which its monthly budget pays for.", strings.Join(suites, ", "))
	}
	return free
}

func previewPush(tx *Tx, in *FileUpload) (outlook, error) {
	result, err := dryRun(tx, PushFile, *in)
	effect := "Create the playbook %s from this file. Afterwards: %s"
	if tx.playbook(in.Name).state().Exists() {
		effect = "Replace the text and the settings of %s with this file, untested. Afterwards: %s"
	}
	o := outlook{fmt.Sprintf(effect, in.Name, result.Message), tx.priceOfPublishing(in.Name)}
	if file, _, _ := playbookfile.Parse(in.Body); file.Settings.Autopilot { // the dry run has read it
		o.price += fmt.Sprintf(" Autopilot may then spend %s a month without asking.", file.Settings.Budget())
	}
	return o, err
}

func previewEdit(tx *Tx, in *PlaybookWith[playbook.EditDraft]) (outlook, error) {
	_, err := dryRun(tx, EditDraft, *in)
	effect := "Create the playbook %s with this draft, which serves nobody until it is published."
	if tx.playbook(in.Name).state().Exists() {
		effect = "Replace the whole draft of %s with this one, which serves nobody until it is published."
	}
	return outlook{fmt.Sprintf(effect, in.Name), free}, err
}

func previewPublish(tx *Tx, in *PlaybookWith[Publication]) (outlook, error) {
	in.Body.Revision = cmp.Or(in.Body.Revision, tx.playbook(in.Name).state().Draft.Revision)
	result, err := dryRun(tx, PublishDraft, *in)
	return outlook{fmt.Sprintf("Publish the draft of %s. Afterwards: %s", in.Name, result.Message), tx.priceOfPublishing(in.Name)}, err
}

func previewRollBack(tx *Tx, in *PlaybookWith[playbook.RollBack]) (outlook, error) {
	environment := cmp.Or(in.Body.Environment, playbook.Production)
	in.Body.Version = cmp.Or(in.Body.Version, tx.playbook(in.Name).state().Environments[environment].Version)
	_, err := dryRun(tx, RollBack, *in)
	return outlook{fmt.Sprintf("Withdraw version %d of %s from %s, and put back the one before it.", in.Body.Version, in.Name, environment), free}, err
}

func previewImport(tx *Tx, in *CaseUpload) (outlook, error) {
	_, err := dryRun(tx, ImportCases, *in)
	return outlook{fmt.Sprintf("Import this file's cases into the dataset %s.", in.Name), free}, err
}

func previewComparison(tx *Tx, in *PlaybookWith[ComparisonRequest]) (outlook, error) {
	in.Body.Confirmed = true
	p, err := dryRun(tx, StartComparison, *in)
	if err != nil {
		return outlook{}, err
	}
	in.Body.Incumbent, in.Body.Candidate, in.Body.Dataset = p.Versions[0], p.Versions[1], p.Dataset
	return outlook{fmt.Sprintf("Compare version %d of %s with version %d, on the dataset %s.", p.Versions[1], in.Name, p.Versions[0], p.Dataset), p.Price + "."}, nil
}

func (e Estimate) inWords() string {
	return fmt.Sprintf("About %s, and it needs %s of the session's budget of %s.", e.Likely, e.Estimate, e.Budget)
}

func previewStart(tx *Tx, in *PlaybookWith[Opening]) (outlook, error) {
	p, err := dryRun(tx, EstimateSession, *in)
	if err != nil {
		return outlook{}, err
	}
	in.Body.Estimate.Estimate = p.Estimate.Estimate
	_, err = dryRun(tx, StartSession, *in)
	return outlook{fmt.Sprintf("Start an improvement session for %s on the dataset %s, and take only its first step.", in.Name, p.Dataset), p.inWords()}, err
}

func previewStep(tx *Tx, in *SessionWith[Continuation]) (outlook, error) {
	e, err := dryRun(tx, EstimateStep, SessionWith[Budgeting]{in.SessionRef, Budgeting{in.Body.Budget}})
	if err != nil {
		return outlook{}, err
	}
	in.Body.Agreement = Agreement{Estimate{Step: e.Step, Attempt: e.Attempt, Estimate: e.Estimate, Budget: in.Body.Budget}, true}
	effect := fmt.Sprintf("Take the %s step of attempt %d in the session of %s", e.Step, e.Attempt, in.Name)
	if in.Body.Budget != nil {
		effect += fmt.Sprintf(", and set its budget to %s", in.Body.Budget)
	}
	_, err = dryRun(tx, ContinueSession, *in)
	return outlook{effect + ".", e.inWords()}, err
}

func previewRetry(tx *Tx, in *SessionRef) (outlook, error) {
	_, refused := dryRun(tx, RetryStep, *in)
	e, err := dryRun(tx, EstimateStep, SessionWith[Budgeting]{SessionRef: *in})
	if err = cmp.Or(refused, err); err != nil {
		return outlook{}, err
	}
	return outlook{fmt.Sprintf("Take the failed %s step again in the session of %s.", e.Step, in.Name), e.inWords()}, nil
}

func previewChoice(tx *Tx, in *SessionWith[Selection]) (outlook, error) {
	s, err := dryRun(tx, ChooseChanges, *in)
	return outlook{fmt.Sprintf("Choose %s to test in attempt %d of the session of %s.", domain.Count(len(in.Body.Hunks), "change"), len(s.Rounds), in.Name), free}, err
}

func previewFinish(tx *Tx, in *SessionWith[Finishing]) (outlook, error) {
	in.Body.Confirmed = true
	s, err := dryRun(tx, FinishSession, *in)
	if err != nil {
		return outlook{}, err
	}
	round := s.Rounds[s.Selected-1]
	accept := fmt.Sprintf("Accept the %s of attempt %d, whose verdict is %s,", domain.Count(round.Chosen, "change"), round.Number, round.Verdict)
	if in.Body.Publish {
		return outlook{fmt.Sprintf("%s and publish version %d of %s.", accept, s.Version, in.Name), tx.priceOfPublishing(in.Name)}, nil
	}
	return outlook{fmt.Sprintf("%s into the draft of %s.", accept, in.Name), free}, nil
}

func previewDiscard(tx *Tx, in *SessionRef) (outlook, error) {
	_, err := dryRun(tx, DiscardSession, *in)
	return outlook{fmt.Sprintf("End the session of %s, and dismiss its changes.", in.Name), free}, err
}

func previewCancel(tx *Tx, in *SessionRef) (outlook, error) {
	_, err := dryRun(tx, CancelSession, *in)
	return outlook{fmt.Sprintf("Cancel the session of %s, and stop its work.", in.Name), "Free. What it has cost stays charged."}, err
}
