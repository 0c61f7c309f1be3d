package vmss

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/rollout"
)

// maxMessage keeps a script's whole output out of an error.
const maxMessage = 2000

// readCondition fills in from an instance's document how it is doing, and Azure's account of anything amiss.
// suppressed names the extensions that are allowed to fail.
func readCondition(instance *rollout.Instance, doc document.Object, healthSource bool, suppressed []string) {
	view, state := doc.Object(ViewPath), Provisioning(doc)
	power, _ := status(view, "PowerState")
	_, provisioned := status(view, "ProvisioningState")
	instance.ProvisionedAt = stamp(provisioned.Text("time"))
	names, failures, running := extensionTrouble(view, suppressed)
	// The provisioning state is that of the last operation, which a failed extension fails too.
	code := strings.Split(strings.ToLower(provisioned.Text("code")), "/")
	machineFailed := state == "failed" && (len(names) == 0 || (len(code) > 2 && !strings.HasPrefix(code[2], "vmextension")))
	if !machineFailed {
		instance.FailedExtensions = names
	}
	health, detail := readHealth(view, healthSource)
	if power == "running" || (power == "" && (view.Has("vmHealth") || (!machineFailed && !IsBusy(state)))) {
		instance.Health = health
	}

	set := func(condition rollout.Condition, details ...string) {
		instance.Condition, instance.Detail = condition, strings.Join(details, "; ")
	}
	switch {
	case IsBusy(state):
		set(rollout.Busy, state)
	case slices.Contains([]string{"stopping", "stopped", "deallocating", "deallocated"}, power):
		set(rollout.Stopped, power)
	case machineFailed:
		set(rollout.Failed, append(failures, message(provisioned))...)
	case power != "running" && power != "":
		set(rollout.Busy, power)
	case running != "":
		set(rollout.Busy, append(failures, running)...)
	case len(failures) > 0:
		set(rollout.Failed, failures...)
	default:
		set(health, detail)
	}
}

func readHealth(view document.Object, healthSource bool) (rollout.Condition, string) {
	switch code := view.Text("vmHealth.status.code"); {
	case code == "" && healthSource:
		return rollout.Unreported, "the health source says nothing about it"
	case code != "" && !strings.EqualFold(code, "HealthState/healthy"):
		return rollout.Unhealthy, code
	default:
		return rollout.Healthy, ""
	}
}

// isDeallocated is false for a machine that is off because no hardware was found for it, which a change can cause.
func isDeallocated(doc document.Object) bool {
	power, _ := status(doc.Object(ViewPath), "PowerState")
	return power == "deallocated" && Provisioning(doc) == "succeeded"
}

// suppressedExtensions names those whose failure the model tells Azure to ignore.
func suppressedExtensions(extensions []document.Object) (names []string) {
	for _, extension := range extensions {
		if extension.Bool("properties.suppressFailures") {
			names = append(names, extension.Text("name"))
		}
	}
	return names
}

// ShowsTrouble reports whether an instance view, read by itself, is that of a machine which is neither serving nor stopped.
// A failed extension on one that serves can last, and is not worth a read at every look.
func ShowsTrouble(view document.Object) bool {
	var instance rollout.Instance
	readCondition(&instance, document.Object{"properties": map[string]any{"instanceView": map[string]any(view)}}, false, nil)
	return instance.Condition == rollout.Busy || (instance.Condition != rollout.Stopped && instance.Health != rollout.Healthy)
}

// Provisioning is the machine's provisioning state in lower case. Its view may be the newer, or the older.
func Provisioning(doc document.Object) string {
	viewed, _ := status(doc.Object(ViewPath), "ProvisioningState")
	if IsBusy(viewed) {
		return viewed
	}
	return cmp.Or(strings.ToLower(doc.Text("properties.provisioningState")), viewed)
}

// IsBusy reports whether a provisioning state is that of an operation under way.
func IsBusy(provisioning string) bool {
	return provisioning != "succeeded" && provisioning != "failed" && provisioning != ""
}

// status finds the status whose code begins with kind, and gives the code's next part in lower case.
func status(holder document.Object, kind string) (state string, entry document.Object) {
	for _, entry := range holder.Objects("statuses") {
		if parts := strings.Split(entry.Text("code"), "/"); len(parts) > 1 && strings.EqualFold(parts[0], kind) {
			return strings.ToLower(parts[1]), entry
		}
	}
	return "", nil
}

// extensionTrouble names the extensions that have failed, describes the failures that are not suppressed,
// and describes an extension that is still running.
func extensionTrouble(view document.Object, suppressed []string) (names, failures []string, running string) {
	for _, extension := range view.Objects("extensions") {
		name := extension.Text("name")
		switch state, entry := status(extension, "ProvisioningState"); state {
		case "failed":
			if names = append(names, name); !hasName(suppressed, name) {
				failures = append(failures, "extension "+name+": "+message(entry))
			}
		case "transitioning", "creating", "updating":
			running = "extension " + name + " is still running"
		}
	}
	return names, failures, running
}

func message(entry document.Object) string {
	text := []rune(strings.TrimSpace(cmp.Or(entry.Text("message"), entry.Text("displayStatus"), "provisioning failed")))
	if len(text) > maxMessage {
		return string(text[:maxMessage]) + "…"
	}
	return string(text)
}

// diskTime is when the OS disk was provisioned, as far as the instance view tells.
func diskTime(doc document.Object) time.Time {
	disks, name := doc.Objects(ViewPath+".disks"), doc.Text(ownOSDiskPath+".name")
	i := slices.IndexFunc(disks, func(disk document.Object) bool { return disk.Is("name", name) })
	if i < 0 && len(disks) != 1 {
		return time.Time{}
	}
	_, entry := status(disks[max(i, 0)], "ProvisioningState")
	return stamp(entry.Text("time"))
}

// operatedAt is the latest trace of an operation on a machine. It is zero unless the view dates the last one.
func operatedAt(doc document.Object, provisioned time.Time) time.Time {
	profile, _ := time.Parse("1/2/2006 3:04:05 PM -07:00", doc.Text("tags.VirtualMachineProfileTimeCreated"))
	// A time that is only the creation's may be one that never moves.
	if provisioned.IsZero() || (profile.IsZero() && !provisioned.After(stamp(doc.Text("properties.timeCreated")))) {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{provisioned, profile, diskTime(doc)}, time.Time.Compare)
}

// stamp gives the zero time for one that is missing or unreadable, which is then no evidence.
func stamp(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}
