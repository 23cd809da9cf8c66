package main

import (
	"os"
	"slices"
	"sync/atomic"
	"time"
)

func startup(r *rig) {
	var idle float64
	seconds := medians(func() float64 {
		check(os.RemoveAll(r.data()))
		var p *process
		seconds := timed(func() { p = r.pawl() })
		time.Sleep(time.Second)
		idle = p.memory("VmRSS")
		p.stop()
		return seconds
	})
	report("Start-up on an empty folder: %.0f ms; idle memory: %.0f MB", 1000*seconds[0], idle)
	if installed("mlflow") {
		var theirs float64
		took := medians(func() float64 {
			var p *process
			seconds := timed(func() { p = r.mlflow() })
			time.Sleep(10 * time.Second) // its workers go on starting
			theirs = p.familyMemory()
			p.stop()
			return seconds
		})
		report("  MLflow: %.1f s, %.0f MB; %.0fx and %.0fx as much", took[0], theirs, took[0]/seconds[0], theirs/idle)
	}
}

// beside measures Pawl and the bare server in turn. The bare one answers what Pawl answered.
func beside(r *rig, pawl *process, title string, connections int, answer []byte, requests [][]byte, settle func()) float64 {
	bare := r.bare()
	bare.call("PUT", "/", answer)
	rates := medians(
		func() float64 { return pawl.rate(connections, inTurn(requests), settle) },
		func() float64 { return bare.rate(connections, inTurn(requests), func() {}) })
	report("%s, %d connections: %.0f/s; bare: %.0f/s; %.2fx bare", title, connections, rates[0], rates[1], rates[0]/rates[1])
	return rates[0]
}

func live(r *rig) {
	const path = "/v1/playbooks/support/live"
	pawl := r.pawl()
	pawl.call("PUT", "/v1/playbooks/support/file", []byte(prose(4096)))
	ours := beside(r, pawl, "Fetch the live playbook (4 KB)", 32, pawl.call("GET", path, nil), [][]byte{wire("GET", path, nil)}, func() {})
	r.besideMLflow(ours, 32, 1, mlflowPrompt)
}

// withPeople returns a server that knows 1,000 people, batches of their runs, and a wait until runs can be queried.
func withPeople(r *rig) (pawl *process, batches [][]byte, settle func()) {
	pawl = r.pawl()
	pawl.call("PUT", "/v1/playbooks/support/file", []byte(prose(4096)))
	for first := 0; first < 1000; first += 100 {
		batches = append(batches, batchOf("support", first, known))
	}
	pawl.load(4, func(n int) []byte { return append(slices.Clip(batches), nil)[min(n, len(batches))] })
	return pawl, batches, func() { pawl.call("GET", "/v1/playbooks/support/win-rate", nil) }
}

func singleRuns(r *rig) {
	pawl, _, settle := withPeople(r)
	var requests [][]byte
	for n := range 1000 {
		requests = append(requests, wire("POST", "/v1/runs", []byte(runJSON("support", n, n))))
	}
	ours := beside(r, pawl, "Report runs (2 KB) singly", 64, pawl.call("POST", "/v1/runs", []byte(runJSON("support", 0, 0))), requests, settle)
	r.besideMLflow(ours, 64, 1, mlflowTraces(1))
}

func batches(r *rig) {
	pawl, requests, settle := withPeople(r)
	var people atomic.Int64
	strangers := func(n int) []byte {
		return batchOf("support", 100*n, func(int) int { return 1000 + int(people.Add(1)) })
	}
	rates := medians(
		func() float64 { return pawl.rate(8, inTurn(requests), settle) },
		func() float64 { return pawl.rate(8, strangers, settle) })
	report("Report runs in batches of 100, until they can be queried: %.0f/s; with all-new people: %.0f/s", 100*rates[0], 100*rates[1])
	r.besideMLflow(100*rates[0], 8, 100, mlflowTraces(100))
}
