package check

import (
	"context"
	"strconv"
	"testing"
)

func TestAResultNamesItsCheckWithoutItsArguments(t *testing.T) {
	ctx := Within(t.Context(), Surroundings{Run: func(_ context.Context, p Program) (int, error) {
		return strconv.Atoi(p.Env["AZSCALE_INSTANCE_ID"])
	}})
	checks := []Check{Command{Command: []string{"smoke", "--key=hunter2"}}}
	expect(t, EvaluateAll(ctx, checks, Subject{Instance: Instance{ID: "0"}}), passed(""))
	expect(t, EvaluateAll(ctx, checks, Subject{Instance: Instance{ID: "40"}}), failed("command_check smoke: exit status 40, not 0"))
}

// fixed is a check with one result.
type fixed struct {
	Command
	result Result
}

func (f fixed) Evaluate(context.Context, Subject) Result { return f.result }

func TestTheWorstResultStands(t *testing.T) {
	ranked := []Result{passed(""), noData("empty"), {Detail: "down"}, failed("high")}
	for i, a := range ranked {
		for j, b := range ranked {
			expect(t, EvaluateAll(t.Context(), []Check{fixed{result: a}, fixed{result: b}}, Subject{}), ranked[max(i, j)])
		}
	}
}
