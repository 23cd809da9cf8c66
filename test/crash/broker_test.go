//go:build unix

package crash

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/domain/run"
	"pawl/handlers"
	"pawl/handlers/api"
)

// broker is an external NATS server. It keeps its port and its data across a restart.
type broker struct {
	t       *testing.T
	options server.Options
	*server.Server
}

func newBroker(t *testing.T) *broker {
	b := &broker{t: t, options: server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true}}
	b.start()
	t.Cleanup(b.stop)
	return b
}

func (b *broker) start() {
	var err error
	b.Server, err = server.NewServer(b.options.Clone())
	must(b.t, err)
	if b.Start(); !b.ReadyForConnections(time.Minute) {
		b.t.Fatal("the broker did not start")
	}
	b.options.Port = b.Addr().(*net.TCPAddr).Port
}

func (b *broker) stop() {
	b.Shutdown()
	b.WaitForShutdown()
}

func (b *broker) lose(stream string, position uint64) {
	conn, err := nats.Connect(b.ClientURL())
	must(b.t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(b.t, err)
	s, err := js.Stream(b.t.Context(), stream)
	must(b.t, err)
	must(b.t, s.DeleteMsg(b.t.Context(), position))
}

// awaitReadiness asks, as a load balancer would, until the answer holds some words.
func (p *pawl) awaitReadiness(words string) {
	p.t.Helper()
	for range time.Tick(20 * time.Millisecond) {
		if _, answer := p.readiness(); strings.Contains(answer, words) {
			return
		}
	}
}

func oneRun(playbook string) handlers.With[handlers.RunBatch] {
	return handlers.With[handlers.RunBatch]{Body: handlers.RunBatch{Runs: []run.Run{{Playbook: playbook, Input: run.Text("Hello?"), Output: new("Hi."), Person: "ann"}}}}
}

func wantUnavailable(t *testing.T, err error, words string) {
	t.Helper()
	if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Status != http.StatusServiceUnavailable || !strings.Contains(problem.Detail, words) {
		t.Errorf("got %v, want a 503 that says %q", err, words)
	}
}

func TestTwoProcessesShareOneBroker(t *testing.T) {
	t.Parallel()
	url, model := newBroker(t).ClientURL(), newEndpoint(t)
	a, b := serve(t, model, "--nats-url", url), serve(t, model, "--nats-url", url)
	a.importSamples()
	for name, start := range jobs {
		start(b, name)
		if lost := a.audit(name); lost != 0 {
			t.Errorf("%s: %d calls were given up, with both processes alive", name, lost)
		}
	}

	// An erasure reaches the keys that the other process holds in memory.
	id := handlers.RunRef{ID: call(a, handlers.ReportRuns, oneRun("check")).ID}
	if !call(b, handlers.ErasePerson, handlers.PersonRef{Person: "ann"}).Erased || !call(b, handlers.GetRun, id).Erased {
		t.Error("one process did not find the other's run to erase")
	}
	for !call(a, handlers.GetRun, id).Erased {
		t.Log("the notice is still on its way")
	}

	// Whichever has the job, the other must take it over, or leave it alone.
	for i, victim := range []*pawl{a, b} {
		book, trap, survivor := fmt.Sprint("orphan", i), model.hold(1), []*pawl{b, a}[i]
		startCheck(survivor, book)
		<-trap.held
		victim.kill()
		close(trap.release)
		survivor.audit(book)
		victim.start()
	}
}

func TestALostBrokerIsReportedAndOutlasted(t *testing.T) {
	t.Parallel()
	broker := newBroker(t)
	p := serve(t, newEndpoint(t), "--nats-url", broker.ClientURL())
	p.importSamples()
	trap := p.model.hold(1)
	startShadowTest(p, "support")
	<-trap.held

	broker.stop()
	const down = "the connection to NATS is down"
	p.awaitReadiness(down)
	close(trap.release) // its outcome must be kept until it can be recorded
	_, err := api.Call(t.Context(), p.Client, handlers.PushFile, file("refused", ""))
	wantUnavailable(t, err, down)
	_, err = api.Call(t.Context(), p.Client, handlers.ReportRuns, oneRun("support"))
	wantUnavailable(t, err, down)
	call(p, handlers.GetLive, handlers.Served{PlaybookRef: ref("support")})

	broker.start()
	p.awaitReadiness(`"ready"`)
	if lost := p.audit("support"); lost != 0 {
		t.Errorf("%d calls were lost", lost)
	}
	call(p, handlers.GetRun, handlers.RunRef{ID: call(p, handlers.ReportRuns, oneRun("support")).ID})
	if books := call(p, handlers.ListPlaybooks, handlers.Paging{}).Items; len(books) != 1 {
		t.Errorf("a refused write landed later: %v", books)
	}
}

func TestMissingHistoryFailsReadiness(t *testing.T) {
	t.Parallel()
	for _, stream := range []string{"PAWL_DECISIONS", "PAWL_RUNS"} {
		t.Run(stream, func(t *testing.T) {
			broker := newBroker(t)
			p := serve(t, newEndpoint(t), "--nats-url", broker.ClientURL())
			call(p, handlers.PushFile, file("support", ""))
			for range 3 {
				call(p, handlers.ReportRuns, oneRun("support"))
			}
			p.kill()
			broker.lose(stream, 2)
			must(t, os.RemoveAll(filepath.Join(p.home, ".pawl", "data", "read-models")))
			p.start()
			const gap = "position 2 is missing"
			p.awaitReadiness(gap)
			_, err := api.Call(t.Context(), p.Client, handlers.ReportRuns, oneRun("support"))
			wantUnavailable(t, err, gap)
		})
	}
}
