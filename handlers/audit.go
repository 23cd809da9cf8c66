package handlers

import (
	"cmp"
	"io"
	"slices"
	"time"

	"pawl/audit"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/domain/trail"
	"pawl/eventstore"
	"pawl/projections"
)

// history is all that the caller may audit: their workspace, or for an installation admin every one.
func (tx *Tx) history(backup bool) audit.Source {
	scope := audit.Scope{Backup: backup, SeenDecisions: tx.service.Decisions.Mark(), SeenRuns: tx.service.Runs.Mark()}
	if !tx.Caller.Has(access.Install) {
		scope.Workspace = tx.Caller.Workspace
	}
	return audit.FromStore(tx.ctx, tx.service.Store, scope)
}

// Witnesses names what to hold a history to, beyond itself.
type Witnesses struct {
	Digest string `query:"digest" doc:"One noted earlier. It shows a cut-off tail"`
	Mirror bool   `query:"mirror" doc:"Also compare with the EventStoreDB mirror"`
}

// VerifyHistory audits the stored history.
var VerifyHistory = define(Spec{
	Name: "verify_history", Route: "GET /v1/audit/verification", Needs: access.Manage,
	Summary: "Read the whole history from the store, check it, and work out each promotion and rollback again",
}, func(tx *Tx, in *Witnesses) (audit.Report, error) {
	witnesses := audit.Witnesses{Digest: trail.Digest(in.Digest)}
	if mirror := tx.service.Mirror; in.Mirror && mirror == nil {
		return audit.Report{}, domain.BadField("mirror", "needs a server that was started with --esdb-url")
	} else if in.Mirror {
		witnesses.Mirror = func(visit func(eventstore.Entry) error) error { return mirror.Read(tx.ctx, visit) }
	}
	return audit.Verify(tx.history(false), witnesses)
})

func jsonLines(history audit.Source) Document {
	return Document{ContentType: mediaJSONLines, Write: func(w io.Writer) error { return audit.Write(w, history) }}
}

// ExportHistory writes the history out.
var ExportHistory = define(Spec{
	Name: "export_history", Route: "GET /v1/audit/export", Media: mediaJSONLines, Needs: access.Manage,
	Summary: "Export the history as JSONL that verifies offline. Sealed text stays sealed",
}, func(tx *Tx, _ *Nothing) (Document, error) { return jsonLines(tx.history(false)), nil })

// BackUp writes out all that a restore needs.
var BackUp = define(Spec{
	Name: "back_up", Route: "GET /v1/backup", Media: mediaJSONLines, Needs: access.Install,
	Summary: "Export every workspace's history, with the keys that open its text",
}, func(tx *Tx, _ *Nothing) (Document, error) { return jsonLines(tx.history(true)), nil })

// Why is the story of the version that was live at some moment.
type Why struct {
	Playbook string       `json:"playbook"`
	Version  Version      `json:"version" doc:"As it stood then, with its shadow test if it had one"`
	Since    time.Time    `json:"since"`
	Position uint64       `json:"position" doc:"Of the event that put it live"`
	How      string       `json:"how" enum:"published,promoted,admitted,restored,chosen"`
	By       domain.Actor `json:"by"`
	Request  string       `json:"request"`
	Reason   string       `json:"reason"`

	Rollback  *playbook.VersionRolledBack `json:"rollback,omitempty" doc:"What restored it"`
	Admission *playbook.VersionAdmitted   `json:"admission,omitempty" doc:"On what it passed production's guards"`
}

// ExplainLive says why a version was live.
var ExplainLive = define(Spec{
	Name: "explain_live", Route: "GET /v1/playbooks/{name}/why", Needs: access.Read,
	Summary: "Say which version was live, who or what chose it, and on what evidence",
}, func(tx *Tx, in *PlaybookAsOf) (Why, error) {
	state, snapshot, err := tx.recall(in.Name, in.When)
	if err != nil {
		return Why{}, err
	}
	events, err := tx.service.Decisions.LastCommand(tx.ctx, tx.playbook(in.Name).stream, "playbook.version_went_live", snapshot.Position)
	if err != nil || len(events) == 0 {
		return Why{}, cmp.Or[error](err, domain.NotFound.Errorf("not_published", "no version of the playbook was live then"))
	}
	why, err := explain(events)
	if err != nil {
		return Why{}, err
	}
	// A position may fall within a command, before production has been moved.
	live, err := state.Version(state.Tenures[len(state.Tenures)-1].Version)
	if err != nil {
		return Why{}, err
	}
	why.Playbook, why.Version = in.Name, describeVersion(live)
	return why, nil
})

// explain reads the events of the command that put a version live.
func explain(events []projections.Event) (why Why, err error) {
	hows := []string{"chosen", "published", "promoted", "admitted", "restored"} // a later one says more
	how := 0
	for _, stored := range events {
		envelope, err := stored.Envelope()
		event, failure := playbook.Machine.Decode(envelope.Type, envelope.Data)
		if err = cmp.Or(err, failure); err != nil {
			return why, err
		}
		var says string
		switch event := event.(type) {
		case playbook.VersionWentLive:
			why.Since, why.Position, why.By, why.Request, why.Reason = envelope.Time, stored.Position, envelope.Env().Actor, envelope.Request, event.Outcome
		case playbook.VersionPublished:
			says = "published"
		case playbook.CandidatePromoted:
			says = "promoted"
		case playbook.VersionAdmitted:
			if event.Environment == playbook.Production {
				says, why.Admission = "admitted", &event
			}
		case playbook.VersionRolledBack:
			says, why.Rollback = "restored", &event
		}
		how = max(how, slices.Index(hows, says))
	}
	why.How = hows[how]
	return why, nil
}
