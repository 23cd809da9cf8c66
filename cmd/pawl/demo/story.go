package demo

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"pawl/cmd/pawl/app"
	"pawl/domain"
	"pawl/domain/installation"
	"pawl/domain/run"
	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/llm/simulated"
)

var (
	//go:embed story/support.md
	playbookFile []byte
	//go:embed story/samples.jsonl
	samples []byte
	//go:embed story/more-samples.jsonl
	moreSamples []byte
	//go:embed story/optimised.md
	optimised string
)

const (
	day             = 24 * time.Hour
	storyDays       = 47
	customersPerDay = 30
)

var support = handlers.PlaybookRef{Name: "support"}

// story is a few weeks in the life of a shop's support bot.
type story struct {
	out    io.Writer
	model  *simulated.Model
	clock  clock
	server *app.Server
	client api.Client

	day  int
	told string // the position of the last event that was narrated
}

func (s *story) tell(ctx context.Context) error {
	s.announce("The shop imports nine sample questions, and pushes a thin playbook with autopilot on.")
	if err := s.importSamples(ctx, samples); err != nil {
		return err
	}
	if _, err := api.Call(ctx, s.client, handlers.PushFile, handlers.FileUpload{PlaybookRef: support, Body: playbookFile}); err != nil {
		return err
	}
	if err := s.liveUntil(ctx, storyDays-2); err != nil {
		return err
	}

	s.announce("The shop adds seven samples. An outside optimiser submits a text that covers them all, and drops the line on parcel tracking, which no sample asks about and most customers do.")
	if err := s.importSamples(ctx, moreSamples); err != nil {
		return err
	}
	candidate := handlers.Candidate{Instructions: optimised, Rationale: "Covers every sample, and drops what none of them needs.", Confirmed: true}
	if _, err := api.Call(ctx, s.client, handlers.SubmitCandidate, handlers.PlaybookWith[handlers.Candidate]{PlaybookRef: support, Body: candidate}); err != nil {
		return err
	}
	if err := s.liveUntil(ctx, storyDays); err != nil {
		return err
	}
	if err := s.improveByHand(ctx); err != nil {
		return err
	}
	return s.sumUp(ctx)
}

func (s *story) importSamples(ctx context.Context, file []byte) error {
	_, err := api.Call(ctx, s.client, handlers.ImportCases, handlers.CaseUpload{Name: "support-samples", Body: file})
	return err
}

// liveUntil lets days pass. On each, Pawl does the work that is due, and customers rate the live version.
func (s *story) liveUntil(ctx context.Context, last int) error {
	for ; s.day < last; s.day++ {
		for _, part := range []func(context.Context) error{s.catchUp, s.serveCustomers, s.catchUp} {
			if err := part(ctx); err != nil {
				return err
			}
		}
		s.clock.offset.Add(int64(day))
	}
	return nil
}

// catchUp waits until the server has no work due, and narrates what it did.
func (s *story) catchUp(ctx context.Context) error {
	for decisions := s.server.Service.Decisions; ; {
		changed := decisions.Changed()
		due, err := decisions.Due(ctx, s.clock.now())
		if err != nil {
			return err
		}
		if len(due) == 0 {
			return s.narrate(ctx)
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// serveCustomers has the live version answer a day's questions. Most customers
// ask about a parcel, and most like any answer that is not a bluff.
func (s *story) serveCustomers(ctx context.Context) error {
	fetched, err := api.Call(ctx, s.client, handlers.GetLive, handlers.Served{PlaybookRef: support})
	if err != nil {
		return err
	}
	var live handlers.Live
	if err := json.Unmarshal(fetched.Body, &live); err != nil {
		return err
	}
	others := []string{"Can I return these boots?", "Is delivery free?", "Are refunds quick?", "How do I cancel?"}
	noise, batch := rand.New(rand.NewPCG(1, uint64(s.day))), handlers.RunBatch{Array: true}
	for customer := range customersPerDay {
		question := "Where is the tracking link for my parcel?"
		if noise.Float64() < 0.4 {
			question = others[noise.IntN(len(others))]
		}
		answer, rating := s.model.Reply(live.Instructions, question), run.Down
		if answer != simulated.Bluff && noise.Float64() < 0.85 {
			rating = run.Up
		}
		batch.Runs = append(batch.Runs, run.Run{
			Playbook: live.Name, Version: live.Version, Input: run.Text(question), Output: &answer,
			Rating: rating, Person: fmt.Sprintf("customer-%d", customer),
		})
	}
	if _, err := api.Call(ctx, s.client, handlers.ReportRuns, handlers.With[handlers.RunBatch]{Body: batch}); err != nil {
		return err
	}
	return s.countVotes(ctx)
}

// countVotes has Pawl look at the new ratings now. By itself it would within a moment, but a day here is shorter.
func (s *story) countVotes(ctx context.Context) error {
	if err := s.server.Service.Runs.Sync(ctx); err != nil {
		return err
	}
	_, err := handlers.WatchVersion.Do(ctx, s.server.Service, handlers.AsPawl(installation.DefaultWorkspace), &handlers.Votes{PlaybookRef: support})
	return err
}

// narrated is the events worth telling of, with what to say before their own words.
var narrated = map[string]string{
	"playbook.check_finished":      "Weekly check.",
	"playbook.candidate_submitted": "Version %d is a candidate.",
	"playbook.candidate_rejected":  "Version %d:",
	"playbook.version_went_live":   "Version %d:",
	"playbook.version_confirmed":   "Version %d:",
	"playbook.version_rolled_back": "Version %d:",
}

// narrate reads the new events, as any subscriber could.
func (s *story) narrate(ctx context.Context) error {
	page, err := api.Call(ctx, s.client, handlers.ListEvents, handlers.EventQuery{After: s.told, Type: "playbook", Playbook: support.Name})
	for _, event := range page.Items {
		var e struct {
			Type string
			Data struct {
				Version                     int
				Outcome, Summary, Rationale string
			}
		}
		if err := json.Unmarshal(event.JSON, &e); err != nil {
			return err
		}
		s.told = fmt.Sprint(event.Position)
		if lead := narrated[e.Type]; lead != "" {
			gist := e.Data.Rationale[strings.LastIndexByte(e.Data.Rationale, '\n')+1:]
			s.announce(strings.Replace(lead, "%d", fmt.Sprint(e.Data.Version), 1) + " " + e.Data.Outcome + e.Data.Summary + gist)
		}
	}
	return err
}

// announce prints a dated paragraph.
func (s *story) announce(text string) {
	const width = 92
	line := fmt.Sprintf("\nDay %-3d", s.day)
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) >= width {
			say(s.out, "%s", line)
			line = "       "
		}
		line += " " + word
	}
	say(s.out, "%s", line)
}

func (s *story) sumUp(ctx context.Context) error {
	p, err := api.Call(ctx, s.client, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: support})
	if err != nil {
		return err
	}
	say(s.out, "\nWhere the %s of %s stand (simulated model):\n", domain.Count(len(p.Versions)+1, "version"), p.Name)
	for number := 1; number <= len(p.Versions)+1; number++ {
		v, _ := p.Find(number)
		line := fmt.Sprintf("    v%d  %-11s  %-9s", v.Version, v.State, v.Origin)
		if v.Comparison != nil {
			line += fmt.Sprintf("  shadow test %.2f to %.2f, %s", v.Incumbent.Score, v.Candidate.Score, v.Comparison.Verdict)
		}
		if v.Confirmed {
			line += ", confirmed"
		}
		say(s.out, "%s", strings.TrimRight(line, " "))
	}
	return nil
}
