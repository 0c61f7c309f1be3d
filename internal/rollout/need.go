package rollout

import (
	"fmt"
	"strings"
)

// Need is the set of things that an instance must go through to run a change. Zero means nothing.
type Need uint8

const (
	// Upgrade gives the instance the set's model while it keeps running.
	Upgrade Need = 1 << iota
	// Restart is an upgrade that reboots the instance.
	Restart
	// NewImage is an upgrade that itself replaces the OS disk, so no reimage has to follow.
	NewImage
	// Reimage is an upgrade and then a reimage, for values that are only read when a disk is provisioned.
	Reimage
)

// needNames is part of the revision tag's format. Each name stands at the position of its bit.
var needNames = [...]string{"upgrade", "restart", "image", "reimage"}

// Has reports whether n includes any of other.
func (n Need) Has(other Need) bool { return n&other != 0 }

// LosesDisk reports whether the instance ends up with a new OS disk.
func (n Need) LosesDisk() bool { return n.Has(NewImage | Reimage) }

// Interrupts reports whether the instance stops serving on the way.
func (n Need) Interrupts() bool { return n.Has(Restart) || n.LosesDisk() }

func (n Need) String() string {
	var names []string
	for bit, name := range needNames {
		if n.Has(1 << bit) {
			names = append(names, name)
		}
	}
	if names == nil {
		return "none"
	}
	return strings.Join(names, "+")
}

// ParseNeed is the inverse of [Need.String].
func ParseNeed(text string) (Need, error) {
	for need := range Need(1 << len(needNames)) {
		if need.String() == text {
			return need, nil
		}
	}
	return 0, fmt.Errorf("%q is not a known action", text)
}
