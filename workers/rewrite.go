package workers

import (
	"context"

	"pawl/calls"
	"pawl/handlers"
	"pawl/projections"
)

// rewrite has the writer propose a candidate for a playbook that a check found weak.
func (w *Worker) rewrite(s shift, call handlers.Call, ref handlers.PlaybookRef) error {
	commission, err := handlers.OpenRewrite.Do(s.stop, w.service, call, &ref)
	if err != nil || commission.Playbook.Rewrite == nil {
		return err
	}
	result := handlers.RewriteResult{PlaybookRef: ref, Commission: commission, Claim: commission.Playbook.Rewrite.Claim, Trouble: commission.Trouble}
	book := projections.Book{Workspace: call.Caller.Workspace, Name: ref.Name}
	switch {
	case result.Claim != nil && !w.abandoned(*result.Claim):
		return errNotYet
	case result.Claim != nil:
		result.Bill, result.Trouble = result.Claim.Forfeit(), lostCall
	case result.Trouble == "":
		if err := w.write(s, call, book, &result); err != nil {
			return err
		}
	}
	w.lessons.drop(book, commission.Playbook.Rewrite.Finding.Evaluation)
	_, err = record(s.ctx, w, handlers.FinishRewrite, call, &result)
	return err
}

// write claims and makes the writer's call, and puts what came of it in the result.
func (w *Worker) write(s shift, call handlers.Call, book projections.Book, result *handlers.RewriteResult) error {
	commission := result.Commission
	lessons := w.lessons.of(book, commission.Playbook.Rewrite.Finding.Evaluation)
	brief := calls.Brief{Playbook: commission.Playbook, Samples: commission.Samples, Lessons: *lessons}
	writer, err := calls.NewWriter(brief, commission.Writer)
	if err != nil {
		return err
	}
	claim := handlers.RewriteClaim{PlaybookRef: result.PlaybookRef, Commission: commission, Lease: w.lease(), Quote: writer.Quote()}
	if result.Claim, err = handlers.ClaimRewrite.Do(s.stop, w.service, call, &claim); err != nil {
		return err
	}
	if result.Claim == nil {
		return errNotYet
	}
	ctx, cancel := context.WithTimeout(s.ctx, leaseTime)
	defer cancel()
	result.Candidate, result.Bill, err = writer.Write(ctx, w.client)
	if w.meter.count(forRewrite, result.Bill, err); err != nil {
		result.Trouble = "the writer failed: " + err.Error()
	}
	return nil
}
