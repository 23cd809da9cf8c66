package audit

import (
	"crypto/sha256"
	"maps"
	"slices"

	"pawl/eventstore"
)

// mirror is what the second copy holds. It is read before the log, so it can only be behind it.
type mirror struct {
	unmatched map[uint64][sha256.Size]byte // bodies, by position
	end       uint64
}

func (v *verifier) readMirror() error {
	if v.witnesses.Mirror == nil {
		return nil
	}
	v.Mirrored, v.mirror.unmatched = new(0), map[uint64][sha256.Size]byte{}
	return v.witnesses.Mirror(func(e eventstore.Entry) error {
		if v.Workspace == "" || e.Workspace() == v.Workspace {
			if e.Position <= v.mirror.end {
				v.find("mirror", e, "the mirror has it twice, or out of order")
			}
			v.mirror.unmatched[e.Position], v.mirror.end = sha256.Sum256(e.Data), max(v.mirror.end, e.Position)
		}
		return nil
	})
}

func (v *verifier) compareWithMirror(e eventstore.Entry) {
	if v.Mirrored == nil || e.Position > v.mirror.end {
		return
	}
	if *v.Mirrored++; v.mirror.unmatched[e.Position] != sha256.Sum256(e.Data) {
		v.find("mirror", e, "the mirror holds something else at this position, or nothing")
	}
	delete(v.mirror.unmatched, e.Position)
}

func (v *verifier) concludeMirror() {
	if lost := slices.Sorted(maps.Keys(v.mirror.unmatched)); len(lost) > 0 {
		v.find("mirror", eventstore.Entry{Position: lost[0]}, "the log lacks this event and %d more that the mirror holds", len(lost)-1)
	}
}
