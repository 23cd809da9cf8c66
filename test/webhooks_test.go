package test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"pawl/test/harness"
)

const ops = "/v1/webhooks/ops"

// receiver is a service that takes webhooks, and answers with whatever its status is.
type receiver struct {
	*httptest.Server
	status atomic.Int32
	mu     sync.Mutex
	posts  []post
}

type post struct {
	path   string
	header http.Header
	body   []byte
}

func newReceiver(t *testing.T, status int32) *receiver {
	r := new(receiver)
	r.status.Store(status)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.posts = append(r.posts, post{request.URL.Path, request.Header, body})
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(r.status.Load()))
	}))
	t.Cleanup(r.Close)
	return r
}

// got returns the posts so far, which must be so many.
func (r *receiver) got(t *testing.T, want int) []post {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.posts) != want {
		t.Fatalf("the receiver got %d posts, want %d", len(r.posts), want)
	}
	return slices.Clone(r.posts)
}

func (p post) signedWith(secret string) bool {
	verifier, err := standard.NewWebhook(secret)
	return err == nil && verifier.Verify(p.body, p.header) == nil
}

// takeBack publishes a text and rolls it back, which raises one notice.
func takeBack(c harness.Caller, reason string) {
	push(c, "Wrong: "+reason)
	c.Do("POST "+support+"/rollback", object{"reason": reason}).OK()
}

// tried returns the deliveries of ops, once so many tries have ended on the whole server.
func tried(p *harness.Pawl, tries float64) harness.Response {
	p.Await("a try to end", func() bool { return events(p.Caller, "notice.delivery_ended").Number("items.#") >= tries })
	return p.Get(ops + "/deliveries")
}

func TestAWebhookSurvivesFailuresAndARestartAndIsNeverSentOnReplay(t *testing.T) {
	t.Parallel()
	p, r := shop(t, "One"), newReceiver(t, http.StatusServiceUnavailable)
	takeBack(p.Caller, "Before there was a webhook")
	secret := p.Do("PUT "+ops, object{"url": r.URL + "/hook", "console_url": "https://pawl.example.com/"}).OK().Text("secret")
	takeBack(p.Caller, "Too curt")
	tried(p, 1).Has(object{"items.#": 1, "items.0.status": "pending"}).Says("items.0.trouble", "503")
	p.Jump(5 * time.Second)
	tried(p, 2).Has(object{"items.0.status": "pending", "items.0.tries": 2})

	p.Stop()
	r.status.Store(http.StatusNoContent)
	p.Jump(5 * time.Minute)
	p.Restart()
	tried(p, 3).Has(object{"items.0.status": "delivered", "items.0.tries": 3})
	id := p.Get("/v1/inbox").Text("items.0.id")
	posts := r.got(t, 3)
	for i, sent := range posts {
		if !sent.signedWith(secret) || sent.header.Get("Webhook-Id") != id || !slices.Equal(sent.body, posts[0].body) {
			t.Errorf("try %d is not the signed notice %s: %v %s", i+1, id, sent.header, sent.body)
		}
	}
	harness.JSON(t, "the post", string(posts[2].body)).Says("data.text", "Too curt").Has(object{
		"type": "rolled_back", "data.id": id, "data.workspace": "default", "data.playbooks": []string{"support"}, "data.link": "https://pawl.example.com/playbooks/support/versions/3",
	})

	p.Unchanged(func() {
		p.Stop()
		if err := os.RemoveAll(filepath.Join(p.Config.Data, "read-models")); err != nil {
			t.Fatal(err)
		}
		p.Restart()
		p.Settle()
	})
	p.Jump(2 * day)
	p.Settle()
	p.Get("/v1/inbox").Has(object{"items.#": 2})
	p.Do("POST "+ops+"/ping", nil).OK()
	tried(p, 4).Has(object{"items.#": 2, "items.0.notice.kind": "ping"})
	r.got(t, 4)
}

func TestAWebhookIsGivenUpAndFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	for status, tries := range map[int32]int{http.StatusTemporaryRedirect: 10, http.StatusGone: 1} {
		p, r := harness.Start(t), newReceiver(t, status)
		p.Do("PUT "+ops, object{"url": r.URL + "/hook"}).OK()
		p.Do("POST "+ops+"/ping", nil).OK()
		for try := range tries {
			tried(p, float64(try+1))
			p.Jump(day)
		}
		p.Settle()
		p.Get("/v1/webhooks").Has(object{"items.0.last_delivery.status": "given_up", "items.0.last_delivery.tries": tries})
		if slices.ContainsFunc(r.got(t, tries), func(sent post) bool { return sent.path != "/hook" }) {
			t.Error("a redirect was followed")
		}
	}
}

func TestAWebhooksURLAndSecretStaySecret(t *testing.T) {
	t.Parallel()
	p, r := harness.Start(t), newReceiver(t, http.StatusOK)
	hook := object{"url": r.URL + "/services/T0KEN"}
	first := p.Do("PUT "+ops, hook).OK().Has(object{"origin": r.URL}).Text("secret")
	if body := p.Do("PUT "+ops, hook).OK().Body; strings.Contains(body, "whsec_") {
		t.Errorf("replacing it shows a secret: %s", body)
	}
	p.Do("POST "+ops+"/ping", nil).OK()
	tried(p, 1)
	hook["new_secret"] = true
	second := p.Do("PUT "+ops, hook).OK().Text("secret")
	p.Do("POST "+ops+"/ping", nil).OK()
	tried(p, 2)
	if posts := r.got(t, 2); !posts[0].signedWith(first) || !posts[1].signedWith(second) || posts[1].signedWith(first) {
		t.Error("the secret did not change exactly when a new one was asked for")
	}

	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	p.Do("PUT "+ops, object{"url": hangsUp.URL + "/services/T0KEN"}).OK()
	p.Do("POST "+ops+"/ping", nil).OK()
	shown := tried(p, 3).Says("items.0.trouble", "connection").Body + p.Get("/v1/webhooks").Body
	p.Do("DELETE "+ops, nil).OK()
	p.Jump(time.Hour)
	p.Settle()
	if ended := events(p.Caller, "notice.delivery_ended").Body; !strings.Contains(ended, "the webhook was removed") {
		t.Errorf("what it was owed was not given up: %s", ended)
	}
	events(p.Caller, "trail.keys_given_up").Has(object{"items.#": 1})
	p.Get("/v1/audit/verification").Has(object{"intact": true})

	shown += events(p.Caller, "").Body
	p.Stop()
	for _, secret := range []string{"T0KEN", first[len("whsec_"):], second[len("whsec_"):]} {
		if places := p.Traces(secret); len(places) > 0 || strings.Contains(shown, secret) {
			t.Errorf("%s is in an answer, or in %v", secret, places)
		}
	}
}

func TestInSlackTextStaysText(t *testing.T) {
	t.Parallel()
	p, r := shop(t, "One"), newReceiver(t, http.StatusOK)
	p.Do("PUT "+ops, object{"url": r.URL, "format": "slack", "console_url": "https://pawl.example.com"}).OK()
	takeBack(p.Caller, "<!channel> @here & <https://example.com|see> [this](https://example.com)")
	tried(p, 1)
	harness.JSON(t, "the post", string(r.got(t, 1)[0].body)).Has(object{"mrkdwn": false, "text": "[default] support: version 2 was rolled back, and version 1 is live again\n" +
		"Rolled back by admin: &lt;!channel&gt; @\u200bhere &amp; &lt;https://example.com|see&gt; [this]\u200b(https://example.com).\n" +
		"https://pawl.example.com/playbooks/support/versions/2"})
}

func TestAWebhookGetsOnlyItsKindsAndWorkspaces(t *testing.T) {
	t.Parallel()
	p, r := shop(t, "One"), newReceiver(t, http.StatusOK)
	other := p.NewWorkspace("other")
	push(other, "One")
	for name, terms := range map[string]object{"own": {}, "all": {"workspaces": []string{"*"}}, "theirs": {"workspaces": []string{"other"}}, "suites": {"kinds": []string{"suite_failed"}}} {
		terms["url"] = r.URL
		p.Do("PUT /v1/webhooks/"+name, terms).OK()
	}
	takeBack(p.Caller, "Ours")
	takeBack(other, "Theirs")
	p.Get("/v1/webhooks/own/deliveries").Has(object{"items.#": 1, "items.0.workspace": "default"})
	p.Get("/v1/webhooks/theirs/deliveries").Has(object{"items.#": 1, "items.0.workspace": "other"})
	p.Get("/v1/webhooks/all/deliveries").Has(object{"items.#": 2})
	p.Get("/v1/webhooks/suites/deliveries").Has(object{"items.#": 0})
}

func TestABadWebhookIsRefused(t *testing.T) {
	t.Parallel()
	p, r := harness.Start(t), newReceiver(t, http.StatusOK)
	p.Unchanged(func() {
		for field, value := range (object{"url": "hooks.example.com", "format": "xml", "kinds": []string{"ping"}, "workspaces": []string{"nobody"}, "console_url": "pawl.example.com"}) {
			terms := object{"url": r.URL}
			terms[field] = value
			p.Do("PUT "+ops, terms).Refused(422, "invalid_field").Has(object{"field": field})
		}
		p.Do("POST "+ops+"/ping", nil).Refused(404, "webhook_not_found")
		p.Do("DELETE "+ops, nil).Refused(404, "webhook_not_found")
	})
}
