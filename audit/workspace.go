package audit

import (
	"maps"
	"reflect"
	"slices"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/domain/trail"
	"pawl/eventstore"
)

// workspace is what a workspace's trail claims, and what is there.
type workspace struct {
	tips
	checkpoints []checkpoint
	cuts        []trail.TextCut   // those whose end has not been read yet
	remains     trail.Remains     // of the packs since the last that has
	needed      map[string]uint64 // keys, with the first position that needs each
	accounted   map[string]bool   // keys that are held, or were given up
}

type checkpoint struct {
	at     eventstore.Entry
	digest trail.Digest
}

func newWorkspace() *workspace {
	return &workspace{needed: map[string]uint64{}, accounted: map[string]bool{}}
}

func (w *workspace) need(key string, position uint64) {
	if key != "" && w.needed[key] == 0 {
		w.needed[key] = position
	}
}

func (v *verifier) event(e eventstore.Entry) {
	w := v.workspace(e.Workspace())
	v.whole.events, w.events = extend(v.whole.events, e), extend(w.events, e)
	v.compareWithMirror(e)
	if e.Cut = false; !v.link(e) {
		v.replay.abandon(e)
		return
	}
	event := v.decide(e)
	eachSealed(reflect.ValueOf(event), func(sealed domain.Sealed) { w.need(sealed.Key, e.Position) })
	switch event := event.(type) {
	case trail.CheckpointTaken:
		v.Checkpoints++
		w.checkpoints = append(w.checkpoints, checkpoint{eventstore.Entry{Position: e.Position, Subject: e.Subject}, event.Digest})
		w.need(event.Pseudonyms, e.Position)
	case trail.TextCut:
		w.cuts = append(w.cuts, event)
	case trail.KeysGivenUp:
		for _, key := range event.Keys {
			w.accounted[key] = true
		}
	}
}

// eachSealed finds sealed text by its type, so that no event has to declare it.
func eachSealed(value reflect.Value, visit func(domain.Sealed)) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		eachSealed(value.Elem(), visit)
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[domain.Sealed]() {
			visit(domain.Sealed{Key: value.FieldByName("Key").String()})
			return
		}
		for _, field := range value.Fields() {
			eachSealed(field, visit)
		}
	case reflect.Slice, reflect.Map:
		if value.Type().Elem().Kind() != reflect.Uint8 {
			for _, item := range value.Seq2() {
				eachSealed(item, visit)
			}
		}
	}
}

func (v *verifier) pack(e eventstore.Entry) {
	w := v.workspace(e.Workspace())
	v.whole.packs, w.packs = extend(v.whole.packs, e), extend(w.packs, e)
	linked := v.link(e)
	for pack := e.Data; linked && len(pack) > 0; {
		record, size, err := run.Next(pack)
		if err != nil {
			v.find("unreadable", e, "%v", err)
			break
		}
		if pack = pack[size:]; record.Size > 0 {
			w.need(record.Key, e.Position)
		}
	}
	v.closeCuts(e.Workspace(), w, e.Position)
	if len(w.cuts) > 0 {
		stripped, _ := run.Strip(e.Data) // one that cannot be read is reported already
		w.remains = w.remains.With(stripped)
	} else if e.Cut {
		v.find("changed", e, "its text is gone, and no cut is recorded for it")
	}
}

// closeCuts checks the cuts that end before a position.
func (v *verifier) closeCuts(name string, w *workspace, position uint64) {
	for ; len(w.cuts) > 0 && w.cuts[0].Through < position; w.cuts, w.remains = w.cuts[1:], "" {
		if w.cuts[0].Remains != w.remains {
			v.find("changed", nowhere, "the runs of %s up to position %d are not what retention left of them", name, w.cuts[0].Through)
		}
	}
}

func (v *verifier) concludeWorkspace(name string, w *workspace) {
	v.closeCuts(name, w, ^uint64(0))
	// Each checkpoint covers those before it, so the first that fails says most.
	if i := slices.IndexFunc(w.checkpoints, func(c checkpoint) bool { return !w.reach(c.digest) }); i >= 0 {
		v.find("checkpoint", w.checkpoints[i].at, "the history of %s before this checkpoint is not what it was when the checkpoint was taken", name)
	}
	for _, key := range slices.Sorted(maps.Keys(w.needed)) {
		if !w.accounted[key] {
			v.find("key_lost", eventstore.Entry{Position: w.needed[key]}, "the key %s of %s is lost or damaged, and no erasure or retention gave it up", key, name)
		}
	}
}
