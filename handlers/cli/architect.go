package cli

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/architect"
	"pawl/handlers"
	"pawl/handlers/api"
)

// talk is one run of pawl architect.
type talk struct {
	*session
	id, model        string
	yes              bool
	approve, decline int
	printed          int // how many of the conversation's lines
	conversation     handlers.ArchitectConversation
}

func (s *session) architect() *cobra.Command {
	t := &talk{session: s}
	example := "  pawl architect\n  pawl architect --yes 'Draft a playbook called returns that handles refunds'\n  pawl architect --conversation ID --approve 2"
	c := s.command("architect [MESSAGE]", "Talk to the Architect, which drafts playbooks and explains sessions. Each change waits for your approval", example, cobra.MaximumNArgs(1), t.run)
	f := c.Flags()
	f.StringVarP(&t.id, "conversation", "c", "", "go on with this conversation")
	f.StringVar(&t.model, "model", "", "the model profile that answers")
	f.BoolVarP(&t.yes, "yes", "y", false, "agree to the price of its replies, and never to a proposal")
	f.IntVar(&t.approve, "approve", 0, "approve the proposal with this number")
	f.IntVar(&t.decline, "decline", 0, "decline the proposal with this number")
	c.MarkFlagsMutuallyExclusive("approve", "decline")
	return c
}

func (t *talk) run(args []string) (err error) {
	number, interactive := max(t.approve, t.decline), isTerminal(t.In) && !t.json
	switch {
	case number > 0 && (t.id == "" || len(args) > 0):
		return domain.BadField("--approve and --decline", "need --conversation, and no message")
	case t.id == "" && len(args) == 0 && !interactive:
		return domain.BadField("MESSAGE", "is needed when there is no terminal")
	case t.id != "":
		err = t.read()
	}
	if number > 0 || len(args) > 0 {
		t.printed = len(t.conversation.Lines)
	}
	if err == nil && number > 0 {
		err = t.decide(number, t.approve > 0)
	} else if err == nil && len(args) > 0 {
		err = t.tell(args[0])
	}
	if err == nil && interactive {
		return t.chat()
	}
	if err = show(t.session, t.conversation, err, func(handlers.ArchitectConversation) { t.print() }); err != nil {
		return err
	}
	if t.conversation.Trouble != "" {
		return exit(exitFailure)
	}
	t.sayHowToGoOn()
	return nil
}

// chat takes turns with the person until they have nothing to say. A refusal does not end it.
func (t *talk) chat() (err error) {
	for err == nil {
		if t.print(); t.waiting() {
			answer := strings.ToLower(t.ask("Approve? [y/N]"))
			err = t.decide(len(t.conversation.Lines), answer == "y" || answer == "yes")
		} else if message := t.ask("\nYou (nothing to leave):"); message != "" {
			err = t.tell(message)
		} else {
			break
		}
		if problem, refused := errors.AsType[*api.Problem](err); refused && t.id != "" {
			t.note("pawl: %v", problem)
			err = t.read()
		}
	}
	t.sayHowToGoOn()
	return err
}

func (t *talk) waiting() bool {
	return t.conversation.Status == architect.Waiting && !t.conversation.Erased
}

func (t *talk) sayHowToGoOn() {
	if t.waiting() {
		t.note("Nothing has been done yet. To go ahead: pawl architect --conversation %s --approve %d", t.id, len(t.conversation.Lines))
	} else if t.id != "" {
		t.note("It has cost %s. To go on: pawl architect --conversation %s", t.conversation.Cost, t.id)
	}
}

func (t *talk) tell(message string) error {
	send := func() (handlers.Told, error) {
		telling := handlers.Telling{Message: message, Model: t.model, Confirmed: t.yes}
		if t.id == "" {
			return call(t.session, handlers.StartConversation, handlers.With[handlers.Telling]{Body: telling})
		}
		return call(t.session, handlers.TellArchitect, handlers.ConversationTelling{ID: t.id, Body: telling})
	}
	told, err := send()
	if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Code == "confirmation_required" {
		price, _, _ := strings.Cut(problem.Detail, ": send confirmed")
		answer := strings.ToLower(t.ask("From the Architect, " + price + ". Go on? [y/N]"))
		if t.yes = answer == "y" || answer == "yes"; !t.yes {
			return domain.Invalid.Errorf(problem.Code, "%s: agree to that with --yes", price)
		}
		told, err = send()
	}
	if err != nil {
		return err
	}
	t.id = told.ID
	t.printed++ // the person has just typed it
	return t.read()
}

func (t *talk) decide(number int, approved bool) error {
	ruling := handlers.Ruling{ID: t.id, Number: number}
	ruling.Body.Approved = &approved
	if _, err := call(t.session, handlers.DecideProposal, ruling); err != nil {
		return err
	}
	return t.read()
}

// read returns once the Architect has finished answering.
func (t *talk) read() (err error) {
	for again := true; again; again = err == nil && t.conversation.Busy() {
		t.conversation, err = call(t.session, handlers.GetConversation, handlers.ConversationWait{ID: t.id, Wait: 60})
	}
	return err
}

// print shows the lines that are new.
func (t *talk) print() {
	lines := t.conversation.Lines
	for _, line := range lines[min(t.printed, len(lines)):] {
		if line.Role == "person" {
			t.say("You: %s", line.Text)
		} else if line.Text != "" { // indented, so that a model's words cannot pass for a proposal
			t.say("Architect:\n%s", indent(strings.ReplaceAll(line.Text, " /playbooks/", " "+strings.TrimRight(t.client.URL, "/")+"/playbooks/")))
		}
		if line.Proposal != nil {
			t.printProposal(*line.Proposal)
		}
	}
	if t.printed = len(lines); t.conversation.Erased {
		t.note("This conversation has been erased.")
	} else if t.conversation.Trouble != "" {
		t.note("pawl: %s", t.conversation.Trouble)
	}
}

func (t *talk) printProposal(p handlers.ArchitectProposal) {
	t.say("Proposal %d (%s): %s\nWhy, in its words: %s\nPrice: %s\nThe call: %s", p.Number, p.Standing, p.Effect, p.Why, p.Price, p.Tool)
	for _, name := range slices.Sorted(maps.Keys(p.Arguments)) {
		var text string
		if json.Unmarshal(p.Arguments[name], &text) != nil {
			text = string(p.Arguments[name])
		}
		t.say("%s", indent(name+": "+text))
	}
}
