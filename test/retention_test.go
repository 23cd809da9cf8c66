package test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/audit"
	"pawl/test/harness"
)

func bytesUnder(t *testing.T, p *harness.Pawl, folder string) (size int64) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(filepath.Join(p.Config.Data, folder)), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return err
	}))
	return size
}

func pass(p *harness.Pawl, by time.Duration) {
	p.Jump(by)
	p.Settle()
}

func TestRetentionRemovesOldTextAndKeepsEverythingElse(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	f.Do("PUT /v1/retention", object{"days": -1}).Refused(422, "invalid_field")
	f.Do("PUT /v1/retention", object{"days": 3}).OK()
	rival := f.NewWorkspace("rival")
	push(rival, "Sell hats.")
	rival.Do("POST /v1/runs", aRun(object{"id": "hat"})).OK()
	f.Do("PUT /v1/runs/late/rating", object{"rating": "down", "comment": "Old comment"}).OK()
	f.Do("POST /v1/runs", aRun(object{"id": "old", "rating": "up", "cost_usd": 0.25})).OK()
	f.Do("PUT /v1/runs/old/rating", object{"rating": "down", "comment": "Old too"}).OK()
	pass(f.Pawl, time.Hour)
	pass(f.Pawl, 2*day)
	f.Do("POST /v1/runs", aRun(object{"id": "late"})).OK()
	pass(f.Pawl, time.Hour)

	compared := support + "/comparisons/" + f.comparison
	f.Get("/v1/runs/old").Has(object{"comment": "Old too"})
	f.Get(compared+"/cases").Says("items.0.candidate.0.text", topics[0][1])
	kept := func() map[string]string {
		answers := map[string]string{}
		for _, path := range []string{support, support + "/win-rate", compared, "/v1/budget", "/v1/datasets/faq/cases"} {
			answers[path] = f.Get(path).Body
		}
		return answers
	}
	before, noted := kept(), verify(f.Caller).Digest

	pass(f.Pawl, day)
	f.Get("/v1/runs/old").Has(object{"erased": true, "input": nil, "rating": "down", "cost_usd": 0.25})
	rival.Get("/v1/runs/hat").Has(object{"erased": true})
	if late := f.Get("/v1/runs/late").Has(object{"output": "On its way.", "rating": "down"}); late.Text("comment") != "" {
		t.Errorf("an old comment on a newer run is still there: %s", late.Body)
	}
	if cases := f.Get(compared + "/cases"); cases.Text("items.0.candidate.0.text") != "" {
		t.Errorf("a test's answer is still there: %s", cases.Body)
	}
	sameAnswers(t, before, kept())
	finds(t, verify(rival), "")
	lines := exportOf(t, f.Caller)
	finds(t, lines.verify(t, noted), "")
	for i, line := range lines {
		if line.Kind == audit.Pack && line.Cut {
			lines[i].Data = bytes.Replace(line.Data, []byte(`"down"`), []byte(`"up"`), 1)
		}
	}
	finds(t, lines.verify(t, ""), "changed")

	// Once with some runs cut, and once with all.
	for range 2 {
		before = f.readAll()
		forgetReadModels(t, f.Pawl)
		f.Restart()
		sameAnswers(t, before, f.readAll())
		restore(t, f.Pawl, f.Get("/v1/backup").Body)
		sameAnswers(t, before, f.readAll())
		pass(f.Pawl, 2*day)
	}
	f.Get("/v1/runs/late").Has(object{"erased": true})
}

func TestRetentionFreesTheDisk(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	p.Do("PUT /v1/retention", object{"days": 1}).OK()
	for range 8 {
		rate(p.Caller, 100, 100, object{"input": strings.Repeat("word ", 600)})
	}
	pass(p, time.Hour)
	sizes := func() [2]int64 {
		wins(p, 800, 1600)
		p.Get(support + "/runs")
		p.Stop()
		defer p.Restart()
		return [2]int64{bytesUnder(t, p, "events"), bytesUnder(t, p, "read-models")}
	}
	before := sizes()
	pass(p, day)
	after := sizes()
	if t.Logf("the log and the read models went from %d bytes to %d", before, after); after[0] > before[0]/4 || after[1] > before[1]/4 {
		t.Error("that is not under a quarter")
	}
}
