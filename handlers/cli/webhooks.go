package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/notice"
	"pawl/handlers"
	"pawl/projections"
)

func (s *session) webhooks() *cobra.Command {
	return group("webhooks", "Send notifications to your own service, or to Slack", s.webhooksPut(), s.webhooksList(), s.webhooksPing(), s.webhooksDeliveries(), s.webhooksRemove())
}

func (s *session) webhooksPut() *cobra.Command {
	var in handlers.WebhookUpload
	var kinds []string
	var slack bool
	const example = "  pawl webhooks put ops https://ops.example.com/pawl\n  pawl webhooks put chat \"$SLACK_WEBHOOK_URL\" --slack --kind rolled_back,suite_failed"
	c := s.command("put NAME URL", "Add a webhook, or replace its URL and all its settings", example, cobra.ExactArgs(2), func(args []string) error {
		in.Name, in.Body.URL, in.Body.Kinds, in.Body.ConsoleURL = args[0], args[1], kindsOf(kinds), cmp.Or(in.Body.ConsoleURL, s.client.URL)
		if slack {
			in.Body.Format = notice.Slack
		}
		hook, err := call(s, handlers.RegisterWebhook, in)
		return show(s, hook, err, func(hook handlers.Webhook) {
			if hook.Secret == "" {
				s.note("The webhook is replaced, and keeps its secret.")
				return
			}
			s.note("This secret signs its messages, and cannot be shown again.")
			s.say("%s", hook.Secret)
		})
	})
	f := c.Flags()
	f.BoolVar(&slack, "slack", false, "send what a Slack incoming webhook expects")
	f.StringSliceVar(&kinds, "kind", nil, "send only these kinds, which pawl inbox kinds lists")
	f.StringSliceVar(&in.Body.Workspaces, "workspace", nil, "whose notices to send, or * for all; by default your own workspace's")
	f.StringVar(&in.Body.ConsoleURL, "console-url", "", "where readers reach the console; PAWL_URL by default")
	f.BoolVar(&in.Body.NewSecret, "new-secret", false, "replace its secret")
	return c
}

func (s *session) webhooksList() *cobra.Command {
	return s.command("list", "List the webhooks", "  pawl webhooks list", cobra.NoArgs, func([]string) error {
		page, err := every(s, handlers.ListWebhooks)
		return show(s, page, err, func(page handlers.Page[handlers.Webhook]) {
			rows := [][]any{{"NAME", "AT", "FORMAT", "WORKSPACES", "KINDS", "LATEST"}}
			for _, hook := range page.Items {
				latest := "nothing yet"
				if hook.Last != nil {
					latest = deliveryInWords(hook.Last.Delivery)
				}
				rows = append(rows, []any{hook.Name, hook.Origin, hook.Format, strings.Join(hook.Workspaces, ", "), cmp.Or(joinKinds(hook.Kinds), "all"), latest})
			}
			s.table(rows)
		})
	})
}

func deliveryInWords(d notice.Delivery) string {
	switch {
	case d.Status == notice.GivenUp:
		return "given up: " + d.Trouble
	case d.Trouble != "":
		return fmt.Sprintf("%s; next try at %s", d.Trouble, moment(d.Next))
	}
	return string(d.Status)
}

func (s *session) webhooksPing() *cobra.Command {
	return s.command("ping NAME", "Send a webhook a notice, to try it", "  pawl webhooks ping ops", cobra.ExactArgs(1), func(args []string) error {
		ping, err := call(s, handlers.PingWebhook, handlers.WebhookRef{Name: args[0]})
		return show(s, ping, err, func(handlers.Pinged) {
			s.say("It is on its way. To see how it went: pawl webhooks deliveries %q", args[0])
		})
	})
}

func (s *session) webhooksDeliveries() *cobra.Command {
	var in handlers.WebhookPage
	c := s.command("deliveries NAME", "List what a webhook was sent, or is still owed", "  pawl webhooks deliveries ops", cobra.ExactArgs(1), func(args []string) error {
		if in.Name = args[0]; in.Limit < 1 || in.Limit > 1000 {
			return domain.BadField("--limit", "must be from 1 to 1000")
		}
		page, err := call(s, handlers.ListDeliveries, in)
		return show(s, page, err, func(page handlers.Page[projections.Dispatch]) {
			rows := [][]any{{"RAISED", "ID", "KIND", "TRIES", "STATUS"}}
			for _, d := range page.Items {
				rows = append(rows, []any{moment(d.Notice.At), d.Notice.ID, d.Notice.Kind, d.Tries, deliveryInWords(d.Delivery)})
			}
			s.table(rows)
		})
	})
	c.Flags().IntVar(&in.Limit, "limit", 20, "how many of the newest to list")
	return c
}

func (s *session) webhooksRemove() *cobra.Command {
	return s.command("remove NAME", "Remove a webhook, and destroy its URL and secret", "  pawl webhooks remove ops", cobra.ExactArgs(1), func(args []string) error {
		hook, err := call(s, handlers.RemoveWebhook, handlers.WebhookRef{Name: args[0]})
		return show(s, hook, err, func(handlers.Webhook) { s.say("The webhook is removed.") })
	})
}
