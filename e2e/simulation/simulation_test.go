package simulation

import (
	"flag"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/azscale/azscale/e2e/sweep"
)

var (
	seeds = flag.Uint64("seeds", 200/sweep.Stride(), "how many seeds to simulate")
	first = flag.Uint64("first", 1, "the first of them")
	only  = flag.Uint64("seed", 0, "simulate this seed alone, and print its story")
)

func TestMain(m *testing.M) {
	// The heap is small and nearly all garbage.
	debug.SetGCPercent(1000)
	m.Run()
}

func TestPromises(t *testing.T) {
	excuses := runSeeds(t, *seeds, sabotage{})
	t.Cleanup(func() {
		if *seeds >= 1000 {
			fmt.Println(excuses)
		}
		for _, fault := range excuses.faults() {
			t.Error(fault)
		}
	})
}

// TestStages takes a fifth as many seeds.
func TestStages(t *testing.T) { runSeeds(t, *seeds/5, staged(nil)) }

// runSeeds returns a tally that is complete once the test's seeds have ended.
func runSeeds(t *testing.T, count uint64, steering sabotage) *tally {
	excuses, from := &tally{uses: map[excuse]int{}}, *first
	if *only != 0 {
		from, count = *only, 1
	}
	for seed := from; seed < from+count; seed++ {
		t.Run(fmt.Sprint(seed), func(seeded *testing.T) {
			seeded.Parallel()
			w := simulate(seeded, seed, steering)
			switch excuses.add(w); {
			case w.breach != nil:
				seeded.Errorf("seed %d breaks %s: %s\n\n%s\nReplay it with: go test ./e2e/simulation -run %s -v -seed %[1]d",
					seed, w.breach.promise, w.breach.how, w.story.String(), t.Name())
			case *only != 0:
				seeded.Log("\n" + w.story.String())
			}
		})
	}
	return excuses
}

// random matches what the provider draws at random: a revision's ID, and the digests under its key.
var random = regexp.MustCompile(`\b(id|secrets|written)=\w+|revision [a-z2-7]{12}`)

func TestSeedsReplay(t *testing.T) {
	for seed := *first; seed < *first+*seeds/25; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			once, again := simulate(t, seed, sabotage{}), simulate(t, seed, sabotage{})
			if random.ReplaceAllString(once.story.String(), "") != random.ReplaceAllString(again.story.String(), "") || !slices.Equal(once.requests, again.requests) {
				t.Errorf("two runs differ in their story or their requests:\n%s\n%s", &once.story, &again.story)
			}
		})
	}
}
