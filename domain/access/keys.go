// Package access is the state machine of one workspace's keys, and says what each may do.
package access

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"pawl/domain"
)

// ID is the id of a workspace's only instance of the machine.
const ID = "keys"

// Machine holds a workspace's keys, and records the people it has erased.
var Machine = domain.NewMachine("access", map[string]event{
	"key_issued":    KeyIssued{},
	"key_revoked":   KeyRevoked{},
	"person_erased": PersonErased{},
})

type event = domain.Event[State]

// Grant is what a key may do, and until when.
type Grant struct {
	Name         string    `json:"name"`
	Role         Role      `json:"role" enum:"admin,editor,viewer,runtime"`
	Playbooks    []string  `json:"playbooks,omitempty" doc:"Limits the key to these playbooks"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
	Installation bool      `json:"installation,omitempty" doc:"May also register models and create workspaces"`
}

// Key is a credential, without its secret.
type Key struct {
	ID string `json:"id"`
	Grant
	Revoked bool `json:"revoked,omitempty"`
	// Hash is stored in the event, and left out of every listing.
	Hash string `json:"-"`
}

// Hash is the form in which a key's secret is stored.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// State is every key that a workspace has issued, oldest first.
type State struct {
	Keys []Key
}

// Clone returns an independent copy.
func (s State) Clone() State { return State{Keys: slices.Clone(s.Keys)} }

func (s *State) index(id string) int {
	return slices.IndexFunc(s.Keys, func(k Key) bool { return k.ID == id })
}

// IssueKey makes a key. A secret that is already known stays as it is, revoked or not.
type IssueKey KeyIssued

// Decide implements domain.Command.
func (c IssueKey) Decide(s *State, env domain.Env) ([]event, error) {
	switch {
	case grants[c.Role] == nil:
		return nil, domain.BadField("role", "must be admin, editor, viewer or runtime")
	case !c.ExpiresAt.IsZero() && !c.ExpiresAt.After(env.Now):
		return nil, domain.BadField("expires_at", "is in the past")
	case c.Role == Admin && len(c.Playbooks) > 0:
		return nil, domain.BadField("playbooks", "cannot limit an admin key, which could issue itself a wider one")
	case c.Playbooks != nil && len(c.Playbooks) == 0:
		return nil, domain.BadField("playbooks", "is empty: name at least one, or leave it out for a key that reaches all")
	case c.Installation && c.Role != Admin:
		return nil, domain.BadField("installation", "is only for admin keys")
	case slices.ContainsFunc(s.Keys, func(k Key) bool { return k.Hash == c.Hash }):
		return nil, nil
	}
	for _, playbook := range c.Playbooks {
		if err := domain.CheckName("playbooks", playbook); err != nil {
			return nil, err
		}
	}
	if err := domain.CheckName("name", c.Name); err != nil {
		return nil, err
	}
	return []event{KeyIssued(c)}, nil
}

// KeyIssued records a new key.
type KeyIssued struct {
	ID   string `json:"id"`
	Hash string `json:"hash" doc:"SHA-256 of the secret"`
	Grant
}

// Apply implements domain.Event.
func (e KeyIssued) Apply(s *State, _ domain.Env) {
	s.Keys = append(s.Keys, Key{ID: e.ID, Grant: e.Grant, Hash: e.Hash})
}

// RevokeKey ends a key.
type RevokeKey struct {
	ID string
	By Caller
}

// Decide implements domain.Command.
func (c RevokeKey) Decide(s *State, env domain.Env) ([]event, error) {
	i := s.index(c.ID)
	if i < 0 {
		return nil, domain.NotFound.Errorf("key_not_found", "there is no key with the id %.100q", c.ID)
	}
	key := s.Keys[i]
	successor := func(k Key) bool {
		return k.ID != key.ID && k.Role == Admin && k.Usable(env.Now) == nil && (k.Installation || !key.Installation)
	}
	switch {
	case key.Revoked:
		return nil, nil
	case key.Installation && !c.By.Has(Install):
		return nil, c.By.Require(Install)
	case key.Role == Admin && !slices.ContainsFunc(s.Keys, successor):
		return nil, domain.Conflict.Errorf("last_admin_key", "this is the last admin key of its kind: issue another first")
	}
	return []event{KeyRevoked{ID: c.ID}}, nil
}

// KeyRevoked records the end of a key.
type KeyRevoked struct {
	ID string `json:"id"`
}

// Apply implements domain.Event.
func (e KeyRevoked) Apply(s *State, _ domain.Env) { s.Keys[s.index(e.ID)].Revoked = true }

// RecordErasure notes that a person's encryption keys were destroyed.
type RecordErasure PersonErased

// Decide implements domain.Command.
func (c RecordErasure) Decide(*State, domain.Env) ([]event, error) {
	return []event{PersonErased(c)}, nil
}

// PersonErased records that a person's text can no longer be read.
type PersonErased struct {
	Person string `json:"person" doc:"A pseudonym"`
}

// Apply implements domain.Event.
func (PersonErased) Apply(*State, domain.Env) {}
