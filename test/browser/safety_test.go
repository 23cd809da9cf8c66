package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"pawl/test/harness"
)

const markup = `<img src=x id=planted>"'</textarea><b id=planted>`

func TestMarkupShowsAsText(t *testing.T) {
	p := shop(t)
	p.Model.Script(func(prompt harness.Prompt, usual string) string {
		return map[bool]string{true: markup, false: usual}[prompt.Part == harness.Answerer]
	})
	p.Do("PUT "+support+"/draft", object{"revision": p.Get(support + "/draft").At("revision"), "content": object{"instructions": markup, "description": markup}}).OK()
	p.Do("POST "+support+"/publish", object{"rationale": markup}).OK()
	p.Do("POST /v1/runs", object{"playbook": "support", "input": markup, "output": markup, "rating": "down", "comment": markup, "person": markup}).OK()
	comparison := p.Do("POST "+support+"/comparisons", object{"dataset": "support", "confirmed": true}).OK().Text("id")
	p.Settle()
	b := open(t, p, p.Caller)
	for _, page := range []string{"", "/build", "/runs", "/history", "/versions/2", "/comparisons/" + comparison} {
		b.visit("/playbooks/support" + page)
		until[bool](b, "the markup", `return document.querySelector("main").textContent.split(args[0]).length > args[1];`, markup, min(len(page), 1)+1)
		b.lacks("#planted")
	}
	b.visit("/")
	b.press("New playbook")
	b.fill("Name", `<b id=planted>`, "Instructions", "Help.")
	b.press("Create")
	b.sees("<b id=planted>")
	b.lacks("#planted")
}

func TestAFormOnAnotherSiteIsRefused(t *testing.T) {
	p := shop(t)
	p.Do("PUT "+support+"/file", "Be brief.").OK()
	// Another port of the same host is the hard case: the browser sends it the cookie.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><form method=post action="%s%s/rollback"><button>Win a prize</button></form>`, p.Server.URL, support)
	}))
	defer other.Close()
	b := open(t, p, p.Caller)
	p.Unchanged(func() {
		b.do(chromedp.Navigate(other.URL))
		b.press("Win a prize")
		b.sees("came from another site")
	})
}

func TestAViewerIsToldWhyAButtonIsOff(t *testing.T) {
	p := shop(t)
	b := open(t, p, p.NewKey("viewer"))
	b.visit("/playbooks/support/runs")
	b.sees("You cannot read runs")
	if why := until[string](b, "a reason", `return find("a[aria-disabled]", "Improve")?.title ?? "";`); !strings.Contains(why, "workspace:edit") {
		t.Errorf("the reason is %q", why)
	}
}
