package handlers

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/installation"
	"pawl/domain/notice"
	"pawl/formats/webhook"
	"pawl/projections"
)

func (tx *Tx) webhooks() instance[notice.Webhooks] {
	return open(tx, notice.WebhooksMachine, installation.Workspace, notice.WebhooksID)
}

func webhookKey(id string) string { return "webhook/" + id }

// forInstallation is a Tx that uses the installation's keys, whichever workspace its caller is in.
func (tx *Tx) forInstallation() *Tx {
	other := tx.fresh()
	other.Caller.Workspace = installation.Workspace
	return other
}

// WebhookRef addresses a webhook.
type WebhookRef struct {
	Name string `path:"name" doc:"The webhook"`
}

// WebhookTerms is where a webhook is, and what it is sent.
type WebhookTerms struct {
	URL string `json:"url"`
	notice.Subscription
	NewSecret bool `json:"new_secret,omitempty" doc:"Replace the secret of a webhook that exists"`
}

// WebhookUpload is a webhook and its name.
type WebhookUpload struct {
	WebhookRef
	Body WebhookTerms
}

// Webhook is a webhook, and how it is doing.
type Webhook struct {
	notice.Webhook
	Secret string                `json:"secret,omitempty" doc:"What signs its messages. It is given once, when it is made"`
	Last   *projections.Dispatch `json:"last_delivery,omitempty"`
}

// RegisterWebhook adds or replaces a webhook.
var RegisterWebhook = define(Spec{
	Name: "register_webhook", Route: "PUT /v1/webhooks/{name}", Needs: access.Install,
	Summary: "Add or replace a webhook. It is sent the notices that are raised from now on",
}, func(tx *Tx, in *WebhookUpload) (made Webhook, err error) {
	hook, keys := notice.Webhook{ID: tx.newID(), Name: in.Name, Subscription: in.Body.Subscription}, tx.forInstallation()
	if len(hook.Workspaces) == 0 {
		hook.Workspaces = []string{tx.Caller.Workspace}
	}
	hook.Origin, err = notice.Origin("url", in.Body.URL)
	_, refusal := notice.Register{Webhook: hook}.Decide(tx.webhooks().state(), tx.env) // before a key is made for it
	if err = cmp.Or(err, refusal, tx.knowsWorkspaces(hook.Workspaces)); err != nil {
		return made, err
	}
	var target notice.Target
	if was, none := tx.webhooks().state().Named(in.Name); none == nil {
		hook.ID, err = was.ID, keys.unsealValue(was.Target, &target)
	}
	if target.URL = in.Body.URL; target.Secret == "" || in.Body.NewSecret {
		made.Secret = webhook.NewSecret()
		target.Secret = made.Secret
	}
	sealed := SealValue(keys.sealer(webhookKey(hook.ID)), target)
	if err = cmp.Or(err, keys.err, tx.webhooks().do(notice.Register{Webhook: hook, Target: *sealed})); err != nil {
		return made, err
	}
	stored, err := tx.webhooks().state().Named(in.Name)
	made.Webhook = stored.Webhook
	return made, err
})

func (tx *Tx) knowsWorkspaces(names []string) error {
	for _, name := range names {
		if name != notice.EveryWorkspace && name != installation.DefaultWorkspace && !slices.Contains(tx.installation().state().Workspaces, name) {
			return domain.BadField("workspaces", "has %.100q, and there is no workspace of that name", name)
		}
	}
	return nil
}

// ListWebhooks lists the webhooks.
var ListWebhooks = define(Spec{
	Name: "list_webhooks", Route: "GET /v1/webhooks", Needs: access.Install,
	Summary: "List the webhooks by name, each with its latest delivery",
}, func(tx *Tx, in *Paging) (Page[Webhook], error) {
	var later []Webhook
	for _, hook := range tx.webhooks().state().All {
		if hook.Name <= in.After || len(later) > in.size() {
			continue
		}
		latest, err := tx.service.Decisions.Deliveries(tx.ctx, hook.ID, 0, 1)
		if err != nil {
			return Page[Webhook]{}, err
		}
		if later = append(later, Webhook{Webhook: hook.Webhook}); len(latest) > 0 {
			later[len(later)-1].Last = &latest[0]
		}
	}
	return pageOf(later, *in, func(last Webhook) string { return last.Name }), nil
})

// RemoveWebhook removes a webhook.
var RemoveWebhook = define(Spec{
	Name: "remove_webhook", Route: "DELETE /v1/webhooks/{name}", Needs: access.Install,
	Summary: "Remove a webhook, destroy its URL and secret, and give up what it is still owed",
}, func(tx *Tx, in *WebhookRef) (Webhook, error) {
	hook, err := tx.webhooks().state().Named(in.Name)
	return Webhook{Webhook: hook.Webhook}, cmp.Or(err, tx.webhooks().do(notice.Remove{Name: in.Name}))
}).then(func(tx *Tx, _ *WebhookRef, removed Webhook) (_ Webhook, err error) {
	if !tx.DryRun {
		_, err = tx.forInstallation().destroyKeys([]string{webhookKey(removed.ID)})
	}
	return removed, err
})

// Pinged names the notice that tries a webhook.
type Pinged struct {
	ID string `json:"id"`
}

// PingWebhook sends a webhook a notice that says nothing.
var PingWebhook = define(Spec{
	Name: "ping_webhook", Route: "POST /v1/webhooks/{name}/ping", Needs: access.Install, Status: 202,
	Summary: "Send a webhook a notice of the kind ping. Its deliveries say how that went",
}, func(tx *Tx, in *WebhookRef) (Pinged, error) {
	hook, err := tx.webhooks().state().Named(in.Name)
	id, ping := tx.newID(), notice.Notice{Kind: notice.Ping, Title: "Pawl can reach the webhook " + in.Name, Link: "/inbox"}
	return Pinged{id}, cmp.Or(err, tx.notice(id).do(notice.Raise{Notice: ping, Webhooks: []string{hook.ID}}))
})

// WebhookPage asks for part of a webhook's deliveries.
type WebhookPage struct {
	WebhookRef
	Paging
}

// ListDeliveries lists what a webhook was sent, or is owed.
var ListDeliveries = define(Spec{
	Name: "list_deliveries", Route: "GET /v1/webhooks/{name}/deliveries", Needs: access.Install,
	Summary: "List what a webhook was sent or is still owed, newest first",
}, func(tx *Tx, in *WebhookPage) (Page[projections.Dispatch], error) {
	hook, missing := tx.webhooks().state().Named(in.Name)
	before, badCursor := in.number()
	found, err := tx.service.Decisions.Deliveries(tx.ctx, hook.ID, uint64(before), in.size()+1)
	return pageOf(found, in.Paging, func(last projections.Dispatch) string { return strconv.FormatUint(last.Notice.Position, 10) }), cmp.Or(missing, badCursor, err)
})

// Parcel is one try that a worker has claimed.
type Parcel struct {
	notice.Outcome // for the worker to complete
	notice.Target
	Body []byte
}

// ClaimDeliveries takes the tries that a notice owes.
var ClaimDeliveries = define(Spec{Name: "claim_deliveries", Needs: access.Work}, func(tx *Tx, in *JobID) (parcels []Parcel, err error) {
	n := tx.notice(string(*in))
	s := n.state()
	if err := n.do(notice.Claim{}); err != nil {
		return nil, err
	}
	for _, d := range s.Owed(tx.env.Now) {
		parcel := Parcel{Webhook: d.Webhook, Try: d.Tries + 1}
		hook, registered := tx.webhooks().state().WithID(d.Webhook)
		if registered {
			err = tx.forInstallation().unsealValue(hook.Target, &parcel.Target)
		}
		if !registered || errors.Is(err, domain.ErrErased) {
			parcel.Trouble, parcel.Final = "the webhook was removed", true
			err = n.do(parcel.Outcome)
		} else {
			parcel.Body = webhook.Body(webhook.Message{ID: string(*in), Workspace: tx.Caller.Workspace, At: s.At, Notice: s.Notice}, hook.Subscription)
			parcels = append(parcels, parcel)
		}
		if err != nil {
			return nil, err
		}
	}
	return parcels, nil
})

// DeliveryOutcome is how one try of a notice went.
type DeliveryOutcome struct {
	Notice string
	notice.Outcome
}

// RecordDelivery records a try's outcome, and when the next is due.
var RecordDelivery = define(Spec{Name: "record_delivery", Needs: access.Work}, func(tx *Tx, in *DeliveryOutcome) (Nothing, error) {
	return Nothing{}, tx.notice(in.Notice).do(in.Outcome)
})
