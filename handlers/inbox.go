package handlers

import (
	"cmp"
	"slices"
	"strconv"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/notice"
	"pawl/projections"
)

// maxUnread is where counting stops, since every page of the console counts.
const maxUnread = 1000

func (tx *Tx) inbox() instance[notice.Inbox] {
	return open(tx, notice.InboxMachine, tx.Caller.Workspace, tx.env.Actor.Name)
}

// InboxItem is a line of an inbox.
type InboxItem struct {
	projections.RaisedNotice
	Read bool `json:"read"`
}

// shownPlaybooks names those of a notice's playbooks on which the caller now has the right to it.
func (tx *Tx) shownPlaybooks(n notice.Notice) []string {
	needs := []access.Permission{access.Read}
	if n.Session != "" {
		needs = append(needs, access.ViewRuns)
	} else if n.Kind == notice.TextApplied { // a playbook's owners are those who may edit it
		needs = append(needs, access.Edit)
	}
	if n.Dataset != "" && tx.mayUseChosen(n.Dataset) != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Playbooks), func(name string) bool { return tx.Caller.On(access.Playbook(name)).Require(needs...) != nil })
}

// notices returns the newest of the caller's notices that a filter picks.
func (tx *Tx) notices(filter projections.NoticeFilter, onlyUnread bool, limit int) (found []InboxItem, err error) {
	inbox := tx.inbox().state()
	filter.Workspace, filter.Person, filter.Except = tx.Caller.Workspace, tx.env.Actor.Name, inbox.Muted
	if onlyUnread {
		filter.After = inbox.Through
	}
	err = tx.service.Decisions.Notices(tx.ctx, filter, func(n projections.RaisedNotice) bool {
		read := inbox.HasRead(n.Position)
		if n.Playbooks = tx.shownPlaybooks(n.Notice); len(n.Playbooks) > 0 && (!read || !onlyUnread) {
			found = append(found, InboxItem{n, read})
		}
		return len(found) < limit
	})
	return found, err
}

// InboxQuery picks notices.
type InboxQuery struct {
	Paging
	Unread bool `query:"unread" doc:"Leave out those that have been read"`
}

// ListNotices reads the caller's inbox.
var ListNotices = define(Spec{
	Name: "list_notices", Route: "GET /v1/inbox", Needs: access.Read, Filters: true,
	Summary: "List your notices, newest first",
}, func(tx *Tx, in *InboxQuery) (Page[InboxItem], error) {
	before, badCursor := in.number()
	found, err := tx.notices(projections.NoticeFilter{Before: uint64(before)}, in.Unread, in.size()+1)
	return pageOf(found, in.Paging, func(last InboxItem) string { return strconv.FormatUint(last.Position, 10) }), cmp.Or(badCursor, err)
})

// Unread is how many notices wait.
type Unread struct {
	Count int `json:"unread" doc:"Counting stops at 1000"`
}

func (tx *Tx) unread() (Unread, error) {
	found, err := tx.notices(projections.NoticeFilter{}, true, maxUnread)
	return Unread{len(found)}, err
}

// CountUnread counts the caller's unread notices.
var CountUnread = define(Spec{
	Name: "count_unread", Route: "GET /v1/inbox/unread", Needs: access.Read, Filters: true,
	Summary: "Count your unread notices",
}, func(tx *Tx, _ *Nothing) (Unread, error) { return tx.unread() })

// ReadNotices names the notices that were read.
type ReadNotices struct {
	IDs     []string `json:"ids,omitempty"`
	Through string   `json:"through,omitempty" doc:"The id of a notice: that one, and all before it. Any that arrived since stay unread"`
}

// MarkRead marks some of the caller's notices as read.
var MarkRead = define(Spec{
	Name: "mark_read", Route: "POST /v1/inbox/read", Needs: access.Read, Filters: true,
	Summary: "Mark notices as read, and count those that are left",
}, func(tx *Tx, in *With[ReadNotices]) (Unread, error) {
	ids := in.Body.IDs
	if in.Body.Through != "" {
		ids = append(slices.Clip(ids), in.Body.Through)
	}
	if len(ids) == 0 || len(in.Body.IDs) > maxUnread {
		return Unread{}, domain.BadField("ids", "must name from 1 to %d notices, unless through names one", maxUnread)
	}
	found, err := tx.notices(projections.NoticeFilter{IDs: ids}, false, len(ids))
	if err != nil {
		return Unread{}, err
	}
	var mark notice.MarkRead
	for _, id := range ids {
		switch i := slices.IndexFunc(found, func(n InboxItem) bool { return n.ID == id }); {
		case i < 0:
			return Unread{}, domain.NotFound.Errorf("notice_not_found", "your inbox has no notice with the id %.100q", id)
		case id == in.Body.Through:
			mark.Through = found[i].Position
		default:
			mark.Positions = append(mark.Positions, found[i].Position)
		}
	}
	if err := tx.inbox().do(mark); err != nil {
		return Unread{}, err
	}
	return tx.unread()
})

// Preferences is what a person wants in their inbox.
type Preferences struct {
	notice.Muted
	Choices []notice.Choice `json:"kinds" doc:"All that can be muted"`
}

func (tx *Tx) preferences() Preferences {
	return Preferences{notice.Muted{Kinds: append([]notice.Kind{}, tx.inbox().state().Muted...)}, notice.Choices}
}

// GetPreferences reads the caller's preferences.
var GetPreferences = define(Spec{
	Name: "get_preferences", Route: "GET /v1/inbox/preferences", Needs: access.Read, Filters: true,
	Summary: "Read which kinds of notice you have muted",
}, func(tx *Tx, _ *Nothing) (Preferences, error) { return tx.preferences(), nil })

// SetPreferences replaces the caller's preferences.
var SetPreferences = define(Spec{
	Name: "set_preferences", Route: "PUT /v1/inbox/preferences", Needs: access.Read, Filters: true,
	Summary: "Replace the kinds of notice that your inbox leaves out",
}, func(tx *Tx, in *With[notice.Mute]) (Preferences, error) {
	err := tx.inbox().do(in.Body)
	return tx.preferences(), err
})
