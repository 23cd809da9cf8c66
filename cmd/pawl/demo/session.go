package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/run"
	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/llm/simulated"
)

// desk is one of the shop's other bots: what it is asked about, and the fact that answers each topic.
type desk struct {
	name, description string
	known, missed     [][2]string
	unanswerable      []string // questions that nobody has written the answer to
	binds             string   // lines of front matter
}

var (
	orders = desk{
		name: "orders", description: "Changes to orders that have not shipped",
		known:        [][2]string{{"tracking", "see the link in your email"}, {"packaging", "plain and recyclable"}},
		missed:       [][2]string{{"cancelling", "free until it ships"}, {"addresses", "change them under My Orders"}, {"backorders", "we write when it is back"}, {"collection", "from any of our shops"}},
		unanswerable: []string{"Do you send to Antarctica?", "Is Antarctica covered?", "Can I get monogramming?"},
		binds:        "skills: [change-an-order]\ncontext_files: [opening-hours]\nknowledge: [help-centre]\n",
	}
	billing = desk{
		name: "billing", description: "Invoices and payments",
		known:  [][2]string{{"invoices", "sent by email"}, {"currencies", "dollars and euros"}, {"receipts", "in the parcel"}},
		missed: [][2]string{{"instalments", "three, with no interest"}, {"chargebacks", "write to us first"}},
	}
)

var (
	testedAs = []string{"How do %s work?", "Tell me of %s.", "What about %s?", "Any rule on %s?", "I ask about %s."}
	askedAs  = []string{"Can you help with %s?", "Hi, a word on %s?", "Who deals with %s?"}
)

// openDesk pushes a desk's playbook and test questions, and has its customers rate three weeks of answers.
func (s *story) openDesk(ctx context.Context, d desk) error {
	var instructions strings.Builder
	fmt.Fprintf(&instructions, "You work at the %s desk of a shop.\nAnswer in a sentence or two.\n\n", d.name)
	for _, topic := range d.known {
		fmt.Fprintf(&instructions, "- About %s: %s\n", topic[0], topic[1])
	}
	var cases []dataset.Case
	batch := handlers.RunBatch{Array: true}
	ask := func(question, comment string) {
		answer, n := s.model.Reply(instructions.String(), question), len(batch.Runs)
		r := run.Run{Playbook: d.name, Input: run.Text(question), Output: &answer, Rating: run.Up, Person: fmt.Sprint(d.name, "-customer-", n), At: s.clock.now().Add(-time.Duration(n*37%500) * time.Hour)}
		if answer == simulated.Bluff {
			r.Rating, r.Comment = run.Down, comment
		}
		batch.Runs = append(batch.Runs, r)
	}
	for i, topic := range slices.Concat(d.known, d.missed) {
		for _, form := range testedAs {
			cases = append(cases, dataset.Case{Input: fmt.Sprintf(form, topic[0]), KeyPoints: []string{topic[1]}})
		}
		for _, form := range slices.Repeat(askedAs, map[bool]int{true: 5, false: 1}[i < len(d.known)]) {
			ask(fmt.Sprintf(form, topic[0]), "You should have said: "+topic[1])
		}
	}
	for _, question := range d.unanswerable {
		ask(question, "That is no answer.")
	}
	questions, _ := json.Marshal(cases) // they hold only strings
	file := fmt.Sprintf("---\ndescription: %s\nsamples: %s-questions\n%s---\n%s", d.description, d.name, d.binds, instructions.String())
	_, imported := api.Call(ctx, s.client, handlers.ImportCases, handlers.CaseUpload{Name: d.name + "-questions", Body: questions})
	_, pushed := api.Call(ctx, s.client, handlers.PushFile, handlers.FileUpload{Name: d.name, Body: []byte(file)})
	_, reported := api.Call(ctx, s.client, handlers.ReportRuns, handlers.With[handlers.RunBatch]{Body: batch})
	return cmp.Or(imported, pushed, reported)
}

// improveByHand takes one desk through a session as far as its decision, and leaves suggestions waiting at another.
func (s *story) improveByHand(ctx context.Context) error {
	if err := cmp.Or(s.stockLibrary(ctx), s.openDesk(ctx, orders), s.openDesk(ctx, billing)); err != nil {
		return err
	}
	s.announce("The owner of a second playbook, orders, wants a say at each step, and starts an improvement session with a budget of $3.")
	opening := handlers.Opening{Budget: new(3 * domain.Dollar)}
	now, err := api.Call(ctx, s.client, handlers.StartSession, handlers.PlaybookWith[handlers.Opening]{Name: orders.name, Body: opening})
	ref := handlers.SessionRef{Name: orders.name, ID: now.ID}
	for _, step := range []string{"Understand", "Changes", "Result"} {
		if err == nil {
			now, err = api.Call(ctx, s.client, handlers.GetSession, handlers.SessionQuery{SessionRef: ref, Wait: 60})
		}
		if err != nil {
			return err
		}
		if s.announce(step + ": " + now.Summary); step == "Result" {
			break
		}
		agreed := handlers.SessionWith[handlers.Continuation]{SessionRef: ref, Body: handlers.Continuation{Agreement: handlers.Agreement{Confirmed: true}}}
		if agreed.Body.Estimate, err = api.Call(ctx, s.client, handlers.EstimateStep, handlers.SessionWith[handlers.Budgeting]{SessionRef: ref}); err == nil {
			_, err = api.Call(ctx, s.client, handlers.ContinueSession, agreed)
		}
	}
	asking := handlers.PlaybookWith[handlers.PlaybookAsking]{Name: billing.name, Body: handlers.PlaybookAsking{Asking: handlers.Asking{Confirmed: true}}}
	if _, err = api.Call(ctx, s.client, handlers.ImprovePlaybook, asking); err != nil {
		return err
	}
	s.announce(fmt.Sprintf("The session is %s, and has cost %s. It waits for a person to decide, and so do the assistant's suggestions for a third playbook, billing.", now.Status, now.Cost))
	return s.catchUp(ctx)
}
