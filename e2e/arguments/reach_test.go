package arguments

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/e2e/sweep"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/fields/fieldstest"
	"github.com/azscale/azscale/internal/sandbox/record"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

var (
	seed       = flag.Uint64("seed", 0, "picks the pairs of whole configurations; an odd one gives every case the other setting of the switches")
	exhaustive = flag.Bool("all", false, "tries a row that several tables share in each of them, and every change both ways")
)

// settingsFor turns the sandbox's switches over for half of the cases.
func settingsFor(t *testing.T) switches.Settings {
	if (uint64(crc32.ChecksumIEEE([]byte(t.Name())))+*seed)%2 == 0 {
		return nil
	}
	settings := switches.Opposite()
	// No order of writes gets round this refusal, of which the plan warns.
	delete(settings, switches.ImageSourceIsFixed)
	return settings
}

// roundTrip goes from one configuration to another and back. After each apply, Azure must hold what it
// would if that configuration had been the first.
func (s subject) roundTrip(t *testing.T, from, to fieldstest.Sample) {
	t.Helper()
	s.trip(t, from, to, true)
}

func (s subject) trip(t *testing.T, from, to fieldstest.Sample, returns bool) {
	t.Helper()
	settings := settingsFor(t)
	var direct holding
	s.with(t, settings, to, func(w *world) { direct = w.held() })
	s.with(t, settings, from, func(w *world) {
		first := w.held()
		if w.reach("there", to, direct) && returns {
			w.reach("back", from, first)
		}
	})
}

// reach reports whether Azure holds the same as after a creation, and not something else that the plan told of.
func (w *world) reach(way string, sample fieldstest.Sample, want holding) (exactly bool) {
	w.t.Helper()
	earlier := w.sample
	warnings := w.apply(sample)
	got, exactly := w.held(), true
	for _, d := range fieldstest.Differences(sample.Resource, got.doc, want.doc) {
		if exactly = false; !mayStay(d.Path, earlier, sample, warnings) {
			w.t.Errorf("%s: %s is %q, and after a creation %q", way, d.Path, d.Got, d.Want)
		}
	}
	byName := cmpopts.SortSlices(func(a, b record.Extension) bool { return a.Name < b.Name })
	if diff := cmp.Diff(want.software, got.software, byName); diff != "" {
		if exactly = false; !strings.Contains(warnings, "cannot be removed") {
			w.t.Errorf("%s: the software (-after a creation +now):\n%s", way, diff)
		}
	}
	if set := w.cloud.ScaleSet(w.setName()); set.Outdated > 0 {
		w.t.Errorf("%s: %d instances run something else than the model (-model +first):\n%s%s", way, set.Outdated, cmp.Diff(set.Model, set.Live()[0].Runs), warnings)
	}
	if exactly && (way == "there" || *exhaustive) {
		w.importsQuietly()
	}
	return exactly
}

// mayStay reports whether a field is one that the plan said Azure would keep, or that is left to Azure or an autoscaler.
func mayStay(path string, earlier, now fieldstest.Sample, warnings string) bool {
	for name, f := range fieldstest.Rows(now.Resource) {
		if (f.IsBlock() && !f.AzureFills) || !strings.HasPrefix(path+".", f.Path+".") {
			continue
		}
		wasDefault := f.Implied != cty.NilVal && f.Implied.Type() == cty.String && earlier.Get(name) == f.Implied.AsString()
		azuresOwn := (f.Mode == fields.Sticky || f.AzureFills) && (earlier.Get(name) == nil || wasDefault) && (now.Get(name) == nil || now.Get(name) == "")
		if azuresOwn || (f.Unrefreshed && now.Get(name) == nil) || saysKept(warnings, name) {
			return true
		}
	}
	// Azure picks these at creation, and no argument of the classic resource, or of any, says otherwise.
	return path == "properties.platformFaultDomainCount" || strings.HasSuffix(path, ".diskControllerType")
}

func saysKept(warnings, name string) bool {
	return slices.ContainsFunc(strings.Split(warnings, "{"), func(warning string) bool {
		names, _, found := strings.Cut(warning, " cannot be removed")
		block, _, _ := strings.Cut(name, ".")
		return found && (strings.Contains(names, name[strings.LastIndexByte(name, '.')+1:]) || strings.HasSuffix(names, " "+block))
	})
}

// tried keeps a row that several tables share from going through the same case in each.
type tried map[string]bool

func (seen tried) isNew(what string, f fields.Field) bool {
	key := fmt.Sprint(what, f.Path, f.Mode, f.Effect, len(f.Fields))
	defer func() { seen[key] = true }()
	return *exhaustive || !seen[key]
}

func (s subject) try(t *testing.T, edit fieldstest.Edit) {
	t.Helper()
	before, after := sized(edit.Before, 0), sized(edit.After, 0)
	if edit.Row.Effect == fields.Replace {
		// A replacement is a creation, for which the world has no second group or set.
		if edit.Row.Name != "resource_group_name" && edit.Row.Name != "virtual_machine_scale_set_id" {
			s.with(t, settingsFor(t), after, (*world).importsQuietly)
		}
		return
	}
	// From one text to another is the same in both directions.
	returns := *exhaustive || edit.Row.Kind != fields.String || !strings.HasPrefix(edit.Name, "change")
	s.trip(t, before, after, returns)
}

func TestEachArgumentIsChangedRemovedAndAdded(t *testing.T) {
	seen := tried{}
	eachSubject(t, func(t *testing.T, s subject) {
		for n, edit := range s.edits() {
			// The way back from a removal is the addition.
			if strings.HasPrefix(edit.Name, "add") || (!seen.isNew(edit.Name, edit.Row) && s.isSet()) || sweep.Skips(t, n) {
				continue
			}
			t.Run(edit.Name, func(t *testing.T) { s.try(t, edit) })
		}
	})
}

// The Sticky values are Azure's here, so each must follow its block, and stay known.
func TestRepeatedBlocksComeGoAndChangePlaces(t *testing.T) {
	seen := tried{}
	eachSubject(t, func(t *testing.T, s subject) {
		edits, alone := fieldstest.Rearrangements(s.Definition())
		for _, name := range alone {
			t.Errorf("no sample allows a second %s", name)
		}
		for _, edit := range edits {
			if !seen.isNew(edit.Name, edit.Row) {
				continue
			}
			before, after := sized(edit.Before, 0).LeftToAzure(), sized(edit.After, 0).LeftToAzure()
			t.Run(edit.Name, func(t *testing.T) {
				if strings.HasPrefix(edit.Name, "reorder") {
					s.with(t, nil, before, func(w *world) { w.doesNothing(edit.Name, after) })
				} else {
					s.roundTrip(t, before, after)
				}
			})
		}
	})
}

func TestAnyConfigurationReachesAnother(t *testing.T) {
	eachSubject(t, func(t *testing.T, s subject) {
		samples := fieldstest.AllSamples(s.Definition())
		for i, sample := range samples {
			t.Run(sample.Name(), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(i), *seed))
				far := sample.Towards(samples[random.IntN(len(samples))])
				from := sized(fieldstest.Mixed(sample, s.edits(), random), 2)
				to := from.Towards(sized(fieldstest.Mixed(far, s.edits(), random), 2))
				if cmp.Equal(from.Body, to.Body) {
					to = sample
				}
				t.Cleanup(func() {
					if t.Failed() {
						t.Logf("the configurations (-first +second):\n%s", cmp.Diff(from.Body, to.Body))
					}
				})
				s.roundTrip(t, from, to)
			})
		}
	})
}
