package document

import (
	"crypto/sha256"

	"github.com/go-json-experiment/json/jsontext"
)

// Interner parses equal objects, at any depth, into one. A set's instances are mostly alike, and mostly as they were at
// the last look, so a rollout holds a fraction of what it has read. What it returns must be cloned before it is changed.
// The zero value is ready, and a nil one shares nothing.
type Interner struct {
	recent, older map[[sha256.Size]byte]map[string]any
	names         map[string]string
}

// Age forgets the objects that have not been met since the call before.
func (in *Interner) Age() { in.recent, in.older, in.names = nil, in.recent, nil }

func (in *Interner) intern(decoder *jsontext.Decoder) (map[string]any, error) {
	text, err := decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(text)
	object, found := in.recent[key]
	if !found {
		object, found = in.older[key]
	}
	if !found {
		inner := newDecoder(text)
		defer decoders.Put(inner)
		_, _ = inner.ReadToken() // the opening brace, of a text that is valid
		object, err = in.readObject(inner)
	}
	if in.recent == nil {
		in.recent = map[[sha256.Size]byte]map[string]any{}
	}
	in.recent[key] = object
	return object, err
}

func (in *Interner) name(text string) string {
	if in == nil {
		return text
	}
	if in.names == nil {
		in.names = map[string]string{}
	}
	if _, found := in.names[text]; !found {
		in.names[text] = text
	}
	return in.names[text]
}
