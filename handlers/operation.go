package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/request"
	"pawl/eventstore"
)

// Spec is what adapters need to know of an operation.
type Spec struct {
	Name    string
	Summary string
	Route   string              // such as "GET /v1/playbooks"; empty if only Pawl itself may call it
	Needs   access.Permission   // on the resource that the input addresses, if it addresses one
	Also    []access.Permission // further ones, likewise
	Status  int                 // of a success; 200 by default
	Media   string              // the content type of a result that is a Document
	MaxBody int64               // in bytes; 1 MB by default
	MaxItem int64               // the limit on a body that could be an array, and is not

	// BodyOptional lets the body be left out. Elsewhere a lost one could pass for a wish to clear everything.
	BodyOptional bool
	// Filters says that Run itself holds the caller to their grants and their key's
	// playbooks. Otherwise these only open operations that address one resource.
	Filters bool
	// Reports says that it only writes run records, and that running it again
	// under the same request id writes nothing new. It skips the decision log.
	Reports bool
	// Reads says that it changes nothing. A GET need not say so.
	Reads bool

	In, Out reflect.Type
	invoke  func(context.Context, *Service, Call, any) (any, error)
	// within runs it as part of another operation, in whose Tx its events are gathered.
	within func(*Tx, any) (any, error)
}

// Operation is one thing that can be asked of Pawl. In's tags path and query,
// and its field Body, say where HTTP finds each part of the input.
type Operation[In, Out any] struct {
	Spec
	// Run reads and decides. It may be run again after a conflict, so it writes only through the Tx.
	Run func(*Tx, *In) (Out, error)
	// Then, if set, has the last word once the events are stored.
	Then func(*Tx, *In, Out) (Out, error)
}

// Catalogue is every operation.
var Catalogue []*Spec

func define[In, Out any](spec Spec, run func(*Tx, *In) (Out, error)) *Operation[In, Out] {
	op := &Operation[In, Out]{Spec: spec, Run: run}
	op.In, op.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	op.Reads = op.Reads || strings.HasPrefix(op.Route, "GET ")
	op.Status, op.MaxBody = cmp.Or(op.Status, 200), cmp.Or(op.MaxBody, 1<<20)
	op.invoke = func(ctx context.Context, s *Service, call Call, in any) (any, error) {
		out, err := op.Do(ctx, s, call, in.(*In))
		return &out, err
	}
	op.within = func(tx *Tx, in any) (any, error) {
		if err := op.admit(tx, in.(*In)); err != nil {
			return nil, err
		}
		out, err := op.run(tx, in.(*In))
		if err == nil && op.Then != nil {
			out, err = op.Then(tx, in.(*In), out)
		}
		return &out, err
	}
	Catalogue = append(Catalogue, &op.Spec)
	return op
}

func (op *Operation[In, Out]) then(finish func(*Tx, *In, Out) (Out, error)) *Operation[In, Out] {
	op.Then = finish
	return op
}

// Permissions is all that the operation needs.
func (spec *Spec) Permissions() []access.Permission {
	return append([]access.Permission{spec.Needs}, spec.Also...)
}

// Invoke is Do for an adapter, which knows the input and output only as pointers to a Spec's In and Out.
func (spec *Spec) Invoke(ctx context.Context, s *Service, call Call, in any) (any, error) {
	return spec.invoke(ctx, s, call, in)
}

// Call is who asks for an operation, and how.
type Call struct {
	Caller         access.Caller
	IdempotencyKey string
	DryRun         bool // decide, and store nothing

	secret string
	opened map[string]bool // if set, it gathers the keys of the sealed text that the call reads
}

// AsPawl is a call that Pawl makes for itself.
func AsPawl(workspace string) Call { return Call{Caller: access.System(workspace)} }

// Do is the pipeline: authorise, deduplicate, load, decide and append, again if another writer was first.
func (op *Operation[In, Out]) Do(ctx context.Context, s *Service, call Call, in *In) (out Out, err error) {
	begin := Tx{ctx: ctx, service: s, Call: call}
	if err := op.admit(&begin, in); err != nil {
		return out, err
	}
	if err := s.Decisions.Halted(); err != nil {
		return out, err
	}
	if op.Reads {
		return op.run(begin.fresh(), in)
	}
	if begin.request, err = begin.requestID(); err != nil {
		return out, err
	}
	if out, err = op.attempt(begin.fresh(), in); errors.Is(err, eventstore.ErrConflict) {
		out, err = op.retry(&begin, in)
	}
	if err != nil || op.Then == nil {
		return out, err
	}
	tx := begin.fresh()
	out, err = op.Then(tx, in, out)
	return out, cmp.Or(tx.err, err)
}

// retry waits its turn, and makes attempts until one meets no conflict.
func (op *Operation[In, Out]) retry(begin *Tx, in *In) (Out, error) {
	begin.service.contended.Lock()
	defer begin.service.contended.Unlock()
	for {
		if out, err := op.attempt(begin.fresh(), in); !errors.Is(err, eventstore.ErrConflict) {
			return out, err
		}
	}
}

// admit authorises a call, and focuses its caller on the resource that it addresses, if any.
func (op *Operation[In, Out]) admit(tx *Tx, in *In) error {
	switch ref := any(in).(type) {
	case interface{ playbookName() string }:
		tx.about, tx.Caller = ref.playbookName(), tx.Caller.On(access.Playbook(ref.playbookName()))
	case interface{ datasetName() string }:
		tx.Caller = tx.Caller.On(access.Dataset(ref.datasetName()))
	case interface{ baseName() string }:
		tx.Caller = tx.Caller.On(access.Knowledge(ref.baseName()))
	case textRef:
		tx.Caller = tx.Caller.On(access.Resource(ref.id()))
	default:
		if tx.Caller = tx.Caller.On(""); op.Filters {
			return tx.Caller.RequireSomewhere(op.Needs)
		}
		if len(tx.Caller.Key.Playbooks) > 0 && op.Needs != access.Anyone {
			return cmp.Or[error](tx.Caller.Require(op.Permissions()...), access.ErrOutOfScope)
		}
	}
	return tx.Caller.Require(op.Permissions()...)
}

// admitToText is the part of admit that depends on state: whether the addressed skill is someone else's.
func (op *Operation[In, Out]) admitToText(tx *Tx, in *In) error {
	ref, addressed := any(in).(textRef)
	if !addressed {
		return nil
	}
	if tx.Caller = tx.onText(ref.id()); op.Reads && !tx.Caller.Has(access.Read) {
		return noResource(ref.id())
	}
	return tx.Caller.Require(append(op.Permissions(), access.Read)...)
}

func (op *Operation[In, Out]) run(tx *Tx, in *In) (out Out, err error) {
	if err = op.admitToText(tx, in); err == nil {
		out, err = op.Run(tx, in)
	}
	return out, cmp.Or(tx.err, err) // a failed load explains whatever followed from it
}

func (op *Operation[In, Out]) attempt(tx *Tx, in *In) (out Out, err error) {
	if !op.Reports {
		// Another process may have acknowledged what this command must see.
		if err := tx.sync(); err != nil {
			return out, err
		}
	}
	if tx.IdempotencyKey == "" || op.Reports {
		out, err = op.run(tx, in)
	} else {
		out, err = op.runOnce(tx, in)
	}
	if err != nil || tx.DryRun {
		return out, err
	}
	if err := tx.announce(); err != nil {
		return out, err
	}
	return out, tx.commit()
}

// runOnce returns the first result for an idempotency key, or stores this one with its events.
func (op *Operation[In, Out]) runOnce(tx *Tx, in *In) (out Out, err error) {
	input, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	key, memory := eventstore.DerivedKey("result", tx.secret), open(tx, request.Machine, tx.Caller.Workspace, tx.request)
	digest := key.Digest(op.Name, string(input))
	if first := memory.state().First; first != nil {
		if first.Input != digest {
			return out, domain.Invalid.Errorf("idempotency_key_reused", "this Idempotency-Key was used for a different request")
		}
		result, err := tx.recallResult(key, first)
		err = cmp.Or(err, json.Unmarshal(result, &out))
		return out, err
	}
	opened := map[string]bool{}
	tx.opened = opened
	if out, err = op.run(tx, in); err != nil {
		return out, err
	}
	result, err := json.Marshal(out)
	if err != nil {
		return out, err
	}
	answer := request.Answer{Operation: op.Name, Input: digest, Result: key.Seal(result).Data, Sources: sortedKeys(opened)}
	for _, source := range answer.Sources {
		if key, err = tx.keyOf(domain.Sealed{Key: source}); err != nil {
			return out, err
		}
		answer.Result = key.Seal(answer.Result).Data
	}
	return out, memory.do(answer)
}

// recallResult opens a first result. It may quote the text that its request read, and so goes when any of that does.
func (tx *Tx) recallResult(key *eventstore.Key, first *request.Answered) (result []byte, err error) {
	result = first.Result
	for _, source := range slices.Backward(first.Sources) {
		if result, err = tx.unseal(domain.Sealed{Key: source, Data: result}); errors.Is(err, domain.ErrErased) {
			return nil, domain.Conflict.Errorf("result_erased", "this request was carried out, and its result has since been erased with text that it read")
		} else if err != nil {
			return nil, err
		}
	}
	return key.Open(result)
}
