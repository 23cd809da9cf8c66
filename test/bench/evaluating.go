package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"time"

	"pawl/llm/simulated"
)

// slowModel is the simulated model, taking a fixed time over each answer.
func slowModel(delay time.Duration) *httptest.Server {
	model := new(simulated.Model)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		model.ServeHTTP(w, r)
	}))
}

func cases(n int) (file []byte) {
	for i := range n {
		file = fmt.Appendf(file, `{"input": "Are refunds quick for order %d?", "expected": "yes"}`+"\n", i)
	}
	return file
}

// shadow times a shadow test that runs to its end: 500 held-out cases, two tries, two sides.
func shadow(r *rig) {
	const delay, lanes, calls = 50 * time.Millisecond, 32, 2000
	model := slowModel(delay)
	defer model.Close()
	pawl := r.pawl()
	pawl.useModel(model.URL, lanes)
	pawl.call("POST", "/v1/datasets/cases/cases?grade=equals", cases(1000))
	round := 0
	seconds := medians(func() float64 {
		round++
		path := fmt.Sprintf("/v1/playbooks/book-%d", round)
		pawl.call("PUT", path+"/file", []byte("---\nsamples: cases\n---\nHelp."))
		return timed(func() {
			pawl.call("POST", path+"/candidates", []byte(`{"instructions": "- About refunds: yes", "confirmed": true}`))
			for !bytes.Contains(pawl.call("GET", path+"/live", nil), []byte(`"version":2`)) {
				time.Sleep(10 * time.Millisecond)
			}
		})
	})
	floor := delay.Seconds() * calls / lanes
	report("Shadow test of %d calls to a %s simulated model, %d at once: %.2f s; floor: %.2f s; %.2fx the floor", calls, delay, lanes, seconds[0], floor, seconds[0]/floor)
}

// served times the same comparison through a server.
func served(r *rig) {
	const delay, lanes, calls = 50 * time.Millisecond, 32, 2000
	model := slowModel(delay)
	defer model.Close()
	pawl := r.pawl()
	pawl.useModel(model.URL, lanes)
	pawl.call("POST", "/v1/datasets/cases/cases?grade=equals", cases(1000))
	round := 0
	seconds := medians(func() float64 {
		round++ // a playbook of its own, so that no answer is reused
		path := fmt.Sprintf("/v1/playbooks/book-%d", round)
		for _, lead := range []string{"Help.", "Be brief."} {
			pawl.call("PUT", path+"/file", fmt.Appendf(nil, "%s %d\n- About refunds: yes", lead, round))
		}
		return timed(func() {
			id := field(pawl.call("POST", path+"/comparisons", []byte(`{"dataset": "cases", "confirmed": true}`)), "id")
			pawl.call("GET", path+"/comparisons/"+id+"?wait=60", nil)
		})
	})
	report("Compare 2 x 1000 cases on a %s simulated model, through a server: %.2f s; %.2fx the floor", delay, seconds[0], seconds[0]/(delay.Seconds()*calls/lanes))
}

func (p *process) useModel(url string, lanes int) {
	p.call("PUT", "/v1/models/default", fmt.Appendf(nil, `{"base_url": %q, "model": "simulated", "price": {"input": 0.015, "output": 0.06}, "concurrency": %d}`, url, lanes))
}

// field reads a text at the top of a reply.
func field(reply []byte, name string) string {
	var fields map[string]any
	check(json.Unmarshal(reply, &fields))
	return fmt.Sprint(fields[name])
}

// compare times the whole pawl compare process on two files that answer alike, so that nothing is asked again.
func compare(r *rig) {
	const lanes = 32
	check(os.MkdirAll(r.dir, 0o700))
	check(os.WriteFile(filepath.Join(r.dir, "old.md"), []byte("- About refunds: yes\n"), 0o600))
	check(os.WriteFile(filepath.Join(r.dir, "new.md"), []byte("Be brief.\n- About refunds: yes\n"), 0o600))
	for _, size := range []struct {
		cases int
		delay time.Duration
	}{{10, 0}, {1000, 0}, {1000, 50 * time.Millisecond}} {
		check(os.WriteFile(filepath.Join(r.dir, "cases.jsonl"), cases(size.cases), 0o600))
		model := slowModel(size.delay)
		var peak float64
		seconds := medians(func() float64 {
			p := &process{Cmd: exec.Command(r.binary, "compare", "old.md", "new.md", "cases.jsonl", "--yes", "--concurrency", strconv.Itoa(lanes))}
			p.Dir, p.Env = r.dir, []string{"HOME=" + r.dir, "OPENAI_BASE_URL=" + model.URL, "PAWL_MODEL=simulated", "PAWL_MODEL_PRICE=0.15,0.60"}
			seconds := timed(func() { check(p.Run()) })
			peak = max(peak, p.peakMemory())
			return seconds
		})
		line := fmt.Sprintf("Compare 2 x %d cases on a %s simulated model, %d at once: %.2f s, %.0f MB", size.cases, size.delay, lanes, seconds[0], peak)
		if floor := size.delay.Seconds() * 2 * float64(size.cases) / lanes; floor > 0 {
			line += fmt.Sprintf("; %.2fx the floor", seconds[0]/floor)
		}
		if report("%s", line); installed("promptfoo") {
			took, held := r.promptfoo(model.URL, size.cases, lanes)
			report("  promptfoo: %.1f s, %.0f MB; %.1fx faster, in %.2f of the memory", took, held, took/seconds[0], peak/held)
		}
		model.Close()
	}
}

// peakMemory is the most MB that a process which has ended held, as Linux counts it.
func (p *process) peakMemory() float64 {
	return float64(reflect.ValueOf(p.ProcessState.SysUsage()).Elem().FieldByName("Maxrss").Int()) / 1024
}
