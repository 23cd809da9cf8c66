package report_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/evaluation"
	"pawl/domain/scoring"
	"pawl/formats/report"
)

type format func(io.Writer, report.Report) error

var formats = map[string]format{"text": report.Text, "markdown": report.Markdown, "junit": report.JUnit, "html": report.HTML}

func (f format) of(t *testing.T, r report.Report) string {
	t.Helper()
	var text strings.Builder
	if err := f(&text, r); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func sample() report.Report {
	good := []report.Answer{{Passed: true, Score: new(1.0), Text: "Yes, within 30 days.", Findings: []scoring.Finding{{Check: "match", Passed: true, Reason: "has the expected answer"}}}}
	bad := []report.Answer{{Score: new(0.0), Text: "All sales are final.", Findings: []scoring.Finding{{Check: "match", Reason: "lacks the expected answer"}}}}
	r := report.Report{
		Playbook: "support", Question: evaluation.Verdict, Grade: "exact match", Calls: 36, Cost: domain.Dollar / 50,
		Summary: "It is worse, because it breaks a case that must pass.", Luck: "Not likely.", Next: "Do not ship it.",
		Result: &comparison.Result{
			Verdict:   comparison.Worse,
			Incumbent: comparison.Side{Score: 0.825, PassRate: 0.8, Answers: 6, Cost: new(domain.Dollar / 1000), LatencyMS: 420},
			Candidate: comparison.Side{Score: 0.5, PassRate: 0.5, Answers: 6, Misses: 1, Cost: new(domain.Dollar / 500), LatencyMS: 1300},
		},
		Names: [2]string{"old.md", "new.md"},
		Gate:  report.Gate{Status: "failed", Reason: "the verdict is worse"},
		Cases: []report.Case{
			{Outcome: report.Broken, Incumbent: good, Candidate: bad},
			{Outcome: report.Broken, Incumbent: good, Candidate: slices.Concat(good, bad), Confirmed: true},
			{Outcome: report.Broken, Incumbent: good, Candidate: bad, MustPass: true},
			{Outcome: report.Fixed, Incumbent: bad, Candidate: good, Confirmed: true},
			{Outcome: report.Undecided, Incumbent: good, Candidate: []report.Answer{{Trouble: "the judge timed out"}}},
			{Outcome: report.Failed, Incumbent: bad, Candidate: bad},
			{Outcome: report.Passed, Incumbent: good, Candidate: good},
		},
	}
	for i := range r.Cases {
		r.Cases[i].Number, r.Cases[i].Input, r.Cases[i].Expected = i+1, "Can I return it?", []string{"30 days"}
	}
	return r
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in\n%s", part, text)
		}
	}
}

func TestWhatMattersMostComesFirst(t *testing.T) {
	for _, f := range []format{report.Text, report.Markdown} {
		inOrder(t, f.of(t, sample()), "Worse", "It is worse", "old.md", "82.5%", "$0.0010", "1.3 s",
			"must pass", "Case 3 (unconfirmed)", "confirmed by repeats", "Case 2", "Can I", "30 days", "Yes, within", "All sales", "Lacks the",
			"Broken, unconfirmed", "Case 1", "Fixed", "Case 4", "Not likely", "Exact match", "36 calls, $0.02", "Do not ship")
	}
}

func TestWordsThatWouldMislead(t *testing.T) {
	for _, test := range []struct {
		change    func(*report.Report)
		want, not string
	}{
		{func(r *report.Report) { r.Question = evaluation.Promote }, "Broken", "confirmed"},
		{func(r *report.Report) { r.Question, r.Summary = evaluation.Steadiness, "It varies." }, "Varied", "Broken|Fixed|Worse|Candidate"},
		{func(r *report.Report) { r.Cost, r.Incumbent.Cost, r.Candidate.Cost = 0, nil, nil }, "cost unknown", `\$0`},
		{func(r *report.Report) { r.Result = nil }, "No verdict", "Pass rate"},
	} {
		for name, f := range formats {
			r := sample()
			test.change(&r)
			if got := f.of(t, r); !strings.Contains(got, test.want) || regexp.MustCompile(test.not).MatchString(got) {
				t.Errorf("%s: want %q and not %q in\n%s", name, test.want, test.not, got)
			}
		}
	}
}

func TestJUnitAgreesWithTheGate(t *testing.T) {
	for status, want := range map[string][2]int{"passed": {0, 0}, "failed": {3, 0}, "inconclusive": {0, 1}} {
		r := sample()
		r.Gate.Status = status
		text := formats["junit"].of(t, r)
		count := func(tag string) int { return strings.Count(text, "<"+tag+" ") }
		if [2]int{count("failure"), count("error")} != want || count("skipped") != 1 || count("testcase") != 8 {
			t.Errorf("%s:\n%s", status, text)
		}
	}
}

func TestPolicyAllowsThePagesStyle(t *testing.T) {
	page := formats["html"].of(t, sample())
	hash := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<style>(.*)</style>`).FindStringSubmatch(page)[1]))
	inOrder(t, html.UnescapeString(page), "default-src 'none'", base64.StdEncoding.EncodeToString(hash[:]), "case-3", "case-2", "case-7")
}

// saying puts a text everywhere that a user's or a model's can be.
func saying(text string, copies int) report.Report {
	r := sample()
	r.Playbook, r.Dataset, r.Trouble, r.Names, r.Warnings = text, text, text, [2]string{text, text}, slices.Repeat([]string{text}, copies)
	answers := []report.Answer{{Text: text, Trouble: text, ToolCalls: []domain.ToolCall{{Name: text}}, Findings: []scoring.Finding{{Reason: text}}}}
	for i := range r.Cases {
		c := &r.Cases[i]
		c.Input, c.Expected, c.Incumbent, c.Candidate = text, []string{text}, answers, answers
	}
	r.Cases = slices.Repeat(r.Cases, copies)
	return r
}

func TestLongReportsAreCutShort(t *testing.T) {
	for _, word := range []string{"😀", "` ", "@ ", "𝐀@ "} {
		r := saying(strings.Repeat(word, 700), 30)
		text := formats["text"].of(t, r)
		inOrder(t, text, "and 25 more", "and 27 more")
		if got := strings.Count(text, "  Case "); got != 8 {
			t.Errorf("the text has %d cases", got)
		}
		if got := formats["markdown"].of(t, r); len(got) >= 60_000 || !strings.Contains(got, "Do not ship") {
			t.Errorf("%q: the Markdown has %d bytes", word, len(got))
		}
	}
}

// outsideCode drops code spans, which end at a run of backticks as long as the one that opened them.
func outsideCode(markdown string) (outside string) {
	for line := range strings.Lines(markdown) {
		fence := ""
		for _, token := range regexp.MustCompile("`+|[^`]+").FindAllString(line, -1) {
			switch {
			case token == fence:
				fence = ""
			case fence == "" && token[0] == '`':
				fence = token
			case fence == "":
				outside += token
			}
		}
		outside += fence
	}
	return outside
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{
		"@sam #12 ![a](https://a.example) www.a.example", "`` ` @sam\n\n# <script>", "\x1b[2J\x00\xff\u202e\u009b]]>\uffff", `\` + "`@sam", strings.Repeat("長", 300),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := saying(text, 1)
		for line := range strings.SplitSeq(formats["text"].of(t, r), "\n") {
			if utf8.RuneCountInString(line)+strings.Count(line, "長") > 100 || strings.ContainsFunc(line, unicode.IsControl) || !utf8.ValidString(line) {
				t.Errorf("text: %q", line)
			}
		}
		if got := outsideCode(formats["markdown"].of(t, r)); regexp.MustCompile("[`@<\\[\\\\_~]|#\\d|://|www\\.\\w").MatchString(got) {
			t.Errorf("markdown: %s", got)
		}
		if err := xml.Unmarshal([]byte(formats["junit"].of(t, r)), new(struct{})); err != nil {
			t.Error(err)
		}
		if got := formats["html"].of(t, r); strings.Contains(got, "<script") || strings.Count(got, "<details") != len(r.Cases) {
			t.Errorf("html: %s", got)
		}
	})
}
