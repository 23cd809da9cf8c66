// Package eventstore keeps Pawl's history on NATS JetStream, and is the only
// package that knows of NATS. There are four streams: decisions, packed runs, what
// retention leaves of old runs, and the keys that people's text is sealed under.
package eventstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"pawl/domain"
)

// Format is the version of the stored data. Each stream carries it in its metadata.
const Format = "1"

const formatKey = "pawl_format"

// Options say where the data is.
type Options struct {
	URL    string // of a NATS server or cluster; empty to embed one
	Dir    string // where the embedded one keeps its files
	Listen string // where the embedded one lets services connect, if anywhere
	Log    *zap.Logger
}

// Store is an open event store.
type Store struct {
	Decisions *Log
	Runs      *Packer
	Keys      *Keyring
	Outlet    *Outlet // nil unless services may connect

	conn     *nats.Conn
	embedded *embedded
}

// Open connects to the store, and creates its streams if they are not there.
func Open(ctx context.Context, options Options) (_ *Store, err error) {
	s := new(Store)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	connect := []nats.Option{
		nats.Name("pawl"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.ReconnectBufSize(-1), // a write that was refused must not land minutes later
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { options.Log.Warn("nats", zap.Error(err)) }),
	}
	if options.URL == "" {
		if s.embedded, err = embed(options.Dir, options.Listen, options.Log); err != nil {
			return nil, err
		}
		connect = append(connect, nats.InProcessServer(s.embedded.server))
		if s.Outlet = s.embedded.outlet; s.Outlet != nil {
			connect = append(connect, nats.Token(s.Outlet.own))
		}
	} else if options.Listen != "" {
		return nil, domain.BadField("--nats-listen", "is for the embedded NATS server, and cannot go with --nats-url")
	}
	if s.conn, err = nats.Connect(options.URL, connect...); err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	js, err := jetstream.New(s.conn, jetstream.WithDefaultTimeout(10*time.Second))
	if err != nil {
		return nil, err
	}
	if err := awaitCluster(ctx, js); err != nil {
		return nil, err
	}
	if s.Decisions, err = openLog(ctx, js, "PAWL_DECISIONS", eventToken); err != nil {
		return nil, err
	}
	if s.Outlet != nil {
		s.Outlet.decisions = s.Decisions
	}
	runs, err := openLog(ctx, js, "PAWL_RUNS", runsToken)
	if err != nil {
		return nil, err
	}
	if runs.remains, err = openLog(ctx, js, "PAWL_REMAINS", remainsToken); err != nil {
		return nil, err
	}
	s.Runs = newPacker(runs)
	if s.Keys, err = openKeyring(ctx, js); err != nil {
		return nil, err
	}
	s.Decisions.embedded, runs.embedded, runs.remains.embedded, s.Keys.embedded = s.embedded, s.embedded, s.embedded, s.embedded
	if err := s.refuseHalfRestored(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Close ends the connection, and stops the embedded server if there is one.
func (s *Store) Close() {
	if s.Runs != nil {
		s.Runs.close()
	}
	s.conn.Close()
	if s.embedded != nil {
		s.embedded.stop()
	}
}

// Writable gives the reason why the broker, though it answers, is refusing to store: a full disk, say.
func (s *Store) Writable() error {
	if err := s.embedded.writable(); err != nil {
		return err
	}
	if refusal := cmp.Or(s.Decisions.refusal.Load(), s.Runs.refusal.Load()); refusal != nil {
		return *refusal
	}
	return nil
}

// clusterPatience is how long a cluster that is starting, or electing a leader, is waited for.
const clusterPatience = time.Minute

// awaitCluster returns once a cluster's JetStream answers. It does not before it has a leader.
func awaitCluster(ctx context.Context, js jetstream.JetStream) error {
	if js.Conn().ConnectedClusterName() == "" {
		return nil
	}
	return persist(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if _, err := js.AccountInfo(ctx); err != nil {
			return fmt.Errorf("waiting for JetStream on the NATS cluster: %w", err)
		}
		return nil
	})
}

func persist(ctx context.Context, try func() error) error {
	for end := time.Now().Add(clusterPatience); ; time.Sleep(100 * time.Millisecond) {
		if err := try(); err == nil || ctx.Err() != nil || time.Now().After(end) {
			return err
		}
	}
}

// openStream creates a stream, or checks that the existing one is in a format that can be read.
func openStream(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config.Storage, config.Metadata = jetstream.FileStorage, map[string]string{formatKey: Format}
		create := func() error {
			stream, err = js.CreateStream(ctx, config)
			return err
		}
		if js.Conn().ConnectedClusterName() == "" {
			err = create()
		} else {
			config.Replicas = 3
			err = persist(ctx, create) // two brokers elect a leader, and the third may not have joined yet
		}
	}
	if err != nil {
		return nil, fmt.Errorf("opening the JetStream stream %s: %w", config.Name, err)
	}
	if format := stream.CachedInfo().Config.Metadata[formatKey]; format != Format {
		return nil, fmt.Errorf("the stream %s is in format %q, and this Pawl reads format %s: upgrade Pawl", config.Name, format, Format)
	}
	return stream, nil
}

const presenceSubject = "pawl-live.worker."

// Announce makes a worker known to be alive, until the store is closed or the process dies.
func (s *Store) Announce(worker string) error {
	_, err := s.conn.Subscribe(presenceSubject+worker, func(ping *nats.Msg) { _ = ping.Respond(nil) })
	return errors.Join(err, s.conn.Flush())
}

// Gone reports whether a worker is known to be dead. One that is merely slow is not.
func (s *Store) Gone(worker string) bool {
	_, err := s.conn.Request(presenceSubject+worker, nil, time.Second)
	return errors.Is(err, nats.ErrNoResponders)
}
