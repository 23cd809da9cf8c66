package notice

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"pawl/domain"
)

// WebhooksMachine is the installation's webhooks.
var WebhooksMachine = domain.NewMachine("webhook", map[string]domain.Event[Webhooks]{
	"registered": Registered{},
	"removed":    Removed{},
})

// WebhooksID is the id of that machine's only instance.
const WebhooksID = "webhooks"

// EveryWorkspace stands for all of them, present and future.
const EveryWorkspace = "*"

// A notice's tries are claimed in one append.
const maxWebhooks = 500

// Format is the shape of what a webhook is sent.
type Format string

// The formats.
const (
	Standard Format = "standard"
	Slack    Format = "slack"
)

// Subscription is what a webhook is sent.
type Subscription struct {
	Format     Format   `json:"format,omitempty" enum:"standard,slack" doc:"standard by default"`
	Kinds      []Kind   `json:"kinds,omitempty" doc:"All by default"`
	Workspaces []string `json:"workspaces,omitempty" doc:"The caller's own by default; * for all"`
	ConsoleURL string   `json:"console_url,omitempty" doc:"Where readers reach the console. Without it, links are only paths"`
}

// Webhook is a receiver of notices, without its secrets.
type Webhook struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Origin string `json:"origin" doc:"The URL's scheme and host. The rest is kept secret, since a chat service's holds its token"`
	Subscription
}

// Target is the secret part of a webhook.
type Target struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

// Origin is the part of a URL that may be shown. A refusal does not repeat the URL.
func Origin(field, address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", domain.BadField(field, "must be an http or https URL")
	}
	return u.Scheme + "://" + u.Host, nil
}

// Webhooks is those that are registered, by name.
type Webhooks struct {
	All []Registered
}

// Clone returns an independent copy.
func (s Webhooks) Clone() Webhooks { return Webhooks{slices.Clone(s.All)} }

// Named returns a webhook, or a refusal.
func (s *Webhooks) Named(name string) (Registered, error) {
	if i := slices.IndexFunc(s.All, func(w Registered) bool { return w.Name == name }); i >= 0 {
		return s.All[i], nil
	}
	return Registered{}, domain.NotFound.Errorf("webhook_not_found", "there is no webhook named %.100q", name)
}

// WithID returns a webhook, unless it has been removed.
func (s *Webhooks) WithID(id string) (Registered, bool) {
	if i := slices.IndexFunc(s.All, func(w Registered) bool { return w.ID == id }); i >= 0 {
		return s.All[i], true
	}
	return Registered{}, false
}

// Wanting lists the ids of the webhooks that take a kind of notice from a workspace.
func (s *Webhooks) Wanting(workspace string, kind Kind) (ids []string) {
	for _, w := range s.All {
		if (len(w.Kinds) == 0 || slices.Contains(w.Kinds, kind)) && (slices.Contains(w.Workspaces, workspace) || slices.Contains(w.Workspaces, EveryWorkspace)) {
			ids = append(ids, w.ID)
		}
	}
	return ids
}

// Register adds a webhook, or replaces the one of its name.
type Register Registered

// Decide implements domain.Command.
func (c Register) Decide(s *Webhooks, _ domain.Env) (_ []domain.Event[Webhooks], err error) {
	c.Format, c.ConsoleURL = cmp.Or(c.Format, Standard), strings.TrimRight(c.ConsoleURL, "/")
	c.Kinds, err = tidyKinds("kinds", c.Kinds)
	_, badConsole := Origin("console_url", c.ConsoleURL)
	switch _, isNew := s.Named(c.Name); {
	case c.Format != Standard && c.Format != Slack:
		err = domain.BadField("format", "must be standard or slack")
	case c.ConsoleURL != "" && (badConsole != nil || strings.ContainsAny(c.ConsoleURL, "@?#")):
		err = domain.BadField("console_url", "must be an http or https URL with no credentials or query, such as https://pawl.example.com")
	case isNew != nil && len(s.All) >= maxWebhooks:
		err = domain.Conflict.Errorf("too_many_webhooks", "there can be at most %d webhooks: remove one first", maxWebhooks)
	}
	return []domain.Event[Webhooks]{Registered(c)}, cmp.Or(domain.CheckName("name", c.Name), err)
}

// Registered records a webhook.
type Registered struct {
	Webhook
	Target domain.Sealed `json:"target" doc:"Its URL and signing secret, under a key that is destroyed when it is removed"`
}

// Apply implements domain.Event.
func (e Registered) Apply(s *Webhooks, env domain.Env) {
	Removed{e.Name}.Apply(s, env)
	s.All = append(s.All, e)
	slices.SortFunc(s.All, func(a, b Registered) int { return cmp.Compare(a.Name, b.Name) })
}

// Remove removes a webhook.
type Remove Removed

// Decide implements domain.Command.
func (c Remove) Decide(s *Webhooks, _ domain.Env) ([]domain.Event[Webhooks], error) {
	_, err := s.Named(c.Name)
	return []domain.Event[Webhooks]{Removed(c)}, err
}

// Removed records the end of a webhook.
type Removed struct {
	Name string `json:"name"`
}

// Apply implements domain.Event.
func (e Removed) Apply(s *Webhooks, _ domain.Env) {
	s.All = slices.DeleteFunc(s.All, func(w Registered) bool { return w.Name == e.Name })
}
