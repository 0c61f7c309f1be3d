package fields

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// absent stands for an object that is not there. Each of its attributes reads as null.
var absent = cty.NullVal(cty.DynamicPseudoType)

// Text returns an object's string attribute, or "" if it is null or unknown.
func Text(object cty.Value, name string) string {
	if !present(object) {
		return ""
	}
	return asText(object.GetAttr(name))
}

// Texts reads a list of strings. It leaves out nulls, which are what unset variables leave behind.
func Texts(object cty.Value, name string) (texts []string) {
	for _, element := range elements(attribute(object, name, cty.List(cty.String))) {
		if !element.IsNull() {
			texts = append(texts, asText(element))
		}
	}
	return texts
}

// With returns an object with one attribute changed.
func With(object cty.Value, name string, value cty.Value) cty.Value {
	if object.Type().HasAttribute(name) && object.GetAttr(name).RawEquals(value) {
		return object
	}
	attributes := object.AsValueMap()
	attributes[name] = value
	return cty.ObjectVal(attributes)
}

func present(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

func attribute(object cty.Value, name string, of cty.Type) cty.Value {
	switch {
	case !object.IsKnown():
		return cty.UnknownVal(of)
	case object.IsNull():
		return cty.NullVal(of)
	default:
		return object.GetAttr(name)
	}
}

// in returns the row's value in an object.
func (f Field) in(object cty.Value) cty.Value {
	if present(object) {
		return object.GetAttr(f.Name)
	}
	return attribute(object, f.Name, f.Type())
}

// given is like in, but also looks under the row's other names, as a configuration may use them.
func (f Field) given(object cty.Value) cty.Value {
	value := f.in(object)
	if f.Alias != "" && value.IsNull() {
		return f.translate(attribute(object, f.Alias, f.Type()))
	}
	if f.WriteOnly && isEmpty(value) {
		return attribute(object, f.WriteOnlyName(), f.Type())
	}
	return value
}

// translate turns a value into what it is under the row's other spelling.
func (f Field) translate(value cty.Value) cty.Value {
	if f.AliasInverted && present(value) {
		return value.Not()
	}
	return value
}

func (f Field) version(object cty.Value) cty.Value {
	return attribute(object, f.VersionName(), cty.Number)
}

// isEmpty reports whether a value says nothing. azurerm does not tell these from null, so neither do we.
func isEmpty(value cty.Value) bool {
	switch {
	case !present(value):
		return value.IsNull()
	case value.Type() == cty.String:
		return value.AsString() == ""
	case !value.Type().IsCollectionType():
		return false
	default:
		// Members that are null say nothing either: they are what unset variables leave behind.
		for _, member := range value.Elements() {
			if !member.IsNull() {
				return false
			}
		}
		return true
	}
}

// fallback is the value of an argument that is left out.
func (f Field) fallback() cty.Value {
	switch {
	case f.Default != cty.NilVal:
		return f.Default
	case f.Kind == Bool && f.Mode != Sticky && f.Mode != ReadOnly && !f.Local:
		return cty.False
	default:
		return cty.NullVal(f.Type())
	}
}

// isUnset reports whether a value of the argument says nothing.
func (f Field) isUnset(value cty.Value) bool {
	return isEmpty(value) || (f.ZeroIsUnset && value.RawEquals(cty.Zero))
}

// meant is the value, or what Azure takes in place of one that says nothing.
func (f Field) meant(value cty.Value) cty.Value {
	switch {
	case !f.isUnset(value):
		return value
	case f.Implied != cty.NilVal:
		return f.Implied
	default:
		return f.fallback()
	}
}

// same reports whether two values of an argument mean the same to Azure. An unknown one never does.
func (f Field) same(a, b cty.Value) bool {
	a, b = f.meant(a), f.meant(b)
	switch {
	case !a.IsWhollyKnown() || !b.IsWhollyKnown():
		return false
	case a.IsNull() || b.IsNull():
		return a.IsNull() == b.IsNull()
	case f.Kind == String || f.Kind == Int:
		return f.Format.equal(asText(a), asText(b))
	case f.Kind == StringList && !f.AnyOrder:
		return slices.EqualFunc(asTexts(a), asTexts(b), f.Format.equal)
	case f.Kind == StringList || f.Kind == StringSet:
		return len(f.Format.without(asTexts(a), asTexts(b)))+len(f.Format.without(asTexts(b), asTexts(a))) == 0
	case f.Kind == StringMap:
		return f.Format.sameEntries(asTextMap(a), asTextMap(b))
	case f.Kind == Float:
		x, _ := a.AsBigFloat().Float64()
		y, _ := b.AsBigFloat().Float64()
		return x == y
	default:
		return a.Equals(b).True()
	}
}

// asText gives a string, number or boolean as a configuration would write it, and "" for null or unknown.
func asText(value cty.Value) string {
	switch {
	case !present(value):
		return ""
	case value.Type() == cty.Number:
		// Finding a big.Float's shortest form is slow, and nearly every number is whole.
		if whole, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact {
			return strconv.FormatInt(whole, 10)
		}
		return value.AsBigFloat().Text('f', -1)
	case value.Type() == cty.Bool && value.True():
		return "true"
	case value.Type() == cty.Bool:
		return "false"
	default:
		return value.AsString()
	}
}

func asTexts(collection cty.Value) []string {
	var texts []string
	for _, element := range elements(collection) {
		if present(element) {
			texts = append(texts, element.AsString())
		}
	}
	return texts
}

// asTextMap leaves out the entries that are null, which modules use to mean "no such tag".
func asTextMap(value cty.Value) map[string]string {
	texts := map[string]string{}
	if present(value) {
		for key, element := range value.AsValueMap() {
			if !element.IsNull() {
				texts[key] = asText(element)
			}
		}
	}
	return texts
}

func textMap(texts map[string]string) cty.Value {
	if len(texts) == 0 {
		return cty.MapValEmpty(cty.String)
	}
	values := make(map[string]cty.Value, len(texts))
	for key, text := range texts {
		values[key] = cty.StringVal(text)
	}
	return cty.MapVal(values)
}

// elements returns the members of a list or set, and none for null or unknown.
func elements(collection cty.Value) []cty.Value {
	if !present(collection) {
		return nil
	}
	return collection.AsValueSlice()
}

// only returns a Single block's object, or absent.
func only(block cty.Value) cty.Value {
	if !block.IsKnown() {
		return cty.DynamicVal
	}
	if blocks := elements(block); len(blocks) > 0 {
		return blocks[0]
	}
	return absent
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

// collect makes the row's list or set.
func (f Field) collect(members []cty.Value) cty.Value { return Collection(f.Type(), members) }

func (f Field) collectTexts(texts []string) cty.Value {
	members := make([]cty.Value, len(texts))
	for i, text := range texts {
		members[i] = cty.StringVal(text)
	}
	return f.collect(members)
}

// twin finds the block that stands for the same thing as block. It returns -1 and absent if there is none.
func (f Field) twin(block cty.Value, among []cty.Value) (int, cty.Value) {
	key := f.keyRow()
	i := slices.IndexFunc(among, func(other cty.Value) bool {
		if f.Key == "" && f.Kind != Single {
			return len(f.diffInside("", other, block, None)) == 0
		}
		return f.Key == "" || key.same(key.in(block), key.in(other))
	})
	if i < 0 {
		return -1, absent
	}
	return i, among[i]
}

// findKey finds the key of a map that the format takes for the given one.
func findKey[M ~map[string]V, V any](format Format, entries M, key string) (string, bool) {
	if _, found := entries[key]; found {
		return key, true
	}
	for other := range entries {
		if format.equal(other, key) {
			return other, true
		}
	}
	return "", false
}

// keyFold finds a key in any letter case, as Azure does for tag names and resource IDs.
func keyFold[M ~map[string]V, V any](entries M, key string) (string, bool) {
	return findKey(anyCase, entries, key)
}
