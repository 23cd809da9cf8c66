package crash

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pawl/handlers"
)

const (
	kb = 1 << 10
	mb = 1 << 20
)

var largest = flag.Bool("largest", false, "also send what is just under the largest limits")

// measuring begins a test of memory. The race detector's own would fit under no cap.
func measuring(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("memory is measured without -race")
	}
	t.Parallel()
}

// stayedUnder fails the test if the process has ever held more, which is when a
// container would be killed. An rlimit would also count what is only mapped.
func (p *pawl) stayedUnder(megabytes int) {
	p.t.Helper()
	peak := p.peakMemory()
	if p.t.Logf("the peak is %d MB", peak); peak > megabytes {
		p.t.Errorf("that is over the cap of %d MB", megabytes)
	}
}

// peakMemory is the most that the process has held, in megabytes.
func (p *pawl) peakMemory() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.process.Process.Pid))
	must(p.t, err)
	var kilobytes int
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, err = fmt.Sscan(string(rest), &kilobytes)
	must(p.t, err)
	return kilobytes / kb
}

// send gives a body's length only if it is not negative.
func (p *pawl) send(route string, body io.Reader, length int) (status int, answer string) {
	p.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.URL+path, body)
	must(p.t, err)
	request.Header.Set("Authorization", "Bearer "+p.Key)
	request.ContentLength = int64(length)
	response, err := http.DefaultClient.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 2*kb)) // a server that has refused may hang up
	return response.StatusCode, string(text)
}

type endless struct{}

func (endless) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = ' '
	}
	return len(into), nil
}

func words(size int) string { return strings.Repeat("word ", size/5+1)[:size-1] + "." }

func runOf(fields string) string {
	return `{"playbook": "support", "input": "Hello?", ` + fields + `}`
}

func runsOf(n, size int) string {
	return "[" + strings.Join(slices.Repeat([]string{runOf(`"output": "` + words(size) + `"`)}, n), ",") + "]"
}

func rows(n, size int) string {
	var table strings.Builder
	table.WriteString("input,expected,output\n")
	for i := range n {
		fmt.Fprintf(&table, "Question %d?,yes,%s\n", i, words(size))
	}
	return table.String()
}

// limit is one documented limit, and the request for any amount of what it counts.
type limit struct {
	name        string
	under, over int
	large       bool // so that just under it is only tried with -largest
	request     func(n int) (route, body string)
}

const (
	reportRuns = "POST /v1/runs"
	importRuns = "POST /v1/playbooks/support/runs?version=1"
)

var limits = []limit{
	{"instructions", 512 * kb, 2 * mb, false, func(n int) (string, string) { return "PUT /v1/playbooks/long/file", words(n) }},
	{"a context file", 512 * kb, mb, false, func(n int) (string, string) { return "PUT /v1/context-files/long", words(n) }},
	{"a draft's body", 4*mb - kb, 16 * mb, false, func(n int) (string, string) {
		return "PUT /v1/playbooks/drafted/draft", `{"revision": 0, "content": {"instructions": "Help."}}` + strings.Repeat(" ", n)
	}},
	{"any other body", mb - kb, 16 * mb, false, func(n int) (string, string) {
		return "PUT /v1/budget", `{"monthly_budget_usd": 5}` + strings.Repeat(" ", n)
	}},
	{"a document", mb, 4 * mb, false, func(n int) (string, string) {
		return "POST /v1/knowledge/help/documents", `{"documents": [{"name": "long.md", "text": "` + words(n) + `"}]}`
	}},
	{"a run", 4*mb - kb, 30 * mb, false, func(n int) (string, string) { return reportRuns, runOf(`"output": "` + words(n) + `"`) }},
	{"a run in an array", 4*mb - kb, 30 * mb, false, func(n int) (string, string) { return reportRuns, runsOf(1, n) }},
	{"runs in an array", 10_000, 400_000, false, func(n int) (string, string) { return reportRuns, runsOf(n, 2) }},
	{"megabytes of runs", 32, 64, true, func(n int) (string, string) { return reportRuns, runsOf(n, mb-kb) }},
	{"rows of cases", 100_000, 1_000_000, true, func(n int) (string, string) { return "POST /v1/datasets/many/cases", rows(n, 2) }},
	{"megabytes of cases", 100, 110, true, func(n int) (string, string) {
		return "POST /v1/datasets/long/cases", strings.Replace(rows(n*100, mb/100-30), "input,expected,output", "note,expected,input", 1)
	}},
	{"rows of runs", 100_000, 1_000_000, true, func(n int) (string, string) { return importRuns, rows(n, 2) }},
	{"megabytes of imported runs", 100, 110, true, func(n int) (string, string) { return importRuns, rows(n*100, mb/100-30) }},
	{"nesting", 64, 1_000_000, false, func(n int) (string, string) {
		return reportRuns, runOf(`"output": "Hi.", "vars": {"deep": ` + strings.Repeat("[", n-2) + strings.Repeat("]", n-2) + "}")
	}},
	{"a name", 100, 10_000, false, func(n int) (string, string) { return "PUT /v1/playbooks/" + strings.Repeat("n", n) + "/file", "Help." }},
	{"a person", 256, mb, false, func(n int) (string, string) {
		return reportRuns, runOf(`"output": "Hi.", "person": "` + words(n) + `"`)
	}},
	{"a rationale", 16 * kb, 48 * kb, false, func(n int) (string, string) {
		return "PUT /v1/playbooks/explained/file?rationale=" + strings.Repeat("r", n), fmt.Sprint("Version ", n)
	}},
}

func TestEachLimitJustUnderAndFarOver(t *testing.T) {
	measuring(t)
	p := serve(t, newEndpoint(t))
	call(p, handlers.PushFile, file("support", ""))
	for _, l := range limits {
		route, body := l.request(l.over)
		if status, answer := p.send(route, strings.NewReader(body), len(body)); status != http.StatusRequestEntityTooLarge && status != http.StatusUnprocessableEntity {
			t.Errorf("%s, at %d: %d %s", l.name, l.over, status, answer)
		}
		if l.large && !*largest {
			continue
		}
		route, body = l.request(l.under)
		if status, answer := p.send(route, strings.NewReader(body), len(body)); status/100 != 2 {
			t.Errorf("%s, at %d: %d %s", l.name, l.under, status, answer)
		}
		t.Logf("after %s, the peak is %d MB", l.name, p.peakMemory())
	}
	if page := call(p, handlers.ListRuns, handlers.PlaybookPage{PlaybookRef: ref("support"), Limit: 1_000_000_000}); len(page.Items) > 1000 || page.Next == nil {
		t.Errorf("a page holds %d runs", len(page.Items))
	}
	p.verifyHistory()
	p.stayedUnder(map[bool]int{false: 1024, true: 2048}[*largest])
}

func TestABodyLargerThanMemoryIsRefusedByEveryRoute(t *testing.T) {
	measuring(t)
	const size = 1 << 30
	p := serve(t, newEndpoint(t))
	routes := []string{"POST /v1/chat/completions", "POST /mcp"}
	for _, spec := range handlers.Catalogue {
		if spec.Route == "" {
			continue
		}
		if _, takesOne := spec.In.FieldByName("Body"); takesOne {
			routes = append(routes, regexp.MustCompile(`\{\w+\}`).ReplaceAllString(spec.Route, "1"))
		}
	}
	refused := func(route string, length int) {
		if status, answer := p.send(route, io.LimitReader(endless{}, size), length); status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: %d %s", route, status, answer)
		}
	}
	for _, route := range routes {
		refused(route, size)
	}
	p.stayedUnder(128)
	for _, route := range []string{"PUT /v1/budget", reportRuns, "POST /v1/datasets/long/cases"} {
		refused(route, -1)
	}
	p.stayedUnder(768) // a body of no stated length is read as far as its limit
}

func TestStalledSubscribersCostBoundedMemory(t *testing.T) {
	measuring(t)
	// Kept for each of them, the events would take twice the cap.
	const subscribers, versions = 32, 100
	p := launch(&pawl{t: t, model: newEndpoint(t), env: []string{"GOGC=50"}}) // so that little of the peak is garbage
	for range subscribers {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(p.URL, "http://"))
		must(t, err)
		defer conn.Close()
		_, err = fmt.Fprintf(conn, "GET /v1/events HTTP/1.1\r\nHost: pawl\r\nAccept: text/event-stream\r\nAuthorization: Bearer %s\r\n\r\n", p.Key)
		must(t, err)
		status := make([]byte, len("HTTP/1.1 200"))
		if _, err = io.ReadFull(conn, status); err != nil || string(status) != "HTTP/1.1 200" {
			t.Fatalf("subscribing: %s, %v", status, err)
		}
	}
	for i := range versions {
		call(p, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref(fmt.Sprint("long", i)), Body: []byte(words(500 * kb))})
	}
	p.stayedUnder(768)
}
