package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/google/uuid"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/run"
	"pawl/projections"
)

// RunBatch is one run, or an array of them.
type RunBatch struct {
	Runs  []run.Run
	Array bool
}

// MarshalJSON writes the form that was asked for.
func (b RunBatch) MarshalJSON() ([]byte, error) {
	if !b.Array && len(b.Runs) == 1 {
		return json.Marshal(b.Runs[0])
	}
	return json.Marshal(b.Runs)
}

// UnmarshalJSONFrom reads either form, and stops at the first run past a limit.
func (b *RunBatch) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if b.Array = dec.PeekKind() == '['; !b.Array {
		return b.readRun(dec)
	}
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != ']' {
		err = b.readRun(dec)
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

func (b *RunBatch) readRun(dec *jsontext.Decoder) error {
	if len(b.Runs) == run.MaxBatch {
		return domain.TooLarge.Errorf("too_large", "a request may hold at most %d runs", run.MaxBatch)
	}
	start := dec.InputOffset()
	b.Runs = append(b.Runs, run.Run{})
	if err := json.UnmarshalDecode(dec, &b.Runs[len(b.Runs)-1]); err != nil || dec.InputOffset()-start <= run.MaxBytes {
		return err
	}
	return b.locate(len(b.Runs)-1, domain.TooLarge.Errorf("too_large", "a run may be at most 4 MB, and this one is %d bytes", dec.InputOffset()-start))
}

// locate says which run of an array was refused.
func (b *RunBatch) locate(index int, refusal *domain.Error) error {
	if b.Array {
		refusal = refusal.OnField(strings.TrimSuffix(fmt.Sprintf("%d.%s", index, refusal.Field), "."))
		refusal.Message = fmt.Sprintf("the run at index %d: %s", index, refusal.Message)
	}
	return refusal
}

// Receipt names a stored run.
type Receipt struct {
	ID string `json:"id,omitempty"`
}

// Receipts answers one run with its id, and an array with items in the same order.
type Receipts struct {
	Receipt
	Items []Receipt `json:"items,omitzero"`
}

// ReportRuns stores runs.
var ReportRuns = define(Spec{
	Name: "report_runs", Route: "POST /v1/runs", Needs: access.Report, Status: 201, Filters: true, Reports: true,
	MaxBody: run.MaxBatchBytes, MaxItem: run.MaxBytes,
	Summary: "Report one run, or an array that is stored whole or not at all",
}, func(tx *Tx, in *With[RunBatch]) (Receipts, error) {
	runs := in.Body.Runs
	if len(runs) == 0 && !in.Body.Array {
		return Receipts{}, domain.BadField("playbook", "is required")
	}
	// All are checked first, so that a refused batch makes nobody a key.
	for i := range runs {
		if refusal := domain.Refusal(tx.completeRun(&runs[i])); refusal != nil {
			return Receipts{}, in.Body.locate(i, refusal)
		}
	}
	receipts := make([]Receipt, len(runs))
	for i := range runs {
		if err := tx.recordRun(&runs[i]); err != nil {
			return Receipts{}, err
		}
		receipts[i].ID = runs[i].ID
	}
	if in.Body.Array {
		return Receipts{Items: receipts}, nil
	}
	return Receipts{Receipt: receipts[0]}, nil
})

// completeRun checks a run, and fills in what was left out.
func (tx *Tx) completeRun(r *run.Run) error {
	if err := cmp.Or(r.Validate(tx.env.Now), tx.Caller.On(access.Playbook(r.Playbook)).Require(access.Report)); err != nil {
		return err
	}
	state, _, err := tx.recall(r.Playbook, When{})
	if err == nil {
		_, err = state.Serving("")
	}
	if err != nil {
		return domain.Refusal(err).OnField("playbook")
	}
	if r.ID == "" {
		r.ID = tx.newID()
	}
	r.At, r.Status = cmp.Or(r.At.UTC(), tx.env.Now), cmp.Or(r.Status, run.Succeeded)
	r.Version = cmp.Or(r.Version, state.LiveAt(r.At))
	v, err := state.Version(r.Version)
	switch {
	case err != nil:
		return domain.Refusal(err).OnField("version")
	case v.Content.ExtendsHouse:
		return tx.completeHouseRun(r)
	case r.HouseVersion != 0:
		return domain.BadField("house_version", "is given, but version %d does not extend a house playbook", r.Version)
	}
	return nil
}

// completeHouseRun does the same for the version of the house playbook.
func (tx *Tx) completeHouseRun(r *run.Run) error {
	house := tx.house(r.Playbook).state()
	if house.Live() != 0 {
		r.HouseVersion = cmp.Or(r.HouseVersion, house.LiveAt(r.At))
	}
	if _, err := house.Version(r.HouseVersion); err != nil {
		return domain.Refusal(err).OnField("house_version")
	}
	return nil
}

func (tx *Tx) recordRun(r *run.Run) error {
	record := &run.Record{
		Kind: run.Reported, Run: tx.runKey(r.ID), At: r.At.UnixMilli(), Playbook: r.Playbook, Version: r.Version, HouseVersion: r.HouseVersion,
		Status: r.Status, Engine: r.Engine, Source: r.Source, Rating: r.Rating, Outcome: r.Outcome, Cost: r.Cost, Commented: r.Comment != "",
	}
	if r.Conversation != "" {
		record.Conversation = tx.pseudonyms().Digest("conversation", r.Conversation)
	}
	if r.CompletionID != "" {
		record.Alias = tx.runKey(r.CompletionID)
	}
	var keyName string
	if r.Person == "" {
		keyName = "day/" + r.At.Format(time.DateOnly)
	} else {
		record.Person, keyName = tx.person(r.Person)
	}
	text, err := json.Marshal(r, asSent)
	if err != nil {
		return err
	}
	if len(text) > run.MaxBytes+4<<10 { // filling it in has added a little
		return domain.TooLarge.Errorf("too_large", "a run may be at most 4 MB, and %.100q is %d bytes", r.ID, len(text))
	}
	return tx.record(record, keyName, text)
}

// asSent lets through text that a client cut in the middle of a character.
var asSent = jsontext.AllowInvalidUTF8(true)

// record gathers a record of the run log, with its text sealed under the named key.
func (tx *Tx) record(record *run.Record, keyName string, text []byte) (err error) {
	if record.Credential = tx.Caller.Key.ID; len(text) > 0 {
		sealed := tx.sealer(keyName).Seal(text)
		record.Key, record.Text = sealed.Key, sealed.Data
	}
	tx.records, err = record.AppendTo(tx.records)
	return err
}

// runKey is what the log calls a run. An id that a caller made up may name a
// person, so only a UUID is kept as it is.
func (tx *Tx) runKey(id string) string {
	if len(id) == 36 && uuid.Validate(id) == nil {
		return id
	}
	return tx.pseudonyms().Digest("run", id)
}

// StoredRun is a run with its present rating and outcome.
type StoredRun struct {
	run.Run
	Erased bool `json:"erased,omitempty" doc:"Its text has been destroyed; what statistics need remains"`
}

func (tx *Tx) readRun(story run.Story) (StoredRun, error) {
	record := story.Run
	stored := StoredRun{
		ID: record.Run, Playbook: record.Playbook, Version: record.Version, HouseVersion: record.HouseVersion, At: time.UnixMilli(record.At).UTC(),
		Status: record.Status, Engine: record.Engine, Source: record.Source, Cost: record.Cost}
	text, err := tx.unseal(record.Sealed())
	if err == nil {
		err = json.Unmarshal(text, &stored.Run, asSent)
	}
	stored.Rating, stored.Outcome = story.Feedback()
	if stored.Erased = errors.Is(err, domain.ErrErased); stored.Erased {
		return stored, nil
	}
	if err == nil && story.Rating != nil {
		if stored.Comment = ""; story.Rating.Size > 0 {
			text, err = tx.unseal(story.Rating.Sealed())
			stored.Comment = string(text)
		}
	}
	return stored, err
}

// RunRef addresses a run.
type RunRef struct {
	ID string `path:"id"`
}

// story returns what is known of a run, everything that this process has acknowledged included.
func (tx *Tx) story(id string) (run.Story, error) { return tx.storyFor(id, access.ViewRuns) }

// storyFor is story for a caller who needs some permission on the run's playbook.
func (tx *Tx) storyFor(id string, needs access.Permission) (run.Story, error) {
	if err := cmp.Or(run.CheckLabel("id", id), tx.service.waitForRuns(tx.ctx, 0)); err != nil {
		return run.Story{}, err
	}
	story, err := tx.service.Runs.Story(tx.ctx, tx.Caller.Workspace, tx.runKey(id))
	if story.Run != nil {
		err = tx.Caller.On(access.Playbook(story.Run.Playbook)).Require(needs)
	}
	return story, err
}

// GetRun reads a run.
var GetRun = define(Spec{
	Name: "get_run", Route: "GET /v1/runs/{id}", Needs: access.ViewRuns, Filters: true,
	Summary: "Read a run, with its present rating",
}, func(tx *Tx, in *RunRef) (StoredRun, error) {
	story, err := tx.story(in.ID)
	if err != nil || story.Run == nil {
		return StoredRun{}, cmp.Or[error](err, domain.NotFound.Errorf("run_not_found", "there is no run with the id %.100q", in.ID))
	}
	stored, err := tx.readRun(story)
	if story.Run.Run == tx.runKey(in.ID) { // and not its completion's
		stored.ID = in.ID
	}
	return stored, err
})

// PlaybookPage asks for part of one of a playbook's lists.
type PlaybookPage struct {
	PlaybookRef
	Paging
}

// ListRuns lists a playbook's runs.
var ListRuns = define(Spec{
	Name: "list_runs", Route: "GET /v1/playbooks/{name}/runs", Needs: access.ViewRuns,
	Summary: "List a playbook's runs, the last reported first",
}, func(tx *Tx, in *PlaybookPage) (page Page[StoredRun], err error) {
	before, badCursor := in.number()
	_, err = tx.existing(in.Name)
	if err = cmp.Or(err, badCursor, tx.service.waitForRuns(tx.ctx, 0)); err != nil {
		return page, err
	}
	stories, next, err := tx.service.Runs.Latest(tx.ctx, tx.book(in.Name), cmp.Or(int64(before), math.MaxInt64), in.size())
	if page.Items = make([]StoredRun, len(stories)); next != 0 {
		page.Next = new(strconv.FormatInt(next, 10))
	}
	for i := 0; i < len(stories) && err == nil; i++ {
		page.Items[i], err = tx.readRun(stories[i])
	}
	return page, err
})

func (tx *Tx) book(name string) projections.Book {
	return projections.Book{Workspace: tx.Caller.Workspace, Name: name}
}
