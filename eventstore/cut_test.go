package eventstore

import (
	"fmt"
	"strings"
	"testing"

	"pawl/domain/run"
)

func TestAReaderThatACutOvertakesMissesNothing(t *testing.T) {
	runs := open(t, t.TempDir()).Runs
	for i := range 6 {
		pack, err := (&run.Record{Kind: run.Reported, Run: fmt.Sprint(i), Key: "k", Text: []byte("sealed")}).AppendTo(nil)
		must(t, err)
		must(t, runs.Pack("default", pack))
	}
	must(t, runs.Cut(t.Context(), 2))
	var read []string
	must(t, runs.Read(t.Context(), 1, 6, func(entry Entry) error {
		read = append(read, fmt.Sprint(entry.Position, strings.HasSuffix(string(entry.Data), "sealed")))
		return runs.Cut(t.Context(), 4)
	}))
	if got := strings.Join(read, ", "); got != "2 false, 3 false, 4 false, 5 true, 6 true" {
		t.Errorf("the positions, and whether each had text: %s", got)
	}
}
