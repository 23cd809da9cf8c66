package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/advice"
	"pawl/domain/change"
	"pawl/domain/errand"
	"pawl/domain/evidence"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/suggestion"
	"pawl/eventstore"
	"pawl/formats/playbookfile"
)

// The assistant is told of this many dismissed changes, and of this many context files.
const (
	maxAvoided  = 10
	maxBindable = 100
)

func (tx *Tx) suggestions(name string) instance[suggestion.State] {
	return open(tx, suggestion.Machine, tx.Caller.Workspace, name)
}

// Asking is a request to the assistant.
type Asking struct {
	Model     string `json:"model,omitempty" doc:"The profile that reads and writes; by default the playbook's writer"`
	Note      string `json:"note,omitempty" doc:"What it should look at"`
	MaxRuns   int    `json:"max_runs,omitempty" doc:"The most bad runs to read; 2000 by default and at most"`
	Confirmed bool   `json:"confirmed,omitempty" doc:"Without it, the request is refused with the price in details"`
}

// PlaybookAsking asks the assistant about a playbook.
type PlaybookAsking struct {
	Asking
	Dataset string `json:"dataset,omitempty" doc:"Learn from this dataset's training cases; by default, from those of the latest comparisons"`
}

// Request is a request to the assistant, and what came of it.
type Request struct {
	ID       string      `json:"id,omitempty"`
	Kind     errand.Kind `json:"kind" enum:"improve,verify,revise"`
	Model    string      `json:"model"`
	Answers  int         `json:"answers" doc:"How many it is given to read"`
	Quote    model.Quote `json:"quote"`
	Price    string      `json:"price" doc:"What it reads and costs, in words"`
	Answered int         `json:"calls_answered"`
	Finished bool        `json:"finished"`
	model.Bill

	Summary     string           `json:"summary,omitempty" doc:"What came of it, in words"`
	Trouble     string           `json:"trouble,omitempty" doc:"Why nothing did"`
	Read        int              `json:"answers_read"`
	Proposed    int              `json:"proposed"`
	Recorded    int              `json:"recorded"`
	Suggestions []Suggestion     `json:"suggestions,omitempty"`
	Findings    []advice.Finding `json:"findings,omitempty"`
	Refused     []advice.Refused `json:"refused,omitempty"`
	Erased      bool             `json:"erased,omitempty" doc:"What it wrote has been erased with one of its sources"`
}

func quoteRequest(r errand.Requested) Request {
	price := fmt.Sprintf("the assistant reads %s in %s to %s, for about %s and at most %s",
		domain.Count(r.Answers, "answer"), domain.Count(r.Quote.Calls, "call"), r.Model, r.Quote.Likely, r.Quote.Ceiling)
	return Request{Kind: r.Kind, Model: r.Model, Answers: r.Answers, Quote: r.Quote, Price: price}
}

func (tx *Tx) describeRequest(id string, s *errand.State) (Request, error) {
	r := quoteRequest(s.Requested)
	if r.ID, r.Answered, r.Bill, r.Finished = id, len(s.Outcomes), s.Bill, s.Result != nil; !r.Finished {
		return r, nil
	}
	if r.Read, r.Proposed, r.Recorded, r.Trouble = s.Result.Read, s.Result.Proposed, s.Result.Recorded, s.Result.Trouble; r.Trouble != "" {
		r.Summary = "Nothing came of it: " + r.Trouble + "."
		return r, nil
	}
	r.Summary = fmt.Sprintf("It read %s, and proposed %s: %d recorded, and %d refused.", domain.Count(r.Read, "answer"), domain.Count(r.Proposed, "change"), r.Recorded, r.Proposed-r.Recorded)
	if s.Kind == errand.Verify && r.Proposed == 0 {
		r.Summary = fmt.Sprintf("It compared the edits with %s.", domain.Count(r.Read, "answer"))
	}
	if unread := s.Unread(); unread > 0 {
		r.Summary += fmt.Sprintf(" The model failed on %d of the %d groups, which went unread.", unread, s.Groups)
	}
	if r.Recorded == 0 && s.Kind != errand.Verify {
		r.Summary += " With no change recorded, no effect is expected."
	}
	report, err := tx.report(s)
	if r.Erased = errors.Is(err, domain.ErrErased); r.Erased {
		return r, nil
	}
	r.Findings, r.Refused = tx.visibleFindings(report.Findings), report.Refused
	if s.Playbook != "" && err == nil {
		r.Suggestions, err = tx.desk(s.Playbook).describeAll(func(item suggestion.Item) bool { return item.Request == id })
	}
	return r, err
}

// report opens what a request wrote. It is empty if the request failed.
func (tx *Tx) report(s *errand.State) (report advice.Report, err error) {
	if s.Result != nil && s.Result.Report != nil {
		err = tx.unsealValue(*s.Result.Report, &report)
	}
	return report, err
}

// commission prices a request and, if it is confirmed, starts it.
func (tx *Tx) commission(request errand.Request, assistant *calls.Assistant, d *dossier, asking Asking) (Request, error) {
	profile, err := tx.pricedModel(request.Model)
	if err = cmp.Or(err, domain.CheckNote("note", asking.Note)); err != nil {
		return Request{}, err
	}
	brief(assistant, profile, d, asking.Note)
	if request, err = tx.priceErrand(request, assistant); err != nil {
		return Request{}, err
	}
	quoted := quoteRequest(errand.Requested(request))
	if !asking.Confirmed {
		return quoted, unconfirmed(quoted, "%s", quoted.Price)
	}
	quoted.ID = tx.newID()
	return quoted, tx.startErrand(quoted.ID, request, assistant)
}

func brief(a *calls.Assistant, profile model.Profile, d *dossier, note string) {
	a.Evidence, a.Results, a.Note = evidence.Gather(d.items), d.results, note
	a.Room = calls.RoomFor(profile, a.House+a.Content.Instructions+a.Text.Body)
}

var errNothingToLearn = domain.Conflict.Errorf("nothing_to_learn", "there is nothing to learn from: no run of the last 30 days was rated down or failed, and no training case failed in a recent comparison")

// writerModel is the profile that writes for a playbook.
func (tx *Tx) writerModel(name, chosen string) string {
	s := tx.playbook(name).state()
	return cmp.Or(chosen, s.Settings.WriterModel, tx.composed(name, s.Draft.Content).Model)
}

// assistantFor shows the assistant a playbook's draft, what it could bring in, and what was turned down.
func (tx *Tx) assistantFor(kind errand.Kind, name string, s *playbook.State) *calls.Assistant {
	a := &calls.Assistant{Task: kind, Content: s.Draft.Content, House: tx.houseText(name), World: change.World{Tools: map[string][]change.RemoteTool{}}}
	for _, profileName := range sortedKeys(tx.profiles()) {
		if _, unusable := tx.pricedModel(profileName); unusable == nil {
			a.World.Models = append(a.World.Models, profileName)
		}
	}
	files, _ := tx.visibleTexts(resource.ContextFile, "", maxBindable) // a caller who may list none is offered none
	for _, file := range files {
		a.World.ContextFiles = append(a.World.ContextFiles, file.Name)
	}
	a.World.Knowledge, _ = tx.visibleBases("", maxBindable) // likewise
	for _, binding := range a.Content.MCPServers {
		if server, unknown := tx.endpoint(model.MCPServer, binding.Name); unknown == nil {
			a.World.Tools[binding.Name] = calls.Offered(tx.ctx, server, tx.service.Getenv)
		}
	}
	return a
}

// avoid tells the assistant of the latest changes that were dismissed, but none written from a question that is now held out.
func (tx *Tx) avoid(a *calls.Assistant, d *dossier, name string, heldOut map[string]bool) {
	desk := tx.desk(name)
	dismissed := desk.batch.Where(func(item suggestion.Item) bool { return item.Status == suggestion.Dismissed })
	for _, item := range dismissed[max(0, len(dismissed)-maxAvoided):] {
		s, erased := desk.open(item)
		if erased == nil && !slices.ContainsFunc(tx.errand(item.Request).state().Seen, func(hash string) bool { return heldOut[hash] }) {
			a.Avoid, d.sources = append(a.Avoid, calls.Gist(s.Change)), append(d.sources, tx.errand(item.Request).state().Brief.Key)
		}
	}
}

func (tx *Tx) playbookEvidence(name string, s *playbook.State, in PlaybookAsking) (*dossier, error) {
	d, search := &dossier{heldOut: map[string]bool{}}, runSearch{playbooks: []string{name}, limit: in.MaxRuns}
	tests, err := tx.latestTests(name, s, in.Dataset)
	if in.Dataset != "" {
		_, missing := tx.existingDataset(in.Dataset)
		err = cmp.Or(err, tx.mayUse(s, in.Dataset), missing)
	}
	if err = cmp.Or(err, tx.gatherRuns(d, search)); err != nil {
		return nil, err
	}
	for _, datasetName := range sortedKeys(tests) {
		e := tx.evaluation(tests[datasetName]).state()
		division, err := tx.dataset(datasetName).state().Divide(e.Plan.DatasetVersion, tx.unseal, nil, "")
		maps.Copy(d.heldOut, tx.dataset(datasetName).state().Hashes(division.HeldOut))
		if err = cmp.Or(err, tx.gatherTests(d, e, sideOf(e.Plan, s.Published()), division.Training)); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (tx *Tx) assist(kind errand.Kind, in *PlaybookWith[PlaybookAsking]) (Request, error) {
	state, err := tx.existing(in.Name)
	if err != nil {
		return Request{}, err
	}
	published, err := state.Version(max(1, state.Published()))
	d, failure := tx.playbookEvidence(in.Name, state, in.Body)
	if err = cmp.Or(err, failure); err != nil {
		return Request{}, err
	}
	assistant := tx.assistantFor(kind, in.Name, state)
	if kind == errand.Verify {
		asFile := func(c playbook.Content) string { return string(playbookfile.Format(playbookfile.File{Content: c})) }
		if assistant.Edited = advice.EditedLines(asFile(published.Content), asFile(state.Draft.Content)); len(assistant.Edited) == 0 {
			return Request{}, domain.Conflict.Errorf("nothing_to_verify", "the draft is the same as version %d: edit it first", published.Number)
		}
	} else if !d.teaches() {
		return Request{}, errNothingToLearn
	}
	tx.avoid(assistant, d, in.Name, d.heldOut)
	request, err := tx.commission(d.request(kind, in.Name, tx.writerModel(in.Name, in.Body.Model)), assistant, d, in.Body.Asking)
	return request, cmp.Or(tx.suggestions(in.Name).do(suggestion.Ask{Request: request.ID}), err)
}

// ImprovePlaybook asks for suggestions.
var ImprovePlaybook = define(Spec{
	Name: "improve_playbook", Route: "POST /v1/playbooks/{name}/suggestions/improve", Needs: access.Edit, Also: toAssist, Status: 202, BodyOptional: true,
	Summary: "Have the assistant suggest changes to the draft, from bad runs and failed training cases. They replace those that wait",
}, func(tx *Tx, in *PlaybookWith[PlaybookAsking]) (Request, error) { return tx.assist(errand.Improve, in) })

// VerifyDraft asks what a person's edits do.
var VerifyDraft = define(Spec{
	Name: "verify_draft", Route: "POST /v1/playbooks/{name}/suggestions/verify", Needs: access.Edit, Also: toAssist, Status: 202, BodyOptional: true,
	Summary: "Have the assistant say what the draft's edits improve, risk and remove",
}, func(tx *Tx, in *PlaybookWith[PlaybookAsking]) (Request, error) { return tx.assist(errand.Verify, in) })

// awaitRequest reads one of a playbook's or a resource's requests.
func (tx *Tx) awaitRequest(id string, wait float64, playbookName, resourceID string) (Request, error) {
	if s := tx.errand(id).state(); !slices.Contains([]errand.Kind{errand.Improve, errand.Verify, errand.Revise}, s.Kind) || s.Playbook != playbookName || s.Resource != resourceID {
		return Request{}, domain.NotFound.Errorf("request_not_found", "there is no request to the assistant with the id %.100q", id)
	}
	await(tx.errand(id), wait, func(s *errand.State) bool { return s.Result != nil })
	now := tx.scratch()
	return now.describeRequest(id, now.errand(id).state())
}

// GetRequest reads a request to the assistant.
var GetRequest = define(Spec{
	Name: "get_request", Route: "GET /v1/playbooks/{name}/requests/{id}", Needs: access.Read, Also: withRuns,
	Summary: "Read the progress of a request to the assistant and, once it has finished, all that came of it",
}, func(tx *Tx, in *EvaluationWait) (Request, error) { return tx.awaitRequest(in.ID, in.Wait, in.Name, "") })

// fingerprintOf is the same for suggestions that do the same.
func (tx *Tx) fingerprintOf(s advice.Suggestion) string {
	return tx.pseudonyms().Digest("suggestion", s.Change.Identity())
}

// admitReport reads what the assistant wrote, and refuses what a person has dismissed or, if it stays, what already waits.
func (tx *Tx) admitReport(s *errand.State, waitingStays bool) (report advice.Report, err error) {
	err = tx.written(s, &report)
	batch := tx.suggestions(s.Playbook).state()
	report.Suggestions = slices.DeleteFunc(report.Suggestions, func(proposed advice.Suggestion) bool {
		refusal := change.Refusal{Code: "dismissed", Reason: "the same change was dismissed before"}
		if fingerprint := tx.fingerprintOf(proposed); !batch.Has(fingerprint, suggestion.Dismissed) {
			if refusal = advice.Repeated; !waitingStays || !batch.Has(fingerprint, suggestion.Waiting) {
				return false
			}
		}
		report.Refuse(string(proposed.Change.Kind), proposed.Change.Target, refusal)
		return true
	})
	return report, err
}

// finishWith counts a report, and seals it.
func finishWith(report advice.Report, key *eventstore.Key) errand.Finish {
	finish := errand.Finish{Report: SealValue(key, report), Read: report.Read, Recorded: len(report.Suggestions)}
	if report.Rewrite != nil {
		finish.Recorded++
	}
	finish.Proposed = finish.Recorded
	for _, refused := range report.Refused {
		if finish.Refused = append(finish.Refused, refused.Code); refused.Kind != advice.FindingKind {
			finish.Proposed++
		}
	}
	return finish
}

func (tx *Tx) deliverSuggestions(id string, s *errand.State, key *eventstore.Key) (finish errand.Finish, err error) {
	offer := suggestion.Offer{Request: id, Swap: key != nil && s.Kind == errand.Improve}
	if key != nil {
		var report advice.Report
		report, err = tx.admitReport(s, !offer.Swap)
		for i, proposed := range report.Suggestions {
			offer.Entries = append(offer.Entries, suggestion.Entry{Index: i, Fingerprint: tx.fingerprintOf(proposed), Idea: proposed.Idea()})
		}
		finish = finishWith(report, key)
	}
	if s.Session != "" { // its changes wait only once they have been checked
		return finish, err
	}
	return finish, cmp.Or(err, tx.suggestions(s.Playbook).do(offer))
}
