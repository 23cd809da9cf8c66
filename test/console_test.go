package test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"
	"time"

	"pawl/handlers"
	"pawl/test/harness"
)

// visitor reads the console's pages with a cookie, and runs none of their scripts.
type visitor struct {
	*http.Client
	t    *testing.T
	site string
}

func newVisitor(t *testing.T, p *harness.Pawl) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{&http.Client{Jar: jar}, t, p.Server.URL}
}

func signIn(t *testing.T, p *harness.Pawl, as harness.Caller) visitor {
	v := newVisitor(t, p)
	v.send("GET", as.Do("POST /v1/sign-in-links", nil).OK().Text("path"))
	return v
}

// send returns the status and the body, and the path that any redirects ended at.
func (v visitor) send(method, path string) (status int, body, ended string) {
	v.t.Helper()
	request, _ := http.NewRequestWithContext(v.t.Context(), method, v.site+path, nil)
	request.Header.Set("Accept", "text/html")
	response, err := v.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content), response.Request.URL.Path
}

var link = regexp.MustCompile(`<a [^>]*href="(/[^"#]*)[^>]*>`)

// crawl reads every page that can be reached from some, by links that are not switched off.
func (v visitor) crawl(queue ...string) map[string]string {
	pages := map[string]string{}
	for ; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if _, read := pages[path]; read || strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/audit?") && pages["/audit?"] != "" {
			continue
		}
		status, body, _ := v.send("GET", path)
		if pages[path] = body; status != http.StatusOK || strings.Contains(body, "ZgotmplZ") || strings.Contains(body, "&lt;nil&gt;") || strings.Contains(body, "%!") {
			v.t.Errorf("%s: %d %.300s", path, status, body[strings.LastIndex(body, "<main")+1:])
		}
		if strings.Contains(path, "position=") { // one past moment stands for them all
			pages["/audit?"] = body
		}
		for _, found := range link.FindAllStringSubmatch(body, -1) {
			if !strings.Contains(found[0], "aria-disabled") {
				queue = append(queue, html.UnescapeString(found[1]))
			}
		}
	}
	return pages
}

func TestEveryPageShowsAndAViewerSeesNoRunText(t *testing.T) {
	t.Parallel()
	empty := harness.Start(t)
	empty.Do("PUT /v1/playbooks/new/draft", object{"revision": 0, "content": object{"instructions": "Help."}}).OK()
	signIn(t, empty, empty.Caller).crawl("/")

	f := furnish(t)
	shows := func(pages map[string]string, text string) (where string) {
		for path, body := range pages {
			if strings.Contains(body, text) {
				where = path
			}
		}
		return where
	}
	all := signIn(t, f.Pawl, f.Caller).crawl("/", "/playbooks/support/requests/"+f.requests["playbooks"], "/playbooks/support/test?turn="+f.chat)
	few := signIn(t, f.Pawl, f.NewKey("viewer")).crawl("/")
	for _, text := range []string{"Where is my parcel?", "On its way.", "Thanks", "Tell me of parking", "behind the shop", "Is there parking?"} {
		if shows(all, text) == "" {
			t.Errorf("no page shows an admin %q", text)
		}
		if where := shows(few, text); where != "" {
			t.Errorf("%s shows a viewer %q", where, text)
		}
	}
	if strings.Contains(f.Log(), `"error"`) {
		t.Error("a page logged an error")
	}
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	in := func(v visitor) bool { _, _, ended := v.send("GET", "/datasets"); return ended == "/datasets" }
	ticket, first, second := p.Do("POST /v1/sign-in-links", nil).OK().Text("path"), newVisitor(t, p), newVisitor(t, p)
	if _, _, ended := first.send("GET", ticket+"&next=//elsewhere.invalid/datasets"); ended != "/datasets" || !in(first) {
		t.Errorf("the link led to %s", ended)
	}
	if second.send("GET", ticket); in(second) {
		t.Error("a link worked twice")
	}
	p.Unchanged(func() {
		if status, _, _ := first.send("POST", support+"/check"); status != http.StatusUnauthorized {
			t.Errorf("a write with the cookie alone got %d", status)
		}
	})
	p.NewKey("runtime").Do("POST /v1/sign-in-links", nil).Refused(403, "forbidden")

	key := p.Do("POST /v1/keys", object{"name": "brief", "role": "viewer"}).OK()
	revoked := signIn(t, p, p.As(key.Text("key")))
	if p.Do("DELETE /v1/keys/"+key.Text("id"), nil).OK(); in(revoked) {
		t.Error("a revoked key is still signed in")
	}
	if p.Jump(handlers.SignInLasts + time.Minute); in(first) {
		t.Error("a sign-in outlasted its time")
	}
}
