//go:build unix

package crash

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/handlers"
	"pawl/handlers/api"
)

var losses = flag.Int("losses", 2, "how often the cluster loses its leader or a Pawl process, in turn")

type action string

const (
	publish  action = "publish"
	rollBack action = "roll back"
	read     action = "read"
)

// The results that are not the live version.
const (
	nothingToRestore = 0
	unknown          = -1 // the write may land at any later time, or never
)

// served is what a playbook's production has served, with the live version last.
type served struct {
	versions int
	stack    []int
}

var oneCopy = porcupine.Model{
	Init: func() any { return served{1, []int{1}} },
	Equal: func(a, b any) bool {
		return a.(served).versions == b.(served).versions && slices.Equal(a.(served).stack, b.(served).stack)
	},
	Step: func(state, input, output any) (bool, any) {
		s := state.(served)
		switch {
		case input == publish:
			s = served{s.versions + 1, append(slices.Clip(s.stack), s.versions+1)}
		case input == rollBack && len(s.stack) == 1:
			return output == nothingToRestore || output == unknown, s
		case input == rollBack:
			s.stack = s.stack[:len(s.stack)-1]
		}
		return output == s.stack[len(s.stack)-1] || output == unknown, s
	},
}

func (a action) do(ctx context.Context, client api.Client, name string) (live int, err error) {
	switch a {
	case publish:
		pushed, err := api.Call(ctx, client, handlers.PushFile, handlers.FileUpload{PlaybookRef: ref(name), Body: []byte(rand.Text())})
		return pushed.Live, err
	case rollBack:
		book, err := api.Call(ctx, client, handlers.RollBack, handlers.PlaybookWith[playbook.RollBack]{PlaybookRef: ref(name)})
		if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == "nothing_to_restore" {
			return nothingToRestore, nil
		}
		return book.Version, err
	default:
		book, err := api.Call(ctx, client, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref(name)})
		return book.Version, err
	}
}

// history is what clients asked and were told, by playbook.
type history struct {
	clock      atomic.Int64
	mu         sync.Mutex
	operations map[string][]porcupine.Operation
}

// work repeats some actions until it has had some answers after a loss, or its process dies.
func (h *history) work(ctx context.Context, client api.Client, name string, actions []action, lost *atomic.Bool) {
	for i, left := 0, 20; left > 0; i++ {
		a, counts := actions[i%len(actions)], lost.Load()
		op := porcupine.Operation{Input: a, Call: h.clock.Add(1)}
		live, err := a.do(ctx, client, name)
		if op.Output, op.Return = live, h.clock.Add(1); err != nil {
			op.Output, op.Return = unknown, math.MaxInt64
		} else if counts {
			left--
		}
		h.mu.Lock()
		h.operations[name] = append(h.operations[name], op)
		h.mu.Unlock()
		if _, answered := errors.AsType[*api.Problem](err); answered {
			<-time.After(time.Second) // each write in doubt doubles the orders to try
		} else if err != nil {
			return
		}
	}
}

func (h *history) check(t *testing.T) {
	var all, doubtful int
	for name, operations := range h.operations {
		if !porcupine.CheckOperations(oneCopy, operations) {
			t.Errorf("no order explains the answers on %s: %v", name, operations)
		}
		for _, op := range operations {
			if all++; op.Output == unknown {
				doubtful++
			}
		}
	}
	t.Logf("%d operations, of which %d were left in doubt", all, doubtful)
}

func TestAClusterLosesItsLeaderAndAProcessInTurn(t *testing.T) {
	t.Parallel()
	c, model, clock := newCluster(t), newEndpoint(t), filepath.Join(t.TempDir(), "days")
	var both [2]*pawl
	for i := range both {
		both[i] = launch(&pawl{t: t, model: model, flags: []string{"--nats-url", c.url}, env: []string{clockFile + "=" + clock}})
	}
	both[0].importSamples()
	weekly := []string{"weekly-a", "weekly-b", "weekly-c"}
	for _, name := range weekly {
		sound := file(name, "autopilot: true\n")
		sound.Body = append(sound.Body, "- About return: 30 days\n- About refunds: same card\n"...)
		call(both[0], handlers.PushFile, sound)
	}
	h := &history{operations: map[string][]porcupine.Operation{}}
	for round := range *losses {
		leader, lost := c.leader(), new(atomic.Bool)
		var clients sync.WaitGroup
		// Both write to one playbook. A read is only promised the writes of its own process, so each also has one to itself.
		shared := fmt.Sprint("shared-", round)
		call(both[0], handlers.PushFile, file(shared, ""))
		for i, p := range both {
			own, client := fmt.Sprint("own-", round, "-", i), p.Client
			call(p, handlers.PushFile, file(own, ""))
			clients.Go(func() { h.work(t.Context(), client, shared, []action{publish, publish, rollBack}, lost) })
			clients.Go(func() { h.work(t.Context(), client, own, []action{publish, read}, lost) })
			clients.Go(func() { h.work(t.Context(), client, own, []action{read, publish, read, rollBack}, lost) })
		}
		begun := h.clock.Load()
		eventually(t, "the load to build up", func() bool { return h.clock.Load() > begun+100 })

		// The week turns, and the loss falls in the middle of its checks.
		model.take()
		trap := model.hold(1)
		must(t, os.WriteFile(clock, make([]byte, 8*(round+1)), 0o600))
		<-trap.held
		var victim interface {
			kill()
			start()
		} = c.nodes[leader]
		if round%2 == 1 {
			victim = both[round/2%2]
		}
		victim.kill()
		lost.Store(true)
		close(trap.release)
		clients.Wait()
		victim.start()

		for _, name := range weekly {
			both[0].awaitChecks(name, round+1)
		}
		if calls := len(model.take()); calls > len(weekly)*len(questions) {
			t.Errorf("week %d took %d calls", round+1, calls)
		}
	}
	h.check(t)
	for _, p := range both {
		p.awaitReadiness(`"ready"`)
		p.verifyHistory()
	}
}

// awaitChecks waits for a playbook's checks to end, and fails unless there have been just so many.
func (p *pawl) awaitChecks(name string, want int) {
	p.t.Helper()
	var started int
	eventually(p.t, "the check of "+name, func() bool {
		started = len(p.events(handlers.EventQuery{Playbook: name, Type: "playbook.check_started"}))
		return started >= want && call(p, handlers.GetPlaybook, handlers.PlaybookAsOf{PlaybookRef: ref(name)}).Checking == ""
	})
	if started != want {
		p.t.Errorf("%s was checked %d times in %d weeks", name, started, want)
	}
}

func TestAProcessThatIsBehindOnARevocationIsNotReady(t *testing.T) {
	t.Parallel()
	url, model := newBroker(t).ClientURL(), newEndpoint(t)
	ahead, behind := serve(t, model, "--nats-url", url), serve(t, model, "--nats-url", url)
	key := call(behind, handlers.IssueKey, handlers.With[access.Terms]{Body: access.Terms{Name: "bot", Role: access.Runtime}})

	// Holding the lock on its read models stalls it, as a slow disk would.
	db, err := sql.Open("sqlite", "file:"+filepath.Join(behind.home, ".pawl/data/read-models/decisions.db")+"?_txlock=immediate&_pragma=busy_timeout(10000)")
	must(t, err)
	defer db.Close()
	lock, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	call(ahead, handlers.RevokeKey, handlers.KeyRef{ID: key.ID})
	if ready, why := behind.readiness(); ready || !strings.Contains(why, "the read models of decisions") {
		t.Errorf("it has not read the revocation, and says %s", why)
	}

	must(t, lock.Rollback())
	behind.awaitReadiness(`"ready"`)
	if _, err := api.Call(t.Context(), api.Client{URL: behind.URL, Key: key.Key}, handlers.ListPlaybooks, handlers.Paging{}); err == nil {
		t.Error("it is ready, and takes the revoked key")
	}
}
