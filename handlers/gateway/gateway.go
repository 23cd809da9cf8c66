// Package gateway lets any OpenAI SDK answer with a playbook. It adds the
// playbook to a request, passes the provider's reply back unchanged, and records the run.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"pawl/domain"
	"pawl/handlers"
	"pawl/llm"
)

const defaultTimeout = 10 * time.Minute

// Gateway forwards chat completions.
type Gateway struct {
	service *handlers.Service
	client  *llm.Client
	log     *zap.Logger

	// Calls outlive their callers, so they run under the gateway's own context.
	ctx  context.Context //nolint:containedctx // as above
	stop context.CancelFunc
	busy sync.RWMutex // each call holds it for reading
}

// New returns a gateway that reads the providers' keys through getenv.
func New(service *handlers.Service, getenv func(string) string, log *zap.Logger) *Gateway {
	ctx, stop := context.WithCancel(context.Background())
	return &Gateway{service: service, client: llm.New(getenv), log: log, ctx: ctx, stop: stop}
}

// Close cuts the calls under way short, and returns once they are recorded.
func (g *Gateway) Close() {
	g.stop()
	g.busy.Lock()
	defer g.busy.Unlock()
}

// exchange is one call through the gateway.
type exchange struct {
	*Gateway
	w       http.ResponseWriter
	caller  context.Context //nolint:containedctx // it ends when they hang up
	call    handlers.Call
	request *request
	plan    handlers.ChatPlan
	runID   string
	began   time.Time
	answer  answer

	recorded bool
}

// Complete answers one request. If it returns an error, it has written nothing.
func (g *Gateway) Complete(w http.ResponseWriter, r *http.Request, call handlers.Call, body []byte) (err error) {
	g.busy.RLock()
	defer g.busy.RUnlock()
	x := &exchange{Gateway: g, w: w, caller: r.Context(), call: call, runID: uuid.Must(uuid.NewV7()).String(), began: g.service.Now()}
	if x.request, err = parse(body); err != nil {
		return err
	}
	if x.plan, err = handlers.PlanChat.Do(r.Context(), g.service, call, &x.request.chat); err != nil {
		return err
	}
	w.Header().Set("Pawl-Run-Id", x.runID)
	w.Header().Set("Pawl-Version", strconv.Itoa(x.plan.Version))

	ctx, cancel := context.WithTimeout(g.ctx, cmp.Or(time.Duration(x.plan.TimeoutSeconds*float64(time.Second)), defaultTimeout))
	defer cancel()
	if x.request.stream {
		// Hanging up is how a person stops a stream. A plain call is billed whole, so it runs on to learn its cost.
		defer context.AfterFunc(r.Context(), cancel)()
	}
	response, err := g.client.Forward(ctx, x.plan.Profile,
		llm.Request{Temperature: x.plan.Temperature, TopP: x.plan.TopP, MaxTokens: x.plan.MaxTokens},
		func(settings llm.Settings) []byte { return x.request.forward(&x.plan, settings) })
	if failure, failed := errors.AsType[*llm.Error](err); failed {
		x.answer.billed = failure.Code == llm.CodeTimeout || failure.Code == llm.CodeInterrupted
		x.record()
		return domain.Upstream.Errorf(failure.Code, "%s", failure.Message)
	}
	defer response.Body.Close()
	return x.relay(response)
}
