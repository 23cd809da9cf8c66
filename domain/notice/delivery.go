package notice

import (
	"slices"
	"time"

	"pawl/domain"
)

// Task is the work that a notice owes while a webhook waits for it.
const Task = "deliver"

// Patience is how long a receiver has to answer.
const Patience = 15 * time.Second

// lease is how long a try may go without an outcome before its worker is taken for dead.
const lease = 4 * Patience

// waits is the rest after each failed try: the schedule that Standard Webhooks recommends.
var waits = []time.Duration{5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour}

// Status is how a delivery stands.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	GivenUp   Status = "given_up"
)

// Delivery is a notice on its way to one webhook.
type Delivery struct {
	Webhook string    `json:"webhook" doc:"Its id"`
	Status  Status    `json:"status" enum:"pending,delivered,given_up"`
	Tries   int       `json:"tries"`
	Next    time.Time `json:"next_try_at,omitzero"`
	Trouble string    `json:"trouble,omitempty" doc:"Why the last try failed"`
}

// Due implements domain.Debtor.
func (s *State) Due() (due []domain.Work) {
	for _, d := range s.Deliveries {
		if d.Status == Pending && (due == nil || d.Next.Before(due[0].At)) {
			due = []domain.Work{{Task: Task, At: d.Next}}
		}
	}
	return due
}

// Owed lists the deliveries whose time has come.
func (s *State) Owed(now time.Time) []Delivery {
	return slices.DeleteFunc(slices.Clone(s.Deliveries), func(d Delivery) bool { return d.Status != Pending || d.Next.After(now) })
}

func (s *State) delivery(webhook string) *Delivery {
	return &s.Deliveries[slices.IndexFunc(s.Deliveries, func(d Delivery) bool { return d.Webhook == webhook })]
}

// Claim takes the next try of every delivery that is owed.
type Claim struct{}

// Decide implements domain.Command.
func (Claim) Decide(s *State, env domain.Env) (events []event, _ error) {
	for _, d := range s.Owed(env.Now) {
		events = append(events, DeliveryClaimed{Webhook: d.Webhook, Try: d.Tries + 1, Until: env.Now.Add(lease)})
	}
	return events, nil
}

// DeliveryClaimed records that one worker is making a try.
type DeliveryClaimed struct {
	Webhook string    `json:"webhook"`
	Try     int       `json:"try"`
	Until   time.Time `json:"until" doc:"When it is tried again if there is no outcome"`
}

// Apply implements domain.Event.
func (e DeliveryClaimed) Apply(s *State, _ domain.Env) {
	d := s.delivery(e.Webhook)
	d.Tries, d.Next = e.Try, e.Until
}

// Outcome is how one try went. The failure of a try that a later one has overtaken is ignored.
type Outcome struct {
	Webhook string
	Try     int
	Trouble string // empty if the receiver took it
	Final   bool   // another try could not help
}

// Decide implements domain.Command.
func (c Outcome) Decide(s *State, env domain.Env) ([]event, error) {
	ended := DeliveryEnded{Webhook: c.Webhook, Trouble: c.Trouble}
	switch d := s.delivery(c.Webhook); {
	case d.Status != Pending || c.Trouble != "" && c.Try != d.Tries:
		return nil, nil
	case c.Trouble == "":
		ended.Status = Delivered
	case c.Final || c.Try > len(waits):
		ended.Status = GivenUp
	default:
		ended.Status, ended.Next = Pending, env.Now.Add(waits[c.Try-1])
	}
	return []event{ended}, nil
}

// DeliveryEnded records the outcome of a try.
type DeliveryEnded struct {
	Webhook string    `json:"webhook"`
	Status  Status    `json:"status" enum:"pending,delivered,given_up"`
	Trouble string    `json:"trouble,omitempty"`
	Next    time.Time `json:"next_try_at,omitzero"`
}

// Apply implements domain.Event.
func (e DeliveryEnded) Apply(s *State, _ domain.Env) {
	d := s.delivery(e.Webhook)
	d.Status, d.Trouble, d.Next = e.Status, e.Trouble, e.Next
}
