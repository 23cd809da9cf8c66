package browser

import (
	"fmt"
	"testing"

	"pawl/test/harness"
)

func TestAMissingDocumentIsDraftedCheckedAndAdded(t *testing.T) {
	p, cases := harness.Start(t), "input,expected\n"
	for gate := range 12 {
		cases += fmt.Sprintf("Any parking at gate %d?,behind the shop\n", gate)
	}
	p.Do("POST /v1/datasets/gates/cases?grade=contains", cases).OK()
	p.Do("POST /v1/knowledge/help/documents", object{"documents": []object{{"name": "bikes.md", "text": "Bicycle parking is by the door."}}}).OK()
	p.Do("PUT "+support+"/file", "---\nknowledge: [help]\n---\nYou answer questions.\n").OK()
	p.Do("POST /v1/runs", object{"playbook": "support", "input": "Is there parking?", "output": "No idea.", "rating": "down"}).OK()
	id := p.Do("POST "+support+"/improvements", object{"dataset": "gates", "budget_usd": 3}).OK().Text("id")

	b := open(t, p, p.Caller)
	b.visit("/playbooks/support/improve/" + id)
	b.press("Draft it")
	b.sees("drafts a passage for help")
	b.press("Draft it", "Review and add", "Add to help")
	b.sees("still has 1 blank", "Bicycle parking is by the door.")
	b.fill("The text", "# Parking\n\n- About parking: behind the shop")
	b.press("Save")
	b.sees("ready to be reviewed")
	b.press("Back", "Write changes", "Check the changes", "Check the draft…", "Let search find it")
	b.sees("tests the draft by retrieval on 6 held-out questions")
	b.press("Check it")
	b.sees("parking: through search", "No difference was confirmed")

	b.visit("/playbooks/support/gaps")
	b.press("parking")
	b.press("Review and add", "Add to help")
	b.sees("Covered")
	b.visit("/playbooks/support/improve/" + id + "?step=accept")
	b.sees("The draft was added to help as about-parking.md")
}
