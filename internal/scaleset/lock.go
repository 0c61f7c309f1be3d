package scaleset

import (
	"context"
	"strings"
	"sync"

	"github.com/azscale/azscale/internal/azure"
)

type lockKey struct {
	client *azure.Client
	set    string
}

// held maps each locked set to a channel that is closed when it is unlocked.
var held sync.Map

// Lock makes this process's resources take turns on the set, so that they share its budget and their
// writes do not collide.
func (s *Set) Lock(ctx context.Context) (unlock func(), err error) {
	key, released := lockKey{s.client, strings.ToLower(s.ID.String())}, make(chan struct{})
	for {
		other, taken := held.LoadOrStore(key, released)
		if !taken {
			return func() {
				held.Delete(key)
				close(released)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, &Stopped{Set: s.ID, Cause: ctx.Err()}
		}
	}
}
