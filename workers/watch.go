package workers

import (
	"context"
	"math"
	"time"

	"go.uber.org/zap"

	"pawl/domain/playbook"
	"pawl/handlers"
	"pawl/projections"
)

// gather is how long votes are left to collect, so that a flood of ratings costs few counts.
const gather = 50 * time.Millisecond

// watchVotes looks at a watched version whenever it gets votes, so that a plainly
// bad one does not stay for its whole watch. Each look reads only the new votes.
func (w *Worker) watchVotes(ctx context.Context) {
	counts, stale := map[projections.Book]handlers.Votes{}, map[projections.Book]bool{}

	// Votes may have come in just before the last process ended.
	owed, err := w.service.Decisions.Due(ctx, time.Unix(0, math.MaxInt64))
	if err != nil && ctx.Err() == nil {
		w.log.Error("listing watched versions", zap.Error(err))
	}
	for _, job := range owed {
		if job.Task == playbook.WatchTask {
			stale[projections.Book{Workspace: job.Workspace, Name: job.ID}] = true
		}
	}

	for ticker := time.NewTicker(gather); ctx.Err() == nil; <-ticker.C {
		for _, book := range w.service.Runs.TakeVoted() {
			stale[book] = true
		}
		for book := range stale {
			votes := counts[book]
			votes.Name = book.Name
			if votes, err = handlers.WatchVersion.Do(ctx, w.service, handlers.AsPawl(book.Workspace), &votes); err != nil {
				if ctx.Err() == nil {
					w.log.Error("watching a version", zap.String("workspace", book.Workspace), zap.String("playbook", book.Name), zap.Error(err))
				}
				rest(ctx)
				break
			}
			counts[book] = votes
			delete(stale, book)
		}
	}
}
