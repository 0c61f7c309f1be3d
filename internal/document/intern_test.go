package document

import (
	"reflect"
	"testing"
)

func TestAnInternerSharesWhatIsEqualUntilItHasAged(t *testing.T) {
	const one, two = `{"id":1,"image":{"version":"1"}}`, `{"id":2,"disks":[{"image":{"version":"1"}}]}`
	var in Interner
	parse := func(text string) Object {
		got, err := in.Parse([]byte(text))
		if want, _ := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gives %v and %v", text, got, err)
		}
		return got
	}
	isSame := func(a, b Object) bool { return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer() }
	first := parse(one)
	if !isSame(first.Object("image"), parse(two).Objects("disks")[0].Object("image")) {
		t.Error("equal objects in two documents are not shared")
	}
	if in.Age(); !isSame(first, parse(one)) {
		t.Error("a document of the last round is not shared")
	}
	in.Age()
	if in.Age(); isSame(first, parse(one)) {
		t.Error("a document is kept for ever")
	}
	for _, wrong := range []string{`{"a":{"b":}}`, `{"a":1} x`, `[{}]`, ``} {
		if _, err := in.Parse([]byte(wrong)); err == nil {
			t.Errorf("%q is taken", wrong)
		}
	}
}
