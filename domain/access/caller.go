package access

import (
	"cmp"
	"slices"

	"pawl/domain"
)

// ErrOutOfScope refuses a key that is limited to some playbooks.
var ErrOutOfScope = domain.Forbidden.Errorf("out_of_scope", "this key is limited to other playbooks")

// ErrUnknownKey refuses a secret that belongs to no key.
var ErrUnknownKey = domain.Unauthenticated.Errorf("unknown_key", "this key is not known to this server")

// Caller is on whose behalf an operation runs. The zero Caller has no key.
type Caller struct {
	Workspace string
	Key       Key
	member    Member // whose key it is, if anyone's
	system    bool
	via       string

	focus  Resource // empty for the workspace as a whole
	barred bool     // the focus is private to someone else
}

// System is Pawl itself, acting in one workspace.
func System(workspace string) Caller { return Caller{Workspace: workspace, system: true} }

// Caller is whoever holds one of the keys, with their present rights.
func (s *State) Caller(workspace string, key Key) Caller {
	return Caller{Workspace: workspace, Key: key, member: s.Members[key.Member]}
}

// Actor is how events name the caller.
func (c Caller) Actor() domain.Actor {
	if c.system {
		return domain.Pawl
	}
	return domain.Actor{Name: cmp.Or(c.Key.Member, c.Key.Name), Credential: c.Key.ID, Via: c.via}
}

// Through is the same caller, with the same rights, acting through an assistant that has a credential.
func (c Caller) Through(credential string) Caller {
	c.via = credential
	return c
}

// On is the same caller as seen on one resource: grants on it count, and so does the key's scope.
func (c Caller) On(r Resource) Caller {
	c.focus, c.barred = r, false
	return c
}

// PrivateTo says whose the resource in focus is, if anyone's. Others then read
// and edit it only as admins or by a grant.
func (c Caller) PrivateTo(owner string) Caller {
	c.barred = owner != "" && owner != c.Actor().Name && !c.holds(Manage)
	return c
}

// Unscoped is the caller without the limit of their key to some playbooks.
func (c Caller) Unscoped() Caller {
	c.Key.Playbooks = nil
	return c
}

// Has reports whether the caller holds a permission.
func (c Caller) Has(permission Permission) bool {
	return permission == Anyone || c.holds(permission) && c.inScope()
}

// Require refuses a caller who lacks any of some permissions.
func (c Caller) Require(permissions ...Permission) error {
	for _, permission := range permissions {
		if !c.holds(permission) {
			return c.lacks(permission)
		}
	}
	if !c.inScope() {
		return ErrOutOfScope
	}
	return nil
}

// RequireSomewhere refuses a caller who holds a permission on nothing at all.
func (c Caller) RequireSomewhere(permission Permission) error {
	if c.holds(permission) || slices.ContainsFunc(c.member.Grants, func(g Grant) bool { return c.On(g.Resource).holds(permission) }) {
		return nil
	}
	return c.lacks(permission)
}

// Among names the resources of a kind on which the caller holds a permission.
// It is nil if that is all of them, and empty if none.
func (c Caller) Among(kind string, permission Permission) []string {
	if c.On("").holds(permission) && len(c.Key.Playbooks) == 0 {
		return nil
	}
	names := []string{}
	consider := func(r Resource) {
		if k, name := r.Split(); k == kind && c.On(r).Has(permission) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range c.Key.Playbooks {
		consider(Playbook(name))
	}
	for _, g := range c.member.Grants {
		consider(g.Resource)
	}
	return names
}

// holds is Has, whatever the key's scope.
func (c Caller) holds(permission Permission) bool {
	switch {
	case c.system || permission == Anyone:
		return true
	case permission == Install:
		return c.Key.Installation
	case c.Key.Role != "" && !slices.Contains(roles[c.Key.Role], permission):
		return false
	case slices.ContainsFunc(c.member.Grants, func(g Grant) bool { return g.Resource == c.focus && g.gives(permission) }):
		return true
	case c.barred && (permission == Read || permission == EditSkills):
		return false
	}
	return slices.Contains(roles[c.role()], permission)
}

func (c Caller) role() Role {
	if c.Key.Member != "" {
		return c.member.Role
	}
	return c.Key.Role
}

func (c Caller) inScope() bool {
	kind, name := c.focus.Split()
	return len(c.Key.Playbooks) == 0 || c.focus == "" || kind == PlaybookKind && slices.Contains(c.Key.Playbooks, name)
}

func (c Caller) lacks(permission Permission) error {
	switch {
	case c.Key.ID == "":
		return domain.Unauthenticated.Errorf("key_required", "this needs a key: send it as Authorization: Bearer KEY")
	case c.barred && c.On(c.focus).holds(permission):
		return domain.Forbidden.Errorf("private", "%.120s is private: ask its owner to share it, or an admin for a grant", c.focus)
	case c.Key.Member == "":
		return domain.Forbidden.Errorf("forbidden", "this needs the permission %s, which this %s key lacks", permission, c.Key.Role)
	}
	return domain.Forbidden.Errorf("forbidden", "this needs the permission %s on %.120s, which this key of %s lacks", permission, cmp.Or(c.focus, "the workspace"), c.Key.Member)
}
