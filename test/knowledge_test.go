package test

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/test/harness"
)

const help = "/v1/knowledge/help"

// bothKinds runs a test on a base that is searched by full text, and on one that is searched by embeddings.
func bothKinds(t *testing.T, test func(t *testing.T, p *harness.Pawl, embedded bool)) {
	t.Parallel()
	for kind, profile := range map[string]string{"full text": "", "embeddings": "embedder"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := shop(t, "---\nknowledge: [help]\n---\nYou answer questions.\n")
			registerEmbedder(p, "first")
			p.Do("PUT "+help, object{"embedding_model": profile}).OK()
			test(t, p, profile != "")
		})
	}
}

func registerEmbedder(p *harness.Pawl, name string) {
	p.Do("PUT /v1/models/embedder", object{"base_url": p.Model.URL, "model": name, "key_variable": "OPENAI_API_KEY", "price": object{"input": 1, "output": 0}}).OK()
}

func articles(topics [][2]string) (documents []object) {
	for i, topic := range topics {
		documents = append(documents, object{"name": topic[0] + ".md", "text": guidance(topics[i : i+1]), "metadata": object{"about": topic[0]}})
	}
	return documents
}

func shelve(p *harness.Pawl, documents ...object) harness.Response {
	p.Do("POST "+help+"/documents", object{"documents": documents, "confirmed": true}).OK()
	return p.Get(help + "?wait=60")
}

func search(c harness.Caller, question string, fields object) harness.Response {
	body := object{"query": question, "playbook": "support"}
	maps.Copy(body, fields)
	return c.Do("POST /v1/search", body)
}

func TestSearchRanksFiltersAndFollowsChanges(t *testing.T) {
	bothKinds(t, func(t *testing.T, p *harness.Pawl, _ bool) {
		shelve(p, articles(topics)...).Has(object{"documents": 9, "passages": 9, "revision": 2})
		p.Unchanged(func() { shelve(p, articles(topics)...) })
		agent, both := p.NewKey("runtime", "support"), "Refunds to the same card, or vouchers?"
		search(agent, both, nil).OK().Has(object{"found": true, "passages.0.document": "refunds.md", "passages.0.metadata.about": "refunds"})
		search(agent, both, object{"limit": 1}).Has(object{"passages.#": 1})
		search(agent, both, object{"documents": []string{"vouchers.md"}}).Has(object{"passages.#": 1, "passages.0.document": "vouchers.md"})
		search(agent, both, object{"documents": []string{}}).Has(object{"passages.#": 0})
		search(agent, both, object{"metadata": object{"about": "vouchers"}}).Has(object{"passages.#": 1, "passages.0.document": "vouchers.md"})
		search(agent, " ", nil).Refused(422, "invalid_field")
		search(agent, both, object{"bases": []string{"other"}}).Refused(403, "out_of_scope")
		search(p.NewWorkspace("rival"), both, object{"playbook": "", "bases": []string{"help"}}).Refused(404, "knowledge_not_found")

		shelve(p, object{"name": "vouchers.md", "text": "Vouchers never expire."})
		p.Do("DELETE "+help+"/documents/refunds.md", nil).OK()
		before := search(agent, both, object{"test": true}).Has(object{"passages.0.text": "Vouchers never expire."}).Body

		calls := p.Model.Calls()
		p.Stop()
		if err := os.RemoveAll(filepath.Join(p.Config.Data, "read-models")); err != nil {
			t.Fatal(err)
		}
		p.Restart()
		wantCalls(t, p, calls)
		if after := search(agent, both, object{"test": true}).Body; after != before {
			t.Errorf("after a rebuild, search gives %s instead of %s", after, before)
		}
	})
}

func TestDocumentsOfEachFormatAreReadOrRefused(t *testing.T) {
	t.Parallel()
	p := shop(t, "---\nknowledge: [help]\n---\nHelp.\n")
	shelve(p, object{"name": "zh/退款.md", "text": "# 退款政策\n购买后三十天内可以申请退款。"}, object{"name": "配送.txt", "text": "会员享受免费配送服务。"},
		object{"name": "fees.json", "text": `{"title": "Fees", "content": "## Transfers\nThey are cancelled free.", "limits": {"daily": 1200.50}}`})
	search(p.Caller, "怎么申请退款？", nil).Has(object{"found": true, "passages.#": 1, "passages.0.title": "退款政策"})
	search(p.Caller, `cancel a "transfer" AND (`, nil).Has(object{"found": true}).Says("passages.0.text", "Fees > Transfers\n").Says("passages.0.text", "limits daily: 1200.50")
	p.Get(help + "/documents/" + url.PathEscape("zh/退款.md")).Has(object{"passages.#": 1})

	p.Unchanged(func() {
		add := func(name, text string) harness.Response {
			return p.Do("POST "+help+"/documents", object{"documents": []object{{"name": "good.md", "text": "Fine."}, {"name": name, "text": text}}})
		}
		add("empty.md", " \n---\n").Refused(422, "empty_document")
		add("empty.json", "{}").Refused(422, "empty_document")
		add("broken.json", `{"title": `).Refused(422, "unreadable_document")
		add("scan.pdf", "%PDF\x00\xff").Refused(422, "unreadable_document")
		add("huge.txt", strings.Repeat("word ", 1<<18)).Refused(413, "too_large")
		add("good.md", "Again.").Refused(422, "invalid_field")
		p.Do("DELETE "+help+"/documents/none.md", nil).Refused(404, "document_not_found")
	})
}

func TestEmbeddingIsPaidWorkAndAChangedModelIsNoticed(t *testing.T) {
	t.Parallel()
	p := shop(t, "---\nknowledge: [help]\n---\nHelp.\n")
	shelve(p, articles(topics)...)
	registerEmbedder(p, "first")
	p.Do("PUT /v1/workspace/budget", object{"monthly_budget_usd": 0.000001}).OK()
	p.Unchanged(func() {
		p.Do("PUT "+help, object{"embedding_model": "embedder", "confirmed": true}).Refused(402, "over_budget")
	})
	p.Do("PUT /v1/workspace/budget", object{"monthly_budget_usd": 1}).OK()
	p.Unchanged(func() {
		p.Do("PUT "+help, object{"embedding_model": "embedder"}).Refused(409, "confirmation_required").Has(object{"details.passages": 9})
	})

	p.Model.HoldAfter(0)
	p.Do("PUT "+help, object{"embedding_model": "embedder", "confirmed": true}).OK().Has(object{"indexing": true})
	p.Do("DELETE "+help+"/documents/refunds.md", nil).Refused(409, "knowledge_busy")
	search(p.Caller, "refunds", nil).OK().Has(object{"found": true})
	p.Model.Release()
	p.Get(help + "?wait=60").Has(object{"embedding_model": "embedder", "passages": 9})
	search(p.Caller, "refunds", nil).OK().Has(object{"found": true})
	if spend := p.Get("/v1/workspace/spend").Has(object{"reserved_usd": 0, "runs.count": 0}); spend.Number("spent_usd") == 0 || spend.Number("runs.cost_usd") == 0 {
		t.Errorf("indexing and searching should each have cost something: %s", spend.Body)
	}

	p.Model.Fail(http.StatusPaymentRequired)
	shelve(p, object{"name": "new.md", "text": "Parking is free."}).Has(object{"documents": 9}).Says("trouble", "quota")
	search(p.Caller, "parking", nil).Refused(502, "model_quota_exhausted")
	p.Get(support + "/topics").Has(object{"items.#": 0})
	p.Model.Fail(0)

	registerEmbedder(p, "second")
	search(p.Caller, "refunds", nil).Refused(409, "embedding_model_changed")
	p.Do("POST "+help+"/documents", object{"documents": []object{{"name": "new.md", "text": "Parking."}}, "confirmed": true}).Refused(409, "embedding_model_changed")
	p.Do("PUT "+help, object{"confirmed": true}).OK()
	p.Settle()
	search(p.Caller, "refunds", nil).OK().Has(object{"found": true, "passages.0.document": "refunds.md"})
}

func TestBindingABaseTakesTheRightToReadIt(t *testing.T) {
	t.Parallel()
	p := shop(t, thin)
	shelve(p, articles(topics)...)
	grants := []object{{"resource": "playbook/support", "permissions": []string{"workspace:edit"}}}
	p.Do("PUT /v1/members/bo", object{"role": "guest", "grants": grants}).OK()
	bo, file := p.As(p.Do("POST /v1/keys", object{"name": "bo", "member": "bo"}).OK().Text("key")), "---\nknowledge: [help]\n---\nHelp.\n"
	bo.Do("PUT "+support+"/file", file).Refused(403, "forbidden")
	search(bo, "refunds", object{"bases": []string{"help"}, "test": true}).Refused(403, "forbidden")
	bo.Get("/v1/knowledge").Has(object{"items.#": 0})
	events(bo, "knowledge,shelf").Has(object{"items.#": 0})

	p.Do("PUT /v1/members/bo", object{"role": "guest", "grants": append(grants, object{"resource": "knowledge/help", "permissions": []string{"workspace:read"}})}).OK()
	push(bo, file)
	events(bo, "knowledge,shelf").Has(object{"items.#": 2})
	bo.Do("DELETE "+help+"/documents/refunds.md", nil).Refused(403, "forbidden")
}

func TestTheAssistantIsToldOfTheBases(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(0))
	p.Do("PUT /v1/knowledge/handbook", object{}).OK()
	p.Do("POST /v1/runs", corrected("parking", "behind the shop", nil)).OK()
	p.Do("POST "+support+"/suggestions/improve", object{"confirmed": true}).OK()
	p.Settle()
	if prompts := p.Model.Prompts(harness.Assistant); len(prompts) != 1 || !strings.Contains(prompts[0].User, "handbook") {
		t.Errorf("the assistant was sent %v", prompts)
	}
}
