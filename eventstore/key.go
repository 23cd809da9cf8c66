package eventstore

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"pawl/domain"
)

// Key seals text and makes pseudonyms.
type Key struct {
	// ref is the name and a fingerprint. A name is used again after an erasure,
	// and the old text must then read as erased, not as damaged.
	ref    string
	secret [32]byte
}

func newKey(name string, secret [32]byte) *Key {
	return &Key{ref: refOf(name, secret[:]), secret: secret}
}

func refOf(name string, secret []byte) string {
	fingerprint := sha256.Sum256(secret)
	return name + "#" + hex.EncodeToString(fingerprint[:4])
}

// DerivedKey is a key that is stored nowhere: only the holder of the secret can make it again.
func DerivedKey(name, secret string) *Key {
	return newKey(name, [32]byte(mac([]byte(secret), name, "")))
}

func (k *Key) aead() cipher.AEAD {
	// Neither can fail with a 32-byte AES key.
	block, _ := aes.NewCipher(k.secret[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Seal encrypts text.
func (k *Key) Seal(text []byte) domain.Sealed {
	return domain.Sealed{Key: k.ref, Data: k.aead().Seal(nil, nil, text, nil)}
}

// Open decrypts what Seal returned.
func (k *Key) Open(data []byte) ([]byte, error) {
	text, err := k.aead().Open(nil, nil, data, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: sealed text does not open: %w", ErrDamaged, err)
	}
	return text, nil
}

// Digest is a keyed hash of text. Different kinds of thing never share one.
func (k *Key) Digest(kind, text string) string {
	return hex.EncodeToString(mac(k.secret[:], kind, text)[:16])
}

func mac(secret []byte, kind, text string) []byte {
	sum := hmac.New(sha256.New, secret)
	sum.Write([]byte(kind + "\x00" + text))
	return sum.Sum(nil)
}
