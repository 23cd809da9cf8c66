package console

import (
	"cmp"
	"slices"
	"strconv"

	"pawl/domain/access"
	"pawl/domain/model"
	"pawl/domain/patch"
	"pawl/domain/playbook"
	"pawl/domain/variables"
	"pawl/formats/playbookfile"
	"pawl/handlers"
	"pawl/projections"
)

// book is the head of each of a playbook's pages.
type book struct {
	handlers.Playbook
	Ref      handlers.PlaybookRef
	Tab      string
	Home     string // its address in the console
	API      string // and in the API
	WinRate  handlers.WinRate
	Troubled bool // the live version has had bad runs in 30 days
}

func (v *visit) book(tab string) book {
	ref := handlers.PlaybookRef{Name: v.PathValue("name")}
	b := book{Ref: ref, Tab: tab, Home: path("/playbooks/%s", ref.Name), API: path("/v1/playbooks/%s", ref.Name)}
	b.Playbook, b.WinRate = read(v, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref}), read(v, handlers.GetWinRate, ref)
	b.Troubled = slices.ContainsFunc(b.WinRate.ByVersion, func(r handlers.VersionRate) bool { return r.Version == b.Version && r.Wins < r.Total })
	v.call.Caller = v.call.Caller.On(access.Playbook(ref.Name))
	return b
}

func (b book) page(paging handlers.Paging) handlers.PlaybookPage {
	return handlers.PlaybookPage{PlaybookRef: b.Ref, Paging: paging}
}

// All lists every version, newest first.
func (b book) All() []handlers.Version {
	if b.Original == nil {
		return nil
	}
	return append(slices.Clip(b.Versions), *b.Original)
}

type overview struct {
	book
	Trend           handlers.Trend
	Floor           float64
	Attention       string
	RollbackBlocked string
	Spend           handlers.Spend
}

var _ = define("/playbooks/{name}", "playbooks", "playbook_overview", func(v *visit) overview {
	o := overview{book: v.book("overview")}
	o.Trend, o.Spend = read(v, handlers.GetTrend, handlers.TrendQuery{PlaybookRef: o.Ref}), read(v, handlers.GetSpend, handlers.PlaybookInMonth{PlaybookRef: o.Ref})
	o.Floor, o.Attention = 100*o.Settings.Thresholds.InForce().WinRateFloor, attention(o.Playbook, o.WinRate, v.service.Now())
	if _, refusal := peek(v, handlers.RollBack, handlers.PlaybookWith[playbook.RollBack]{PlaybookRef: o.Ref}); refusal != nil {
		o.RollbackBlocked = refusal.Message
	}
	return o
})

func asFile(content playbook.Content) string {
	return string(playbookfile.Format(playbookfile.File{Content: content}))
}

type build struct {
	book
	Draft    playbook.Draft
	Rest     playbook.Content // what the form has no field of its own for
	Diff     []patch.Piece
	Check    *handlers.CheckStanding
	Models   []model.Profile
	Datasets []projections.DatasetSummary
}

var _ = define("/playbooks/{name}/build", "playbooks", "playbook_build", func(v *visit) build {
	b := build{book: v.book("build"), Models: items(v, handlers.ListModels, everything), Datasets: items(v, handlers.ListDatasets, everything)}
	b.Draft = read(v, handlers.GetDraft, handlers.PlaybookAsOf{PlaybookRef: b.Ref})
	b.Rest = b.Draft.Content
	b.Rest.Instructions, b.Rest.Description, b.Rest.Model, b.Rest.Temperature, b.Rest.MaxTokens = "", "", "", nil, 0
	var before string
	if base := maybe(v, handlers.GetVersion, handlers.VersionRef{PlaybookRef: b.Ref, Version: b.Draft.Base}); base != nil {
		before = asFile(base.Content)
	}
	if b.Draft.Edited {
		b.Diff = patch.Words(before, asFile(b.Draft.Content))
	}
	if review := maybe(v, handlers.ListSuggestions, b.page(handlers.Paging{Limit: 1})); review != nil {
		b.Check = review.Check
	}
	return b
})

type rehearsal struct {
	book
	Chat      handlers.Rehearsal
	Variables []string
	Price     string
	Blocked   string
}

var _ = define("/playbooks/{name}/test", "playbooks", "playbook_test", func(v *visit) rehearsal {
	r := rehearsal{book: v.book("test")}
	if turn := v.query("turn"); turn != "" {
		r.Chat = read(v, handlers.GetChat, handlers.EvaluationWait{PlaybookRef: r.Ref, ID: turn})
	}
	draft := read(v, handlers.GetDraft, handlers.PlaybookAsOf{PlaybookRef: r.Ref})
	r.Variables = variables.Missing(draft.Content.Instructions, draft.Content.Vars)
	if _, refusal := peek(v, handlers.SayToDraft, handlers.PlaybookWith[handlers.Saying]{PlaybookRef: r.Ref, Body: handlers.Saying{After: r.Chat.ID}}); refusal != nil {
		if priced, ok := refusal.Details.(handlers.Rehearsal); ok {
			r.Price = priced.Quote.Likely.String()
		} else {
			r.Blocked = refusal.Message
		}
	}
	return r
})

type history struct {
	book
	Shown    []handlers.Version
	Next     *string
	Sessions []handlers.SessionSummary
}

var _ = define("/playbooks/{name}/history", "playbooks", "playbook_history", func(v *visit) history {
	const shown = 20
	h := history{book: v.book("history")}
	h.Sessions, h.Shown = items(v, handlers.ListSessions, h.page(handlers.Paging{Limit: shown})), h.All()
	if h.Shown = h.Shown[min(v.number("after"), len(h.Shown)):]; len(h.Shown) > shown {
		h.Shown, h.Next = h.Shown[:shown], new(strconv.Itoa(v.number("after")+shown))
	}
	return h
})

type version struct {
	book
	Shown handlers.FullVersion
	From  int
	Diff  []patch.Piece
}

var _ = define("/playbooks/{name}/versions/{version}", "playbooks", "version_show", func(v *visit) version {
	p := version{book: v.book("history")}
	ref := handlers.VersionRef{PlaybookRef: p.Ref, Version: v.number("version")}
	p.Shown = read(v, handlers.GetVersion, ref)
	before := asFile(p.Shown.Content)
	if ref.Version = cmp.Or(v.number("from"), p.Shown.Parent); ref.Version != 0 {
		p.From, before = ref.Version, asFile(read(v, handlers.GetVersion, ref).Content)
	}
	p.Diff = patch.Words(before, asFile(p.Shown.Content))
	return p
})

type runs struct {
	book
	List handlers.Page[handlers.StoredRun]
	One  *handlers.StoredRun
	Why  string // they cannot be shown
}

var _ = define("/playbooks/{name}/runs", "playbooks", "playbook_runs", func(v *visit) runs {
	r := runs{book: v.book("runs")}
	list, refusal := peek(v, handlers.ListRuns, r.page(v.paging(30)))
	if r.List = list; refusal != nil {
		r.Why = explain(refusal)
	} else if id := v.query("run"); id != "" {
		r.List = handlers.Page[handlers.StoredRun]{Items: []handlers.StoredRun{read(v, handlers.GetRun, handlers.RunRef{ID: id})}}
		r.One = &r.List.Items[0]
	}
	return r
})

// Question is the last thing that the user said in a run.
func (runs) Question(r handlers.StoredRun) string {
	question, _, plain := r.Input.Question()
	return map[bool]string{true: question, false: string(r.Input.RawMessage)}[plain]
}

type gaps struct {
	book
	Topics handlers.Page[handlers.Topic]
}

var _ = define("/playbooks/{name}/gaps", "playbooks", "playbook_gaps", func(v *visit) gaps {
	g := gaps{book: v.book("gaps")}
	g.Topics = read(v, handlers.ListTopics, handlers.TopicQuery{PlaybookPage: g.page(v.paging(25))})
	return g
})
