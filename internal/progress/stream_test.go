package progress

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/rollout"
)

func setID(name string) string {
	return "/subscriptions/s/resourceGroups/shop/providers/Microsoft.Compute/virtualMachineScaleSets/" + name
}

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1]
			}
		}
		return ""
	}
}

// looked is a look at a set of a thousand in one stage.
func looked(name string, done int, checks ...rollout.Answer) Event {
	stage := rollout.StageProgress{Number: 1, Count: 1, All: []rollout.StageForecast{{Through: 1000}}, Done: done, Due: 1000, Awaits: rollout.ForInstances}
	return Event{Kind: Progressed, ID: setID(name), Plan: &delivery.Plan{}, Report: rollout.Report{Stage: stage, Checks: checks}}
}

func TestOnlyChangesAreWrittenToTheLogAndTheFile(t *testing.T) {
	var log bytes.Buffer
	ctx, path := tflogtest.RootLogger(t.Context(), &log), filepath.Join(t.TempDir(), "progress")
	if err := os.WriteFile(path, []byte("{\"event\":\"ended\"}\n{\"cut sho\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	sink := NewStream(environment(FileVariable, path), nil).Sink(time.Now)
	for _, done := range []int{0, 0, 0, 5, 5} {
		sink(ctx, looked("web", done))
	}
	text, _ := os.ReadFile(path)
	entries, err := Read(bytes.NewReader(text))
	if err != nil || len(entries) != 3 || entries[0].Kind != Ended || entries[2].Done != 5 || entries[2].Name != "shop/web" {
		t.Errorf("%v, from the file:\n%s", err, text)
	}
	if strings.Count(log.String(), "\n") != 2 || !strings.Contains(log.String(), "shop/web: stage 1 of 1, 5 of 1000 done, waiting for instances") {
		t.Errorf("the log is:\n%s", &log)
	}
}

func TestAFileThatCannotBeWrittenIsReportedOnce(t *testing.T) {
	var screen strings.Builder
	stream := NewStream(environment(FileVariable, filepath.Join(t.TempDir(), "missing", "progress")), &screen)
	for done, wantsTrouble := range []bool{true, false} {
		stream.Sink(time.Now)(t.Context(), looked("web", done))
		if err := stream.Trouble(); (err != nil) != wantsTrouble {
			t.Errorf("after event %d the trouble is %v", done, err)
		}
	}
	if screen.Len() == 0 {
		t.Error("the terminal got nothing")
	}
}

func TestTheTerminalGetsPrintableLinesUnlessSwitchedOff(t *testing.T) {
	event := looked("web", 3, rollout.Answer{Check: "cpu", Finding: rollout.CannotTell, Detail: "no\n\x1b[2Jdata"})
	event.Report.Stage.Awaits = rollout.ForChecks
	for setting, want := range map[string]string{
		"":    "azscale: shop/web: stage 1 of 1, 3 of 1000 done, waiting for checks; cpu cannot tell: no  [2Jdata\n",
		"OFF": "",
	} {
		var screen strings.Builder
		if NewStream(environment(SwitchVariable, setting), &screen).Sink(time.Now)(t.Context(), event); screen.String() != want {
			t.Errorf("with %q the terminal got %q", setting, &screen)
		}
	}
}

func TestFiftyLargeSetsDoNotFloodTheTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const sets, took = 50, 1000 * time.Second
		var screen strings.Builder
		sink := NewStream(environment(), &screen).Sink(time.Now)
		for done := range 1000 {
			for set := range sets {
				sink(t.Context(), looked(fmt.Sprint("web-", set), done))
			}
			time.Sleep(took / 1000)
		}
		if lines := strings.Count(screen.String(), "\n"); lines > burst+1+int(took/lineTime) {
			t.Errorf("%d lines in %s", lines, took)
		}
		for set := range sets {
			name := fmt.Sprint("web-", set)
			if lines := strings.Count(screen.String(), name+": stage"); lines < 3 {
				t.Errorf("%s got %d lines", name, lines)
			}
			if sink(t.Context(), Event{Kind: Ended, ID: setID(name), Outcome: Halted}); !strings.Contains(screen.String(), name+": halted") {
				t.Errorf("the failure of %s was not shown", name)
			}
		}
	})
}

func TestDocsListEveryField(t *testing.T) {
	page, err := os.ReadFile("../../docs/guides/json.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Entry]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && !bytes.Contains(page, []byte("`"+name+"`")) {
			t.Errorf("docs/guides/json.md does not mention %s", name)
		}
	}
}
