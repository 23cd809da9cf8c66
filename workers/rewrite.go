package workers

import (
	"context"

	"pawl/calls"
	"pawl/domain/model"
	"pawl/handlers"
	"pawl/projections"
)

// rewrite has the writer propose a candidate for a playbook that a check found weak.
func (w *Worker) rewrite(s shift, call handlers.Call, ref handlers.PlaybookRef) error {
	commission, err := handlers.OpenRewrite.Do(s.stop, w.service, call, &ref)
	if err != nil || commission.Playbook.Rewrite == nil {
		return err
	}
	owed, book := commission.Playbook.Rewrite, projections.Book{Workspace: call.Caller.Workspace, Name: ref.Name}
	result := handlers.RewriteResult{PlaybookRef: ref, Commission: commission, Claim: owed.Claim, Trouble: commission.Trouble}
	var writer *calls.Writer
	err = w.once(s, forRewrite, &result.Chore, func() (*model.Claim, error) {
		brief := calls.Brief{Playbook: commission.Playbook, House: commission.House, Samples: commission.Samples, Mode: commission.Mode, Lessons: *w.lessons.of(book, owed.Finding.Evaluation)}
		if writer, err = calls.NewWriter(brief, commission.Writer); err != nil {
			return nil, err
		}
		return handlers.ClaimRewrite.Do(s.stop, w.service, call, &handlers.RewriteClaim{PlaybookRef: ref, Commission: commission, Lease: w.lease(), Quote: writer.Quote()})
	}, func(ctx context.Context) (bill model.Bill, err error) {
		result.Candidate, bill, err = writer.Write(ctx, w.client)
		return bill, err
	})
	if err != nil {
		return err
	}
	w.lessons.drop(book, owed.Finding.Evaluation)
	_, err = record(s.ctx, w, handlers.FinishRewrite, call, &result)
	return err
}
