package access

import (
	"slices"
	"testing"
	"time"

	"pawl/domain"
)

var now = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func code(err error) string {
	if refusal := domain.Refusal(err); refusal != nil {
		return refusal.Code
	}
	return ""
}

func TestKeys(t *testing.T) {
	issue := func(id string, terms Terms) IssueKey {
		terms.Name = id
		return IssueKey{ID: id, Hash: Hash(id), Terms: terms}
	}
	owner := Terms{Role: Admin, Installation: true}
	var s State
	for _, step := range []struct {
		name    string
		when    domain.Command[State]
		events  int
		refused string
	}{
		{"the first key", issue("owner", owner), 1, ""},
		{"a lesser admin", issue("admin", Terms{Role: Admin}), 1, ""},
		{"an unknown role", issue("x", Terms{Role: "root"}), 0, "invalid_field"},
		{"no name", issue("", Terms{Role: Viewer}), 0, "invalid_field"},
		{"already expired", issue("x", Terms{Role: Viewer, ExpiresAt: now}), 0, "invalid_field"},
		{"an empty scope is not every playbook", issue("x", Terms{Role: Runtime, Playbooks: []string{}}), 0, "invalid_field"},
		{"a scoped admin", issue("x", Terms{Role: Admin, Playbooks: []string{"support"}}), 0, "invalid_field"},
		{"a lesser admin cannot revoke the owner", RevokeKey{ID: "owner", By: Caller{Key: Key{ID: "admin", Terms: Terms{Role: Admin}}}}, 0, "forbidden"},
		{"nobody can revoke the last one", RevokeKey{ID: "owner", By: System("default")}, 0, "last_admin_key"},
		{"a successor", issue("heir", owner), 1, ""},
		{"makes it possible", RevokeKey{ID: "owner", By: System("default")}, 1, ""},
		{"once", RevokeKey{ID: "owner", By: System("default")}, 0, ""},
		{"a revoked secret stays revoked", issue("owner", owner), 0, ""},
		{"an unknown key", RevokeKey{ID: "x"}, 0, "key_not_found"},
	} {
		events, err := step.when.Decide(&s, domain.Env{Now: now})
		if len(events) != step.events || code(err) != step.refused {
			t.Fatalf("%s: got %v, %v", step.name, events, err)
		}
		for _, e := range events {
			e.Apply(&s, domain.Env{})
		}
	}
	expiring := Key{ExpiresAt: now}
	if code(s.Keys[0].Usable(now)) != "key_revoked" || code(expiring.Usable(now)) != "key_expired" || expiring.Usable(now.Add(-1)) != nil {
		t.Error("a key is usable until it is revoked or expires, and no longer")
	}
}

func TestRoles(t *testing.T) {
	for role, want := range map[Role][]Permission{
		"":      {Anyone},
		Runtime: {Anyone, Serve, Report},
		Viewer:  {Anyone, Serve, Read},
		Editor:  {Anyone, Serve, Report, Read, ViewRuns, Edit, Evaluate},
		Admin:   {Anyone, Serve, Report, Read, ViewRuns, Edit, Evaluate, Manage},
	} {
		for _, p := range []Permission{Anyone, Serve, Report, Read, ViewRuns, Edit, Evaluate, Manage, Install, Work} {
			if err := (Caller{Key: Key{Terms: Terms{Role: role}}}).Require(p); (err == nil) != slices.Contains(want, p) {
				t.Errorf("the role %q asks for %s: %v", role, p, err)
			}
		}
	}
	scoped := Caller{Key: Key{Terms: Terms{Role: Viewer, Playbooks: []string{"support"}}}}
	if !scoped.On(Playbook("support")).Has(Read) || scoped.On(Playbook("sales")).Has(Read) || scoped.On(Dataset("support")).Has(Read) {
		t.Error("a scoped key reaches its own playbooks, and no others")
	}
}
