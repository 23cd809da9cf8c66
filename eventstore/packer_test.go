package eventstore

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"pawl/domain"
)

func TestPacksHoldEachRecordOnceInItsWorkspacesChain(t *testing.T) {
	const writers = 300
	packer := open(t, t.TempDir()).Runs
	var crowd errgroup.Group
	for i := range writers {
		workspace, padding := []string{"north", "south"}[i%2], ""
		if i == 0 {
			padding = strings.Repeat(" ", 2*maxMessage)
		}
		crowd.Go(func() error { return packer.Pack(workspace, fmt.Appendf(nil, "%s/%d %s", workspace, i, padding)) })
	}
	must(t, crowd.Wait())

	packs, ends, seen := readAll(t, packer.Log), map[string]Link{}, map[string]bool{}
	for _, pack := range packs {
		if ends[pack.Subject] = ends[pack.Subject].Next(pack.Data); ends[pack.Subject] != pack.Link {
			t.Errorf("position %d does not continue its chain", pack.Position)
		}
		for record := range strings.FieldsSeq(string(pack.Data)) {
			if seen[record] || !strings.HasPrefix(record, pack.Workspace()) {
				t.Errorf("%s is repeated, or strayed into %s", record, pack.Workspace())
			}
			seen[record] = true
		}
	}
	if len(seen) != writers || len(packs) == writers || packer.Written() != packs[len(packs)-1].Position {
		t.Errorf("%d records in %d packs, written up to %d", len(seen), len(packs), packer.Written())
	}
}

func TestAClosedPackerRefuses(t *testing.T) {
	store := open(t, t.TempDir())
	store.Close()
	if err := store.Runs.Pack("default", []byte("late")); !domain.IsKind(err, domain.Unavailable) {
		t.Errorf("got %v", err)
	}
}
