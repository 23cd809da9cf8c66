package handlers

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/eventstore"
)

// key returns one of the workspace's keys. If that fails, so does the operation.
func (tx *Tx) key(name string) *eventstore.Key {
	key, err := tx.service.Store.Keys.Key(tx.ctx, tx.Caller.Workspace, name)
	if err != nil {
		tx.err = cmp.Or(tx.err, err)
		return new(eventstore.Key)
	}
	return key
}

// sealer is the key to seal text under. A dry run stores no text, so it must not leave a new key behind.
func (tx *Tx) sealer(name string) *eventstore.Key {
	if tx.DryRun {
		return eventstore.DerivedKey(name, "")
	}
	return tx.key(name)
}

// pseudonyms is the key under which the workspace's ids and fingerprints are hashed.
func (tx *Tx) pseudonyms() *eventstore.Key { return tx.key(pseudonymKey) }

const pseudonymKey = "pseudonyms"

func (tx *Tx) unseal(sealed domain.Sealed) ([]byte, error) {
	text, err := tx.service.Store.Keys.Open(tx.ctx, tx.Caller.Workspace, sealed)
	if err == nil && tx.opened != nil {
		tx.opened[sealed.Key] = true
	}
	return text, err
}

// jobKey names the key of the text that one job derives.
func jobKey(id string) string { return "job/" + id }

// keyOf is the key that some text is sealed under. What is sealed beside that text is erased with it.
func (tx *Tx) keyOf(sealed domain.Sealed) (*eventstore.Key, error) {
	return tx.service.Store.Keys.KeyOf(tx.ctx, tx.Caller.Workspace, sealed)
}

// SealValue seals a value's JSON.
func SealValue(key dataset.Sealer, value any) *domain.Sealed {
	text, _ := json.Marshal(value) // Pawl's own types, and JSON that has been read
	return new(key.Seal(text))
}

func (tx *Tx) unsealValue(sealed domain.Sealed, into any) error {
	text, err := tx.unseal(sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// openJob reads a job's material, and returns its key. An erasure that came between reading
// the sources and storing the job could not know of it, so the job's key is destroyed here.
func (tx *Tx) openJob(material domain.Sealed, sources []string, into any) (*eventstore.Key, error) {
	for _, source := range sources {
		_, err := tx.keyOf(domain.Sealed{Key: source})
		if errors.Is(err, domain.ErrErased) {
			_, err = tx.destroyKeys([]string{eventstore.KeyName(material)})
		}
		if err != nil {
			return nil, err
		}
	}
	if err := tx.unsealValue(material, into); err != nil {
		return nil, err
	}
	return tx.keyOf(material)
}

// troubleWith turns a lasting refusal into the reason why a job cannot go on.
func troubleWith(err error) (string, error) {
	switch {
	case errors.Is(err, domain.ErrErased):
		return "a person whose runs it read was erased meanwhile, so all of its work was thrown away", nil
	case lasting(err):
		return err.Error(), nil
	}
	return "", err
}

func distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
