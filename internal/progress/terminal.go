package progress

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/azscale/azscale/internal/printable"
)

const (
	// The terminal gets burst lines at once, and after that one in each lineTime, however many sets roll.
	burst    = 20
	lineTime = 3 * time.Second
	// countTime is the least time between two lines about one set that differ only in their count.
	countTime = 30 * time.Second
	widest    = 200
)

// terminal writes a line when something has changed and there is room. It goes by real time, as its reader does.
// A line that finds no room is not queued: the next event tells the same or something newer.
type terminal struct {
	say func(line string)
	// paidUntil is when the lines so far will have had their lineTime each.
	paidUntil time.Time
	// runs counts those that have had a line and have not ended.
	runs int
}

// shown is a run's latest line.
type shown struct {
	at        time.Time
	milestone string
	done      int
}

func (t *terminal) show(entry Entry, last *shown) {
	now := entry.Time
	if t.paidUntil.Before(now) {
		t.paidUntil = now
	}
	room := burst - int(t.paidUntil.Sub(now)/lineTime)
	var isDue bool
	switch isNews := entry.Milestone() != last.milestone; {
	case entry.Kind == Ended:
		isDue = room > 0 || entry.Outcome != Complete
	case isNews:
		isDue = room > 0
	default:
		// The more sets roll, the longer each waits, so that all get their turn and news finds room.
		isDue = entry.Done != last.done && now.Sub(last.at) >= max(countTime, time.Duration(t.runs)*lineTime*3/2) && room > 0
	}
	if wasShown := !last.at.IsZero(); entry.Kind == Ended && wasShown {
		t.runs--
	} else if entry.Kind != Ended && !wasShown && isDue {
		t.runs++
	}
	if isDue {
		*last, t.paidUntil = shown{now, entry.Milestone(), entry.Done}, t.paidUntil.Add(lineTime)
		t.say(fmt.Sprintf("%.*s", widest, printable.Line(entry.Name+": "+entry.String())))
	}
}

// Terminal is the process's controlling terminal. Terraform shows nothing else that a provider writes before an
// apply has ended. Writing fails if there is none.
type Terminal struct{}

func (Terminal) Write(data []byte) (int, error) {
	file, err := os.OpenFile(terminalPath, os.O_RDWR|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if isInBackground(file) {
		return len(data), nil
	}
	return writeSoon(file, data)
}
