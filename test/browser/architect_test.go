package browser

import "testing"

func TestTheArchitectDraftsAPlaybookAndExplainsASession(t *testing.T) {
	p := shop(t)
	b := open(t, p, p.Caller)
	b.press("New playbook", "describe it to the Architect")
	b.sees("A reply costs about $")
	b.fill("Your message", "Draft a playbook called returns that explains "+markup)
	b.press("Send")
	b.sees("Create the playbook returns", "You are an assistant that explains "+markup)
	b.lacks("#planted")
	b.press("Decline")
	b.sees("Declined")
	p.Do("GET /v1/playbooks/returns", nil).Refused(404, "playbook_not_found")

	b.fill("Your message", "Draft a playbook called returns that explains refunds.")
	b.press("Send", "Approve")
	b.sees("The draft is saved")
	p.Get("/v1/playbooks/returns/draft").Says("content.instructions", "explains refunds")

	id := p.Do("POST "+support+"/improvements", object{"dataset": "support", "budget_usd": 3}).OK().Text("id")
	b.fill("Your message", "How is the session going?")
	b.press("Send", "/playbooks/support/improve/"+id)
	b.sees("spent of $3.00")
	b.visit("/audit")
	b.sees("via the Architect")
}
