// Package switches names the points on which the evidence about Azure is
// missing or conflicting. The sandbox can behave either way on each, so that a
// client can be shown not to depend on a guess.
package switches

import (
	"fmt"
	"slices"
	"strings"
)

// Name identifies a switch.
type Name string

// The switches. All describes each.
const (
	TagWriteMarksStale       Name = "tag-write-marks-stale"
	SecretChangeMarksStale   Name = "secret-change-marks-stale"
	HealthyLingers           Name = "healthy-lingers"
	DiskTimeReported         Name = "disk-time-reported"
	ReimageMovesDiskTime     Name = "reimage-moves-disk-time"
	UpgradeMovesDiskTime     Name = "upgrade-moves-disk-time"
	ImageUpgradeReplacesDisk Name = "image-upgrade-replaces-disk"
	UserDataRestarts         Name = "user-data-restarts"
	UpgradeSkipsProtected    Name = "upgrade-skips-protected"
	OmittedSecretsKept       Name = "omitted-secrets-kept"
	PatchDropsHealthProbe    Name = "patch-drops-health-probe"
	WriteReportsOldFailure   Name = "write-reports-old-failure"
	OverlapConflicts         Name = "overlap-conflicts"
	OverlapPreempts          Name = "overlap-preempts"
	ETags                    Name = "etags"
	ExtensionWriteRaisesETag Name = "extension-write-raises-etag"
	RateLimitHeaders         Name = "rate-limit-headers"
	ShortPages               Name = "short-pages"
	ADFSLogin                Name = "adfs-login"
	PoolDeleteDrains         Name = "pool-delete-drains"
	PoolCountIsLive          Name = "pool-count-is-live"
	AutoscaledCountIgnored   Name = "autoscaled-count-ignored"
	DefaultSurgeReported     Name = "default-surge-reported"
)

// Description explains a switch by what happens when it is on.
type Description struct {
	Name    Name
	Default bool
	Help    string
}

// All describes every switch, in the order that help text lists them.
func All() []Description {
	return []Description{
		{TagWriteMarksStale, false, "changing a set's tags turns latestModelApplied false"},
		{SecretChangeMarksStale, true, "changing only custom data, a password or protected settings turns latestModelApplied false"},
		{HealthyLingers, false, "an instance's old health is reported during an action and for 20 seconds after it"},
		{DiskTimeReported, true, "the instance view gives a time for the OS disk"},
		{ReimageMovesDiskTime, true, "a fresh OS disk has a new time"},
		{UpgradeMovesDiskTime, false, "an upgrade or restart moves the OS disk's time although the disk stays"},
		{ImageUpgradeReplacesDisk, true, "upgrading to a new image installs it; when off, only a reimage does"},
		{UserDataRestarts, false, "upgrading to new user data or boot diagnostics restarts the instance"},
		{UpgradeSkipsProtected, false, "an upgrade or reimage skips a protected instance even when it is named"},
		{OmittedSecretsKept, true, "an extension sent again without protectedSettings keeps them"},
		{PatchDropsHealthProbe, false, "a PATCH of networkProfile without healthProbe removes the probe"},
		{WriteReportsOldFailure, false, "a model write is stored but fails with the error of an already failed instance"},
		{OverlapConflicts, false, "an instance action gets 409 Conflict in the first 5 seconds of another on the same set"},
		{OverlapPreempts, false, "an action on a busy instance ends the earlier operation with OperationPreempted"},
		{ETags, true, "resources carry ETags"},
		{ExtensionWriteRaisesETag, true, "writing an extension or autoscaling changes the set's ETag"},
		{RateLimitHeaders, true, "answers say how many requests remain"},
		{ShortPages, false, "lists come three items to a page, after an empty first page"},
		{ADFSLogin, false, "the metadata names a login endpoint ending in /adfs to every client, not only to az"},
		{PoolDeleteDrains, true, "deleting a node pool drains its nodes first"},
		{PoolCountIsLive, true, "a busy or failed pool reports the nodes that it has, not the count that was asked for"},
		{AutoscaledCountIgnored, true, "the count in an update of an autoscaled pool is ignored"},
		{DefaultSurgeReported, false, "a pool made without upgrade settings reports maxSurge 10%, which azurerm plans to remove"},
	}
}

// Settings holds the switches that were set. The others have their default.
type Settings map[Name]bool

// Parse reads settings written as NAME, NAME=on or NAME=off.
func Parse(texts ...string) (Settings, error) {
	settings := Settings{}
	for _, text := range texts {
		name, value, hasValue := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "=")
		on := !hasValue || value == "on" || value == "true"
		if !on && value != "off" && value != "false" {
			return nil, fmt.Errorf("switch %q: write it as %s=on or %s=off", text, name, name)
		}
		settings[Name(name)] = on
	}
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	return settings, nil
}

// Opposite sets every switch against its default.
func Opposite() Settings {
	settings := Settings{}
	for _, about := range All() {
		settings[about.Name] = !about.Default
	}
	return settings
}

// Validate refuses names that are not switches.
func (s Settings) Validate() error {
	var names []string
	for _, about := range All() {
		names = append(names, string(about.Name))
	}
	for name := range s {
		if !slices.Contains(names, string(name)) {
			return fmt.Errorf("unknown switch %q: choose from %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

// WithDefaults returns settings that name every switch.
func (s Settings) WithDefaults() Settings {
	full := Settings{}
	for _, about := range All() {
		on, set := s[about.Name]
		full[about.Name] = on || !set && about.Default
	}
	return full
}
