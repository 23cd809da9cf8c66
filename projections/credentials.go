package projections

import (
	"context"
	"sync"

	"pawl/domain"
	"pawl/domain/access"
)

// credentials finds a key by the hash of its secret. Every request needs it, so all of it is in memory.
type credentials struct {
	byHash sync.Map
}

func (c *credentials) project(stream domain.Stream, state any) {
	if s, ok := state.(*access.State); ok {
		for _, key := range s.Keys {
			c.byHash.Store(key.Hash, new(s.Caller(stream.Workspace, key)))
		}
	}
}

func (d *Decisions) loadCredentials(ctx context.Context) error {
	workspaces, err := collect(ctx, d.db, only[string], "SELECT workspace FROM directory WHERE machine = ?", access.Machine.Name)
	for _, workspace := range workspaces {
		stream := domain.Stream{Workspace: workspace, Machine: access.Machine.Name, ID: access.ID}
		snapshot, err := d.Snapshot(ctx, stream)
		if err != nil {
			return err
		}
		d.credentials.project(stream, snapshot.State)
	}
	return err
}

// Holder returns who holds a secret, whether or not their key still works.
func (d *Decisions) Holder(secret string) (access.Caller, bool) {
	if caller, ok := d.credentials.byHash.Load(access.Hash(secret)); ok {
		return *caller.(*access.Caller), true
	}
	return access.Caller{}, false
}
