package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"pawl/test/harness"
)

func TestTheDraftKeepsWhatTheBrowserWouldRewrite(t *testing.T) {
	p := shop(t)
	p.Do("PUT "+support+"/draft", `{"revision": 1, "content": {"instructions": "\nOne.\r\nTwo.\r\n", "description": "Two\nlines", "max_steps": 3}}`).OK()
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/build")
	b.fill("Token limit", "50")
	b.press("Publish…")
	b.sees("Save what you have typed first")
	b.press("Save the draft")
	b.sees("The draft is saved")
	p.Get(support + "/draft").Has(object{"content.instructions": "\nOne.\r\nTwo.\r\n", "content.description": "Two\nlines", "content.max_steps": 3, "content.max_tokens": 50})

	// A dialog that was typed in and closed still follows the draft.
	b.press("Publish…")
	b.fill("Why it changed", "Shorter")
	b.press("Cancel")
	b.fill("Instructions", "One.\nThree.\n")
	b.press("Save the draft", "Publish…", "Publish")
	b.sees("v2 is live")
	p.Get(support + "/live").Has(object{"instructions": "One.\r\nThree.\r\n"})
}

func TestSettingsChangeOnlyWhatWasTouched(t *testing.T) {
	p := shop(t)
	p.Do("POST /v1/datasets/other/cases", example(t, "questions.csv")).OK()
	p.Do("PUT "+support+"/settings", object{"samples": "support", "public": true}).OK()
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/build")
	b.fill("Test questions", "other")
	p.Do("PUT "+support+"/settings", object{"samples": "support", "autonomy": 2, "never_say": []string{"guaranteed"}}).OK()
	until[bool](b, "the other change", `return field("It must never say").value === "guaranteed";`)
	b.press("Save the settings")
	b.sees("The settings are saved")
	b.press("List its win rate in public")
	p.Get(support).Has(object{"settings": object{"samples": "other", "autonomy": 2, "never_say": []string{"guaranteed"}}})
	b.press("Save the settings")
	b.lacks("[data-dirty]")
	p.Get(support).Has(object{"settings.samples": "other", "settings.public": true})
}

func TestACaseKeepsItsLinesAndItsNeighboursTyping(t *testing.T) {
	p := harness.Start(t)
	p.Do("POST /v1/datasets/faq/cases", `{"input": "First?", "expected": ["a\nb", "c"], "key_points": ["d\ne"], "tags": ["kept"]}`+"\n"+`{"input": "Second?", "expected": "yes"}`).OK()
	b := open(t, p, p.Caller)
	b.visit("/datasets/faq")
	b.press("Second?")
	b.fill("Question", "Half a thought")
	b.press("First?", "No change may break this case", "Save")
	b.sees("The case is saved")
	p.Get("/v1/datasets/faq/cases").Has(object{"items.1.must_pass": true, "items.1.expected": []string{"a\nb", "c"}, "items.1.key_points": []string{"d\ne"}, "items.1.tags": []string{"kept"}})
	until[bool](b, "the typing", `return field("Question")?.value === "Half a thought";`)
}

func TestASkillIsNotOverwrittenUnseen(t *testing.T) {
	p := harness.Start(t)
	const skill, file = "/v1/skills/refunds", "---\ndescription: Refunds\nlicense: MIT\n---\nAsk for the receipt.\n"
	p.Do("PUT "+skill, file).OK()
	b := open(t, p, p.Caller)
	b.visit("/skills")
	b.press("New skill")
	b.fill("Name", "refunds", "Text", file+"Refuse.")
	b.press("Create")
	b.sees("There is already a skill")

	b.visit("/skills/refunds")
	b.fill("Text", file+"Mine.")
	p.Do("PUT "+skill, file+"Theirs.").OK()
	b.press("Save")
	b.sees("It is now at version 2")
	p.Get(skill).Has(object{"body": file + "Theirs."})
}

func TestAMemberKeepsTheirGrants(t *testing.T) {
	p := harness.Start(t)
	grants := []object{{"resource": "playbook/support", "permissions": []string{"runs:view"}}}
	p.Do("PUT /v1/members/ana", object{"role": "guest", "grants": grants}).OK()
	b := open(t, p, p.Caller)
	b.visit("/settings?tab=members")
	b.press("Add a member")
	b.fill("Name", "ana")
	b.press("Save")
	b.sees("There is already one named ana")
	b.press("Cancel", "Cancel", "Change")
	b.fill("Role", "viewer")
	b.press("Save")
	b.sees("viewer")
	p.Get("/v1/members").Has(object{"items.0.role": "viewer", "items.0.grants": grants})
}

func TestADoubleClickDecidesOneSuggestion(t *testing.T) {
	p := shop(t)
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/evals")
	b.press("Ask for suggestions", "Ask for suggestions")
	b.sees("It cost")
	b.press("Evals", "Accept")
	at := until[[2]float64](b, "the next suggestion", `const box = find("button", "Accept")?.getBoundingClientRect(); return box ? [box.x + 9, box.y + 9] : [0, 0];`)
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	b.press("Dismiss")
	b.sees("Decided")
	p.Get(support + "/suggestions").Has(object{"items.0.status": "accepted", "items.1.status": "dismissed"})
}

func TestTheLimitIsRaisedToTheOneThatIsOffered(t *testing.T) {
	p := shop(t)
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/improve")
	b.press("Start")
	b.sees("that a change to the playbook could fix")
	p.Do("PUT "+sessionOf(p)+"/budget", object{"budget_usd": p.Get(sessionOf(p)).At("cost_usd")}).OK()
	b.press("Raise it")
	b.sees("Pick the changes to test")
}

func TestAMisspeltErasureIsNotCalledDone(t *testing.T) {
	p := shop(t)
	p.Do("POST /v1/runs", object{"playbook": "support", "input": "Hello?", "output": "Hello.", "person": "ana"}).OK()
	b := open(t, p, p.Caller)
	b.visit("/settings?tab=privacy")
	b.fill("The person", "anna")
	b.press("Erase", "Erase")
	b.sees("Nothing was erased")
	b.press("Close")
	b.fill("The person", "ana")
	b.press("Erase", "Erase")
	b.sees("Nothing that they said can be read")
}

func TestEnterInAReasonGradesNothing(t *testing.T) {
	p := shop(t)
	p.Do("PUT "+support+"/file", "Be brief.").OK()
	id := p.Do("POST "+support+"/comparisons", object{"dataset": "support", "confirmed": true}).OK().Text("id")
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/comparisons/" + id)
	until[bool](b, "a case", `const e = document.querySelector("[id^=case-]"); return Boolean(e && (e.open = true));`)
	b.press("Overrule this grade")
	b.do(chromedp.SendKeys(chromedp.CSS("details.more[open] [name=note]"), "It is wrong\r"))
	b.press("Fail")
	b.sees("Graded by admin", "It is wrong")
	p.Get(support + "/comparisons/" + id + "/cases").Has(object{"items.0.incumbent.0.passed": false})
}
