// Package access is the state machine of one workspace's members and keys, and says what each may do.
package access

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"pawl/domain"
)

// ID is the id of a workspace's only instance of the machine.
const ID = "keys"

// Machine holds a workspace's members and keys, and records the people it has erased.
var Machine = domain.NewMachine("access", map[string]event{
	"key_issued":     KeyIssued{},
	"key_revoked":    KeyRevoked{},
	"member_put":     MemberPut{},
	"member_removed": MemberRemoved{},
	"person_erased":  PersonErased{},
})

type event = domain.Event[State]

// Terms are what a key may do, and until when.
type Terms struct {
	Name         string    `json:"name"`
	Member       string    `json:"member,omitempty" doc:"Whose key it is. It has their present rights, within its own role and playbooks"`
	Role         Role      `json:"role,omitempty" enum:"admin,editor,viewer,runtime,subscriber" doc:"Required, unless the key is a member's"`
	Playbooks    []string  `json:"playbooks,omitempty" doc:"Limits the key to these playbooks"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
	Installation bool      `json:"installation,omitempty" doc:"May also register models and create workspaces"`
}

// Key is a credential, without its secret.
type Key struct {
	ID string `json:"id"`
	Terms
	Revoked bool `json:"revoked,omitempty"`
	// Hash is stored in the event, and left out of every listing.
	Hash string `json:"-"`
}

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

// Hash is the form in which a key's secret is stored.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// State is a workspace's members, and every key that it has issued.
type State struct {
	Members map[string]Member
	Keys    []Key // oldest first
}

// Clone returns an independent copy.
func (s State) Clone() State {
	members := map[string]Member{}
	maps.Copy(members, s.Members)
	return State{Members: members, Keys: slices.Clone(s.Keys)}
}

// Key returns a key by its id, or a refusal.
func (s *State) Key(id string) (Key, error) {
	if i := s.index(id); i >= 0 {
		return s.Keys[i], nil
	}
	return Key{}, domain.NotFound.Errorf("key_not_found", "there is no key with the id %.100q", id)
}

func (s *State) index(id string) int {
	return slices.IndexFunc(s.Keys, func(k Key) bool { return k.ID == id })
}

// IssueKey makes a key. A secret that is already known stays as it is, revoked or not.
type IssueKey KeyIssued

// Decide implements domain.Command.
func (c IssueKey) Decide(s *State, env domain.Env) ([]event, error) {
	switch _, known := s.Members[c.Member]; {
	case c.Member != "" && !known:
		return nil, noMember(c.Member).OnField("member")
	case len(roles[c.Role]) == 0 && (c.Role != "" || c.Member == ""):
		return nil, domain.BadField("role", "must be admin, editor, viewer, runtime or subscriber")
	case !c.ExpiresAt.IsZero() && !c.ExpiresAt.After(env.Now):
		return nil, domain.BadField("expires_at", "is in the past")
	case c.Role == Admin && len(c.Playbooks) > 0:
		return nil, domain.BadField("playbooks", "cannot limit an admin key, which could issue itself a wider one")
	case c.Playbooks != nil && len(c.Playbooks) == 0:
		return nil, domain.BadField("playbooks", "is empty: name at least one, or leave it out for a key that reaches all")
	case c.Installation && (c.Role != Admin || c.Member != ""):
		return nil, domain.BadField("installation", "is only for admin keys that belong to no member")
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
	Terms
}

// Apply implements domain.Event.
func (e KeyIssued) Apply(s *State, _ domain.Env) {
	s.Keys = append(s.Keys, Key{ID: e.ID, Terms: e.Terms, Hash: e.Hash})
}

// RevokeKey ends a key.
type RevokeKey struct {
	ID string
	By Caller
}

// Decide implements domain.Command.
func (c RevokeKey) Decide(s *State, env domain.Env) ([]event, error) {
	switch key, err := s.Key(c.ID); {
	case err != nil || key.Revoked:
		return nil, err
	case key.Installation && !c.By.Has(Install):
		return nil, c.By.Require(Install)
	}
	return s.keepingAnAdmin(env, KeyRevoked{ID: c.ID})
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
