package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pawl/calls"
	"pawl/domain/resource"
	"pawl/domain/variables"
	"pawl/test/harness"
)

type vector struct {
	Name, Instructions, Want string
	Vars, Values             map[string]string
	Bound                    []resource.Text
	Missing                  []string
}

func vectors(t *testing.T) (all []vector) {
	text, err := os.ReadFile("../clients/rendering.json")
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if len(all) == 0 {
		t.Fatalf("there are no vectors: %v", err)
	}
	return all
}

func TestGoRendersTheVectors(t *testing.T) {
	t.Parallel()
	for _, v := range vectors(t) {
		given := slices.DeleteFunc(v.Bound, func(text resource.Text) bool { return text.OnDemand })
		got, missing := calls.System(variables.Render(v.Instructions, v.Values, v.Vars), given), variables.Missing(v.Instructions, v.Values, v.Vars)
		if !slices.Equal(missing, v.Missing) || missing == nil && got != v.Want {
			t.Errorf("%s: got %q, missing %q", v.Name, got, missing)
		}
	}
}

func TestAClientRendersTheVectors(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		c := l.start(t, harness.Start(t).Server.URL, "unused")
		for _, v := range vectors(t) {
			content, want := object{"instructions": v.Instructions, "vars": v.Vars, "bound": v.Bound}, object{"system": v.Want}
			maps.DeleteFunc(content, func(name string, _ any) bool {
				return name == "vars" && v.Vars == nil || name == "bound" && v.Bound == nil
			})
			if v.Missing != nil {
				want = object{"missing": v.Missing}
			}
			c.do("render", content, v.Values).Has(want)
		}
	})
}

// door keeps one address for a server that restarts on new ones, and can lose what passes through it.
type door struct {
	*harness.Pawl
	URL    string
	target atomic.Pointer[url.URL]
	lose   atomic.Int32 // how many answers to reports
	hang   atomic.Bool
	knocks atomic.Int32
}

func behindDoor(t *testing.T) *door {
	d := &door{Pawl: shop(t, piloted(thin))}
	d.open()
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(d.target.Load()) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method == http.MethodPost && d.lose.Add(-1) >= 0 {
				return http.ErrAbortHandler
			}
			return nil
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.knocks.Add(1); d.hang.Load() {
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.URL = server.URL
	return d
}

func (d *door) open() {
	d.target.Store(&url.URL{Scheme: "http", Host: strings.TrimPrefix(d.Server.URL, "http://")})
}

// stop forgets the address, which another test may be given next.
func (d *door) stop() { d.target.Store(new(url.URL)); d.Stop() }

func (d *door) restart() { d.Restart(); d.open() }

// stale is longer than a client trusts its copy.
const stale = 600 * time.Millisecond

func TestAPromotionAndARollbackReachARunningClient(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		d := behindDoor(t)
		c := l.start(t, d.URL, d.NewKey("runtime", "support").Key)
		c.do("get", "support").Has(object{"version": 1, "system": "You answer questions for Acme.\n"})
		c.do("get", "billing").Has(object{"status": 403, "code": "out_of_scope"})
		promote(d.Pawl)
		eventually(t, "the promotion", func() bool { return c.do("get", "support").Number("version") == 2 })

		// One use of a stale copy must ask again. How soon that is answered depends on the machine.
		d.Do("POST "+support+"/rollback", object{"reason": "Too long"}).OK()
		knocks := d.knocks.Load()
		time.Sleep(stale)
		c.do("get", "support")
		eventually(t, "the client to ask", func() bool { return d.knocks.Load() > knocks })
		eventually(t, "the rollback", func() bool { return c.do("get", "support").Number("version") == 1 })
	})
}

func TestAClientKeepsAnsweringWhileTheServerIsStoppedOrHangs(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		d := behindDoor(t)
		c := l.start(t, d.URL, d.NewKey("runtime").Key)
		c.do("get", "support").Has(object{"version": 1})

		d.stop()
		time.Sleep(stale)
		c.do("get", "support", "Unused.").Has(object{"version": 1})
		c.do("get", "billing", "Bill for {{shop}}.").Has(object{"version": nil, "system": "Bill for Acme."})
		c.do("get", "billing").Has(object{"status": 0, "code": ""})

		d.hang.Store(true)
		time.Sleep(stale)
		c.do("get", "support").Has(object{"version": 1})
	})
}

func exchanges(n int) []object {
	return slices.Repeat([]object{{"input": "Hi", "output": "Hello", "rating": "up"}}, n)
}

func TestAClientLosesAndDoublesNoRunAcrossAnOutage(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		d := behindDoor(t)
		c := l.start(t, d.URL, d.NewKey("runtime").Key)
		c.do("get", "support").Has(object{"version": 1})

		d.stop()
		first := c.do("report", "support", exchanges(150)).Text("ids.0")
		c.do("report", "support", []object{{"input": "Pawl refuses a run with no output."}})
		c.do("report", "support", exchanges(148))
		c.do("rate", first)
		c.do("report", "support", exchanges(2)) // the buffer holds 300
		c.do("flush", 0).Has(object{"sent": false, "dropped": 2})

		d.lose.Store(2)
		d.restart()
		c.do("flush", 60).Has(object{"sent": true, "dropped": 3})
		d.Get(support + "/runs?limit=1000").Has(object{"items.#": 298})
		d.Get("/v1/runs/" + first).Has(object{"version": 1, "rating": "down", "comment": "Curt"})
	})
}

func TestAClientFlushesAtExitAndAFallbacksRunJudgesNoVersion(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		d := behindDoor(t)
		c := l.start(t, d.URL, d.NewKey("runtime").Key)
		d.stop()
		c.do("report", "support", exchanges(3))
		d.restart()
		d.lose.Store(1)
		c.exit()
		d.Get(support + "/runs").Has(object{"items.#": 3})
		d.Get(support + "/win-rate").Has(object{"total": 0})
	})
}

func TestAClientExitsEvenIfTheServerNeverReturns(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		d := behindDoor(t)
		d.stop()
		c := l.start(t, d.URL, d.Key)
		c.do("report", "support", exchanges(1)).Has(object{"ids.#": 1})
		c.exit()
	})
}

func TestAClientFollowsEventsAcrossARestart(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		d := behindDoor(t)
		l.start(t, d.URL, d.NewKey("runtime").Key).do("event").Has(object{"status": 403, "code": "forbidden"})
		c := l.start(t, d.URL, d.NewKey("viewer").Key)
		c.do("event").Has(object{"type": "playbook.version_went_live", "playbook": "support", "data.version": 1})

		d.stop()
		d.restart()
		promote(d.Pawl)
		c.do("event").Has(object{"data.version": 2})
	})
}

func TestAFunctionIsTheAgentInAComparison(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, l language) {
		p := shop(t, piloted(thin, "agent: mine"), func(p *harness.Pawl) { p.Env["AGENT_KEY"] = agentKey })
		agent := fmt.Sprintf("http://127.0.0.1:%.0f", l.start(t, p.Server.URL, "unused").do("serve").Number("port"))
		p.Do("PUT /v1/agents/mine", object{"url": agent, "key_variable": "AGENT_KEY"}).OK()
		promote(p) // the function recites its instructions, so only the thorough ones pass
		p.Get(support).Has(object{"versions.0.comparison.verdict": "better", "versions.0.comparison.losses": 0, "versions.0.comparison.undecided": 0})
		if answers := p.Model.Prompts(harness.Answerer); len(answers) > 0 {
			t.Errorf("the model gave %d answers", len(answers))
		}

		const crash = `{"playbook": {"instructions": "Answer."}, "case": {"input": "Crash"}}`
		for status, sent := range map[int][2]string{401: {"wrong", "{}"}, 400: {agentKey, "{}"}, 500: {agentKey, crash}} {
			request, _ := http.NewRequest(http.MethodPost, agent, strings.NewReader(sent[1]))
			request.Header.Set("Authorization", "Bearer "+sent[0])
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if _ = response.Body.Close(); response.StatusCode != status {
				t.Errorf("got %s, want %d", response.Status, status)
			}
		}
	})
}
