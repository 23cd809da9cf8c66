package format

import (
	"bytes"
	"encoding/json"
	"flag"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pawl/domain/playbook"
	"pawl/domain/run"
	"pawl/domain/suite"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/projections"
	"pawl/test/harness"
)

const fixture = "testdata/format-1.jsonl.gz"

var add = flag.Bool("add", false, "record the fixture afresh, to add event types to a format that is not released yet")

func TestFormat1(t *testing.T) {
	if *add && !t.Run("record", func(t *testing.T) { writeFixture(t, fixture, record(t)) }) {
		return
	}
	lines := readFixture(t, fixture)
	t.Run("matches the schemas, and no field is dropped", func(t *testing.T) { checkExamples(t, lines) })
	t.Run("opens", func(t *testing.T) {
		b := newBroker(t)
		b.load(t, lines)
		a := b.boot(t, func() time.Time { return closing })
		checkPeoplesWork(a)
		checkAnswers(a)
	})
}

// strictly decodes JSON. The program would pass over a field that has been renamed, and lose its value.
func strictly(t *testing.T, text []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		t.Errorf("decoding a stored %T: %v", into, err)
	}
}

func checkExamples(t *testing.T, lines []line) {
	events, records := map[string][]json.RawMessage{}, map[run.Kind]bool{}
	conforms := harness.EventChecker(t, "../../schemas/events")
	for _, l := range lines {
		switch {
		case strings.Contains(l.Subject, ".event.") && len(l.Body) > 0: // a long body is in the messages before
			var envelope eventstore.Envelope
			strictly(t, l.Body, &envelope)
			events[envelope.Type] = append(events[envelope.Type], envelope.Data)
			var event harness.Object
			must(t, json.Unmarshal(l.Body, &event))
			conforms(event)
		case strings.Contains(l.Subject, ".runs."):
			for pack := l.Body; len(pack) > 0; {
				record, size, err := run.Next(pack)
				must(t, err)
				strictly(t, pack, new(run.Record))
				records[record.Kind], pack = true, pack[size:]
			}
		}
	}
	for _, machine := range projections.Machines {
		for name, kind := range machine.Events {
			if events[name] == nil { // a type newer than the fixture cannot stop old data from opening
				t.Logf("%s has no example: cause one in story_test.go, and run this test with -add", name)
			}
			for _, data := range events[name] {
				strictly(t, data, reflect.New(kind).Interface())
			}
		}
	}
	for _, kind := range []run.Kind{run.Reported, run.Rated, run.Resolved} {
		if !records[kind] {
			t.Errorf("the run record %s has no example", kind)
		}
	}
}

func checkAnswers(a admin) {
	t := a.t
	want := func(what string, got, want any) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
	book := func(name string) handlers.Playbook {
		return do(a, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref(name)})
	}
	text := func(name string, version int) string {
		return do(a, handlers.GetVersion, handlers.VersionRef{PlaybookRef: ref(name), Version: version}).Content.Instructions
	}
	support := book("support")
	want("the learned version", support.Version, 3)
	want("its verdict", string(support.Versions[0].Comparison.Verdict), "better")
	want("its text", strings.Contains(text("support", 3), "About refunds: same card"), true)
	want("the one before", support.Versions[1].State, playbook.Rejected)
	want("the version that was withdrawn", book("greeter").Versions[0].State, playbook.RolledBack)
	want("the version that came through its watch", book("handbook").Original.Confirmed, true)
	want("the text that was split", strings.TrimSpace(text("handbook", 1)) == strings.TrimSpace(handbook), true)

	runs := do(a, handlers.ListSuiteRuns, handlers.SuitePage{SuiteRef: regression}).Items
	want("the guard's run", []any{runs[0].Trigger, runs[0].Status, runs[0].Overruled}, []any{suite.AsGuard, suite.Passed, true})
	want("the version that it let through", book("clerk").Version, 2)
	broken := do(a, handlers.ListComparedCases, handlers.CaseQuery{PlaybookRef: ref("clerk"), ID: runs[0].Comparison}).Items[1]
	want("the overruled answer", []string{broken.Candidate[0].Text, broken.Candidate[0].Overruled.Note}, []string{"your card", "Same meaning."})
	written := do(a, handlers.ListCases, handlers.CasePage{Name: "written"})
	want("the written case", written.Items[0].Input, "What should I know about parking?")

	spend := do(a, handlers.GetBudget, handlers.InMonth{})
	want("the budget", spend.Budget.String(), "$100.00")
	want("something spent, and nothing reserved", spend.Spent > 0 && spend.Reserved == 0, true)

	cases := do(a, handlers.ListCases, handlers.CasePage{Name: "samples"})
	want("the first case", cases.Items[0].Input, "Can I return a coat?")

	kept := do(a, handlers.GetRun, handlers.RunRef{ID: "kept"})
	want("the kept run", []any{kept.Output, kept.Person, kept.Rating, kept.Comment, kept.Outcome}, []any{new("Hello."), "ann", run.Up, "Friendly.", run.Win})
	want("the erased run", do(a, handlers.GetRun, handlers.RunRef{ID: "erased"}).Erased, true)

	_, err := a.Authenticate(a.issueOnce().Key)
	want("the remembered key is the revoked one", err != nil && strings.Contains(err.Error(), "revoked"), true)

	a.push("greeter", "Say good day.\n")
	want("the version that continues the history", book("greeter").Version, 3)
	must(t, a.Runs.Sync(t.Context()))
}
