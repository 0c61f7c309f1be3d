package vmss

import (
	"cmp"
	"regexp"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
)

// Places in an instance's document.
const (
	ViewPath       = "properties.instanceView"
	ProtectionPath = "properties.protectionPolicy"

	latestModelPath  = "properties.latestModelApplied"
	ownImagePath     = "properties.storageProfile.imageReference"
	ownOSDiskPath    = "properties.storageProfile.osDisk"
	ownDataDisksPath = "properties.storageProfile.dataDisks"
)

// Instance is a machine of a set, compared with a model.
type Instance struct {
	rollout.Instance
	// Doc is the machine's own document, with its instance view. It shares parts with others, and must not be changed.
	Doc document.Object
	// Differs names what it can be seen to hold otherwise than the model. Secrets never show here.
	Differs []string

	// smallOSDisk is set if its OS disk is smaller than the model's, and says by how much.
	smallOSDisk string
}

// InstanceID is what actions take: a number in a Uniform set, the machine's name in a Flexible one.
func InstanceID(doc document.Object) string { return cmp.Or(doc.Text("instanceId"), doc.Text("name")) }

// ownName is how a Flexible set ends the names of the machines that it creates.
var ownName = regexp.MustCompile(`(?i)_[0-9a-f]{8}$`)

// IsAttached reports whether a machine was made by someone else and put in a Flexible set.
func IsAttached(doc document.Object) bool {
	return doc.Has("properties.virtualMachineScaleSet.id") && !ownName.MatchString(doc.Text("name"))
}

// IsStale reports whether the instance is behind the model.
func (i Instance) IsStale() bool { return i.Stale }

// ShowsDifference reports whether the instance can be seen to differ from the model.
func (i Instance) ShowsDifference() bool { return len(i.Differs) > 0 }

// ShowsImage reports whether Azure says which image the instance has.
func (i Instance) ShowsImage() bool { return i.Doc.Has(ownImagePath) }

// IsDown reports whether the instance should be serving and is not.
func (i Instance) IsDown() bool { return !i.Condition.Serving() && i.Condition != rollout.Stopped }

// IsUpdating reports whether Azure is changing the instance, as opposed to creating or starting it.
func (i Instance) IsUpdating() bool { return Provisioning(i.Doc) == "updating" }

// IsMovable reports whether a rollout may touch the instance.
func (i Instance) IsMovable() bool { return !i.Protected && i.Condition != rollout.Stopped }

// PowerState is the instance's power state as Azure words it, such as "running".
func (i Instance) PowerState() string {
	state, _ := status(i.Doc.Object(ViewPath), "PowerState")
	return state
}
