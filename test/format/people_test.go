package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"pawl/test/harness"
)

// This part of the story is told over HTTP, where its many small bodies are shorter to write.

type object = harness.Object

const (
	tutor    = "/v1/playbooks/tutor"
	porter   = "/v1/playbooks/porter"
	help     = "/v1/knowledge/help"
	filledIn = "# Parking\n\n- About parking: behind the shop\n"
)

var confirmed = object{"confirmed": true}

// send makes a request, and waits for the work that follows from it. A string is sent as it is.
func (a admin) send(route string, body any) harness.Response {
	a.t.Helper()
	text, err := json.Marshal(body)
	must(a.t, err)
	if raw, ok := body.(string); ok {
		text = []byte(raw)
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.url+path, bytes.NewReader(text))
	must(a.t, err)
	request.Header.Set("Authorization", "Bearer "+adminKey)
	response, err := http.DefaultClient.Do(request)
	must(a.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if must(a.t, err); response.StatusCode/100 != 2 {
		a.t.Fatalf("%s: %s", route, answer)
	}
	if method != http.MethodGet {
		a.rest()
	}
	return harness.JSON(a.t, route, string(answer))
}

func (a admin) get(path string) harness.Response { return a.send("GET "+path, "") }

func (a admin) organise() {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	a.t.Cleanup(receiver.Close)
	a.send("PUT /v1/webhooks/chat", object{"url": receiver.URL})
	a.send("POST /v1/webhooks/chat/ping", nil)
	a.send("DELETE /v1/webhooks/chat", nil)
	for _, name := range []string{"ada", "bo"} {
		a.send("PUT /v1/members/"+name, object{"role": "editor"})
	}
	a.send("DELETE /v1/members/bo", nil)
	a.send("PUT /v1/workspace/budget", object{"monthly_budget_usd": 7})
	a.send("PUT /v1/retention", object{"days": 3650})
	a.send("POST /v1/inbox/read", object{"through": a.get("/v1/inbox").At("items.0.id")})
	a.send("PUT /v1/inbox/preferences", object{"muted": []string{"rolled_back"}})
	var cases strings.Builder
	for gate := range 15 {
		fmt.Fprintf(&cases, `{"input": "Any parking at gate %d?", "expected": "behind the shop"}`+"\n", gate)
	}
	a.send("POST /v1/datasets/gates/cases?grade=contains", cases.String())
	a.send("PUT /v1/datasets/written/settings", object{"helper_instructions": "Be brief."})
}

func correction(playbook, topic, fact string) object {
	return object{"playbook": playbook, "input": "Tell me of " + topic + ".", "output": "No idea.", "rating": "down", "comment": "You should have said: " + fact, "skills": []string{"manners"}}
}

// advise has the assistant propose changes to a playbook and a skill, and a person decide them.
func (a admin) advise() {
	a.send("PUT /v1/skills/manners", "---\ndescription: Manners\n---\nSay please.")
	a.send("POST /v1/skills/manners/share", nil)
	a.push("tutor", "---\nskills: [manners]\n---\nYou teach.\n")
	a.send("POST /v1/runs", []object{correction("tutor", "refunds", "same card"), correction("tutor", "vouchers", "at checkout")})
	a.send("POST "+tutor+"/suggestions/improve", confirmed)
	a.send("POST "+tutor+"/suggestions/improve", confirmed)
	a.send("POST "+tutor+"/suggestions/check", object{"dataset": "gates", "confirmed": true})
	batch := a.get(tutor + "/suggestions")
	for _, decision := range [][2]string{{"0", "accept"}, {"0", "undo"}, {"0", "accept"}, {"1", "dismiss"}} {
		a.send(fmt.Sprint("POST ", tutor, "/suggestions/", batch.At("items."+decision[0]+".id"), "/", decision[1]), nil)
	}
	a.send("POST /v1/skills/manners/improve", confirmed)
	a.send("POST /v1/skills/manners/proposal/apply", object{"revision": a.get("/v1/skills/manners/proposal").At("revision")})
}

// pay takes an action at its estimate.
func (a admin) pay(action string, terms object) {
	a.t.Helper()
	estimate, agreed := a.send("POST "+action+"/estimate", terms), object{"confirmed": true}
	for _, field := range []string{"step", "attempt", "estimate_usd", "quote_id", "questions", "mode"} {
		if value := estimate.At(field); value != nil {
			agreed[field] = value
		}
	}
	a.send("POST "+action, agreed)
}

// sit takes a session to its end, and on the way drafts, checks and adds a missing document.
func (a admin) sit() {
	a.send("POST "+help+"/documents", object{"documents": []object{{"name": "hours.md", "text": "We open at nine."}}})
	a.send("PUT "+help, object{"embedding_model": "default", "confirmed": true})
	a.push("porter", "---\nknowledge: [help]\n---\nYou answer questions.\n")
	a.send("POST /v1/runs", []object{
		correction("porter", "refunds", "same card"), correction("porter", "vouchers", "at checkout"),
		{"playbook": "porter", "input": "Is there parking?", "output": "On its way.", "rating": "down", "person": "cy"},
	})
	session := porter + "/improvements/" + a.send("POST "+porter+"/improvements", object{"dataset": "gates", "budget_usd": 3}).Text("id")
	id := a.get(session).Text("understanding.topics.0.id")
	topic := porter + "/topics/" + id
	a.send("PUT "+session+"/budget", object{"budget_usd": 4})
	for _, later := range []bool{true, false} {
		a.send("PUT "+session+"/topics/"+id+"/later", object{"later": later})
	}
	a.pay(session+"/continue", nil)
	a.send("PUT "+session+"/selection", object{"hunk_ids": []int{1}})
	a.send("PUT "+session+"/changes/1", object{"edited_text": "\n- About refunds: to the same card\n"})
	a.pay(session+"/continue", nil)
	a.send("POST "+session+"/rounds/1/select", confirmed)

	a.send("POST "+topic+"/draft", confirmed)
	a.send("PUT "+topic+"/draft", object{"revision": 1, "text": filledIn})
	a.pay(session+"/topics/"+id+"/draft-check", object{"mode": "retrieval"})
	a.send("POST "+session+"/finish", object{"confirmed": true, "publish": true})
	a.send("POST "+topic+"/draft/add", object{"revision": 2, "confirmed": true})
}

// converse has the Architect propose a playbook, which is approved.
func (a admin) converse() {
	const conversations = "/v1/architect/conversations"
	path := conversations + "/" + a.send("POST "+conversations, object{"message": "Draft a playbook called shoes that sells shoes.", "confirmed": true}).Text("id")
	a.send(fmt.Sprint("PUT ", path, "/proposals/", a.get(path).At("lines.#")), object{"approved": true})
	a.send("POST "+path+"/messages", object{"message": "Thank you.", "confirmed": true})
}

func checkPeoplesWork(a admin) {
	a.get("/v1/members").Has(object{"items.#": 1, "items.0.name": "ada"})
	a.get("/v1/inbox/preferences").Has(object{"muted": []string{"rolled_back"}})
	a.get("/v1/inbox").Holds("items.0.id")
	a.get("/v1/retention").Has(object{"days": 3650})
	a.get(tutor+"/draft").Says("content.instructions", "About")
	a.get("/v1/skills/manners").Has(object{"version": 2})

	session := porter + "/improvements/" + a.get(porter+"/improvements").Has(object{"items.0.status": "published"}).Text("items.0.id")
	a.get(session).Has(object{"budget_usd": 4, "draft_checks.0.comparison.verdict": "better"})
	a.get(session + "/evidence").Holds("items.0.question")
	a.get(porter+"/live").Says("instructions", "About refunds: to the same card")
	a.get(help+"/documents/about-parking.md").Says("passages.0.text", "behind the shop")

	conversation := a.get("/v1/architect/conversations").Text("items.0.id")
	a.get("/v1/architect/conversations/"+conversation).Says("lines.0.text", "sells shoes")
	a.get("/v1/playbooks/shoes/draft").Says("content.instructions", "shoes")
	a.get("/v1/audit/verification").Has(object{"intact": true})
}
