// Bench measures the real pawl binary beside a bare net/http server that moves
// the same bytes, with durability, encryption and authentication on.
//
//	go run ./test/bench [NAME...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

var (
	length  = flag.Duration("time", 3*time.Second, "how long each round of load lasts")
	rounds  = flag.Int("rounds", 3, "how many rounds each median is taken over")
	scale   = flag.Int("runs", 1_000_000, "how many runs the scale benchmark grows to; all else grows with them")
	peers   = flag.Bool("peers", false, "also measure promptfoo, mlflow and Portkey's gateway, which must be on PATH")
	bare    = flag.String("bare", "", "serve as the bare peer on this address (used by the benchmark itself)")
	target  = flag.String("proxy", "", "with -bare, be a reverse proxy to this address instead")
	asModel = flag.Bool("model", false, "with -bare, be a model that answers at once instead")
)

type benchmark struct {
	name string
	run  func(*rig)
}

var benchmarks = []benchmark{{"compare", compare}, {"served", served}, {"startup", startup}, {"live", live}, {"runs", singleRuns}, {"batches", batches}, {"gateway", gateway}, {"shadow", shadow}, {"scale", atScale}, {"search-text", searchText}, {"search-vectors", searchVectors}}

func main() {
	log.SetFlags(0)
	switch flag.Parse(); { // none of these returns
	case *target != "":
		serveProxy(*bare, *target)
	case *asModel:
		serveModel(*bare)
	case *bare != "":
		serveBare(*bare)
	}
	if *peers {
		check(offline())
	}
	dir := must(os.MkdirTemp("", "pawl-bench-"))
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "pawl")
	must(exec.Command("go", "build", "-o", binary, "pawl/cmd/pawl").Output())
	for _, b := range benchmarks {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), b.name) {
			r := &rig{binary: binary, dir: filepath.Join(dir, b.name)}
			func() {
				defer r.stopAll()
				b.run(r)
			}()
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// check panics, so that the deferred calls stop every child process.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func report(format string, args ...any) { fmt.Printf(format+"\n", args...) }

// medians takes turns between measurements, so that noise falls on all alike.
func medians(measures ...func() float64) []float64 {
	samples := make([][]float64, len(measures))
	for range *rounds {
		for i, measure := range measures {
			samples[i] = append(samples[i], measure())
		}
	}
	result := make([]float64, len(measures))
	for i := range samples {
		slices.Sort(samples[i])
		result[i] = samples[i][len(samples[i])/2]
	}
	return result
}

func timed(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}
