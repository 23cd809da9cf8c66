package eventstore

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// outletName is what every service calls its consumer.
	outletName     = "events"
	consumerPrefix = "key-"
)

// Subscriber is the holder of a key, and what they may be sent.
type Subscriber struct {
	Key       string // its id
	Workspace string
	Machines  []string
}

// Outlet lets services onto the embedded server, each to one durable consumer that Pawl makes for its key.
//
// Permissions on subjects would not be enough. NATS does not check a request's reply
// subject, so an answer could be steered into a stream. Each key therefore
// has an account of its own, with no streams, that imports only its consumer.
type Outlet struct {
	own    string // the token of Pawl's own connection
	log    *zap.Logger
	broker *server.Server

	mu        sync.Mutex
	decisions *Log
	admit     func(secret string) (Subscriber, error) // nil until Open
	secrets   map[uint64]string                       // of those who are connected, by connection
}

func newOutlet(log *zap.Logger) *Outlet {
	return &Outlet{own: rand.Text(), log: log, secrets: map[uint64]string{}}
}

// URL is where services connect.
func (o *Outlet) URL() string { return o.broker.ClientURL() }

// Open starts to let in those whom a function admits.
func (o *Outlet) Open(admit func(secret string) (Subscriber, error)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.admit = admit
}

// Check implements server.Authentication.
func (o *Outlet) Check(client server.ClientAuthentication) bool {
	secret := client.GetOpts().Token
	if _, remote := client.RemoteAddress().(*net.TCPAddr); !remote {
		return subtle.ConstantTimeCompare([]byte(secret), []byte(o.own)) == 1
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.admit == nil || client.Kind() != server.CLIENT {
		return false
	}
	subscriber, err := o.admit(secret)
	if err != nil {
		return false
	}
	account, err := o.prepare(subscriber)
	if err != nil {
		o.log.Error("preparing a service's consumer", zap.Error(err))
		return false
	}
	client.RegisterUser(&server.User{Username: subscriber.Key, Account: account, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{o.api("INFO", outletName), o.api("MSG.NEXT", outletName), "$JS.ACK.>"}},
		Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>"}},
	}})
	o.secrets[client.GetID()] = secret
	return true
}

func (o *Outlet) api(verb, consumer string) string {
	return "$JS.API.CONSUMER." + verb + "." + o.decisions.name + "." + consumer
}

// prepare readies a key's consumer, and returns the account that reaches it.
func (o *Outlet) prepare(s Subscriber) (*server.Account, error) {
	name := consumerPrefix + s.Key
	config := jetstream.ConsumerConfig{
		Durable: name, AckPolicy: jetstream.AckAllPolicy, FilterSubjects: []string{"pawl." + s.Workspace + "." + eventToken + partSuffix},
		// Redelivery by timeout would be out of order. Each connection starts from the last acknowledgement instead.
		AckWait: 365 * 24 * time.Hour, MaxAckPending: 2 * maxBatch,
	}
	for _, machine := range s.Machines {
		config.FilterSubjects = append(config.FilterSubjects, "pawl."+s.Workspace+"."+eventToken+"."+machine+".*")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if _, err := o.decisions.stream.CreateOrUpdateConsumer(ctx, config); err != nil {
		return nil, err
	}
	if _, err := o.decisions.stream.ResetConsumer(ctx, name); err != nil {
		return nil, err
	}
	account, isNew := o.broker.LookupOrRegisterAccount(name)
	if !isNew {
		return account, nil
	}
	pawl, acks := o.broker.GlobalAccount(), "$JS.ACK."+o.decisions.name+"."+name+".>"
	for theirs, ours := range map[string]string{o.api("INFO", outletName): o.api("INFO", name), o.api("MSG.NEXT", outletName): o.api("MSG.NEXT", name), acks: acks} {
		answers := server.Singleton
		if strings.Contains(ours, "MSG.NEXT") {
			answers = server.Streamed
		}
		if err := errors.Join(pawl.AddServiceExportWithResponse(ours, answers, []*server.Account{account}), account.AddServiceImport(pawl, theirs, ours)); err != nil {
			return nil, fmt.Errorf("importing %s: %w", ours, err)
		}
	}
	return account, nil
}

// Sweep disconnects whoever would no longer be admitted.
func (o *Outlet) Sweep() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id, secret := range o.secrets {
		if _, err := o.admit(secret); err != nil || o.broker.GetClient(id) == nil {
			_ = o.broker.DisconnectClientByID(id) // it may have left already
			delete(o.secrets, id)
		}
	}
}
