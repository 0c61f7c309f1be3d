package render

import (
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/explain/finding"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"3 nodes (of 4) don't restart.":  "3 nodes (of 4) don't restart.",
		`pool["<img src=x>"]`:            "`pool[\"<img` `src=x>\"]`",
		"@team #12 :tada: www.a.test":    "`@team` `#12` `:tada`: `www.a.test`",
		"[a](http://a.test) **b** &amp;": "`[a](http://a.test)` `**b**` `&amp`;",
		"a`b ``":                         "`` a`b `` ``` `` ```",
		"one\n# two":                     "`one\\u000a#` two",
		"1. first":                       "`1`. first",
		"- item":                         "`-` item",
		"ends in a backslash\\":          "ends in a `backslash\\`",
	} {
		if got := escape(text); got != want {
			t.Errorf("%q became %s, want %s", text, got, want)
		}
	}
}

func TestTextWrapsAndCannotDriveTheTerminal(t *testing.T) {
	var out strings.Builder
	if err := Text(&out, finding.Report{Headlines: []string{"a\x1b[2J\u202e"}, Notes: []string{strings.Repeat("word ", 9) + "end"}}, 42); err != nil {
		t.Fatal(err)
	}
	want := `a\u001b[2J\u202e` + "\n\nNotes\n\n  word word word word word word word word\n  word end\n"
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}
