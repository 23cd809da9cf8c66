package handlers

import (
	"cmp"
	"context"
	"errors"

	"pawl/domain/access"
	"pawl/domain/installation"
	"pawl/domain/run"
	"pawl/domain/trail"
	"pawl/eventstore"
)

func (tx *Tx) trail(workspace string) instance[trail.State] {
	return open(tx, trail.Machine, workspace, trail.ID)
}

// TakeCheckpoint records the digest of a workspace, and gives up the text of its tests that are past their age.
var TakeCheckpoint = define(Spec{Name: "take_checkpoint", Needs: access.Work}, func(tx *Tx, _ *Nothing) (Nothing, error) {
	workspace := tx.Caller.Workspace
	if err := cmp.Or(tx.service.syncRuns(tx.ctx), tx.expireTests()); err != nil {
		return Nothing{}, err
	}
	events, noEvents := tx.service.Decisions.Tip(tx.ctx, workspace)
	packs, noPacks := tx.service.Runs.Tip(tx.ctx, workspace)
	keys, noKeys := tx.service.Store.Keys.Refs(tx.ctx, workspace, pseudonymKey)
	if err := cmp.Or(noEvents, noPacks, noKeys); err != nil {
		return Nothing{}, err
	}
	return Nothing{}, tx.trail(workspace).do(trail.TakeCheckpoint{Digest: trail.DigestOf(events, packs), Pseudonyms: cmp.Or(keys...)})
})

// EndRound schedules the next round of checkpoints. Called when none is due, it does nothing.
var EndRound = define(Spec{Name: "end_round", Needs: access.Work}, func(tx *Tx, _ *Nothing) (Nothing, error) {
	return Nothing{}, tx.endRound()
})

func (tx *Tx) endRound() error {
	head, err := tx.service.Store.Runs.Head(tx.ctx)
	if err != nil {
		return err
	}
	return tx.trail(installation.Workspace).do(trail.EndRound{Runs: head})
}

// StartRounds begins the hourly checkpoints, unless they have begun.
var StartRounds = define(Spec{Name: "start_rounds", Needs: access.Work}, func(tx *Tx, _ *Nothing) (Nothing, error) {
	return Nothing{}, tx.startRounds()
})

func (tx *Tx) startRounds() error {
	if !tx.trail(installation.Workspace).state().NextRound.IsZero() {
		return nil
	}
	return tx.endRound()
}

// ListTrails names every workspace, the installation's own included.
var ListTrails = define(Spec{Name: "list_trails", Needs: access.Work, Reads: true}, func(tx *Tx, _ *Nothing) ([]string, error) {
	return append([]string{installation.Workspace, installation.DefaultWorkspace}, tx.installation().state().Workspaces...), nil
})

// Retention is how long the text of runs and tests is kept.
type Retention struct {
	Days int `json:"days" doc:"0 keeps it for ever"`
}

// GetRetention reads the retention setting.
var GetRetention = define(Spec{
	Name: "get_retention", Route: "GET /v1/retention", Needs: access.Manage,
	Summary: "Read how long the text of runs and tests is kept",
}, func(tx *Tx, _ *Nothing) (Retention, error) {
	return Retention{Days: tx.trail(installation.Workspace).state().RetainDays}, nil
})

// SetRetention changes the retention setting.
var SetRetention = define(Spec{
	Name: "set_retention", Route: "PUT /v1/retention", Needs: access.Install,
	Summary: "Remove the text of runs and tests in every workspace, for good, once it is this old. Counts, costs and decisions stay",
}, func(tx *Tx, in *With[trail.SetRetention]) (Retention, error) {
	settings := tx.trail(installation.Workspace)
	err := cmp.Or(settings.do(in.Body), tx.startRounds())
	return Retention{Days: settings.state().RetainDays}, err
})

func (tx *Tx) expireTests() error {
	settings := tx.trail(installation.Workspace).state()
	if settings.RetainDays == 0 {
		return nil
	}
	names, err := tx.service.Decisions.JobsBefore(tx.ctx, tx.Caller.Workspace, tx.env.Now.Add(-settings.Retention()))
	if err != nil {
		return err
	}
	for i, id := range names {
		names[i] = jobKey(id)
	}
	_, err = tx.giveUpKeys(names, trail.ForRetention)
	return err
}

// One cut is one append, and one transaction of the read models, so a backlog goes in steps.
const (
	maxCutBytes      = 64 << 20
	maxCutWorkspaces = 500
)

var errCutFull = errors.New("enough for one cut")

// CutRunText records that the oldest runs lose their text, and what each workspace is left with.
var CutRunText = define(Spec{Name: "cut_run_text", Needs: access.Work}, func(tx *Tx, _ *Nothing) (Nothing, error) {
	whole := tx.trail(installation.Workspace).state()
	if whole.Owed.Through > 0 {
		return Nothing{}, ErrWipeFirst
	}
	// The read models check each pack against its hash, which they cannot do once it is cut.
	if err := tx.service.syncRuns(tx.ctx); err != nil {
		return Nothing{}, err
	}
	remains, through, size := map[string]trail.Remains{installation.Workspace: ""}, whole.Cut, 0
	err := tx.service.Store.Runs.Read(tx.ctx, whole.Cut, whole.Expired(tx.env.Now), func(pack eventstore.Entry) error {
		if size >= maxCutBytes || len(remains) >= maxCutWorkspaces {
			return errCutFull
		}
		stripped, err := run.Strip(pack.Data)
		remains[pack.Workspace()], through, size = remains[pack.Workspace()].With(stripped), pack.Position, size+len(pack.Data)
		return err
	})
	if errors.Is(err, errCutFull) {
		err = nil
	}
	for _, workspace := range sortedKeys(remains) {
		err = cmp.Or(err, tx.trail(workspace).do(trail.CutText{Through: through, Remains: remains[workspace], Whole: workspace == installation.Workspace}))
	}
	return Nothing{}, err
})

// ErrWipeFirst holds a cut back until the last one has left the disk.
var ErrWipeFirst = errors.New("the last cut is still being wiped")

// giveUpKeys records that those of some keys which exist are to be destroyed, and reports whether any do.
func (tx *Tx) giveUpKeys(names []string, reason string) (bool, error) {
	refs, err := tx.service.Store.Keys.Refs(tx.ctx, tx.Caller.Workspace, names...)
	if err != nil {
		return false, err
	}
	return len(refs) > 0, tx.trail(tx.Caller.Workspace).do(trail.GiveUpKeys{Keys: refs, Reason: reason})
}

var eraseKeys = define(Spec{Name: "erase_keys", Needs: access.Work}, func(tx *Tx, names *[]string) (bool, error) {
	return tx.giveUpKeys(*names, trail.ForErasure)
})

// destroyKeys is the one way to destroy keys: on record first, so that an audit does not
// take them for lost, and so that a worker finishes the job if this process dies. It
// appends for itself, so it belongs in a Then or in an operation that only reads.
func (tx *Tx) destroyKeys(names []string) (found bool, err error) {
	if found, err = eraseKeys.Do(tx.ctx, tx.service, AsPawl(tx.Caller.Workspace), &names); err != nil {
		return false, err
	}
	return found, tx.service.Wipe(tx.ctx, tx.Caller.Workspace)
}

var readOwed = define(Spec{Name: "read_owed", Needs: access.Work, Reads: true}, func(tx *Tx, _ *Nothing) (trail.Wiped, error) {
	return tx.trail(tx.Caller.Workspace).state().Owed, nil
})

var finishWipe = define(Spec{Name: "finish_wipe", Needs: access.Work}, func(tx *Tx, in *trail.Wiped) (Nothing, error) {
	if in.Through > 0 { // the run log tells its own read models
		if err := tx.record(&run.Record{Kind: run.Cut, At: tx.env.Now.UnixMilli(), Through: in.Through}, "", nil); err != nil {
			return Nothing{}, err
		}
	}
	return Nothing{}, tx.trail(tx.Caller.Workspace).do(trail.FinishWipe(*in))
})

// Wipe takes off the disk what a workspace's trail has given up. It can be repeated.
func (s *Service) Wipe(ctx context.Context, workspace string) error {
	owed, err := readOwed.Do(ctx, s, AsPawl(workspace), &Nothing{})
	for i := 0; i < len(owed.Keys) && err == nil; i++ {
		err = s.Store.Keys.Wipe(ctx, workspace, owed.Keys[i])
	}
	if err == nil && owed.Through > 0 {
		err = s.Store.Runs.Cut(ctx, owed.Through)
	}
	if err == nil {
		_, err = finishWipe.Do(ctx, s, AsPawl(workspace), &owed)
	}
	return err
}
