//go:build unix

package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pawl/domain/run"
	"pawl/handlers"
	"pawl/handlers/api"
)

var kills = flag.Int("kills", 5, "how often to kill at an arbitrary moment")

func TestAKillAtEachPaidCall(t *testing.T) {
	for name, start := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := serve(t, newEndpoint(t))
			p.importSamples()
			nth := 1
			for p.killAtCall(start, nth, "held") && p.killAtCall(start, nth, "answered") {
				nth++
			}
			if nth <= 2*len(questions) {
				t.Errorf("the job ended before call %d", nth)
			}
		})
	}
}

// killAtCall starts a job, kills it at its nth call and audits it, and reports whether it got that far.
func (p *pawl) killAtCall(start func(*pawl, string), nth int, moment string) (killed bool) {
	book, trap, ended := fmt.Sprint(moment, nth), p.model.hold(nth), make(chan error, 1)
	start(p, book)
	go func(client api.Client) { ended <- await(p.t.Context(), client, book) }(p.Client)
	select {
	case err := <-ended:
		must(p.t, err)
	case <-trap.held:
		if moment == "answered" {
			close(trap.release)
			<-trap.answered
		}
		p.kill()
		p.start()
		killed = true
	}
	if lost := p.audit(book); moment == "held" && killed != (lost > 0) {
		p.t.Errorf("%s: killed is %v, and %d calls are recorded as lost", book, killed, lost)
	}
	return killed
}

// acknowledged is how far a writer has been told that its writes are stored.
type acknowledged struct {
	name     string
	version  int
	runs     []string
	verified int // runs
}

// write pushes versions and reports runs until the server dies. Each push is one atomic batch.
func (a *acknowledged) write(p *pawl) {
	for ctx := p.t.Context(); ; {
		text := fmt.Sprintf("This is version %d.\n", a.version+1)
		if _, err := api.Call(ctx, p.Client, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref(a.name), Body: []byte(text)}); err != nil {
			return
		}
		a.version++
		batch := handlers.RunBatch{Runs: []run.Run{{Playbook: a.name, Input: run.Text("Hello?"), Output: &text, Person: text}}}
		receipt, err := api.Call(ctx, p.Client, handlers.ReportRuns, handlers.With[handlers.RunBatch]{Body: batch})
		if err != nil {
			return
		}
		a.runs = append(a.runs, receipt.ID)
	}
}

func (a *acknowledged) verify(p *pawl) {
	p.t.Helper()
	// A push that was cut short is stored whole or not at all, so either way sending it again ends the same.
	text := fmt.Appendf(nil, "This is version %d.\n", a.version+1)
	if pushed := call(p, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref(a.name), Body: text}); pushed.Version != a.version+1 || pushed.Live != pushed.Version {
		p.t.Errorf("%s had version %d acknowledged, and the next push says: %s", a.name, a.version, pushed.Message)
	}
	for _, id := range a.runs {
		if stored := call(p, handlers.GetRun, handlers.RunRef{ID: id}); stored.Output == nil {
			p.t.Errorf("the text of run %s is lost", id)
		}
	}
	a.version, a.verified, a.runs = a.version+1, a.verified+len(a.runs), nil
}

func TestAKillAtAnArbitraryMoment(t *testing.T) {
	t.Parallel()
	p := serve(t, newEndpoint(t))
	p.importSamples()
	writers := []*acknowledged{{name: "a"}, {name: "b"}, {name: "c"}}
	moments, sitter, lost := rand.New(rand.NewPCG(1, 2)), newSitter(p), 0
	for round := range *kills {
		var writing sync.WaitGroup
		for _, writer := range writers {
			writing.Go(func() { writer.write(p) })
		}
		sitter.prepare(p, round)
		writing.Go(func() { sitter.sit(p) })
		book := fmt.Sprint("job", round)
		[]func(*pawl, string){startCheck, startShadowTest}[round%2](p, book)
		<-time.After(time.Duration(moments.IntN(600_000)) * time.Microsecond) // any moment must do
		p.kill()
		writing.Wait()
		p.start()
		lost += sitter.verify(p)
		lost += p.audit(book)
		for _, writer := range writers {
			writer.verify(p)
		}
		if ready, why := p.readiness(); !ready {
			t.Fatalf("after kill %d: %s", round, why)
		}
	}
	p.verifyHistory()
	versions, runs := 0, 0
	for _, writer := range writers {
		versions, runs = versions+writer.version, runs+writer.verified
	}
	t.Logf("%d kills: %d versions, %d runs and %d steps of sessions were acknowledged, and %d calls cut off", *kills, versions, runs, sitter.verified, lost)
}

func TestAKillInTheMiddleOfABatchKeepsAllOfItOrNone(t *testing.T) {
	t.Parallel()
	const cases = 4000 // in several events
	p := serve(t, newEndpoint(t))
	upload := handlers.CaseUpload{Name: "large", Filename: "large.csv", Body: []byte("input,expected\n")}
	for i := range cases {
		upload.Body = fmt.Appendf(upload.Body, "Question %d?,yes\n", i)
	}
	size := func() int64 {
		block, err := os.Stat(filepath.Join(p.home, ".pawl/data/events/jetstream/$G/streams/PAWL_DECISIONS/msgs/1.blk"))
		must(t, err)
		return block.Size()
	}
	before, ended := size(), make(chan error, 1)
	go func(client api.Client) {
		_, err := api.Call(t.Context(), client, handlers.ImportCases, upload)
		ended <- err
	}(p.Client)
	for size() == before && len(ended) == 0 { // until the first of its messages is on disk
		runtime.Gosched()
	}
	p.kill()
	acknowledged := <-ended == nil
	p.start()
	if again := call(p, handlers.ImportCases, upload); again.Added != 0 && (acknowledged || again.Added != cases) {
		t.Errorf("%d of %d cases were missing; acknowledged: %v", again.Added, cases, acknowledged)
	}
}

func TestSIGTERMLetsACallUnderWayFinish(t *testing.T) {
	t.Parallel()
	p := serve(t, newEndpoint(t))
	p.importSamples()
	for nth := 1; nth <= len(questions)+1; nth++ { // each answer of the check, and then the writer
		book, trap := fmt.Sprint("call", nth), p.model.hold(nth)
		startCheck(p, book)
		<-trap.held
		must(t, p.process.Process.Signal(syscall.SIGTERM))
		<-p.stopping
		close(trap.release)
		must(t, p.wait())
		p.start()
		if lost := p.audit(book); lost != 0 {
			t.Errorf("stopping during call %d lost %d", nth, lost)
		}
	}
}

func TestASecondProcessOnOneDataFolderIsRefused(t *testing.T) {
	t.Parallel()
	p := serve(t, newEndpoint(t))
	if said, err := p.command().CombinedOutput(); err == nil || !strings.Contains(string(said), "another Pawl is using the data folder") {
		t.Errorf("the second said %q, and ended with %v", said, err)
	}
	p.importSamples()
}
