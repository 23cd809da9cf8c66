//go:build unix

// Package crash runs the real program as a child process, and kills it or its broker.
package crash

import (
	"bufio"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"pawl/cmd/pawl/app"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/handlers/api"
)

const (
	asProgram = "PAWL_TEST_AS_PROGRAM"
	adminKey  = "pawl_the-admin-key-of-the-crash-tests"
)

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(asBroker) != "":
		log.Fatal(runBroker())
	case os.Getenv(clockFile) != "":
		log.Fatal(runWithClock())
	case os.Getenv(asProgram) != "":
		os.Exit(app.Main())
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pawl is a data folder, and the process that serves it now.
type pawl struct {
	t     *testing.T
	home  string
	model *endpoint
	flags []string
	env   []string

	api.Client
	process  *exec.Cmd
	stopping chan struct{}
	logging  sync.WaitGroup
}

func serve(t *testing.T, model *endpoint, flags ...string) *pawl {
	t.Helper()
	return launch(&pawl{t: t, model: model, flags: flags})
}

func launch(p *pawl) *pawl {
	p.t.Helper()
	p.home = p.t.TempDir()
	p.t.Cleanup(p.kill)
	p.start()
	return p
}

func (p *pawl) command() *exec.Cmd {
	c := exec.CommandContext(p.t.Context(), os.Args[0], slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, p.flags)...)
	c.Env = []string{
		asProgram + "=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0", "HOME=" + p.home, "PAWL_ADMIN_KEY=" + adminKey,
		"OPENAI_BASE_URL=" + p.model.url, "PAWL_MODEL=simulated", "PAWL_MODEL_PRICE=0.15,0.60",
	}
	c.Env = append(c.Env, p.env...)
	return c
}

// start returns once the process says that it is serving.
func (p *pawl) start() {
	p.t.Helper()
	p.process, p.stopping = p.command(), make(chan struct{})
	stderr, err := p.process.StderrPipe()
	must(p.t, err)
	must(p.t, p.process.Start())
	url := make(chan string, 1)
	p.logging.Go(func() {
		defer close(url)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			var line struct{ Msg, URL string }
			switch _ = json.Unmarshal(lines.Bytes(), &line); line.Msg {
			case "request failed": // the caller is told
			case "serving":
				url <- line.URL
			case "stopping, once the requests and model calls under way have finished":
				close(p.stopping)
			default:
				p.t.Log(lines.Text())
			}
		}
	})
	if p.Client = (api.Client{URL: <-url, Key: adminKey}); p.URL == "" {
		p.t.Fatalf("it did not start: %v", p.wait())
	}
}

func (p *pawl) wait() error {
	p.logging.Wait()
	return p.process.Wait()
}

func (p *pawl) kill() {
	_ = p.process.Process.Kill() // it may have ended already
	_ = p.wait()
	if p.process.ProcessState.ExitCode() > 0 {
		p.t.Errorf("it had ended by itself: %v", p.process.ProcessState)
	}
}

func call[In, Out any](p *pawl, op *handlers.Operation[In, Out], in In) Out {
	p.t.Helper()
	out, err := api.Call(p.t.Context(), p.Client, op, in)
	if err != nil {
		p.t.Fatalf("%s: %v", op.Name, err)
	}
	return out
}

// readiness is the answer of /readyz.
func (p *pawl) readiness() (ready bool, body string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, p.URL+"/readyz", nil)
	must(p.t, err)
	response, err := http.DefaultClient.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return response.StatusCode == http.StatusOK, string(text)
}

// verifyHistory fails the test unless the audit finds nothing wrong.
func (p *pawl) verifyHistory() {
	p.t.Helper()
	if report := call(p, handlers.VerifyHistory, handlers.Witnesses{}); !report.Intact {
		p.t.Errorf("the audit found: %+v", report)
	}
}

// events is all the events that a query matches.
func (p *pawl) events(query handlers.EventQuery) (events []eventstore.Envelope) {
	p.t.Helper()
	for {
		page := call(p, handlers.ListEvents, query)
		for _, event := range page.Items {
			envelope, err := event.Envelope()
			must(p.t, err)
			events = append(events, envelope)
		}
		if page.Next == nil {
			return events
		}
		query.After = *page.Next
	}
}
