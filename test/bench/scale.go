package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/handlers"
)

// timings are milliseconds, by what took them.
type timings map[string]float64

// atScale times everything on a large store and on one a tenth of its size, and lists the slowest first.
func atScale(r *rig) {
	small, large := r.survey(*scale/10), r.survey(*scale)
	names := slices.SortedFunc(maps.Keys(large), func(a, b string) int { return cmp.Compare(large[b], large[a]) })
	for _, name := range names {
		report("  %9.1f ms at a tenth, %9.1f ms in full, %4.1fx  %s", small[name], large[name], large[name]/small[name], name)
	}
}

// store is a server whose playbook named big has half of all runs, a thousandth as many versions, and a comparison.
type store struct {
	*process
	rig        *rig
	runs       int
	comparison string
	took       timings
}

func (r *rig) survey(runs int) timings {
	model := slowModel(0)
	defer model.Close()
	check(os.RemoveAll(r.data()))
	s := &store{process: r.pawl(), rig: r, runs: runs, took: timings{}}
	s.useModel(model.URL, 32)
	s.fill()
	s.read()
	s.command()
	s.once("erase a person", func() { s.call("DELETE", "/v1/people/person-7", nil) })
	report("%d runs: peak memory %.0f MB, and %.0f MB on disk", runs, s.memory("VmHWM"), size(r.data()))
	s.stop()
	s.once("restart", func() { s.process = r.pawl() })
	s.stop()
	check(os.RemoveAll(filepath.Join(r.data(), "read-models")))
	s.once("rebuild the read models", func() { s.process = r.pawl() })
	s.stop()
	return s.took
}

func (s *store) once(name string, work func()) { s.took[name] = 1000 * timed(work) }

func (s *store) often(name string, work func()) {
	s.took[name] = 1000 * medians(func() float64 { return timed(work) })[0]
}

const big = "/v1/playbooks/big"

func (s *store) fill() {
	var requests [][]byte
	s.once("push the playbooks", func() {
		for n := range s.runs / 1000 {
			name := fmt.Sprintf("book-%d", n)
			s.call("PUT", "/v1/playbooks/"+name+"/file", []byte("---\npublic: true\n---\n"+prose(4096)))
			requests = append(requests, batchOf(name, 100*n, known), batchOf("big", 100*n, known))
		}
	})
	s.once("push the versions", func() {
		for n := range s.runs / 1000 {
			s.call("PUT", big+"/file", fmt.Appendf(nil, "---\nsamples: few\n---\n%s\nEdition %d.\n- About refunds: yes", prose(4096), n))
		}
	})
	s.once("import the cases", func() { s.call("POST", "/v1/datasets/big/cases?grade=equals", cases(s.runs/10)) })
	s.call("POST", "/v1/datasets/few/cases?grade=equals", cases(s.runs/200))
	s.call("POST", "/v1/runs", []byte(`{"id":"first","playbook":"big","input":"a","output":"b"}`))
	s.once("report the runs", func() {
		s.load(8, func(n int) []byte { return map[bool][]byte{true: inTurn(requests)(n)}[100*n < s.runs] })
		s.call("GET", "/v1/runs/first", nil)
	})
	s.once("compare two versions", func() {
		s.comparison = field(s.call("POST", big+"/comparisons", []byte(`{"dataset": "few", "confirmed": true}`)), "id")
		s.call("GET", big+"/comparisons/"+s.comparison+"?wait=60", nil)
	})
	time.Sleep(2 * time.Second) // for the checkpoints that follow such writes
}

// read times every route that finds something to read, the console's pages, and the MCP tools.
func (s *store) read() {
	aim := strings.NewReplacer("comparisons/{id}", "comparisons/"+s.comparison, "runs/{id}", "runs/first", "{name}", "big", "{version}", "2", "{number}", "1")
	for _, spec := range handlers.Catalogue {
		path, reads := strings.CutPrefix(aim.Replace(spec.Route), "GET ")
		if !reads || spec.Needs == "installation:admin" || strings.HasPrefix(path, "/v1/audit/") { // the commands time those
			continue
		}
		if _, err := s.try(http.MethodGet, path, nil); err == nil {
			s.often(spec.Route, func() { s.call("GET", path, nil) })
		}
	}
	s.often("GET /v1/playbooks/{name}?as_of=", func() { s.call("GET", fmt.Sprint(big, "?as_of=", time.Now().UTC().Format(time.RFC3339)), nil) })
	s.call("GET", field(s.call("POST", "/v1/sign-in-links", nil), "path"), nil)
	pages := []string{"/", "/?q=book-9", "/datasets", "/datasets/big", "/audit", "/audit?playbook=big", "/settings?tab=budgets", "/inbox"}
	for _, tab := range []string{"", "/build", "/test", "/evals", "/gaps", "/runs", "/history", "/versions/2", "/improve", "/comparisons/{id}"} {
		pages = append(pages, "/playbooks/big"+tab)
	}
	for _, page := range pages {
		s.often("page "+page, func() { s.call("GET", aim.Replace(page), nil) })
	}
	for _, call := range []string{`"name": "list", "arguments": {"type": "playbook"}`, `"name": "get", "arguments": {"type": "playbook", "name": "big"}`} {
		s.often("MCP "+call, func() {
			if answer := s.call("POST", "/mcp", []byte(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {`+call+`}}`)); !strings.Contains(string(answer), `"big`) {
				panic(string(answer))
			}
		})
	}
}

func (s *store) command() {
	run := func(line string) func() {
		return func() {
			command := exec.Command(s.rig.binary, strings.Fields(line)...)
			command.Dir, command.Env, command.Stdout = s.rig.dir, []string{"HOME=" + s.rig.dir, "PAWL_URL=" + s.address, "PAWL_KEY=" + key}, nil
			if err := command.Run(); err != nil {
				panic(fmt.Sprint(line, ": ", err))
			}
		}
	}
	for _, line := range []string{"status", "status big", "history big", "pull big", "diff big 1 2", "spend", "dataset list", "suggestions list big", "audit why big"} {
		s.often("pawl "+line, run(line))
	}
	for _, line := range []string{"events", "dataset export big", "audit verify", "audit export", "backup backup"} {
		s.once("pawl "+line, run(line))
	}
	check(os.Remove(filepath.Join(s.rig.dir, "backup")))
}

// size is the MB under a folder.
func size(dir string) (total float64) {
	check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if info, gone := entry.Info(); gone == nil {
			total += float64(info.Size()) / (1 << 20)
		}
		return err
	}))
	return total
}
