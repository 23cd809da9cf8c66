package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pawl/test/harness"
)

const filledIn = "# Parking\n\nProvisional\n- About parking: behind the shop\n"

// askOfParking has some people miss the same thing, and returns the path of its topic.
func askOfParking(p *harness.Pawl) (topic string) {
	for person, question := range map[string]string{"cy": "Is there any parking?", "di": "Any parking?"} {
		topic = search(p.Caller, question, object{"person": person}).OK().Text("topic")
	}
	return support + "/topics/" + topic
}

func draft(c harness.Caller, topic string) harness.Response {
	c.Do("POST "+topic+"/draft", object{"confirmed": true}).OK()
	return c.Get(topic + "/draft?wait=60")
}

func scriptDraft(p *harness.Pawl, reply string) {
	p.Model.Script(func(prompt harness.Prompt, usual string) string {
		return map[bool]string{true: reply, false: usual}[prompt.Part == harness.Drafter]
	})
}

func TestARemovedArticleIsDraftedFilledInAndCovered(t *testing.T) {
	bothKinds(t, func(_ *testing.T, p *harness.Pawl, _ bool) {
		shelve(p, articles(topics)...)
		saveSuite(p.Caller, object{"on_change": true}).OK()
		p.Do("DELETE "+help+"/documents/warranty.md", nil).OK()
		for _, question := range []string{"Is there a warranty?", "My warranty?", "What of the warranty?"} {
			search(p.Caller, question, nil).Has(object{"found": false})
		}
		topic := support + "/topics/" + p.Get(support+"/topics").Has(object{"items.#": 1, "items.0.count": 3}).Text("items.0.id")
		runs := history(p).Number("items.#")

		p.Unchanged(func() {
			p.Do("GET "+topic+"/draft", nil).Refused(404, "draft_not_found")
			p.Do("POST "+topic+"/draft", nil).Refused(409, "confirmation_required").Holds("details.quote.ceiling_usd")
		})
		draft(p.Caller, topic).Has(object{"status": "waiting", "revision": 1, "blanks": 1, "questions": 3, "unsupported": true, "document": "about-warranty.md"})
		text := "# Warranty\n\n- About warranty: keep your receipt"
		p.Unchanged(func() {
			add := func(body object) harness.Response { return p.Do("POST "+topic+"/draft/add", body) }
			add(object{"revision": 1, "confirmed": true}).Refused(409, "draft_has_blanks")
			add(object{"revision": 2, "text": text}).Refused(409, "draft_changed")
			add(object{"revision": 1, "text": text, "document": "refunds.md"}).Refused(409, "document_exists")
			add(object{"revision": 1, "text": " "}).Refused(422, "empty_document")
			add(object{"revision": 1, "text": "caf\ufffd"}).Refused(422, "unreadable_document")
			add(object{"revision": 1, "text": strings.Repeat("long ", 2000)}).Refused(413, "too_large")
		})
		p.Do("PUT "+topic+"/draft", object{"revision": 1, "text": text}).OK().Has(object{"revision": 2, "blanks": 0, "edited": true})
		p.Do("POST "+topic+"/draft", nil).Says("details.hints.0", "the edits")
		search(p.Caller, "Is there a warranty?", object{"test": true}).Has(object{"found": false})

		p.Do("POST "+topic+"/draft/add", object{"revision": 2, "confirmed": true}).OK()
		p.Get(topic + "/draft?wait=60").Has(object{"status": "added", "added_as": "about-warranty.md"})
		p.Get(topic).Has(object{"status": "covered", "covered_by.document": "about-warranty.md", "draft.status": "added"})
		search(p.Caller, "Is there a warranty?", nil).Has(object{"found": true, "passages.0.document": "about-warranty.md"})
		history(p).Has(object{"items.#": runs + 1, fmt.Sprint("items.", runs, ".changed"): "knowledge/help"})
		p.Do("POST "+topic+"/draft", object{"confirmed": true}).Refused(409, "topic_not_open")
	})
}

func TestADraftKeepsOnlyWhatItsSourcesBearOut(t *testing.T) {
	t.Parallel()
	p := searching(t)
	p.Do("PUT "+help, object{}).OK()
	topic := askOfParking(p)
	shelve(p, object{"name": "bikes.md", "text": "Bicycle parking has 12 stands."})
	scriptDraft(p, `{"title": "Parking", "passage": "There are 12 stands. Cars pay $4.50 an hour.", "sources": [
		{"label": "passage 1", "quote": "12 stands"}, {"label": "Passage 1", "quote": "Cars pay"}, {"label": "Passage 9", "quote": "Bicycle"}]}`)
	draft(p.Caller, topic).Has(object{
		"text": "# Parking\n\nThere are 12 stands. Cars pay [[the price]] an hour.\n", "guesses_blanked": 1,
		"sources.#": 1, "sources.0.document": "bikes.md", "dropped_quotes": 2, "unsupported": false,
	})
	p.Do("DELETE "+help+"/documents/bikes.md", nil).OK()
	p.Get(topic + "/draft").Has(object{"status": "waiting", "unsupported": true, "sources.0.gone": true})

	shelve(p, object{"name": "cars.md", "text": "Cars are welcome."})
	p.Get(topic + "/draft").Has(object{"status": "stale", "newer_documents": []any{"cars.md"}})
	p.Do("POST "+topic+"/draft/add", object{"revision": 1, "text": filledIn}).Refused(409, "draft_stale")

	search(p.Caller, "Any parking for Tobias Lindqvist?", nil).OK()
	scriptDraft(p, `{"title": "Parking", "passage": "A space is kept for Tobias Lindqvist.", "sources": []}`)
	draft(p.Caller, topic).Has(object{"status": "stale", "revision": 1}).Says("trouble", "copies")
	p.Model.Script(nil)
	draft(p.Caller, topic).Has(object{"status": "waiting", "revision": 2})
	shelve(p, object{"name": "vans.md", "text": "So are vans."})
	p.Do("POST "+topic+"/draft/add", object{"revision": 2, "text": filledIn, "even_if_stale": true}).OK().Has(object{"status": "added"})
}

func TestDraftingNeedsAWritableBase(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	topic := askOfParking(p)
	p.Do("POST "+topic+"/draft", nil).Refused(409, "knowledge_not_bound")
	push(p.Caller, "---\nknowledge: [help]\n---\nHelp.\n")
	p.Do("POST "+topic+"/draft", object{"base": "other"}).Says("detail", "binds")
	bo := enrol(p.Caller, "bo", "guest", grantOn("playbook/support", "runs:view", "workspace:edit", "assistant:use"))
	bo.Do("POST "+topic+"/draft", nil).Refused(403, "forbidden").Says("detail", "knowledge/help")
	draft(p.Caller, topic)
	bo.Do("POST "+topic+"/draft/add", object{"revision": 1, "text": filledIn}).Refused(403, "forbidden")
}

func TestADraftThatCannotBeEmbeddedStillWaits(t *testing.T) {
	t.Parallel()
	p := searching(t)
	registerEmbedder(p, "first")
	p.Do("PUT "+help, object{"embedding_model": "embedder"}).OK()
	topic := askOfParking(p)
	draft(p.Caller, topic)
	p.Do("POST "+topic+"/draft/add", object{"revision": 1, "text": filledIn}).Refused(409, "confirmation_required")
	registerEmbedder(p, "second")
	p.Do("POST "+topic+"/draft/add", object{"revision": 1, "text": filledIn, "confirmed": true}).Refused(409, "embedding_model_changed")

	registerEmbedder(p, "first")
	p.Model.Fail(http.StatusBadRequest)
	p.Do("POST "+topic+"/draft/add", object{"revision": 1, "text": filledIn, "confirmed": true}).OK().Has(object{"status": "adding"})
	p.Get(topic+"/draft?wait=60").Has(object{"status": "waiting", "text": filledIn}).Says("trouble", "could not be embedded")
	p.Get(topic).Has(object{"status": "open"})
}

func TestADraftIsErasedWithAnyoneWhoAsked(t *testing.T) {
	t.Parallel()
	p := searching(t)
	shelve(p, articles(topics)...)
	topic := askOfParking(p)
	draft(p.Caller, topic)
	p.Do("PUT "+topic+"/draft", object{"revision": 1, "text": filledIn}).OK()
	p.Do("DELETE /v1/people/cy", nil).OK()
	if erased := p.Get(topic + "/draft").Has(object{"status": "erased", "questions": 0}); erased.At("text") != nil || erased.Number("cost_usd") == 0 {
		t.Errorf("the text remains, or the cost does not: %s", erased.Body)
	}
	p.Do("POST "+topic+"/draft/add", object{"revision": 2}).Refused(409, "erased")
	if asked := events(p.Caller, "errand.requested"); strings.Contains(asked.Body, `"seen"`) {
		t.Errorf("fingerprints are stored where no erasure reaches them: %s", asked.Body)
	}

	calls := p.Model.Calls()
	p.Model.HoldAfter(0)
	p.Do("POST "+topic+"/draft", object{"confirmed": true}).OK().Has(object{"status": "writing"})
	p.Do("POST "+topic+"/draft", object{"confirmed": true}).Refused(409, "draft_busy")
	p.Model.AwaitCalls(calls + 1)
	p.Do("DELETE /v1/people/di", nil).OK()
	p.Model.Release()
	p.Get(topic+"/draft?wait=60").Has(object{"status": "erased"}).Says("trouble", "erased meanwhile")
	p.Do("POST "+topic+"/draft", object{"confirmed": true}).Refused(409, "nothing_to_learn")
	if p.Stop(); p.Traces("Provisional") != nil {
		t.Error("the draft was stored in the clear")
	}
}
