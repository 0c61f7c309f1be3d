package plan

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// State is an instance's attributes at one end of a change. Each is decoded only when it is read,
// since most of a large plan is never looked at.
type State struct {
	source, unknownSource jsontext.Value

	opened     bool
	attributes []attribute
	unknown    map[string]any
}

// attribute is two slices of a state's source.
type attribute struct{ name, value []byte }

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func (s *State) open() {
	if s.opened {
		return
	}
	s.opened, s.unknown = true, decode[map[string]any](s.unknownSource)
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(s.source), unchecked)
	next := func() []byte {
		value, _ := decoder.ReadValue()
		end := int(decoder.InputOffset())
		return s.source[end-len(value) : end]
	}
	if token, _ := decoder.ReadToken(); token.Kind() == '{' {
		for decoder.PeekKind() == '"' {
			// A name is an identifier, which needs no escape.
			name := next()
			s.attributes = append(s.attributes, attribute{name[1 : len(name)-1], next()})
		}
	}
}

// decode reads JSON whose syntax has been checked. What has another shape reads as nothing.
func decode[T any](source []byte) (value T) {
	if len(source) > 0 {
		_ = json.Unmarshal(source, &value, unchecked)
	}
	return value
}

func (s *State) attribute(name string) []byte {
	s.open()
	for _, attribute := range s.attributes {
		if string(attribute.name) == name {
			return attribute.value
		}
	}
	return nil
}

// At returns the value at a path, or the whole state for none.
func (s *State) At(path ...string) Value {
	if len(path) == 0 {
		return Value{decode[any](s.source), decode[any](s.unknownSource)}
	}
	data := decode[any](s.attribute(path[0]))
	return Value{data, s.unknown[path[0]]}.At(path[1:]...)
}

// Only returns the state with none but the named attributes.
func (s *State) Only(names ...string) Value {
	s.open()
	data := make(map[string]any, len(names))
	for _, name := range names {
		data[name] = decode[any](s.attribute(name))
	}
	return Value{data, s.unknown}
}

// differing lists, in order, the attributes that are not spelled alike in two states or that await the apply.
func differing(before, after *State) []string {
	before.open()
	after.open()
	var names []string
	for _, pair := range [][2]*State{{before, after}, {after, before}} {
		other := pair[1]
		for i, attribute := range pair[0].attributes {
			// The two nearly always list the same attributes in the same order.
			if i < len(other.attributes) && bytes.Equal(other.attributes[i].name, attribute.name) && bytes.Equal(other.attributes[i].value, attribute.value) {
				continue
			}
			if name := string(attribute.name); !bytes.Equal(other.attribute(name), attribute.value) {
				names = append(names, name)
			}
		}
	}
	for name, mask := range after.unknown {
		if masksAny(mask) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
