package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pawl/audit"
	"pawl/domain/access"
	"pawl/domain/model"
	"pawl/handlers"
	"pawl/projections"
)

// bookkeeping is the state machines whose events are so many that they would bury the decisions.
var bookkeeping = []string{"budget", "errand", "evaluation", "inbox", "notice", "request", "shelf", "trail"}

type auditPage struct {
	Events   []happening
	Next     *string
	Machines []string
	Why      *handlers.Why
	Then     *handlers.Playbook
	NoAnswer string
	Report   *audit.Report
}

var _ = define("/audit", "audit", "audit", func(v *visit) (p auditPage) {
	var decisions []string
	for _, machine := range projections.Machines {
		if p.Machines = append(p.Machines, machine.Name); !slices.Contains(bookkeeping, machine.Name) {
			decisions = append(decisions, machine.Name)
		}
	}
	query := handlers.EventQuery{Paging: v.paging(40), Newest: true, Playbook: v.query("playbook"), Session: v.query("session")}
	if kind := v.query("type"); kind != "all" {
		query.Type = cmp.Or(kind, strings.Join(decisions, ","))
	}
	list := read(v, handlers.ListEvents, query)
	p.Events, p.Next = happenings(list.Items), list.Next
	if name := v.query("playbook"); name != "" {
		then := handlers.PlaybookAsOf{Name: name, AsOf: v.query("position")}
		if at, err := time.Parse("2006-01-02T15:04", v.query("at")); err == nil { // as a browser's picker writes it
			then.AsOf = cmp.Or(then.AsOf, at.Format(time.RFC3339))
		}
		if why, refusal := peek(v, handlers.ExplainLive, then); refusal != nil {
			p.NoAnswer = explain(refusal)
		} else {
			p.Why, p.Then = &why, maybe(v, handlers.GetPlaybook, then)
		}
	}
	if v.query("verify") != "" {
		p.Report = new(read(v, handlers.VerifyHistory, handlers.Witnesses{}))
	}
	return p
})

type settings struct {
	Tab          string
	Models       []model.Profile
	Endpoints    []model.Endpoint
	Keys         handlers.Page[access.Key]
	Members      handlers.Page[access.Member]
	Workspace    handlers.WorkspaceSpend
	Organisation *handlers.Spend
	Retention    *handlers.Retention
	Kinds        []kindChoice
	Webhooks     []handlers.Webhook
	Origin       string
}

var _ = define("/settings", "settings", "settings", func(v *visit) (s settings) {
	switch s.Tab = v.query("tab"); s.Tab {
	case "keys":
		s.Keys, _ = peek(v, handlers.ListKeys, v.paging(100))
		s.Members, _ = peek(v, handlers.ListMembers, everything)
	case "members":
		s.Members, _ = peek(v, handlers.ListMembers, v.paging(100))
	case "budgets":
		s.Workspace, s.Organisation = read(v, handlers.GetWorkspaceSpend, handlers.InMonth{}), maybe(v, handlers.GetBudget, handlers.InMonth{})
	case "notifications":
		s.Kinds = v.kindChoices()
	case "webhooks":
		s.Kinds, s.Webhooks, s.Origin = v.kindChoices(), items(v, handlers.ListWebhooks, everything), v.origin()
	case "privacy":
		s.Retention = maybe(v, handlers.GetRetention, handlers.Nothing{})
	default:
		s.Tab, s.Models, s.Endpoints = "models", items(v, handlers.ListModels, everything), items(v, handlers.ListEndpoints, everything)
	}
	return s
})
