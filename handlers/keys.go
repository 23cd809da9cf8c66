package handlers

import (
	"crypto/rand"

	"pawl/domain/access"
	"pawl/domain/installation"
)

func (tx *Tx) keys(workspace string) instance[access.State] {
	return open(tx, access.Machine, workspace, access.ID)
}

// NewSecret returns the secret of a new key.
func NewSecret() string { return "pawl_" + rand.Text() }

// IssuedKey is a new key. Its secret is shown this once.
type IssuedKey struct {
	ID string `json:"id"`
	access.Terms
	Workspace string `json:"workspace"`
	Key       string `json:"key" doc:"The secret. It is stored hashed, and cannot be shown again"`
}

func (tx *Tx) issue(workspace string, terms access.Terms, secret string) (IssuedKey, error) {
	issued := IssuedKey{ID: tx.newID(), Terms: terms, Workspace: workspace, Key: secret}
	return issued, tx.keys(workspace).do(access.IssueKey{ID: issued.ID, Hash: access.Hash(secret), Terms: terms})
}

// IssueKey makes a key.
var IssueKey = define(Spec{
	Name: "issue_key", Route: "POST /v1/keys", Needs: access.Manage, Status: 201,
	Summary: "Make a key for this workspace",
}, func(tx *Tx, in *With[access.Terms]) (IssuedKey, error) {
	if in.Body.Installation {
		if err := tx.Caller.Require(access.Install); err != nil {
			return IssuedKey{}, err
		}
	}
	return tx.issue(tx.Caller.Workspace, in.Body, NewSecret())
})

// ListKeys lists keys.
var ListKeys = define(Spec{
	Name: "list_keys", Route: "GET /v1/keys", Needs: access.Manage,
	Summary: "List this workspace's keys, without their secrets",
}, func(tx *Tx, in *Paging) (Page[access.Key], error) {
	return cut(tx.keys(tx.Caller.Workspace).state().Keys, *in)
})

// KeyRef addresses a key.
type KeyRef struct {
	ID string `path:"id"`
}

// RevokeKey ends a key.
var RevokeKey = define(Spec{
	Name: "revoke_key", Route: "DELETE /v1/keys/{id}", Needs: access.Manage, Status: 204,
	Summary: "Revoke a key, and end its open event streams",
}, func(tx *Tx, in *KeyRef) (Nothing, error) {
	return Nothing{}, tx.keys(tx.Caller.Workspace).do(access.RevokeKey{ID: in.ID, By: tx.Caller})
})

// FirstKey is the secret of an installation admin's key.
type FirstKey struct {
	Secret   string
	IfNeeded bool // only if the installation has no key at all
}

// IssueFirstKey lets a server's operator in, and reports whether it issued the key.
var IssueFirstKey = define(Spec{Name: "issue_first_key", Needs: access.Work}, func(tx *Tx, in *FirstKey) (bool, error) {
	keys := tx.keys(installation.DefaultWorkspace)
	had := len(keys.state().Keys)
	if in.IfNeeded && had > 0 {
		return false, nil
	}
	_, err := tx.issue(installation.DefaultWorkspace, access.Terms{Name: "admin", Role: access.Admin, Installation: true}, in.Secret)
	return len(keys.state().Keys) > had, err
})

// CreateWorkspace adds a workspace.
var CreateWorkspace = define(Spec{
	Name: "create_workspace", Route: "POST /v1/workspaces", Needs: access.Install, Status: 201,
	Summary: "Create a workspace, and return its first admin key",
}, func(tx *Tx, in *With[installation.CreateWorkspace]) (IssuedKey, error) {
	if err := tx.installation().do(in.Body); err != nil {
		return IssuedKey{}, err
	}
	return tx.issue(in.Body.Name, access.Terms{Name: "admin", Role: access.Admin}, NewSecret())
})

// Workspace is a workspace in a listing.
type Workspace struct {
	Name string `json:"name"`
}

// ListWorkspaces lists workspaces.
var ListWorkspaces = define(Spec{
	Name: "list_workspaces", Route: "GET /v1/workspaces", Needs: access.Install,
	Summary: "List the workspaces, oldest first",
}, func(tx *Tx, in *Paging) (Page[Workspace], error) {
	workspaces := []Workspace{{installation.DefaultWorkspace}}
	for _, name := range tx.installation().state().Workspaces {
		workspaces = append(workspaces, Workspace{name})
	}
	return cut(workspaces, *in)
})
