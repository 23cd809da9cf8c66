package browser

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestANoticeReachesTheInboxAndAWebhook(t *testing.T) {
	p := shop(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	b := open(t, p, p.Caller)
	b.press("Settings", "Webhooks", "Add or replace one")
	b.fill("Name", "ops", "URL", receiver.URL+"/hook")
	b.press("Only some kinds", "A version was rolled back")
	b.press("Save")
	b.sees("whsec_")
	b.press("Close", "Inbox")
	b.sees("Nothing new")

	for _, reason := range []string{"Too <b>curt</b>", "Still too curt"} {
		p.Do("PUT "+support+"/file", reason).OK()
		p.Do("POST "+support+"/rollback", object{"reason": reason}).OK()
	}
	b.sees("Too <b>curt</b>", "Still too curt")
	b.press("Mark as read")
	until[bool](b, "the menu's count", `return document.querySelector("#inbox .tally")?.innerText === "1";`)
	b.press("Mark all as read")
	b.lacks("#inbox .tally")

	b.press("Choose what you get", "A version was rolled back", "Save")
	b.sees("Your choices are saved")
	b.press("Webhooks")
	b.sees("Delivered")
	p.Get("/v1/webhooks").Has(object{"items.0.kinds": []string{"rolled_back"}, "items.0.console_url": p.Server.URL})
	b.press("Inbox")
	b.sees("Nothing new")
}
