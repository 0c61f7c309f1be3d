package progress

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

const (
	// FileVariable names a file to which entries are appended as lines of JSON.
	FileVariable = "AZSCALE_PROGRESS_FILE"
	// SwitchVariable keeps an apply off the terminal if it is "off".
	SwitchVariable = "AZSCALE_PROGRESS"
)

// Stream writes what changes in one process's rollouts to the log, the progress file and a terminal.
// A nil Stream writes nothing.
type Stream struct {
	mu       sync.Mutex
	file     string
	terminal *terminal
	// trouble is the first failure to write the file.
	trouble   error
	hasWarned bool
}

// NewStream opens nothing until there is something to write. screen may be nil.
func NewStream(getenv func(string) string, screen io.Writer) *Stream {
	s := &Stream{file: getenv(FileVariable)}
	if screen != nil && !strings.EqualFold(strings.TrimSpace(getenv(SwitchVariable)), "off") {
		s.terminal = &terminal{say: func(line string) { fmt.Fprintln(screen, "azscale:", line) }}
	}
	return s
}

// Telling returns a stream to the same file, whose lines go to say in place of the terminal.
func (s *Stream) Telling(say func(line string)) *Stream {
	told := &Stream{terminal: &terminal{say: say}}
	if s != nil {
		told.file = s.file
	}
	return told
}

// run is what a stream remembers of one set or pool.
type run struct {
	Tracker
	written *Entry
	shown   shown
}

// Sink follows the runs of one resource or command. now is their driver's clock.
func (s *Stream) Sink(now func() time.Time) Sink {
	if s == nil {
		return nil
	}
	runs := map[string]*run{}
	return func(ctx context.Context, event Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if runs[event.ID] == nil {
			runs[event.ID] = new(run)
		}
		r := runs[event.ID]
		entry := r.Entry(event, now())
		if event.Kind == Ended {
			delete(runs, event.ID)
		}
		// A change that needs nothing of instances is no rollout.
		isIdle := event.Kind == Started && (event.Plan.IsIdle || event.Plan.Change.Needs == 0)
		if isIdle || (event.Kind == Ended && r.written == nil) {
			return
		}
		if r.written == nil || differ(*r.written, entry) {
			r.written = &entry
			tflog.Info(ctx, entry.Name+": "+entry.String(), map[string]any{"id": entry.ID, "instances": entry.Instances})
			s.append(entry)
		}
		if isLastLook := event.Kind == Progressed && event.Report.Finished && !entry.Failed; s.terminal != nil && !isLastLook {
			s.terminal.show(entry, &r.shown)
		}
	}
}

func differ(a, b Entry) bool {
	a.Time, a.Times = b.Time, b.Times
	return !reflect.DeepEqual(a, b)
}

func (s *Stream) append(entry Entry) {
	if s.file == "" {
		return
	}
	line, err := json.Marshal(entry)
	if err == nil {
		err = appendLine(s.file, line)
	}
	if err != nil && s.trouble == nil {
		s.trouble = fmt.Errorf("%s could not be written, which changes nothing in the rollout: %w", FileVariable, err)
	}
}

// Trouble returns the first failure to write the file, to one caller only.
func (s *Stream) Trouble() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trouble == nil || s.hasWarned {
		return nil
	}
	s.hasWarned = true
	return s.trouble
}
