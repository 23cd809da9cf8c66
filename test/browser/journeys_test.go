package browser

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pawl/test/harness"
)

const support = "/v1/playbooks/support"

func example(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../docs/examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// shop is a server with the examples: a playbook that knows nothing, its questions and its ratings.
func shop(t *testing.T) *harness.Pawl {
	t.Helper()
	p := harness.Start(t, func(p *harness.Pawl) { p.Env["PAWL_MODEL_PRICE"] = "1.50,6" })
	p.Do("POST /v1/datasets/support/cases?grade=contains", example(t, "questions.csv")).OK()
	p.Do("PUT "+support+"/file", example(t, "support.md")).OK()
	p.Do("POST "+support+"/runs?version=1", example(t, "ratings.csv")).OK()
	return p
}

func TestFromAnEmptyServerToARollbackWithoutTheCLI(t *testing.T) {
	p := harness.Start(t, func(p *harness.Pawl) { p.Env = map[string]string{"OPENAI_API_KEY": harness.ModelKey} })
	b := open(t, p, p.Caller)
	b.sees("No playbooks yet", "Pawl has no model")
	b.press("Add one", "Add a model")
	b.fill("Model", "simulated", "Endpoint", p.Model.URL, "Dollars per million", "0.15", "And out", "0.60")
	b.press("Add")
	b.sees("simulated at")

	b.press("Playbooks", "New playbook")
	b.fill("Name", "support", "Instructions", example(t, "support.md"))
	b.press("Create", "Publish…", "Publish")
	b.sees("v1 is live")
	b.press("Test")
	b.fill("Your message", "Hello?")
	b.press("Send")
	until[bool](b, "an answer", `return Boolean(document.querySelector(".bubble.assistant"));`)

	b.press("Runs", "Import past runs")
	b.attach("ratings.csv", example(t, "ratings.csv"))
	b.press("Import")
	b.sees("Read 6 runs")
	b.press("Import")
	b.sees("Any news on my delivery?")

	b.press("Datasets", "Upload")
	b.fill("Name", "faq")
	b.attach("questions.csv", "Our questions\n\n"+strings.ReplaceAll(example(t, "questions.csv"), ",", ";"))
	b.press("Import")
	b.sees("Read 16 rows", "three working days")
	b.press("Import")
	b.sees("8 held out")

	b.visit("/playbooks/support")
	b.press("Improve", "Start", "Write changes", "Check the changes", "Review and accept", "Publish version 2")
	b.sees("Published as version 2")
	p.Get(support + "/live").Has(object{"version": 2})

	b.press("support", "Roll back…")
	b.fill("Why", "The prices change next week")
	b.press("Roll back")
	b.sees("v1 is live")
	b.press("Audit", "Verify the history")
	b.sees("The history is intact")
	b.fill("Playbook", "support")
	b.press("Show")
	b.sees("Version 1 was live", "The prices change next week")
}

func TestTheWholeWizard(t *testing.T) {
	p := shop(t)
	needed := p.Do("POST "+support+"/improvements/estimate", object{"dataset": "support"}).OK().At("estimate_usd")
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/improve")
	b.fill("Spend at most", fmt.Sprint(needed))
	b.press("Start")
	b.sees("that a change to the playbook could fix", "parking")
	b.press("Test questions")
	b.sees("Held out", "Training")

	// The first attempt is spoilt by hand, at a limit that has to be raised.
	b.press("Understand")
	p.Do("PUT "+sessionOf(p)+"/budget", object{"budget_usd": p.Get(sessionOf(p)).At("cost_usd")}).OK()
	b.sees("of the limit is left")
	b.fill("Raise the limit", "4")
	b.press("Raise it")
	b.sees("spent of $4.00", "Pick the changes to test")
	for range int(p.Get(sessionOf(p)).Number("rounds.0.chosen")) - 1 {
		until[bool](b, "a change to leave out", `const e = idle && document.querySelectorAll("[name='hunk_ids[]']:checked")[1]; e && e.click(); return Boolean(e);`)
	}
	b.press("Reword")
	b.fill("Wording", strings.Repeat("Be very polite. ", 80)+"Smile.")
	until[bool](b, "the diff to be redrawn", `return [...top.querySelectorAll("ins")].some((e) => e.textContent.includes("Smile"));`)
	b.press("Test this wording")
	b.sees("Reworded", "The price has changed")

	p.Model.HoldAfter(2)
	b.press("Check the changes")
	b.sees("with and without the changes", "Asking and grading")
	p.Model.Release()
	b.sees("No difference", "The session stopped")

	b.press("Try again…")
	b.fill("What should it do differently?", "Give the facts.")
	b.press("Write new changes", "Check the changes")
	b.sees("Attempt 1", "Attempt 2", "Chosen")
	if briefs := p.Model.Prompts(harness.Assistant); !strings.Contains(briefs[len(briefs)-1].User, "Give the facts.") {
		t.Error("the note did not reach the writer")
	}
	b.press("Review and accept", "Keep as a draft")
	b.sees("Kept in the draft by admin")
	p.Get(support + "/live").Has(object{"version": 1})

	for _, step := range []string{"Understand", "Changes", "Check", "Result"} {
		b.press(step)
		b.sees("This session is read-only")
		b.lacks(`[data-op*="/improvements/"]:is(button, form:has(button)), input[type=checkbox]:enabled`)
	}
}

func sessionOf(p *harness.Pawl) string {
	return support + "/improvements/" + p.Get(support+"/improvements").Text("items.0.id")
}

func TestSuggestionsAreDecidedAndAComparisonReviewed(t *testing.T) {
	p := shop(t)
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/evals")
	b.press("Ask for suggestions", "Ask for suggestions", "Check on held-out questions…", "Check", "Check")
	b.sees("Could it be luck?")
	until[bool](b, "a case", `const e = document.querySelector("[id^=case-]"); return Boolean(e && (e.open = true));`)
	b.press("Send to review")
	b.sees("In review")
	b.press("Overrule this grade", "Pass")
	b.sees("The verdict is now")
	p.Get(support + "/comparisons").Has(object{"items.0.overruled": 1})
	p.Get(support + "/review").Has(object{"items": []any{}})

	b.press("Evals", "Accept", "Dismiss", "Decided", "Undo")
	b.sees("Dismissed")
	p.Get(support + "/suggestions").Has(object{"items.0.status": "waiting", "items.1.status": "dismissed"})
}

func TestAnOpenPageFollowsChangesAndKeepsWhatIsTyped(t *testing.T) {
	p := shop(t)
	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/build")
	b.fill("Instructions", "Half a thought")
	until[bool](b, "a mark", "return (window.unreloaded = true);")
	p.Do("PUT "+support+"/file", "Be brief.").OK()
	b.sees("v2 is live")
	until[bool](b, "the same page", `return window.unreloaded && field("Instructions").value === "Half a thought";`)

	b.press("Save the draft") // over someone else's change
	until[bool](b, "a refusal", `return Boolean(document.querySelector(".toast.bad"));`)
	p.Get(support + "/draft").Has(object{"content.instructions": "Be brief."})
}
