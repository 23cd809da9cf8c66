package playbook

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pawl/domain"
	"pawl/domain/comparison"
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// anyCommand draws from few texts and names, so that commands often meet each other's results.
func anyCommand(r *rand.Rand, s *State) command {
	text, name := fmt.Sprintf("Rule %d.", r.IntN(8)), oneOf(r, Production, "staging")
	return oneOf[command](r,
		push(text), edit(s.Draft.Revision, text), Publish{}, submit(text), submit(text), win, win, lose,
		verdict(comparison.Inconclusive, unrated), Cancel{}, RollBack{Environment: name}, RemoveEnvironment{Name: name},
		SetEnvironment{Name: name, Version: r.IntN(len(s.Versions) + 2), Following: oneOf(r, nil, new(true), new(false))},
		autopilot(func(s *Settings) { s.Autopilot, s.Samples = r.IntN(4) > 0, oneOf(r, "some", "others") }),
		check, graded(unrated, r.Int64N(150)-50), ClaimRewrite{}, EndRewrite{Trouble: oneOf(r, "", "it failed")},
		wait(r.IntN(40)), observe(rate(0, 40)), observe(rate(4, 10)),
	)
}

func TestRandomCommands(t *testing.T) {
	for seed := range uint64(40) {
		r, b := rand.New(rand.NewPCG(seed, 0)), newBook()
		replayed := Machine.Empty().(*State)
		for step := range 80 {
			c, before, seen := anyCommand(r, &b.State), b.State, len(b.log)
			_, err := b.do(c)
			require := func(rule string, holds bool) {
				if !holds {
					t.Fatalf("seed %d, step %d, %T%+v (%v): not true that %s\nbefore: %s\nafter:  %s", seed, step, c, c, err, rule, statuses(&before), statuses(&b.State))
				}
			}
			require("a failure is a refusal, and has no events", err == nil || domain.Refusal(err) != nil && len(b.log) == seen)
			// The replay shares no memory with the book, so it shows any change that Decide or a clone made.
			require("Decide and Clone leave the state alone", domain.SameJSON(before, replayed) && sameHistory(&before, replayed))
			for _, l := range b.log[seen:] {
				require("every event can be replayed", l.apply(replayed) == nil)
			}
			require("replay gives the live state", domain.SameJSON(b.State, replayed) && sameHistory(&b.State, replayed))
			require("exactly one version is live", strings.Count(statuses(&b.State), string(Live)) == min(1, len(b.Versions)))
			for i, v := range b.Versions {
				was := Version{Status: Candidate}
				if i < len(before.Versions) {
					was = before.Versions[i]
					require("a version's text never changes", domain.SameJSON(was.Text, v.Text))
				}
				_, byPerson := c.(SetEnvironment)
				require("numbers have no gaps", v.Number == i+1)
				require("the live version is production's", (v.Status == Live) == (v.Number == b.Live()))
				require("only listed transitions occur", v.Status == was.Status || was.Status.CanBecome(v.Status))
				require("only a person undoes a rollback", was.Status != RolledBack || v.Status == RolledBack || byPerson)
				require("only a candidate is tested", v.Number != b.Testing || v.Status == Candidate && v.Parent == b.Live())
				if _, byPawl := c.(observe); byPawl && v.Status != was.Status && v.Status == RolledBack {
					require("Pawl takes back only its own promotions", v.Promoted())
				}
			}
			require("only the live version is watched", b.Watch == nil || b.Watch.Version == b.Live())
			require("only the live version is checked", b.Checking == nil || b.Checking.Version == b.Live())
		}
	}
}

// sameHistory compares what JSON leaves out.
func sameHistory(a, b *State) bool { return fmt.Sprint(a.Environments) == fmt.Sprint(b.Environments) }
