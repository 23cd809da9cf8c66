package handlers

import (
	"cmp"
	"slices"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/architect"
	"pawl/domain/errand"
	"pawl/eventstore"
	"pawl/llm"
)

// briefOf is what the model is shown of a conversation.
func briefOf(lines []ArchitectLine) *calls.Architect {
	brief := &calls.Architect{Tools: architectTools()}
	last := 0
	for i, line := range lines {
		if line.Role == personRole {
			last = i
		}
	}
	for i, line := range lines {
		turn := llm.Turn{Text: line.Text, Calls: line.Calls}
		switch p := line.Proposal; {
		case line.Role == personRole:
			brief.Hear(line.Text)
			continue
		case p == nil:
		case p.Standing != architect.Approved: // at the latest, the next message declined it
			turn.Text += "\n[Pawl: proposed and declined: " + p.Effect + "]"
		case i < last:
			turn.Text += "\n[Pawl: proposed and approved: " + p.Effect + "]"
		default:
			turn.Calls = append(slices.Clip(turn.Calls), domain.ToolCall{Name: p.Tool, Arguments: p.encoded(), Result: "The person approved, and it was done:\n" + p.result})
		}
		brief.Recall(turn)
	}
	return brief
}

// consult has the model take its next turn. If it is refused, it has gathered nothing.
func (tx *Tx) consult(id string, key *eventstore.Key, lines []ArchitectLine, sources []string) error {
	brief, call := briefOf(lines), tx.newID()
	request, err := tx.priceErrand(errand.Request{Kind: errand.Converse, Conversation: id, Model: tx.conversation(id).state().Model, Sources: sources}, brief)
	if err == nil {
		err = tx.conversation(id).do(architect.Consult{Errand: call})
	}
	if err != nil {
		return err
	}
	request.Brief = *SealValue(key, brief)
	return tx.errand(call).do(request)
}

// consultOrHalt is consult after something that must be stored whether or not the model can go on.
func (tx *Tx) consultOrHalt(id string, key *eventstore.Key, lines []ArchitectLine, sources []string) error {
	trouble, err := troubleWith(tx.consult(id, key, lines, sources))
	return cmp.Or(err, tx.conversation(id).do(architect.Halt{Trouble: trouble}))
}

func (tx *Tx) deliverReply(id string, s *errand.State, _ *eventstore.Key) (errand.Finish, error) {
	return errand.Finish{}, tx.conversation(s.Conversation).do(architect.Reply{Errand: id, Trouble: s.Trouble()})
}

// ReadReply is a model's reply with its tools run.
type ReadReply struct {
	id, errand string
	line       ArchitectLine
	sources    []string
	trouble    string
}

// ReadArchitectReply runs the tools of a reply with the owner's present rights. It is apart
// from the recording because it stores nothing, whatever the reply asks for, and because it may wait.
var ReadArchitectReply = define(Spec{Name: "read_architect_reply", Needs: access.Work, Reads: true}, func(tx *Tx, in *JobID) (read ReadReply, err error) {
	s := tx.conversation(string(*in)).state()
	read = ReadReply{id: string(*in), errand: s.Errand()}
	if !s.Reads(read.errand) {
		return ReadReply{}, nil
	}
	var reply llm.Turn
	owner, err := tx.callerOf(s.Credential)
	if err = cmp.Or(err, owner.Require(append(toConverse, access.Assist)...), tx.written(tx.errand(read.errand).state(), &reply)); err == nil {
		asOwner := Tx{ctx: tx.ctx, service: tx.service, Caller: owner, DryRun: true, opened: map[string]bool{}}
		read.line, err = asOwner.fresh().readReply(reply)
		read.sources = sortedKeys(asOwner.opened)
	}
	read.trouble, err = troubleWith(err)
	return read, err
})

// NoteArchitectReply records a reply that has been read, and lets the model go on if it only read.
var NoteArchitectReply = define(Spec{Name: "note_architect_reply", Needs: access.Work}, func(tx *Tx, in *ReadReply) (Nothing, error) {
	if in.id == "" || !tx.conversation(in.id).state().Reads(in.errand) {
		return Nothing{}, nil // another process was first
	}
	conversation := tx.conversation(in.id)
	lines, err := tx.transcript(conversation.state())
	key, erased := tx.conversationKey(in.id)
	trouble, err := troubleWith(cmp.Or(erased, err))
	if trouble = cmp.Or(trouble, in.trouble); err != nil || trouble != "" {
		return Nothing{}, cmp.Or(err, conversation.do(architect.Halt{Trouble: trouble}))
	}
	note := architect.Note{Text: *SealValue(key, in.line), Sources: in.sources}
	if in.line.Proposal != nil {
		note.Proposes = in.line.Proposal.Tool
	}
	if err := conversation.do(note); err != nil || note.Proposes != "" || len(in.line.Calls) == 0 {
		return Nothing{}, err
	}
	return Nothing{}, tx.consultOrHalt(in.id, key, append(lines, in.line), in.sources)
}).then(func(tx *Tx, in *ReadReply, _ Nothing) (_ Nothing, err error) {
	if len(in.sources) > 0 { // one of them may have been erased since it was read
		_, err = tx.openJob(tx.conversation(in.id).state().Lines[0].Text, in.sources, new(ArchitectLine))
	}
	_, err = troubleWith(err)
	return Nothing{}, err
})
