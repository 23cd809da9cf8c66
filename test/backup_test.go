package test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"pawl/audit"
	"pawl/cmd/pawl/app"
	"pawl/domain/run"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/handlers/cli"
	"pawl/test/harness"
)

// restore moves a server to a new folder, filled from a backup.
func restore(t *testing.T, p *harness.Pawl, backup string) {
	t.Helper()
	p.Stop()
	p.Config.Data, p.Env["PAWL_ADMIN_KEY"] = t.TempDir(), p.Key
	_, err := app.Restore(t.Context(), strings.NewReader(backup), cli.Store{Data: p.Config.Data}, false)
	must(t, err)
	p.Restart()
	finds(t, verify(p.Caller), "")
}

// load reports runs, erases people and publishes, and sends the id of each run that is to stay readable.
func load(ctx context.Context, c api.Client, name string, stored chan<- string) error {
	for i := 0; ctx.Err() == nil; i++ {
		id, ctx := fmt.Sprint(name, i), context.WithoutCancel(ctx)
		if _, err := api.Call(ctx, c, handlers.PushFile, handlers.FileUpload{Name: name, Body: []byte(id)}); err != nil {
			return err
		}
		runs := []run.Run{{ID: id, Playbook: name, Person: id, Input: run.Text(id), Output: new("")}, {Playbook: name, Person: id + "-gone", Input: run.Text(id), Output: new("")}}
		if _, err := api.Call(ctx, c, handlers.ReportRuns, handlers.With[handlers.RunBatch]{Body: handlers.RunBatch{Runs: runs}}); err != nil {
			return err
		}
		if _, err := api.Call(ctx, c, handlers.ErasePerson, handlers.PersonRef{Person: id + "-gone"}); err != nil {
			return err
		}
		select {
		case stored <- id:
		default:
		}
	}
	return nil
}

func TestABackupTakenUnderLoadRestoresToTheSameAnswers(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	f.Do("POST /v1/runs", aRun(object{"id": "long", "input": strings.Repeat("long ", 300_000)})).OK()
	busy := f.NewWorkspace("busy")
	before := f.readAll()
	delete(before, "GET /v1/budget") // it counts the runs of every workspace

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	writers, ctx := errgroup.WithContext(ctx)
	stored := make(chan string)
	for _, name := range []string{"a", "b"} {
		writers.Go(func() error { return load(ctx, busy.Client(), name, stored) })
	}
	var acknowledged []string
	for len(acknowledged) < 6 && ctx.Err() == nil {
		select {
		case id := <-stored:
			acknowledged = append(acknowledged, id)
		case <-ctx.Done():
		}
	}
	backup := f.Get("/v1/backup").Body
	stop()
	must(t, writers.Wait())

	restore(t, f.Pawl, backup)
	sameAnswers(t, before, f.readAll())
	for _, id := range acknowledged {
		busy.Get("/v1/runs/" + id).Has(object{"input": id})
	}
	push(f.Caller, "Life goes on.")
	finds(t, verify(f.Caller), "")
}

func TestARestoreOverwritesNothingAndTakesOnlyAWholeBackup(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	backup, exported := p.Get("/v1/backup").Body, p.Get("/v1/audit/export").Body
	p.Stop()
	refusals := map[string][2]string{
		"new or empty":      {backup, p.Config.Data},
		"holds no keys":     {exported, t.TempDir()},
		"cut_off":           {backup[:strings.LastIndex(backup, `{"kind":"end"`)], t.TempDir()},
		"match its hash":    {strings.Replace(backup, "You answer", "You ignore", 1), t.TempDir()},
		"key_lost":          {strings.Replace(backup, `"secret":"`, `"secret":"AAAA`, 2), t.TempDir()},
		"not a file that p": {"hello", t.TempDir()},
	}
	for _, reason := range slices.Sorted(maps.Keys(refusals)) {
		_, err := app.Restore(t.Context(), strings.NewReader(refusals[reason][0]), cli.Store{Data: refusals[reason][1]}, false)
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("want a refusal that says %q, got %v", reason, err)
		}
	}
	finds(t, inspect(t, p, ""), "")

	options := eventstore.Options{Dir: t.TempDir(), Log: zap.NewNop()}
	store, err := eventstore.Open(t.Context(), options)
	must(t, err)
	if err := audit.Restore(t.Context(), store, audit.FromFile(strings.NewReader(backup[:len(backup)-10]))); err == nil {
		t.Error("half a backup was restored")
	}
	if err := audit.Restore(t.Context(), store, audit.FromFile(strings.NewReader(backup))); err == nil || !strings.Contains(err.Error(), "never overwrites") {
		t.Errorf("a second restore gave %v", err)
	}
	store.Close()
	if _, err := eventstore.Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), "has not finished") {
		t.Errorf("opening half a restore gave %v", err)
	}
}
