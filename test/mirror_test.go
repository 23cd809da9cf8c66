package test

import (
	"slices"
	"testing"

	"pawl/audit"
	"pawl/cmd/pawl/app"
	"pawl/handlers"
	"pawl/handlers/cli"
	"pawl/test/esdbtest"
	"pawl/test/harness"
)

func TestAHistoryIsHeldToItsMirror(t *testing.T) {
	t.Parallel()
	mirror := esdbtest.Start(t)
	mirror.With(func() { mirror.Down = true })
	p := shop(t, thin, func(p *harness.Pawl) { p.Config.ESDBURL = mirror.URL })
	p.Get("/readyz")
	p.Do("GET /v1/audit/verification?mirror=true", nil).Refused(502, "mirror_unreadable")

	mirror.With(func() { mirror.Down = false })
	count := int(p.Position())
	mirror.Await(func() bool { return len(mirror.Events) == count })
	check := func() audit.Report {
		return harness.Call(p.Caller, handlers.VerifyHistory, handlers.Witnesses{Mirror: true})
	}
	if report := check(); !report.Intact || *report.Mirrored != count {
		t.Errorf("got %+v, want %d events compared", report, count)
	}
	whole := slices.Clone(mirror.Events)
	mirror.With(func() { mirror.Events = whole[:2] })
	finds(t, check(), "") // it is only behind
	mirror.With(func() { mirror.Events = whole[1:] })
	finds(t, check(), "mirror")
	mirror.With(func() { mirror.Events = slices.Repeat(whole, 2) })
	finds(t, check(), "mirror")

	// A history that was cut off is whole in itself, and the mirror knows better.
	mirror.With(func() { mirror.Events = whole })
	backup := p.Get("/v1/backup").Body
	p.Do("POST /v1/keys", object{"name": "later", "role": "viewer"}).OK()
	mirror.Await(func() bool { return len(mirror.Events) > count })
	p.Config.ESDBURL = ""
	restore(t, p, backup)
	p.Stop()
	report, err := app.Inspect(t.Context(), cli.Store{Data: p.Config.Data, ESDBURL: mirror.URL}, "")
	must(t, err)
	finds(t, report, "mirror")
}
