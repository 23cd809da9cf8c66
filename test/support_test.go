// Package test runs the whole program, as its users would.
package test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pawl/test/harness"
)

type object = harness.Object

const (
	day     = harness.Day
	support = "/v1/playbooks/support"
)

// topics is what a shop's customers ask about, and the one fact that answers each.
// With one fact, the simulated model has nothing to forget, so verdicts are certain.
var topics = [][2]string{
	{"returns", "within a month"}, {"refunds", "to the same card"}, {"delivery", "free for members"},
	{"vouchers", "at checkout"}, {"warranty", "keep your receipt"}, {"password", "use the reset link"},
	{"exchanges", "only if unworn"}, {"invoices", "sent by email"}, {"repairs", "zips and seams"},
}

// thin answers no sample, and thorough all of them.
const thin = "You answer questions for {{shop}}.\n"

var thorough = thin + guidance(topics)

func guidance(topics [][2]string) string {
	var lines strings.Builder
	for _, topic := range topics {
		fmt.Fprintf(&lines, "- About %s: %s\n", topic[0], topic[1])
	}
	return lines.String()
}

func samples(topics [][2]string, split string) string {
	var lines strings.Builder
	for _, topic := range topics {
		fmt.Fprintf(&lines, `{"input": "How do %s work?", "expected": %q, "split": %q}`+"\n", topic[0], topic[1], split)
	}
	return lines.String()
}

// piloted is a playbook file with autopilot on.
func piloted(instructions string, settings ...string) string {
	header := append([]string{"autopilot: true", "samples: faq", "never_say: [guaranteed]", "vars: {shop: Acme}"}, settings...)
	return "---\n" + strings.Join(header, "\n") + "\n---\n" + instructions
}

// shop starts a server with nine samples, and a file pushed as the playbook support.
func shop(t *testing.T, file string, options ...func(*harness.Pawl)) *harness.Pawl {
	t.Helper()
	p := harness.Start(t, options...)
	p.Do("POST /v1/datasets/faq/cases?grade=contains", samples(topics, "train")).OK()
	push(p.Caller, file)
	return p
}

func push(c harness.Caller, file string) harness.Response {
	return c.Do("PUT "+support+"/file", file).OK()
}

func submit(c harness.Caller, instructions string) harness.Response {
	return c.Do("POST "+support+"/candidates", object{"instructions": instructions, "rationale": "Covers more.", "confirmed": true})
}

// promote has the thorough text win its shadow test.
func promote(p *harness.Pawl) {
	version := submit(p.Caller, thorough).OK().At("version")
	p.Settle()
	p.Get(support + "/live").Has(object{"version": version})
}

// check runs a check, and all that follows from it.
func check(p *harness.Pawl) harness.Response {
	finding := p.Do("POST "+support+"/check?wait=60", nil).OK()
	p.Settle()
	return finding
}

// aRun is a run of support, with some fields added or replaced.
func aRun(fields object) object {
	run := object{"playbook": "support", "input": "Where is my parcel?", "output": "On its way."}
	maps.Copy(run, fields)
	return run
}

// corrected is a run that was rated down, with a comment that the simulated assistant can learn from.
func corrected(topic, fact string, fields object) object {
	run := aRun(object{"input": "Tell me of " + topic + ".", "output": "No idea.", "rating": "down", "comment": "You should have said: " + fact})
	maps.Copy(run, fields)
	return run
}

// rate reports runs that were rated up and down, evenly mixed.
func rate(c harness.Caller, up, down int, fields object) {
	runs, total := []object{}, up+down
	for i := range total {
		run := aRun(fields)
		if run["rating"] = "down"; (i+1)*up/total > i*up/total {
			run["rating"] = "up"
		}
		runs = append(runs, run)
	}
	c.Do("POST /v1/runs", runs).OK()
}

func events(c harness.Caller, types string) harness.Response {
	return c.Get("/v1/events?limit=1000&type=" + types)
}

// awaitEvent returns the events of a type, once there is one.
func awaitEvent(p *harness.Pawl, eventType string) harness.Response {
	p.Await(eventType, func() bool { return events(p.Caller, eventType).Number("items.#") > 0 })
	return events(p.Caller, eventType)
}
