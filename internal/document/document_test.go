package document

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	doc, err := Parse([]byte("\uFEFF{\r\n\"big\": 9007199254740993}\r\n"))
	if err != nil || doc.Text("big") != "9007199254740993" {
		t.Errorf("got %v, %v", doc, err)
	}
	for _, text := range []string{"", "null", `["hunter2"]`, `{"a": hunter2}`, `{}}`, `{} {}`} {
		if _, err := Parse([]byte(text)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestEdits(t *testing.T) {
	doc := Object{}
	doc.Set("a.b", []Object{{"c": "d"}})
	doc.Set("a.cleared", nil)
	doc.Set("a.gone", "x")
	doc.Copy(Object{}, "a.gone")
	doc.Delete("no.such.field")
	copied := doc.Clone()
	copied.Objects("a.b")[0].Set("c", "changed")

	if text, _ := json.Marshal(doc); string(text) != `{"a":{"b":[{"c":"d"}],"cleared":null}}` {
		t.Errorf("got %s", text)
	}
	if doc.Has("a.cleared") || !copied.Objects("a.b")[0].Is("c", "CHANGED") {
		t.Errorf("got %v and %v", doc, copied)
	}
}

func TestUnknownStaysUnknown(t *testing.T) {
	doc := Object{}
	doc.Set("a.b", Unknown{})
	doc.Set("a.b.c", "lost")
	doc.Set("list", []Object{{"x": Unknown{}}})
	if doc.Known("a.b.c") || !doc.Known("a") || doc.WhollyKnown("a") || doc.WhollyKnown("list") || !doc.WhollyKnown("other") {
		t.Errorf("got %v", doc)
	}
}
