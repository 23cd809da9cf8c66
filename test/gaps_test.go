package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pawl/test/harness"
)

func TestGapsFormTopicsThatAreCoveredDismissedAndReopened(t *testing.T) {
	bothKinds(t, func(t *testing.T, p *harness.Pawl, _ bool) {
		shelve(p, articles(topics)...)
		ask := func(question string) string { return search(p.Caller, question, nil).OK().Text("topic") }
		search(p.Caller, "Do you sell bicycles?", object{"test": true}).Has(object{"found": false})
		search(p.Caller, "Do you sell bicycles?", object{"playbook": "", "bases": []string{"help"}}).Has(object{"found": false})
		ask("How do refunds work?")
		parking, other := ask("Is there customer parking?"), ask("Are animals allowed?")
		p.Restart()
		ask("Where is the parking for customers?")
		p.Get(support + "/topics").Has(object{"items.#": 2, "items.0.id": parking, "items.0.count": 2, "items.0.status": "open", "items.0.questions.1.text": "Is there customer parking?"})
		if seen := p.NewKey("viewer").Get(support + "/topics"); seen.At("items.0.questions") != nil || seen.At("items.0.title") != nil {
			t.Errorf("a viewer sees people's words: %s", seen.Body)
		}

		p.Do("POST "+support+"/topics/"+other+"/dismiss", nil).OK()
		ask("Are animals allowed inside?")
		p.Get(support + "/topics?status=dismissed").Has(object{"items.#": 1, "items.0.count": 2})
		p.Do("POST "+support+"/topics/"+other+"/reopen", nil).OK().Has(object{"status": "open"})

		topic, cover := support+"/topics/"+parking, object{"base": "help", "document": "parking.md"}
		p.Do("POST "+topic+"/cover", cover).Refused(404, "document_not_found")
		shelve(p, object{"name": "parking.md", "text": "Customer parking is free."})
		p.Do("POST "+topic+"/cover", cover).OK()
		shelve(p, object{"name": "parking.md", "text": "Customer parking is behind the shop."})
		p.Get(topic).Has(object{"status": "covered", "covered_by": cover})
		p.Do("DELETE "+help+"/documents/parking.md", nil).OK()
		shelve(p, object{"name": "parking.md", "text": "Something else."})
		p.Get(topic).Has(object{"status": "open"})
	})
}

func TestGapsNeedNoBaseAndAreErasedWithTheirPerson(t *testing.T) {
	t.Parallel()
	p := shop(t, bare)
	first := search(p.Caller, "Can I bring my tarantula?", object{"person": "ada"}).OK().Text("topic")
	for i, question := range []string{"Where do I leave the car?", "Any garage nearby?", "May I bring a tarantula?"} {
		p.Do("POST /v1/runs", aRun(object{"id": fmt.Sprint("run-", i+1), "input": question, "person": "ada", "rating": "down"})).OK()
	}
	titles := strings.NewReplacer(`"missing_topic":"where"`, `"missing_topic":"Parking spaces"`, `"missing_topic":"garage"`, `"missing_topic":"parking  spaces"`, `"tarantula"`, `"Pets"`)
	p.Model.Script(func(_ harness.Prompt, usual string) string { return titles.Replace(usual) })
	for range 2 { // a run counts once, however often it is sorted
		s := begin(p.Caller)
		s.rest().Has(object{"understanding.topics.#": 2, "understanding.topics.0.conversations": 2, "understanding.topics.1.id": first})
		s.post("discard", nil).OK()
	}
	p.Get(support + "/topics/" + first).Has(object{"count": 2, "title": "Pets", "questions.0.run": "run-3"})

	p.Do("DELETE /v1/people/ada", nil).OK()
	if topic := p.Get(support + "/topics/" + first).Has(object{"count": 2}); topic.At("questions") != nil || topic.At("title") != nil {
		t.Errorf("an erased person's words remain: %s", topic.Body)
	}
	if search(p.Caller, "Can I bring my tarantula?", nil).OK().Text("topic") == first {
		t.Error("a question was matched with an erased one")
	}
	p.Stop()
	for _, word := range []string{"tarantula", "garage", "Parking spaces"} {
		if places := p.Traces(word); places != nil {
			t.Errorf("%q is in the clear in %v", word, places)
		}
	}
}

func TestGapsExpireWithTheTextOfRuns(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	p.Do("PUT /v1/retention", object{"days": 1}).OK()
	topic := support + "/topics/" + search(p.Caller, "Is there parking?", object{"person": "ada"}).OK().Text("topic")
	pass(p, time.Hour)
	p.Get(topic).Has(object{"questions.#": 1})
	pass(p, 2*day)
	if expired := p.Get(topic).Has(object{"count": 1}); expired.At("questions") != nil {
		t.Errorf("the question was kept: %s", expired.Body)
	}
}
