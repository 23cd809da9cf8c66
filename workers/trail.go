package workers

import (
	"context"
	"errors"

	"pawl/handlers"
)

// checkpoint takes one for each workspace. The round ends last, so one that is cut short is taken up again.
func (w *Worker) checkpoint(ctx context.Context, call handlers.Call) error {
	workspaces, err := handlers.ListTrails.Do(ctx, w.service, call, &handlers.Nothing{})
	for i := 0; i < len(workspaces) && err == nil; i++ {
		_, err = handlers.TakeCheckpoint.Do(ctx, w.service, handlers.AsPawl(workspaces[i]), &handlers.Nothing{})
	}
	if err == nil {
		_, err = handlers.EndRound.Do(ctx, w.service, call, &handlers.Nothing{})
	}
	return err
}

func (w *Worker) cut(ctx context.Context, call handlers.Call) error {
	_, err := handlers.CutRunText.Do(ctx, w.service, call, &handlers.Nothing{})
	if errors.Is(err, handlers.ErrWipeFirst) {
		return errNotYet
	}
	return err
}
