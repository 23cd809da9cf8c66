package main

import (
	"bytes"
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
	pawl.call("PUT", "/v1/models/default", fmt.Appendf(nil, `{"base_url": %q, "model": "simulated", "price": {"input": 0.15, "output": 0.6}, "concurrency": %d}`, model.URL, lanes))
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
		model.Close()
		line := fmt.Sprintf("Compare 2 x %d cases on a %s simulated model, %d at once: %.2f s, %.0f MB", size.cases, size.delay, lanes, seconds[0], peak)
		if floor := size.delay.Seconds() * 2 * float64(size.cases) / lanes; floor > 0 {
			line += fmt.Sprintf("; %.2fx the floor", seconds[0]/floor)
		}
		report("%s", line)
	}
}

// peakMemory is the most MB that a process which has ended held, as Linux counts it.
func (p *process) peakMemory() float64 {
	return float64(reflect.ValueOf(p.ProcessState.SysUsage()).Elem().FieldByName("Maxrss").Int()) / 1024
}
