package workers

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"pawl/domain"
	"pawl/domain/model"
	"pawl/handlers"
)

// leaseTime is the longest that a claim's calls may take, waits and retries included.
// A worker that dies is noticed at once; this only bounds one that hangs.
const leaseTime = 2 * time.Hour

func (w *Worker) lease() handlers.Lease { return handlers.Lease{Worker: w.id, For: leaseTime} }

// abandoned reports whether nobody will ever record a claim that was found open
// at the start of a job. One of this worker's own is left over from a job that failed.
func (w *Worker) abandoned(claim model.Claim) bool {
	return claim.Worker == w.id || w.service.Now().After(claim.Deadline) || w.service.Store.Gone(claim.Worker)
}

// once makes a job's one paid call, unless there is trouble already or it has been claimed before.
func (w *Worker) once(s shift, purpose string, chore *handlers.Chore, claim func() (*model.Claim, error), call func(context.Context) (model.Bill, error)) (err error) {
	switch {
	case chore.Claim != nil && !w.abandoned(*chore.Claim):
		return errNotYet
	case chore.Claim != nil:
		chore.Bill, chore.Trouble = chore.Claim.Forfeit(), model.LostCall
		return nil
	case chore.Trouble != "":
		return nil
	}
	if chore.Claim, err = claim(); chore.Claim == nil || err != nil {
		return cmp.Or(err, errNotYet)
	}
	ctx, cancel := context.WithTimeout(s.ctx, leaseTime)
	defer cancel()
	chore.Bill, err = call(ctx)
	if w.meter.count(purpose, chore.Bill, err); err != nil {
		chore.Trouble = "the writer failed: " + err.Error()
	}
	return nil
}

// record stores the outcome of paid calls, trying until it works or the process ends.
func record[In, Out any](ctx context.Context, w *Worker, op *handlers.Operation[In, Out], call handlers.Call, in *In) (Out, error) {
	for {
		out, err := op.Do(ctx, w.service, call, in)
		if err == nil || ctx.Err() != nil || w.service.Decisions.Halted() != nil {
			return out, err
		}
		w.log.Warn("recording failed, and will be tried again", zap.String("operation", op.Name), zap.Error(err))
		rest(ctx)
	}
}

// meter counts this process's model calls.
type meter struct {
	calls, spend, failures *prometheus.CounterVec
}

func newMeter(metrics prometheus.Registerer) meter {
	counter := func(name, help string) *prometheus.CounterVec {
		vec := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"purpose"})
		for _, purpose := range []string{forCheck, forShadowTest, forRewrite, forComparison, forHelper} {
			vec.WithLabelValues(purpose)
		}
		return vec
	}
	return meter{
		calls:    counter("pawl_model_calls_total", "Model calls that this process has made."),
		spend:    counter("pawl_model_spend_usd_total", "What they cost."),
		failures: counter("pawl_model_failures_total", "Calls that gave no usable reply."),
	}
}

const (
	forCheck      = "check"
	forShadowTest = "shadow_test"
	forRewrite    = "rewrite"
	forComparison = "comparison"
	forHelper     = "helper"
)

func (m meter) count(purpose string, bill model.Bill, err error) {
	m.calls.WithLabelValues(purpose).Add(float64(bill.Calls))
	m.spend.WithLabelValues(purpose).Add(float64(bill.Cost) / float64(domain.Dollar))
	if err != nil {
		m.failures.WithLabelValues(purpose).Inc()
	}
}
