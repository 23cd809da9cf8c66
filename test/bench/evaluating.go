package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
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
