package handlers

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/installation"
	"pawl/domain/knowledge"
	"pawl/domain/resource"
	"pawl/projections"
)

// guardedEvents take more than the right to read, by type or by state machine.
var guardedEvents = map[string]access.Permission{
	"access":                       access.Manage,
	"trail":                        access.Manage,
	"notice":                       access.Manage,
	"inbox":                        access.Manage,
	"request":                      access.Manage,
	"architect":                    access.ViewRuns,
	"errand":                       access.ViewRuns,
	"session":                      access.ViewRuns,
	"evaluation":                   access.ViewRuns,
	"playbook.candidate_submitted": access.ViewRuns,
}

// toSee is the permission that an event of a type takes.
func toSee(eventType string) access.Permission {
	machine, _, _ := strings.Cut(eventType, ".")
	return cmp.Or(guardedEvents[eventType], guardedEvents[machine], access.Read)
}

// EventQuery picks events.
type EventQuery struct {
	Paging
	Playbook string `query:"playbook"`
	Session  string `query:"session"`
	Newest   bool   `query:"newest_first" doc:"Go back in time, from the end or from after. Not for a stream"`
	Type     string `query:"type" doc:"Types such as playbook.version_went_live, or state machines such as playbook, with commas between"`
}

// ListEvents reads the decision log.
var ListEvents = define(Spec{
	Name: "list_events", Route: "GET /v1/events", Needs: access.Read, Filters: true,
	Summary: "Read events after a position: a page, or with Accept: text/event-stream a stream that resumes by Last-Event-ID",
}, func(tx *Tx, in *EventQuery) (Page[projections.Event], error) {
	after, badCursor := in.number()
	if in.Session != "" {
		name, err := tx.service.Decisions.PlaybookOf(tx.ctx, tx.Caller.Workspace, in.Session)
		if in.Playbook = cmp.Or(in.Playbook, name); err != nil || name == "" || name != in.Playbook {
			return Page[projections.Event]{}, cmp.Or[error](err, domain.NotFound.Errorf("session_not_found", "there is no session with the id %.100q", in.Session))
		}
	}
	var barred error
	if in.Playbook != "" || len(tx.Caller.Key.Playbooks) > 0 {
		barred = tx.Caller.On(access.Playbook(in.Playbook)).Require(access.Read)
	}
	types, err := tx.eventTypes(in.Type)
	if err = cmp.Or(badCursor, err, barred); err != nil {
		return Page[projections.Event]{}, err
	}
	filter := projections.EventFilter{Workspaces: []string{tx.Caller.Workspace}, Types: types, Playbook: in.Playbook, Session: in.Session, After: uint64(after), Limit: in.size(), Newest: in.Newest}
	if tx.Caller.Has(access.Install) && in.Playbook == "" {
		filter.Workspaces = append(filter.Workspaces, installation.Workspace)
	}
	events, more, err := tx.service.Decisions.Events(tx.ctx, filter)
	page := Page[projections.Event]{Items: slices.DeleteFunc(slices.Clone(events), tx.hides)}
	// The cursor also moves past what was hidden, so that a stream never reads that twice.
	if more || len(page.Items) < len(events) {
		page.Next = new(strconv.FormatUint(events[len(events)-1].Position, 10))
	}
	return page, err
})

// hides reports whether the caller lacks the right to an event, on the resource that it concerns.
func (tx *Tx) hides(event projections.Event) bool {
	if tx.Caller.Has(access.Manage) && len(tx.Caller.Key.Playbooks) == 0 {
		return false
	}
	envelope, err := event.Envelope()
	stream, caller := envelope.Stream(), tx.Caller
	kind, _ := resource.Split(stream.ID)
	switch {
	case stream.Machine == resource.Machine.Name, envelope.Playbook == "" && (kind == resource.Skill || kind == resource.ContextFile):
		caller = tx.onText(stream.ID)
	case stream.Machine == knowledge.Machine.Name, stream.Machine == knowledge.ShelfMachine.Name:
		base, _, _ := strings.Cut(stream.ID, "/")
		caller = caller.On(access.Knowledge(base))
	case stream.Machine == dataset.Machine.Name:
		caller = caller.On(access.Dataset(stream.ID))
	case envelope.Playbook != "":
		caller = caller.On(access.Playbook(envelope.Playbook))
	}
	return err != nil || !caller.Has(access.Read) || !caller.Has(toSee(envelope.Type))
}

// eventTypes returns those of the wanted types that the caller may see.
func (tx *Tx) eventTypes(wanted string) ([]string, error) {
	visible := map[string]bool{}
	for pattern := range strings.SplitSeq(wanted, ",") {
		pattern = strings.TrimSuffix(strings.TrimSpace(pattern), ".*")
		known := false
		for _, machine := range projections.Machines {
			for name := range machine.Events {
				if wanted != "" && pattern != name && pattern != machine.Name {
					continue
				}
				if known = true; tx.Caller.RequireSomewhere(toSee(name)) == nil {
					visible[name] = true
				}
			}
		}
		if !known {
			return nil, domain.BadField("type", "has %.100q, which is no event type or state machine; an example is playbook.version_went_live", pattern)
		}
	}
	return slices.Collect(maps.Keys(visible)), nil
}
