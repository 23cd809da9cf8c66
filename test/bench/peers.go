package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// offline refuses a machine with a network, because promptfoo reports home even with its telemetry off.
func offline() error {
	if slices.ContainsFunc(must(net.Interfaces()), func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		return errors.New("run the peers with nothing but loopback: unshare -rn sh -c 'ip link set lo up && go run ./test/bench -peers'")
	}
	return nil
}

func installed(program string) bool { return *peers && must(exec.LookPath(program)) != "" }

func (r *rig) foreign(program string, args ...string) *exec.Cmd {
	check(os.MkdirAll(r.dir, 0o700))
	command := exec.Command(program, args...)
	command.Dir = must(os.MkdirTemp(r.dir, program))
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + command.Dir, "MLFLOW_DISABLE_TELEMETRY=true", "PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "OPENAI_API_KEY=none"}
	return command
}

// promptfoo asks what pawl compare asks, with no cache, and returns the seconds and the most MB.
func (r *rig) promptfoo(model string, cases, lanes int) (seconds, peak float64) {
	var config strings.Builder
	fmt.Fprintf(&config, "providers: [{id: 'openai:chat:simulated', config: {apiBaseUrl: %q}}]\nprompts:\n", model)
	for _, lead := range []string{"", `Be brief.\n`} {
		config.WriteString(`- '[{"role": "system", "content": "` + lead + `- About refunds: yes"}, {"role": "user", "content": "{{input}}"}]'` + "\n")
	}
	var tests strings.Builder
	for i := range cases {
		fmt.Fprintf(&tests, "- {vars: {input: 'Are refunds quick for order %d?'}, assert: [{type: equals, value: 'yes'}]}\n", i)
	}
	seconds = medians(func() float64 {
		p := &process{Cmd: r.foreign("promptfoo", "eval", "--no-cache", "--no-table", "--no-progress-bar", "--max-concurrency", strconv.Itoa(lanes))}
		check(os.WriteFile(filepath.Join(p.Dir, "promptfooconfig.yaml"), []byte(config.String()+"tests:\n"+tests.String()), 0o600))
		seconds := timed(func() { check(p.Run()) }) // which fails unless every case passed
		peak = max(peak, p.peakMemory())
		return seconds
	})[0]
	return seconds, peak
}

func (r *rig) portkey() *process {
	address := freeAddress()
	return r.start(address, "/", r.foreign("gateway", "--headless", "--port="+port(address)))
}

func port(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

// mlflow is its server as it comes: on SQLite, with no authentication.
func (r *rig) mlflow() *process {
	address := freeAddress()
	p := r.start(address, "/health", r.foreign("mlflow", "server", "--port", port(address), "--backend-store-uri", "sqlite:///mlflow.db"))
	p.fresh = true
	return p
}

// besideMLflow reports MLflow's rate at the work of which Pawl's is given. Each request does some units of it.
func (r *rig) besideMLflow(ours float64, connections, units int, prepare func(*process) func(int) []byte) {
	if !installed("mlflow") {
		return
	}
	p := r.mlflow()
	time.Sleep(10 * time.Second) // its workers go on starting
	next := prepare(p)
	theirs := float64(units) * medians(func() float64 { return p.rate(connections, next, func() {}) })[0]
	report("  MLflow: %.0f/s; %.0fx MLflow", theirs, ours/theirs)
}

// mlflowPrompt registers a prompt, and fetches it by its alias.
func mlflowPrompt(p *process) func(int) []byte {
	const api, marked = "/api/2.0/mlflow/", `{"key": "mlflow.prompt.is_prompt", "value": "true"}`
	p.call("POST", api+"registered-models/create", []byte(`{"name": "support", "tags": [`+marked+`]}`))
	p.call("POST", api+"model-versions/create", fmt.Appendf(nil, `{"name": "support", "source": "dummy-source", "tags": [%s, {"key": "mlflow.prompt.text", "value": %q}]}`, marked, prose(4096)))
	p.call("POST", api+"registered-models/alias", []byte(`{"name": "support", "alias": "production", "version": "1"}`))
	return inTurn([][]byte{wire("GET", api+"registered-models/alias?name=support&alias=production", nil)})
}

// mlflowTraces reports runs as traces of one span, some to a request.
func mlflowTraces(count int) func(*process) func(int) []byte {
	const span = `{"traceId": "%.16x", "spanId": "%.8[1]x", "name": "answer", "startTimeUnixNano": "%d", "endTimeUnixNano": "%[2]d", "attributes": [
		{"key": "mlflow.spanInputs", "value": {"stringValue": %q}}, {"key": "mlflow.spanOutputs", "value": {"stringValue": %q}}]}`
	return func(*process) func(int) []byte {
		return func(int) []byte {
			spans := make([]string, count)
			for i := range spans {
				spans[i] = fmt.Sprintf(span, rand.Text(), time.Now().UnixNano(), question, reply)
			}
			body := `{"resourceSpans": [{"scopeSpans": [{"spans": [` + strings.Join(spans, ",") + `]}]}]}`
			return withHeaders(wire("POST", "/v1/traces", []byte(body)), "x-mlflow-experiment-id: 0")
		}
	}
}

// familyMemory is the MB that a process and all its descendants hold.
func (p *process) familyMemory() float64 {
	total := p.memory("VmRSS")
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.Process.Pid))) {
		children, _ := os.ReadFile(list) // a thread may have ended
		for id := range strings.FieldsSeq(string(children)) {
			total += (&process{Cmd: &exec.Cmd{Process: &os.Process{Pid: must(strconv.Atoi(id))}}}).familyMemory()
		}
	}
	return total
}
