package test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"pawl/calls"
	"pawl/domain/knowledge"
	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/test/harness"
)

// tryOverlay checks a draft by retrieval, and returns how many answers of each side were given it.
func tryOverlay(t *testing.T, p *harness.Pawl) (result harness.Response, returned [2]int) {
	t.Helper()
	c := readyToCheck(p)
	id := c.start("retrieval")
	result = finished(p, id)
	if c.leftNothing(t, id); strings.Contains(c.cases(id).Body, "From about-parking.md") {
		t.Error("the answers keep what their searches found of the draft")
	}
	for _, event := range events(p.Caller, "evaluation.answers_graded").At("items").([]any) {
		for _, answer := range event.(object)["data"].(object)["answers"].([]any) {
			if answer.(object)["overlay_returned"] == true {
				returned[int(answer.(object)["slot"].(float64))%2]++
			}
		}
	}
	return result, returned
}

func TestTheRunnerSearchesAndASuiteFollowsTheDocuments(t *testing.T) {
	bothKinds(t, func(_ *testing.T, p *harness.Pawl, embedded bool) {
		push(p.Caller, "---\nknowledge: [help]\nchecks: [claim_source]\n---\nYou answer questions.\n")
		shelve(p, articles(topics)...)
		shelve(p, object{"name": "refunds.md", "text": "- About refunds: to the same card in 14 days"})
		saveSuite(p.Caller, object{"on_change": true, "min_pass_rate": 1}).OK()
		runSuite(p).Has(object{"items.0.last_run.status": "passed"})

		calls := p.Model.Calls()
		p.Do("DELETE "+help+"/documents/refunds.md", nil).OK()
		run := history(p).Has(object{"items.1.trigger": "change", "items.1.changed": "knowledge/help", "items.1.status": "failed"}).Says("items.1.reason", "breaks 1 case")
		result := finished(p, run.Text("items.1.comparison"))
		result.Has(object{"calls": p.Model.Calls() - calls})
		p.Get(support + "/topics").Has(object{"items.#": 0})

		if embedded {
			p.Model.Intercept(func(_ int, prompt harness.Prompt, w http.ResponseWriter) bool {
				if prompt.Part == harness.Embedder {
					w.WriteHeader(http.StatusBadRequest)
				}
				return prompt.Part == harness.Embedder
			})
			runSuite(p).Has(object{"items.0.last_run.status": "inconclusive"}).Says("items.0.last_run.reason", "a search failed")
		}
	})
}

func TestOnlyTheCandidateFindsTheOverlay(t *testing.T) {
	bothKinds(t, func(t *testing.T, p *harness.Pawl, _ bool) {
		result, returned := tryOverlay(t, p)
		if result.Has(object{"verdict": "better"}); returned != [2]int{0, int(result.Number("answers")) / 2} {
			t.Errorf("the overlay was returned for %v answers, in %s", returned, result.Body)
		}
		p.Get(help).Has(object{"documents": 1, "revision": 2})
		if p.Stop(); p.Traces("Provisional") != nil || p.Traces("provisional") != nil {
			t.Error("the overlay was stored in the clear")
		}
	})
}

// searchingAgent answers with what it finds, and calls a function before it does.
func searchingAgent(t *testing.T, p, searched *harness.Pawl, meanwhile func(ask func(handlers.SearchRequest) (string, error), token string)) {
	client := searched.NewKey("runtime", "support").Client()
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request calls.AgentRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		ask := func(search handlers.SearchRequest) (string, error) {
			search.Text, search.Playbook = request.Case.Input, "support"
			result, err := api.Call(r.Context(), client, handlers.Search, handlers.With[handlers.SearchRequest]{Body: search})
			found := "Found:"
			for _, hit := range result.Passages {
				found += hit.Text + "\n"
			}
			return found, err
		}
		answer, _ := ask(handlers.SearchRequest{TestToken: request.Token})
		meanwhile(ask, request.Token)
		_ = json.NewEncoder(w).Encode(object{"answer": answer, "sources": []string{answer}})
	}))
	t.Cleanup(agent.Close)
	p.Do("PUT /v1/agents/mine", object{"url": agent.URL}).OK()
	push(p.Caller, "---\nknowledge: [help]\nagent: mine\n---\nYou answer questions.\n")
}

func TestAnAgentFindsTheOverlayOnlyWithItsToken(t *testing.T) {
	bothKinds(t, func(t *testing.T, p *harness.Pawl, embedded bool) {
		var last atomic.Value
		searchingAgent(t, p, p, func(ask func(handlers.SearchRequest) (string, error), token string) {
			last.Store(token)
			for what, search := range map[string]handlers.SearchRequest{
				"an ordinary search": {Test: true},
				"a filtered search":  {TestToken: token, Query: knowledge.Query{Documents: []string{"hours.md"}}},
			} {
				if found, err := ask(search); err != nil || strings.Contains(found, "Provisional") {
					t.Errorf("%s during the test gave %q, %v", what, found, err)
				}
			}
			if _, err := ask(handlers.SearchRequest{TestToken: token + "0"}); err == nil {
				t.Error("a wrong token was accepted")
			}
		})
		result, returned := tryOverlay(t, p)
		if result.Has(object{"verdict": "better"}); returned != [2]int{0, int(result.Number("answers")) / 2} || embedded != (result.Number("cost_usd") > 0) {
			t.Errorf("the overlay was returned for %v answers, in %s", returned, result.Body)
		}
		search(p.Caller, "refunds", object{"test_token": last.Load()}).Refused(409, "test_ended")
		p.Get(support + "/topics").Has(object{"items.#": 1, "items.0.count": 1})
		p.Get(support + "/spend").Has(object{"reserved_usd": 0})
	})
}

func TestAnAgentsFailedSearchLeavesItsAnswerUndecided(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(0))
	shelve(p, articles(topics)...)
	searchingAgent(t, p, p, func(ask func(handlers.SearchRequest) (string, error), token string) {
		_, _ = ask(handlers.SearchRequest{TestToken: token, Bases: []string{"another"}})
	})
	saveSuite(p.Caller, object{}).OK()
	runSuite(p).Has(object{"items.0.last_run.status": "inconclusive"}).Says("items.0.last_run.reason", "a search failed")
}

func TestATokenWorksOnEveryProcess(t *testing.T) {
	t.Parallel()
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { broker.Shutdown(); broker.WaitForShutdown() })
	if broker.Start(); !broker.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	shared := func(p *harness.Pawl) {
		p.Config.NATSURL, p.Env["PAWL_ADMIN_KEY"] = broker.ClientURL(), "the-key-of-both-processes"
	}
	p := shop(t, knowing(0), shared)
	other := harness.Start(t, shared)

	// Either process may take up the test, so the agent searches on both.
	here := p.Client()
	searchingAgent(t, p, other, func(_ func(handlers.SearchRequest) (string, error), token string) {
		in := handlers.With[handlers.SearchRequest]{Body: handlers.SearchRequest{Query: knowledge.Query{Text: "nine"}, TestToken: token}}
		if _, err := api.Call(t.Context(), here, handlers.Search, in); err != nil {
			t.Error(err)
		}
	})
	result, returned := tryOverlay(t, p)
	if result.Has(object{"verdict": "better"}); returned != [2]int{0, int(result.Number("answers")) / 2} {
		t.Errorf("the overlay was returned for %v answers, in %s", returned, result.Body)
	}
}

func TestAFixThatSearchDidNotCauseIsInconclusive(t *testing.T) {
	t.Parallel()
	p := searching(t)
	client := p.NewKey("runtime", "support").Client()
	// The agent tells the sides apart by the token's slot. On the candidate's it is always right, and searches only in the first pass.
	var firstPass atomic.Int64
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request calls.AgentRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		slot, _ := strconv.ParseInt(strings.Split(request.Token, ".")[1], 10, 64)
		if slot < firstPass.Load() {
			in := handlers.SearchRequest{Text: request.Case.Input, TestToken: request.Token}
			_, _ = api.Call(r.Context(), client, handlers.Search, handlers.With[handlers.SearchRequest]{Body: in})
		}
		_ = json.NewEncoder(w).Encode(object{"answer": map[bool]string{true: "behind the shop", false: "No idea."}[slot%2 == 1 && firstPass.Load() > 0]})
	}))
	t.Cleanup(agent.Close)
	p.Do("PUT /v1/agents/mine", object{"url": agent.URL}).OK()
	push(p.Caller, "---\nknowledge: [help]\nagent: mine\n---\nYou answer questions.\n")
	c := readyToCheck(p)
	questions := len(c.quote(nil)["questions"].([]any))
	firstPass.Store(int64(2 * questions))
	id := c.start("retrieval")
	finished(p, id).Has(object{"verdict": "inconclusive", "wins": questions, "unretrieved": 2 * questions})
	c.cases(id).Has(object{"items.0.candidate.0.draft_returned": true, "items.0.candidate.1.passed": true})
}
