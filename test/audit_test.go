package test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/audit"
	"pawl/cmd/pawl/app"
	"pawl/domain/trail"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/handlers/cli"
	"pawl/test/harness"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withCheckpoints(p *harness.Pawl) { p.Config.Checkpoints = true }

func verify(c harness.Caller) audit.Report {
	return harness.Call(c, handlers.VerifyHistory, handlers.Witnesses{})
}

// finds fails the test unless the first finding has a code, or with none given unless there is no finding.
func finds(t *testing.T, report audit.Report, code string) {
	t.Helper()
	if report.Intact != (code == "") || code != "" && report.Findings[0].Code != code {
		t.Errorf("want the finding %q, got %+v", code, report.Findings)
	}
}

// eventful has a promotion, an automatic rollback, an erasure and a checkpoint behind it.
func eventful(t *testing.T) *harness.Pawl {
	t.Helper()
	p := shop(t, piloted(thin), withCheckpoints)
	rate(p.Caller, 40, 60, nil)
	promote(p)
	p.Jump(time.Minute)
	rate(p.Caller, 0, 30, nil)
	awaitEvent(p, "playbook.version_rolled_back")
	p.Do("POST /v1/runs", []object{aRun(object{"person": "ada"}), aRun(object{"person": "bob"})}).OK()
	p.Do("DELETE /v1/people/ada", nil).OK()
	p.Jump(time.Hour)
	p.Settle()
	return p
}

func TestWhyAVersionWasLive(t *testing.T) {
	t.Parallel()
	p := eventful(t)
	live := events(p.Caller, "playbook.version_went_live")
	at := func(i string) harness.Response { return p.Get(support + "/why?as_of=" + live.Text("items."+i+".time")) }
	at("0").Has(object{"version.version": 1, "how": "published", "by.name": "admin", "position": live.At("items.0.position")})
	at("1").Has(object{"version.version": 2, "version.state": "live", "how": "promoted", "by.name": "pawl", "version.comparison.verdict": "better"})
	p.Get(support + "/why").Has(object{"version.version": 1, "how": "restored", "rollback.version": 2, "rollback.evidence.outcomes.wins": 0})
	p.Do("GET "+support+"/why?as_of=2020-01-01T00:00:00Z", nil).Refused(404, "playbook_not_found")
}

type export []audit.Line

func exportOf(t *testing.T, c harness.Caller) (lines export) {
	t.Helper()
	must(t, audit.FromFile(strings.NewReader(c.Get("/v1/audit/export").Body))(func(line audit.Line) error {
		lines = append(lines, line)
		return nil
	}))
	return lines
}

func (e export) verify(t *testing.T, noted trail.Digest) audit.Report {
	t.Helper()
	var file bytes.Buffer
	for _, line := range e {
		must(t, json.NewEncoder(&file).Encode(line))
	}
	report, err := audit.Verify(audit.FromFile(&file), audit.Witnesses{Digest: noted})
	must(t, err)
	return report
}

func (e export) index(eventType string) int {
	return slices.IndexFunc(e, func(l audit.Line) bool { return l.Type == eventType })
}

// edit replaces text in the first event of a type.
func (e export) edit(eventType, old, next string) export {
	line := &e[e.index(eventType)]
	line.Event = bytes.Replace(line.Event, []byte(old), []byte(next), 1)
	return e
}

func (e export) without(unwanted func(audit.Line) bool) export { return slices.DeleteFunc(e, unwanted) }

// rehashed makes every hash and the last line agree with what is there, as someone who rewrote history would.
func (e export) rehashed() export {
	ends, tips := map[string]eventstore.Link{}, map[audit.Kind]trail.Tip{}
	for i := range e {
		if l := &e[i]; l.Subject != "" {
			ends[l.Subject] = ends[l.Subject].Next(slices.Concat(l.Event, l.Data))
			l.Number, l.Hash = ends[l.Subject].Number, ends[l.Subject].Hash
			tips[l.Kind] = tips[l.Kind].Next(l.Position, l.Subject, l.Hash)
		}
	}
	e[len(e)-1].Digest = trail.DigestOf(tips[audit.Event], tips[audit.Pack])
	return e
}

func TestAnExportVerifiesOfflineUnlessItWasAltered(t *testing.T) {
	t.Parallel()
	p := eventful(t)
	push(p.Caller, piloted(thin+"Be brief.\n"))
	whole, online := exportOf(t, p.Caller), verify(p.Caller)
	if finds(t, online, ""); online.Promotions != 1 || online.Rollbacks != 1 || online.Checkpoints != 2 || whole.verify(t, "").Digest != online.Digest {
		t.Errorf("online: %+v; offline: %+v", online, whole.verify(t, ""))
	}
	checkpoints := events(p.Caller, "trail.checkpoint_taken")
	finds(t, whole.verify(t, trail.Digest(checkpoints.Text("items.1.data.digest"))), "")
	lastCheckpoint := uint64(checkpoints.Number("items.1.position"))
	cutOff := func(e export) export {
		return e.without(func(l audit.Line) bool { return l.Kind == audit.Event && l.Position > lastCheckpoint }).rehashed()
	}
	finds(t, cutOff(slices.Clone(whole)).verify(t, ""), "") // nothing within a history can show this

	for name, c := range map[string]struct {
		alter func(export) export
		code  string
	}{
		"a changed event": {func(e export) export { return e.edit("playbook.version_published", "You", "Xou") }, "changed"},
		"a changed run": {func(e export) export {
			pack := &e[e.index("runs.packed")]
			pack.Data = bytes.Replace(pack.Data, []byte(`"down"`), []byte(`"up"`), 1)
			return e
		}, "changed"},
		"a removed event": {func(e export) export {
			return e.without(func(l audit.Line) bool { return l.Type == "playbook.candidate_promoted" })
		}, "missing"},
		"a removed stream": {func(e export) export {
			return e.without(func(l audit.Line) bool { return strings.Contains(l.Subject, ".dataset.") }).rehashed()
		}, "checkpoint"},
		"events of two streams swapped": {func(e export) export {
			i, j := e.index("access.key_issued"), e.index("trail.round_ended")
			e[i], e[j] = e[j], e[i]
			return e
		}, "reordered"},
		"a file cut short": {func(e export) export { return e[:len(e)-2] }, "cut_off"},
		"a cut-off tail":   {cutOff, "cut_off"},
		"text dropped with no cut": {func(e export) export {
			e[e.index("runs.packed")].Cut = true
			return e
		}, "changed"},
		"a promotion on other figures": {func(e export) export {
			return e.edit("playbook.candidate_promoted", `"wins":`, `"wins":1`).rehashed()
		}, "unfounded"},
		"a promotion that its rule forbade": {func(e export) export {
			return e.edit("evaluation.started", `"significance":0.05`, `"significance":1e-30`).rehashed()
		}, "unfounded"},
		"a rollback on good outcomes": {func(e export) export {
			return e.edit("playbook.version_rolled_back", `"outcomes":{"wins":0`, `"outcomes":{"wins":9`).rehashed()
		}, "unfounded"},
		"an event about no version": {func(e export) export {
			return e.edit("playbook.version_went_live", `"version":1`, `"version":99`).rehashed()
		}, "unfounded"},
	} {
		t.Run(name, func(t *testing.T) { finds(t, c.alter(slices.Clone(whole)).verify(t, online.Digest), c.code) })
	}
}

func TestAWorkspaceAuditsOnlyItself(t *testing.T) {
	t.Parallel()
	p := shop(t, thin, withCheckpoints)
	rival := p.NewWorkspace("rival")
	push(rival, "Sell hats.")
	for _, c := range []harness.Caller{p.Caller, rival} {
		c.Do("POST /v1/runs", aRun(nil)).OK()
	}
	for range 2 { // the second round finds nothing new
		p.Jump(time.Hour)
		p.Settle()
	}
	before := verify(rival)
	push(p.Caller, thorough)
	own := exportOf(t, rival)
	if report := own.verify(t, before.Digest); !report.Intact || report.Digest != before.Digest || report.Checkpoints != 1 || report.Packs != 1 {
		t.Errorf("got %+v, and before %+v", report, before)
	}
	for _, line := range own[:len(own)-1] {
		if line.Workspace != "rival" && !strings.HasPrefix(line.Subject, "pawl.rival.") || line.Secret != nil {
			t.Errorf("the export holds %+v", line)
		}
	}
	p.Do("GET /v1/audit/verification?digest=1-2-3", nil).Refused(422, "invalid_field")
}

func TestALostKeyDoesNotPassForErased(t *testing.T) {
	t.Parallel()
	for _, lost := range []string{"person/", "dataset/", "pseudonyms"} {
		t.Run(lost, func(t *testing.T) {
			t.Parallel()
			p := shop(t, thin, withCheckpoints)
			p.Do("POST /v1/runs", aRun(object{"person": "bob"})).OK()
			p.Jump(time.Hour)
			p.Settle()
			lines := exportOf(t, p.Caller)
			name, _, _ := strings.Cut(lines[slices.IndexFunc(lines, func(l audit.Line) bool { return strings.HasPrefix(l.Key, lost) })].Key, "#")
			_, err := p.Server.Service.Store.Keys.Destroy(t.Context(), "default", name)
			must(t, err)
			p.Do("POST /v1/runs", aRun(object{"person": "bob"})).OK() // which may make a new key of the same name
			finds(t, verify(p.Caller), "key_lost")
		})
	}
}

// block is the file that holds a short decision log.
func block(t *testing.T, p *harness.Pawl) (path string, content []byte) {
	t.Helper()
	path = filepath.Join(p.Config.Data, "events/jetstream/$G/streams/PAWL_DECISIONS/msgs/1.blk")
	content, err := os.ReadFile(path)
	must(t, err)
	return path, content
}

func inspect(t *testing.T, p *harness.Pawl, noted trail.Digest) audit.Report {
	t.Helper()
	report, err := app.Inspect(t.Context(), cli.Store{Data: p.Config.Data}, string(noted))
	must(t, err)
	return report
}

func forgetReadModels(t *testing.T, p *harness.Pawl) {
	t.Helper()
	p.Stop()
	must(t, os.RemoveAll(filepath.Join(p.Config.Data, "read-models")))
}

func TestDamageOnDiskIsFoundAndNeverServedPast(t *testing.T) {
	t.Parallel()
	// Each is given where one command's messages begin and end.
	for name, damage := range map[string]func(content []byte, from, to int) []byte{
		"a flipped bit": func(content []byte, from, _ int) []byte {
			content[from+bytes.Index(content[from:], []byte("Second"))] ^= 1
			return content
		},
		"a removed event": slices.Delete[[]byte],
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := shop(t, "First.")
			_, before := block(t, p)
			p.Do("POST /v1/keys", object{"name": "Second", "role": "viewer"}).OK()
			_, after := block(t, p)
			push(p.Caller, "Third.")
			key := p.Key
			p.Stop()
			finds(t, inspect(t, p, ""), "")

			path, content := block(t, p)
			must(t, os.WriteFile(path, damage(content, len(before), len(after)), 0o600))
			finds(t, inspect(t, p, ""), "unreadable")
			forgetReadModels(t, p)
			p.Restart()
			for _, route := range []string{"GET /readyz", "GET " + support + "/live", "GET /v1/audit/verification"} {
				p.As(key).Do(route, nil).Refused(503, "projection_stopped")
			}
		})
	}
}

func TestACutOffTailIsFoundByTheReadModelsOrByADigest(t *testing.T) {
	t.Parallel()
	p := shop(t, "First.")
	path, shorter := block(t, p)
	push(p.Caller, "Second.")
	noted := verify(p.Caller).Digest
	p.Stop()
	must(t, os.WriteFile(path, shorter, 0o600))
	must(t, os.Remove(filepath.Join(filepath.Dir(path), "index.db")))
	finds(t, inspect(t, p, ""), "unreadable")
	forgetReadModels(t, p)
	finds(t, inspect(t, p, ""), "")
	finds(t, inspect(t, p, noted), "cut_off")

	p.Restart()
	push(p.Caller, "Another second.")
	push(p.Caller, "Third.")
	finds(t, harness.Call(p.Caller, handlers.VerifyHistory, handlers.Witnesses{Digest: string(noted)}), "cut_off")
}
