package scaleset

import (
	"context"
	"errors"

	"github.com/azscale/azscale/internal/azure"
)

// Stopped is the error of a wait that an interrupt or a timeout ended.
type Stopped struct {
	Set   azure.ID
	Cause error
}

func (s *Stopped) Error() string {
	why := "interrupted"
	if errors.Is(s.Cause, context.DeadlineExceeded) {
		why = "timed out"
	}
	return why + " while waiting for scale set " + s.Set.String() + "\nRun the command again to go on from here."
}

func (s *Stopped) Unwrap() error { return s.Cause }
