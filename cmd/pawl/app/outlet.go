package app

import (
	"context"
	"time"
)

// openOutlet lets services connect over NATS, and keeps them only for as long as their keys work.
func (s *Server) openOutlet() {
	outlet := s.Service.Store.Outlet
	if outlet == nil {
		return
	}
	outlet.Open(s.Service.Subscriber)
	s.background(func(ctx context.Context) {
		for expiry := time.Tick(time.Second); ctx.Err() == nil; {
			changed := s.Service.Decisions.Changed()
			outlet.Sweep()
			select {
			case <-changed:
			case <-expiry:
			case <-ctx.Done():
			}
		}
	})
}
