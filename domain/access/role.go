package access

import (
	"slices"
	"time"

	"pawl/domain"
)

// Permission is the right to a kind of operation.
type Permission string

// The permissions.
const (
	Anyone   Permission = "none" // needs no key
	Serve    Permission = "playbooks:serve"
	Report   Permission = "runs:report"
	Read     Permission = "workspace:read"
	ViewRuns Permission = "runs:view"
	Edit     Permission = "workspace:edit"
	Evaluate Permission = "evals:run"
	Manage   Permission = "workspace:admin"
	Install  Permission = "installation:admin"
	Work     Permission = "work" // held by Pawl's workers, and by no key
)

// Role is a named set of permissions.
type Role string

// The roles.
const (
	Admin   Role = "admin"
	Editor  Role = "editor"
	Viewer  Role = "viewer"
	Runtime Role = "runtime"
)

var grants = map[Role][]Permission{
	Runtime: {Serve, Report},
	Viewer:  {Serve, Read},
	Editor:  {Serve, Report, Read, ViewRuns, Edit, Evaluate},
	Admin:   {Serve, Report, Read, ViewRuns, Edit, Evaluate, Manage},
}

// Caller is on whose behalf an operation runs. The zero Caller has no key.
type Caller struct {
	Workspace string
	Key       Key
	system    bool
}

// System is Pawl itself, acting in one workspace.
func System(workspace string) Caller { return Caller{Workspace: workspace, system: true} }

// Actor is how events name the caller.
func (c Caller) Actor() domain.Actor {
	if c.system {
		return domain.Pawl
	}
	return domain.Actor{Name: c.Key.Name, Credential: c.Key.ID}
}

// Has reports whether the caller holds a permission.
func (c Caller) Has(permission Permission) bool {
	return c.system || permission == Anyone ||
		permission == Install && c.Key.Installation ||
		slices.Contains(grants[c.Key.Role], permission)
}

// Require refuses a caller who lacks a permission.
func (c Caller) Require(permission Permission) error {
	switch {
	case c.Has(permission):
		return nil
	case c.Key.ID == "":
		return domain.Unauthenticated.Errorf("key_required", "this needs a key: send it as Authorization: Bearer KEY")
	}
	return domain.Forbidden.Errorf("forbidden", "this needs the permission %s, which this %s key lacks", permission, c.Key.Role)
}

// Reach refuses a playbook outside the scope of the caller's key.
func (c Caller) Reach(playbook string) error {
	if len(c.Key.Playbooks) > 0 && !slices.Contains(c.Key.Playbooks, playbook) {
		return ErrOutOfScope
	}
	return nil
}

// ErrOutOfScope refuses a key that is limited to some playbooks.
var ErrOutOfScope = domain.Forbidden.Errorf("out_of_scope", "this key is limited to other playbooks")

// ErrUnknownKey refuses a secret that belongs to no key.
var ErrUnknownKey = domain.Unauthenticated.Errorf("unknown_key", "this key is not known to this server")

// Usable refuses a key that is revoked or has expired.
func (k Key) Usable(now time.Time) error {
	switch {
	case k.Revoked:
		return domain.Unauthenticated.Errorf("key_revoked", "this key has been revoked")
	case !k.ExpiresAt.IsZero() && !now.Before(k.ExpiresAt):
		return domain.Unauthenticated.Errorf("key_expired", "this key expired at %s", k.ExpiresAt.Format(time.RFC3339))
	}
	return nil
}
