package main

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pawl/test/harness"
)

func TestEachVerdictHasItsExitStatus(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		old, next, flags string
		status           int
		want             object
	}{
		"better":        {"", "abcdef", "", 0, object{"failed": []any{}, "gain": 1, "wins": 6, "losses": 0, "ties": 0, "p_value": 1.0 / 64, "fixed": 6}},
		"promising":     {"ab", "abc", "", 0, object{"failed": []string{"sign", "spread"}, "fixed": 1, "broken": 0, "calls": 16}},
		"no_difference": {"abc", "abc", "", 0, object{"ties": 6, "undecided": 0, "calls": 12}},
		"regressions":   {"ab", "bcd", "", 1, object{"fixed": 2, "broken": 1, "cases.0.outcome": "broken", "cases.0.confirmed": true}},
		"worse":         {"abcdef", "", "", 1, object{"losses": 6, "gain": -1}},
		"not_proved":    {"ab", "abc", "--require better", 1, object{"question": "promote"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, test.old, test.next, "abcdef")
			d.compare(test.status, test.flags).Has(object{"verdict": name, "calls": d.model.Calls()}).Has(test.want).Holds("cost_usd", "summary", "luck", "next_step")
		})
	}
}

func TestRequiringBetterRepeatsNothingAndStopsOnlyToReject(t *testing.T) {
	t.Parallel()
	const twenty = "abcdefghijklmnopqrst"
	d := newDesk(t, "", twenty, twenty)
	d.compare(0, "--require better").Has(object{"verdict": "better", "wins": 20})
	d.wantCalls(40)

	d = newDesk(t, twenty, "", twenty)
	if d.compare(1, "--require better").Has(object{"verdict": "not_proved", "stopped_early": true}); d.model.Calls() > 24 {
		t.Errorf("a hopeless candidate took %d of 40 calls", d.model.Calls())
	}
}

func TestTenFixesCannotHideABrokenCaseThatMustPass(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "z", "abcdefghij", "")
	d.write("cases.jsonl", asking("abcdefghij", "")+asking("z", `, "must_pass": true`))
	d.compare(1, "").Has(object{"verdict": "worse", "failed": []string{"must_pass"}, "fixed": 10, "broken": 1})
	d.compare(1, "--require better").Has(object{"verdict": "not_proved"}).Says("summary", "a case that must pass")
}

func TestOneCaseIsAskedWhicheverSideItIsOnAndProvesNothing(t *testing.T) {
	t.Parallel()
	for _, split := range []string{"train", "holdout"} {
		d := newDesk(t, "", "a", "")
		d.write("cases.jsonl", asking("a", `, "split": "`+split+`"`))
		stdout, stderr := d.run(0, compareFiles+"--yes --json --tries 6")
		harness.JSON(t, split, stdout).Has(object{"verdict": "promising", "failed": []string{"spread"}, "wins": 6, "cases.#": 1})
		says(t, stderr, "nothing can be proved better on fewer than 5 cases")
	}
}

func TestNothingIsSpentWithoutConsentOrOnBadInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "a", "ab", "abc")
	stdout, stderr := d.run(2, compareFiles)
	says(t, stdout, "Price: 3 cases take up to 6 calls, for about $")
	says(t, stderr, "Add --yes")
	stdout, _ = d.run(2, compareFiles+"--json")
	harness.JSON(t, "the price", stdout).Has(object{"cases": 3, "quote.calls": 6}).Holds("at_most.ceiling_usd")

	d.write("shop.md", "You answer for {{shop}}.\n")
	d.write("broken.jsonl", asking("a", "")+"{\n")
	d.write("ungraded.csv", "question\nWhy?\n")
	for line, cause := range map[string]string{
		"compare old.md shop.md cases.jsonl":      "{{shop}}",
		"compare shop.md new.md cases.jsonl":      "{{shop}}",
		"compare old.md absent.md cases.jsonl":    "absent.md",
		"compare old.md new.md broken.jsonl":      "line 2",
		"compare old.md new.md ungraded.csv":      "to grade by",
		compareFiles + "--resume":                 "to resume",
		compareFiles + "--retry":                  "--resume",
		compareFiles + "--tries 0":                "--tries",
		compareFiles + "--tries 21":               "tries",
		compareFiles + "--grade fuzzy":            "grade",
		compareFiles + "--require luck":           "--require",
		compareFiles + "--budget 0.000001":        "budget",
		compareFiles + "--html absent/index.html": "absent/index.html",
	} {
		stdout, stderr := d.run(2, line+" --yes")
		if says(t, stderr, cause); stdout != "" {
			t.Errorf("%s printed a result: %s", line, stdout)
		}
	}
	delete(d.env, "PAWL_MODEL_PRICE")
	_, stderr = d.run(2, compareFiles+"--yes")
	says(t, stderr, "PAWL_MODEL_PRICE")
	d.wantCalls(0)
}

func TestBothFilesTakeTheChecksOfEither(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "", "", "ab")
	d.write("old.md", "---\nchecks: [never_say]\nnever_say: [guaranteed]\n---\n"+knowing("ab"))
	d.compare(1, "").Has(object{"checks": []string{"never_say"}, "incumbent.misses": 0, "candidate.misses": 2})
}

func TestEveryReportTellsTheSameStory(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "ab", "bc", "abcd")
	d.model.Script(func(_ harness.Prompt, usual string) string { return usual + " <script>" })
	stdout, _ := d.run(1, compareFiles+"--yes --junit pawl.xml --markdown summary.md --html report.html")
	for _, text := range []string{stdout, d.read("pawl.xml"), d.read("summary.md"), d.read("report.html")} {
		says(t, strings.ReplaceAll(text, `\`, ""), "Regressions", "old.md", "new.md", "Broken, confirmed by repeats", "Where is itema?", "Could it be luck?", "Next step")
		omits(t, text, "Playbook", "pawl.compared", "Dataset", "Review")
	}
	omits(t, d.read("report.html"), "<script", "src=", "href=\"http")

	var junit struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
	}
	// The gate is a test too, and it fails beside the broken case.
	if err := xml.Unmarshal([]byte(d.read("pawl.xml")), &junit); err != nil || junit.Tests != 5 || junit.Failures != 2 {
		t.Errorf("the JUnit report has %+v: %v", junit, err)
	}
	report := d.compare(1, "").Has(object{"names": []string{"old.md", "new.md"}, "gate.status": "failed", "cases.#": 4, "cases.0.incumbent.0.text": "shelf a <script>"})
	omits(t, report.Body, "review")
}

func TestTheUsersOwnAgentAnswersInPlaceOfTheModel(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "", "", "abc")
	d.write("old.md", "---\nchecks: [claim_source]\nvars: {shop: Acme}\n---\nAnswer for {{shop}}.\n")
	d.write("new.md", "Answer well.\n")
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := harness.JSON(t, "the agent's request", string(body)).Has(object{"test": true})
		if omits(t, request.Body, "shelf", "{{"); r.Header.Get("Authorization") != "Bearer agent-secret" || r.Header.Get("Pawl-Test") != "true" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if request.Text("playbook.instructions") == "Answer well.\n" && request.Text("case.input") == "Where is itemb?" {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			_ = json.NewEncoder(w).Encode(object{"answer": "shelf a, shelf b or shelf c", "usage": object{"cost_usd": 0.25}})
		}
	}))
	defer agent.Close()
	delete(d.env, "PAWL_MODEL")

	d.compare(3, "--agent "+agent.URL).Has(object{"verdict": "inconclusive"}).Says("trouble", "PAWL_AGENT_KEY")
	d.env["PAWL_AGENT_KEY"] = "agent-secret"
	d.compare(1, "--agent "+agent.URL).
		Has(object{"verdict": "regressions", "broken": 1, "undecided": 0, "cases.1.outcome": "broken", "checks": []any{}, "cost_usd": 0}).
		Says("warnings.0", "claim_source is off on both sides")
	d.wantCalls(0)
}

func TestSteadyAsksEverythingTwice(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "abcde", "", "abcde")
	stdout, _ := d.run(0, "steady old.md cases.jsonl --yes")
	says(t, stdout, "0 of 5 cases went both ways")
	d.wantCalls(10)

	d.model.Script(harness.Fickle("Where is itema?", "Where is itemb?"))
	stdout, _ = d.run(1, "steady old.md cases.jsonl --yes")
	says(t, stdout, "2 of 5 cases went both ways", "unsteady")
}

func TestWhatTheFilesBindIsGivenOnTheCommandLine(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "", "", "ab")
	d.write("new.md", "---\nmodel: larger\ncontext_files: [stock]\n---\nAnswer.\n")
	d.write("stock.md", knowing("ab"))
	_, stderr := d.run(2, compareFiles+"--yes --context stock.md")
	says(t, stderr, "--price larger=")
	_, stderr = d.run(2, compareFiles+"--yes --price larger=0,0")
	says(t, stderr, `"stock"`)
	d.compare(0, "--price larger=0,0 --context stock.md").Has(object{"fixed": 2, "candidate.cost_per_answer_usd": 0})
}
