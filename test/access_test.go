package test

import (
	"slices"
	"strings"
	"testing"

	"pawl/domain/access"
	"pawl/handlers"
	"pawl/test/harness"
)

// furnished has something behind every route: a learned version, a draft, an environment, a rated run, a suite.
type furnished struct {
	*harness.Pawl
	evaluation, comparison, writing, keyID, topic, session, chat string
	conversation                                                 string
	requests                                                     map[string]string // by what they are about
}

func furnish(t *testing.T) furnished {
	t.Helper()
	p := shop(t, piloted(thin, "public: true", "knowledge: [help]"))
	shelve(p, object{"name": "refunds.md", "text": "Ask us."})
	promote(p)
	p.Do("PUT "+support+"/environments/staging", object{"version": 1}).OK()
	p.Do("POST /v1/runs", aRun(object{"id": "run-1", "person": "ada", "rating": "up", "comment": "Thanks"})).OK()
	topic := search(p.Caller, "Is there parking?", nil).OK().Text("topic")
	draft(p.Caller, support+"/topics/"+topic)
	keyID := p.Do("POST /v1/keys", object{"name": "spare", "role": "viewer"}).OK().Text("id")
	p.Do("PUT /v1/skills/spare", "---\ndescription: Refunds\n---\nAsk for the receipt.").OK()
	p.Do("PUT /v1/house/playbooks/common/file", "Be kind.").OK()
	p.Do("PUT /v1/context-files/spare", "We open at nine.").OK()
	p.Do("PUT "+support+"/suites/regression", object{"dataset": "faq"}).OK()
	comparison := p.Do("POST "+support+"/suites/regression/runs", object{"confirmed": true}).OK().Text("id")
	writing := p.Do("POST "+support+"/written-cases", object{"dataset": "written", "topics": []string{"parking"}, "confirmed": true}).OK().Text("id")
	p.Settle()
	p.Do("PUT /v1/playbooks/bound/file", "---\nskills: [spare]\ncontext_files: [spare]\n---\nHelp.").OK()
	p.Do("POST /v1/runs", []object{corrected("parking", "behind the shop", nil), corrected("parking", "behind the shop", object{"playbook": "bound", "skills": []string{"spare"}})}).OK()
	requests := map[string]string{}
	for kind, path := range map[string]string{"playbooks": support + "/suggestions", "skills": "/v1/skills/spare", "context-files": "/v1/context-files/spare"} {
		requests[kind] = p.Do("POST "+path+"/improve", object{"confirmed": true}).OK().Text("id")
	}
	p.Settle()
	chat := p.Do("POST "+support+"/chats", object{"message": "Hello", "confirmed": true}).OK().Text("id")
	conversation := converse(p.Caller, "Draft a playbook that sells shoes.").id
	session := p.Do("POST "+support+"/improvements", object{"budget_usd": 1}).OK().Text("id")
	p.Settle()
	p.Do("PUT /v1/webhooks/spare", object{"url": newReceiver(t, 200).URL, "kinds": []string{"flagged"}}).OK()
	return furnished{p, p.Get(support).Text("versions.0.evaluation"), comparison, writing, keyID, topic, session, chat, conversation, requests}
}

// route aims an operation at what is there.
func (f furnished) route(spec *handlers.Spec) string {
	return strings.NewReplacer(
		"house/playbooks/{name}", "house/playbooks/common",
		"playbooks/{name}", "playbooks/support", "datasets/{name}", "datasets/faq", "models/{name}", "models/spare",
		"runs/{id}", "runs/run-1", "keys/{id}", "keys/"+f.keyID, "evaluations/{id}", "evaluations/"+f.evaluation,
		"comparisons/{id}", "comparisons/"+f.comparison, "written-cases/{id}", "written-cases/"+f.writing,
		"suggestions/{id}", "suggestions/1", "requests/{id}", "requests/"+f.requests[strings.Split(spec.Route, "/")[2]],
		"conversations/{id}", "conversations/"+f.conversation,
		"chats/{id}", "chats/"+f.chat, "improvements/{id}", "improvements/"+f.session, "{number}", "1", "{hunk_id}", "1", "{topic_id}", f.topic,
		"knowledge/{name}", "knowledge/help", "{document}", "refunds.md", "{topic}", f.topic,
		"{name}", "spare", "{suite}", "regression", "{answer}", "1", "{environment}", "staging", "{version}", "2", "{person}", "ada",
	).Replace(spec.Route)
}

// routed leaves out the sign-in link, which reads nothing of a workspace and is new each time.
func routed() []*handlers.Spec {
	return slices.DeleteFunc(slices.Clone(handlers.Catalogue), func(spec *handlers.Spec) bool { return spec.Route == "" || spec == &handlers.IssueLink.Spec })
}

// ofOwnInbox picks what anyone who may read something can do. The inbox tests hold those to the reader's rights.
func ofOwnInbox(spec *handlers.Spec) bool { return strings.Contains(spec.Route, " /v1/inbox") }

// bodyFor is enough of a body to get past decoding.
func bodyFor(spec *handlers.Spec) any {
	switch _, takesOne := spec.In.FieldByName("Body"); {
	case !takesOne:
		return nil
	case spec.Name == "report_runs":
		return aRun(nil)
	case spec.Name == "search_knowledge":
		return object{"query": "Is there parking?", "playbook": "support"}
	case spec.Name == "rate_run":
		return object{"rating": "down"}
	case spec.Name == "set_outcome":
		return object{"outcome": "loss"}
	}
	return object{}
}

func TestEveryOperationRefusesTheWrongCaller(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	// These are written out, so that a change to a role or to an operation's permission shows here.
	runtime := []string{"search_knowledge", "list_playbooks", "get_live_playbook", "report_runs", "rate_run", "remove_rating", "set_outcome", "remove_outcome"}
	installation := []string{"create_workspace", "list_workspaces", "register_model", "register_agent", "register_mcp_server", "get_budget", "set_budget",
		"push_house_file", "pull_house_file", "get_house_playbook", "list_house_playbooks", "roll_back_house"}
	installation = append(installation, "back_up", "set_retention")
	installation = append(installation, "register_webhook", "list_webhooks", "remove_webhook", "ping_webhook", "list_deliveries")
	admin := append([]string{"issue_key", "list_keys", "revoke_key", "put_member", "list_members", "remove_member", "erase_person"}, installation...)
	admin = append(admin, "verify_history", "export_history", "get_retention")
	unseen := []string{"get_run", "list_runs", "list_models", "list_endpoints", "list_compared_cases", "list_review", "get_chat",
		"get_session", "list_sessions", "list_open_sessions", "list_session_evidence", "list_session_questions", "list_session_changes",
		"estimate_session", "estimate_step", "estimate_attribution", "estimate_draft_check", "list_draft_check_questions", "get_knowledge_draft", "list_suggestions", "get_suggestion", "get_request", "get_skill_request", "get_skill_proposal", "get_context_file_request", "get_context_file_proposal"}
	unseen = append(unseen, "list_conversations", "get_conversation")
	refusals := map[string]func(*handlers.Spec) bool{
		"runtime": func(s *handlers.Spec) bool { return !slices.Contains(runtime, s.Name) },
		"viewer": func(s *handlers.Spec) bool {
			return !s.Reads && !ofOwnInbox(s) || slices.Contains(admin, s.Name) || slices.Contains(unseen, s.Name)
		},
		"editor": func(s *handlers.Spec) bool { return slices.Contains(admin, s.Name) },
		"admin":  func(s *handlers.Spec) bool { return slices.Contains(installation, s.Name) },
	}
	holders := map[string]harness.Caller{}
	for role := range refusals {
		holders[role] = f.NewKey(role)
	}
	scoped := f.NewKey("editor", "billing")

	f.Unchanged(func() {
		for _, spec := range routed() {
			route, body := f.route(spec), bodyFor(spec)
			if spec.Needs == access.Anyone {
				f.As("").Do(route, body).OK()
				continue
			}
			f.As("").Do(route, body).Refused(401, "key_required")
			f.As("pawl_unknown").Do(route, body).Refused(401, "unknown_key")
			for role, refused := range refusals {
				switch {
				case refused(spec):
					holders[role].Do(route, body).Refused(403, "forbidden")
				case spec.Name == "get_conversation":
					holders[role].Do(route, body).Refused(404, "conversation_not_found")
				case spec.Reads && !strings.HasPrefix(spec.Name, "estimate_"): // each of those needs its own step
					holders[role].Do(route, body).OK()
				}
			}
			switch response := scoped.Do(route, body); {
			case spec.Name == "list_playbooks" || spec.Name == "list_open_sessions" || spec.Name == "list_notices":
				response.Has(object{"items": []any{}})
			case ofOwnInbox(spec):
			case refusals["editor"](spec):
				response.Refused(403, "forbidden")
			default:
				response.Refused(403, "out_of_scope")
			}
		}
	})
}

func TestAnotherWorkspaceSeesAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := furnish(t)
	other, before := f.NewWorkspace("rival"), f.readAll()
	// These would succeed, on the other workspace's own run, person or key of that name.
	ownWrites := []string{"rate_run", "remove_rating", "set_outcome", "remove_outcome", "erase_person", "push_file", "import_cases", "configure_knowledge_base", "save_skill", "save_context_file"}

	f.Unchanged(func() {
		for _, spec := range routed() {
			if spec.Needs == access.Anyone || slices.Contains(ownWrites, spec.Name) {
				continue
			}
			response := other.Do(f.route(spec), bodyFor(spec))
			listing := spec.Reads && !strings.Contains(spec.Route, "{")
			if response.Status < 400 && !listing || response.Status >= 500 {
				t.Errorf("%s gave %d: %s", spec.Name, response.Status, response.Body)
			}
			for _, private := range []string{"support", "faq", "spare"} {
				if listing && strings.Contains(response.Body, private) {
					t.Errorf("%s shows %q: %s", spec.Name, private, response.Body)
				}
			}
		}
		other.Do("GET /metrics", nil).Refused(403, "forbidden")
	})
	for _, spec := range routed() {
		if slices.Contains(ownWrites, spec.Name) {
			other.Do(f.route(spec), bodyFor(spec))
		}
	}
	sameAnswers(t, before, f.readAll())
}

func TestAViewerCannotReadAProposedText(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	submit(p.Caller, thin+"Be breezy.\n").OK()
	p.Settle()

	viewer := p.NewKey("viewer")
	for _, path := range []string{"/versions/2", "/diff", "/diff?from=2&to=1", "/file?version=2"} {
		viewer.Do("GET "+support+path, nil).Refused(403, "forbidden")
	}
	for _, path := range []string{support, support + "/draft", "/v1/events?limit=1000"} {
		if body := viewer.Get(path).Body; strings.Contains(body, "breezy") {
			t.Errorf("%s shows the text: %s", path, body)
		}
	}
}

func TestKeysExpireAndAreRevoked(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	brief := p.Do("POST /v1/keys", object{"name": "brief", "role": "viewer", "expires_at": p.Now().Add(day)}).OK()
	lasting := p.Do("POST /v1/keys", object{"name": "lasting", "role": "viewer"}).OK()
	p.As(brief.Text("key")).Get("/v1/playbooks")

	p.Jump(2 * day)
	p.As(brief.Text("key")).Do("GET /v1/playbooks", nil).Refused(401, "key_expired")
	p.As(lasting.Text("key")).Get("/v1/playbooks")
	p.Do("DELETE /v1/keys/"+lasting.Text("id"), nil).OK()
	p.As(lasting.Text("key")).Do("GET /v1/playbooks", nil).Refused(401, "key_revoked")
	p.Do("DELETE /v1/keys/"+p.Get("/v1/keys").Text("items.0.id"), nil).Refused(409, "last_admin_key")
}
