package crash

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pawl/handlers"
	"pawl/handlers/api"
)

// smallDisk mounts a file system that can be filled, in the test's own folder.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=48m"); err != nil {
		t.Skipf("a tmpfs cannot be mounted here: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// fill takes all the room that is left, and returns the way to give it back.
func fill(t *testing.T, dir string) (free func()) {
	ballast := filepath.Join(dir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 48<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}
	return func() { must(t, os.Remove(ballast)) }
}

func TestAFullDiskIsReportedAndOutlasted(t *testing.T) {
	t.Parallel()
	long := func() string { return strings.Repeat(rand.Text(), 1000) }
	writes := map[string]func(*pawl) error{
		"a decision": func(p *pawl) error {
			_, err := api.Call(p.t.Context(), p.Client, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref("long"), Body: []byte(long())})
			return err
		},
		"a run": func(p *pawl) error {
			batch := oneRun("support")
			batch.Body.Runs[0].Output = new(long())
			_, err := api.Call(p.t.Context(), p.Client, handlers.ReportRuns, batch)
			return err
		},
		"a key": func(p *pawl) error {
			batch := oneRun("support")
			batch.Body.Runs[0].Person = rand.Text()
			_, err := api.Call(p.t.Context(), p.Client, handlers.ReportRuns, batch)
			return err
		},
	}
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			disk := smallDisk(t)
			p := serve(t, newEndpoint(t), "--data", disk)
			call(p, handlers.PushFile, file("support", ""))
			before := handlers.RunRef{ID: call(p, handlers.ReportRuns, oneRun("support")).ID}
			call(p, handlers.GetRun, before)

			free := fill(t, disk)
			wantUnavailable(t, write(p), "out of space")
			if ready, why := p.readiness(); ready || !strings.Contains(why, "out of space") {
				t.Errorf("with a full disk it says %s", why)
			}
			call(p, handlers.GetLive, handlers.Served{PlaybookRef: ref("support")})

			free()
			eventually(t, "readiness, with no write to prompt it", func() bool { ready, _ := p.readiness(); return ready })
			for _, write := range writes {
				must(t, write(p))
			}
			p.kill()
			must(t, os.RemoveAll(filepath.Join(disk, "read-models")))
			p.start()
			p.verifyHistory()
			if call(p, handlers.GetRun, before).Output == nil {
				t.Error("a run from before is lost")
			}
		})
	}
}
