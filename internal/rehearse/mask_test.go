package rehearse

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/explain/plan"
)

func TestStandInsAreEqualWhereTheirOriginalsAre(t *testing.T) {
	m := newMask(nil)
	for _, argument := range freeForm {
		first, second := `{"key": "SECRET-1"}`, `{"key": "SECRET-2"}`
		once, again, other := m.text(argument, first), m.text(argument, first), m.text(argument, second)
		if once != again || once == other || strings.Contains(once, "SECRET") || once == newMask(nil).text(argument, first) {
			t.Errorf("%s: %q, %q and %q", argument, once, again, other)
		}
	}
	if m.text("settings", `{"a":1,"b":"x"}`) != m.text("settings", `{ "b": "x", "a": 1 }`) {
		t.Error("the spelling of JSON matters")
	}
}

func TestARolloutKeepsNoBlockButItsStages(t *testing.T) {
	block := []any{map[string]any{"command": []any{"drain"}}}
	masked := newMask(nil).attributes(map[string]any{"rollout": []any{map[string]any{
		"stop_at": "2", "stage": []any{map[string]any{"bake": "5m"}}, "before_instance": block, "kind_of_the_future": block,
	}}}, nil)
	if got, want := fmt.Sprint(masked), "map[rollout:[map[before_instance:[] kind_of_the_future:[] stage:[map[bake:5m]] stop_at:2]]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSensitiveValuesAreHidden(t *testing.T) {
	planned, err := plan.Decode(strings.NewReader(`{"format_version": "1.2", "resource_changes": [{"address": "a.b", "change": {"actions": ["create"],
		"after": {"name": "code&name", "location": "west", "tags": {"owner": "alice"}}, "after_sensitive": {"name": true, "tags": {"owner": true}}}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	m := newMask(nil)
	m.learn(planned.Instances[0])
	if got := m.hideInMessage("code&name of alice in west"); got != "(sensitive) of (sensitive) in west" {
		t.Errorf("a message is %q", got)
	}
	if got := m.hideInReport("<b>code&amp;name</b>"); got != "<b>(sensitive)</b>" {
		t.Errorf("a page is %q", got)
	}
}

func TestPrivateStateKeepsNoDigestOfSecrets(t *testing.T) {
	private, _ := json.Marshal(map[string][]byte{
		"azscale": []byte(`{"format": 1, "memory": {"key": "SECRET-1", "proved": "SECRET-2", "attempted": "SECRET-3", "finished": "k3xq7m2hd4ps"}}`),
	})
	set := &part{Instance: &plan.Instance{Type: "azscale_linux_virtual_machine_scale_set"}, prior: &stateInstance{Private: private}}
	var masked map[string][]byte
	if err := json.Unmarshal((&script{mask: newMask(nil)}).maskPrivate(set, nil), &masked); err != nil {
		t.Fatal(err)
	}
	if got := string(masked["azscale"]); strings.Contains(got, "SECRET") || !strings.Contains(got, "k3xq7m2hd4ps") {
		t.Errorf("the copy's private state is %s", got)
	}
}
