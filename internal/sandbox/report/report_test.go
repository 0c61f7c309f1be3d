package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/azscale/azscale/internal/sandbox/record"
)

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func at(seconds int, state record.State) record.Change {
	return record.Change{Time: start.Add(time.Duration(seconds) * time.Second), State: state}
}

func recordOf(seconds int, sets ...record.ScaleSet) record.Record {
	return record.Record{Start: start, End: start.Add(time.Duration(seconds) * time.Second), ScaleSets: sets}
}

func setOf(name string, fewest, capacity int, instances ...record.Instance) record.ScaleSet {
	return record.ScaleSet{
		ID: "/sets/" + name, Name: name, ResourceGroup: "shop", Instances: instances,
		Availability: record.Availability{
			Measured: true, Capacity: capacity, Serving: capacity, PeakCapacity: capacity, FewestServing: fewest, CapacityAtFewest: capacity,
		},
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("lacks %q:\n%s", part, text)
		}
	}
}

func pageOf(t *testing.T, happened record.Record) string {
	t.Helper()
	html, err := Page(happened)
	if err != nil {
		t.Fatal(err)
	}
	return string(html)
}

func TestSummary(t *testing.T) {
	web := setOf("web", 0, 10)
	web.OutageSeconds, web.Restarts, web.DisksLost, web.Stale, web.Outdated, web.Requests, web.Throttles = 0.2, 4, 3, 1, 7, 40, 2
	happened := recordOf(90, web, record.ScaleSet{Name: "new", ResourceGroup: "shop"})
	happened.Traffic, happened.Faults = record.Traffic{Requests: 44, Writes: 9, Polls: 30, Throttles: 2}, []string{"slow-boot=1m"}
	want := `Sandbox: 1m30s of Azure time; requests: 44, writes: 9, polls: 30, throttled: 2
NAME      SERVING   FEWEST SERVING  OUTAGE  RESTARTS  DISKS LOST  STALE  REQUESTS  THROTTLED
shop/web  10 of 10  0 of 10         1s      4         3           7      40        2
shop/new  0 of 0    -               0s      0         0           0      0         0
Faults in force: slow-boot=1m
`
	if diff := cmp.Diff(want, Summary(happened)); diff != "" {
		t.Error(diff)
	}
}

func TestPoolTakesThePlaceOfItsScaleSet(t *testing.T) {
	pool := func(set string, fewest int, deleted time.Time) record.Pool {
		return record.Pool{Name: "work", Cluster: "/clusters/aks", ScaleSet: set, Deleted: deleted, Availability: setOf("", fewest, 3).Availability}
	}
	happened := recordOf(60, setOf("aks-work", 3, 3), setOf("web", 3, 3), setOf("aks-work", 3, 3))
	happened.Pools = []record.Pool{pool("/SETS/aks-work", 1, start), pool("/sets/aks-work", 2, time.Time{}), pool("", 0, time.Time{})}
	var got []string
	for _, row := range setsAndPools(happened) {
		got = append(got, fmt.Sprintf("%s: %d of %d", row.Title, row.FewestServing, row.CapacityAtFewest))
	}
	want := []string{"pool aks/work (deleted): 1 of 3", "shop/web: 3 of 3", "pool aks/work: 2 of 3", "pool aks/work: 0 of 3"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestClusterShowsPoolsThatWentBeforeTheirReplacements(t *testing.T) {
	type ready = map[string]int
	second := func(n int) time.Time { return at(n, "").Time }
	pool := func(name string, deleted time.Time, samples ...record.Sample) record.Pool {
		return record.Pool{Name: name, Created: samples[0].Time, Deleted: deleted, Availability: record.Availability{Timeline: samples}}
	}
	cluster := record.Cluster{Name: "aks", Ready: 12, MostPools: 2, Evictions: record.Evictions{LostUndrained: 4}}
	for i, pools := range []ready{{"sys": 2}, {"sys": 2, "work": 10}, {"sys": 2}, {"sys": 2, "work": 0}, {"sys": 2, "work": 10}} {
		cluster.Timeline = append(cluster.Timeline, record.ClusterSample{Time: second(10 * i), Ready: pools})
	}
	happened := recordOf(60)
	happened.Clusters = []record.Cluster{cluster}
	happened.Pools = []record.Pool{
		pool("sys", time.Time{}, record.Sample{Time: start, Expected: 2}),
		pool("work", second(20), record.Sample{Time: second(10), Expected: 10}, record.Sample{Time: second(20)}),
		pool("work", time.Time{}, record.Sample{Time: second(30)}, record.Sample{Time: second(40), Expected: 10}),
	}
	contains(t, pageOf(t, happened), ">2 of 12<")
	contains(t, Summary(happened), "Cluster aks: ready nodes fell at most from 12 to 2; most pools at once: 2; nodes lost undrained: 4")
	contains(t, Timeline(happened), "  work            ==========          bbbbbbbbbb====================\n")
}

func TestPoolCountsTheRequestsToItsScaleSet(t *testing.T) {
	set := setOf("aks-work", 3, 3)
	set.Traffic = record.Traffic{Requests: 30, Throttles: 1}
	happened := recordOf(60, set)
	happened.Pools = []record.Pool{{Name: "work", ScaleSet: set.ID, Traffic: record.Traffic{Requests: 12, Throttles: 2}}}
	if f := fleetsOf(happened)[0]; f.Requests != 42 || f.Throttles != 3 {
		t.Errorf("%d requests and %d throttled, want 42 and 3", f.Requests, f.Throttles)
	}
}

func TestBelow(t *testing.T) {
	happened := recordOf(60, setOf("at", 8, 10), setOf("under", 79, 100), record.ScaleSet{Name: "booting"})
	if got, measured := Below(happened, 80); !measured || !slices.Equal(got, []string{"shop/under fell to 79 of 100 serving"}) {
		t.Errorf("shortfalls %q, measured %v", got, measured)
	}
	if _, measured := Below(recordOf(60, record.ScaleSet{Name: "booting"}), 80); measured {
		t.Error("a set that never finished booting counts as measured")
	}
}

func TestLanes(t *testing.T) {
	stale := at(10, record.Serving)
	stale.Stale = true
	happened := recordOf(60, setOf("web", 1, 2,
		record.Instance{ID: "0", Zone: "1", Timeline: []record.Change{at(0, record.Serving), stale, at(20, record.Reimaging), at(30, record.Booting), at(35, record.Unhealthy)}},
		record.Instance{ID: "1", Timeline: []record.Change{at(5, record.Creating), at(10, record.Serving), at(50, record.Deleted)}}))
	contains(t, Timeline(happened),
		"  0 (zone 1)  ==========----------DDDDDDDDDDbbbbbXXXXXXXXXXXXXXXXXXXXXXXXX\n",
		"  1                bbbbb========================================\n")
	html := pageOf(t, happened)
	contains(t, html, `class="reimaging" style="left:33.33%;width:16.67%" title="reimaging from 20s for 10s"`)
	if lanes := strings.Count(html, `<div class="lane">`); lanes != 2 {
		t.Errorf("the page has %d lanes, want 2", lanes)
	}
}

func TestShortDisruptionShowsInALongRecord(t *testing.T) {
	const day = 86400
	instance := record.Instance{ID: "0", Timeline: []record.Change{at(0, record.Serving), at(day, record.Restarting), at(day+1, record.Serving)}}
	contains(t, Timeline(recordOf(9*day, setOf("web", 0, 1, instance))), strings.Repeat("=", 30)+"r"+strings.Repeat("=", 29))
}

func TestLargeSetShowsTheInstancesThatChanged(t *testing.T) {
	instances := make([]record.Instance, 100)
	for i := range instances {
		instances[i] = record.Instance{ID: fmt.Sprint(i), Timeline: []record.Change{at(0, record.Serving)}}
	}
	instances[99].Timeline = append(instances[99].Timeline, at(30, record.Unhealthy))
	contains(t, Timeline(recordOf(60, setOf("web", 99, 100, instances...))), "  99  ===", "and 60 more")
}

func TestLongSummaryKeepsTheWorstSets(t *testing.T) {
	sets := slices.Repeat([]record.ScaleSet{setOf("fine", 10, 10)}, 99)
	summary := Summary(recordOf(60, append(sets, setOf("hurt", 3, 10))...))
	contains(t, summary, "shop/hurt", "and 70 more")
	if rows := strings.Count(summary, "shop/"); rows != mostRows {
		t.Errorf("%d rows", rows)
	}
}

func TestEmptyAndInstantRecords(t *testing.T) {
	if got := Timeline(recordOf(0)); got != "" {
		t.Errorf("timeline of nothing = %q", got)
	}
	contains(t, pageOf(t, recordOf(0)), "No scale set or node pool was created.")
	instant := recordOf(0, setOf("web", 1, 1, record.Instance{ID: "0", Timeline: []record.Change{at(0, record.Serving)}}))
	if both := Timeline(instant) + pageOf(t, instant); strings.Contains(both, "NaN") {
		t.Error(both)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "\"><script>x</script>\x1b[2J\u202e\n"
	happened := recordOf(60, setOf(name, 1, 1, record.Instance{ID: name, Zone: name, Timeline: []record.Change{at(0, record.Serving)}}))
	happened.Pools = []record.Pool{{Name: name, Cluster: name}}
	happened.Clusters = []record.Cluster{{Name: name, Timeline: []record.ClusterSample{{Time: start, Ready: map[string]int{name: 1}}}}}
	happened.Faults, happened.Unmodelled = []string{name}, []string{name}

	html := pageOf(t, happened)
	contains(t, html, "&lt;script&gt;")
	for _, outside := range []string{"<script", "src=", "href=", "url("} {
		if strings.Contains(html, outside) {
			t.Errorf("the page has %s", outside)
		}
	}
	if text := Timeline(happened) + Summary(happened) + html; strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("control characters survive: %q", text)
	}
}
