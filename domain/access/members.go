package access

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"pawl/domain"
)

// Every request searches its caller's grants.
const maxGrants = 1000

// Rights is what a member may do.
type Rights struct {
	Role   Role    `json:"role" enum:"admin,editor,viewer,runtime,guest"`
	Grants []Grant `json:"grants,omitempty"`
}

// Member is a person or a service, whose keys all follow their rights. It is replaced, never changed in place.
type Member struct {
	Name string `json:"name"`
	Rights
}

// PutMember adds a member, or replaces their rights.
type PutMember Member

// Decide implements domain.Command.
func (c PutMember) Decide(s *State, env domain.Env) ([]event, error) {
	switch {
	case roles[c.Role] == nil || c.Role == Subscriber:
		return nil, domain.BadField("role", "must be admin, editor, viewer, runtime or guest")
	case len(c.Grants) > maxGrants:
		return nil, domain.BadField("grants", "may be at most %d", maxGrants)
	case c.Name == domain.Pawl.Name:
		return nil, domain.BadField("name", "is kept for what Pawl does by itself")
	case len(c.Grants) == 0:
		c.Grants = nil
	}
	err := domain.CheckName("name", c.Name)
	for _, g := range c.Grants {
		err = cmp.Or(err, g.validate())
	}
	if err != nil || reflect.DeepEqual(s.Members[c.Name], Member(c)) {
		return nil, err
	}
	return s.keepingAnAdmin(env, MemberPut{Member(c)})
}

// MemberPut records a member's rights.
type MemberPut struct {
	Member
}

// Apply implements domain.Event.
func (e MemberPut) Apply(s *State, _ domain.Env) { s.Members[e.Name] = e.Member }

// RemoveMember removes a member. Their keys are revoked, so that a later member of that name does not revive them.
type RemoveMember MemberRemoved

// Decide implements domain.Command.
func (c RemoveMember) Decide(s *State, env domain.Env) ([]event, error) {
	if _, known := s.Members[c.Name]; !known {
		return nil, noMember(c.Name)
	}
	return s.keepingAnAdmin(env, MemberRemoved(c))
}

// MemberRemoved records the end of a member, and of all their keys.
type MemberRemoved struct {
	Name string `json:"name"`
}

// Apply implements domain.Event.
func (e MemberRemoved) Apply(s *State, _ domain.Env) {
	delete(s.Members, e.Name)
	for i := range s.Keys {
		if s.Keys[i].Member == e.Name {
			s.Keys[i].Revoked = true
		}
	}
}

func noMember(name string) *domain.Error {
	return domain.NotFound.Errorf("member_not_found", "there is no member named %.100q", name)
}

// keepingAnAdmin returns an event, unless nobody could manage the workspace or the installation after it.
func (s *State) keepingAnAdmin(env domain.Env, e event) ([]event, error) {
	after := s.Clone()
	e.Apply(&after, env)
	for _, permission := range []Permission{Manage, Install} {
		if s.anyKeyHas(permission, env.Now) && !after.anyKeyHas(permission, env.Now) {
			return nil, domain.Conflict.Errorf("last_admin_key", "this would end the last admin key of its kind: issue another first")
		}
	}
	return []event{e}, nil
}

func (s *State) anyKeyHas(permission Permission, now time.Time) bool {
	return slices.ContainsFunc(s.Keys, func(k Key) bool {
		return k.Usable(now) == nil && len(k.Playbooks) == 0 && s.Caller("", k).Has(permission)
	})
}
