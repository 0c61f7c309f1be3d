package delivery_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/e2e/sweep"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

var secretsDoNotShow = switches.Settings{switches.SecretChangeMarksStale: false}

func TestSurgeThatNeverBeganHoldsNoExtraInstances(t *testing.T) {
	t.Parallel()
	for _, count := range []int{4, 8} {
		inEachWorld(t, func(w *world) {
			m := w.web(6, surging("2"))
			m.image("2.0.0")
			m.set("instances", count)
			ctx, interrupt := context.WithCancel(w.t.Context())
			w.before = func(exchange sandbox.Exchange) error {
				if exchange.Method != http.MethodPatch {
					return nil
				}
				interrupt()
				return errors.New("interrupted")
			}
			equal(w, "the interrupted apply failed", m.applying(ctx) != nil, true)
			w.before = nil

			m.image("1.0.0")
			m.set("instances", 6)
			m.apply()
			w.keptCapacity(6)
			m.plans(lifecycle.NoChange)
		})
	}
}

func TestResumedSurgeReplacesAnInstanceBornJustBeforeTheWrite(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.SecretChangeMarksStale: false, switches.ETags: false}, func(w *world) {
		m := w.web(2, surging("1"))
		m.customData("two")
		w.before = func(exchange sandbox.Exchange) error {
			if exchange.Method == http.MethodPatch {
				w.before = nil
				time.Sleep(2 * time.Second)
				w.Fault("autoscaler=3")
				w.Skip(time.Minute)
			}
			return nil
		}
		m.killApply(atWrite(1))
		m.apply()
		equal(w, "capacity", w.delivered().Capacity, 3)
	})
}

func TestSurgeReplacesAnInstanceBornBetweenTheTagAndTheExtension(t *testing.T) {
	t.Parallel()
	inWorld(t, secretsDoNotShow, func(w *world) {
		m := w.web(2, surging("1"), withSecretExtension)
		m.block("extension")["protected_settings"] = `{"key":"two"}`
		m.killApply(atWrite(1))
		w.Skip(time.Minute)
		w.Fault("autoscaler=3")
		w.Skip(10 * time.Minute)
		m.apply()
		equal(w, "capacity", w.delivered().Capacity, 3)
	})
}

func TestResumedSurgeKeepsItsInstancesOnlyIfTheyHaveTheExtensionSecrets(t *testing.T) {
	t.Parallel()
	for key, instances := range map[string]string{"two": "2 3", "three": "3 4"} {
		inWorld(t, secretsDoNotShow, func(w *world) {
			m := w.web(2, surging("1"), withSecretExtension)
			m.block("extension")["protected_settings"] = `{"key":"two"}`
			m.killApply(atGrowth)
			w.Skip(10 * time.Minute)
			m.block("extension")["protected_settings"] = `{"key":"` + key + `"}`
			m.apply()
			w.delivered()
			equal(w, "instances with key "+key, liveIDs(w.keptCapacity(2)), instances)
		})
	}
}

func TestPlanCountsOnlyTheInstancesThatAScaleInLeaves(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(6)
		m.image("2.0.0")
		m.set("instances", 4)
		m.apply()
		m.warned("of 6 instances, 4 will restart, 4 will lose their OS disk", "Azure deletes 2 instances")
		equal(w, "instances touched", len(w.touched()), 4)
	})
}

func TestPlanDoesNotCountASurplusAsScaledIn(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3, surging("1"))
		m.image("2.0.0")
		m.killApply(atGrowth)
		w.Skip(10 * time.Minute)
		m.set("instances", 2)
		m.plans(lifecycle.Update)
		m.warned("has left 1 instance too many", "goes from 3 to 2", "Azure deletes 1 instance,", "2 will be replaced")
	})
}

func TestSurgeReplacesNoInstanceForItsOwnTagWrite(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.TagWriteMarksStale: true}, func(w *world) {
		m := w.web(2, surging("1"))
		m.image("2.0.0")
		m.killApply(atWrite(1))
		w.Skip(time.Minute)
		w.Fault("autoscaler=3")
		w.Skip(10 * time.Minute)
		m.apply()
		m.warned("of 3 instances", "2 will be replaced")
		equal(w, "instances", liveIDs(w.delivered()), "2 3 4")
	})
}

func TestResumedSurgeDoesNotTakeAnAutoscalersInstanceForItsOwn(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2, surging("1"))
		m.image("2.0.0")
		m.killApply(atWrite(1))
		w.before = func(exchange sandbox.Exchange) error {
			if strings.Contains(string(exchange.Body), " surge=") {
				w.before = nil
				w.Fault("autoscaler=3")
			}
			return nil
		}
		m.applyFails("someone else changed the capacity to 3")
		m.apply()
		equal(w, "capacity", w.delivered().Capacity, 3)
	})
}

func TestRevertAfterARefusedSurgeReplacesNothing(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3, surging("1"))
		w.Fault("quota=3")
		m.image("2.0.0")
		m.applyFails("Azure did not add the instances")
		m.image("1.0.0")
		m.apply()
		equal(w, "instances", liveIDs(w.delivered()), "0 1 2")
	})
}

func TestSurgeTimesOutAtAnyMoment(t *testing.T) {
	t.Parallel()
	for _, broken := range []bool{false, true} {
		for n, limit := 0, 10*time.Second; limit < 20*time.Minute; n, limit = n+1, limit+47*time.Second {
			if sweep.Skips(t, n) {
				continue
			}
			inWorld(t, nil, func(w *world) {
				m := w.web(3, surging("1"))
				if broken {
					w.Fault("unhealthy-instance=4")
				}
				m.image("2.0.0")
				ctx, cancel := context.WithTimeout(w.t.Context(), limit)
				defer cancel()
				_ = m.applying(ctx)
				m.image("3.0.0")
				if m.applying(w.t.Context()) != nil {
					m.apply()
				}
				w.delivered()
				w.keptCapacity(3)
			})
		}
	}
}

func TestTrimDeletesTheExtraInstanceThatHasStopped(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(3, surging("1"))
		m.image("2.0.0")
		m.killApply(atGrowth)
		w.Skip(10 * time.Minute)
		w.Must(http.MethodPost, webID+"/virtualMachines/3/deallocate", nil)
		m.image("3.0.0")
		m.apply()
		equal(w, "instances serving", w.ScaleSet("web").Serving, 3)
	})
}

func TestResumedSurgeKeepsItsInstancesWhenOthersMakeThemStale(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2, surging("1"))
		m.customData("two")
		m.killApply(atGrowth)
		w.Skip(10 * time.Minute)
		w.Fault("policy")
		m.apply()
		equal(w, "instances", liveIDs(w.keptCapacity(2)), "2 3")
	})
}

// Custom data is the hard case, as an old instance may be reported current. Most requests are looks,
// which repeat, so every seventh will do. The next test stops at each write.
func TestSurgeKilledOnTheWay(t *testing.T) {
	atEveryRequest(t, func(w *world, request int) bool {
		m := w.web(2, surging("1"))
		m.customData("two")
		if !m.stop(true, atRequest(request*7), m.applying) {
			return false
		}
		m.plans(lifecycle.Update)
		m.apply()
		w.delivered()
		equal(w, "instances", liveIDs(w.keptCapacity(2)), "2 3")
		m.plans(lifecycle.NoChange)
		return true
	})
}

func TestWhatFollowsAKilledSurge(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit     func(*managed)
		capacity int
		inPlace  bool
	}{
		"the same again":  {func(*managed) {}, 3, false},
		"a smaller surge": {surging("1"), 3, false},
		"a revert":        {func(m *managed) { m.image("1.0.0") }, 3, false},
		"another image":   {func(m *managed) { m.image("3.0.0") }, 3, false},
		"a higher count":  {func(m *managed) { m.set("instances", 4) }, 4, false},
		"no surge":        {func(m *managed) { delete(m.config, "rollout") }, 3, true},
	} {
		t.Run(name, func(t *testing.T) {
			writes := []int{4, 5} // the model is the first, then come twice a growth and a deletion
			if name == "the same again" {
				writes = []int{1, 2, 3, 4, 5}
			}
			for _, write := range writes {
				inEachWorld(t, func(w *world) {
					m := w.web(3, surging("2"))
					m.image("2.0.0")
					m.killApply(atWrite(write))
					c.edit(m)
					m.apply()
					set := w.delivered()
					equal(w, "capacity", set.Capacity, c.capacity)
					if !c.inPlace && c.capacity == 3 {
						w.keptCapacity(3)
					}
					m.plans(lifecycle.NoChange)
				})
			}
		})
	}
}

func TestBrokenSurgeKilledStillGivesItsInstanceBack(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		m := w.web(3, surging("2"))
		w.Fault("broken-custom-data=two")
		m.customData("two")
		m.killApply(atGrowth)
		m.applyFails("was halted", "instance 3")
		equal(w, "instances", liveIDs(w.keptCapacity(3)), "0 1 2")
	})
}

func TestReadThatIsRefusedInMidSurgeLeavesNoExtraInstance(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		var grown, refused bool
		w.through(func(request *http.Request) (*http.Response, error) {
			grown = grown || isGrowth(request)
			if !grown || refused || !isList(request) {
				return w.RoundTrip(request)
			}
			refused = true
			answer := httptest.NewRecorder()
			answer.WriteHeader(http.StatusBadRequest)
			_, _ = answer.WriteString(`{"error":{"code":"InvalidParameter","message":"The continuation token is not valid."}}`)
			return answer.Result(), nil
		})
		m := w.web(3, surging("1"))
		m.image("2.0.0")
		m.applyFails("continuation token")
		m.apply()
		w.delivered()
		w.keptCapacity(3)
	})
}

func TestThePlanNamesAnExtraInstanceThatHasNothingLeftToReplace(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.web(2, surging("1"))
		m.image("2.0.0")
		m.killApply(atGrowth)
		w.Skip(10 * time.Minute)
		w.Must(http.MethodPost, webID+"/manualupgrade", `{"instanceIds":["0","1"]}`)
		w.Skip(10 * time.Minute)
		m.apply()
		m.warned("has left 1 instance too many")
		equal(w, "capacity", w.delivered().Capacity, 2)
	})
}
