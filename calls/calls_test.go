package calls

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/scoring"
	"pawl/llm"
	"pawl/llm/simulated"
)

var client = llm.New(func(string) string { return "" })

func serve(t *testing.T, handler http.Handler) model.Profile {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return model.Profile{Name: t.Name(), BaseURL: server.URL, Model: "test", Price: &model.Price{Input: domain.Dollar, Output: domain.Dollar}}
}

// replying is a model that always says one thing. It passes on the requests that it gets.
func replying(t *testing.T, reply string) (model.Profile, <-chan string) {
	t.Helper()
	requests := make(chan string, 2)
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- string(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"content": %s}, "finish_reason": "stop"}]}`, quote(reply))
	})), requests
}

// samples are n cases, of which every second one is held out.
func samples(t *testing.T, n int) []dataset.Sample {
	t.Helper()
	c := dataset.Import{Digest: func(kind, text string) string { return kind + text }, Seal: func(text []byte) domain.Sealed { return domain.Sealed{Data: text} }}
	for i := range n {
		side := []dataset.Split{dataset.Train, dataset.Holdout}[i%2]
		c.Cases = append(c.Cases, dataset.Case{Input: fmt.Sprint(side, " question ", i), Split: side, Expected: []string{string(side) + " label"}})
	}
	var s dataset.State
	events, err := c.Decide(&s, domain.Env{})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		e.Apply(&s, domain.Env{})
	}
	all, _, err := s.Samples(1, func(sealed domain.Sealed) ([]byte, error) { return sealed.Data, nil })
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// checked is the brief after the simulated model has missed every sample.
func checked(t *testing.T, all []dataset.Sample) Brief {
	t.Helper()
	profile := serve(t, new(simulated.Model))
	examiner := Examiner{Content: playbook.Content{Instructions: "Be brief."}, Mode: scoring.Equals, Model: profile, Judge: profile}
	rewrite := &playbook.Rewrite{Finding: playbook.Finding{Version: 1}}
	brief := Brief{Samples: all, Playbook: &playbook.State{Rewrite: rewrite, Versions: []playbook.Version{{Content: examiner.Content}}}}
	for _, sample := range all {
		brief.Lessons.Add(examiner.Answer(t.Context(), client, sample))
		rewrite.Finding.Misses = append(rewrite.Finding.Misses, playbook.Miss{Sample: sample.Number(), Check: "match"})
	}
	return brief
}

func write(t *testing.T, brief Brief, changes string) (request string, candidate playbook.Submit) {
	t.Helper()
	profile, requests := replying(t, quote(rewritten{Instructions: "Be kind.", Changes: changes}))
	writer, err := NewWriter(brief, profile)
	if err != nil {
		t.Fatal(err)
	}
	if candidate, _, err = writer.Write(t.Context(), client); err != nil {
		t.Fatal(err)
	}
	return <-requests, candidate
}

func TestWriterNeverSeesHeldOutCases(t *testing.T) {
	brief := checked(t, samples(t, 18))
	// This one passed while the dataset was still too small to hold any out.
	brief.Lessons.passes = []Attempt{{sample: samples(t, 2)[1], text: "holdout label"}}
	brief.Mode = scoring.Equals
	if writer, _ := NewWriter(brief, model.Profile{}); writer.glossary == nil || strings.Contains(quote(writer.request.Messages), "holdout") {
		t.Errorf("want a glossary of nothing held out: %v", writer.request.Messages)
	}
	brief.Mode = scoring.Contains // so that there are no labels
	request, _ := write(t, brief, "Kinder.")
	if strings.Contains(request, "holdout") || !strings.Contains(request, "train question 16") || !strings.Contains(request, simulated.Bluff) {
		t.Errorf("want the training misses and nothing held out: %s", request)
	}
}

func TestWriterSeesWhyEarlierCandidatesFailed(t *testing.T) {
	brief := checked(t, samples(t, 2))
	tried := func(line string, result comparison.Result) playbook.Version {
		text := playbook.Text{Parent: 1, Content: playbook.Content{Instructions: "Be brief.\n" + line}}
		return playbook.Version{Text: text, Test: &playbook.Test{Result: result}, Outcome: "Rolled back: Ms Okafor complained."}
	}
	brief.Playbook.Versions = append(brief.Playbook.Versions,
		tried("Be warm.", comparison.Result{Verdict: comparison.NotProved, Ties: 1, Failed: []string{comparison.Gain}}),
		tried("Be bold.", comparison.Result{Verdict: comparison.Better}))
	brief.Playbook.Refusals = slices.Repeat([]playbook.CandidateRefused{{Reason: "it is empty"}}, 9)
	request, _ := write(t, brief, "Kinder.")
	for text, want := range map[string]bool{"Be warm.": true, "scored no higher": true, "withdrawn": true, "it is empty": true, "Okafor": false} {
		if strings.Contains(request, text) != want {
			t.Errorf("shown %q: want %t in %s", text, want, request)
		}
	}
}

func TestRationaleNeverQuotesAnAnswer(t *testing.T) {
	brief := checked(t, samples(t, 2))
	for changes, kept := range map[string]bool{
		"Asks for a label, and nothing that is guaranteed.": true,
		"Stops it saying " + simulated.Bluff:                false,
		`No more "worry, it IS guaranteed to".`:             false,
	} {
		if _, candidate := write(t, brief, changes); strings.Contains(candidate.Rationale, changes) != kept {
			t.Errorf("%q gave the rationale %q", changes, candidate.Rationale)
		}
	}
}

func TestJudge(t *testing.T) {
	answering, sample := serve(t, new(simulated.Model)), samples(t, 1)[0]
	for reply, decided := range map[string]bool{
		`{"rulings": [{"quote": "", "score": 1}]}`: true,
		`{"rulings": [{"quote": "", "score": 9}]}`: false,
		`{"rulings": []}`:                          false,
		`{}`:                                       false,
	} {
		judge, requests := replying(t, reply)
		for _, variant := range []string{"Be brief.", "Be kind."} {
			examiner := Examiner{Content: playbook.Content{Instructions: variant}, Mode: scoring.Judge, Model: answering, Judge: judge}
			a := examiner.Answer(t.Context(), client, sample)
			if a.Grade.Decided() != decided || a.Grade.Passed != decided || (a.Undecided == "") != decided || a.Bill.Calls != 2 || a.Bill.Cost > examiner.Quote(sample).Ceiling {
				t.Fatalf("%s: got %+v", reply, a)
			}
		}
		if first, second := <-requests, <-requests; first != second {
			t.Errorf("the judge can tell the variants apart:\n%s\n%s", first, second)
		}
	}
}
