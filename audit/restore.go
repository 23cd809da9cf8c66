package audit

import (
	"context"
	"fmt"

	"pawl/domain"
	"pawl/eventstore"
)

// ErrNotABackup refuses an export, whose text nobody could read after a restore.
var ErrNotABackup = domain.Invalid.Errorf("not_a_backup", "this is an export, which holds no keys: restore a file that pawl backup wrote")

// Restore fills an empty store from a backup.
func Restore(ctx context.Context, store *eventstore.Store, backup Source) error {
	restorer, err := store.Restore(ctx)
	if err != nil {
		return err
	}
	err = backup(func(line Line) error {
		switch line.Kind {
		case Begin:
			if !line.Backup {
				return ErrNotABackup
			}
		case Key:
			return restorer.Key(ctx, line.key())
		case Event:
			return restorer.Decision(ctx, line.entry())
		case Pack:
			return restorer.Pack(ctx, line.entry())
		case Damage:
			return fmt.Errorf("the backup is not whole: %s", line.Trouble)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return restorer.Finish(ctx)
}
