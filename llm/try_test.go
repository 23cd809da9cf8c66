package llm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"time"

	"pawl/domain/model"
)

func busy(retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

func TestPassingTroubleIsRetriedAndBilledOnce(t *testing.T) {
	r := newRig(t,
		responds(http.StatusTooManyRequests, `{"error":{"code":"429","message":"Rate limit exceeded. Ask for a quota increase."}}`),
		responds(http.StatusBadGateway, "<html>"),
		responds(http.StatusOK, `{"error":{"code":429,"message":"Rate limited upstream"}}`),
		says("hello"))
	wantBill(t, r.mustChat(t, question).Bill, usualBill)
	r.wantTries(t, 4)
	for i, pause := range r.pauses {
		if step := firstPause << i; pause < step/2 || pause > step {
			t.Errorf("pause %d = %v, want %v to %v", i, pause, step/2, step)
		}
	}
}

func TestAnOutageIsGivenHalfAMinute(t *testing.T) {
	failing, down := newRig(t, responds(http.StatusServiceUnavailable, "secret")), newRig(t)
	down.server.Close()
	for advice, r := range map[string]*rig{"HTTP 503": failing, "does not accept connections": down} {
		reply, err := r.chat(question)
		wantError(t, err, CodeUnavailable, advice)
		wantBill(t, reply.Bill, model.Bill{})
		var waited time.Duration
		for _, pause := range r.pauses {
			waited += pause
		}
		if waited < patience-5*time.Second || waited > patience+longestPause {
			t.Errorf("%s: waited %v", advice, waited)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for _, header := range []string{"90", time.Now().Add(91 * time.Second).UTC().Format(http.TimeFormat)} {
		r := newRig(t, busy(header), says("hello"))
		r.mustChat(t, question)
		if pause := r.pauses[0]; pause < 85*time.Second || pause > 92*time.Second {
			t.Errorf("Retry-After: %s gave a pause of %v", header, pause)
		}
	}
}

func TestALongRetryAfterFailsAtOnce(t *testing.T) {
	r := newRig(t, busy("3600"), says("hello"))
	_, err := r.chat(question)
	wantError(t, err, CodeUnavailable, "limiting the rate")
	r.wantTries(t, 1)
}

func TestTimeRunningOutBetweenTriesCostsNothing(t *testing.T) {
	r := newRig(t, busy("60"))
	r.Wait = func(context.Context, time.Duration) error { return context.DeadlineExceeded }
	reply, err := r.chat(question)
	wantError(t, err, CodeUnavailable, "try later")
	wantBill(t, reply.Bill, model.Bill{})
}

func TestACallThatMayHaveBeenBilledIsNotRepeated(t *testing.T) {
	hangsUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	breaksOff := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, `{"choices":[`)
	}
	stalls := func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

	for name, test := range map[string]struct {
		step    http.HandlerFunc
		timeout time.Duration
		code    string
	}{
		"hangs up":   {hangsUp, 0, CodeInterrupted},
		"breaks off": {breaksOff, 0, CodeInterrupted},
		"stalls":     {stalls, 250 * time.Millisecond, CodeTimeout},
		"no choices": {responds(http.StatusOK, `{"choices":[]}`), 0, CodeNoAnswer},
		"no body":    {responds(http.StatusOK, "\n"), 0, CodeNoAnswer},
		"bad JSON":   {responds(http.StatusOK, `{"choices":[{"secret`), 0, CodeNoAnswer},
		"error body": {responds(http.StatusOK, `{"error":{"code":502,"message":"secret"}}`), 0, CodeNoAnswer},
	} {
		t.Run(name, func(t *testing.T) {
			// net/http resends only on a connection that it has used before.
			r := newRig(t, says("hello"), test.step, says("again"))
			r.mustChat(t, question)

			request := question
			request.Timeout = test.timeout
			reply, err := r.chat(request)
			wantError(t, err, test.code, "")
			wantBill(t, reply.Bill, ceilingBill(request))
			r.wantTries(t, 2)
		})
	}
}

func TestCancellingIsBilledOnlyOnceSent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, func(_ http.ResponseWriter, request *http.Request) {
		cancel()
		<-request.Context().Done()
	})
	for _, want := range []model.Bill{ceilingBill(question), {}} {
		reply, err := r.Chat(ctx, r.profile, question)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("error = %v, want the context's", err)
		}
		wantBill(t, reply.Bill, want)
	}
	r.wantTries(t, 1)
}

func FuzzParseRetryAfter(f *testing.F) {
	for _, seed := range []string{"", "3", "0.5", "-1", "NaN", "Inf", "1e300", "Fri, 31 Dec 9999 23:59:59 GMT"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if wait := parseRetryAfter(header, time.Unix(1e9, 0)); wait < 0 {
			t.Errorf("%q asks for a wait of %v", header, wait)
		}
	})
}
