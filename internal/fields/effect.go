package fields

import "github.com/azscale/azscale/internal/rollout"

// Effect is what changing an argument does to the machines. Later ones are more disruptive.
type Effect int

const (
	// inherited takes the enclosing block's effect.
	inherited Effect = iota
	// None changes the set alone.
	None
	// Upgrade reaches instances while they keep running.
	Upgrade
	// Restart reboots each instance.
	Restart
	// NewImage gives each instance a new OS disk as part of its upgrade.
	NewImage
	// Reimage gives each instance a new OS disk after its upgrade.
	Reimage
	// Deallocate is a change that Azure takes only while every instance is deallocated.
	Deallocate
	// Rotate replaces a node pool's nodes by way of an interim pool.
	Rotate
	// Replace destroys the resource and creates it again.
	Replace
)

// Need is what an instance must go through for a change with this effect.
func (e Effect) Need() rollout.Need {
	switch e {
	case Upgrade:
		return rollout.Upgrade
	case Restart, Deallocate:
		// Should Azure take the change under running instances after all, it must still reach them.
		return rollout.Restart
	case NewImage:
		return rollout.NewImage
	case Reimage:
		return rollout.Reimage
	default:
		return 0
	}
}

func (e Effect) String() string {
	switch e {
	case Upgrade:
		return "upgrade"
	case Restart:
		return "restart"
	case NewImage, Reimage:
		return "new OS disk"
	case Deallocate:
		return "deallocate"
	case Rotate:
		return "rotate"
	case Replace:
		return "replace"
	default:
		return "none"
	}
}

// Within returns the row's effect, given that of the block that holds it.
func (f Field) Within(block Effect) Effect {
	if f.Effect == inherited {
		return max(block, None)
	}
	return f.Effect
}
