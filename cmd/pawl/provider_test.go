package main

import (
	"bufio"
	"net/http"
	"os"
	"strings"
	"testing"

	"pawl/test/harness"
)

func TestAJudgesReplyCountsOnlyIfItIsARuling(t *testing.T) {
	t.Parallel()
	const ruling = `{"rulings": [{"quote": "shelf a", "score": 1}]}`
	for name, test := range map[string]struct {
		reply  string
		passes bool
	}{
		"empty":         {`{}`, false},
		"only a reason": {`{"reason":"x"}`, false},
		"no ruling":     {`{"rulings": []}`, false},
		"out of range":  {strings.Replace(ruling, "1", "9", 1), false},
		"fenced":        {"```json\n" + ruling + "\n```", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "a", "a", "")
			d.write("cases.jsonl", `{"input": "Where is itema?", "expected": "On the first shelf"}`)
			d.model.Script(func(prompt harness.Prompt, usual string) string {
				if prompt.Part == harness.Judge {
					return test.reply
				}
				return usual
			})
			if test.passes {
				d.compare(0, "--grade judge").Has(object{"undecided": 0, "cases.0.outcome": "passed"})
			} else {
				d.compare(3, "--grade judge").Has(object{"verdict": "inconclusive", "undecided": 2, "cases.0.candidate.0.passed": false, "cases.0.candidate.0.score": nil})
			}
			d.wantCalls(4)
		})
	}
}

func TestARateLimitIsNoLoss(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "abc", "abc", "abc")
	d.model.Intercept(func(call int, _ harness.Prompt, w http.ResponseWriter) bool {
		if call == 2 {
			w.Header().Set("Retry-After", "0.01")
			http.Error(w, `{"error": {"code": "rate_limit_exceeded"}}`, http.StatusTooManyRequests)
		}
		return call == 2
	})
	d.compare(0, "").Has(object{"ties": 3, "undecided": 0, "calls": 6, "incumbent.pass_rate": 1, "candidate.pass_rate": 1})
	d.wantCalls(7)
}

func TestExhaustedQuotaStopsAtOnceAndKeepsWhatWasPaidFor(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "abcdefghij", "abcdefghij", "abcdefghij")
	d.model.Intercept(func(call int, _ harness.Prompt, w http.ResponseWriter) bool {
		if call == 7 {
			http.Error(w, `{"error": {"code": "insufficient_quota"}}`, http.StatusTooManyRequests)
		}
		return call == 7
	})
	stdout, stderr := d.run(3, compareFiles+"--yes --json --concurrency 1")
	harness.JSON(t, "the stopped run", stdout).Has(object{"verdict": "inconclusive", "calls": 6, "ties": 3, "losses": 0}).Says("trouble", "quota")
	says(t, stderr, "--resume")
	d.wantCalls(7)

	resumed := d.compare(0, "--resume").Has(object{"verdict": "no_difference", "calls": 20, "ties": 10, "undecided": 0})
	omits(t, resumed.Body, "quota")
	d.wantCalls(21)
}

func TestABadKeyCostsOneCall(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "abc", "abc", "abc")
	d.env["OPENAI_API_KEY"] = "sk-mistyped"
	report := d.compare(3, "").Has(object{"cost_usd": 0}).Says("trouble", "OPENAI_API_KEY")
	omits(t, report.Body, "mistyped")
	d.wantCalls(1)
}

func TestEachTryIsACallAndOnlyResumingReusesThem(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "a", "a", "a")
	id := d.compare(0, "--tries 5").Has(object{"ties": 5, "cases.0.incumbent.#": 5, "cases.0.candidate.#": 5}).Text("id")
	d.wantCalls(10)
	d.compare(0, "--tries 5 --resume").Has(object{"id": id, "ties": 5})
	d.wantCalls(10)
	d.compare(0, "--tries 5")
	d.wantCalls(20)

	d.write("new.md", "Changed since.\n")
	d.run(2, compareFiles+"--yes --tries 5 --resume")
}

func TestAnInterruptedRunGoesOnWithoutPayingTwice(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "abcdefghij", "abcdefghij", "abcdefghij")
	d.model.HoldAfter(5)
	c := d.command(compareFiles + "--yes --concurrency 2")
	stderr, err := c.StderrPipe()
	if err != nil || c.Start() != nil {
		t.Fatal("pawl did not start", err)
	}
	d.model.AwaitCalls(7)
	if err := c.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), "--resume") {
			d.model.Release()
		}
	}
	if err := c.Wait(); c.ProcessState.ExitCode() != 3 {
		t.Fatalf("got %v, want exit status 3", err)
	}
	d.compare(0, "--resume").Has(object{"ties": 10, "undecided": 0, "calls": 20})
	d.wantCalls(20)
}

func TestEachTokenIsBilledOnceAtItsOwnPrice(t *testing.T) {
	t.Parallel()
	for price, want := range map[string]float64{"1,0,0": 0.000086, "0,1": 0.001} {
		d := newDesk(t, "a", "a", "a")
		d.env["PAWL_MODEL_PRICE"] = price
		d.bill(object{
			"prompt_tokens": 17_903, "prompt_tokens_details": object{"cached_tokens": 17_817},
			"completion_tokens": 1000, "completion_tokens_details": object{"reasoning_tokens": 900},
		})
		d.compare(0, "").Has(object{"calls": 2, "cost_usd": 2 * want})
	}
}

func TestParallelCallsCannotPassTheBudget(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "", "", "abcdefghij")
	// A reply of the greatest length costs $0.10, and a likely one so little that the run may start.
	d.env["PAWL_MODEL_PRICE"] = "0,10"
	d.write("old.md", "---\nmax_tokens: 10000\n---\nAnswer.\n")
	d.write("new.md", "---\nmax_tokens: 10000\n---\nAnswer well.\n")
	d.bill(object{"prompt_tokens": 10, "completion_tokens": 10_000})
	d.compare(3, "--concurrency 20 --budget 0.50").Has(object{"verdict": "inconclusive", "cost_usd": 0.5}).Says("trouble", "budget")
	d.wantCalls(5)

	d.compare(0, "--resume --budget 2").Has(object{"ties": 10, "cost_usd": 2})
	d.wantCalls(20)
}
