// Package workers performs the work that state says is due. A paid call is made
// at most once: it is claimed first, and only the recording is ever retried.
package workers

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"pawl/domain/architect"
	"pawl/domain/errand"
	"pawl/domain/evaluation"
	"pawl/domain/notice"
	"pawl/domain/playbook"
	"pawl/domain/session"
	"pawl/domain/suite"
	"pawl/domain/trail"
	"pawl/handlers"
	"pawl/llm"
	"pawl/projections"
)

const (
	// poll is how soon the passing of time is noticed. A change of state is noticed at once.
	poll = 200 * time.Millisecond
	// retryAfter is how long a job rests after a failure, or after finding that it must wait.
	retryAfter = time.Second
	// maxPaidJobs run at once. Unpaid ones never wait for them.
	maxPaidJobs   = 8
	maxUnpaidJobs = 32
	// maxDeliveries have lanes of their own, so that a slow receiver never delays a rollback.
	maxDeliveries = 32
	// grace is how long a shutdown waits for calls that are already paid for.
	grace = 20 * time.Second
)

// errNotYet says that a job is in another worker's hands, or waits for budget that others have reserved.
var errNotYet = errors.New("not yet")

// Worker does one process's share of the due work.
type Worker struct {
	id      string
	service *handlers.Service
	client  *llm.Client
	getenv  func(string) string
	log     *zap.Logger
	meter   meter
	lessons notebook
}

// New returns a worker, which other processes can tell is alive for as long as the store is open.
func New(service *handlers.Service, getenv func(string) string, metrics prometheus.Registerer, log *zap.Logger) (*Worker, error) {
	w := &Worker{id: uuid.NewString(), service: service, client: llm.New(getenv), getenv: getenv, log: log, meter: newMeter(metrics)}
	return w, service.Store.Announce(w.id)
}

// shift is a job's lifetime. Once stop is done it begins nothing new; calls and recordings use ctx, which lasts longer.
type shift struct {
	ctx, stop context.Context //nolint:containedctx // it is a pair of contexts
}

// Run works until the context ends, and then lets the calls under way finish.
func (w *Worker) Run(stop context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	defer context.AfterFunc(stop, func() { time.AfterFunc(grace, cancel) })()

	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() { w.watchVotes(stop) })

	taken, done := map[projections.Job]bool{}, make(chan projections.Job)
	paid, unpaid, deliveries := make(chan struct{}, maxPaidJobs), make(chan struct{}, maxUnpaidJobs), make(chan struct{}, maxDeliveries)
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for {
		changed := w.service.Decisions.Changed()
		due, err := w.service.Decisions.Due(stop, w.service.Now())
		if err != nil && stop.Err() == nil {
			w.log.Error("listing due work", zap.Error(err))
		}
		for _, job := range due {
			if taken[job] || w.service.Decisions.Halted() != nil {
				continue
			}
			lanes := unpaid
			if taken[job] = true; job.Task == evaluation.Task || job.Task == playbook.RewriteTask || job.Task == errand.Task {
				lanes = paid
			} else if job.Task == notice.Task {
				lanes = deliveries
			}
			jobs.Go(func() {
				w.attempt(shift{ctx, stop}, job, lanes)
				select {
				case done <- job:
				case <-stop.Done():
				}
			})
		}
		select {
		case job := <-done:
			delete(taken, job)
		case <-changed:
		case <-ticker.C:
		case <-stop.Done():
			return
		}
	}
}

// attempt does a job once there is a lane for it. If it is still due afterwards, it will be taken up again.
func (w *Worker) attempt(s shift, job projections.Job, lanes chan struct{}) {
	select {
	case lanes <- struct{}{}:
	case <-s.stop.Done():
		return
	}
	err := w.do(s, job)
	<-lanes
	if err != nil && s.stop.Err() == nil {
		if !errors.Is(err, errNotYet) {
			w.log.Error("due work failed", zap.String("task", job.Task), zap.String("workspace", job.Workspace), zap.String("id", job.ID), zap.Error(err))
		}
		rest(s.stop)
	}
}

func (w *Worker) do(s shift, job projections.Job) (err error) {
	call, ref := handlers.AsPawl(job.Workspace), handlers.PlaybookRef{Name: job.ID}
	switch job.Task {
	case evaluation.Task:
		err = w.evaluate(s, call, job.ID)
	case evaluation.DropTask:
		_, err = handlers.DropCheckedDraft.Do(s.stop, w.service, call, new(handlers.JobID(job.ID)))
	case playbook.RewriteTask:
		err = w.rewrite(s, call, ref)
	case errand.Task:
		err = w.runErrand(s, call, job.ID)
	case notice.Task:
		err = w.deliver(s, call, job.ID)
	case architect.Task:
		err = w.readReply(s.stop, call, job.ID)
	case trail.RoundTask:
		err = w.checkpoint(s.stop, call)
	case trail.CutTask:
		err = w.cut(s.stop, call)
	case trail.WipeTask:
		err = w.service.Wipe(s.stop, job.Workspace)
	case session.Task:
		_, err = handlers.ExpireSession.Do(s.stop, w.service, call, &ref)
	case suite.Task:
		_, err = handlers.StartDueSuites.Do(s.stop, w.service, call, &ref)
	case playbook.CheckTask:
		_, err = handlers.StartDueCheck.Do(s.stop, w.service, call, &ref)
	case playbook.WatchTask:
		_, err = handlers.WatchVersion.Do(s.stop, w.service, call, &handlers.Votes{PlaybookRef: ref})
	}
	return err
}

func rest(ctx context.Context) {
	select {
	case <-time.After(retryAfter):
	case <-ctx.Done():
	}
}
