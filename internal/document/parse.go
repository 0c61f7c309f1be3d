package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Parse decodes a JSON object, keeping its numbers as they are written.
func Parse(data []byte) (Object, error) { return (*Interner)(nil).Parse(data) }

// Parse is the package's [Parse], with the objects that it has met before.
func (in *Interner) Parse(data []byte) (Object, error) {
	decoder := newDecoder(bytes.TrimPrefix(data, []byte("\uFEFF")))
	defer decoders.Put(decoder)
	value, err := in.readValue(decoder)
	if object, ok := value.(map[string]any); ok && err == nil {
		if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
			return object, nil
		}
	}
	// The decoder's message can quote the text, which may be a secret.
	return nil, fmt.Errorf("not a JSON object (stopped near byte %d)", decoder.InputOffset())
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func newDecoder(text []byte) *jsontext.Decoder {
	decoder := decoders.Get().(*jsontext.Decoder)
	decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return decoder
}

// readValue gives what encoding/json would, in one pass over the text where that makes three.
func (in *Interner) readValue(decoder *jsontext.Decoder) (any, error) {
	if in != nil && decoder.PeekKind() == '{' {
		return in.intern(decoder)
	}
	token, err := decoder.ReadToken()
	switch token.Kind() {
	case '{':
		return in.readObject(decoder)
	case '[':
		return in.readArray(decoder)
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, err
	}
}

func (in *Interner) readObject(decoder *jsontext.Decoder) (map[string]any, error) {
	object := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		// The next read voids the token.
		name := in.name(token.String())
		if object[name], err = in.readValue(decoder); err != nil {
			return nil, err
		}
	}
}

func (in *Interner) readArray(decoder *jsontext.Decoder) ([]any, error) {
	array := []any{}
	for decoder.PeekKind() != ']' {
		item, err := in.readValue(decoder)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := decoder.ReadToken()
	return array, err
}
