package simulation

import (
	"fmt"
	"strings"
	"sync"
)

// excuse is a case in which no client of Azure and Terraform could keep a promise. The judge asks for one only
// when a rule would otherwise fail, so each use is counted. docs/contributing/simulation.md gives the scope and the end of each.
type excuse string

const (
	sinceLastLook      excuse = "since-last-look"
	crossedWrite       excuse = "crossed-write"
	obstacle           excuse = "obstacle"
	lostCanary         excuse = "lost-canary"
	blindGate          excuse = "blind-gate"
	sickDestroy        excuse = "sick-destroy"
	untracedExtension  excuse = "untraced-extension"
	untracedCount      excuse = "untraced-count"
	orphanedCreation   excuse = "orphaned-creation"
	replaceFlag        excuse = "replace-flag"
	unreviewedCreation excuse = "unreviewed-creation"
)

// ceilings holds how many seeds in 10,000 may need each excuse.
var ceilings = []struct {
	excuse
	most int
}{
	{sinceLastLook, 90},
	{crossedWrite, 65},
	{obstacle, 1000},
	{lostCanary, 30},
	{blindGate, 1200},
	{sickDestroy, 12},
	{untracedExtension, 290},
	{untracedCount, 40},
	{orphanedCreation, 120},
	{replaceFlag, 240},
	{unreviewedCreation, 45},
}

const (
	// longRun is the number of seeds from which chance keeps each excuse under its ceiling.
	longRun = 5000
	// fullRun is the number from which the rarest can be expected to turn up.
	fullRun = 20000
)

// excused returns applies, and counts the excuse if it does.
func (w *world) excused(e excuse, applies bool) bool {
	if applies && w.breach == nil && !w.excuses[e] {
		w.tell("excused: %s", e)
		w.excuses[e] = true
	}
	return applies
}

// tally counts the seeds that needed each excuse.
type tally struct {
	sync.Mutex
	seeds int
	uses  map[excuse]int
}

func (t *tally) add(w *world) {
	t.Lock()
	defer t.Unlock()
	t.seeds++
	for e := range w.excuses {
		t.uses[e]++
	}
}

func (t *tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "of %d seeds, these needed an excuse:", t.seeds)
	for _, c := range ceilings {
		fmt.Fprintf(&text, "\n%6d %s", t.uses[c.excuse], c.excuse)
	}
	return text.String()
}

// faults names the excuses that a long run did not need, or needed too often.
func (t *tally) faults() (faults []string) {
	for _, c := range ceilings {
		switch uses := t.uses[c.excuse]; {
		case t.seeds < longRun:
		case uses == 0 && t.seeds >= fullRun:
			faults = append(faults, fmt.Sprintf("no seed needed %s: delete it", c.excuse))
		case uses*10000 > c.most*t.seeds:
			faults = append(faults, fmt.Sprintf("%d of %d seeds needed %s, whose ceiling is %d in 10,000", uses, t.seeds, c.excuse, c.most))
		}
	}
	return faults
}
