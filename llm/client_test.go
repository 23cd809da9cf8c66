package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/model"
)

const testKey = "sk-secret"

var (
	// A tenth of a cent a token in, and a cent out.
	testPrice = model.Price{Input: 1000 * domain.Dollar, Output: 10_000 * domain.Dollar}
	question  = Request{Messages: []domain.Message{{Role: "user", Content: "a secret question"}}}
)

// rig is a client and an endpoint that follows a script, repeating its last step.
type rig struct {
	*Client
	server      *httptest.Server
	profile     model.Profile
	env         map[string]string
	connections atomic.Int32

	mu       sync.Mutex
	requests []string
	pauses   []time.Duration
}

func newRig(t testing.TB, script ...http.HandlerFunc) *rig {
	r := &rig{env: map[string]string{"TEST_KEY": testKey}}
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.requests = append(r.requests, string(body))
		step := script[min(len(r.requests), len(script))-1]
		r.mu.Unlock()
		step(w, request)
	}))
	r.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	r.server.Start()
	t.Cleanup(r.server.Close)

	r.profile = model.Profile{Name: model.Default, BaseURL: r.server.URL + "/v1", Model: "small", KeyVariable: "TEST_KEY", Price: &testPrice}
	r.Client = New(func(name string) string { return r.env[name] })
	r.Wait = func(_ context.Context, pause time.Duration) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.pauses = append(r.pauses, pause)
		return nil
	}
	return r
}

func (r *rig) chat(request Request) (Reply, error) {
	return r.Chat(context.Background(), r.profile, request)
}

func (r *rig) mustChat(t testing.TB, request Request) Reply {
	t.Helper()
	reply, err := r.chat(request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func (r *rig) received() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// wantSent checks which of the requests so far held the text.
func (r *rig) wantSent(t *testing.T, text string, want ...bool) {
	t.Helper()
	var got []bool
	for _, request := range r.received() {
		got = append(got, strings.Contains(request, text))
	}
	if !slices.Equal(got, want) {
		t.Errorf("requests holding %s = %v, want %v", text, got, want)
	}
}

func (r *rig) wantTries(t *testing.T, want int) {
	t.Helper()
	if got := len(r.received()); got != want {
		t.Errorf("the endpoint got %d requests, want %d", got, want)
	}
}

func responds(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func finishes(reason, text string) http.HandlerFunc {
	content, _ := json.Marshal(text)
	return responds(http.StatusOK, fmt.Sprintf(
		`{"choices":[{"message":{"content":%s},"finish_reason":%q}],"usage":{"prompt_tokens":10,"completion_tokens":2}}`, content, reason))
}

func says(text string) http.HandlerFunc { return finishes("stop", text) }

// usualBill is the cost of the usage that finishes reports.
var usualBill = model.Bill{Calls: 1, Cost: 30 * domain.Dollar / 1000}

func ceilingBill(r Request) model.Bill {
	return model.Bill{Calls: 1, Cost: r.Quote(testPrice).Ceiling, Estimated: true}
}

var fatalCodes = []string{CodeUnpriced, CodeKeyMissing, CodeKeyRefused, CodeQuota, CodeUnknownModel, CodeBadEndpoint}

// wantError also checks that the message gives nothing away: tests put "secret" in all that is private.
func wantError(t *testing.T, err error, code, advice string) {
	t.Helper()
	got, ok := errors.AsType[*Error](err)
	if !ok || got.Code != code || got.Fatal != slices.Contains(fatalCodes, code) {
		t.Fatalf("error = %#v, want code %s", err, code)
	}
	if !strings.Contains(got.Message, advice) || strings.Contains(got.Message, "secret") {
		t.Errorf("message = %q, want %q and no secret", got.Message, advice)
	}
}

func wantBill(t *testing.T, got, want model.Bill) {
	t.Helper()
	if got != want {
		t.Errorf("bill = %+v, want %+v", got, want)
	}
}

func TestKeyIsReadAtEachCall(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		says(request.URL.Path+" "+request.Header.Get("Authorization"))(w, request)
	})
	for key, want := range map[string]string{"one": "Bearer one", "two\n": "Bearer two", "": ""} {
		r.env["TEST_KEY"] = key
		if got := r.mustChat(t, question).Text; got != "/v1/chat/completions "+want {
			t.Errorf("with key %q the endpoint saw %q", key, got)
		}
	}
}

func TestBadProfilesAreFatalAndFree(t *testing.T) {
	secure := httptest.NewUnstartedServer(says("hello"))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()

	for name, test := range map[string]struct {
		change       func(*rig)
		code, advice string
	}{
		"no price":         {func(r *rig) { r.profile.Price = nil }, CodeUnpriced, "PAWL_MODEL_PRICE=0.15,0.60, or 0,0"},
		"named, no price":  {func(r *rig) { r.profile.Name, r.profile.Price = "judge", nil }, CodeUnpriced, "the profile's price"},
		"unset key":        {func(r *rig) { clear(r.env) }, CodeKeyMissing, "set TEST_KEY"},
		"no key variable":  {func(r *rig) { r.profile.KeyVariable = "" }, CodeKeyMissing, "key_variable"},
		"two-line key":     {func(r *rig) { r.env["TEST_KEY"] = "secret\nsecret" }, CodeKeyRefused, "TEST_KEY"},
		"no URL":           {func(r *rig) { r.profile.BaseURL = "" }, CodeBadEndpoint, "OPENAI_BASE_URL"},
		"https to http":    {func(r *rig) { r.profile.BaseURL = "https://" + r.server.Listener.Addr().String() }, CodeBadEndpoint, "https"},
		"self-signed":      {func(r *rig) { r.profile.BaseURL = secure.URL }, CodeBadEndpoint, "certificate"},
		"not a chat model": {func(r *rig) { r.profile.Model = "davinci" }, CodeUnknownModel, "PAWL_MODEL"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, responds(http.StatusUnauthorized, ""))
			test.change(r)
			reply, err := r.chat(question)
			wantError(t, err, test.code, test.advice)
			wantBill(t, reply.Bill, model.Bill{})
		})
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := newRig(t, says("hello"))
	r := newRig(t, http.RedirectHandler(elsewhere.server.URL, http.StatusTemporaryRedirect).ServeHTTP)
	_, err := r.chat(question)
	wantError(t, err, CodeBadEndpoint, "redirects")
	elsewhere.wantTries(t, 0)
}

func TestLanesLimitCallsAndKeepTheirConnections(t *testing.T) {
	const lanes, calls = 32, 320
	var underWay, arrived atomic.Int32
	full := make(chan struct{})
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		if underWay.Add(1) > lanes {
			t.Error("more calls than lanes")
		}
		if arrived.Add(1) == lanes {
			close(full)
		}
		<-full
		underWay.Add(-1)
		says("hello")(w, request)
	})
	r.profile.Concurrency = lanes

	var group sync.WaitGroup
	for range calls {
		group.Go(func() {
			if _, err := r.chat(question); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := r.connections.Load(); got != lanes {
		t.Errorf("%d connections, want %d", got, lanes)
	}
}

func TestWaitingForALane(t *testing.T) {
	r := newRig(t, says("hello"))
	r.profile.Concurrency = 1
	r.endpoint(r.profile).lanes <- struct{}{}

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	hurried := question
	hurried.Timeout = time.Nanosecond
	reply, err := r.Chat(ctx, r.profile, hurried)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v, want the context's, as the request's own time has not begun", err)
	}
	wantBill(t, reply.Bill, model.Bill{})

	r.profile.Name = "other"
	r.mustChat(t, question)
}

func BenchmarkChat(b *testing.B) {
	r := newRig(b, says("hello"))
	for b.Loop() {
		r.mustChat(b, question)
	}
}
