package test

import (
	"strings"
	"testing"

	"pawl/domain/access"
	"pawl/test/harness"
)

func grantOn(resource string, permissions ...string) object {
	return object{"resource": resource, "permissions": permissions}
}

func putMember(admin harness.Caller, name, role string, grants ...object) harness.Response {
	return admin.Do("PUT /v1/members/"+name, object{"role": role, "grants": grants})
}

// enrol adds a member, and returns them with a key that has all their rights.
func enrol(admin harness.Caller, name, role string, grants ...object) harness.Caller {
	putMember(admin, name, role, grants...).OK()
	return admin.As(admin.Do("POST /v1/keys", object{"name": "laptop", "member": name}).OK().Text("key"))
}

func TestAKeyHasItsMembersPresentRights(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	ada := enrol(p.Caller, "ada", "editor")
	capped := p.As(p.Do("POST /v1/keys", object{"name": "tv", "member": "ada", "role": "viewer", "playbooks": []string{"support"}}).OK().Text("key"))

	push(ada, "Two")
	p.Get(support).Has(object{"versions.0.created_by.name": "ada"})
	capped.Get(support)
	capped.Do("PUT "+support+"/file", "Three").Refused(403, "forbidden")
	capped.Do("GET /v1/datasets/faq", nil).Refused(403, "out_of_scope")

	p.Unchanged(func() { putMember(p.Caller, "ada", "editor").OK() })
	putMember(p.Caller, "ada", "runtime").OK()
	p.Restart()
	p.Get("/v1/members").Has(object{"items": []object{{"name": "ada", "role": "runtime"}}})
	ada.Get(support + "/live")
	ada.Do("PUT "+support+"/file", "Three").Refused(403, "forbidden")
	capped.Do("GET "+support, nil).Refused(403, "forbidden") // a key's role only ever takes away

	p.Do("DELETE /v1/members/ada", nil).OK()
	p.Do("DELETE /v1/members/ada", nil).Refused(404, "member_not_found")
	putMember(p.Caller, "ada", "admin").OK()
	ada.Do("GET "+support+"/live", nil).Refused(401, "key_revoked")
}

func TestBadMembersAreRefused(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	putMember(p.Caller, "ada", "admin").OK()
	p.Unchanged(func() {
		for _, grant := range []object{
			grantOn("support", "workspace:read"), grantOn("playbook/", "workspace:read"), grantOn("playbook/support"),
			grantOn("playbook/support", "workspace:admin"), grantOn("dataset/faq", "skills:edit"), grantOn("playbook/support", "evals:run"),
		} {
			putMember(p.Caller, "bo", "guest", grant).Refused(422, "invalid_field").Has(object{"field": "grants"})
		}
		putMember(p.Caller, "bo", "").Refused(422, "invalid_field").Has(object{"field": "role"})
		putMember(p.Caller, "pawl", "viewer").Refused(422, "invalid_field").Has(object{"field": "name"})
		p.Do("POST /v1/keys", object{"name": "k", "member": "bo"}).Refused(404, "member_not_found")
		p.Do("POST /v1/keys", object{"name": "k"}).Refused(422, "invalid_field").Has(object{"field": "role"})
		p.Do("POST /v1/keys", object{"name": "k", "member": "ada", "role": "admin", "installation": true}).Refused(422, "invalid_field")
	})
}

func TestTheLastAdminCannotBeLockedOut(t *testing.T) {
	t.Parallel()
	first := harness.Start(t).NewWorkspace("shop")
	ada := enrol(first, "ada", "admin")
	keys := ada.Get("/v1/keys")
	ada.Do("DELETE /v1/keys/"+keys.Text("items.0.id"), nil).OK()

	// Neither an admin without a key nor one whose key is limited could take over.
	putMember(ada, "bo", "admin").OK()
	limited := ada.As(ada.Do("POST /v1/keys", object{"name": "k", "member": "bo", "playbooks": []string{"support"}}).OK().Text("key"))
	limited.Do("POST /v1/keys", object{"name": "wider", "role": "admin"}).Refused(403, "out_of_scope")
	putMember(ada, "ada", "editor").Refused(409, "last_admin_key")
	ada.Do("DELETE /v1/members/ada", nil).Refused(409, "last_admin_key")
	ada.Do("DELETE /v1/keys/"+keys.Text("items.1.id"), nil).Refused(409, "last_admin_key")

	enrol(ada, "bo", "admin")
	ada.Do("DELETE /v1/members/ada", nil).OK()
}

func TestAGuestReachesNothingBeyondTheirGrants(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	guest := enrol(f.Caller, "bo", "guest",
		grantOn("playbook/mine", "runs:report", "runs:view", "workspace:edit", "evals:run", "assistant:use"),
		grantOn("dataset/mine", "workspace:edit"), grantOn("skill/mine", "skills:edit"), grantOn("context_file/mine", "context:edit"))
	listings := map[string]bool{"list_playbooks": true, "list_datasets": true, "list_knowledge_bases": true, "list_skills": true, "list_context_files": true, "list_events": true, "list_open_sessions": true}

	f.Unchanged(func() {
		for _, spec := range routed() {
			switch response := guest.Do(f.route(spec), bodyFor(spec)); {
			case listings[spec.Name] || spec.Name == "list_notices":
				response.Has(object{"items": []any{}})
			case spec.Needs != access.Anyone && !ofOwnInbox(spec):
				response.Refused(403, "forbidden")
			}
		}
		guest.Do("GET /metrics", nil).Refused(403, "forbidden")
		guest.Do("GET /v1/events?playbook=support", nil).Refused(403, "forbidden")
		guest.Do("POST /v1/datasets/mine/cases-from-runs", object{"playbook": "support"}).Refused(403, "forbidden")
		guest.Do("POST /v1/datasets/mine/cases-from-runs", object{"runs": []string{"run-1"}}).Refused(403, "forbidden")
		guest.Do("PUT /v1/playbooks/mine/file", piloted(thin)).Refused(403, "forbidden").Says("detail", "dataset/faq")
		guest.Do("PUT /v1/playbooks/mine/file", "---\ncontext_files: [prices]\n---\nHi").Refused(403, "forbidden")
	})

	// A rating that comes before its run counts only if the run turns out to be theirs.
	guest.Do("PUT /v1/runs/later/rating", object{"rating": "down"}).OK()
	f.Do("POST /v1/runs", aRun(object{"id": "later", "rating": "up"})).OK()
	f.Get("/v1/runs/later").Has(object{"rating": "up"})
}

func TestGrantsOpenOneResource(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thorough))
	p.Do("PUT /v1/playbooks/billing/file", "Other").OK()
	p.Do("POST /v1/datasets/other/cases", samples(topics, "train")).OK()
	p.Do("POST /v1/runs", []object{aRun(object{"id": "ours"}), aRun(object{"id": "theirs", "playbook": "billing"})}).OK()
	onSupport := grantOn("playbook/support", "runs:view", "workspace:edit", "evals:run")
	bo := enrol(p.Caller, "bo", "guest", onSupport)
	comparison := p.Do("POST "+support+"/comparisons", object{"question": "steadiness", "confirmed": true}).OK().Text("id")

	bo.Get("/v1/playbooks").Has(object{"items.#": 1, "items.0.name": "support"})
	bo.Get("/v1/runs/ours")
	bo.Do("GET /v1/runs/theirs", nil).Refused(403, "forbidden")
	push(bo, piloted(thorough+"Smile.\n"))
	bo.Do("POST "+support+"/check", nil).Refused(403, "forbidden").Says("detail", "dataset/faq")
	submit(bo, thorough).Refused(403, "forbidden")
	bo.Do("POST "+support+"/comparisons/"+comparison+"/resume", nil).Refused(403, "forbidden")

	putMember(p.Caller, "bo", "guest", onSupport, grantOn("dataset/faq", "workspace:read")).OK()
	bo.Do("POST "+support+"/check", nil).OK()
	bo.Get("/v1/datasets").Has(object{"items.#": 1, "items.0.name": "faq"})
	bo.Do("POST "+support+"/comparisons", object{"dataset": "other"}).Refused(403, "forbidden")
	bo.Do("POST "+support+"/written-cases", object{"dataset": "faq"}).Refused(403, "forbidden")

	seen := map[any]bool{}
	for _, event := range paged(bo, "") {
		if seen[event["subject"]] = true; event["playbook"] != "support" && event["subject"] != "faq" {
			t.Errorf("a guest sees %v of %v", event["type"], event["subject"])
		}
	}
	if !seen["support"] || !seen["faq"] {
		t.Errorf("a guest sees only the events of %v", seen)
	}
}

func TestAnOpenStreamFollowsItsMember(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	const query = "type=playbook.version_went_live"
	stream := subscribe(t, enrol(p.Caller, "bo", "viewer"), "?"+query)
	if got := stream.take(1); len(got) != 1 {
		t.Fatalf("a viewer's stream gave %v", got)
	}

	putMember(p.Caller, "bo", "guest", grantOn("playbook/billing", "workspace:read")).OK()
	push(p.Caller, "Two")
	p.Do("PUT /v1/playbooks/billing/file", "Other").OK()
	if got, want := stream.take(1), positionsOf(paged(p.Caller, "&playbook=billing&"+query)); len(got) != 1 || got[0] != want[0] {
		t.Errorf("after the change the stream gave %v, want %v", got, want)
	}

	p.Do("DELETE /v1/members/bo", nil).OK()
	p.Do("PUT /v1/playbooks/billing/file", "Another").OK()
	if got := stream.take(1); len(got) != 0 {
		t.Errorf("after the removal the stream gave %v", got)
	}
}

func TestAPrivateSkill(t *testing.T) {
	t.Parallel()
	const skill, binding = "/v1/skills/haggling", "---\nskills: [haggling]\n---\n"
	p := shop(t, "One")
	ada, bo := enrol(p.Caller, "ada", "editor"), enrol(p.Caller, "bo", "editor")
	ada.Do("PUT "+skill+"?private=true", "Start low.").OK()
	ada.Do("PUT "+skill, "Start lower.").Has(object{"version": 2, "private_to": "ada"})
	ada.Do("PUT /v1/skills/packing", "Use a box.").OK()
	ada.Do("PUT /v1/skills/packing?private=true", "Use a bag.").Refused(409, "already_shared")
	p.Get(skill)

	p.Unchanged(func() {
		bo.Do("GET "+skill, nil).Refused(404, "skill_not_found")
		bo.Get("/v1/skills?limit=1").Has(object{"items.#": 1, "items.0.name": "packing", "next": nil})
		bo.Do("PUT "+skill, "Mine now.").Refused(403, "private")
		bo.Do("POST "+skill+"/share", nil).Refused(403, "private")
		bo.Do("PUT "+support+"/file", binding+"Two").Refused(403, "private")
		bo.Do("PUT "+support+"/draft", object{"revision": 1, "content": object{"instructions": "Two", "skills": []string{"haggling"}}}).Refused(403, "private")
		if body := events(bo, "resource").Body; strings.Contains(body, "haggling") || !strings.Contains(body, "packing") {
			t.Errorf("another editor's events are %s", body)
		}
	})

	// Once its owner has bound it, it is served, and others may keep it bound.
	push(ada, binding+"Two")
	push(bo, binding+"Three")
	p.NewKey("runtime").Get(support + "/live").Has(object{"bound.0.body": "Start lower."})

	putMember(p.Caller, "bo", "editor", grantOn("skill/haggling", "workspace:read")).OK()
	bo.Get(skill)
	bo.Do("PUT "+skill, "Mine now.").Refused(403, "private")
	putMember(p.Caller, "bo", "editor", grantOn("skill/haggling", "skills:edit")).OK()
	bo.Do("PUT "+skill, "Start lowest.").Has(object{"private_to": "ada"})
	bo.Do("POST "+skill+"/share", nil).Refused(403, "forbidden")

	ada.Do("POST "+skill+"/share", nil).OK()
	p.NewKey("viewer").Get("/v1/skills").Has(object{"items.#": 2, "items.0.version": 3})
}
