package eventstore

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"pawl/domain"
)

// StoredKey is a key as it stands on disk.
type StoredKey struct {
	Workspace, Name string
	Secret          []byte
}

// Ref is how sealed text names the key. A damaged key has another.
func (k StoredKey) Ref() string { return refOf(k.Name, k.Secret) }

// Refs returns the names and fingerprints of those of some keys that are on disk.
func (k *Keyring) Refs(ctx context.Context, workspace string, names ...string) (refs []string, err error) {
	for _, name := range names {
		switch message, err := k.stream.GetLastMsgForSubject(ctx, keyName{workspace, name}.subject()); {
		case err == nil:
			refs = append(refs, refOf(name, message.Data))
		case !errors.Is(err, jetstream.ErrMsgNotFound):
			return nil, unavailable(err)
		}
	}
	return refs, nil
}

// Wipe is Destroy for one key by its fingerprint. It spares a newer key of the same name.
func (k *Keyring) Wipe(ctx context.Context, workspace, ref string) error {
	_, err := k.destroy(ctx, keyName{workspace, KeyName(domain.Sealed{Key: ref})}, ref)
	return err
}

// list returns the keys of one workspace, or of all.
func (k *Keyring) list(ctx context.Context, workspace string) (keys []StoredKey, err error) {
	from := jetstream.WithGetMsgSubject("pawl-keys." + cmp.Or(workspace, "*") + ".*")
	for next := uint64(1); ; {
		message, err := k.stream.GetMsg(ctx, next, from)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return keys, nil
		} else if err != nil {
			return nil, unavailable(err)
		}
		tokens := strings.Split(message.Subject, ".")
		name, _ := url.PathUnescape(tokens[2]) // a mangled name matches no text, and so shows as a lost key
		keys, next = append(keys, StoredKey{Workspace: tokens[1], Name: name, Secret: message.Data}), message.Sequence+1
	}
}

// destroyed counts the keys that there were and are no more.
func (k *Keyring) destroyed(ctx context.Context) (uint64, error) {
	stream, err := k.js.Stream(ctx, keyStream)
	if err != nil {
		return 0, unavailable(err)
	}
	state := stream.CachedInfo().State
	return state.LastSeq - state.Msgs, nil
}
