package workers

import (
	"cmp"
	"context"

	"pawl/handlers"
)

// readReply runs the tools that the Architect has called, and records what they gave.
func (w *Worker) readReply(ctx context.Context, call handlers.Call, id string) error {
	read, err := handlers.ReadArchitectReply.Do(ctx, w.service, call, new(handlers.JobID(id)))
	if err = cmp.Or(err, ctx.Err()); err == nil { // a read that was cut short is made again
		_, err = handlers.NoteArchitectReply.Do(ctx, w.service, call, &read)
	}
	return err
}
