package azure

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
)

func TestAnActionThatMayHaveBeenAcceptedIsNotSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		first      http.HandlerFunc
		repeatable bool
		sent       int
	}{
		"dropped":      {reply(statusDropped, ``), false, 1},
		"server error": {refuse(500, "InternalError", "Try later."), false, 1},
		"timed out":    {refuse(408, "RequestTimeout", "Too slow."), false, 1},
		"throttled":    {refuse(429, "TooManyRequests", "Slow down."), false, 2},
		"busy":         {refuse(409, "AnotherOperationInProgress", "Wait."), false, 2},
		"repeatable":   {reply(statusDropped, ``), true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const body = `{"instanceIds":["3"]}`
				f := newFake(inTurn(c.first, reply(200, ``)))
				_, err := f.connect(t, nil).Begin(t.Context(), Request{
					Method: http.MethodPost, Path: setPath + "/reimage", Body: []byte(body), SendOnce: !c.repeatable,
				})
				equal(t, "requests", len(f.calls), c.sent)
				equal(t, "unanswered", IsUnanswered(err), c.sent == 1)
				// A repeat that lost its body would reimage every instance.
				equal(t, "last body", f.calls[len(f.calls)-1].body, body)
			})
		})
	}
}

func TestARefusedActionIsExplainedOnce(t *testing.T) {
	f := newFake(refuse(400, "InvalidParameter", "There is no instance 3."))
	_, err := f.connect(t, nil).Begin(t.Context(), Request{Method: http.MethodPost, Path: setPath + "/reimage", Doing: "reimaging"})
	failsWith(t, err, "web: There is no instance 3.")
	equal(t, "refused", IsRefused(err), true)
	equal(t, "explained twice", errors.Is(Explain(err, "other", "thing"), err), true)
	equal(t, "nil explained", Explain(nil, "other", "thing"), nil)
}

func TestDeletingARunCommandCountsAsAnUpdate(t *testing.T) {
	const command = setPath + "/virtualMachines/0/runCommands/drain"
	if put, remove := costOf("PUT", command), costOf("DELETE", command); put.resource != remove.resource || put.subscription != remove.subscription {
		t.Errorf("a PUT costs %+v, and a DELETE %+v", put, remove)
	}
}

func TestASetsMetricsDrawOnNoneOfItsBuckets(t *testing.T) {
	c := costOf("GET", "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/web/providers/Microsoft.Insights/metrics")
	if c.resource != (charge{}) || c.subscription != (charge{}) {
		t.Errorf("got %+v", c)
	}
}
