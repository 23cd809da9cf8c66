package test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pawl/test/harness"
)

func TestAFileComesBackByteForByte(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	for name, file := range map[string]struct{ header, instructions string }{
		"plain":   {"", "No front matter, and no final newline"},
		"crlf":    {"---\r\ndescription: Typed on Windows\r\n---\r\n", "One\r\n\r\nTwo  \r\n"},
		"bom":     {"\ufeff---\ndescription: Marked\n---\n", "Grüße, 世界 🙂\n"},
		"braces":  {"", `Reply as {"a": {"b": []}} or {} to {name} & <b>{{user}}</b>.` + "\n"},
		"jinja":   {"", "{% for x in xs %}{{ x.y | upper }}{% endfor %}{# note #}\n\n\n"},
		"unknown": {"---\n# mine\nlicense: MIT\nmetadata:\n  owners: [a,  b]\npublic: true\n---\n", "\n\tIndented\n---\nA rule above.\n"},
	} {
		path, whole := "/v1/playbooks/"+name, file.header+file.instructions
		p.Do("PUT "+path+"/file", whole).OK().Has(object{"version": 1, "changed": true})
		p.Get(path + "/live").Has(object{"instructions": file.instructions})
		if pulled := p.Get(path + "/file").Body; pulled != whole {
			t.Errorf("%s: pushed %q, pulled %q", name, whole, pulled)
		}
		p.Unchanged(func() { p.Do("PUT "+path+"/file", whole).OK().Has(object{"changed": false}) })
	}
}

func TestRacingPushesLeaveNoGaps(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	numbers := make([]int, 50)
	var pushes sync.WaitGroup
	for i := range numbers {
		pushes.Go(func() { numbers[i] = int(p.Do("PUT "+support+"/file", fmt.Sprint("Text ", i)).Number("version")) })
	}
	pushes.Wait()

	for i, number := range numbers {
		p.Get(fmt.Sprint(support, "/versions/", number)).Has(object{"content.instructions": fmt.Sprint("Text ", i)})
	}
	if slices.Sort(numbers); numbers[0] != 1 || len(slices.Compact(numbers)) != 50 {
		t.Errorf("the versions are %v", numbers)
	}
	if book := p.Get(support).Has(object{"version": 50, "versions.#": 49}); strings.Count(book.Body, `"state":"live"`) != 1 {
		t.Errorf("not exactly one version is live: %s", book.Body)
	}
}

func TestADraftServesNobodyAndAStaleEditConflicts(t *testing.T) {
	t.Parallel()
	p := harness.Start(t)
	edit := func(revision any, text string) harness.Response {
		return p.Do("PUT "+support+"/draft", object{"revision": revision, "content": object{"instructions": text}})
	}
	first := edit(0, "One").OK().At("revision")
	p.Do("GET "+support+"/live", nil).Refused(404, "not_published")
	edit(first, "Two").OK()
	p.Unchanged(func() {
		edit(first, "Lost").Refused(409, "stale_draft").Has(object{"field": "revision"})
		p.Do("POST "+support+"/publish", object{"revision": first}).Refused(409, "stale_draft")
	})
	p.Do("POST "+support+"/publish", nil).OK().Has(object{"version": 1, "live": 1})

	edit(p.Get(support+"/draft").At("revision"), "Three").OK()
	push(p.Caller, "From a file")
	p.Get(support + "/draft").Has(object{"content.instructions": "Three", "edited": true})
	p.Do("POST "+support+"/publish", object{"rationale": "Mine"}).OK()
	p.Get(support).Has(object{"version": 3, "why_changed": "Mine", "versions.0.origin": "draft", "versions.0.parent": 1, "versions.1.origin": "file"})
	p.Get(support+"/diff?from=1&to=3").Says("diff", "-Two").Says("diff", "+Three")
}

func TestARepeatedPushNeverUndoesALearnedVersion(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	promote(p)
	p.Unchanged(func() { push(p.Caller, piloted(thin)).Has(object{"changed": false, "live": 2}) })
	push(p.Caller, piloted(thin, "public: true")).Has(object{"changed": false, "settings_changed": true, "live": 2})
	push(p.Caller, p.Get(support+"/file").Body).Has(object{"changed": false, "settings_changed": false, "live": 2})

	push(p.Caller, piloted(thin+"Be brief.\n")).Has(object{"live": 3, "retired": []int{2}}).Says("message", "version 2 is retired")
	p.Get(support).Has(object{"versions.1.state": "retired"})
}

func TestAChangedPushCancelsTheShadowTest(t *testing.T) {
	t.Parallel()
	p := shop(t, piloted(thin))
	p.Model.HoldAfter(0)
	submit(p.Caller, thorough).OK()
	p.Model.AwaitCalls(1)
	submit(p.Caller, thorough+"Smile.\n").Refused(409, "test_in_progress")
	push(p.Caller, piloted(thin)).Has(object{"changed": false})
	p.Get(support).Has(object{"versions.0.state": "candidate"})

	push(p.Caller, piloted(thin+"Be brief.\n")).Has(object{"live": 3, "cancelled_test": 2}).Says("message", "cancelled")
	p.Model.Release()
	p.Settle()
	p.Get(support).Has(object{"version": 3, "versions.1.state": "retired"})
	if spend := p.Get(support + "/spend").Has(object{"reserved_usd": 0}); p.Model.Calls() != 1 || spend.Number("spent_usd") == 0 {
		t.Errorf("after %d calls, the spend is %s; want the one call charged", p.Model.Calls(), spend.Body)
	}
}

func TestEnvironmentsFollowOrStayPinned(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	serves := func(want object) {
		t.Helper()
		for environment, version := range want {
			p.Get(support + "/live?environment=" + environment).Has(object{"version": version})
		}
	}
	p.Do("PUT "+support+"/environments/staging", nil).OK()
	p.Do("PUT "+support+"/environments/frozen", object{"version": 1}).OK()
	push(p.Caller, "Two")
	serves(object{"production": 2, "staging": 2, "frozen": 1})

	p.Do("PUT "+support+"/environments/production", object{"following": false}).OK()
	push(p.Caller, "Three").Has(object{"version": 3, "live": 2})
	serves(object{"production": 2, "staging": 3, "frozen": 1})
	p.Get(support).Has(object{"versions.0.state": "candidate"})

	p.Do("PUT "+support+"/environments/production", object{"version": 3}).OK()
	p.Do("POST "+support+"/rollback", nil).OK().Has(object{"versions.0.state": "rolled_back", "versions.1.state": "live"})
	serves(object{"production": 2, "staging": 2, "frozen": 1})
	p.Do("POST "+support+"/rollback", object{"version": 3}).Refused(409, "version_not_serving")
	p.Do("DELETE "+support+"/environments/frozen", nil).OK()
	p.Do("GET "+support+"/live?environment=frozen", nil).Refused(404, "environment_not_found")
	if p.Model.Calls() != 0 {
		t.Error("moving an environment called the model")
	}
}

func TestTheETagChangesWithWhatIsServed(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	tag := p.Get(support + "/live").Header.Get("ETag")
	expect := func(condition string, status int) {
		t.Helper()
		if got := p.With("If-None-Match", condition).Do("GET "+support+"/live", nil); got.Status != status || got.Header.Get("ETag") == "" {
			t.Errorf("If-None-Match %s gave %d with the ETag %q, want %d", condition, got.Status, got.Header.Get("ETag"), status)
		}
	}
	for _, condition := range []string{tag, "W/" + tag, `"other", ` + tag, "*"} {
		expect(condition, 304)
	}
	push(p.Caller, "---\npublic: true\n---\nOne")
	expect(tag, 304)
	push(p.Caller, "---\nautonomy: 2\n---\nOne")
	expect(tag, 200)
	push(p.Caller, "Two")
	expect(tag, 200)
	p.Do("POST "+support+"/rollback", nil).OK()
	expect(tag, 304)
}

func TestAPlaybookCanBeReadAsItStood(t *testing.T) {
	t.Parallel()
	p := shop(t, "One")
	position, then := p.Position(), p.Get(support).Body
	between := p.Now().Add(time.Hour)
	p.Jump(day)
	push(p.Caller, "Two")

	for _, moment := range []any{position, between.Format(time.RFC3339), between.In(time.FixedZone("", 3600)).Format(time.RFC3339)} {
		if got := p.Get(fmt.Sprint(support, "?as_of=", moment)).Body; got != then {
			t.Errorf("as of %v it was %s, want %s", moment, got, then)
		}
		p.Get(fmt.Sprint(support, "/live?as_of=", moment)).Has(object{"instructions": "One"})
	}
	p.Get(support + "?as_of=999999").Has(object{"version": 2})
	p.Do("GET "+support+"?as_of=0", nil).Refused(404, "playbook_not_found")
	p.Do("GET "+support+"?as_of=2020-01-01T00:00:00Z", nil).Refused(404, "playbook_not_found")
}
