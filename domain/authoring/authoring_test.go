package authoring

import (
	"testing"

	"pawl/domain"
)

func TestTheHelperIsCalledAtMostOnce(t *testing.T) {
	type commands = []domain.Command[State]
	for name, test := range map[string]struct {
		commands      commands
		refused, owes bool
		added         int
	}{
		"a request is owed":           {commands: commands{Request{}}, owes: true},
		"a claim is still owed":       {commands: commands{Request{}, Claim{}}, owes: true},
		"a second claim is refused":   {commands: commands{Request{}, Claim{}, Claim{}}, refused: true, owes: true},
		"so is a claim after the end": {commands: commands{Request{}, Finish{Trouble: "no budget"}, Claim{}}, refused: true},
		"the first outcome stands":    {commands: commands{Request{}, Claim{}, Finish{Added: 3}, Finish{Added: 9}}, added: 3},
	} {
		var s State
		var refused bool
		for _, c := range test.commands {
			events, err := c.Decide(&s, domain.Env{})
			refused = refused || domain.IsKind(err, domain.Conflict)
			for _, e := range events {
				e.Apply(&s, domain.Env{})
			}
		}
		if refused != test.refused || (s.Due() != nil) != test.owes || s.Result != nil && s.Result.Added != test.added {
			t.Errorf("%s: refused %t, owing %v, with the result %+v", name, refused, s.Due(), s.Result)
		}
	}
}
