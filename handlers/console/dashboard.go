package console

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/projections"
)

type dashboard struct {
	Playbooks []dashboardRow
	Next      *string
	Sessions  []handlers.SessionSummary
	Recent    []happening
	Spend     *handlers.WorkspaceSpend
	NoModel   bool
}

type dashboardRow struct {
	projections.PlaybookSummary
	WinRate     handlers.WinRate
	Trend       handlers.Trend
	Attention   string
	Suggestions int
}

// happening is an event, with the words that it carries.
type happening struct {
	eventstore.Envelope
	Version                          int
	Outcome, Summary, Detail, Reason string
}

func happenings(events []projections.Event) (all []happening) {
	for _, event := range events {
		var h happening
		envelope, _ := event.Envelope()  // it was read when it was stored
		if len(envelope.Data) > 64<<10 { // such as a dataset's cases
			envelope.Data = fmt.Appendf(nil, `"%d KB, which /v1/events has in full"`, len(envelope.Data)>>10)
		}
		_ = json.Unmarshal(envelope.Data, &h) //nolint:musttag // it takes whichever of its words the event has
		h.Envelope = envelope
		all = append(all, h)
	}
	return all
}

// attention says why a person should look at a playbook, if they should.
func attention(p handlers.Playbook, rate handlers.WinRate, now time.Time) string {
	const enoughRuns, lately = 10, 7 * 24 * time.Hour
	switch floor := p.Settings.Thresholds.InForce().WinRateFloor; {
	case rate.Total >= enoughRuns && *rate.Rate.Rate < floor:
		return fmt.Sprintf("People like only %s of its answers.", domain.Percent(*rate.Rate.Rate))
	case p.LastCheck != nil && p.LastCheck.Version == p.Version && p.LastCheck.Health == playbook.Weak && p.Testing == 0:
		return "Its last check found it weak."
	case p.Environments[playbook.Production].Waiting != 0:
		return fmt.Sprintf("Version %d waits for its guards.", p.Environments[playbook.Production].Waiting)
	case len(p.Versions) > 0 && p.Versions[0].State == playbook.RolledBack && now.Sub(p.Versions[0].CreatedAt) < lately:
		return fmt.Sprintf("Version %d was rolled back.", p.Versions[0].Version)
	}
	return ""
}

// playbooks is a page of those that have some text in their name.
func (v *visit) playbooks(containing string, shown int) (found handlers.Page[projections.PlaybookSummary]) {
	if containing == "" {
		return read(v, handlers.ListPlaybooks, v.paging(shown))
	}
	for after := new(v.query("after")); after != nil && len(found.Items) <= shown; {
		page := read(v, handlers.ListPlaybooks, handlers.Paging{After: *after, Limit: everything.Limit})
		after, found.Items = page.Next, append(found.Items, slices.DeleteFunc(page.Items, func(p projections.PlaybookSummary) bool {
			return !strings.Contains(strings.ToLower(p.Name), strings.ToLower(containing))
		})...)
	}
	if len(found.Items) > shown {
		found.Items, found.Next = found.Items[:shown], &found.Items[shown-1].Name
	}
	return found
}

var _ = define("/{$}", "playbooks", "dashboard", func(v *visit) dashboard {
	const shown = 25
	list := v.playbooks(v.query("q"), shown)
	d := dashboard{Next: list.Next, Sessions: items(v, handlers.ListOpenSessions, handlers.Paging{Limit: 8}), Spend: maybe(v, handlers.GetWorkspaceSpend, handlers.InMonth{})}
	for _, summary := range list.Items {
		row, ref := dashboardRow{PlaybookSummary: summary}, handlers.PlaybookRef{Name: summary.Name}
		if p := maybe(v, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref}); p != nil {
			row.WinRate, row.Trend = read(v, handlers.GetWinRate, ref), read(v, handlers.GetTrend, handlers.TrendQuery{PlaybookRef: ref, Days: 30})
			row.Attention = attention(*p, row.WinRate, v.service.Now())
			if !slices.ContainsFunc(d.Sessions, func(s handlers.SessionSummary) bool { return s.Playbook == p.Name }) {
				row.Suggestions = p.Suggestions // a session's are decided in the session
			}
		}
		d.Playbooks = append(d.Playbooks, row)
	}
	moves := handlers.EventQuery{Limit: 6, Newest: true, Type: "playbook.version_went_live,playbook.version_rolled_back"}
	d.Recent = happenings(items(v, handlers.ListEvents, moves))
	if models := maybe(v, handlers.ListModels, handlers.Paging{Limit: 1}); models != nil {
		d.NoModel = len(models.Items) == 0
	}
	return d
})
