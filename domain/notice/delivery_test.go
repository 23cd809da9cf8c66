package notice

import (
	"testing"
	"time"

	"pawl/domain"
)

func TestATryWithNoOutcomeIsMadeAgainAndItsLateFailureIsIgnored(t *testing.T) {
	s, env := new(State), domain.Env{Now: time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)}
	for i, step := range []struct {
		after   time.Duration
		command domain.Command[State]
		events  int
		dueIn   time.Duration // or -1 if nothing is owed
	}{
		{0, Raise{Webhooks: []string{"a", "b"}}, 1, 0},
		{0, Claim{}, 2, lease},
		{0, Claim{}, 0, lease}, // a second worker
		{0, Outcome{Webhook: "a", Try: 1}, 1, lease},
		{lease, Claim{}, 1, lease},
		{0, Outcome{Webhook: "b", Try: 1, Trouble: "late"}, 0, lease},
		{0, Outcome{Webhook: "b", Try: 2, Trouble: "500"}, 1, 5 * time.Minute},
		{5 * time.Minute, Claim{}, 1, lease},
		{0, Outcome{Webhook: "b", Try: 3}, 1, -1},
		{0, Outcome{Webhook: "b", Try: 3, Trouble: "repeated"}, 0, -1},
	} {
		env.Now = env.Now.Add(step.after)
		events, err := step.command.Decide(s, env)
		for _, e := range events {
			e.Apply(s, env)
		}
		dueIn := time.Duration(-1)
		if due := s.Due(); len(due) > 0 {
			dueIn = due[0].At.Sub(env.Now)
		}
		if err != nil || len(events) != step.events || dueIn != step.dueIn {
			t.Fatalf("step %d gave %d events, with work due in %s: %v", i+1, len(events), dueIn, err)
		}
	}
}
