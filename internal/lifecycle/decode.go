package lifecycle

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Decode reads another provider's state as a value of the given type. Attributes that the type lacks
// are dropped, and those that the state lacks are null, or empty if they are lists of blocks.
func Decode(source json.RawMessage, as cty.Type) (cty.Value, error) {
	switch {
	case as.IsObjectType():
		return decodeObject(source, as)
	case as.IsCollectionType() && as.ElementType().IsObjectType():
		return decodeBlocks(source, as)
	case source == nil:
		return cty.NullVal(as), nil
	}
	value, err := ctyjson.Unmarshal(source, as)
	if err != nil {
		// The library's message can quote the value, which may be a secret.
		return value, fmt.Errorf("is not a %s", as.FriendlyName())
	}
	return value, nil
}

func decodeObject(source json.RawMessage, as cty.Type) (cty.Value, error) {
	var attributes map[string]json.RawMessage
	if source != nil && json.Unmarshal(source, &attributes) != nil {
		return cty.NilVal, errors.New("is not an object")
	}
	if attributes == nil {
		return cty.NullVal(as), nil
	}
	values := map[string]cty.Value{}
	for name, attributeType := range as.AttributeTypes() {
		value, err := Decode(attributes[name], attributeType)
		if err != nil {
			return cty.NilVal, fmt.Errorf("%s %w", name, err)
		}
		values[name] = value
	}
	return cty.ObjectVal(values), nil
}

func decodeBlocks(source json.RawMessage, as cty.Type) (cty.Value, error) {
	var sources []json.RawMessage
	if source != nil && json.Unmarshal(source, &sources) != nil {
		return cty.NilVal, errors.New("is not a list of blocks")
	}
	var blocks []cty.Value
	for _, blockSource := range sources {
		block, err := decodeObject(blockSource, as.ElementType())
		if err != nil {
			return cty.NilVal, err
		}
		// azurerm stores a block in which nothing is set as null.
		if !block.IsNull() {
			blocks = append(blocks, block)
		}
	}
	return Collection(as, blocks), nil
}

// Collection makes a list or a set, which may be empty.
func Collection(of cty.Type, members []cty.Value) cty.Value {
	switch {
	case len(members) == 0 && of.IsSetType():
		return cty.SetValEmpty(of.ElementType())
	case len(members) == 0:
		return cty.ListValEmpty(of.ElementType())
	case of.IsSetType():
		return cty.SetVal(members)
	default:
		return cty.ListVal(members)
	}
}
