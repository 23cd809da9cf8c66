package audit

import (
	"fmt"
	"maps"
	"slices"

	"pawl/domain/trail"
	"pawl/eventstore"
)

// One fault can have many consequences, and the first few say where it is.
const maxFindings = 100

// Report is what an audit checked, and what it found.
type Report struct {
	Intact      bool         `json:"intact"`
	Workspace   string       `json:"workspace,omitempty" doc:"Absent if all were checked"`
	Backup      bool         `json:"-"`
	Events      uint64       `json:"events"`
	Packs       uint64       `json:"packs" doc:"Of runs"`
	Checkpoints int          `json:"checkpoints"`
	Promotions  int          `json:"promotions" doc:"Worked out again from their grades"`
	Rollbacks   int          `json:"rollbacks" doc:"Worked out again from their outcomes"`
	Mirrored    *int         `json:"mirrored,omitempty" doc:"Events that were compared with the mirror"`
	Digest      trail.Digest `json:"digest,omitempty" doc:"Note it somewhere else, and give it to a later audit. Absent if there is damage"`
	Findings    []Finding    `json:"findings" doc:"The first 100"`
}

// Finding is one piece of damage.
type Finding struct {
	Code     string `json:"code" enum:"unreadable,changed,missing,reordered,checkpoint,cut_off,unfounded,key_lost,mirror"`
	Position uint64 `json:"position,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Detail   string `json:"detail"`
}

// Witnesses are records kept outside a history. Only they can show that it was cut off, or rewritten whole.
type Witnesses struct {
	Digest trail.Digest // noted earlier, if any
	Mirror func(visit func(eventstore.Entry) error) error
}

// Verify checks a history. Damage is in the report; an error says that it could not be checked.
func Verify(history Source, witnesses Witnesses) (Report, error) {
	if _, _, err := witnesses.Digest.Counts(); err != nil && witnesses.Digest != "" {
		return Report{}, err
	}
	v := &verifier{Findings: []Finding{}, witnesses: witnesses, chains: map[string]eventstore.Link{}, workspaces: map[string]*workspace{}, replay: newReplay()}
	if err := history(v.line); err != nil {
		return Report{}, err
	}
	v.conclude()
	if v.Intact = len(v.Findings) == 0; v.Intact {
		v.Digest = v.whole.digest()
	}
	return v.Report, nil
}

type verifier struct {
	Report
	witnesses  Witnesses
	whole      tips
	chains     map[string]eventstore.Link // by subject
	workspaces map[string]*workspace
	replay     *replay
	mirror     mirror
	last       Line // without its body
}

func (v *verifier) find(code string, at eventstore.Entry, format string, args ...any) {
	if len(v.Findings) < maxFindings {
		v.Findings = append(v.Findings, Finding{Code: code, Position: at.Position, Subject: at.Subject, Detail: fmt.Sprintf(format, args...)})
	}
}

var nowhere eventstore.Entry

func (v *verifier) workspace(name string) *workspace {
	if v.workspaces[name] == nil {
		v.workspaces[name] = newWorkspace()
	}
	return v.workspaces[name]
}

func (v *verifier) line(line Line) error {
	entry := line.entry()
	order := []Kind{"", Begin, Key, Event, Pack, End, Damage}
	if slices.Index(order, line.Kind) < slices.Index(order, v.last.Kind) || line.Kind == v.last.Kind && line.Kind != Key && line.Position <= v.last.Position {
		v.find("reordered", entry, "this %.20s line is out of order", line.Kind)
	}
	v.last = Line{Kind: line.Kind, Position: line.Position, Digest: line.Digest}
	switch line.Kind {
	case Begin:
		v.Workspace, v.Backup = line.Workspace, line.Backup
		return v.readMirror()
	case Key:
		if v.Backup {
			line.Key = line.key().Ref()
		}
		v.workspace(line.Workspace).accounted[line.Key] = true
	case Event:
		v.Events++
		v.event(entry)
	case Pack:
		v.Packs++
		v.pack(entry)
	case Damage:
		v.find("unreadable", nowhere, "%s", line.Trouble)
	}
	return nil
}

// link reports whether an entry continues its chain. The chain then goes on from it, so that one fault is reported once.
func (v *verifier) link(e eventstore.Entry) bool {
	end := v.chains[e.Subject]
	v.chains[e.Subject] = e.Link
	switch {
	case e.Number > end.Number+1:
		v.find("missing", e, "it is number %d of its stream, and follows number %d", e.Number, end.Number)
	case e.Number <= end.Number:
		v.find("reordered", e, "it is number %d of its stream, and follows number %d", e.Number, end.Number)
	case !e.Cut && end.Next(e.Data) != e.Link:
		v.find("changed", e, "it does not match its hash")
	default:
		return true
	}
	return false
}

// conclude makes the checks that need the whole history.
func (v *verifier) conclude() {
	switch {
	case v.last.Kind == Damage: // all that follows it would be reported as lost
		return
	case v.last.Kind != End:
		v.find("cut_off", nowhere, "the file ends before its last line")
		return
	case v.last.Digest != v.whole.digest() && len(v.Findings) == 0:
		v.find("changed", nowhere, "the file does not hold what its last line says was written")
	}
	vouched := v.witnesses.Digest == "" || v.whole.reach(v.witnesses.Digest)
	for _, name := range slices.Sorted(maps.Keys(v.workspaces)) {
		v.concludeWorkspace(name, v.workspaces[name])
		vouched = vouched || v.workspaces[name].reach(v.witnesses.Digest)
	}
	if events, packs, _ := v.witnesses.Digest.Counts(); !vouched && (events > v.Events || packs > v.Packs) {
		v.find("cut_off", nowhere, "the digest stands for %d events and %d packs of runs, and there are only %d and %d", events, packs, v.Events, v.Packs)
	} else if !vouched {
		v.find("cut_off", nowhere, "the history does not lead to the digest: it was cut off and has grown since, or was rewritten, or the digest is another's")
	}
	v.concludeMirror()
}

// tips are the tips of both logs after each entry, so that any earlier digest can be made again.
type tips struct {
	events, packs []trail.Tip
}

func extend(tips []trail.Tip, e eventstore.Entry) []trail.Tip {
	return append(tips, after(tips, uint64(len(tips))).Next(e.Position, e.Subject, e.Hash))
}

func after(tips []trail.Tip, count uint64) trail.Tip {
	if count == 0 || count > uint64(len(tips)) {
		return trail.Tip{}
	}
	return tips[count-1]
}

func (t *tips) digest() trail.Digest {
	return trail.DigestOf(after(t.events, uint64(len(t.events))), after(t.packs, uint64(len(t.packs))))
}

// reach reports whether the history passed through a digest.
func (t *tips) reach(digest trail.Digest) bool {
	events, packs, _ := digest.Counts()
	return trail.DigestOf(after(t.events, events), after(t.packs, packs)) == digest
}
