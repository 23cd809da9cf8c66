// Package handlers is the catalogue of Pawl's operations, and the one pipeline
// that runs them. HTTP, the workers and every other way in go through it.
package handlers

import (
	"context"
	"sync"
	"time"

	"pawl/domain/access"
	"pawl/domain/model"
	"pawl/eventstore"
	"pawl/llm"
	"pawl/projections"
)

// patience is how long an operation waits for the read models to catch up.
const patience = 30 * time.Second

// Service is what operations run against.
type Service struct {
	Store     *eventstore.Store
	Decisions *projections.Decisions
	Runs      *projections.Runs
	Mirror    *eventstore.Mirror // nil if there is none
	Now       func() time.Time
	Getenv    func(string) string // for the keys of the endpoints that operations reach
	Models    *llm.Client         // for embedding questions, which cannot wait for a worker
	// DefaultModel comes from the server's environment. It may be nil.
	DefaultModel *model.Profile
	// RunsAtStart is where the run log ended when the process started.
	RunsAtStart uint64

	// contended lines up commands that lost a race, so that they do not all lose again.
	contended sync.Mutex
	tickets   sync.Map // the secrets that one-time sign-in links stand for
	sorters   sync.Map // of *sorter, by playbook
}

// Authenticate returns the call of whoever holds a secret. No secret is a call with no key.
func (s *Service) Authenticate(secret string) (Call, error) {
	if secret == "" {
		return Call{}, nil
	}
	caller, known := s.Decisions.Holder(secret)
	if !known {
		if err := s.Decisions.Halted(); err != nil {
			return Call{}, err
		}
		return Call{}, access.ErrUnknownKey
	}
	return Call{Caller: caller, secret: secret}, caller.Key.Usable(s.Now())
}

// Ready gives the reason why this process should not be sent requests.
func (s *Service) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := s.Decisions.Sync(ctx); err != nil {
		return err
	}
	if err := s.Store.Writable(); err != nil {
		return err
	}
	if err := s.Runs.Stumbling(ctx); err != nil {
		return err
	}
	return s.Runs.Wait(ctx, s.RunsAtStart)
}

// waitForRuns returns once the read models are within lag of the runs that this process has acknowledged.
func (s *Service) waitForRuns(ctx context.Context, lag uint64) error {
	position := max(s.RunsAtStart, s.Store.Runs.Written())
	if position -= min(position, lag); s.Runs.Position() >= position {
		return s.Runs.Halted()
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.Runs.Wait(ctx, position)
}

// syncRuns returns once the read models hold the runs that any process has acknowledged.
func (s *Service) syncRuns(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.Runs.Sync(ctx)
}
