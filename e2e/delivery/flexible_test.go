package delivery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/provider/lookup"
	"github.com/azscale/azscale/internal/provider/set"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
)

// flexible creates a Flexible set with the health extension, and starts the record afresh.
func (w *world) flexible(instances int, edits ...func(*managed)) *managed {
	w.t.Helper()
	m := w.manage(set.Resource{Resource: fields.OrchestratedScaleSet}, kinds["flexible"].config)
	m.set("instances", instances)
	for _, edit := range edits {
		edit(m)
	}
	m.apply()
	w.Reset()
	return m
}

// machineIDs are in the order in which a rollout takes them.
func (w *world) machineIDs() (ids []string) {
	for _, machine := range w.ScaleSet("web").Live() {
		ids = append(ids, machine.ID)
	}
	slices.Sort(ids)
	return ids
}

func (w *world) protectMachine(id, from string) {
	w.Send(http.MethodPut, webID+"/virtualMachines/"+id, fmt.Sprintf(`{"properties":{"protectionPolicy":{%q:true}}}`, from))
}

func (w *world) machine(id string) record.Instance {
	all := w.ScaleSet("web").Instances
	return all[slices.IndexFunc(all, func(machine record.Instance) bool { return machine.ID == id })]
}

func bySurgeAlone(m *managed) {
	m.block("rollout")["max_surge"], m.block("rollout")["max_unavailable"] = "1", "0"
}

func TestHealthThatTheListLacksIsReadFromEachInstance(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]func(*world, int, ...func(*managed)) *managed{"flexible": (*world).flexible, "probe": (*world).web} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, switches.Settings{switches.UniformListHasProbeHealth: false}, func(w *world) {
				m := create(w, 5)
				m.block("rollout")["max_unavailable"], m.block("rollout")["healthy_deadline"] = "2", "1m"
				sick := w.machineIDs()[2]
				w.Fault("unhealthy-instance=" + sick)
				m.image("2.0.0")
				m.apply()
				m.warned("1 instance still unhealthy", sick)
				set := w.ScaleSet("web")
				equal(w, "outdated", set.Outdated, 0)
				equal(w, "most down, the sick one included", set.MostUnavailable, 2)

				m.set("instances", 6)
				w.Fault("broken-image=2.0.0")
				m.apply()
				m.warned("1 instance not serving yet", "HealthState/unhealthy")
			})
		})
	}
}

func TestMachineThatFallsSickUnreadUsesUpTheBudget(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.flexible(60)
		m.block("rollout")["max_unavailable"], m.block("rollout")["healthy_deadline"] = "30", "40s"
		for _, id := range w.machineIDs()[50:] {
			w.Fault("unhealthy-instance=" + id + ",in=30s")
		}
		m.image("2.0.0")
		m.apply()
		set := w.ScaleSet("web")
		equal(w, "outdated", set.Outdated, 0)
		equal(w, "most down", set.MostUnavailable, 30)
		equal(w, "throttled", w.Record().Throttles, 0)
	})
}

func TestProtectedMachineIsNamedAndLeft(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		from, reason string
		policy       func(*managed)
	}{
		"in place":        {"protectFromScaleSetActions", "protected from scale set actions", func(*managed) {}},
		"surge":           {"protectFromScaleSetActions", "protected from scale set actions", bySurgeAlone},
		"surge, scale-in": {"protectFromScaleIn", "protected from scale-in or attached by hand, so not replaced", bySurgeAlone},
	} {
		t.Run(name, func(t *testing.T) {
			inEachWorld(t, func(w *world) {
				m := w.flexible(4, c.policy)
				ids := w.machineIDs()
				early, late := ids[0], ids[3]
				w.protectMachine(early, c.from)
				time.Sleep(time.Minute)
				m.image("2.0.0")
				m.plans(lifecycle.Update)
				m.warned("1 will stay stale", fmt.Sprintf("Left stale (%s): instance %s.", c.reason, early))

				protection := time.AfterFunc(time.Minute, func() { w.protectMachine(late, c.from) })
				m.apply()
				equal(w, "the apply ended before the second was protected", protection.Stop(), false)
				m.warned("2 instances left stale")
				for _, id := range []string{early, late} {
					equal(w, id+": state", w.machine(id).State, record.Serving)
					equal(w, id+": disruption", w.machine(id).Disruption, record.Disruption{})
				}
				equal(w, "outdated", w.ScaleSet("web").Outdated, 2)
				equal(w, "capacity", w.ScaleSet("web").Capacity, 4)
			})
		})
	}
}

// refuse answers the requests that match with an error, and passes the others to the sandbox.
func (w *world) refuse(status int, code string, matches func(*http.Request) bool) {
	w.through(func(request *http.Request) (*http.Response, error) {
		if !matches(request) {
			return w.RoundTrip(request)
		}
		answer := httptest.NewRecorder()
		answer.Header().Set("Content-Type", "application/json")
		answer.WriteHeader(status)
		_, _ = fmt.Fprintf(answer, `{"error":{"code":%q,"message":"Not here."}}`, code)
		return answer.Result(), nil
	})
}

func readsChild(request *http.Request) bool {
	return request.Method == http.MethodGet && strings.EqualFold(path.Dir(request.URL.Path), webID+"/virtualMachines")
}

func TestProtectionThatCannotBeReadStopsThePlan(t *testing.T) {
	t.Parallel()
	for status, code := range map[int]string{403: "AuthorizationFailed", 500: "InternalServerError", 400: "BadRequest"} {
		t.Run(code, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				m := w.flexible(2, bySurgeAlone)
				unread := w.machineIDs()[1]
				w.refuse(status, code, func(request *http.Request) bool { return readsChild(request) && path.Base(request.URL.Path) == unread })
				m.Azure = w.client
				m.image("2.0.0")
				m.applyFails("reading the protection of", unread)
				equal(w, "writes", w.Record().Writes, 0)
			})
		})
	}
}

func TestAzureThatKeepsNoProtectionIsSaidTo(t *testing.T) {
	t.Parallel()
	for status, code := range map[int]string{400: "BadRequest", 404: "NotFound", 405: "MethodNotAllowed"} {
		t.Run(code, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				w.refuse(status, code, readsChild)
				m := w.flexible(2)
				m.image("2.0.0")
				m.apply()
				m.warned("none is taken to be protected")
				w.delivered()
			})
		})
	}
}

func TestListedViewStandsWhereAzureServesNoOther(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.UniformListHasProbeHealth: false}, func(w *world) {
		m := w.web(2)
		w.refuse(404, "NotFound", func(request *http.Request) bool { return path.Base(request.URL.Path) == "instanceView" })
		m.Azure = w.client
		m.image("2.0.0")
		m.applyFails("the health source says nothing about it")
		equal(w, "touched", len(w.touched()), 1)
	})
}

func TestLaterLooksAskFewMachines(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		w.flexible(120, func(m *managed) { m.block("rollout")["enabled"] = false })
		id, _ := azure.ParseScaleSetID(webID)
		set := scaleset.Open(w.client, id)
		model, err := set.Model(w.t.Context())
		look := func() (requests, down int) {
			time.Sleep(30 * time.Second)
			w.Reset()
			var look vmss.Snapshot
			if err == nil {
				look, err = set.Snapshot(w.t.Context(), model)
			}
			if err != nil {
				w.t.Fatal(err)
			}
			return w.Record().Requests, len(look.IDs(vmss.Instance.IsDown))
		}
		requests, _ := look()
		equal(w, "requests of the first look", requests, 1+2*120)
		requests, _ = look()
		equal(w, "requests of the second", requests, 1+50)

		w.Fault("broken-image=1.0.0")
		// Reads are to spare, so each view is renewed once it is a minute old.
		for _, want := range []int{70, 120} {
			_, down := look()
			equal(w, "seen to be down", down, want)
		}
	})
}

func TestIgnoredReimageIsSentToEachMachine(t *testing.T) {
	t.Parallel()
	settings := switches.Settings{switches.FlexibleReimageActs: false, switches.DiskTimeReported: false}
	inWorld(t, settings, func(w *world) {
		m := w.flexible(3)
		bySet := 0
		w.before = func(exchange sandbox.Exchange) error {
			if strings.EqualFold(exchange.Path, webID+"/reimage") {
				bySet++
			}
			return nil
		}
		inOSProfile(m, "dHdv")
		m.apply()
		equal(w, "disks lost", w.delivered().DisksLost, 3)
		equal(w, "reimages sent to the set", bySet, 1)
	})
}

func TestIgnoredUpgradeFailsTheApply(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*managed){
		"image":       func(m *managed) { m.image("2.0.0") },
		"size":        func(m *managed) { m.set("sku_name", "Standard_F4") },
		"custom data": func(m *managed) { inOSProfile(m, "dHdv") },
		"network": func(m *managed) {
			m.block("network_interface")["network_security_group_id"] = networkID + "/networkSecurityGroups/strict"
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, switches.Settings{switches.FlexibleUpgradeActs: false}, func(w *world) {
				m := w.flexible(2)
				time.Sleep(time.Minute)
				change(m)
				for range 2 {
					m.applyFails("the change was not delivered", "nothing on the machine shows that it was upgraded")
				}
				equal(w, "touched", len(w.touched()), 0)

				bySurgeAlone(m)
				m.apply()
				equal(w, "stale after a surge", w.delivered().Stale, 0)
			})
		})
	}
}

func TestIgnoredUpgradeFailsAnExtensionsSecrets(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.FlexibleUpgradeActs: false}, func(w *world) {
		m := w.flexible(0)
		agent := w.agent("agent")
		agent.apply()
		m.set("instances", 2)
		m.apply()
		agent.set("protected_settings", `{"key":"another"}`)
		for range 2 {
			agent.applyFails("nothing on the machine shows that it was upgraded")
		}
	})
}

func TestDataSourceShowsAMachinesHealthAndProtection(t *testing.T) {
	t.Parallel()
	inEachWorld(t, func(w *world) {
		w.flexible(2)
		ids := w.machineIDs()
		w.protectMachine(ids[0], "protectFromScaleSetActions")
		w.Fault("unhealthy-instance=" + ids[1])
		time.Sleep(time.Minute)
		lookup := lookup.DataSource{Resource: fields.OrchestratedLookup}
		arguments := map[string]cty.Value{}
		for name, kind := range lookup.Type().AttributeTypes() {
			arguments[name] = cty.NullVal(kind)
		}
		arguments["name"], arguments["resource_group_name"] = cty.StringVal("web"), cty.StringVal("test")
		value, err := lookup.Read(w.t.Context(), &lifecycle.Call{Azure: w.client}, cty.ObjectVal(arguments))
		if err != nil {
			w.t.Fatal(err)
		}
		var got []string
		for _, machine := range value.GetAttr("instances").AsValueSlice() {
			got = append(got, fmt.Sprint(machine.GetAttr("health").AsString(), " ", machine.GetAttr("protected").True()))
		}
		equal(w, "health and protection", strings.Join(got, ", "), "healthy true, unhealthy false")
	})
}

func TestARecoveryIsNoTraceOfAReimage(t *testing.T) {
	for delay := 0; delay <= 40; delay += 2 {
		inWorld(t, switches.Settings{switches.FlexibleReimageActs: false, switches.HealthyLingers: true}, func(w *world) {
			m := w.flexible(2, func(m *managed) { m.block("rollout")["canary"], m.block("rollout")["max_unavailable"] = 0, "2" })
			w.Fault(fmt.Sprintf("uneven-boot=%ds", delay+1))
			m.set("sku_name", "Standard_F4")
			m.block("os_profile")["custom_data"] = "dHdv"
			m.apply()
			equal(w, "disks lost", w.delivered().DisksLost, 2)
		})
	}
}

func TestAnothersExtensionIsNoTraceOfAReimage(t *testing.T) {
	t.Parallel()
	inWorld(t, switches.Settings{switches.FlexibleReimageActs: false}, func(w *world) {
		m := w.flexible(2)
		w.before = func(exchange sandbox.Exchange) error {
			if atUpgrade(exchange) {
				w.before = nil
				time.AfterFunc(time.Second, func() { w.Fault("policy") })
			}
			return nil
		}
		inOSProfile(m, "dHdv")
		m.apply()
		equal(w, "disks lost", w.ScaleSet("web").DisksLost, 2)
	})
}

func TestAResumedRunReimagesAMachineThatWasBornJustBeforeTheWrite(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.flexible(3)
		inOSProfile(m, "dHdv")
		w.beforeWrite(1, func() { w.Send(http.MethodPatch, webID, `{"sku":{"capacity":4}}`) })
		m.killApply(atUpgrade)
		w.Skip(10 * time.Minute)
		m.apply()
		equal(w, "capacity", w.delivered().Capacity, 4)
	})
}

func TestAnotherTeamsExtensionThatChangesInMidRolloutFailsNoMachine(t *testing.T) {
	t.Parallel()
	inWorld(t, nil, func(w *world) {
		m := w.flexible(3)
		w.addTheirs(webID, `{"n":1}`)
		m.image("2.0.0")
		w.midway(1, func() { w.addTheirs(webID, `{"n":2}`) })
		m.apply()
		equal(w, "on the new image", len(w.onNewImage()), 3)
	})
}
