package test

import (
	"fmt"
	"strings"
	"testing"

	"pawl/test/harness"
)

const houseSupport = "/v1/house/playbooks/support"

func pushHouse(p *harness.Pawl, file string) harness.Response {
	return p.Do("PUT "+houseSupport+"/file", file).OK()
}

// addition is the file of a workspace's addition.
func addition(instructions string, settings ...string) string {
	return "---\n" + strings.Join(append(settings, "extends_house: true"), "\n") + "\n---\n" + instructions
}

func TestEveryWorkspaceRunsTheHouseTextWithItsOwnAddition(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	north := p.NewWorkspace("north")
	pushHouse(p, "---\ndescription: Help\ntemperature: 0.2\nvars: {shop: Acme, tone: warm}\n---\nBe kind.\n")
	south := p.NewWorkspace("south")
	bare := object{"version": 1, "house_version": 1, "instructions": "Be kind.\n", "temperature": 0.2, "vars.shop": "Acme"}
	p.Unchanged(func() {
		north.Get(support + "/live").Has(bare)
		south.Get("/v1/playbooks").Has(object{"items.0.name": "support", "items.0.extends_house": true, "items.0.description": "Help"})
		north.Get(support).Has(object{"original.origin": "house"})
	})

	before := p.Position()
	push(north, addition("Mention the fjords.\n", "vars: {shop: North}")).Has(object{"version": 2})
	p.Restart()
	added := north.Get(support + "/live").Has(object{"version": 2, "house_version": 1, "instructions": "Be kind.\n\nMention the fjords.\n", "vars": object{"shop": "North", "tone": "warm"}})
	north.Get(fmt.Sprint(support, "/live?as_of=", before)).Has(bare)
	north.Get("/v1/playbooks").Has(object{"items.#": 1, "items.0.version": 2})
	south.Get(support + "/live").Has(bare)
	for _, seen := range []harness.Response{p.Get(houseSupport + "/file"), p.Get(support + "/live"), events(p.Caller, "playbook"), events(south, "playbook")} {
		if strings.Contains(seen.Body, "fjords") {
			t.Errorf("the addition has left its workspace: %s", seen.Body)
		}
	}

	holding := north.With("If-None-Match", added.Header.Get("ETag"))
	pushHouse(p, "Be brief.\n")
	holding.Get(support + "/live").Has(object{"version": 2, "house_version": 2, "instructions": "Be brief.\n\nMention the fjords.\n"})
	south.Get(support + "/live").Has(object{"version": 1, "house_version": 2, "instructions": "Be brief.\n"})
	p.Do("POST "+houseSupport+"/rollback", nil).OK()
	if again := holding.Do("GET "+support+"/live", nil); again.Status != 304 {
		t.Errorf("after the house's rollback, the first copy gives %d: %s", again.Status, again.Body)
	}
	north.Do("POST "+support+"/rollback", nil).OK()
	north.Get(support + "/live").Has(bare)
	p.Get("/v1/house/playbooks").Has(object{"items.#": 1, "items.0.version": 1})
}

func TestADraftMakesTheEmptyAdditionReal(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	pushHouse(p, "Be kind.")
	edit := object{"revision": p.Get(support + "/draft").At("revision"), "content": object{"extends_house": true, "instructions": "Smile."}}
	p.Unchanged(func() { p.Do("PUT "+support+"/draft?dry_run=true", edit).OK() })
	p.Do("PUT "+support+"/draft", edit).OK()
	p.Get(support + "/live").Has(object{"version": 1, "instructions": "Be kind."})
	p.Do("POST "+support+"/publish", nil).Has(object{"version": 2, "live": 2})
	p.Get("/v1/events?playbook=support&type=playbook.version_published").Has(object{"items.#": 2, "items.0.actor": "pawl", "items.1.actor": "admin"})
}

func TestRunsRecordTheHouseVersion(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	pushHouse(p, "One")
	pushHouse(p, "Two")
	p.Do("PUT /v1/playbooks/billing/file", "Own").OK()
	p.Do("POST /v1/runs", []object{aRun(object{"id": "new"}), aRun(object{"id": "old", "house_version": 1})}).OK()
	p.Do("POST "+support+"/runs?version=1", "id,input,output,house_version\nfiled,Hi,Hello,1\n").OK()
	for id, want := range map[string]int{"new": 2, "old": 1, "filed": 1} {
		p.Get("/v1/runs/" + id).Has(object{"version": 1, "house_version": want})
	}
	p.Do("POST /v1/runs", aRun(object{"house_version": 3})).Refused(404, "version_not_found").Has(object{"field": "house_version"})
	p.Do("POST /v1/runs", aRun(object{"playbook": "billing", "house_version": 1})).Refused(422, "invalid_field")
}

func TestAHouseNameThatClashes(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	early, late := p.NewWorkspace("early"), p.NewWorkspace("late")
	push(early, "Our own.")
	early.Do("PUT "+support+"/file", addition("More.")).Refused(404, "house_playbook_not_found")

	pushHouse(p, "Be kind.").Says("warnings.0", "under this name: early")
	push(early, "Still our own.")
	early.Get(support + "/live").Has(object{"instructions": "Still our own."})
	push(early, addition("More."))
	early.Get(support + "/live").Has(object{"instructions": "Be kind.\n\nMore."})

	p.Unchanged(func() {
		late.Do("PUT "+support+"/file", "Our own.").Refused(409, "house_playbook")
		late.Do("PUT "+support+"/file", addition("More.", "model: dearer")).Refused(422, "house_decides")
		p.Do("PUT "+houseSupport+"/file", "---\nnever_say: [free]\n---\nHi").Refused(422, "house_settings")
		p.Do("PUT "+houseSupport+"/file", "---\nskills: [refunds]\n---\nHi").Refused(422, "house_binds")
		p.Do("PUT "+houseSupport+"/file", addition("Hi")).Refused(422, "invalid_field")
	})
}

func TestAnAdditionIsTestedOnOneHouseVersion(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	p.Do("POST /v1/datasets/faq/cases?grade=contains", samples(topics, "train")).OK()
	pushHouse(p, "You answer for a shop.\n"+guidance(topics[:1]))
	push(p.Caller, addition(guidance(topics[1:])))
	compare := func() harness.Response {
		return p.Do("POST "+support+"/comparisons", object{"dataset": "faq", "confirmed": true}).OK()
	}

	p.Model.HoldAfter(1)
	id := compare().Text("id")
	p.Model.AwaitCalls(1)
	p.Do("POST "+support+"/comparisons/"+id+"/cancel", nil).OK()
	pushHouse(p, "You answer for a bank.\n")
	p.Model.Release()
	p.Settle()
	p.Do("POST "+support+"/comparisons/"+id+"/resume", nil).OK()
	p.Settle()
	events(p.Caller, "evaluation.started").Has(object{"items.0.data.house_version": 1})
	for _, prompt := range p.Model.Prompts("") {
		if !strings.HasPrefix(prompt.System, "You answer for a shop.") {
			t.Fatalf("an answer was asked for under %q", prompt.System)
		}
	}
	if reused := compare().Number("reused"); reused != 0 {
		t.Errorf("%v answers to the earlier house text were reused", reused)
	}
}

func TestAutopilotImprovesOnlyTheAddition(t *testing.T) {
	t.Parallel()
	const house = "You answer for a shop.\n"
	p := harness.Start(t)
	p.Do("POST /v1/datasets/faq/cases?grade=contains", samples(topics, "train")).OK()
	pushHouse(p, house)
	push(p.Caller, addition("", "autopilot: true", "samples: faq")).Has(object{"changed": false, "settings_changed": true})

	check(p) // the simulated writer's first try only changes the tone
	check(p)
	p.Get(support+"/live").Has(object{"version": 3, "house_version": 1}).Says("instructions", house).Says("instructions", "same card")
	if learned := p.Get(support + "/versions/3").Text("content.instructions"); strings.Contains(learned, house) {
		t.Errorf("the addition repeats the house text: %s", learned)
	}
	if brief := p.Model.Prompts(harness.Writer)[0].User; !strings.Contains(brief, "<house_instructions>\n"+house) {
		t.Errorf("the writer was not shown the house text: %s", brief)
	}
	p.Get(houseSupport).Has(object{"version": 1, "versions.#": 0})
}
