package test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"pawl/test/harness"
)

// heard checks the kinds in an inbox, oldest first, and returns it.
func heard(t *testing.T, c harness.Caller, want string) harness.Response {
	t.Helper()
	inbox := c.Get("/v1/inbox")
	var kinds []string
	for _, item := range slices.Backward(inbox.At("items").([]any)) {
		kinds = append(kinds, item.(object)["kind"].(string))
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Errorf("the inbox holds [%s], want [%s]", got, want)
	}
	return inbox
}

func TestEveryReaderHearsOfPromotionsConfirmationsAndRollbacks(t *testing.T) {
	t.Parallel()
	p := promoted(t)
	viewer := p.NewKey("viewer")
	heard(t, p.Caller, "promoted").Has(object{"items.0.link": "/playbooks/support/versions/2"}).Says("items.0.text", "proved better")
	p.Jump(31 * day)
	p.Settle()
	for range 2 {
		p.With("Idempotency-Key", "once").Do("POST "+support+"/rollback", object{"reason": "Too long"}).OK()
	}
	heard(t, viewer, "promoted confirmed rolled_back").Says("items.0.text", "Too long")

	p.Do("PUT "+support+"/environments/staging", object{"version": 1}).OK()
	p.Do("PUT "+support+"/environments/staging", object{"version": 2}).OK()
	p.Do("POST "+support+"/rollback", object{"environment": "staging"}).OK()
	heard(t, viewer, "promoted confirmed rolled_back promoted rolled_back").Says("items.0.title", "version 2 was rolled back in staging").Says("items.1.title", "promoted to staging")
}

func TestAVersionThatPawlMayNotTakeBackIsFlaggedInTheInbox(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	push(p.Caller, "Two")
	rate(p.Caller, 0, 40, object{"version": 2})
	awaitEvent(p, "playbook.version_flagged")
	heard(t, p.Caller, "flagged").Has(object{"items.0.version": 2})
}

func TestATestTellsWhoeverStartedItAndASuiteSpeaksForItsOwn(t *testing.T) {
	t.Parallel()
	p := shop(t, knowing(9))
	push(p.Caller, knowing(8))
	ada := enrol(p.Caller, "ada", "editor")
	saveSuite(p.Caller, object{}).OK()
	runSuite(p)
	saveSuite(p.Caller, object{"breaks_allowed": 1}).OK()
	link := "/playbooks/support/comparisons/" + runSuite(p).Text("items.0.last_run.comparison")
	heard(t, p.Caller, "suite_failed suite_passed").Has(object{"items.0.link": link}).Says("items.1.text", "breaks 1 case")

	work := func(topic string) {
		ada.Do("POST "+support+"/comparisons", object{"question": "steadiness", "dataset": "faq", "confirmed": true}).OK()
		p.Settle()
		ada.Do("POST "+support+"/written-cases", object{"dataset": "written", "topics": []string{topic}, "confirmed": true}).OK()
		p.Settle()
	}
	work("parking")
	p.Model.Intercept(func(_ int, _ harness.Prompt, w http.ResponseWriter) bool {
		http.Error(w, `{"error": {"message": "cannot answer: Where is my parcel?"}}`, http.StatusPaymentRequired)
		return true
	})
	work("hours")
	runSuite(p)
	inbox := heard(t, ada, "suite_failed suite_passed test_finished questions_written test_failed questions_failed suite_failed").Has(object{"items.3.link": "/datasets/written"})
	if heard(t, p.Caller, "suite_failed suite_passed suite_failed"); strings.Contains(inbox.Body, "parcel") {
		t.Errorf("a notice quotes the provider: %s", inbox.Body)
	}
}

func TestWhoeverTookTheLastStepHearsOfTheSession(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	ada, bo := enrol(p.Caller, "ada", "editor"), enrol(p.Caller, "bo", "editor")
	s := begin(ada)
	s.rest()
	s.step(nil)
	s = s.by(bo)
	s.step(nil)
	s.post("rounds/1/attribution", s.agreed("rounds/1/attribution", nil)).OK()
	s.rest()
	for _, suggestion := range s.batch() {
		p.Do("POST "+suggestion+"/dismiss", nil).OK()
	}
	heard(t, ada, "session_stopped session_stopped").Has(object{"items.0.link": "/playbooks/support/improve/" + s.id})
	heard(t, bo, "session_stopped session_checked session_ended").Says("items.2.title", "changes to accept")
	heard(t, p.Caller, "")

	all := events(p.Caller, "notice").Body
	for _, topic := range topics[:4] {
		if strings.Contains(all, topic[0]) || strings.Contains(all, topic[1]) {
			t.Errorf("a notice holds what a run said of %s", topic[0])
		}
	}
	putMember(p.Caller, "bo", "viewer").OK()
	heard(t, bo, "")
}

func TestPublishingASessionIsOneNotice(t *testing.T) {
	t.Parallel()
	p := improvable(t)
	reach(p, 2).finish(true).OK()
	heard(t, p.Caller, "session_stopped session_stopped session_stopped session_ended").Has(object{"items.0.version": 2}).Says("items.0.text", "Published")
}

func TestACheckOrALostShadowTestTellsWhoeverStartedIt(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thorough))
	check(p)
	submit(p.Caller, thin).OK()
	p.Settle()
	p.Jump(8 * day) // the weekly check is nobody's
	p.Settle()
	events(p.Caller, "playbook.check_finished").Has(object{"items.#": 2})
	heard(t, p.Caller, "test_finished test_finished").Has(object{"items.0.link": "/playbooks/support/versions/2", "items.1.link": "/playbooks/support"}).Says("items.0.text", "not proved better")
}

func TestASessionsNoticeSaysWhyItCannotGoOn(t *testing.T) {
	t.Parallel()
	p := unrated(t, questions(1))
	complain(p)
	reach(p, 0)
	heard(t, p.Caller, "session_stopped").Has(object{"items.0.next_step_blocked.reason": "missing_holdout", "items.0.next_step_blocked.missing": 5}).Says("items.0.text", "start a new session")
	p.Jump(8 * day)
	p.Settle()
	heard(t, p.Caller, "session_stopped session_ended").Says("items.0.text", "seven days")

	p = unrated(t, questions(4))
	push(p.Caller, bare+guidance(topics))
	reach(p, 0)
	heard(t, p.Caller, "session_stopped").Says("items.0.text", "no conversation shows a problem")

	p = improvable(t)
	refuse(p, harness.Assistant)
	reach(p, 1)
	heard(t, p.Caller, "session_stopped session_stopped").Says("items.0.title", "failed")
}

func TestOwnersHearOfAnAppliedChangeAndOnlyOfTheirOwnPlaybooks(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	p.Do("PUT /v1/context-files/facts", "We open at nine.").OK()
	for _, name := range []string{"support", "billing"} {
		p.Do("PUT /v1/playbooks/"+name+"/file", "---\ncontext_files: [facts]\n---\nHelp.").OK()
	}
	p.Do("POST /v1/runs", corrected("parking", "behind the shop", nil)).OK()
	p.Do("POST /v1/context-files/facts/improve", object{"confirmed": true}).OK()
	p.Settle()
	p.Do("POST /v1/context-files/facts/proposal/apply", object{"revision": 1}).OK()

	heard(t, p.Caller, "text_applied").Has(object{"items.0.playbooks": []string{"billing", "support"}, "items.0.version": 2, "items.0.link": "/context-files/facts"})
	if inbox := heard(t, enrol(p.Caller, "bo", "guest", grantOn("playbook/billing", "workspace:edit")), "text_applied"); strings.Contains(inbox.Body, "support") {
		t.Errorf("a guest learns of another playbook: %s", inbox.Body)
	}
	heard(t, p.NewKey("viewer"), "")
	heard(t, p.NewKey("editor", "other"), "")
}

func TestEachPersonReadsAndMutesForThemselves(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	ada := enrol(p.Caller, "ada", "viewer")
	for _, reason := range []string{"first", "second", "third", "fourth"} {
		takeBack(p.Caller, reason)
	}
	newer := ada.Get("/v1/inbox?limit=2").Says("items.1.text", "third")
	older := ada.Get("/v1/inbox?limit=2&after="+newer.Text("next")).Has(object{"next": nil}).Says("items.0.text", "second")

	ada.Do("POST /v1/inbox/read", object{"ids": []any{newer.At("items.0.id")}}).Has(object{"unread": 3})
	ada.Do("POST /v1/inbox/read", object{"through": older.At("items.0.id")}).Has(object{"unread": 1})
	p.Unchanged(func() {
		ada.Do("POST /v1/inbox/read", object{"ids": []any{older.At("items.1.id")}}).Has(object{"unread": 1})
		ada.Do("POST /v1/inbox/read", object{"ids": []any{newer.At("items.1.id"), "none"}}).Refused(404, "notice_not_found")
		ada.Do("POST /v1/inbox/read", object{}).Refused(422, "invalid_field")
		ada.Do("PUT /v1/inbox/preferences", object{"muted": []string{"everything"}}).Refused(422, "invalid_field")
	})
	p.Restart()
	phone := enrol(p.Caller, "ada", "viewer")
	phone.Get("/v1/inbox?unread=true").Has(object{"items.#": 1}).Says("items.0.text", "third")
	phone.Get("/v1/inbox").Has(object{"items.0.read": true, "items.1.read": false, "items.2.read": true})

	ada.Do("PUT /v1/inbox/preferences", object{"muted": []string{"rolled_back"}}).Has(object{"muted": []string{"rolled_back"}})
	heard(t, ada, "")
	p.Get("/v1/inbox/unread").Has(object{"unread": 4})
	ada.Do("PUT /v1/inbox/preferences", object{"muted": []string{}}).OK()
	ada.Get("/v1/inbox/unread").Has(object{"unread": 1})
	events(ada, "notice,inbox").Has(object{"items.#": 0})
}
