package projections

import (
	"slices"
	"testing"
	"time"

	"pawl/domain/run"
	"pawl/domain/stats"
	"pawl/eventstore"
)

var support = Book{Workspace: "default", Name: "support"}

func reported(id, person string, rating run.Rating) *run.Record {
	return &run.Record{Kind: run.Reported, Run: id, Playbook: support.Name, Version: 1, At: epoch.Add(time.Minute).UnixMilli(), Person: person, Rating: rating}
}

func rated(id string, rating run.Rating) *run.Record {
	return &run.Record{Kind: run.Rated, Run: id, Rating: rating}
}

// followRuns stores each record in a pack of its own, and returns their read models.
func followRuns(t *testing.T, store *eventstore.Store, records ...*run.Record) *Runs {
	t.Helper()
	runs, err := OpenRuns(t.Context(), t.TempDir(), store.Runs.Log)
	must(t, err)
	start(t, runs.Runner)
	for _, record := range records {
		pack, err := record.AppendTo(nil)
		must(t, err)
		must(t, store.Runs.Pack(support.Workspace, pack))
	}
	must(t, runs.Sync(t.Context()))
	return runs
}

func TestOutcomesAndVotesAreTheSameAfterARebuild(t *testing.T) {
	store := openStore(t)
	live := followRuns(t, store,
		reported("sent twice", "ann", run.Up), reported("sent twice", "ann", run.Down),
		rated("rated early", run.Up), reported("rated early", "bob", ""),
		reported("changed", "cat", run.Up), rated("changed", run.Down),
		reported("withdrawn", "dan", run.Down), rated("withdrawn", ""),
		reported("second of the day", "ann", run.Down),
		rated("never reported", run.Down),
	)
	for _, runs := range []*Runs{live, followRuns(t, store)} {
		// One window starts within the hour of the runs, and one before it.
		for _, since := range []time.Time{epoch, epoch.Add(-time.Hour)} {
			got, err := runs.Outcomes(t.Context(), support, since)
			if want := []Slice{{Version: 1, Wins: 2, Total: 4}}; !slices.Equal(got, want) {
				t.Errorf("since %v: got %v, %v; want %v", since, got, err, want)
			}
		}
		votes, err := runs.CountVotes(t.Context(), support, 1, epoch, Count{}, func(stats.Record) bool { return false })
		if want := (stats.Record{Wins: 2, Total: 3}); votes.Record != want {
			t.Errorf("counted %v, %v; want %v", votes.Record, err, want)
		}
	}
}

func TestAPackThatCannotBeReadHaltsTheRuns(t *testing.T) {
	for reason, pack := range map[string]string{
		"does not know the run record": `{"kind":"dream"}` + "\n",
		"cut short":                    `{"kind":"run","size":9}` + "\nshort",
	} {
		store := openStore(t)
		runs := followRuns(t, store, reported("a", "", run.Up))
		must(t, store.Runs.Pack(support.Workspace, []byte(pack)))
		if wantHalted(t, runs.Runner, reason); runs.Position() != 1 {
			t.Errorf("it went on to position %d", runs.Position())
		}
	}
}
