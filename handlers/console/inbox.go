package console

import (
	"slices"

	"pawl/domain/notice"
	"pawl/handlers"
)

var _ = define("/inbox", "inbox", "inbox", func(v *visit) handlers.Page[handlers.InboxItem] {
	return read(v, handlers.ListNotices, handlers.InboxQuery{Paging: v.paging(50), Unread: v.query("unread") != ""})
})

// kindChoice is a kind of notice, as the viewer has set it.
type kindChoice struct {
	notice.Choice
	Muted bool
}

func (v *visit) kindChoices() (choices []kindChoice) {
	preferences := read(v, handlers.GetPreferences, handlers.Nothing{})
	for _, choice := range preferences.Choices {
		choices = append(choices, kindChoice{choice, slices.Contains(preferences.Kinds, choice.Kind)})
	}
	return choices
}

// unread is the number beside the menu's Inbox. No page fails for the want of it.
func (v *visit) unread() int {
	unread, _ := handlers.CountUnread.Do(v.Context(), v.service, v.call, &handlers.Nothing{})
	return unread.Count
}

// origin is the console's address as the viewer reached it: a first guess for the links in a webhook's messages.
func (v *visit) origin() string {
	if v.TLS != nil || v.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + v.Host
	}
	return "http://" + v.Host
}
