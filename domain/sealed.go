package domain

// Sealed is text encrypted under a key that can be destroyed.
type Sealed struct {
	Key  string `json:"key"`
	Data []byte `json:"data"`
}

// ErrErased is the refusal to open text whose key has been destroyed.
var ErrErased = NotFound.Errorf("erased", "this text has been erased")
