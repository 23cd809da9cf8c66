package eventstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/singleflight"

	"pawl/domain"
)

const (
	keyStream     = "PAWL_KEYS"
	forgetSubject = "pawl-live.forget"
	maxCachedKeys = 200_000
)

// Keyring keeps the keys that text is sealed under. Each is one message in a
// plain stream, because that is the only thing that NATS can wipe from disk.
type Keyring struct {
	js       jetstream.JetStream
	stream   jetstream.Stream
	embedded *embedded // nil with an external broker
	cache    atomic.Pointer[keyCache]
}

// keyCache is replaced whole when a key is destroyed, so a fetch that was under
// way at the time cannot put the key back.
type keyCache struct {
	keys     sync.Map // by keyName
	count    atomic.Int64
	creating singleflight.Group
}

type keyName struct{ workspace, name string }

func (n keyName) subject() string { return "pawl-keys." + n.workspace + "." + token(n.name) }

func openKeyring(ctx context.Context, js jetstream.JetStream) (*Keyring, error) {
	stream, err := openStream(ctx, js, jetstream.StreamConfig{Name: keyStream, Subjects: []string{"pawl-keys.>"}, DenyPurge: true})
	if err != nil {
		return nil, err
	}
	k := &Keyring{js: js, stream: stream}
	k.forget()
	js.Conn().SetReconnectHandler(func(*nats.Conn) { k.forget() }) // a notice may have been missed
	_, err = js.Conn().Subscribe(forgetSubject, func(*nats.Msg) { k.forget() })
	return k, err
}

func (k *Keyring) forget() { k.cache.Store(new(keyCache)) }

// Key returns the key of this name. A new one is on disk before anything is sealed under it.
func (k *Keyring) Key(ctx context.Context, workspace, name string) (*Key, error) {
	id, cache := keyName{workspace, name}, k.cache.Load()
	if key, ok := cache.keys.Load(id); ok {
		return key.(*Key), nil
	}
	key, err, _ := cache.creating.Do(id.subject(), func() (any, error) { return k.create(context.WithoutCancel(ctx), cache, id) })
	return key.(*Key), err
}

func (k *Keyring) create(ctx context.Context, cache *keyCache, id keyName) (*Key, error) {
	if full := k.embedded.room(0); full != nil {
		if key, err := k.fetch(ctx, cache, id); err == nil {
			return key, nil
		}
		return nil, full
	}
	var secret [32]byte
	rand.Read(secret[:])
	switch _, err := k.js.Publish(ctx, id.subject(), secret[:], jetstream.WithExpectLastSequencePerSubject(0)); {
	case isConflict(err):
		return k.fetch(ctx, cache, id)
	case err != nil:
		return nil, unavailable(err)
	}
	return k.remember(cache, id, secret), nil
}

func (k *Keyring) fetch(ctx context.Context, cache *keyCache, id keyName) (*Key, error) {
	if key, ok := cache.keys.Load(id); ok {
		return key.(*Key), nil
	}
	message, err := k.stream.GetLastMsgForSubject(ctx, id.subject())
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return nil, domain.ErrErased
	case err != nil:
		return nil, unavailable(err)
	case len(message.Data) != 32:
		return nil, fmt.Errorf("%w: the key at position %d is malformed", ErrDamaged, message.Sequence)
	}
	return k.remember(cache, id, [32]byte(message.Data)), nil
}

func (k *Keyring) remember(cache *keyCache, id keyName, secret [32]byte) *Key {
	key := newKey(id.name, secret)
	cache.keys.Store(id, key)
	if cache.count.Add(1) > maxCachedKeys {
		k.forget()
	}
	return key
}

// KeyName is the name of the key that text is sealed under.
func KeyName(sealed domain.Sealed) string {
	return sealed.Key[:max(0, strings.LastIndexByte(sealed.Key, '#'))]
}

// KeyOf returns the very key that text is sealed under, or domain.ErrErased. Unlike Key, it never makes one.
func (k *Keyring) KeyOf(ctx context.Context, workspace string, sealed domain.Sealed) (*Key, error) {
	key, err := k.fetch(ctx, k.cache.Load(), keyName{workspace, KeyName(sealed)})
	if err == nil && key.ref != sealed.Key {
		return nil, domain.ErrErased
	}
	return key, err
}

// Open decrypts sealed text, or returns domain.ErrErased.
func (k *Keyring) Open(ctx context.Context, workspace string, sealed domain.Sealed) ([]byte, error) {
	if len(sealed.Data) == 0 { // retention has removed it
		return nil, domain.ErrErased
	}
	key, err := k.KeyOf(ctx, workspace, sealed)
	if err != nil {
		return nil, err
	}
	return key.Open(sealed.Data)
}

// Destroy wipes a key from the disk and from every process's memory, and reports whether there was one.
func (k *Keyring) Destroy(ctx context.Context, workspace, name string) (bool, error) {
	return k.destroy(ctx, keyName{workspace, name}, "")
}

// destroy spares a key that has another fingerprint than ref, if that is given.
func (k *Keyring) destroy(ctx context.Context, id keyName, ref string) (bool, error) {
	message, err := k.stream.GetLastMsgForSubject(ctx, id.subject())
	if err == nil && (ref == "" || ref == refOf(id.name, message.Data)) {
		if err = k.stream.SecureDeleteMsg(ctx, message.Sequence); err != nil {
			// Another process may have been first.
			if _, gone := k.stream.GetMsg(ctx, message.Sequence); errors.Is(gone, jetstream.ErrMsgNotFound) {
				err = nil
			}
		}
	} else if errors.Is(err, jetstream.ErrMsgNotFound) {
		err = nil // the notice is still sent, in case an earlier attempt failed just before it
	}
	k.forget()
	if err = errors.Join(err, k.js.Conn().Publish(forgetSubject, nil)); err != nil {
		return false, unavailable(err)
	}
	return message != nil, nil
}
