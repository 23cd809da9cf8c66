// Package app wires Pawl together. It can be imported, so that tests boot the real program.
package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"go.uber.org/zap"

	"pawl/domain"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/handlers/console"
	"pawl/handlers/gateway"
	"pawl/llm"
	"pawl/projections"
	"pawl/workers"
)

// Config is all that a server is started with.
type Config struct {
	Data        string // the folder of the events, the read models and the admin key
	Listen      string
	NATSURL     string // empty to embed NATS
	NATSListen  string // where the embedded NATS lets services connect, if anywhere
	ESDBURL     string // where to mirror the decisions, if anywhere
	Checkpoints bool   // begin the hourly checkpoints, which a server that lasts for one command has no use for
	Playbooks   string // a folder to watch, if any
	Getenv      func(string) string
	Now         func() time.Time
	Log         *zap.Logger
}

// Server is a running Pawl.
type Server struct {
	URL      string
	AdminKey string // empty if it is neither in the environment nor in the data folder
	FirstRun bool   // the admin key was generated just now
	Service  *handlers.Service

	undo []func()
}

// Start opens the store, catches up with the decisions in it, and starts to serve and to work.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	s := &Server{Service: &handlers.Service{Now: config.Now, Getenv: config.Getenv, Models: llm.New(config.Getenv)}}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.Service.DefaultModel, err = defaultModel(config.Getenv); err != nil {
		return nil, err
	}
	if err := s.lock(config.Data); err != nil {
		return nil, err
	}
	listener, err := listen(ctx, config.Listen)
	if err != nil {
		return nil, err
	}
	s.onClose(func() { _ = listener.Close() })
	s.URL = localURL(listener.Addr().(*net.TCPAddr))
	if err := s.open(ctx, config); err != nil {
		return nil, err
	}
	metrics := s.metrics()
	// With damaged history it still serves, so that every request and /readyz can say what is wrong.
	if s.Service.Decisions.Halted() == nil {
		if err := s.work(ctx, config, metrics); err != nil {
			return nil, err
		}
		if err := s.witness(ctx, config); err != nil {
			return nil, err
		}
		s.openOutlet()
		// Nothing may fail after this, since a new key is shown only once.
		if err := s.admit(ctx, config); err != nil {
			return nil, err
		}
	}
	chat := gateway.New(s.Service, config.Getenv, config.Log)
	s.onClose(chat.Close)
	s.serve(listener, chat.Complete, metrics, config.Log)
	return s, nil
}

// Close finishes the requests and paid calls under way, and then closes the store.
func (s *Server) Close() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
	s.undo = nil
}

func (s *Server) onClose(undo func()) { s.undo = append(s.undo, undo) }

// background runs a loop until Close.
func (s *Server) background(loop func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { loop(ctx) })
	s.onClose(func() { cancel(); running.Wait() })
}

func (s *Server) lock(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return err
	case !locked:
		return fmt.Errorf("another Pawl is using the data folder %s: stop it, or choose another with --data", dir)
	}
	s.onClose(func() { _ = lock.Unlock() })
	return nil
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return nil, domain.BadField("--listen", "must be a host and a port, such as 127.0.0.1:8700")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

func (s *Server) open(ctx context.Context, config Config) (err error) {
	service, models := s.Service, filepath.Join(config.Data, "read-models")
	if service.Store, err = eventstore.Open(ctx, eventstore.Options{URL: config.NATSURL, Dir: filepath.Join(config.Data, "events"), Listen: config.NATSListen, Log: config.Log}); err != nil {
		return err
	}
	s.onClose(service.Store.Close)
	if service.Decisions, err = projections.OpenDecisions(ctx, models, service.Store.Decisions); err != nil {
		return err
	}
	s.follow(service.Decisions.Runner, config.Log)
	if service.Runs, err = projections.OpenRuns(ctx, models, service.Store.Runs.Log); err != nil {
		return err
	}
	s.follow(service.Runs.Runner, config.Log)
	if service.RunsAtStart, err = service.Store.Runs.Head(ctx); err != nil {
		return err
	}
	if err := service.Decisions.Sync(ctx); service.Decisions.Halted() == nil {
		return err
	}
	return nil
}

func (s *Server) follow(runner *projections.Runner, log *zap.Logger) {
	s.onClose(func() { _ = runner.Close() })
	s.background(func(ctx context.Context) { runner.Run(ctx, log) })
}

func (s *Server) metrics() *prometheus.Registry {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.Service.Decisions.Measure(metrics)
	s.Service.Runs.Measure(metrics)
	return metrics
}

func (s *Server) work(ctx context.Context, config Config, metrics prometheus.Registerer) error {
	worker, err := workers.New(s.Service, config.Getenv, metrics, config.Log)
	if err != nil {
		return err
	}
	s.background(worker.Run)
	if config.Playbooks == "" {
		return nil
	}
	folder, err := workers.OpenFolder(ctx, s.Service, config.Playbooks, config.Log)
	if err != nil {
		return domain.Invalid.Errorf("unreadable_folder", "%v", err)
	}
	s.background(folder.Watch)
	return nil
}

func (s *Server) serve(listener net.Listener, chat api.Gateway, metrics *prometheus.Registry, log *zap.Logger) {
	closing := make(chan struct{})
	server := &http.Server{
		Handler:           console.New(s.Service, api.New(s.Service, chat, metrics, log, closing), log),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 10 * time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: zap.NewStdLog(log),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			log.Error("serving", zap.Error(err))
		}
	}()
	s.onClose(func() {
		close(closing)
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	})
}

// localURL is how this machine reaches a listener.
func localURL(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return "http://" + address.String()
}
