// Package browser drives the console in headless Chromium, as a person would: by the words on the page.
package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"pawl/test/harness"
)

type object = harness.Object

// patience only bounds a test that has already failed.
const patience = time.Minute

// tab is a browser that is signed in. Any error in its scripts, or breach of its policy, fails the test.
type tab struct {
	t    *testing.T
	ctx  context.Context //nolint:containedctx // it is the browser
	pawl *harness.Pawl
}

func open(t *testing.T, p *harness.Pawl, as harness.Caller) *tab {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("PAWL_CHROMIUM"), "chromium"))
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("Chromium is missing: install it, or name a browser in PAWL_CHROMIUM")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 900), chromedp.StartTimeout(patience),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err != nil {
				return
			}
			if (m.IsException() || m.Type == "error") && m.Source != "network" { // a refusal is an answer, and the page must word it
				t.Errorf("the browser reports: %s", m)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); closeBrowser(); <-heard })
	b := &tab{t, ctx, p}
	b.visit(as.Do("POST /v1/sign-in-links", nil).OK().Text("path"))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.pawl.Server.URL + path))
}

// helpers finds things within the topmost dialog, since that is all that a person can reach.
const helpers = `
	const top = document.querySelector("#ask[open]") ?? document.querySelector("dialog[open]") ?? document;
	const idle = document.readyState === "complete" && (top.id === "ask" || !document.querySelector("[aria-busy]"));
	const find = (selector, words) => {
		const all = idle ? [...top.querySelectorAll(selector)].filter((e) => e.checkVisibility() && e.innerText.trim().startsWith(words)) : [];
		return all.find((e) => e.innerText.trim() === words) ?? all[0];
	};
	const field = (label) => find("label", label)?.control ?? top.querySelector("[aria-label=" + JSON.stringify(label) + "]");
`

// until returns the value of a script once it has one. The script has helpers, and its arguments in args.
func until[T comparable](b *tab, what, script string, args ...any) (value T) {
	b.t.Helper()
	given, _ := json.Marshal(args)
	var none T
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		// It fails while the page is being replaced.
		value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf("((...args) => {%s %s})(...%s ?? [])", helpers, script, given)))
		if err == nil && value != none {
			return value
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
			b.t.Fatalf("gave up waiting for %s %v (%v) at %s", what, args, err, text)
		}
	}
}

// press clicks on each of some buttons, links, folds or ticks in turn, with the mouse, once nothing covers it.
func (b *tab) press(labels ...string) {
	b.t.Helper()
	for _, label := range labels {
		at := until[[2]float64](b, "something to press", `
			const e = find(":is(button, a, summary, label.tick):not([aria-disabled])", args[0]);
			if (!e) return [0, 0];
			e.scrollIntoView({ block: "center" });
			const { x, y, width, height } = e.getClientRects()[0], at = [x + Math.min(width / 2, 40), y + height / 2]; // a link may wrap
			if (!e.contains(document.elementFromPoint(...at))) return [0, 0];
			if (e.href && !e.hash && !e.download) e.addEventListener("click", () => (document.body.ariaBusy = "true"));
			return at;`, label)
		b.do(chromedp.MouseClickXY(at[0], at[1]))
	}
}

// fill types into fields, given each one's label and then its value.
func (b *tab) fill(labelsAndValues ...string) {
	b.t.Helper()
	for i := 0; i < len(labelsAndValues); i += 2 {
		until[bool](b, "a field", `
			const e = field(args[0]);
			if (!e) return false;
			e.value = args[1];
			return ["input", "change"].every((type) => e.dispatchEvent(new Event(type, { bubbles: true })));`, labelsAndValues[i], labelsAndValues[i+1])
	}
}

// attach gives the open dialog a file.
func (b *tab) attach(name, content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.SetUploadFiles(chromedp.CSS("dialog[open] input[type=file]"), []string{path}))
}

// sees waits until the page shows each of some texts.
func (b *tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		until[bool](b, "the text", "return idle && document.body.innerText.includes(args[0]);", text)
	}
}

// lacks waits until nothing matches a selector.
func (b *tab) lacks(selector string) {
	b.t.Helper()
	until[bool](b, "the absence of", "return idle && !document.querySelector(args[0]);", selector)
}
