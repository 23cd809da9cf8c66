package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/notice"
	"pawl/handlers"
)

func (s *session) inbox() *cobra.Command {
	var query handlers.InboxQuery
	var withRead bool
	const example = "  pawl inbox\n  pawl inbox read --all\n  pawl inbox mute suite_passed"
	c := s.command("inbox", "Read your notifications, and choose which you get", example, cobra.NoArgs, func([]string) error {
		if query.Unread = !withRead; query.Limit < 1 || query.Limit > 1000 {
			return domain.BadField("--limit", "must be from 1 to 1000")
		}
		page, err := call(s, handlers.ListNotices, query)
		return show(s, page, err, s.printNotices)
	})
	c.Flags().BoolVar(&withRead, "all", false, "also list those that you have read")
	c.Flags().IntVar(&query.Limit, "limit", 20, "how many of the newest to list")
	c.AddCommand(s.inboxRead(), s.inboxKinds(), s.inboxMute("mute", "Leave kinds of notice out of your inbox", true), s.inboxMute("unmute", "Bring kinds of notice back", false))
	return c
}

func (s *session) printNotices(page handlers.Page[handlers.InboxItem]) {
	if len(page.Items) == 0 {
		s.say("Nothing new.")
	}
	for _, n := range page.Items {
		s.say("%s %s  %s", map[bool]string{true: " ", false: "*"}[n.Read], moment(n.At), n.Title)
		s.say("%s\n", indent(n.Text+"\n"+strings.TrimRight(s.client.URL, "/")+n.Link+"\nid "+n.ID))
	}
	if page.Next != nil {
		s.note("There are older ones: raise --limit.")
	}
}

func (s *session) inboxRead() *cobra.Command {
	var everything bool
	c := s.command("read [ID...]", "Mark notices as read", "  pawl inbox read --all", cobra.ArbitraryArgs, func(ids []string) error {
		if everything == (len(ids) > 0) {
			return domain.BadField("ID", "or --all is needed, and not both")
		}
		read := handlers.ReadNotices{IDs: ids}
		if everything {
			newest, err := call(s, handlers.ListNotices, handlers.InboxQuery{Limit: 1})
			if err != nil || len(newest.Items) == 0 {
				return show(s, handlers.Unread{}, err, s.printUnread)
			}
			read.Through = newest.Items[0].ID
		}
		left, err := call(s, handlers.MarkRead, handlers.With[handlers.ReadNotices]{Body: read})
		return show(s, left, err, s.printUnread)
	})
	c.Flags().BoolVar(&everything, "all", false, "mark every notice")
	return c
}

func (s *session) printUnread(left handlers.Unread) {
	s.say("You have %s.", domain.Count(left.Count, "unread notice"))
}

func (s *session) inboxKinds() *cobra.Command {
	return s.command("kinds", "List the kinds of notice, and which you have muted", "  pawl inbox kinds", cobra.NoArgs, func([]string) error {
		preferences, err := call(s, handlers.GetPreferences, handlers.Nothing{})
		return show(s, preferences, err, func(p handlers.Preferences) {
			rows := [][]any{{"KIND", "INBOX", "WHEN"}}
			for _, choice := range p.Choices {
				rows = append(rows, []any{choice.Kind, map[bool]string{true: "muted", false: "on"}[slices.Contains(p.Kinds, choice.Kind)], choice.When})
			}
			s.table(rows)
		})
	})
}

func (s *session) inboxMute(verb, short string, mute bool) *cobra.Command {
	return s.command(verb+" KIND...", short, "  pawl inbox "+verb+" suite_passed confirmed", cobra.MinimumNArgs(1), func(args []string) error {
		p, err := call(s, handlers.GetPreferences, handlers.Nothing{})
		if err != nil {
			return err
		}
		for _, kind := range kindsOf(args) {
			if !slices.ContainsFunc(p.Choices, func(c notice.Choice) bool { return c.Kind == kind }) {
				return domain.BadField("KIND", "%q is unknown: pawl inbox kinds lists them", kind)
			}
			if p.Kinds = slices.DeleteFunc(p.Kinds, func(k notice.Kind) bool { return k == kind }); mute {
				p.Kinds = append(p.Kinds, kind)
			}
		}
		p, err = call(s, handlers.SetPreferences, handlers.With[notice.Mute]{Body: notice.Mute(p.Muted)})
		return show(s, p, err, func(p handlers.Preferences) { s.say("Muted: %s.", cmp.Or(joinKinds(p.Kinds), "nothing")) })
	})
}

func kindsOf(names []string) (kinds []notice.Kind) {
	for _, name := range names {
		kinds = append(kinds, notice.Kind(name))
	}
	return kinds
}

func joinKinds(kinds []notice.Kind) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}
