package main

import (
	"fmt"
	"os"
	"path/filepath"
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
}

// beside measures Pawl and the bare server in turn. The bare one answers what Pawl answered.
func beside(r *rig, pawl *process, title string, connections int, answer []byte, requests [][]byte, settle func()) {
	bare := r.bare()
	bare.call("PUT", "/", answer)
	rates := medians(
		func() float64 { return pawl.rate(connections, inTurn(requests), settle) },
		func() float64 { return bare.rate(connections, inTurn(requests), func() {}) })
	report("%s, %d connections: %.0f/s; bare: %.0f/s; %.2fx bare", title, connections, rates[0], rates[1], rates[0]/rates[1])
}

func live(r *rig) {
	const path = "/v1/playbooks/support/live"
	pawl := r.pawl()
	pawl.call("PUT", "/v1/playbooks/support/file", []byte(prose(4096)))
	beside(r, pawl, "Fetch the live playbook (4 KB)", 32, pawl.call("GET", path, nil), [][]byte{wire("GET", path, nil)}, func() {})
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
	beside(r, pawl, "Report runs (2 KB) singly", 64, pawl.call("POST", "/v1/runs", []byte(runJSON("support", 0, 0))), requests, settle)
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
}

// atScale grows one server to 1,000 playbooks, of which the first has half of all runs.
func atScale(r *rig) {
	pawl := r.pawl()
	var requests [][]byte
	for n := range 1000 {
		name := fmt.Sprintf("book-%d", n)
		pawl.call("PUT", "/v1/playbooks/"+name+"/file", []byte("---\npublic: true\n---\n"+prose(4096)))
		requests = append(requests, batchOf(name, 100*n, known), batchOf("book-0", 100*n, known))
	}
	pawl.call("POST", "/v1/runs", []byte(`{"id":"first","playbook":"book-0","input":"a","output":"b"}`))
	paths := []string{"/v1/playbooks", "/v1/playbooks/book-0", "/v1/playbooks/book-0/win-rate", "/v1/playbooks/book-0/runs", "/v1/runs/first", "/v1/public/playbooks/win-rates", "/v1/events?after=2000"}
	times, sent, ingest := map[string][]float64{}, 0, 0.0
	for _, size := range []int{*scale / 10, *scale} {
		ingest += timed(func() {
			from := sent
			sent += pawl.load(8, func(n int) []byte {
				if 100*(from+n) >= size {
					return nil
				}
				return inTurn(requests)(from + n)
			})
			pawl.call("GET", "/v1/runs/first", nil)
		})
		for _, path := range paths {
			times[path] = append(times[path], 1000*medians(func() float64 { return timed(func() { pawl.call("GET", path, nil) }) })[0])
		}
	}
	report("%d runs in 1,000 playbooks: taken in at %.0f/s; peak memory %.0f MB", *scale, float64(*scale)/ingest, pawl.memory("VmHWM"))
	for _, path := range paths {
		report("  %-34s %.1f ms at a tenth of that, %.1f ms at all of it", path, times[path][0], times[path][1])
	}
	pawl.stop()
	report("  restart: %.2f s", timed(func() { pawl = r.pawl() }))
	pawl.stop()
	check(os.RemoveAll(filepath.Join(r.data(), "read-models")))
	seconds := timed(func() { pawl = r.pawl() })
	report("  rebuild of all read models: %.0f runs/s; peak memory %.0f MB", float64(*scale)/seconds, pawl.memory("VmHWM"))
}
