package projections

import (
	"slices"
	"testing"
	"time"

	"pawl/domain/installation"
)

func TestAStateCanBeReadAsItStood(t *testing.T) {
	h := history{log: openStore(t).Decisions}
	d, _ := follow(t, t.TempDir(), h.log)
	h.create(t, "a", "b")
	must(t, d.Sync(t.Context()))
	held, err := d.Snapshot(t.Context(), settings)
	must(t, err)
	h.create(t, "c")
	must(t, d.Sync(t.Context()))
	if got := workspaces(held); got != "a b" {
		t.Errorf("a snapshot changed to %q", got)
	}
	for _, c := range []struct {
		moment Moment
		want   string
	}{
		{Moment{}, "a b c"},
		{Moment{Position: new(uint64(0))}, ""},
		{Moment{Position: new(uint64(2))}, "a b"},
		{Moment{Position: new(^uint64(0))}, "a b c"},
		{Moment{Time: epoch.Add(-time.Second)}, ""},
		{Moment{Time: epoch.Add(time.Hour)}, "a b"},
	} {
		snapshot, err := d.SnapshotAt(t.Context(), settings, c.moment)
		if must(t, err); workspaces(snapshot) != c.want {
			t.Errorf("at %+v: got %q, want %q", c.moment, workspaces(snapshot), c.want)
		}
	}
}

func TestEventsArePagedInOrderAcrossTypes(t *testing.T) {
	h := history{log: openStore(t).Decisions}
	d, _ := follow(t, t.TempDir(), h.log)
	for _, workspace := range []string{"a", "b", "c"} {
		h.create(t, workspace)
		h.write(t, h.next(t, "installation.budget_set", "{}"))
	}
	must(t, d.Sync(t.Context()))
	filter := EventFilter{Workspaces: []string{installation.Workspace}, Types: []string{"installation.budget_set", "installation.workspace_created"}, Limit: 2}
	var positions []uint64
	for more := true; more; {
		events, next, err := d.Events(t.Context(), filter)
		must(t, err)
		for _, event := range events {
			envelope, err := event.Envelope()
			must(t, err)
			positions = append(positions, envelope.Position)
		}
		filter.After, more = events[len(events)-1].Position, next
	}
	if !slices.Equal(positions, []uint64{1, 2, 3, 4, 5, 6}) {
		t.Errorf("got the positions %v", positions)
	}
}
