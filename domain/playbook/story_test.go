package playbook

import (
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/scoring"
	"pawl/domain/stats"
)

type command = domain.Command[State]

// book is a playbook with its log and a clock.
type book struct {
	State
	now time.Time
	log []logged
}

type logged struct {
	name string
	data []byte
	env  domain.Env
}

func newBook() *book {
	return &book{State: State{}.Clone(), now: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
}

// do decides a command, and applies its events as they would be read back from the store.
func (b *book) do(c command) (names []string, err error) {
	if n, ok := c.(wait); ok {
		b.now = b.now.Add(days(int(n)))
	}
	env := domain.Env{Now: b.now, Actor: domain.Actor{Name: "ana"}}
	events, err := c.Decide(&b.State, env)
	b.State = b.Clone()
	for _, e := range events {
		name, data, err := Machine.Encode(e)
		if err != nil {
			return nil, err
		}
		b.log = append(b.log, logged{name, data, env})
		if err := b.log[len(b.log)-1].apply(&b.State); err != nil {
			return nil, err
		}
		names = append(names, strings.TrimPrefix(name, "playbook."))
	}
	return names, err
}

func (l logged) apply(state any) error {
	e, err := Machine.Decode(l.name, l.data)
	if err == nil {
		Machine.Apply(state, e, l.env)
	}
	return err
}

// story is one row of a given-when-then table.
type story struct {
	name     string
	given    []command
	when     command
	then     string // the events, in order
	refused  string // the refusal's code
	versions string // the state of each version afterwards, if it matters
	says     string // part of one of the events
	and      func(s *State) bool
}

func tell(t *testing.T, stories []story) {
	t.Helper()
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			b := newBook()
			for _, c := range story.given {
				if _, err := b.do(c); err != nil {
					t.Fatalf("given %T: %v", c, err)
				}
			}
			b.log = nil
			names, err := b.do(story.when)
			if refusal := domain.Refusal(err); (err != nil || story.refused != "") && (refusal == nil || refusal.Code != story.refused) {
				t.Fatalf("got the error %#v, want %q", err, story.refused)
			}
			if got := strings.Join(names, " "); got != story.then {
				t.Errorf("got the events %q, want %q", got, story.then)
			}
			if got := statuses(&b.State); story.versions != "" && got != story.versions {
				t.Errorf("the versions are %q, want %q", got, story.versions)
			}
			var stored strings.Builder
			for _, l := range b.log {
				stored.Write(l.data)
			}
			if !strings.Contains(stored.String(), story.says) {
				t.Errorf("no event says %q: %s", story.says, &stored)
			}
			if story.and != nil && !story.and(&b.State) {
				t.Errorf("unexpected state: %+v", b.State)
			}
		})
	}
}

func statuses(s *State) string {
	var all []string
	for _, v := range s.Versions {
		all = append(all, string(v.Status))
	}
	return strings.Join(all, " ")
}

// wait lets some days pass.
type wait int

func (wait) Decide(*State, domain.Env) ([]event, error) { return nil, nil }

// observe reports outcomes to whichever watch is open.
type observe stats.Record

func (o observe) Decide(s *State, env domain.Env) ([]event, error) {
	c := Observe{Outcomes: stats.Record(o)}
	if s.Watch != nil {
		c.Watch = *s.Watch
	}
	return c.Decide(s, env)
}

func rate(wins, total int) stats.Record { return stats.Record{Wins: wins, Total: total} }

func push(text string) Push { return Push{Content: Content{Instructions: text}} }

func edit(revision int, text string) EditDraft {
	return EditDraft{Revision: revision, Content: Content{Instructions: text}}
}

func submit(text string) Submit {
	return Submit{Origin: FromAutopilot, Instructions: text, Evaluation: "test"}
}

func verdict(v comparison.Verdict, winRate stats.Record) FinishTest {
	return FinishTest{Evaluation: "test", Test: Test{Result: comparison.Result{Verdict: v}}, WinRate: winRate}
}

// graded finishes a check whose answers have these values, in hundredths. A negative one is undecided.
func graded(winRate stats.Record, values ...int64) FinishCheck {
	c := FinishCheck{Evaluation: "check", WinRate: winRate, Grades: make([]scoring.Grade, len(values))}
	for i, value := range values {
		if value < 0 {
			c.Trouble = "the model is down"
		} else {
			c.Grades[i].Value = big.NewRat(value, 100)
		}
	}
	return c
}

func autopilot(change func(*Settings)) Configure {
	c := Configure{Settings{Autopilot: true, Samples: "samples", Autonomy: Unattended}}
	change(&c.Settings)
	return c
}

func after(history []command, more ...command) []command { return slices.Concat(history, more) }

var (
	unrated = stats.Record{}
	pin     = SetEnvironment{Name: Production, Following: new(false)}
	check   = StartCheck{Evaluation: "check"}
	win     = verdict(comparison.Better, rate(40, 100))
	lose    = verdict(comparison.NotProved, unrated)

	original = []command{autopilot(func(*Settings) {}), push("Be brief.")}
	checking = after(original, check)
	weak     = after(checking, graded(unrated, 0))
	shadowed = after(original, submit("Be kind."))
	promoted = after(shadowed, win)
)
