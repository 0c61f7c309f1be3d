package rollout

import (
	"cmp"
	"time"
)

// Condition is how an instance is doing, as one look at Azure shows it.
type Condition string

const (
	// Healthy is provisioned and running, with its extensions succeeded and its health source, if any, content.
	Healthy Condition = "healthy"
	// Unreported is like Healthy, but the set's health source says nothing about the instance. That is
	// normal for one from before the source was added, which counts as serving until it is upgraded.
	Unreported Condition = "unreported"
	// Unhealthy is running, but the health source does not call it healthy.
	Unhealthy Condition = "unhealthy"
	// Busy is being created, updated or started.
	Busy Condition = "busy"
	// Failed could not be provisioned, or has an extension that failed.
	Failed Condition = "failed"
	// Stopped is powered off or deallocated.
	Stopped Condition = "stopped"
)

// Serving reports whether the condition shows nothing wrong.
func (c Condition) Serving() bool { return c == Healthy || c == Unreported }

// Instance is one machine of a fleet.
type Instance struct {
	ID        string
	Zone      string
	Condition Condition
	// Detail is Azure's own account of a condition other than Healthy.
	Detail string
	// Health is the condition by power state and health source alone, which is all that a load balancer goes by:
	// Healthy, Unreported or Unhealthy. It is empty unless the machine is running.
	Health Condition
	// FailedExtensions names the extensions that report a failure. It is empty if the machine itself has failed.
	FailedExtensions []string
	// Evicted is true for a Spot instance that has been deallocated.
	Evicted bool
	// Spot is true for an instance that can be.
	Spot      bool
	Protected bool
	// Pinned may be upgraded but not replaced: it is protected from scale-in, or the set did not create it.
	Pinned bool
	// Stale is true when the instance is behind the set's model.
	Stale bool
	// OnImage is true when a stale instance is seen to name the very image that the model does.
	OnImage bool
	// Cost is what an upgrade alone does to the instance, given how far behind it is: Restart, NewImage or neither.
	// It is Reimage for one that has been upgraded to the change and is seen to have the old OS disk still.
	Cost Need
	// Unmet names what it is seen to lack that no upgrade is sure to bring: that OS disk, or a data disk's size.
	Unmet string
	// DiskName and ImageVersion are those of the OS disk, empty when Azure gives none.
	DiskName, ImageVersion string
	// ProvisionedAt is Azure's time of the last operation on the instance, zero when it gives none.
	ProvisionedAt time.Time
	// OperatedAt is the latest trace of one on a machine that may ignore the set's actions. It is zero
	// for any other, and when Azure may not be dating them.
	OperatedAt time.Time
	// DiskTime and HealthTime are Azure's stamps on the OS disk and the health report, zero when it gives none.
	DiskTime, HealthTime time.Time
	// Created is when Azure made the instance, zero when it does not say.
	Created time.Time
}

func (i Instance) describe() string {
	if i.Detail == "" {
		return string(i.Condition)
	}
	return string(i.Condition) + ": " + i.Detail
}

// Fleet is one look at a set's instances. Those that are being deleted are left out.
type Fleet struct {
	Instances []Instance
	// IgnoredExtensions names those whose failure says nothing about the change: it is suppressed, or someone
	// else wrote the extension during the rollout.
	IgnoredExtensions []string
	// Capacity is the number of instances that the set is meant to have.
	Capacity int
	// Leaving counts the instances that are being deleted.
	Leaving int
	// Changing is true while Azure says that an operation on the set is running.
	Changing bool
	// ProfileTime is when Azure last changed what the model asks of instances, zero when it does not say.
	ProfileTime time.Time
	// Time is Azure's clock at the look, zero when unknown. It is only compared with Azure's own stamps.
	Time time.Time
}

// CompareIDs orders instance IDs as people count: 2 comes before 10.
func CompareIDs(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
